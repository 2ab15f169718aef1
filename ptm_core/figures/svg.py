"""The few SVG elements that figures are made of. All text passes through `escape`."""

import html
import re
import unicodedata
from functools import lru_cache

from ptm_core.figures.palette import INK, LINE, MUTED, PAPER, Style

FONTS = (
    "Arial, 'Liberation Sans', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', "
    "'WenQuanYi Micro Hei', sans-serif"
)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NARROW, _BROAD = frozenset("fijlrtI.,:;!|'()[] -"), frozenset("mwMW@%")


@lru_cache(maxsize=1024)
def escape(content: str) -> str:
    """Text or an attribute's value. Characters that XML cannot hold become U+FFFD."""
    return html.escape(_NOT_XML.sub("\ufffd", content))


@lru_cache(maxsize=8192)
def _em(character: str) -> float:
    if character.isascii():
        if character in _NARROW:
            return 0.31
        return 0.9 if character in _BROAD else 0.7 if character.isupper() else 0.56
    if unicodedata.combining(character):
        return 0
    if ord(character) >= 0x1F000:  # emoji
        return 1.3
    return 1.0 if unicodedata.east_asian_width(character) in "WFA" else 0.65


@lru_cache(maxsize=1024)
def text_width(content: str, size: float = 14) -> float:
    """An estimate in pixels; the reader's font is not known."""
    return size * sum(map(_em, content))


def clipped(content: str, width: float, size: float = 14) -> str:
    """`content`, ended with an ellipsis if it is wider than `width`."""
    if text_width(content, size) <= width + 0.5:
        return content
    room = width - size
    for count, character in enumerate(content):
        room -= size * _em(character)
        if room < 0:
            return content[:count] + "…"
    return content


def text(
    x: float,
    y: float,
    content: str,
    size: float = 14,
    fill: str = INK,
    anchor: str = "start",
    bold: bool = False,
    *,
    turn: float = 0,
    name: str = "",
) -> str:
    """One line whose baseline is at `y`, turned by `turn` degrees. `name` is its class."""
    extra = f' text-anchor="{anchor}"' if anchor != "start" else ""
    extra += ' font-weight="bold"' if bold else ""
    extra += f' transform="rotate({turn:g} {x:.1f} {y:.1f})"' if turn else ""
    extra += f' class="{name}"' if name else ""
    place = f'x="{x:.1f}" y="{y:.1f}" font-size="{size:g}"'
    return f'<text {place} fill="{fill}"{extra}>{escape(content)}</text>'


def rect(
    x: float,
    y: float,
    width: float,
    height: float,
    fill: str = "none",
    stroke: str = "none",
    *,
    radius: float = 5,
    dashed: bool = False,
    opacity: float = 1,
) -> str:
    extra = ' stroke-dasharray="4 2"' if dashed else ""
    extra += f' fill-opacity="{opacity:.2f}"' if opacity < 1 else ""
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="{radius:g}"'
    return f'<rect {place} fill="{fill}" stroke="{stroke}"{extra}/>'


def line(
    x1: float,
    y1: float,
    x2: float,
    y2: float,
    stroke: str = LINE,
    width: float = 1,
    *,
    dashed: bool = False,
) -> str:
    dash = ' stroke-dasharray="4 2"' if dashed else ""
    ends = f'x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"'
    return f'<line {ends} stroke="{stroke}" stroke-width="{width:g}"{dash}/>'


def box(x: float, y: float, width: float, height: float, style: Style, radius: float = 5) -> str:
    """A chip without its text: the outline, and whichever marks its style has."""
    radius = height / 2 if style.pill else radius
    drawn = rect(
        *(x, y, width, height, style.fill, style.stroke),
        radius=radius,
        dashed=style.dashed,
        opacity=style.opacity,
    )
    if style.struck:
        drawn += line(x + 3, y + height / 2, x + width - 3, y + height / 2, MUTED)
    if style.scored:
        drawn += rect(x + 2, y + height - 2.5, width - 4, 3.5, INK, radius=1.5)
    if style.mark:
        drawn += rect(x + width - 11, y - 5, 12, 12, style.stroke, radius=6)
        drawn += text(x + width - 5, y + 4.5, style.mark, 10, PAPER, "middle", bold=True)
    return drawn
