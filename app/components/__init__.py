"""Our own browser components. Users' text reaches them as data, and is written as text."""

import json
from functools import cache
from pathlib import Path

from streamlit.components.v2.types import ComponentRenderer

from app.components import scripts
from ptm_core.figures.palette import ACCENT, DARK, INK, LINE, MUTED, PANEL, PAPER, TONES

_FOLDER = Path(__file__).parent


def _source(*names: str) -> str:
    return "\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in names)


def themed(colour: str) -> str:
    """A palette colour as CSS that follows the page's theme."""
    return f"light-dark({colour},{DARK[colour]})" if colour in DARK else colour


@cache
def colour_variables() -> str:
    named = {"ink": INK, "muted": MUTED, "line": LINE, "paper": PAPER, "panel": PANEL}
    named["accent"] = ACCENT
    for tone in ("target", "selected", "good", "bad"):
        named |= {tone: TONES[tone].stroke, f"{tone}-tint": TONES[tone].fill}
    return ";".join(f"--{name}:{themed(colour)}" for name, colour in named.items())


@cache
def page_style(more: str = "") -> str:
    return f"<style>:root{{{colour_variables()}}}{_source('page.css')}{more}</style>"


@cache
def picture() -> ComponentRenderer:
    """Draws a figure or a table, with its legend and downloads. `app.payload` makes its data."""
    swaps = "".join(
        f'[{paint}="{colour}"]{{{paint}:{themed(colour)}}}'
        for colour in DARK
        for paint in ("fill", "stroke")
    )
    style = f"const STYLE = {json.dumps(_source('picture.css') + swaps)};\n"
    code = _source(
        "elements.js", "layout.js", "tokens.js", "drawing.js", "turning.js", "picture.js"
    )
    return scripts.component("ptm_picture", style + code)


@cache
def frame() -> ComponentRenderer:
    """Draws a page's tabs and tools, in the page's own styles. `app.frame` makes its data."""
    style = f"const STYLE = {json.dumps(_source('frame.css'))};\n"
    code = _source("frame.js", "page.js")
    return scripts.component("ptm_frame", style + code, isolate_styles=False)
