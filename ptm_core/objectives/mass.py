"""MASS: the decoder writes the one fragment that the encoder cannot see."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.objectives import selectors
from ptm_core.objectives.corrupters import MaskShares, overwrite, reorder
from ptm_core.objectives.example import Action, Example
from ptm_core.objectives.packing import Span, ints
from ptm_core.objectives.scheme import Draw, Scheme
from ptm_core.objectives.seq2seq import framed, teacher_forced
from ptm_core.settings import setting
from ptm_core.text.document import Passage


@dataclass(frozen=True)
class Mass(MaskShares, Scheme):
    """MASS (section 3.2): k of m tokens. k = 1 resembles BERT, and k = m GPT.

    The decoder's inputs keep their original positions. Its first is the token before the
    fragment in the authors' code, and a mask in the paper.
    """

    kind = "seq2seq"
    rate: float = setting(0.5, 0, 1, step=0.05)
    k: int = setting(0, 0, 100_000)  # 0: from the rate
    first_input: str = setting("previous", choices=("previous", "mask"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k and self.rate != Mass.rate:
            raise LabError("objectives.k_or_rate")

    def fragment(self, length: int, rng: Generator) -> Span:
        """At the start 20% of the time, at the end 20%, else anywhere; counted after <s>."""
        size = min(self.k, length) or selectors.budget(self.rate, length)
        place, last = rng.random(), length - size
        start = 0 if place < 0.2 else last if place < 0.4 else int(rng.integers(last + 1))
        return start + 1, start + 1 + size

    def build(self, passage: Passage, draw: Draw) -> Example:
        packed = framed(passage)
        if draw.chosen is None:
            start, stop = self.fragment(len(passage), draw.rng)
            if self.k > len(passage):
                packed = packed.noted(Message("objectives.k_lowered", length=len(passage)))
        elif chosen := selectors.chosen(packed, draw.chosen, "token"):
            start, stop = chosen[0][0], chosen[-1][1]
        else:
            start = stop = 1
        spans = [(start, stop)] if start < stop else []
        positions = np.arange(start - 1, stop)
        target = reorder(packed.stream, positions)
        if self.first_input == "mask":
            mask = passage.document.tokenizer.specials.mask
            target = overwrite(target, ints([0]), ints([mask]), Action.MASKED)
        example = teacher_forced(packed, self.hide(packed, spans, draw.rng), target, spans)
        assert example.decoder is not None
        return replace(example, decoder=replace(example.decoder, positions=positions[:-1]))
