"""Schemes that only recipes need. Each arranges or mixes those of `ptm_core.objectives`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ptm_core.masks import Bidirectional
from ptm_core.objectives import Draw, Example, Head, Scheme, SentenceTask, Targets
from ptm_core.objectives.autoregressive import Gpt
from ptm_core.objectives.cloze import Bert, ErnieEntity, ErniePhrase, WholeWord
from ptm_core.objectives.packing import Packed, pack
from ptm_core.objectives.seq2seq import one_stack
from ptm_core.text.document import Passage


@dataclass(frozen=True)
class BothDirections(Gpt):
    """ELMo (section 3.1): one LSTM predicts the next token, and another the one before."""

    heads: ClassVar = {"lm": Head("token"), "lm-backward": Head("backward")}

    def build(self, passage: Passage, draw: Draw) -> Example:
        example = super().build(passage, draw)
        stream = example.encoder
        later = np.arange(1, len(stream))
        backward = Targets("lm-backward", later, stream.ids[:-1], stream.origins[:-1])
        return replace(example, targets=(*example.targets, backward))


@dataclass(frozen=True)
class Leaking(Gpt):
    """Next-token prediction with the causal mask removed: every answer is in plain view."""

    def build(self, passage: Passage, draw: Draw) -> Example:
        example = super().build(passage, draw)
        return replace(example, encoder=replace(example.encoder, mask=Bidirectional()))


@dataclass(frozen=True)
class OneStack(Scheme):
    """T5 (section 3.2): source and target in one stack, under a prefix or a causal mask."""

    kind = "seq2seq"
    heads: ClassVar = {"lm": Head("token")}
    scheme: Scheme
    form: str  # "prefix", or "decoder" for the causal mask

    def build(self, passage: Passage, draw: Draw) -> Example:
        return one_stack(self.scheme.build(passage, draw), self.form)


@dataclass(frozen=True)
class Halves(SentenceTask):
    """XLNet's two segments (section 2.5), both from the passage, so that memory stays in order."""

    picks_sentences = False

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        cuts = np.flatnonzero(passage.starts("sentence")[1:]) + 1
        if not len(cuts):
            return pack([passage], passage.document)
        cut = int(cuts[draw.rng.integers(len(cuts))])
        return pack([passage.cut(0, cut), passage.cut(cut, len(passage))], passage.document)


@dataclass(frozen=True)
class KnowledgeMasking(Bert):
    """ERNIE 2.0's first task: each example hides whole words, phrases or entities, by chance."""

    @cached_property
    def _levels(self) -> list[Bert]:
        levels = (WholeWord(), ErniePhrase(), ErnieEntity())
        return [level.configured(self.values()) for level in levels]

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        return self._levels[draw.rng.integers(len(self._levels))].corrupt(packed, draw)
