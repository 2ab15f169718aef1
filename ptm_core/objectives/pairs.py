"""Pair tasks: next-sentence prediction, sentence order, and RoBERTa's input formats."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from ptm_core.messages import Message
from ptm_core.objectives import sentences as choose
from ptm_core.objectives.packing import Packed, pack
from ptm_core.objectives.scheme import Draw, Head, Need, SentenceTask
from ptm_core.settings import setting
from ptm_core.text.document import Passage

NSP = ("next", "random")
SOP = ("in-order", "swapped")
PAIR_FORMATS = ("segment-pair", "sentence-pair")
FORMATS = (*PAIR_FORMATS, "full-sentences", "doc-sentences")


@dataclass(frozen=True)
class PairTask(SentenceTask):
    """Two consecutive segments: runs of sentences, as in BERT, or single sentences."""

    negative_share: float = setting(0.5, 0, 1, step=0.05)
    format: str = setting("segment-pair", choices=PAIR_FORMATS)

    def halves(self, sentences: list[Passage], draw: Draw) -> tuple[list[Passage], list[Passage]]:
        max_len = 0 if self.format == "sentence-pair" else choose.max_len_for(2, draw)
        chunk = choose.window(sentences, 2, max_len, draw.rng)
        cut = int(draw.rng.integers(1, len(chunk)))
        return chunk[:cut], chunk[cut:]


@dataclass(frozen=True)
class Nsp(PairTask):
    """BERT (section 3.1): B follows A, or half the time comes from another document.

    `same_place` departs from the paper, for documents that all follow one plot. There a sentence
    from a random place gives itself away by its stage, and NSP would teach order too.
    """

    needs = "other"
    heads: ClassVar = {"nsp": Head("sequence", NSP)}
    same_place: bool = setting(False)

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        document, sentences = passage.document, passage.split("sentence")
        first, second = self.halves(sentences, draw) if len(sentences) > 1 else (sentences, [])
        negative = not second or draw.rng.random() < self.negative_share
        b = choose.join(second or first)
        if negative:
            b = choose.unrelated(
                document, draw, len(second) or 1, like=b if self.same_place else None
            )
        packed = choose.pack_trimmed([choose.join(first), b], document, draw)
        packed = packed.labelled("nsp", NSP, NSP[negative])
        return packed if second else packed.noted(Message("objectives.always_random"))


@dataclass(frozen=True)
class Sop(PairTask):
    """ALBERT (section 3.1): the same two segments, swapped half the time."""

    heads: ClassVar = {"sop": Head("sequence", SOP)}

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        halves = self.halves(choose.two_or_more(passage), draw)
        pair = choose.trim([choose.join(half) for half in halves], draw)
        swapped = draw.rng.random() < self.negative_share
        packed = pack(pair[::-1] if swapped else pair, passage.document)
        return packed.labelled("sop", SOP, SOP[swapped])


@dataclass(frozen=True)
class InputFormat(SentenceTask):
    """RoBERTa (section 4.2): two formats with NSP, and two that only pack whole sentences."""

    format: str = setting("full-sentences", choices=FORMATS)

    @property
    def needs(self) -> Need | None:
        return None if self.format == "doc-sentences" else "other"

    @property
    def heads(self) -> Mapping[str, Head]:
        return Nsp().heads if self.format in PAIR_FORMATS else {}

    @property
    def picks_sentences(self) -> bool:
        return self.format in PAIR_FORMATS

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        if self.format in PAIR_FORMATS:
            return Nsp(format=self.format).pack(passage, draw)
        document, max_len = passage.document, choose.max_len_for(1, draw)
        own = choose.join(choose.window(passage.split("sentence"), 1, max_len, draw.rng))
        parts = [own.cut(0, max_len or len(own))]
        while self.format == "full-sentences" and parts[-1].stop == len(parts[-1].document):
            other = choose.other_document(document, draw)
            left = len(other) if max_len is None else max_len - sum(len(part) + 1 for part in parts)
            ends = other.units("sentence")[:, 1]
            if ends[0] > left:
                break
            parts.append(other.passage(0, int(ends[ends <= left][-1])))
            if max_len is None:
                break
        return pack(parts, document, [0] * len(parts))
