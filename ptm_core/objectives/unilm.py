"""UniLM: one network and one cloze task under four attention masks."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.random import Generator

from ptm_core.errors import LabError
from ptm_core.masks import Causal, Prefix, Reverse
from ptm_core.messages import Message
from ptm_core.objectives import selectors
from ptm_core.objectives import sentences as choose
from ptm_core.objectives.cloze import Bert
from ptm_core.objectives.example import Example
from ptm_core.objectives.packing import Packed, Span, pack
from ptm_core.objectives.pairs import Nsp
from ptm_core.objectives.scheme import Draw, Head, Need
from ptm_core.settings import setting
from ptm_core.text.document import Passage

MIX = {"bidirectional": 1 / 3, "left-to-right": 1 / 6, "right-to-left": 1 / 6, "seq2seq": 1 / 3}
NGRAM_WEIGHTS = (0.8, 0.1, 0.1)


@dataclass(frozen=True)
class UniLM(Bert):
    """UniLM (sections 2.3, 2.4). Every mode predicts at the masked position, with no shift.

    Segment ids also tell the network the mode: 0 and 1 bidirectional, 2 left to right,
    3 right to left, 4 and 5 source and target.
    """

    kind = "unilm"
    segments = 6
    picks_sentences = True
    mode: str = setting("mix", choices=("mix", *MIX))

    @property
    def needs(self) -> Need | None:
        return "other" if self.classes else None

    @property
    def heads(self) -> Mapping[str, Head]:
        pairs = self.mode in ("mix", "bidirectional")
        return {**super().heads, **Nsp().heads} if pairs else super().heads

    def select(self, packed: Packed, rng: Generator) -> list[Span]:
        units = packed.units("token")
        return selectors.ngrams(units, selectors.budget(self.rate, len(units)), NGRAM_WEIGHTS, rng)

    def build(self, passage: Passage, draw: Draw) -> Example:
        mode = self.mode
        if mode == "mix":
            mode = list(MIX)[selectors.lengths(list(MIX.values()), 1, draw.rng)[0] - 1]
        note = Message("objectives.unilm_mode", mode=Message(f"schemes.settings.mode.{mode}"))
        return self.corrupt(self._pack(mode, passage, draw).noted(note), draw)

    def _pack(self, mode: str, passage: Passage, draw: Draw) -> Packed:
        document, sentences = passage.document, passage.split("sentence")
        if mode == "bidirectional" and len(sentences) > 1:
            # Chosen tokens must stay in view, so their segment is not swapped for another's.
            return Nsp(negative_share=0.5 if draw.chosen is None else 0.0).pack(passage, draw)
        chunk = choose.window(sentences, 1, choose.max_len_for(2, draw), draw.rng)
        if mode == "seq2seq":
            pair = choose.trim(_source_and_target(chunk, draw.rng), draw)
            return pack(pair, document, [4, 5]).masked_by(Prefix(len(pair[0]) + 2))
        text = choose.trim([choose.join(chunk)], draw)
        if mode == "bidirectional":
            return pack(text, document).noted(Message("objectives.unilm_no_pair"))
        if mode == "left-to-right":
            return pack(text, document, [2]).masked_by(Causal())
        return pack(text, document, [3]).masked_by(Reverse())


def _source_and_target(sentences: list[Passage], rng: Generator) -> list[Passage]:
    """Cut between sentences; one sentence is cut between words, one word between tokens."""
    whole = choose.join(sentences)
    for unit in ("sentence", "word", "token"):
        units = whole.split(unit)
        if len(units) > 1:
            cut = int(rng.integers(1, len(units))) if unit == "sentence" else len(units) // 2
            return [choose.join(units[:cut]), choose.join(units[cut:])]
    raise LabError("objectives.two_tokens")
