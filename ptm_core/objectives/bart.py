"""BART (section 2.2): five kinds of noise. The target is always the whole original text."""

from abc import abstractmethod
from dataclasses import dataclass, replace

from numpy.random import Generator

from ptm_core.messages import Message
from ptm_core.objectives import selectors
from ptm_core.objectives.corrupters import MaskShares, collapse, delete
from ptm_core.objectives.example import Action, Example, Stream
from ptm_core.objectives.packing import Packed, Span, runs
from ptm_core.objectives.scheme import Draw, Scheme
from ptm_core.objectives.seq2seq import excerpt, framed, teacher_forced
from ptm_core.settings import setting
from ptm_core.text.document import Passage


@dataclass(frozen=True)
class Denoising(Scheme):
    """Noise the source; reconstruct everything."""

    kind = "seq2seq"

    @abstractmethod
    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        """The encoder's input, and the positions of `packed` that it hides."""

    def build(self, passage: Passage, draw: Draw) -> Example:
        packed = framed(passage)
        source, spans = self.noise(packed, draw)
        return teacher_forced(packed, source, packed.stream, spans)


def _single_tokens(packed: Packed, rate: float, draw: Draw) -> list[Span]:
    if draw.chosen is not None:
        return selectors.chosen(packed, draw.chosen, "token")
    return selectors.tokens(packed, selectors.budget_up(rate, len(packed.ordinary)), draw.rng)


def _shuffled_sentences(packed: Packed, rng: Generator) -> Stream:
    sentences = packed.units("sentence")
    return excerpt(packed, [sentences[i] for i in rng.permutation(len(sentences))])


@dataclass(frozen=True)
class BartMask(MaskShares, Denoising):
    """Token masking."""

    rate: float = setting(0.15, 0, 1, step=0.05)
    mask_share: float = setting(1.0, 0, 1, step=0.05)
    random_share: float = setting(0.0, 0, 1, step=0.05)

    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        spans = _single_tokens(packed, self.rate, draw)
        return self.hide(packed, spans, draw.rng), spans


@dataclass(frozen=True)
class BartDelete(Denoising):
    """Token deletion: nothing marks the gap."""

    rate: float = setting(0.15, 0, 1, step=0.05)

    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        spans = _single_tokens(packed, self.rate, draw)
        return delete(packed.stream, spans), spans


@dataclass(frozen=True)
class BartInfill(Denoising):
    """Text infilling: one mask for a span of Poisson length. Length 0 inserts a mask.

    Our spans never overlap, so exactly the rate is hidden; in the authors' code they can.
    """

    rate: float = setting(0.3, 0, 1, step=0.05)
    mean_span: float = setting(3.0, 0.5, 20, step=0.5)

    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        stream, rng = packed.stream, draw.rng
        if draw.chosen is None:
            length = len(stream) - 2
            quota, sizes = selectors.budget_up(self.rate, length), []
            while quota:
                sizes.append(min(int(rng.poisson(self.mean_span)), quota))
                quota -= sizes[-1]
            rng.shuffle(sizes)
            spans = [(a + 1, b + 1) for a, b in selectors.scatter(sizes, length, rng)]
        else:
            origins = enumerate(stream.origins.tolist())
            spans = runs(at for at, origin in origins if origin in draw.chosen)
        masks = [packed.document.tokenizer.specials.mask] * len(spans)
        source = collapse(stream, spans, masks, empty=Action.INSERTED)
        # Sentences may have been shuffled already: report where the hidden tokens came from.
        clean = stream.origins + 1 - packed.parts[0][1].start
        return source, sorted(run for a, b in spans for run in runs(clean[a:b].tolist()))


@dataclass(frozen=True)
class Bart(BartInfill):
    """The final model (section 5.1): shuffle the sentences, then infill 30%."""

    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        return super().noise(replace(packed, stream=_shuffled_sentences(packed, draw.rng)), draw)


@dataclass(frozen=True)
class BartPermute(Denoising):
    """Sentence permutation. Every order is as likely as any other, the original included."""

    selects = False

    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        return _shuffled_sentences(packed, draw.rng), []

    def build(self, passage: Passage, draw: Draw) -> Example:
        example = super().build(passage, draw)
        if passage.starts("sentence")[1:].any():
            return example
        return replace(example, notes=(Message("objectives.one_sentence_to_shuffle"),))


@dataclass(frozen=True)
class BartRotate(Denoising):
    """Document rotation: the text begins at a token chosen uniformly."""

    selects = False

    def noise(self, packed: Packed, draw: Draw) -> tuple[Stream, list[Span]]:
        end = len(packed.stream) - 1
        first = int(draw.rng.integers(1, end))
        return excerpt(packed, [(first, end), (1, first)]), []
