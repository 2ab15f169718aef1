"""Put a corrupted example to a model whose vocabulary differs from the picture's.

Each mask in the picture becomes exactly one mask. The text between masks is split by the model's
own tokenizer, and the rest of a partly hidden word stays in view: ``[MASK] ##ists``.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ptm_core.inference.inputs import Span, TokenizedText
from ptm_core.text.tokenizer import Ints, Tokenizer
from ptm_core.text.wordpiece import MARK

Change = tuple[Span, str | None]
"""Characters that the model is not shown, and the token shown instead: None is a mask."""


def tokenize_as_drawn(tokenizer: Tokenizer, text: str, changes: Sequence[Change]) -> TokenizedText:
    """`text` with `changes` made. The result's blanks are where the changes stand."""
    ids: list[int] = []
    offsets: list[Span] = []
    blanks: list[int] = []
    cursor = 0

    def put(pieces: Sequence[int] | Ints, span: Span) -> None:
        ids.extend(pieces)
        offsets.extend([span] * len(pieces))

    def copy_up_to(stop: int) -> None:
        part = text[cursor:stop].rstrip(" ")
        pieces, spans = _encode(tokenizer, part, _continues(text, cursor))
        ids.extend(pieces)
        offsets.extend((spans + cursor).tolist())

    for (start, end), shown in sorted(changes, key=lambda change: (change[0], bool(change[1]))):
        if start < cursor or start == end:  # another byte of the same character, or a bare space
            continue
        copy_up_to(start)
        blanks.append(len(ids))
        if shown is None:
            put([tokenizer.specials.mask], (start, end))
        elif shown == text[start:end]:
            put(pieces_at(tokenizer, text, start, end), (start, end))
        else:
            joined = shown.startswith(MARK)
            word = shown.removeprefix(MARK) if joined else f" {shown}"
            put(_encode(tokenizer, word, joined)[0], (start, end))
        if blanks[-1] == len(ids):
            put([tokenizer.specials.unknown], (start, end))
        cursor = end
    copy_up_to(len(text))
    ints = partial(np.array, dtype=np.int64)
    return TokenizedText(text, tokenizer, ints(ids), ints(offsets), ints(blanks))


def blank_at(encoded: TokenizedText, character: int) -> int | None:
    """The number of the blank that covers a character, if one does."""
    starts, ends = encoded.offsets[encoded.blanks].T
    return next(iter(np.flatnonzero((starts <= character) & (character < ends)).tolist()), None)


def pieces_at(tokenizer: Tokenizer, text: str, start: int, end: int) -> Ints:
    """The tokens of ``text[start:end]`` alone, spelled as they would be at that place."""
    space = " " * text[:start].endswith(" ")
    return _encode(tokenizer, space + text[start:end], _continues(text, start))[0]


def _continues(text: str, at: int) -> bool:
    """Does the character at `at` follow a cased letter or a digit?"""
    before = text[max(at - 1, 0) : at]
    return before.islower() or before.isupper() or before.isdigit()


def _encode(tokenizer: Tokenizer, text: str, continues: bool) -> tuple[Ints, Ints]:
    """A text that `continues` a word is encoded after a character that no token joins to it."""
    for lead in "0q7" * continues:
        ids, offsets = tokenizer.encode(lead + text)
        own = offsets[:, 1] > 1
        if (offsets[own, 0] >= 1).all():
            return ids[own], offsets[own] - 1
    return tokenizer.encode(text)
