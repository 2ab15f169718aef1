"""A corpus made ready for training: its vocabulary learned, its documents tokenized and cut."""

import json
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ptm_core.corpora import Corpus, Text
from ptm_core.errors import LabError
from ptm_core.objectives.scheme import Need
from ptm_core.recipes import Settings
from ptm_core.text import learn_tokenizer, read_many, tokenizer_from_json
from ptm_core.text.document import Document
from ptm_core.text.tokenizer import Ints, Tokenizer
from ptm_core.training.source import Source

T = TypeVar("T")

SENTINELS = 32
LEAST_TOKENS = 100
CACHED_CHARACTERS = 8_000_000


class Recent(Generic[T]):
    """The most recently used values, up to a total size. The latest is kept whatever its size."""

    def __init__(self, limit: int, size: Callable[[T], int]) -> None:
        self._limit, self._size = limit, size
        self._values: dict[Hashable, T] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            value = self._values.get(key)
        value = make() if value is None else value
        with self._lock:
            self._values.pop(key, None)
            total = self._size(value) + sum(map(self._size, self._values.values()))
            while self._values and total > self._limit:
                total -= self._size(self._values.pop(next(iter(self._values))))
            self._values[key] = value
        return value

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


class Shelf:
    """One side of one split, as tokens."""

    def __init__(self, texts: Sequence[Text], tokenizer: Tokenizer, corpus: Corpus) -> None:
        self.related = [text.related for text in texts]
        self.documents = read_many(
            [text.text for text in texts],
            tokenizer,
            language=corpus.language,
            boundaries=[text.boundaries for text in texts],
        )
        self.passages = lru_cache(maxsize=8)(self._passages)

    def _passages(self, room: int, sentences: int, full: bool) -> Ints:
        """(m, 3): document, start and stop, in reading order. See `cut`.

        `full` fills each one's room with the first tokens of the passage after it.
        """
        rows = [
            (index, start, min(start + room, len(document)) if full else stop)
            for index, document in enumerate(self.documents)
            for start, stop in cut(document, room, sentences)
        ]
        return np.array(rows, dtype=np.int64).reshape(-1, 3)


def cut(document: Document, room: int, sentences: int) -> list[tuple[int, int]]:
    """Consecutive passages of about `room` tokens that cover the document.

    sentences = 0: exactly `room` tokens each, as segment memory reads them.
    sentences = 1: as many whole sentences as fit; one that is too long by itself is cut.
    More: at least that many sentences, fitting or not, for a scheme that chooses among them.
    """
    length = len(document)
    if not sentences:
        return [(at, min(at + room, length)) for at in range(0, length, room)]
    if length <= room:
        return [(0, length)] if length else []
    ends = document.units("sentence")[:, 1]
    edges = [0]
    while (start := edges[-1]) < length:
        first, fitting = ends.searchsorted([start, start + room], "right").tolist()
        if sentences == 1:
            edges.append(int(ends[fitting - 1]) if fitting > first else start + room)
        else:
            stop = max(fitting, first + sentences)
            edges.append(int(ends[stop - 1]) if stop + sentences <= len(ends) else length)
    return list(pairwise(edges))


class Prepared:
    """A corpus under one tokenizer. Each part is tokenized when it is first asked for."""

    def __init__(self, corpus: Corpus, tokenizer: Tokenizer) -> None:
        self.corpus, self.tokenizer = corpus, tokenizer
        self.characters = sum(len(text.text) for text in corpus.documents)
        self._shelves: dict[tuple[str, bool], Shelf] = {}

    def shelf(self, need: Need | None, held_out: bool) -> Shelf:
        name = {"dialogue": "dialogues", "search": "searches"}.get(need or "", "documents")
        if (name, held_out) not in self._shelves:
            split = getattr(self.corpus, name)
            texts = split.held_out if held_out else split.train
            self._shelves[name, held_out] = Shelf(texts, self.tokenizer, self.corpus)
        return self._shelves[name, held_out]

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """(V,): how often each token occurs in all the text that may be trained on."""
        counts = np.zeros(self.tokenizer.size, dtype=np.int64)
        needs: tuple[Need | None, ...] = (None, "dialogue", "search")
        for need in needs:
            for document in self.shelf(need, held_out=False).documents:
                np.add.at(counts, document.ids, 1)
        return counts

    @property
    def unknown_share(self) -> float:
        """The share of those tokens that the vocabulary cannot spell."""
        return float(self.counts[self.tokenizer.specials.unknown] / self.counts.sum())


_vocabularies: Recent[str] = Recent(4_000_000, len)
_corpora: Recent[Prepared] = Recent(CACHED_CHARACTERS, lambda p: max(p.characters, 200_000))


def forget() -> None:
    """Empty this process's caches of vocabularies and corpora."""
    _vocabularies.clear()
    _corpora.clear()
    tokenizer_of.cache_clear()


@lru_cache(maxsize=32)
def tokenizer_of(saved: str) -> Tokenizer:
    try:
        return tokenizer_from_json(json.loads(saved))
    except (json.JSONDecodeError, RecursionError):
        raise LabError("text.damaged_tokenizer") from None


def learn_vocabulary(source: Source, settings: Settings) -> str:
    """A tokenizer, as JSON, learned from the training side alone.

    Real Chinese has thousands of characters. The vocabulary grows to hold them all, with room for
    the 256 bytes and some merges, as far as `Settings.max_vocab` allows.
    """
    sentinels = SENTINELS * (settings.kind == "seq2seq")

    def learn() -> str:
        corpus = source.open()
        if not corpus.documents.train or not corpus.documents.held_out:
            raise LabError("training.too_small.no_split")
        texts = list(corpus.training_texts())
        needed = sentinels + 256 + len(set().union(*texts)) * 5 // 4
        size = min(max(settings.vocab, needed), settings.max_vocab)
        learned = learn_tokenizer(texts, settings.tokenizer, size, sentinels=sentinels)
        return json.dumps(learned.to_json(), ensure_ascii=False, separators=(",", ":"))

    key = (source.key, settings.tokenizer, settings.vocab, settings.max_vocab, sentinels)
    return _vocabularies.get(key, learn)


def prepare(source: Source, tokenizer: str) -> Prepared:
    """Kept between calls, so that each short slice of a run does not read the corpus again."""

    def read() -> Prepared:
        prepared = Prepared(source.open(), tokenizer_of(tokenizer))
        if (tokens := int(prepared.counts.sum())) < LEAST_TOKENS:
            raise LabError("training.too_small.tokens", tokens=tokens, least=LEAST_TOKENS)
        return prepared

    return _corpora.get((source.key, tokenizer), read)
