"""Fill the blank: several models on one blank, beside the user's own guess."""

import streamlit as st

from app import controls, draw, models, text
from app.address import Address
from app.language import say, t
from app.views.predict import parts
from ptm_core.figures.guesses import Bar, BarFigure, Bars, guess_bars, percent
from ptm_core.inference.answers import Filled, Scored
from ptm_core.inference.filling import FILLING_TASKS
from ptm_core.inference.inputs import language_of
from ptm_core.pretrained import Judge, fill
from ptm_core.pretrained.prediction import filling_task
from ptm_core.pretrained.reliability import unreadable
from ptm_core.pretrained.tiny import story_question

USUAL = ("bert", "distilbert", "roberta", "albert", "gpt2", "t5", "bert-zh", "gpt2-zh")
MOST = 6
SHOWN_BLANKS = 4


def view(at: Address) -> None:
    story = parts.story_language(at, ["mlm"], "judges")
    written = text.typed(at, story_question(story).text if story else t("predict.fill.example"))
    parts.tie_to_language(at, language_of(written), "guess")
    able = parts.able(FILLING_TASKS, language_of(written))
    real = [name for name in USUAL if name in able and models.obtainable(able[name])]
    offline = not any(able[name].ready() for name in real)
    usual = [name for name, judge in able.items() if judge.ready()][:MOST] if offline else real
    with controls.bar(at):
        guess = controls.writing(at, "guess", t("predict.fill.guess")).strip()
        concealed = controls.toggle(at, "conceal", t("predict.fill.conceal"))
        with controls.more(at):
            titles = {name: say(judge.title) for name, judge in able.items()}
            names = controls.several(at, "judges", t("predict.judges"), titles, usual, most=MOST)
    judges = [able[name] for name in names or usual]
    blanked, truth = parts.with_blanks(at, written)
    models.offer(at, *(parts.better(judge, filling_task(judge)) for judge in judges))
    side_by_side(at, judges, blanked, guess or truth, concealed)
    draw.caption(t("predict.fill.caption"))
    footnotes(at, judges, blanked, guess or truth)


def side_by_side(
    at: Address, judges: list[Judge], blanked: str, answer: str, concealed: bool
) -> None:
    """A column of guesses for each judge."""
    if concealed:
        st.button(
            t("predict.fill.reveal"),
            key=at.key("reveal"),
            type="primary",
            on_click=lambda: at.set(conceal=None),
        )
    places = []
    for column, judge in zip(st.columns(len(judges) or 1), judges, strict=False):
        places.append(column.container(gap="xsmall"))
        with places[-1]:
            parts.heading(judge.title, t(f"predict.fill.reads.{filling_task(judge)}"))
    for place, judge in zip(places, judges, strict=True):
        with place, draw.guard():
            _column(at, judge, blanked, answer, concealed, len(judges))


def footnotes(at: Address, judges: list[Judge], blanked: str, answer: str) -> None:
    """What each judge is, and the Python that asks it."""
    parts.about((judge, filling_task(judge)) for judge in judges)
    asked = f"{blanked!r}, answer={answer!r}"
    calls = (f"print(fill({parts.code(judge)}, {asked}))" for judge in judges if judge.ready())
    parts.python(at, "\n".join(["from ptm_core.pretrained import all_judges, fill", "", *calls]))


def _column(
    at: Address, judge: Judge, blanked: str, answer: str, concealed: bool, columns: int
) -> None:
    if not judge.ready():
        draw.note(t("predict.columns.not_downloaded"))
        return
    with parts.working():  # even if concealed, so revealing is instant
        why = unreadable(judge, filling_task(judge), blanked)
        filled = why or fill(judge, blanked, answer=answer)
    if not isinstance(filled, Filled):
        parts.decline(at, judge, filled)
        return
    draw.figure(at, _figure(filled, concealed, columns), judge.name, footer=not concealed)
    if not concealed:
        if filled.answer:
            first = filled.answer.place == 0
            draw.note(_standing(filled.answer, answer), "success" if first else "info")
        if len(filled.slots) > SHOWN_BLANKS:
            draw.note(t("predict.fill.some_blanks", shown=SHOWN_BLANKS, total=len(filled.slots)))
        if filled.notes:
            parts.small(*filled.notes)
    parts.standing(judge, filling_task(judge))


def _figure(filled: Filled, concealed: bool, columns: int) -> BarFigure:
    """Few columns have wide bars, and one alone has its blanks side by side."""
    groups = []
    for number, slot in enumerate(filled.slots[:SHOWN_BLANKS], start=1):
        heading = t("pretrained.blank_number", number=number) if len(filled.slots) > 1 else ""
        hidden = Bars(heading, [Bar("?", None)] * len(slot))
        answer = filled.answer if number == 1 else None
        groups.append(hidden if concealed else guess_bars(heading, slot, answer))
    shared_by = len(groups) if columns == 1 else columns
    return BarFigure(groups, width=min(max(660 / shared_by, 170), 440), across=columns == 1)


def _standing(scored: Scored, answer: str) -> str:
    word = answer[:40]
    if scored.p is None:
        return t("predict.fill.unscored", word=word)
    if scored.rank is None:
        return t("predict.fill.unranked", word=word, p=percent(scored.p))
    count = len(scored.pieces)
    key = "in_pieces" if count > 1 and scored.place is None else "ranked"
    return t(f"predict.fill.{key}", word=word, p=percent(scored.p), rank=scored.rank, count=count)
