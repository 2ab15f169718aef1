"""Byte-pair encoding (Sennrich et al. 2016, section 3.2): merge the commonest pair, and repeat."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

Pair = tuple[str, str]
Word = tuple[str, ...]
"""A word as the symbols it is made of so far."""


@dataclass(frozen=True, slots=True)
class Merge:
    pair: Pair
    token: str  # the two symbols, joined
    count: int  # how often they stood side by side


def merged(word: Sequence[str], pair: Pair, token: str) -> Word:
    """`word` with each occurrence of `pair`, from the left, replaced by `token`."""
    left, right = pair
    result, i = [], 0
    while i < len(word):
        found = word[i] == left and i + 1 < len(word) and word[i + 1] == right
        result.append(token if found else word[i])
        i += 2 if found else 1
    return tuple(result)


def learn_merges(frequencies: Mapping[Word, int], *, mark: str = "") -> Iterator[Merge]:
    """Merges in the order learned, until no pair occurs twice.

    Ties go to the pair that sorts first, so the result never varies. `mark` is the prefix of a
    symbol that continues a word (WordPiece's ``##``), which a merge drops from its right half.
    A merge recounts only the words that hold its pair.
    """
    words, weights = list(frequencies), list(frequencies.values())
    counts: Counter[Pair] = Counter()
    holders: defaultdict[Pair, set[int]] = defaultdict(set)
    for index, word in enumerate(words):
        for pair in pairwise(word):
            counts[pair] += weights[index]
            holders[pair].add(index)
    queue = [(-count, pair) for pair, count in counts.items()]
    heapq.heapify(queue)

    while queue and -queue[0][0] >= 2:
        negated, best = heapq.heappop(queue)
        if counts[best] != -negated:  # counted before a later merge
            continue
        token = best[0] + best[1].removeprefix(mark)
        yield Merge(best, token, -negated)

        changes: defaultdict[Pair, int] = defaultdict(int)
        for index in holders.pop(best):
            for pair in pairwise(words[index]):
                changes[pair] -= weights[index]
            words[index] = merged(words[index], best, token)
            for pair in pairwise(words[index]):
                changes[pair] += weights[index]
                holders[pair].add(index)
        for pair, change in changes.items():
            counts[pair] += change
            if change and counts[pair]:
                heapq.heappush(queue, (-counts[pair], pair))
