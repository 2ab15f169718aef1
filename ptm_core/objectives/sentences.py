"""Choosing sentences for a sentence task, from the passage or from another document."""

from collections.abc import Sequence

from numpy.random import Generator

from ptm_core.errors import LabError
from ptm_core.objectives.packing import Packed, pack
from ptm_core.objectives.scheme import Draw
from ptm_core.text.document import Document, Passage, Unit

TRIES = 10


def pick(passages: Sequence[Passage], rng: Generator) -> Passage:
    return passages[int(rng.integers(len(passages)))]


def join(passages: Sequence[Passage]) -> Passage:
    """Consecutive passages as one."""
    return Passage(passages[0].document, passages[0].start, passages[-1].stop)


def two_or_more(passage: Passage) -> list[Passage]:
    """The passage's sentences. Raises `LabError` if there is only one."""
    sentences = passage.split("sentence")
    if len(sentences) < 2:
        raise LabError("objectives.two_sentences")
    return sentences


def window(
    sentences: list[Passage], least: int, max_len: int | None, rng: Generator
) -> list[Passage]:
    """At least `least` consecutive sentences from a random place, and more if `max_len` allows."""
    if max_len is None or len(sentences) <= least:
        return sentences
    first = int(rng.integers(len(sentences) - least + 1))
    stop = first + least
    while stop < len(sentences) and sentences[stop].stop - sentences[first].start <= max_len:
        stop += 1
    while first > 0 and sentences[stop - 1].stop - sentences[first - 1].start <= max_len:
        first -= 1
    return sentences[first:stop]


def max_len_for(passages: int, draw: Draw) -> int | None:
    """The tokens left for text beside [CLS] and one [SEP] a passage."""
    return None if draw.limit is None else max(draw.limit - 1 - passages, passages)


def other_document(document: Document, draw: Draw) -> Document:
    """A document that is not this one, from a random place in `draw.others`."""
    others = draw.others
    first = int(draw.rng.integers(len(others))) if others else 0
    for step in range(len(others)):
        other = others[(first + step) % len(others)]
        if other.text != document.text:
            return other
    raise LabError("objectives.other_document")


def unrelated(
    document: Document,
    draw: Draw,
    count: int = 1,
    unit: Unit = "sentence",
    like: Passage | None = None,
) -> Passage:
    """A negative example: `count` consecutive sentences that only another document has.

    They come from a random place, or from the place that `like` has in its own document.
    """
    for _ in range(TRIES):
        other = other_document(document, draw)
        units = other.units(unit)
        last = max(len(units) - count, 0)
        if like is None:
            first = int(draw.rng.integers(last + 1))
        elif like.stop == len(like.document):
            first = last
        else:
            first = min(int(like.document.units(unit)[:, 0].searchsorted(like.start)), last)
        start, stop = int(units[first, 0]), int(units[min(first + count, len(units)) - 1, 1])
        if (passage := other.passage(start, stop)).text not in document.text:
            return passage
    raise LabError("objectives.other_document")


def trim(passages: Sequence[Passage], draw: Draw) -> list[Passage]:
    """Cut to `draw.limit` as BERT does: from the longest, at its front or its back by chance."""
    max_len = max_len_for(len(passages), draw)
    sizes = [len(passage) for passage in passages]
    if max_len is None or sum(sizes) <= max_len:
        return list(passages)
    sizes = [min(size, max_len) for size in sizes]
    while sum(sizes) > max_len:
        sizes[sizes.index(max(sizes))] -= 1
    trimmed = []
    for passage, size in zip(passages, sizes, strict=True):
        front = int(draw.rng.binomial(len(passage) - size, 0.5))
        trimmed.append(passage.cut(front, front + size))
    return trimmed


def pack_trimmed(
    passages: Sequence[Passage],
    document: Document,
    draw: Draw,
    segments: Sequence[int] | None = None,
) -> Packed:
    """``[CLS] A [SEP] B [SEP]``, shortened to fit `draw.limit`."""
    return pack(trim(passages, draw), document, segments)
