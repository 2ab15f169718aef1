"""A run's losses and accuracies, beside its baselines and earlier runs."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import streamlit as st

from app import axes, charts, draw
from app.address import Address
from app.language import say, t
from ptm_core.training import History, loss_title

Plain = dict[str, Any]
"""A piece of a plotly figure. Its own classes would take most of the time of a live update."""

HEIGHT = 290
_MOST_POINTS = 200
"""Of a training curve. Beyond that, neighbouring steps are averaged."""


def loss_names(history: History) -> list[str]:
    return list(dict.fromkeys(name for point in history.points for name in point.scores))


def rows(histories: Mapping[str, History]) -> draw.Rows:
    """Every evaluation, as the charts' CSV."""
    return [
        {
            "run": label,
            "step": point.step,
            "task": name,
            "held_out_loss": score.loss,
            "held_out_accuracy": score.accuracy,
        }
        for label, history in histories.items()
        for point in history.points
        for name, score in point.scores.items()
    ]


def every_step(history: History) -> tuple[list[str], list[list[object]]]:
    """A header and one row a step and task: the training loss, and the evaluation if it had one."""
    held_out = {point.step: point.scores for point in history.points}
    steps = dict(enumerate(history.training, start=1))
    table: list[list[object]] = []
    for step in sorted(steps.keys() | held_out.keys()):
        losses, scores = steps.get(step, {}), held_out.get(step, {})
        for name in {**losses, **scores}:
            measured = vars(scores[name]).values() if name in scores else (None, None)
            table.append([step, name, losses.get(name), *measured])
    return ["step", "task", "training_loss", "held_out_loss", "held_out_accuracy"], table


def chart(
    at: Address,
    measure: str,
    histories: Mapping[str, History],
    names: Sequence[str],
    last_step: int,
    picked: int | None,
    pick: Callable[[int], None],
) -> None:
    """`measure` is "loss" or "accuracy". The first history is the chosen run's."""
    traces: list[Plain] = []
    layout: Plain = {"height": HEIGHT, "showlegend": True, "dragmode": False}
    layout |= {"shapes": [], "annotations": []}
    series = [
        (label, history, name)
        for label, history in histories.items()
        for name in names
        if name in loss_names(history)
    ]
    own = next(iter(histories.values()))
    for index, (label, history, name) in enumerate(series):
        parts = [label] * (len(histories) > 1)
        parts += [say(loss_title(name))] * (len(names) > 1 or not parts)
        if history is own and measure == "loss":
            traces.append(_training(history, name, index))
        if history is own and (len(names) <= 2 or not index):
            _baselines(layout, history, name, measure, index)
        traces.append(_held_out(history, name, measure, index, " · ".join(parts), history is own))
    if picked is not None:
        line = {"color": "rgba(128,140,160,0.35)", "width": 6}
        place = {"x0": picked, "x1": picked, "yref": "paper", "y0": 0, "y1": 1}
        layout["shapes"].append({"type": "line", "line": line, **place})
    layout["xaxis"] = {"title": {"text": t("train.curves.step")}, **axes.count(last_step)}
    scale = {"rangemode": "tozero"} if measure == "loss" else axes.share()
    layout["yaxis"] = {"title": {"text": t(f"train.curves.{measure}")}, **scale}
    figure = {"data": traces, "layout": layout}

    def selected() -> None:
        for point in st.session_state[at.key(f"chart/{measure}")]["selection"]["points"][-1:]:
            pick(round(point["x"]))

    charts.show(at, figure, rows(histories), measure, on_select=selected, selection_mode="points")


def _held_out(
    history: History, name: str, measure: str, index: int, label: str, own: bool
) -> Plain:
    points = [point for point in history.points if name in point.scores]
    value = "%{y:.3f}" if measure == "loss" else "%{y:.1%}"
    return {
        "type": "scatter",
        "x": [point.step for point in points],
        "y": [getattr(point.scores[name], measure) for point in points],
        "name": charts.safe(label),
        "mode": "lines+markers",
        "cliponaxis": False,
        "line": {"color": charts.colour(index), "width": 3 if own else 1.5},
        "marker": {"symbol": charts.symbol(index), "size": 9 if own else 6},
        "unselected": {"marker": {"opacity": 1}},
        "hovertemplate": f"{t('train.curves.step')} %{{x}}: {value}",
    }


def _training(history: History, name: str, index: int) -> Plain:
    found = [(step, each[name]) for step, each in enumerate(history.training, 1) if name in each]
    size = len(found) // _MOST_POINTS + 1
    groups = [found[at : at + size] for at in range(0, len(found), size)]
    return {
        "type": "scatter",
        "x": [group[-1][0] for group in groups],
        "y": [round(fmean(loss for _, loss in group), 3) for group in groups],
        "mode": "lines",
        "line": {"color": charts.colour(index), "width": 1},
        "opacity": 0.45,
        "showlegend": False,
        "hoverinfo": "skip",
    }


def _baselines(layout: Plain, history: History, name: str, measure: str, index: int) -> None:
    """Named on the first task only; the others' lines have the same dashes."""
    lines = {
        "untrained": (history.points[0].scores.get(name), "dash", "right"),
        "unigram": (history.unigram.get(name), "dot", "center"),
    }
    for key, (score, dash, side) in lines.items():
        if score and (value := getattr(score, measure)) is not None:
            line = {"color": charts.colour(index), "width": 1.2, "dash": dash}
            place = {"xref": "paper", "x0": 0, "x1": 1, "y0": value, "y1": value}
            layout["shapes"].append({"type": "line", "line": line, **place})
            if not index:
                words = {"text": t(f"train.curves.{key}"), "font": {"size": 12}, "showarrow": False}
                across = {"xref": "paper", "x": 1 if side == "right" else 0.5, "xanchor": side}
                layout["annotations"].append({**words, **across, "y": value, "yanchor": "bottom"})
