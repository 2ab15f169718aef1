"""Selectors: which positions an objective acts on. Each returns sorted, separate spans."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ptm_core.objectives.packing import Packed, Span, runs
from ptm_core.text.document import Unit


def budget(rate: float, count: int) -> int:
    """BERT's number of targets: at least one, unless the rate is zero."""
    return max(1, round(rate * count)) if rate else 0


def budget_up(rate: float, count: int) -> int:
    """SpanBERT's and BART's: rounded up, though not for a float's last digit."""
    return math.ceil(round(rate * count, 9))


def lengths(weights: Sequence[float], count: int, rng: Generator) -> list[int]:
    """`count` lengths; length n is drawn in proportion to ``weights[n - 1]``."""
    total = np.cumsum(weights)
    drawn: list[int] = (total.searchsorted(rng.random(count) * total[-1], "right") + 1).tolist()
    return drawn


def inverse_weights(longest: int) -> list[float]:
    """p(n) in proportion to 1/n, as ALBERT and XLNet draw lengths."""
    return [1 / n for n in range(1, longest + 1)]


def chosen(packed: Packed, tokens: frozenset[int], unit: Unit) -> list[Span]:
    """The units that hold any of the document's `tokens`."""
    origins = packed.stream.origins.tolist()
    return [(a, b) for a, b in packed.units(unit) if not tokens.isdisjoint(origins[a:b])]


def tokens(packed: Packed, count: int, rng: Generator) -> list[Span]:
    """An exact number of single tokens."""
    return [(at, at + 1) for at in sorted(rng.permutation(packed.ordinary)[:count].tolist())]


def independent(units: Sequence[Span], rate: float, rng: Generator) -> list[Span]:
    """A coin for each unit, so the count varies and can be zero."""
    return [units[i] for i in np.flatnonzero(rng.random(len(units)) < rate).tolist()]


def ngrams(
    units: Sequence[Span],
    quota: int,
    weights: Sequence[float],
    rng: Generator,
    *,
    count_units: bool = False,
    at_least_one: bool = True,
) -> list[Span]:
    """Runs of n whole units, from starts in random order, until `quota` tokens (or units) are used.

    A run that overshoots is shortened, then skipped; one that overlaps another is skipped.
    With ``weights=[1]`` this is whole-word masking.

    With `at_least_one`, the first unit drawn is taken even if it overshoots. A long text always
    has room for it; a short one would otherwise never lose a long word, or any word at all.
    """
    taken = [False] * len(units)
    spans: list[Span] = []
    starts = rng.permutation(len(units)).tolist()
    for first, n in zip(starts, lengths(weights, len(units), rng), strict=True):
        if quota <= 0:
            break
        stop, size = first, 0
        while stop < min(first + n, len(units)):
            cost = 1 if count_units else units[stop][1] - units[stop][0]
            fits = size + cost <= quota or (at_least_one and not spans and not size)
            if not fits or (stop > first and units[stop][0] != units[stop - 1][1]):
                break
            stop, size = stop + 1, size + cost
        if size and not any(taken[first:stop]):
            taken[first:stop] = [True] * (stop - first)
            spans.append((units[first][0], units[stop - 1][1]))
            quota -= size
    return sorted(spans)


def word_spans(packed: Packed, quota: int, weights: Sequence[float], rng: Generator) -> list[Span]:
    """SpanBERT: spans of whole words from random anchors, until the budget is spent.

    The last word is finished, as in the paper. The authors' code cuts it where the budget ends.
    """
    words = packed.units("word")
    word_of_token = [index for index, (a, b) in enumerate(words) for _ in range(a, b)]
    selected: set[int] = set()
    while len(selected) < quota:
        first = word_of_token[int(rng.integers(len(word_of_token)))]
        at = words[first][0]
        for start, stop in words[first : first + lengths(weights, 1, rng)[0]]:
            if start != at or len(selected) >= quota:  # the first: a separator lies between
                break
            selected.update(range(start, stop))
            at = stop
    return runs(sorted(selected))


def scatter(sizes: Sequence[int], length: int, rng: Generator) -> list[Span]:
    """Spans of these sizes, in this order, anywhere in `length` positions; apart if they can be."""
    gaps = length - sum(sizes) + 1
    places = np.sort(rng.choice(gaps, len(sizes), replace=len(sizes) > gaps))
    spans, hidden = [], 0
    for place, size in zip(places.tolist(), sizes, strict=True):
        spans.append((place + hidden, place + hidden + size))
        hidden += size
    return spans
