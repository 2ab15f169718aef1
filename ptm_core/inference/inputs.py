"""Tokenize typed text: its blanks, and notes on unknown words and on truncation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ptm_core.errors import LabError
from ptm_core.messages import Language, Message
from ptm_core.text import MAX_CHARACTERS, byte_bpe, detect_language
from ptm_core.text.tokenizer import Ints, Tokenizer

BLANK = "[MASK]"
BLANKS = re.compile(r"[\[［【]\s?mask\s?[\]］】]|<mask>", re.IGNORECASE)
MAX_BLANKS = 64

Span = tuple[int, int]


@dataclass(frozen=True, eq=False)
class TokenizedText:
    """Tokens of `text`, with no special token but the masks."""

    text: str
    tokenizer: Tokenizer
    ids: Ints  # (n,)
    offsets: Ints  # (n, 2): characters [start, end)
    blanks: Ints  # (k,): positions of the blanks
    cuts: tuple[Message, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def typed(self, position: int) -> str:
        start, end = self.offsets[position]
        return self.text[start:end]

    @property
    def notes(self) -> tuple[Message, ...]:
        """What was cut, and which characters the model has no token for."""
        positions = np.flatnonzero(self.ids == self.tokenizer.specials.unknown)
        if not len(positions):
            return self.cuts
        words = listed([self.typed(i) for i in positions.tolist()], 12)
        return (*self.cuts, Message("pretrained.unknown", words=words))

    def part(self, start: int, stop: int) -> "TokenizedText":
        """Tokens [start, stop)."""
        blanks = self.blanks[(self.blanks >= start) & (self.blanks < stop)] - start
        ids, offsets = self.ids[start:stop], self.offsets[start:stop]
        return replace(self, ids=ids, offsets=offsets, blanks=blanks)

    def cut(self, max_tokens: int, *, keep_end: bool = False) -> "TokenizedText":
        """At most `max_tokens` tokens: those around the blanks, else the first or the last."""
        if len(self) <= max_tokens:
            return self
        start = len(self) - max_tokens if keep_end else 0
        if len(self.blanks):
            first, last = int(self.blanks[0]), int(self.blanks[-1])
            if last - first >= max_tokens:
                raise LabError("pretrained.blanks_far_apart", max_tokens=max_tokens)
            start = min(max((first + last + 1 - max_tokens + 1) // 2, 0), len(self) - max_tokens)
        note = Message("pretrained.cut", first=start + 1, last=start + max_tokens, total=len(self))
        return replace(self.part(start, start + max_tokens), cuts=(*self.cuts, note))

    def framed(self) -> Ints:
        """[CLS] tokens [SEP]."""
        specials = self.tokenizer.specials
        return np.concatenate([[specials.cls], self.ids, [specials.sep]])


def listed(words: Sequence[str], most: int) -> str:
    """The first `most` different words, for a message."""
    different = list(dict.fromkeys(word.strip()[:30] for word in words))
    gap = ", " if all(word.isascii() and word.isalnum() for word in different) else " "
    return gap.join(different[:most]) + " …" * (len(different) > most)


def language_of(*texts: str) -> Language:
    """The language of some texts, whatever the letters of their blanks suggest."""
    return detect_language(BLANKS.sub(" ", " ".join(texts)))


def encode_after(tokenizer: Tokenizer, before: str, text: str) -> tuple[Ints, Ints]:
    """Ids and offsets of `text` where it follows `before`: "ing" after "play" is ``##ing``."""
    ids, offsets = tokenizer.encode(before + text)
    own = offsets[:, 1] > len(before)
    if (offsets[own, 0] < len(before)).any():  # one token straddles the two
        return tokenizer.encode(text)
    return ids[own], offsets[own] - len(before)


def tokenize(
    tokenizer: Tokenizer, text: str, blanks: Sequence[Span] | None = None
) -> TokenizedText:
    """Tokenise `text`, with one mask for each typed blank or for each span of `blanks`."""
    if len(text) > MAX_CHARACTERS:
        raise LabError("pretrained.too_long", length=len(text), limit=MAX_CHARACTERS)
    if blanks is None:
        blanks = [match.span() for match in BLANKS.finditer(text)]
        if len(blanks) > MAX_BLANKS:
            raise LabError("pretrained.many_blanks", count=len(blanks), limit=MAX_BLANKS)
    ids: list[int] = []
    offsets: list[Sequence[int]] = []
    positions: list[int] = []
    cursor = 0
    for blank in [*blanks, None]:
        # A blank takes the space before it, as the word that it hides would.
        part = text[cursor : blank[0] if blank else None].rstrip(" ")
        # SentencePiece would open a new word for a full stop that comes first.
        closes_word = cursor > 0 and not part[:1].isalnum()
        part_ids, part_offsets = encode_after(tokenizer, "a" if closes_word else "", part)
        ids += part_ids.tolist()
        offsets += (part_offsets + cursor).tolist()
        if blank:
            positions.append(len(ids))
            ids.append(tokenizer.specials.mask)
            offsets.append(blank)
            cursor = max(cursor, blank[1])
    if not ids:
        raise LabError("pretrained.empty")
    spans = np.array(offsets, dtype=np.int64)
    return TokenizedText(text, tokenizer, np.array(ids), spans, np.array(positions, dtype=np.int64))


def tokenize_answer(encoded: TokenizedText, blank: int, answer: str) -> Ints:
    """The pieces that `answer` would have if it were typed in the blank at that position."""
    before = BLANKS.sub("a", encoded.text[: encoded.offsets[blank, 0]])[-40:]
    stem = before.rstrip(" ")
    space = " " if stem != before else ""
    return encode_after(encoded.tokenizer, stem, space + answer.strip())[0]


def spelled(tokenizer: Tokenizer, token_id: int) -> str:
    """One token without the marks of its vocabulary. White space alone is kept as it is.

    A byte-level token that is only part of a character is given in hexadecimal.
    """
    text, token = tokenizer.decode(np.array([token_id])), tokenizer.token(token_id)
    if "\ufffd" in text and set(token) <= set(byte_bpe.ALPHABET):
        return byte_bpe.legible(token).removeprefix("Ġ").strip()
    return text.strip().removeprefix("##") or text or tokenizer.token(token_id).strip("▁") or " "


def legible(token: str) -> str:
    """A token for people to read: white space and control characters are given a sign."""
    signs = {"\n": "↵", "\t": "⇥"}
    shown = "".join(signs.get(c, c if c.isprintable() else "·") for c in token)
    return shown if shown.strip() else "␣"
