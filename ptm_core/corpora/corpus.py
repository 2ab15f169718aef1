"""What a corpus is: plain data, split so that nothing held out is trained on."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nsmallest
from typing import Any, Generic, Literal, TypeVar, overload

from ptm_core.messages import Language, Message
from ptm_core.text import Boundaries

T = TypeVar("T")
_LANGUAGE_NAMES = {"en": "english", "zh": "chinese"}

Overrides = tuple[tuple[Literal["encoding", "layout", "column", "language", "kind"], str], ...]
"""What the user said about a file, as arguments of `load_corpus`."""

Shape = Literal["sentence", "pair", "tagging", "qa"]
"""BERT's four downstream shapes (Devlin et al. 2019, Figure 4)."""


@dataclass(frozen=True)
class Split(Generic[T]):
    """Items to train on, and items to be judged on."""

    train: tuple[T, ...] = ()
    held_out: tuple[T, ...] = ()

    def __len__(self) -> int:
        return len(self.train) + len(self.held_out)

    def __iter__(self) -> Iterator[T]:
        yield from self.train
        yield from self.held_out


@dataclass(frozen=True, slots=True)
class Text:
    """A document, a dialogue or a search."""

    text: str
    boundaries: Boundaries | None = field(default=None, repr=False)
    """Exact units where they are known, so that no tagger has to guess them."""
    related: range = range(0)
    """The places, in its own side of the split, of the texts that must not be drawn as unrelated
    to this one: its neighbours in a file, or pieces of the same document. See `Unrelated`."""
    source: int = 0
    """Which of a file's documents it is, or was cut from."""


class Unrelated(Sequence[T]):
    """`items` without those at the places `related`, and without a copy: a draw's `others`."""

    def __init__(self, items: Sequence[T], related: range) -> None:
        self._items, self._related = items, related

    def __len__(self) -> int:
        return len(self._items) - len(self._related)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        place = range(len(self))[index]
        return self._items[place if place < self._related.start else place + len(self._related)]


@dataclass(frozen=True)
class Reading:
    """What was understood of a user's file."""

    encoding: str = "utf-8"
    layout: str | None = None
    """One of `LAYOUTS`, or "articles"; none for a built-in corpus."""
    columns: tuple[str, ...] = ()
    """All that a table has."""
    column: str | None = None
    second_column: str | None = None
    label_column: str | None = None
    notes: tuple[Message, ...] = ()
    overrides: Overrides = ()
    kind: str | None = None
    """What the content showed it to be, such as "markdown"."""

    def noting(self, *notes: Message) -> "Reading":
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True, slots=True)
class Mark:
    """Characters [start, end) of a text, and what they are."""

    start: int
    end: int
    label: str


@dataclass(frozen=True, slots=True)
class Labelled:
    """One example of a downstream task.

    sentence: `text` has the class `label`.
    pair: `text` and `second` together have the class `label`.
    tagging: `marks` are the tagged stretches of `text`; the rest has the task's first label.
    qa: `text` is the question, `second` the passage, and the one mark the answer in the passage.
    """

    text: str
    second: str = ""
    label: str = ""
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class Task:
    """Labelled examples of one shape, in random order: the first n are a fair sample."""

    shape: Shape
    labels: tuple[str, ...]
    examples: Split[Labelled]
    reading: Reading = field(default=Reading(), repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Probe:
    """A question put as text: can a model restore characters [start, end)?"""

    text: str
    start: int
    end: int
    options: tuple[str, ...] = ()
    """Everything that could stand there, the answer included: chance is one in so many."""
    cue: int | None = None
    """The character at which the text gives the answer away, if it does."""

    @property
    def answer(self) -> str:
        return self.text[self.start : self.end]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Everything that a run may learn from or be judged on. Only `documents` is always there."""

    name: str
    language: Language
    documents: Split[Text] = field(repr=False)
    document_count: int
    """The counts are of the text as given: before cutting, and with any repeats."""
    sentence_count: int
    character_count: int
    reading: Reading = Reading()
    dialogues: Split[Text] = field(default=Split(), repr=False)
    """One turn a line."""
    searches: Split[Text] = field(default=Split(), repr=False)
    """Three lines: a query, the title clicked, and a title shown but not clicked."""
    tasks: Mapping[Shape, Task] = field(default_factory=dict, repr=False)
    facts: tuple[Probe, ...] = field(default=(), repr=False)
    """Facts that the training documents state, each asking for a name of several tokens."""
    references: tuple[Probe, ...] = field(default=(), repr=False)
    """Held-out documents whose last sentence needs a word that only the first one gives."""
    prompts: Split[Probe] = field(default=Split(), repr=False)
    """Sentences that end in their answer: `train` to show as examples, `held_out` to ask."""

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the content. The name and the way that a file was saved play no part."""
        digest = hashlib.sha256(self.language.encode())
        for split in (self.documents, self.dialogues, self.searches):
            for side in (split.train, split.held_out):
                for item in side:
                    digest.update(item.text.encode() + b"\0")
                digest.update(b"\1")
        for shape, task in sorted(self.tasks.items()):
            digest.update(repr((shape, task)).encode())
        return digest.hexdigest()

    def training_texts(self) -> list[str]:
        """All the text that may be trained on, to learn a vocabulary from."""
        splits = (self.documents, self.dialogues, self.searches)
        return [item.text for split in splits for item in split.train]

    def summary(self) -> dict[str, Any]:
        """What `ptm-lab corpus --json` prints."""
        return {
            "language": self.language,
            "documents": self.document_count,
            "sentences": self.sentence_count,
            "characters": self.character_count,
            "encoding": self.reading.encoding,
        }

    def described(self) -> list[tuple[Message, Message | str]]:
        """What was understood, as labels and values for people."""
        read = self.reading
        rows: dict[str, Message | str | None] = {
            "language": Message(f"corpora.languages.{_LANGUAGE_NAMES[self.language]}"),
            "documents": f"{self.document_count:,}",
            "sentences": f"{self.sentence_count:,}",
            "characters": f"{self.character_count:,}",
            "kind": Message(f"corpora.kinds.{read.kind}") if read.kind else None,
            "encoding": read.encoding,
            "layout": Message(f"corpora.layouts.{read.layout}") if read.layout else None,
            "column": read.column,
            "other_columns": ", ".join(name for name in read.columns if name != read.column)[:200],
            "held_out": f"{len(self.documents.held_out):,} / {len(self.documents):,}",
        }
        return [(Message(f"corpora.shown.{key}"), value) for key, value in rows.items() if value]

    def opening(self, count: int = 3, length: int = 160) -> list[str]:
        """The first documents as a model reads them, shortened, with ¦ between sentences."""
        shown = []
        for each in nsmallest(count, self.documents, key=lambda text: text.source):
            spans = (each.boundaries or Boundaries()).spans("sentence", each.text)[:length]
            line = " ¦ ".join(each.text[start:end] for start, end in spans)
            shown.append(line[:length] + "…" * (len(line) > length))
        return shown
