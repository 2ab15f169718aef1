"""Word and entity boundaries in a form that people can edit, and a short one for links.

In the markup, spaces part words and square brackets enclose an entity: ``[哈尔滨] 是 省会 。``
A bracket or backslash of the text itself has a backslash before it.
"""

import re
from collections.abc import Iterator

from ptm_core.errors import LabError
from ptm_core.text.boundaries import Alignment, Boundaries
from ptm_core.text.characters import BLANK, Span, well_formed
from ptm_core.text.document import Document

_VISIBLE = re.compile(f"[^{BLANK}]")
_MARKUP_SIGN = re.compile(rf"(?P<space>[{BLANK}]+)|\\(?P<escaped>[\[\]\\])|(?P<plain>.)", re.DOTALL)
_ADDRESS_WORD = re.compile(r"(?P<open>a?)(?P<length>[1-9][0-9]{0,4})(?P<close>z?)")


def to_markup(document: Document) -> str:
    """The document's words and entities as they stand, ready to be corrected."""
    units = document.find_units
    boundaries = units.boundaries if isinstance(units, Alignment) else Boundaries()
    parts, reached = [], 0
    for (start, end), opens, closes in _marked_words(document.text, boundaries):
        word = "".join(_VISIBLE.findall(document.text, start, end))
        parts.append("\n" if "\n" in document.text[reached:start] else " ")
        parts.append(_marked(word, opens, closes))
        reached = end
    return "".join(parts[1:])


def from_markup(text: str, markup: str) -> Boundaries:
    """Read corrected markup. Apart from spaces and brackets it must still spell `text`."""
    text = well_formed(text)
    places = [match.start() for match in _VISIBLE.finditer(text)]
    words: list[Span] = []
    entities: list[Span] = []
    count, in_word, opened = 0, False, None  # `count` characters of the text are accounted for
    for sign in _MARKUP_SIGN.finditer(well_formed(markup)):
        near = markup[max(0, sign.start() - 12) : sign.end() + 12]
        character = sign["escaped"] or sign["plain"]
        if sign["plain"] == "[":
            if opened is not None:
                raise LabError("text.markup.nested", near=near)
            opened = count
        elif sign["plain"] == "]":
            if opened is None or opened == count:
                raise LabError("text.markup.stray", near=near)
            entities.append((places[opened], places[count - 1] + 1))
            opened = None
        elif character:
            if count == len(places) or text[places[count]] != character:
                raise LabError("text.markup.changed", near=near)
            words.append((words.pop()[0] if in_word else places[count], places[count] + 1))
            count, in_word = count + 1, True
            continue
        in_word = False
    if opened is not None:
        raise LabError("text.markup.unclosed")
    if count < len(places):
        raise LabError("text.markup.short", rest=text[places[count] :][:24])
    return Boundaries(words=words, entities=entities)


def to_address(text: str, boundaries: Boundaries) -> str:
    """Each word's length, with an entity running from ``a`` to ``z``: ``a3z-1-2-1``."""
    return "-".join(
        f"{'a' * opens}{len(_VISIBLE.findall(text, *span))}{'z' * closes}"
        for span, opens, closes in _marked_words(text, boundaries)
    )


def from_address(text: str, code: str) -> Boundaries:
    """The inverse of `to_address`."""
    characters, words, at = _VISIBLE.findall(text), [], 0
    for part in code.split("-"):
        if not (word := _ADDRESS_WORD.fullmatch(part)):
            raise LabError("text.markup.stale")
        letters = "".join(characters[at : (at := at + int(word["length"]))])
        words.append(_marked(letters, bool(word["open"]), bool(word["close"])))
    if at != len(characters):
        raise LabError("text.markup.stale")
    try:
        return from_markup(text, " ".join(words))
    except LabError:
        raise LabError("text.markup.stale") from None


def _marked(word: str, opens: bool, closes: bool) -> str:
    return "[" * opens + re.sub(r"[\[\]\\]", r"\\\g<0>", word) + "]" * closes


def _marked_words(text: str, boundaries: Boundaries) -> Iterator[tuple[Span, bool, bool]]:
    """Each word, and whether an entity opens and closes with it."""
    words = boundaries.spans("word", text)
    entities = boundaries.spans("entity", text)
    firsts = words[:, 1].searchsorted(entities[:, 0], "right")
    lasts = words[:, 0].searchsorted(entities[:, 1]) - 1
    opens, closes, previous = [False] * len(words), [False] * len(words), -1
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        if first > last:  # the entity touches no word
            continue
        if first <= previous:  # two entities that share a word become one
            closes[previous] = False
        else:
            opens[first] = True
        closes[last], previous = True, last
    return zip(words.tolist(), opens, closes, strict=True)
