"""Where units begin and end in the characters of a text, and so in its tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ptm_core.errors import LabError
from ptm_core.text.characters import Span
from ptm_core.text.document import Unit
from ptm_core.text.sentences import find_lines, find_sentences
from ptm_core.text.tagging import find_entities, find_phrases
from ptm_core.text.tokenizer import Ints
from ptm_core.text.words import find_words

_FINDERS: dict[Unit, Callable[[str], list[Span]]] = {
    "line": find_lines,
    "sentence": find_sentences,
    "word": find_words,
    "phrase": find_phrases,
    "entity": find_entities,
}


@dataclass(frozen=True)
class Boundaries:
    """Character spans [start, end), in order. Whichever is None is found when first needed."""

    sentences: Sequence[Span] | None = None
    words: Sequence[Span] | None = None
    phrases: Sequence[Span] | None = None
    entities: Sequence[Span] | None = None

    def __post_init__(self) -> None:
        for field in fields(self):  # as tuples, so that boundaries can key a cache
            if (spans := getattr(self, field.name)) is not None:
                object.__setattr__(self, field.name, tuple(map(tuple, spans)))

    def spans(self, unit: Unit, text: str) -> Ints:
        """(m, 2): the spans given for `unit`, or else those found in `text`."""
        given = {
            "sentence": self.sentences,
            "word": self.words,
            "phrase": self.phrases,
            "entity": self.entities,
        }.get(unit)
        found = _FINDERS[unit](text) if given is None else given
        spans = np.array(found, dtype=np.int64).reshape(-1, 2)
        if given and (spans[0, 0] < 0 or spans[-1, 1] > len(text) or _disordered(spans)):
            raise LabError("text.bad_boundaries", length=len(text))
        return spans


def _disordered(spans: Ints) -> bool:
    return bool((spans[:, 0] >= spans[:, 1]).any() or (spans[1:, 0] < spans[:-1, 1]).any())


class Alignment:
    """Turns character spans into token ranges, whatever way the tokenizer cut the text."""

    def __init__(self, text: str, offsets: Ints, boundaries: Boundaries) -> None:
        self.text, self.offsets, self.boundaries = text, offsets, boundaries

    def __call__(self, unit: Unit) -> Ints:
        if not len(self.offsets):
            return np.empty((0, 2), dtype=np.int64)
        if unit == "word":
            return self.words
        spans = self.boundaries.spans(unit, self.text)
        if unit in ("phrase", "entity"):
            return self._whole_words(spans)
        return self._ranges(self._starts().searchsorted(spans[1:, 0]))

    def _starts(self) -> Ints:
        """Where each token starts; a lone ▁ or Ġ is counted with the token after it."""
        starts, ends = self.offsets.T
        if (empty := starts == ends).any():
            starts = np.minimum.accumulate(np.where(empty, len(self.text), starts)[::-1])[::-1]
        return np.asarray(starts)

    def _ranges(self, firsts: Ints) -> Ints:
        """Ranges that cover every token and begin at 0 and at each of `firsts`."""
        is_edge = np.zeros(len(self.offsets) + 1, dtype=np.bool_)
        is_edge[firsts] = is_edge[0] = is_edge[-1] = True
        return np.flatnonzero(is_edge).repeat(2)[1:-1].reshape(-1, 2)

    @cached_property
    def words(self) -> Ints:
        """A word begins at a token if some word's edge lies between it and the token before.

        So the byte pieces of one character stay together, and a token that crosses from one word
        into the next joins the two.
        """
        edges = self.boundaries.spans("word", self.text).ravel()
        starts, ends = self.offsets[:-1].T  # of the token before
        parted = edges.searchsorted(self._starts()[1:], "right") > edges.searchsorted(ends)
        return self._ranges(np.flatnonzero(parted & (starts < ends)) + 1)

    def _whole_words(self, spans: Ints) -> Ints:
        """Each span widened to the words it touches; two that then overlap become one."""
        words = self.words
        first = self.offsets[words[:, 1] - 1, 1].searchsorted(spans[:, 0], "right")
        stop = self._starts()[words[:, 0]].searchsorted(spans[:, 1])
        first, stop = first[first < stop], stop[first < stop]
        apart = np.ones(len(first) + 1, dtype=np.bool_)
        apart[1:-1] = first[1:] >= stop[:-1]
        return np.stack([words[first[apart[:-1]], 0], words[stop[apart[1:]] - 1, 1]], axis=1)
