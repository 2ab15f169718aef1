"""Source and target: what BART, T5 and MASS share."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ptm_core.masks import Causal, Prefix
from ptm_core.objectives.corrupters import reorder
from ptm_core.objectives.example import Example, Stream, Targets
from ptm_core.objectives.packing import Packed, Span, ints, lay_out, positions_in
from ptm_core.text.document import Passage

CAUSAL = Causal()


def framed(passage: Passage) -> Packed:
    """The passage between a start and an end token: ``<s> text </s>``."""
    specials = passage.document.tokenizer.specials
    return lay_out([specials.bos, passage, specials.eos], passage.document)


def excerpt(packed: Packed, spans: Iterable[Span]) -> Stream:
    """These spans of a framed text, in this order. The start and end tokens stay."""
    return reorder(packed.stream, ints([0, *positions_in(spans), len(packed.stream) - 1]))


def teacher_forced(
    packed: Packed, source: Stream, target: Stream, spans: Iterable[Span] = ()
) -> Example:
    """The decoder reads `target` without its last token, and predicts it without its first."""
    steps = np.arange(len(target) - 1)
    targets = Targets("seq2seq", steps, target.ids[1:], target.origins[1:])
    decoder = replace(reorder(target, steps), mask=CAUSAL)
    return replace(packed.example(targets, stream=source, spans=spans), decoder=decoder)


def one_stack(example: Example, form: str) -> Example:
    """An encoder-decoder example for T5's one-stack forms (section 3.2).

    Source and decoder input are joined, under the prefix mask if `form` is "prefix" and else under
    the causal one. The loss stays on the target alone.
    """
    source, decoder = example.encoder, example.decoder
    if decoder is None:
        return example
    ids, clean, origins, actions = (
        np.concatenate([getattr(source, name), getattr(decoder, name)])
        for name in ("ids", "clean", "origins", "actions")
    )
    mask = Prefix(len(source)) if form == "prefix" else CAUSAL
    stream = Stream(ids, clean, origins, actions, np.zeros_like(ids), mask)
    targets = tuple(
        replace(part, head="lm", positions=part.positions + len(source)) for part in example.targets
    )
    return replace(example, encoder=stream, decoder=None, targets=targets)
