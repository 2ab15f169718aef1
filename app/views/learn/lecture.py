"""The lecture view: a deck's overview, one of its slides, or its handout."""

import html
from itertools import groupby

import streamlit as st

from app import controls, draw
from app.address import Address
from app.course.decks import LECTURE, Deck, load_decks, slide_address
from app.language import language, t
from app.views.learn import handout, markup, offline, own_deck, showing
from app.views.learn.returning import go


def _decks() -> dict[str, Deck]:
    return load_decks().decks | ({own_deck.NAME: own} if (own := own_deck.kept()) else {})


def _slide(at: Address, deck: Deck) -> int:
    """The number of the slide in the address, or 0."""
    return at.integer("slide", 0, 0, len(deck.slides))


def shows_a_slide(at: Address) -> bool:
    deck = _decks().get(at.get("deck") or LECTURE)
    return deck is not None and bool(_slide(at, deck))


def show(at: Address) -> None:
    decks = _decks()
    if at.get("deck") == own_deck.NAME and own_deck.NAME not in decks:
        markup.style()
        draw.note(t("deck.own.gone"), "warning")
        own_deck.panel(at)
        return
    name = at.choice("deck", decks, LECTURE)
    if shows_a_slide(at):
        showing.show(at, decks[name], _slide(at, decks[name]))
    elif at.flag("handout"):
        handout.show(at, decks[name])
    else:
        _overview(at, name, decks)


def _overview(at: Address, name: str, decks: dict[str, Deck]) -> None:
    markup.style()
    deck, spoken = decks[name], language()
    for fault in load_decks().faults:
        draw.note(t("deck.left_out", fault=fault.message), "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        about = t("deck.about", count=len(deck.slides))
        markup.heading(deck.title[spoken], about)
        st.button(
            t("deck.start"),
            key=at.key("start"),
            type="primary",
            icon=":material/play_arrow:",
            on_click=lambda: at.set(slide=1, step=None),
        )
        st.button(
            t("deck.handout.open"),
            key=at.key("handout"),
            icon=":material/print:",
            on_click=lambda: at.set(handout=True),
        )
    if models := offline.absent(each for slide in deck.slides for each in slide.needs[spoken]):
        offline.say_absent(t("deck.absent", models=models))
    _contents(name, deck)
    others = {other: each for other, each in decks.items() if other != name}
    if others:
        with st.container(horizontal=True, vertical_alignment="center", key="ptm-onward"):
            draw.lead_in(t("deck.others"))
            for other, each in others.items():
                controls.go(markup.literal(each.title[spoken]), slide_address(other))
    own_deck.panel(at)


def _contents(name: str, deck: Deck) -> None:
    parts = groupby(enumerate(deck.slides, 1), key=lambda pair: pair[1].part[language()])
    with st.container(key="ptm-contents"):
        for index, (part, numbered) in enumerate(parts):
            slides = list(numbered)
            minute = slides[0][1].minute
            when = "" if minute is None else f"<small>{t('deck.minute', minute=minute)}</small>"
            with st.container(key=f"ptm-part-{index}", gap=None):
                st.html(f'<h3 class="ptm-part">{html.escape(part or t("deck.slides"))}{when}</h3>')
                for number, slide in slides:
                    title = markup.literal(slide.title[language()])
                    go(f"**{number}** {title}", slide_address(name, number), icon="")
