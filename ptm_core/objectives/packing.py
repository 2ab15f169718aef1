"""Packers: clean passages and special tokens, laid out as one input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ptm_core.masks import Bidirectional, Mask
from ptm_core.messages import Message
from ptm_core.objectives.example import NOWHERE, Action, Example, Stream, Targets
from ptm_core.text.document import Document, Passage, Unit
from ptm_core.text.tokenizer import Ints

Span = tuple[int, int]
"""Positions [start, stop)."""

EVERYTHING = Bidirectional()


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, dtype=np.int64)


def positions_in(spans: Iterable[Span]) -> Ints:
    return ints(position for start, stop in spans for position in range(start, stop))


def runs(positions: Iterable[int]) -> list[Span]:
    """Positions, gathered into runs of consecutive ones."""
    spans: list[Span] = []
    for position in positions:
        if spans and spans[-1][1] == position:
            spans[-1] = (spans[-1][0], position + 1)
        else:
            spans.append((position, position + 1))
    return spans


@dataclass(frozen=True, slots=True, eq=False)
class Packed:
    """An input before any token is corrupted, with the sentence task's label if it has one."""

    document: Document
    stream: Stream
    parts: tuple[tuple[int, Passage], ...]  # each passage, after the position where it starts
    targets: tuple[Targets, ...] = ()
    notes: tuple[Message, ...] = ()

    @property
    def ordinary(self) -> Ints:
        """The positions that may be selected: all but the special tokens."""
        return np.flatnonzero(self.stream.actions == Action.KEPT.value)

    def units(self, unit: Unit) -> list[Span]:
        """The span of each word, sentence or other `unit`. None crosses a special token."""
        spans: list[Span] = []
        for at, passage in self.parts:
            inner = np.flatnonzero(passage.starts(unit)[1:]) + (at + 1)
            edges = [at, *inner.tolist(), at + len(passage)]
            spans += pairwise(edges)
        return spans

    def passage(self, span: Span) -> Passage:
        """The text at a span of ordinary positions."""
        at, passage = next(part for part in reversed(self.parts) if part[0] <= span[0])
        return passage.cut(span[0] - at, span[1] - at)

    def labelled(self, head: str, classes: tuple[str, ...], label: str) -> "Packed":
        """A copy with a label for the whole input, such as NSP's, predicted at [CLS]."""
        targets = Targets(head, ints([0]), ints([classes.index(label)]), ints([NOWHERE]), classes)
        return replace(self, targets=(*self.targets, targets))

    def noted(self, note: Message) -> "Packed":
        """A copy with one more note for the reader."""
        return replace(self, notes=(*self.notes, note))

    def masked_by(self, mask: Mask) -> "Packed":
        """A copy with this attention mask. No token is changed."""
        return replace(self, stream=replace(self.stream, mask=mask))

    def token_targets(self, head: str, positions: Ints) -> Targets:
        """Predict the clean token at each of `positions`."""
        stream = self.stream
        return Targets(head, positions, stream.clean[positions], stream.origins[positions])

    def document_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Spans of positions as ranges of the document's tokens; other documents' are left out."""
        origins = self.stream.origins.tolist()
        return tuple((origins[a], origins[b - 1] + 1) for a, b in spans if origins[a] != NOWHERE)

    def example(
        self, *targets: Targets, stream: Stream | None = None, spans: Iterable[Span] = ()
    ) -> Example:
        """The finished example: `stream` in place of the clean one, after selecting `spans`."""
        return Example(
            self.document,
            self.stream if stream is None else stream,
            (*targets, *self.targets),
            spans=self.document_spans(spans),
            notes=self.notes,
        )


def lay_out(
    items: Sequence[Passage | int], document: Document, segments: Sequence[int] | None = None
) -> Packed:
    """Passages and special ids end to end; `segments` gives each item's segment."""
    sizes = [len(item) if isinstance(item, Passage) else 1 for item in items]
    ids = np.empty(sum(sizes), dtype=np.int64)
    origins = np.full(len(ids), NOWHERE, dtype=np.int64)
    actions = np.zeros_like(ids)
    parts, at = [], 0
    for item, size in zip(items, sizes, strict=True):
        if isinstance(item, Passage):
            ids[at : at + size] = item.ids
            if item.document is document:
                origins[at : at + size] = np.arange(item.start, item.stop)
            parts.append((at, item))
        else:
            ids[at], actions[at] = item, Action.SPECIAL
        at += size
    segment_ids = np.zeros_like(ids) if segments is None else ints(segments).repeat(sizes)
    stream = Stream(ids, ids, origins, actions, segment_ids, EVERYTHING)
    return Packed(document, stream, tuple(parts))


def pack(
    passages: Sequence[Passage], document: Document, segments: Sequence[int] | None = None
) -> Packed:
    """``[CLS] A [SEP] B [SEP] ...``. A separator belongs to the segment that it closes."""
    specials = document.tokenizer.specials
    segments = segments or range(len(passages))
    items: list[Passage | int] = [specials.cls]
    item_segments = [segments[0]]
    for passage, segment in zip(passages, segments, strict=True):
        items += [passage, specials.sep]
        item_segments += [segment, segment]
    return lay_out(items, document, item_segments)
