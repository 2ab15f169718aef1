"""The picture of a run: its two charts, and its guesses at the point that was picked."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from app import controls, draw
from app.address import Address
from app.language import say, t
from app.views.train import buttons, panels
from ptm_core.figures.runs import guesses_figure
from ptm_core.messages import Message
from ptm_core.training import Point, State, loss_title

_ALL = "all"


def picked_step(at: Address, state: State) -> int | None:
    """The evaluation nearest to `point`; None to follow the latest."""
    wanted, steps = at.integers("point"), [point.step for point in state.history.points]
    return min(steps, key=lambda step: abs(step - wanted[0])) if wanted and steps else None


def show(at: Address, states: Mapping[str, State], unreadable: Message | None = None) -> None:
    """The first of `states` is the chosen run, and the others are overlaid.

    `unreadable` says why it cannot read its watched sentence, and takes the guesses' place.
    """
    from app.views.train import curves

    state = next(iter(states.values()))
    names, picked = curves.loss_names(state.history), picked_step(at, state)
    *places, aside = st.columns([4, 4, 2.7], gap="small")
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = _choose_losses(at, names)
        draw.caption(t("train.curves.caption"))
    histories = {label: each.history for label, each in states.items()}
    last = max(each.settings.steps for each in states.values())
    for place, measure in zip(places, ("loss", "accuracy"), strict=True):
        with place:
            curves.chart(at, measure, histories, shown, last, picked, lambda s: at.set(point=s))
    with aside.container(gap="xsmall"):
        if unreadable:
            panels.heading(t("train.learn.unread"), state.watch)
            draw.note(unreadable, "warning")
            draw.caption(t("train.learn.ask_another"))
        else:
            _guesses(at, state, picked)
    with st.container():
        drawn = [each for each in states.values() if {*shown} & {*curves.loss_names(each.history)}]
        if len({each.tokenizer for each in drawn}) > 1:
            draw.note(t("train.curves.other_tokens"))


def _choose_losses(at: Address, names: list[str]) -> list[str]:
    if len(names) < 2:
        return names
    titles = {_ALL: t("train.curves.all"), **{name: say(loss_title(name)) for name in names}}
    chosen = at.choice("loss", titles)
    st.selectbox(
        t("train.learn.task"),
        list(titles),
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        width=210,
        **controls.bound(at, "loss", chosen, lambda new: at.set(loss=new)),
    )
    return names if chosen == _ALL else [chosen]


def _guesses(at: Address, state: State, picked: int | None) -> None:
    points = state.history.points
    if not points:
        panels.heading(t("train.learn.preparing"))
        return
    index = next((k for k, point in enumerate(points) if point.step == picked), len(points) - 1)
    point = points[index]
    panels.heading(t("train.learn.guesses", step=point.step), state.watch)
    with st.container(horizontal=True, gap="xsmall"):
        for name, icon, to in (("earlier", "chevron_left", -1), ("later", "chevron_right", 1)):
            target = index + to
            step = points[target].step if 0 <= target < len(points) - 1 else None
            off = not 0 <= target < len(points)
            buttons.button(at, name, partial(at.set, point=step), icon, disabled=off)
    with st.container(gap="xsmall"):  # last, as its height changes
        _bars(at, state, point)


def _bars(at: Address, state: State, point: Point) -> None:
    if not point.step:  # what an untrained head says is no prediction
        draw.caption(t("train.learn.untrained"))
    elif not point.guesses:
        draw.caption(t("train.learn.no_guesses" if state.watch else "train.learn.no_sentence"))
    elif not any(
        name.startswith(("mlm", "lm", "plm", "seq2seq", "teacher")) for name in point.scores
    ):
        draw.caption(t("train.learn.no_token_head"))
    else:
        draw.figure(at, guesses_figure(point), "guesses", footer=False)
        if state.settings.kind == "replaced":
            draw.caption(t("train.learn.generator"))
        elif point.step <= state.settings.teacher_steps:
            draw.caption(t("train.learn.teacher"))
