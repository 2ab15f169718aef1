"""A text as the objectives see it: token ids, and where each larger unit begins."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ptm_core.messages import Language
from ptm_core.text.tokenizer import Bools, Ints, Tokenizer

Unit = Literal["token", "word", "phrase", "entity", "sentence", "line"]


@dataclass(frozen=True, eq=False)
class Document:
    """Tokens, grouped into units.

    Words, sentences and lines (paragraphs, or the turns of a dialogue) cover every token.
    Phrases and entities cover only their own tokens, and always whole words.
    """

    text: str
    language: Language
    tokenizer: Tokenizer
    ids: Ints  # (n,)
    offsets: Ints  # (n, 2): characters [start, end) of `text`
    find_units: Callable[[Unit], Ints] = field(repr=False)
    """Asked once for each kind of unit, and only if needed: finding phrases is slow."""
    _units: dict[Unit, Ints] = field(default_factory=dict, init=False, repr=False)
    _starts: dict[Unit, Bools] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def tokens(self) -> list[str]:
        return [self.tokenizer.token(token_id) for token_id in self.ids.tolist()]

    def typed(self, index: int) -> str:
        """The characters that token `index` stands for, as they were typed."""
        start, end = self.offsets[index].tolist()
        return self.text[start:end]

    def units(self, unit: Unit) -> Ints:
        """Token ranges [start, stop) as (m, 2): in order, non-empty and never overlapping."""
        if unit == "token":
            return np.arange(len(self))[:, None] + np.arange(2)
        if unit not in self._units:
            self._units[unit] = self.find_units(unit)
        return self._units[unit]

    def starts(self, unit: Unit) -> Bools:
        """(n,): true where a unit begins. Words stand in between phrases or entities."""
        if unit not in self._starts:
            ranges = self.units(unit)
            if unit in ("phrase", "entity"):
                starts = self.starts("word").copy()
                for start, stop in ranges.tolist():
                    starts[start + 1 : stop] = False
            else:
                starts = np.zeros(len(self), dtype=np.bool_)
            starts[ranges[:, 0]] = True
            self._starts[unit] = starts
        return self._starts[unit]

    def passage(self, start: int = 0, stop: int | None = None) -> "Passage":
        return Passage(self, start, len(self) if stop is None else min(stop, len(self)))


@dataclass(frozen=True, slots=True)
class Passage:
    """Tokens [start, stop) of a document, without a copy."""

    document: Document
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def ids(self) -> Ints:
        return self.document.ids[self.start : self.stop]

    @property
    def text(self) -> str:
        """The characters from its first token to its last."""
        offsets = self.document.offsets
        return self.document.text[offsets[self.start, 0] : offsets[self.stop - 1, 1]]

    def starts(self, unit: Unit) -> Bools:
        return self.document.starts(unit)[self.start : self.stop]

    def cut(self, start: int, stop: int) -> "Passage":
        """A part of this passage; `start` and `stop` count from its own beginning."""
        return Passage(self.document, self.start + start, min(self.start + stop, self.stop))

    def split(self, unit: Unit) -> list["Passage"]:
        """Consecutive passages, one a unit."""
        edges = [0, *(np.flatnonzero(self.starts(unit)[1:]) + 1).tolist(), len(self)]
        return [self.cut(edges[i], edges[i + 1]) for i in range(len(edges) - 1)]
