"""A live question on the projector: the count, then the histogram, then the answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape

import streamlit as st

from app import draw, fragments
from app.address import Address
from app.language import language, say, t
from app.rooms.questions import Posed, Question, folded, picks, pose
from app.rooms.records import Answer, Asked, Teaching
from app.views.learn import markup
from app.views.learn.room import invitation
from app.views.learn.room.teacher import act, current, refusal
from ptm_core.errors import LabError
from ptm_core.figures import Chip, TokenFigure
from ptm_core.figures.guesses import guess_label, percent
from ptm_core.inference.engine import Task
from ptm_core.inference.inputs import BLANKS, language_of

POLL_SECONDS = 1.0
SHOWN = 6
_ENLARGED = "rooms/enlarged"


def ask_button(
    at: Address, question: Question, name: str = "", *, unanswer: Callable[[], None] | None = None
) -> None:
    """For a teacher with a room: puts `question` to it.

    While the class answers, only the count is added, so the picture that they are asked about
    stays in view. The results come in a dialog. `unanswer` takes the answer off the page, where
    the teacher's own try is kept from when they prepared.
    """
    teaching, asked, key = None, None, at.key(f"ask-room/{name}")
    with suppress(LabError):  # a lesson goes on without its store
        teaching = current()
        asked = teaching.rooms.live(teaching.room) if teaching else None
    if teaching is None:
        return

    def ask() -> None:
        teaching.ask(question)
        if unanswer:
            unanswer()

    if asked is None or asked.question.to_json() != question.to_json():
        if st.session_state.get(_ENLARGED, ("",))[0] == key:
            _shrink()
        st.button(
            t("rooms.ask"), key=key, icon=":material/groups:", size="medium", on_click=act(ask)
        )
        refusal()
        return

    def enlarge(close: bool) -> None:
        if close:
            teaching.advance(asked, "closed")
        st.session_state[_ENLARGED] = (key, asked.id)

    @fragments.polling(POLL_SECONDS)
    def count() -> None:
        with draw.guard():
            words = t(
                "rooms.live.brief", count=len(teaching.answers(asked)), code=teaching.room.code
            )
            st.html(
                f'<p class="ptm-note" role="status"><b>{escape(words)}</b></p>', width="content"
            )

    def enlarged() -> None:
        markup.style("room")
        panel(at, teaching.room.code)

    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
        with st.container(width="content"):
            count()
        for label, close in (("join", False), ("show", True)):
            st.button(
                t(f"rooms.live.{label}"),
                key=f"{key}/{label}",
                type="primary" if close else "secondary",
                size="medium",
                on_click=act(partial(enlarge, close)),
            )
    if st.session_state.get(_ENLARGED) == (key, asked.id):
        draw.dialog(t("rooms.ask"), enlarged, _shrink, "large")


def _shrink() -> None:
    st.session_state.pop(_ENLARGED, None)


def panel(at: Address, code: str) -> None:
    @fragments.polling(POLL_SECONDS)
    def follow() -> None:
        with draw.guard():
            teaching = current(code)
            if teaching and (asked := teaching.rooms.live(teaching.room)):
                _stage(at, teaching, asked)
            else:
                st.rerun()  # it has ended, here or on the teacher's other screen

    follow()


def _stage(at: Address, teaching: Teaching, asked: Asked) -> None:
    posed, answers = pose(asked.question, language()), teaching.answers(asked)
    with st.container(key="ptm-live"):
        markup.prose(posed.prompt, "asked")
        if posed.sentence:
            blanked = "<mark>&emsp;?&emsp;</mark>".join(map(escape, BLANKS.split(posed.sentence)))
            st.html(f'<p class="ptm-sentence">{blanked}</p>')
        if figure := _figure(posed, asked, answers):
            draw.figure(at, figure, "room")
        if asked.stage == "open":
            _count(teaching, posed, len(answers))
        else:
            _results(posed, asked, answers)
        with st.container(horizontal=True, vertical_alignment="center"):
            _buttons(at, teaching, asked, posed)
            if posed.form == "text":
                _hiding(at, teaching, asked, answers)


def _figure(posed: Posed, asked: Asked, answers: Sequence[Answer]) -> TokenFigure | None:
    """For an exercise that is answered by marking, the histogram is the figure's heat."""
    if asked.stage == "revealed":
        return posed.solution
    if posed.figure is None:
        return None
    counting = asked.stage == "closed" and posed.form == "marks" and bool(answers)
    marked = Counter(pick for answer in answers for pick in picks(answer.given))

    def counted(chip: Chip) -> Chip:
        if chip.pick is None or not counting:
            return replace(chip, pick=None)
        count = marked[chip.pick]
        return replace(chip, pick=None, heat=count / len(answers), under=str(count))

    rows = [replace(row, chips=list(map(counted, row.chips))) for row in posed.figure.rows]
    return replace(posed.figure, rows=rows, heat=t("rooms.live.marked") * counting)


def _count(teaching: Teaching, posed: Posed, count: int) -> None:
    left, right = st.columns(2, vertical_alignment="center")
    with left:
        options = "".join(f"<li>{escape(label)}</li>" for label in posed.options.values())
        of = t("rooms.live.count", joined=len(teaching.members()))
        st.html(
            f'<ul class="ptm-options">{options}</ul>' * bool(options)
            + f'<p class="ptm-count" role="status"><b>{count}</b> {of}</p>'
        )
    with right:
        invitation.card(teaching.room.code, "small")


def _bars(heading: str, rows: Sequence[tuple[str, float, str, bool]]) -> None:
    """Each row is a label, a share, that share in words, and whether it is right."""
    drawn = "".join(
        f'<li class="{"right" * right}" style="--share:{100 * share:.1f}%">'
        f"<span>{'✓ ' * right}{escape(label)}</span><b>{escape(amount)}</b></li>"
        for label, share, amount, right in rows
    )
    st.html(f'<div class="ptm-tally"><h3>{escape(heading)}</h3><ul>{drawn}</ul></div>')


def _results(posed: Posed, asked: Asked, answers: Sequence[Answer]) -> None:
    told, total = asked.stage == "revealed", len(answers)
    heading = t("rooms.live.class", count=total)
    if posed.form == "choice":
        counts = Counter(answer.given for answer in answers)
        rows = [(label, counts[name], label == posed.key) for name, label in posed.options.items()]
    else:
        right = {folded(answer.given) for answer in answers if answer.correct}
        shown = {k: v for k, v in _typed(answers).items() if k not in asked.hidden}
        rows = [(given, count, key in right) for key, (given, count) in shown.items()][:SHOWN]
        if rest := total - sum(count for _, count, _ in rows):
            rows.append((t("rooms.live.others"), rest, False))
    bars = [(label, n / (total or 1), str(n), told and right) for label, n, right in rows]
    if posed.sentence:
        own, *others = st.columns(3, gap="medium")
        with own:
            _bars(heading, bars)
        tasks: tuple[Task, ...] = ("mlm", "next")
        for column, task in zip(others, tasks, strict=True):
            with column, draw.guard():
                _model(task, posed.sentence, told)
    elif posed.form != "marks":
        _bars(heading, bars)
    if told and posed.key:
        score = t("rooms.live.right", right=sum(bool(a.correct) for a in answers), count=total)
        key = t("rooms.phone.key", key=posed.key) * (posed.form == "text")
        draw.note(draw.joined([key, score]), "success")
    if told and posed.explanation:
        markup.prose("\n\n".join(posed.explanation), "told")


def _typed(answers: Sequence[Answer]) -> dict[str, tuple[str, int]]:
    """Commonest first. Answers that differ only in case or width are counted as the first."""
    first = {folded(answer.given): answer.given for answer in reversed(answers)}
    counts = Counter(folded(answer.given) for answer in answers)
    return {key: (first[key], count) for key, count in counts.most_common()}


def _model(task: Task, sentence: str, told: bool) -> None:
    """The best model here that reads both sides of the blank, or only its left."""
    from app.models import shared_judges
    from ptm_core.pretrained import fill
    from ptm_core.pretrained.reliability import unreadable

    spoken = language_of(sentence)
    able = (j for j in shared_judges().values() if task in j.tasks and j.language == spoken)
    judge = next(each for each in able if each.ready())
    read = BLANKS.split(sentence)[0] if task == "next" else sentence
    if why := unreadable(judge, task, read):
        _bars(say(judge.title), [])
        draw.note(why)
        return
    guesses = fill(judge, sentence, task).slots[0]  # even before they are shown, so that is instant
    hidden = [("?", 0.0, "", False)] * len(guesses)
    shown = [(guess_label(each), each.p, percent(each.p), False) for each in guesses]
    _bars(say(judge.title), shown if told else hidden)
    draw.caption(draw.joined([t(f"predict.fill.reads.{task}"), judge.credentials(task)]))


def _buttons(at: Address, teaching: Teaching, asked: Asked, posed: Posed) -> None:
    def button(name: str, primary: bool, action: Callable[[], None]) -> None:
        st.button(
            t(f"rooms.live.{name}"),
            key=at.key(f"live/{asked.id}/{name}"),
            type="primary" if primary else "secondary",
            on_click=act(action),
        )

    more = asked.stage == "closed" and bool(posed.key or posed.sentence or posed.explanation)
    if asked.stage == "open":
        button("close", True, lambda: teaching.advance(asked, "closed"))
    elif more:
        name = "models" if posed.sentence else "reveal"
        button(name, True, lambda: teaching.advance(asked, "revealed"))
    button("end", asked.stage != "open" and not more, teaching.end_live)
    refusal()


def _hiding(at: Address, teaching: Teaching, asked: Asked, answers: Sequence[Answer]) -> None:
    key = at.key(f"live/{asked.id}/hide")
    popover = st.popover(t("rooms.live.hide"), key=key, on_change="rerun")
    if not popover.open:
        return
    with popover:
        draw.caption(t("rooms.live.hide_about"))
        for number, (typed, (given, count)) in enumerate(_typed(answers).items()):
            hidden = typed in asked.hidden
            changed = [each for each in asked.hidden if each != typed] + [typed] * (not hidden)
            with st.container(
                horizontal=True, vertical_alignment="center", key=f"ptm-typed{number}"
            ):
                st.button(
                    t("rooms.live.unhide" if hidden else "rooms.live.hide_one"),
                    key=at.key(f"live/{asked.id}/hide/{typed.encode().hex()}"),
                    size="medium",
                    on_click=act(partial(teaching.hide_answers, asked, changed)),
                )
                st.text(f"{given} × {count}")
