"""Autoregressive decoding: score the next token, choose one, append it, and repeat."""

from collections.abc import Callable, Container, Iterable, Mapping

import numpy as np

from ptm_core.inference.engine import Floats

Unfinished = Mapping[int, list[int]]
"""The tokens written so far, by row, for the rows of a batch that have not ended."""


def greedy(logits: Floats) -> int:
    return int(logits.argmax())


def decode(
    next_logits: Callable[[Unfinished], Iterable[Floats]],
    max_tokens: int,
    stop: Container[int] = (),
    *,
    rows: int = 1,
    choose: Callable[[Floats], int] = greedy,
    banned: int = -1,
    enough: Callable[[int, list[int]], bool] = lambda row, tokens: False,
) -> list[list[int]]:
    """Each row's tokens. `next_logits` gives one (vocabulary,) for each unfinished row.

    A row ends before a `stop` token, or once it has `enough`. The `banned` id is never chosen.
    """
    written: list[list[int]] = [[] for _ in range(rows)]
    unfinished = dict(enumerate(written))
    for _ in range(max_tokens):
        unfinished = {row: ids for row, ids in unfinished.items() if not enough(row, ids)}
        if not unfinished:
            break
        for row, logits in zip(list(unfinished), list(next_logits(unfinished)), strict=True):
            token = choose(np.where(np.arange(len(logits)) == banned, -np.inf, logits))
            if token in stop:
                del unfinished[row]
            else:
                written[row].append(token)
    return written
