"""Plain text to documents, whatever the line breaks were meant for.

A document comes out on one line. A line break is kept only where nothing else ends a sentence,
as after a heading, so the same text gives the same documents however it was laid out.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, pairwise

from ptm_core.text import find_sentences
from ptm_core.text.characters import HAN

LAYOUTS = ("paragraphs", "lines", "whole")
"""What one document is: the text between blank lines; a line, or a row; the whole file."""

_WIDE = f"{HAN}\u3000-\u303f\uff00-\uffef"
_IS_WIDE = re.compile(f"[{_WIDE}]")
_INVISIBLE = re.compile(  # a terminal's colour codes, and single characters
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u2060\ufeff]"
)
_is_closed = re.compile(r"""[.!?。！？…]["'”’)）」』]*\Z""").search
_FULL_STOP = re.compile(r"\.(?![a-z\d])|。")  # headlines have "3.5%" and "?", but none of these
_NARROWEST = 20  # columns; nobody wraps prose tighter


def tidy(line: str) -> str:
    """One form for accents, single spaces, and no invisible characters."""
    line = line if line.isprintable() else _INVISIBLE.sub("", line)
    return " ".join(unicodedata.normalize("NFC", line).split())


def documents_of(text: str, layout: str | None = None) -> tuple[list[str], str]:
    """The documents, and the layout: the one given, or else the one that the text seems to have."""
    blocks = _blocks(text)
    width = _wrap_width(blocks)
    blocks = [_unwrap(block, width) for block in blocks]
    lines = [line for block in blocks for line in block]
    layout = layout or _guess(blocks, lines)
    groups = {"paragraphs": blocks, "whole": [lines]}.get(layout)
    return lines if groups is None else list(map(join_lines, groups)), layout


def join_lines(lines: Sequence[str]) -> str:
    joints = (
        _joint(line, after) if _is_closed(line[-6:]) else "\n" for line, after in pairwise(lines)
    )
    return "".join(line + next(joints, "") for line in lines)


def _blocks(text: str) -> list[list[str]]:
    """Lines, grouped by the blank lines between them. An indented line keeps one space."""
    lines = ((line := tidy(raw)) and " " * raw[0].isspace() + line for raw in text.split("\n"))
    return [list(block) for filled, block in groupby(lines, key=bool) if filled]


def _columns(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_IS_WIDE.findall(line))


def _sample(items: Sequence[str]) -> Sequence[str]:
    return items[:: len(items) // 500 + 1]


def _wrap_width(blocks: list[list[str]]) -> int:
    """The width that the text was wrapped to, or 0.

    Wrapped text has full stops, yet most of its lines end without one, and at about one width.
    """
    inner = _sample([line for block in blocks for line in block[:-1]])
    widths = sorted(_columns(line) for line in inner if not _is_closed(line[-6:]))
    if not widths or len(widths) < 0.3 * len(inner):
        return 0
    width = widths[len(widths) * 9 // 10]
    even = sum(each >= 0.7 * width for each in widths) >= 0.7 * len(widths)
    lines = _sample([line for block in blocks for line in block])
    stopped = sum(bool(_FULL_STOP.search(line)) for line in lines) >= 0.1 * len(lines)
    fits = sum(_columns(line) > 1.3 * width for line in lines) <= 0.1 * len(lines)
    return width if width >= _NARROWEST and even and stopped and fits else 0


def _unwrap(block: list[str], width: int) -> list[str]:
    """Lines as they were before wrapping to `width`."""
    parts = [block[0].lstrip()]
    for line, after in pairwise(block):
        wrapped = width and not _ends_paragraph(line, after, width)
        parts += [_joint(line, after.lstrip()) if wrapped else "\n", after.lstrip()]
    return "".join(parts).split("\n")


def _ends_paragraph(line: str, after: str, width: int) -> bool:
    """Whether the writer broke the line: the next is indented, or its first word had room."""
    if not _is_closed(line[-6:]):
        return _columns(line) < 0.5 * width and not after.lstrip()[0].islower()
    word = re.findall(rf"[^\s{_WIDE}]+|.", after.lstrip()[:40])[0]
    indented = after[0] == " " and line[0] != " "
    return indented or _columns(line) + 1 + _columns(word) <= width


def _joint(line: str, after: str) -> str:
    """A space; but nothing next to Chinese, in a number wrapped with it, or in "well-known"."""
    wide = _IS_WIDE.search(line.rstrip("“”‘’…—")[-1:] + after.lstrip("“”‘’…—")[:1])
    number = (line[-1] + after[0]).isdigit() and _IS_WIDE.search(line[-20:])
    return "" if wide or number or (line[-1] == "-" and line[-2:-1].isalpha()) else " "


def _guess(blocks: list[list[str]], lines: list[str]) -> str:
    """Blank lines part documents, unless they are stray ones or follow every sentence."""
    several = [len(find_sentences(line[:2000])) > 1 for line in _sample(lines)]
    if len(lines) < 2 or 2 * sum(several) <= len(several):
        return "paragraphs" if 1 < len(blocks) < 0.9 * len(lines) else "whole"
    return "paragraphs" if 2 * max(map(len, blocks)) <= len(lines) else "lines"
