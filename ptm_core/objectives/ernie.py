"""ERNIE 1.0's dialogue task, and the six tasks that ERNIE 2.0 adds to knowledge masking."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise, permutations
from typing import ClassVar

import numpy as np

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.objectives import sentences as choose
from ptm_core.objectives.cloze import Bert
from ptm_core.objectives.example import Example, Targets
from ptm_core.objectives.markers import RELATIONS, marked_pairs
from ptm_core.objectives.packing import Packed, ints
from ptm_core.objectives.scheme import Draw, Head, SentenceTask, TokenTask
from ptm_core.settings import setting
from ptm_core.text.document import Passage

YES_NO = ("no", "yes")
PATTERNS = ("QRQ", "QRR", "QQR")


@dataclass(frozen=True)
class LabelledTask(SentenceTask):
    """A sentence task with one head, named after it."""

    head: ClassVar[str]
    labels: ClassVar[tuple[str, ...]]

    @property
    def heads(self) -> Mapping[str, Head]:
        return {self.head: Head("sequence", self.labels)}

    def labelled(self, packed: Packed, label: str) -> Packed:
        return packed.labelled(self.head, self.classes[self.head], label)


@dataclass(frozen=True)
class Dialogue(LabelledTask):
    """Three turns, with query and response roles as segments. A fake has one turn replaced."""

    head, labels = "dlm", ("fake", "real")
    needs = "dialogue"
    turns: str = setting("QRQ", choices=PATTERNS)
    negative_share: float = setting(0.5, 0, 1, step=0.05)

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        lines, rng = passage.split("line"), draw.rng
        if len(lines) < 2:
            raise LabError("objectives.dialogue_lines")
        first = 2 * int(rng.integers(max((len(lines) - 1) // 2, 1)))  # queries are on even lines
        turns = lines[first : first + len(self.turns)]
        real = rng.random() >= self.negative_share
        if not real:
            wrong = choose.unrelated(passage.document, draw, unit="line")
            turns[int(rng.integers(len(turns)))] = wrong
        roles = ["QR".index(role) for role in self.turns[: len(turns)]]
        packed = choose.pack_trimmed(turns, passage.document, draw, roles)
        return self.labelled(packed, self.labels[real])


@dataclass(frozen=True)
class DialogueLm(Dialogue, Bert):
    """ERNIE 1.0 (section 4.2): masked tokens in both roles, and "is this dialogue real?"."""

    kind = "tasks"
    selects = True
    heads: ClassVar = {"dlm": Head("sequence", Dialogue.labels), "mlm": Head("token")}

    def build(self, passage: Passage, draw: Draw) -> Example:
        return self.corrupt(self.pack(passage, draw), draw)


def _yes_or_no(packed: Packed, head: str, answers: list[bool]) -> Targets:
    positions = packed.ordinary
    return Targets(head, positions, ints(answers), packed.stream.origins[positions], YES_NO)


@dataclass(frozen=True)
class Capitalisation(TokenTask):
    """Was this token's word capitalised? The input is meant to be in lower case."""

    kind = "tasks"
    selects = False
    heads: ClassVar = {"ernie2-caps": Head("tagging", YES_NO)}

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        words = map(packed.passage, packed.units("word"))
        answers = [word.text.lstrip()[:1].isupper() for word in words for _ in range(len(word))]
        if packed.document.language == "zh":
            packed = packed.noted(Message("objectives.no_capitals"))
        return packed.example(_yes_or_no(packed, "ernie2-caps", answers))


@dataclass(frozen=True)
class TokenDocument(SentenceTask):
    """The model reads one sentence. Does each token occur elsewhere in the document?"""

    heads: ClassVar = {"ernie2-token-doc": Head("tagging", YES_NO)}

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        document = passage.document
        sentence = choose.pick(choose.two_or_more(passage), draw.rng)
        elsewhere = set(np.delete(document.ids, np.s_[sentence.start : sentence.stop]).tolist())
        elsewhere.discard(document.tokenizer.specials.unknown)
        packed = choose.pack_trimmed([sentence], document, draw)
        answers = [token in elsewhere for token in packed.stream.ids[packed.ordinary].tolist()]
        return replace(packed, targets=(_yes_or_no(packed, "ernie2-token-doc", answers),))


def _order_name(order: tuple[int, ...]) -> str:
    return "-".join(str(piece + 1) for piece in order)


@dataclass(frozen=True)
class Reordering(LabelledTask):
    """1 to m pieces, shuffled: 1! + ... + m! classes. "2-1" means the second piece comes first."""

    head = "ernie2-reorder"
    pieces: int = setting(3, 2, 4)

    @property
    def segments(self) -> int:
        return self.pieces

    @property
    def heads(self) -> Mapping[str, Head]:
        orders = (p for count in range(1, self.pieces + 1) for p in permutations(range(count)))
        return {self.head: Head("sequence", tuple(map(_order_name, orders)))}

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        rng, max_len = draw.rng, choose.max_len_for(self.pieces, draw)
        chunk = choose.window(choose.two_or_more(passage), self.pieces, max_len, rng)
        count = int(rng.integers(min(self.pieces, len(chunk)))) + 1
        cuts = sorted((rng.permutation(len(chunk) - 1)[: count - 1] + 1).tolist())
        pieces = [choose.join(chunk[a:b]) for a, b in pairwise([0, *cuts, len(chunk)])]
        order = tuple(rng.permutation(count).tolist())
        packed = choose.pack_trimmed([pieces[i] for i in order], passage.document, draw)
        return self.labelled(packed, _order_name(order))


@dataclass(frozen=True)
class Distance(LabelledTask):
    """Are two sentences adjacent, apart in one document, or from different documents?"""

    head, labels = "ernie2-distance", ("adjacent", "same-document", "different-documents")
    needs = "other"

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        sentences, rng = choose.two_or_more(passage), draw.rng
        possible = self.labels if len(sentences) > 2 else self.labels[::2]
        label = possible[int(rng.integers(len(possible)))]
        first = int(rng.integers(len(sentences) - (2 if label == "same-document" else 1)))
        if label == "adjacent":
            second = sentences[first + 1]
        elif label == "same-document":
            second = choose.pick(sentences[first + 2 :], rng)
        else:
            second = choose.unrelated(passage.document, draw)
        packed = choose.pack_trimmed([sentences[first], second], passage.document, draw)
        if len(sentences) == 2:
            packed = packed.noted(Message("objectives.never_apart"))
        return self.labelled(packed, label)


@dataclass(frozen=True)
class Discourse(LabelledTask):
    """A marker such as "However" is removed from the second sentence; its relation is the label."""

    head, labels = "ernie2-discourse", RELATIONS
    needs = "markers"

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        pairs = marked_pairs(passage)
        if not pairs:
            raise LabError("objectives.no_marker")
        first, second, relation = pairs[int(draw.rng.integers(len(pairs)))]
        packed = choose.pack_trimmed([first, second], passage.document, draw)
        return self.labelled(packed, relation).noted(Message("objectives.four_relations"))


@dataclass(frozen=True)
class Relevance(LabelledTask):
    """A search query and a title: clicked, shown but not clicked, or unrelated."""

    head, labels = "ernie2-relevance", ("clicked", "shown", "unrelated")
    needs = "search"

    def pack(self, passage: Passage, draw: Draw) -> Packed:
        lines = passage.split("line")
        if len(lines) != 3:
            raise LabError("objectives.search_lines")
        label = int(draw.rng.integers(3))
        if label < 2:
            title = lines[label + 1]
        else:
            title = choose.other_document(passage.document, draw).passage().split("line")[:2][-1]
        packed = choose.pack_trimmed([lines[0], title], passage.document, draw)
        return self.labelled(packed, self.labels[label])
