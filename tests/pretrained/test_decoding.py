"""The one decoding loop, on logits that are known."""

import numpy as np

from ptm_core.inference.decoding import decode


def counting(written):
    """Row r begins at token r and counts upwards. Its second choice is token 0."""
    logits = np.zeros((len(written), 10), dtype=np.float32)
    for scores, (row, ids) in zip(logits, written.items(), strict=True):
        scores[0], scores[ids[-1] + 1 if ids else row] = 1, 2
    return logits


def test_each_row_ends_at_a_stop_token_or_at_the_limit():
    assert decode(counting, 3, [4], rows=5) == [[0, 1, 2], [1, 2, 3], [2, 3], [3], []]


def test_a_row_that_has_enough_is_no_longer_scored():
    scored = []

    def next_logits(written):
        scored.append(list(written))
        return counting(written)

    written = decode(next_logits, 9, rows=3, enough=lambda row, ids: len(ids) >= row)
    assert (written, scored) == ([[], [1], [2, 3]], [[1, 2], [2]])


def test_a_banned_token_gives_way_to_the_next_best():
    assert decode(counting, 4, banned=2) == [[0, 1, 0, 1]]
