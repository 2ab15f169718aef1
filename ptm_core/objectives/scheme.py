"""What a scheme is: a frozen dataclass of settings that turns a passage into an `Example`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np

from ptm_core.messages import Message
from ptm_core.objectives.example import Example
from ptm_core.objectives.packing import Packed, pack
from ptm_core.settings import Configurable
from ptm_core.text.document import Document, Passage
from ptm_core.text.tokenizer import Ints

Need = Literal["other", "dialogue", "search", "markers"]
"""Material beyond plain text.

other: unrelated documents, in `Draw.others`.
dialogue: the passage is a dialogue, one turn a line; wrong turns come from `Draw.others`.
search: the passage is three lines: a query, the title clicked, a title shown but not clicked;
    unrelated titles are the second lines of `Draw.others`.
markers: some sentence after the first opens with a discourse marker, such as "However".
"""


class Sampler(Protocol):
    """ELECTRA's generator: proposes a token for each of a masked example's targets."""

    @property
    def label(self) -> Message:
        """Says what does the sampling."""

    def sample(self, masked: Example, rng: np.random.Generator) -> Ints: ...


@dataclass(frozen=True, slots=True)
class Draw:
    """Everything that one draw depends on, besides the scheme and the passage."""

    rng: np.random.Generator
    others: Sequence[Document] = ()  # may hold the passage's own document, which is skipped
    chosen: frozenset[int] | None = None  # document tokens to select, in place of chance
    limit: int | None = None  # the most tokens, special ones included, of a packed pair
    sampler: Sampler | None = None
    listed_words: bool = False  # MacBERT selects only words that have a similar one in our list


@dataclass(frozen=True)
class Scheme(Configurable, ABC):
    """A pretraining objective. Its captions are `schemes.<name>.*` in the message catalogue."""

    selects: ClassVar[bool] = True
    """Whether it selects tokens, and so honours `Draw.chosen`."""

    @property
    def needs(self) -> Need | None:
        return None

    @property
    def segments(self) -> int:
        """How many segment ids its examples use."""
        return 1

    @property
    def classes(self) -> Mapping[str, tuple[str, ...]]:
        """The labels of each head that predicts a class rather than a token."""
        return {}

    @abstractmethod
    def build(self, passage: Passage, draw: Draw) -> Example:
        """One example. Raises `LabError` if the passage is too short for the scheme."""


@dataclass(frozen=True)
class TokenTask(Scheme):
    """A scheme that works on any packed input, so that it can join a sentence task."""

    @abstractmethod
    def corrupt(self, packed: Packed, draw: Draw) -> Example: ...

    def build(self, passage: Passage, draw: Draw) -> Example:
        return self.corrupt(pack([passage], passage.document), draw)


@dataclass(frozen=True)
class SentenceTask(Scheme):
    """A scheme that arranges whole sentences and, as a rule, labels the arrangement."""

    selects = False

    @property
    def segments(self) -> int:
        return 2

    @abstractmethod
    def pack(self, passage: Passage, draw: Draw) -> Packed: ...

    def build(self, passage: Passage, draw: Draw) -> Example:
        return self.pack(passage, draw).example()


@dataclass(frozen=True)
class Joint(Scheme):
    """A sentence task and a token task on one input: BERT is ``Joint(Nsp(), Bert())``."""

    sentences: SentenceTask
    tokens: TokenTask

    @property
    def needs(self) -> Need | None:
        return self.sentences.needs

    @property
    def segments(self) -> int:
        return self.sentences.segments

    @property
    def classes(self) -> Mapping[str, tuple[str, ...]]:
        return {**self.sentences.classes, **self.tokens.classes}

    def build(self, passage: Passage, draw: Draw) -> Example:
        return self.tokens.corrupt(self.sentences.pack(passage, draw), draw)
