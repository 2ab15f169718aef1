"""Masked language modelling: BERT, and the descendants that change what is selected."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

from numpy.random import Generator

from ptm_core.messages import Message
from ptm_core.objectives import selectors
from ptm_core.objectives.corrupters import MaskShares
from ptm_core.objectives.example import Action, Example
from ptm_core.objectives.packing import Packed, Span, ints, positions_in, runs
from ptm_core.objectives.scheme import Draw, Head, TokenTask
from ptm_core.settings import setting
from ptm_core.text.document import Unit


@dataclass(frozen=True)
class Bert(MaskShares, TokenTask):
    """BERT (section 3.1): hide 15% of the tokens, and predict them from the text on both sides."""

    kind = "cloze"
    rate: float = setting(0.15, 0, 1, step=0.05)

    def budget(self, tokens: int) -> int:
        """How many to select: rate x `tokens`, rounded."""
        return selectors.budget(self.rate, tokens)

    def select(self, packed: Packed, rng: Generator) -> list[Span]:
        return selectors.tokens(packed, self.budget(len(packed.ordinary)), rng)

    def selection(self, packed: Packed, draw: Draw) -> list[Span]:
        if draw.chosen is None:  # always, in training; in the app, a click chooses tokens
            return self.select(packed, draw.rng)
        return selectors.chosen(packed, draw.chosen, self.unit)

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        spans = self.selection(packed, draw)
        targets = packed.token_targets("mlm", positions_in(spans))
        return packed.example(targets, stream=self.hide(packed, spans, draw.rng), spans=spans)


@dataclass(frozen=True)
class Roberta(Bert):
    """BERT's rule. Its recipe masks afresh at every reading, where BERT's reuses ten masks."""


@dataclass(frozen=True)
class WholeWord(Bert):
    """Whole-word masking: a word's pieces are selected together, and replaced one by one."""

    unit = "word"

    def weights(self) -> list[float]:
        """The relative chances of selecting a run of 1, 2, ... words."""
        return [1]

    def select(self, packed: Packed, rng: Generator) -> list[Span]:
        quota = self.budget(len(packed.ordinary))
        return selectors.ngrams(packed.units("word"), quota, self.weights(), rng)


@dataclass(frozen=True)
class Albert(WholeWord):
    """ALBERT (section 4.1): runs of n whole words, with p(n) in proportion to 1/n."""

    max_span: int = setting(3, 1, 10)

    def weights(self) -> list[float]:
        return selectors.inverse_weights(self.max_span)


@dataclass(frozen=True)
class SpanBert(WholeWord):
    """SpanBERT (sections 3.1, 3.2): geometric spans, also predicted from their two neighbours."""

    geometric_p: float = setting(0.2, 0.05, 1, step=0.05)
    max_span: int = setting(10, 1, 20)
    boundary: bool = setting(True)

    @property
    def heads(self) -> Mapping[str, Head]:
        return {**super().heads, "sbo": Head("boundary")} if self.boundary else super().heads

    def weights(self) -> list[float]:
        """Cut off at `max_span` and renormalised, not clamped: the default mean is 3.8 words."""
        return [(1 - self.geometric_p) ** n for n in range(self.max_span)]

    def budget(self, tokens: int) -> int:
        return selectors.budget_up(self.rate, tokens)

    def select(self, packed: Packed, rng: Generator) -> list[Span]:
        return selectors.word_spans(packed, self.budget(len(packed.ordinary)), self.weights(), rng)

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        spans = runs(positions_in(self.selection(packed, draw)).tolist())
        stream = self.hide(packed, spans, draw.rng, per_span=True)
        targets = [packed.token_targets("mlm", positions_in(spans))]
        if self.boundary:
            actions = stream.actions
            inner = [(a, b) for a, b in spans if Action.SPECIAL not in (actions[a - 1], actions[b])]
            outside = ints(edge for a, b in inner for _ in range(a, b) for edge in (a - 1, b))
            sbo = packed.token_targets("sbo", positions_in(inner))
            targets.append(replace(sbo, boundaries=outside.reshape(-1, 2)))
            if len(inner) < len(spans):
                packed = packed.noted(Message("objectives.edge_span"))
        return packed.example(*targets, stream=stream, spans=spans)


@dataclass(frozen=True)
class ErniePhrase(Bert):
    """ERNIE 1.0 (section 3.2): whole phrases are selected.

    `pick="named"` follows the paper: phrases first, then plain words to make up the rate.
    `pick="any"` follows the authors' code: a coin for every unit, phrase or plain word alike.
    """

    unit: ClassVar[Unit] = "phrase"
    pick: str = setting("named", choices=("named", "any"))

    def select(self, packed: Packed, rng: Generator) -> list[Span]:
        units = packed.units(self.unit)
        if self.pick == "any":
            return selectors.independent(units, self.rate, rng)
        found = self._named_positions(packed)
        named = [span for span in units if span[0] in found]
        quota = self.budget(len(packed.ordinary))
        spans = selectors.ngrams(named, quota, [1], rng)
        plain = [span for span in units if span[0] not in found]
        quota -= len(positions_in(spans))
        return sorted(spans + selectors.ngrams(plain, quota, [1], rng, at_least_one=not spans))

    def _named_positions(self, packed: Packed) -> set[int]:
        found: set[int] = set()
        for at, passage in packed.parts:
            ranges = passage.document.units(self.unit)
            near = ranges[(ranges[:, 1] > passage.start) & (ranges[:, 0] < passage.stop)]
            inside = near.clip(passage.start, passage.stop) + (at - passage.start)
            found.update(positions_in(inside.tolist()).tolist())
        return found

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        found = len(packed.document.units(self.unit))
        note = f"objectives.{'heuristic' if found else 'none_found'}.{self.unit}"
        return super().corrupt(packed.noted(Message(note)), draw)


@dataclass(frozen=True)
class ErnieEntity(ErniePhrase):
    """ERNIE 1.0's last stage: the same with the names of people, places and organisations."""

    unit = "entity"
