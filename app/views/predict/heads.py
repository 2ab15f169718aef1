"""All of a model's attention heads in one small picture. A click opens one."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from app import charts
from app.address import Address
from app.language import t
from ptm_core.figures.palette import SERIES
from ptm_core.pretrained.attention import AttentionMaps

_HEIGHT = 430


def overview(at: Address, maps: AttentionMaps, layer: int, head: int) -> None:
    layers, heads, queries, keys = maps.weights.shape
    # The square root lets faint patterns show. Zero is the gap between two heads.
    shades = (1 + 254 * np.sqrt(maps.weights)).astype(np.uint8)
    tiles = np.pad(shades, ((0, 0), (0, 0), (1, 1), (1, 1))).transpose(0, 2, 1, 3)
    step_y, step_x = 1 / (queries + 2), 1 / (keys + 2)
    chart = go.Figure(layout={"height": _HEIGHT, "showlegend": False, "dragmode": False})
    chart.add_heatmap(
        z=tiles.reshape(layers * (queries + 2), -1),
        **{"x0": 0.5 + step_x / 2, "dx": step_x, "y0": 0.5 + step_y / 2, "dy": step_y},
        colorscale=[[0, "rgba(0,0,0,0)"], [0.003, "rgba(128,140,160,0.1)"], [1, SERIES[0]]],
        zmin=0,
        zmax=255,
        showscale=False,
        hoverinfo="skip",
    )
    places = np.indices((layers, heads)).reshape(2, -1) + 1
    names = t("predict.attention.layer"), t("predict.attention.head")
    chart.add_scatter(
        x=places[1].tolist(),
        y=places[0].tolist(),
        mode="markers",
        marker={
            "symbol": "square",
            "size": 0.7 * _HEIGHT / max(layers, heads),
            "color": "rgba(0,0,0,0)",
        },
        hovertemplate=f"{names[0]} %{{y}} · {names[1]} %{{x}}<extra></extra>",
    )
    outline = {"color": SERIES[1], "width": 3}
    chart.add_shape(
        type="rect", x0=head - 0.5, x1=head + 0.5, y0=layer - 0.5, y1=layer + 0.5, line=outline
    )
    plain = {"dtick": 1, "showgrid": False, "zeroline": False}
    chart.update_xaxes(
        title=t("predict.attention.click_head"), range=[0.5, heads + 0.5], tickangle=0, **plain
    )
    chart.update_yaxes(title=names[0], range=[layers + 0.5, 0.5], **plain)

    def open_head() -> None:
        for point in st.session_state[at.key("chart/heads")]["selection"]["points"][-1:]:
            at.set(layer=int(point["y"]), head=int(point["x"]))

    entropy = -(maps.weights * np.log(np.maximum(maps.weights, 1e-30))).sum(-1).mean(-1)
    rows = [
        {names[0]: i, names[1]: j, t("predict.attention.entropy"): float(entropy[i - 1, j - 1])}
        for i, j in places.T.tolist()
    ]
    charts.show(at, chart, rows, "heads", on_select=open_head, selection_mode="points")
