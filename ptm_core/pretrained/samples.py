"""Sentences to fit and to measure on, from whole documents that are kept apart."""

import csv
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from ptm_core.corpora import Corpus
from ptm_core.corpora.decoding import decode, read_bytes
from ptm_core.errors import LabError
from ptm_core.inference.answers import draw_token, softmax
from ptm_core.inference.engine import Engine, Floats
from ptm_core.inference.inputs import BLANKS, tokenize
from ptm_core.messages import Language
from ptm_core.text import find_sentences
from ptm_core.text.tokenizer import Bools, Ints, Tokenizer

Part = Literal["test", "validation", "train"]
_TURNS: tuple[Part, ...] = ("test", "validation", "train", "train", "train")

CHARACTERS: dict[Language, range] = {"en": range(20, 301), "zh": range(8, 81)}
"""Shorter "sentences" are mostly headings, and longer ones lists."""
REPLACED_SHARE = 0.15
CONFIDENT = 0.8

Pair = tuple[str, str]


def seed_of(text: str) -> int:
    """Chance comes from the text itself, so a larger sample holds the smaller one."""
    return zlib.crc32(text.encode(errors="replace"))


@dataclass(frozen=True)
class Sample:
    """One part of a corpus."""

    language: Language
    documents: list[list[list[str]]]  # paragraphs of sentences

    def _usable(self, *sentences: str) -> bool:
        return all(len(s) in CHARACTERS[self.language] and not BLANKS.search(s) for s in sentences)

    def sentences(self, count: int) -> list[str]:
        found = {s for document in self.documents for line in document for s in line}
        return sorted(sorted(filter(self._usable, found)), key=seed_of)[:count]

    def _neighbours(self, count: int) -> list[tuple[Pair, int]]:
        found = {
            pair: number
            for number, document in enumerate(self.documents)
            for paragraph in document
            for pair in pairwise(paragraph)
            if pair[0] != pair[1] and self._usable(*pair) and all(map(_closed, pair))
        }
        return sorted(found.items(), key=lambda item: seed_of("".join(item[0])))[:count]

    def pairs(self, count: int) -> list[Pair]:
        """Consecutive sentences with no line break between them."""
        return [pair for pair, _ in self._neighbours(count)]

    def unrelated(self, count: int) -> list[Pair]:
        """The first sentences of `pairs`, each with a second one from another document."""
        found = self._neighbours(count)
        others = (
            next(((a, b) for (_, b), other in found[i:] + found[:i] if other != document), None)
            for i, ((a, _), document) in enumerate(found)
        )
        return list(filter(None, others))


def read_pairs(file: Path) -> list[Pair]:
    """A file with two sentences a line, in their right order and parted by a tab."""
    lines = decode(read_bytes(file))[0].split("\n")
    pairs = []
    for number, row in enumerate(csv.reader(lines, "excel-tab", quoting=csv.QUOTE_NONE), start=1):
        if cells := [cell.strip() for cell in row if cell.strip()]:
            if len(cells) != 2:
                raise LabError("pretrained.not_a_pair", file=file.name, line=number)
            pairs.append((cells[0], cells[1]))
    if not pairs:
        raise LabError("pretrained.not_a_pair", file=file.name, line=1)
    return pairs


def _closed(sentence: str) -> bool:
    """Half a quotation would give the order away, by a mark that opens or one that closes."""
    return sentence.count('"') % 2 == 0 and all(
        sentence.count(opening) == sentence.count(closing)
        for opening, closing in ("“”", "「」", "『』", "()", "（）")
    )


def split(corpus: Corpus) -> dict[Part, Sample]:
    """Documents go in turn to the test, validation and training parts, as 1 : 1 : 3.

    Only a corpus of fewer than five documents is split by the pieces it was cut into.
    """
    texts = list(corpus.documents)
    whole = len({text.source for text in texts}) >= len(_TURNS)
    documents: dict[int, list[list[str]]] = defaultdict(list)
    for number, text in enumerate(texts):
        documents[text.source if whole else number] += _paragraphs(text.text)
    parts = {part: Sample(corpus.language, []) for part in _TURNS}
    for turn, source in enumerate(sorted(documents)):
        parts[_TURNS[turn % len(_TURNS)]].documents.append(documents[source])
    return parts


def _paragraphs(text: str) -> Iterator[list[str]]:
    """A document with one sentence a line is one paragraph."""
    lines = [[line[a:b] for a, b in find_sentences(line)] for line in text.splitlines()]
    if all(len(line) <= 1 for line in lines):
        lines = [[sentence for line in lines for sentence in line]]
    yield from lines


@lru_cache(maxsize=2)
def _never_sampled(tokenizer: Tokenizer, size: int) -> list[int]:
    special = tokenizer.specials
    unused = (i for i in range(size) if tokenizer.token(i).startswith("[unused"))
    return [special.pad, special.unknown, special.cls, special.sep, special.mask, *unused]


def with_replacements(generator: Engine, sentence: str) -> tuple[Ints, Bools]:
    """ELECTRA's input and labels: 15% of the tokens are masked and sampled back.

    A token that is sampled back as itself counts as original (Clark et al. 2020, section 2).
    """
    tokenizer, rng = generator.tokenizer, np.random.default_rng(seed_of(sentence))
    clean = tokenize(tokenizer, sentence).cut(generator.limit - 2).framed()
    count = len(clean) - 2
    chosen = np.sort(rng.choice(count, max(1, round(REPLACED_SHARE * count)), replace=False)) + 1
    ids = clean.copy()
    ids[chosen] = tokenizer.specials.mask
    logits = generator.masked(ids[None], chosen)[0]
    logits[:, _never_sampled(tokenizer, logits.shape[1])] = -np.inf
    ids[chosen] = [draw_token(row, rng) for row in softmax(logits)]
    return ids, (ids != clean)[1:-1]


def confident_verdicts(p: Floats, labels: Bools) -> tuple[int, float | None]:
    """How many verdicts gave an answer 80% or more, and the share of them that was right."""
    right = ((p > 0.5) == labels)[np.maximum(p, 1 - p) >= CONFIDENT]
    return len(right), round(float(right.mean()), 4) if len(right) else None


def area_under_roc(scores: Floats, labels: Bools) -> float:
    """The chance that a true case outscores a false one. A tie counts half."""
    false = np.sort(scores[~labels])
    below, not_above = (np.searchsorted(false, scores[labels], side) for side in ("left", "right"))
    return float((below + not_above).mean() / 2 / len(false))
