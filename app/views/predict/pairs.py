"""NSP and SOP: a pair in order, swapped and unrelated, scored by both heads in one table."""

from collections.abc import Mapping

import streamlit as st

from app import controls, draw, models, text
from app.address import Address
from app.language import t
from app.views.predict import parts
from ptm_core.figures.guesses import Bar, BarFigure, Bars, percent
from ptm_core.inference.answers import verdict
from ptm_core.inference.inputs import language_of
from ptm_core.messages import CORE
from ptm_core.pretrained import Judge, Task, judge_pair
from ptm_core.pretrained.reliability import unreadable
from ptm_core.pretrained.tiny import story_question
from ptm_core.text import find_sentences

TASKS: tuple[Task, ...] = ("nsp", "sop")


def view(at: Address) -> None:
    story = parts.story_language(at, TASKS, *TASKS)
    written = text.typed(at, story_question(story).text if story else t("judges.examples.pair"))
    sentences = [written[start:end] for start, end in find_sentences(written)]
    if len(sentences) < 2:
        draw.note(t("pairs.two"), "warning")
        return
    if len(sentences) > 2:
        draw.note(t("predict.compare.many"))
    first, second = sentences[:2]
    language = language_of(first, second)
    parts.tie_to_language(at, language, "unrelated")
    with controls.bar(at):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        best = parts.usual_judges(TASKS, language)
        choices = {task: parts.for_task(at, task, best[task]) for task in TASKS}
    heads = {task: choice.judge for task, choice in choices.items()}
    usual = usual_unrelated(heads["nsp"])
    with row:
        unrelated = controls.writing(at, "unrelated", t("predict.compare.unrelated"), usual)
    unrelated = unrelated.strip() or usual
    models.offer(at, *(parts.better(judge, task) for task, judge in heads.items()))
    if not all(judge.ready() for judge in heads.values()):
        return
    with parts.working():
        whys = {task: unreadable(j, task, first, second, unrelated) for task, j in heads.items()}
    for task, why in whys.items():
        if why:
            parts.decline(at, heads.pop(task), why, ["unrelated"])
    if not heads:
        return
    pairs = _three_ways(first, second, unrelated)
    _table(at, heads, pairs)
    for column, (task, judge) in zip(st.columns(2, gap="medium"), heads.items(), strict=False):
        with column.container(gap="xsmall"):
            _bars(at, task, judge, pairs)
    draw.caption(t("pairs.caption"))
    draw.notes(filter(None, (choice.passed_over for choice in choices.values())))
    parts.about((judge, task) for task, judge in heads.items())
    calls = (
        f"    print(predict({task!r}, a, b, model={parts.source(judge)!r}).to_json())"
        for task, judge in heads.items()
    )
    loop = f"for a, b in {list(pairs.values())!r}:"
    parts.python(at, "\n".join(["from ptm_core.pretrained import predict", "", loop, *calls]))


def usual_unrelated(judge: Judge) -> str:
    """Chosen for the NSP judge: to a real one, all our stories are on one topic."""
    if parts.knows_only_stories(judge):
        return story_question(judge.language).unrelated
    return CORE.text("judges.examples.unrelated", judge.language)


def _three_ways(first: str, second: str, unrelated: str) -> dict[str, tuple[str, str]]:
    """By the name of the row."""
    return {
        t("predict.compare.table.in-order"): (first, second),
        t("predict.compare.table.swapped"): (second, first),
        t("predict.compare.table.unrelated"): (first, unrelated),
    }


def _table(at: Address, heads: Mapping[Task, Judge], pairs: Mapping[str, tuple[str, str]]) -> None:
    with parts.working():
        rows = [
            {t("predict.compare.table.pair"): name, "A": a, "B": b}
            | {
                t(f"predict.compare.table.{task}"): _said(task, judge_pair(judge, task, a, b).p)
                for task, judge in heads.items()
            }
            for name, (a, b) in pairs.items()
        ]
    draw.table(at, rows, "pairs")


def _said(task: Task, p: float) -> str:
    return f"{percent(p)} {t(f'pretrained.verdicts.{task}.{verdict(p)}')}"


def _bars(at: Address, task: Task, judge: Judge, pairs: Mapping[str, tuple[str, str]]) -> None:
    parts.heading(t(f"predict.columns.{task}.name"), judge.title)
    answers = {name: judge_pair(judge, task, *pair) for name, pair in pairs.items()}
    bars = [Bar(name, answer.p) for name, answer in answers.items()]
    draw.figure(at, BarFigure([Bars(t(f"predict.columns.{task}.asks"), bars)], width=360), task)
    draw.notes(note for answer in answers.values() for note in answer.notes)
    parts.standing(judge, task)
