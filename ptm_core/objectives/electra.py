"""ELECTRA: replaced-token detection."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from ptm_core.messages import Message
from ptm_core.objectives import selectors
from ptm_core.objectives.cloze import Bert
from ptm_core.objectives.corrupters import overwrite
from ptm_core.objectives.example import Action, Example, Targets
from ptm_core.objectives.packing import Packed, Span
from ptm_core.objectives.scheme import Draw, Head, TokenTask
from ptm_core.settings import setting
from ptm_core.text.tokenizer import Ints

CLASSES = ("original", "replaced")


def replace_tokens(original: Any, positions: Any, samples: Any) -> tuple[Any, Any]:
    """The discriminator's input, and its labels: 1 for "replaced". Takes arrays or tensors.

    A sample that equals the original token is labelled "original", since nothing tells them apart.
    """
    corrupted = original + 0  # a copy, in numpy and in torch
    corrupted[positions] = samples
    return corrupted, (corrupted != original) * 1  # as 0 and 1


@dataclass(frozen=True)
class GeneratorMasking(Bert):
    """The generator's input. As in the authors' code, a position can be drawn twice."""

    def select(self, packed: Packed, rng: Generator) -> list[Span]:
        ordinary = packed.ordinary
        drawn = rng.choice(ordinary, selectors.budget(self.rate, len(ordinary)))
        return [(at, at + 1) for at in np.unique(drawn).tolist()]


@dataclass(frozen=True)
class UnigramSampler:
    """A stand-in for the generator: tokens as often as they occur in the text, context ignored."""

    label = Message("objectives.unigram_sampler")

    def sample(self, masked: Example, rng: Generator) -> Ints:
        return rng.choice(masked.document.ids, len(masked.targets[0]))


@dataclass(frozen=True)
class Electra(TokenTask):
    """ELECTRA (section 2): mask, let a generator sample, then label every token."""

    kind = "replaced"
    heads: ClassVar = {"rtd": Head("detection", CLASSES)}
    rate: float = setting(0.15, 0, 1, step=0.05)
    mask_share: float = setting(0.85, 0, 1, step=0.05)

    def before_sampling(self) -> GeneratorMasking:
        return GeneratorMasking(rate=self.rate, mask_share=self.mask_share, random_share=0.0)

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        masked = self.before_sampling().corrupt(packed, draw)
        sampler = draw.sampler or UnigramSampler()
        at = masked.targets[0].positions
        ids, replaced = replace_tokens(packed.stream.ids, at, sampler.sample(masked, draw.rng))
        stream = overwrite(packed.stream, at, ids[at], Action.SAMPLED)
        targets = Targets("rtd", np.arange(len(stream)), replaced, stream.origins, CLASSES)
        example = packed.noted(sampler.label).example(targets, stream=stream)
        return replace(example, generator=masked, spans=masked.spans)
