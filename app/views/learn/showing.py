"""Giving a deck: one slide fills the window, above a footer that also listens to the keys."""

import json
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from app import roundtrip
from app.address import PAGE_FILES, Address, parse
from app.course.decks import Deck, Question
from app.language import choose_language, language, t
from app.rooms import sources
from app.views.learn import markup, returning, slide
from app.views.learn.room.live import ask_button
from ptm_core.messages import LANGUAGES

_LABELS = ("controls", "back", "next", "finish", "slides", "notes", "window", "screen", "exit")
_LEAVING, _CHOSEN = "learn/leaving", "learn/chosen"


@cache
def _footer_component() -> ComponentRenderer:
    script = markup.source("fit.js") + markup.source("footer.js")
    return st.components.v2.component("ptm_deck", js=script, isolate_styles=False)


def show(at: Address, deck: Deck, number: int) -> None:
    if st.session_state.pop(_LEAVING, False):
        name, parameters = parse(deck.exit[language()])
        st.switch_page(PAGE_FILES / f"{name}.py", query_params=parameters)
    if deck.exit[language()]:
        returning.pass_through()
    shown = deck.slides[number - 1]
    step = at.integer("step", 1, 1, shown.steps(language()))
    markup.style("slide", "showing")
    _footer(at, deck, number, step)  # first, so that the keys work while a model loads
    with st.container(key="ptm-slide"):
        slide.heading(shown)
        with st.container(key="ptm-question" if shown.question else None):
            if shown.question:
                _question(at, shown.question, number, answered=step > 1)
        with st.container(key="ptm-ask-room"):
            asked, blank = sources.of_slide(shown), sources.blank_in(shown.view[language()])
            if put := asked if asked and asked.choices[language()] else blank or asked:
                ask_button(at, put)
        with st.container(key=f"ptm-stage-{number}"):
            slide.view(shown, step, f"slide-{number}", controls=True)
        if shown.links:
            with st.container(key="ptm-slide-links", horizontal=True):
                for each in shown.links:
                    returning.go(markup.literal(each.label[language()]), each.view[language()])


def _question(at: Address, question: Question, number: int, *, answered: bool) -> None:
    def choose(index: int) -> None:
        st.session_state[_CHOSEN] = (question, index)
        if not answered:
            at.set(step=2)

    asked, chosen = st.session_state.get(_CHOSEN, (None, None))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        markup.prose(question.ask[language()], "question", width="content")
        for index, label in enumerate(slide.choices(question)):
            st.button(
                markup.literal(label),
                key=at.key(f"choice/{number}/{index}"),
                type="primary" if answered and index == question.answer else "secondary",
                wrap=True,
                on_click=choose,
                args=(index,),
            )
    if answered:
        slide.explanation(question, chosen if asked == question else None)
    elif asked == question:
        del st.session_state[_CHOSEN]


def _footer(at: Address, deck: Deck, number: int, step: int) -> None:
    def store(wish: object) -> None:
        """The browser names a place, not a move, so presses in quick succession all count."""
        if not isinstance(wish, dict):
            return
        if (spoken := wish.get("language")) in LANGUAGES:
            choose_language(spoken)
            at.set(lang=spoken)
        elif wish.get("slide"):
            step = None if wish.get("step") == 1 else wish.get("step")
            at.set(slide=wish["slide"], step=step)
        elif deck.exit[language()]:
            st.session_state[_LEAVING] = True
        else:
            at.set(slide=None, step=None)

    key, spoken = at.key("deck"), language()
    heard, changed = roundtrip.listen(key, "wish", store)
    data = {
        "name": "deck",
        "slides": [
            {"title": each.title[spoken], "part": each.part[spoken], "steps": each.steps(spoken)}
            for each in deck.slides
        ],
        "slide": number,
        "step": step,
        "notes": markup.rendered(deck.slides[number - 1].notes[spoken]),
        "language": spoken,
        "heard": heard,
        "labels": {name: t(f"deck.footer.{name}") for name in _LABELS},
    }
    encoded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    _footer_component()(key=key, data=encoded, on_wish_change=changed)
