"""Each seed as a point, and the curves that some experiments record."""

from collections.abc import Collection, Sequence
from statistics import fmean

import plotly.graph_objects as go
import streamlit as st

from app import axes, charts, draw
from app.address import Address
from app.language import say, t
from ptm_core.experiments import Experiment, Result
from ptm_core.experiments.design import (
    AMOUNTS,
    LOWER_IS_BETTER,
    Curve,
    arm_title,
    is_share,
    metric_title,
    written,
)
from ptm_core.training import loss_title

GREY = charts.colour(7)
SPREAD = 0.36
"""Of a row's height: equal scores must not hide one another."""
WIDE = 10
"""Perplexities further apart than this many times get a log axis, or one that diverged would
squeeze the rest into a line."""


def seeds(
    at: Address,
    experiment: Experiment,
    metric: str,
    result: Result | None,
    fresh: Collection[int] = (),
) -> None:
    """A row for each arm. With no `result`, the empty chart that a prediction is made on."""
    found = (
        {arm: own[metric] for arm, own in result.arms.items() if metric in own} if result else {}
    )
    arms = list(found) or [arm.name for arm in experiment.arms]
    row = 56 if at.display == "presenter" else 42
    chart = go.Figure(layout={"height": max(280, 110 + row * len(arms)), "showlegend": bool(found)})
    claim = result.findings[0].claim if result else experiment.claims[0]
    labels = [charts.safe(say(arm_title(arm))) for arm in arms]
    rivals = (claim.better, claim.worse)
    ticks = [f"<b>{s}</b>" if arm in rivals else s for arm, s in zip(arms, labels, strict=True)]
    chart.update_yaxes(
        tickvals=list(range(len(arms))),
        ticktext=ticks,
        range=(len(arms) - 0.5, -0.6),
        zeroline=False,
    )
    chart.update_xaxes(title=_axis(metric))
    values = [value for own in found.values() for value in own]
    if is_share(metric):
        chance = [experiment.chance[metric]] if metric in experiment.chance else []
        chart.update_xaxes(axes.share(values + chance))
    if metric == "perplexity" and values and max(values) > WIDE * min(values):
        title = charts.safe(t("experimentviews.log_axis", metric=metric_title(metric)))
        chart.update_xaxes(title=title, type="log", dtick="D2", minorloglabels="complete")
    if result:
        _points(chart, metric, found, result.seeds, fresh)
    else:
        for index in range(len(arms)):
            chart.add_annotation(x=0.5, y=index, text="?", showarrow=False, font={"size": 22})
        chart.add_scatter(x=[], y=[])
        chart.update_xaxes(range=(0, 1), showticklabels=False)
    if result and metric in experiment.chance:
        chart.add_vline(experiment.chance[metric], line={"dash": "dot", "color": GREY})
        name, line = t("experimentviews.chance"), {"dash": "dot", "color": GREY}
        chart.add_scatter(
            x=[experiment.chance[metric]], y=[None], name=name, mode="lines", line=line
        )
    chart.update_traces(cliponaxis=False)
    rows = [
        {
            t("experimentviews.arm"): say(arm_title(arm)),
            t("shell.seed"): seed,
            say(metric_title(metric)): value,
        }
        for arm, own in found.items()
        for seed, value in zip(result.seeds if result else (), own, strict=True)
    ]
    charts.show(at, chart, rows, "seeds")


def _axis(metric: str) -> str:
    title = metric_title(metric)
    if metric in AMOUNTS:
        return charts.safe(say(title))
    way = "lower" if metric in LOWER_IS_BETTER else "higher"
    return charts.safe(t(f"experimentviews.better.{way}", metric=title))


def _points(
    chart: go.Figure,
    metric: str,
    found: dict[str, list[float]],
    numbers: Sequence[int],
    fresh: Collection[int],
) -> None:
    for series, kind in enumerate(("recorded", "fresh")):
        points = [
            (values[k], row + SPREAD * ((k + 0.5) / len(numbers) - 0.5), seed)
            for row, values in enumerate(found.values())
            for k, seed in enumerate(numbers)
            if (seed in fresh) == (kind == "fresh")
        ]
        if points:
            chart.add_scatter(
                x=[x for x, _, _ in points],
                y=[y for _, y, _ in points],
                name=t(f"experimentviews.points.{kind}"),
                mode="markers",
                marker={
                    "color": charts.colour(series),
                    "symbol": charts.symbol(2 * series),
                    "size": 12,
                },
                hovertext=[f"{t('shell.seed')} {n}: {written(metric, x)}" for x, _, n in points],
                hoverinfo="text",
            )
    means = [fmean(values) for values in found.values()]
    chart.add_scatter(
        x=means,
        y=list(range(len(means))),
        name=t("experimentviews.points.mean"),
        mode="markers",
        marker={"symbol": "line-ns", "size": 22, "line": {"width": 3, "color": GREY}},
        hoverinfo="skip",
    )
    # The means, as a column of figures at the right.
    figures = charts.ticks([written(metric, mean) for mean in means])
    right = {"overlaying": "y", "side": "right", "range": chart.layout.yaxis.range}
    chart.update_layout(yaxis2={**figures, **right, "showgrid": False, "zeroline": False})
    chart.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False)


def details(at: Address, result: Result, metric: str) -> None:
    if "parameters" in result.experiment.shown and metric not in AMOUNTS:
        with draw.fold(t("experimentviews.against_size"), expanded=True):
            _against_size(at, result, metric)
    names = {name for own in result.curves.values() for name in own}
    if len(names) == 1:
        name = names.pop()
        series = {say(arm_title(arm)): _mean(own[name]) for arm, own in result.curves.items()}
        x, y = t(f"experimentviews.curves.{name}.x"), t(f"experimentviews.curves.{name}.y")
        charts.lines(at, series, x=x, y=y, name=name, log_y=True, height=300)
    elif names:
        x, y = t("experimentviews.curves.tasks.x"), t("experimentviews.curves.tasks.y")
        for column, (arm, own) in zip(
            st.columns(len(result.curves)), result.curves.items(), strict=True
        ):
            with column:
                draw.note(arm_title(arm))
                series = {say(loss_title(task)): _mean(curves) for task, curves in own.items()}
                axes.accuracies(at, series, x=x, y=y, name=arm)
    if names:
        draw.caption(t("experimentviews.curves.mean"))


def _mean(curves: Sequence[Curve]) -> tuple[list[float], list[float]]:
    together = list(zip(*curves, strict=True))
    return [points[0][0] for points in together], [fmean(y for _, y in ps) for ps in together]


def _against_size(at: Address, result: Result, metric: str) -> None:
    chart, rows = go.Figure(layout={"height": 300}), []
    size, score = say(metric_title("parameters")), say(metric_title(metric))
    sized = {arm: own for arm, own in result.arms.items() if {"parameters", metric} <= own.keys()}
    for series, (arm, own) in enumerate(sized.items()):
        title = say(arm_title(arm))
        marker = {"color": charts.colour(series), "symbol": charts.symbol(series), "size": 11}
        chart.add_scatter(
            x=own["parameters"],
            y=own[metric],
            name=charts.safe(title),
            mode="markers",
            marker=marker,
        )
        pairs = zip(own["parameters"], own[metric], strict=True)
        rows += [{t("experimentviews.arm"): title, size: x, score: y} for x, y in pairs]
    chart.update_xaxes(title=charts.safe(size), rangemode="tozero")
    chart.update_yaxes(title=charts.safe(score))
    if is_share(metric):
        chart.update_yaxes(axes.share(y for own in sized.values() for y in own[metric]))
    chart.update_traces(cliponaxis=False)
    charts.show(at, chart, rows, "size")
