"""Labelled text to examples, laid out as the network read its text in pretraining."""

from dataclasses import dataclass, replace

import numpy as np

from ptm_core.corpora import Labelled, Mark, Task
from ptm_core.masks import Bidirectional, Causal, Mask, Reverse
from ptm_core.messages import Language
from ptm_core.objectives import Example, Targets
from ptm_core.objectives.example import NOWHERE
from ptm_core.objectives.packing import Packed, ints, lay_out, pack
from ptm_core.recipes import Settings
from ptm_core.text.document import Document, Passage
from ptm_core.text.tokenizer import Ints, Tokenizer
from ptm_core.training.prompts import document_of

LONGEST = 128
"""The most tokens that a network with no table of positions is given, unless it trained on more."""


@dataclass(frozen=True)
class Item:
    """One labelled example as tokens. Its document is the text that marks point into."""

    labelled: Labelled
    packed: Packed
    cut: bool

    def positions(self, mark: Mark) -> Ints:
        """The positions of the tokens under `mark`; none if a part of it was cut off."""
        offsets = self.packed.document.offsets
        tokens = np.flatnonzero((offsets[:, 1] > mark.start) & (offsets[:, 0] < mark.end))
        found = np.flatnonzero(np.isin(self.packed.stream.origins, tokens))
        return found if len(found) == len(tokens) else found[:0]

    def mark(self, first: int, last: int, label: str) -> Mark:
        """The characters from position `first` to position `last`, without spaces around them."""
        document, origins = self.packed.document, self.packed.stream.origins
        start = int(document.offsets[origins[first], 0])
        text = document.text[start : document.offsets[origins[last], 1]]
        start += len(text) - len(text.lstrip())
        return Mark(start, start + len(text.strip()), label)

    @property
    def markable(self) -> list[int]:
        positions: list[int] = np.flatnonzero(self.packed.stream.origins != NOWHERE).tolist()
        return positions

    @property
    def words(self) -> list[tuple[int, int]]:
        """The first and last position of each word. A Chinese character counts as one."""
        document, origins = self.packed.document, self.packed.stream.origins
        words: list[tuple[int, int]] = []
        for at in self.markable:
            start = int(document.offsets[origins[at], 0])
            edge = document.text[max(start - 1, 0) : start + 1]
            in_a_word = edge.isascii() and edge.isalnum()
            if words and (in_a_word or start < document.offsets[origins[at] - 1, 1]):
                words[-1] = (words[-1][0], at)
            else:
                words.append((at, at))
        return words


class InputLayout:
    """``[CLS] A [SEP] B [SEP]`` for an encoder, ``<s> A [SEP] B </s>`` for the others."""

    def __init__(self, run: Settings, tokenizer: Tokenizer, language: Language) -> None:
        self.tokenizer, self.language = tokenizer, language
        self.encoder = run.form == "encoder"
        self.mask: Mask = Bidirectional()
        if run.form == "decoder" and not run.leak:
            self.mask = Reverse() if run.all_values().get("direction") == "backward" else Causal()
        table = run.network.positions == "learned" and run.form != "lstm"
        self.length = run.length if table else max(run.length, LONGEST)

    @property
    def summary(self) -> int | None:
        """Where a class is read: at [CLS], or at the one token that has seen all the others."""
        if self.encoder or isinstance(self.mask, Reverse):
            return 0
        return -1 if isinstance(self.mask, Causal) else None

    def item(self, labelled: Labelled, task: Task, prefix: tuple[int, ...] = ()) -> Item:
        texts = (labelled.text, labelled.second)[: 1 + (task.shape in ("pair", "qa"))]
        documents = [self._document(text) for text in texts]
        sizes = [len(document) for document in documents]
        budget = self.length - len(texts) - len(prefix) - 1
        if cut := sum(sizes) > budget:  # the longer text is cut first
            short = min(*sizes, budget // 2) if len(sizes) > 1 else 0
            sizes = [min(size, budget - short) for size in sizes]
            sizes[-1] = min(sizes[-1], budget - sum(sizes[:-1]))
        parts = [document.passage(0, size) for document, size in zip(documents, sizes, strict=True)]
        if self.encoder:
            return Item(labelled, pack(parts, documents[-1]), cut)
        specials = self.tokenizer.specials
        between: list[Passage | int] = [x for part in parts for x in (specials.sep, part)][1:]
        packed = lay_out([specials.bos, *prefix, *between, specials.eos], documents[-1])
        return Item(labelled, packed.masked_by(self.mask), cut)

    def _document(self, text: str) -> Document:
        ids, offsets = self.tokenizer.encode(text)
        return replace(document_of(ids, self.tokenizer, self.language), text=text, offsets=offsets)


def with_targets(item: Item, task: Task) -> Example | None:
    """The example that a head trains on; none if its answer was cut off."""
    labelled, positions, labels = item.labelled, [0], [0]
    if task.shape == "qa":
        answer = item.positions(labelled.marks[0]).tolist()
        positions, labels = answer[:1] + answer[-1:], [0, 1]  # the start, then the end
    elif task.shape == "tagging":  # a word is scored at its first piece (BERT, section 5.3)
        tags = {at: m.label for m in labelled.marks for at in item.positions(m).tolist()}
        positions = [first for first, _ in item.words]
        labels = [task.labels.index(tags.get(at, task.labels[0])) for at in positions]
    else:
        labels = [task.labels.index(labelled.label)]
    if not positions:
        return None
    origins = np.full(len(positions), NOWHERE)
    return item.packed.example(Targets("task", ints(positions), ints(labels), origins, task.labels))
