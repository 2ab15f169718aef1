"""One text as several tokenizers cut it, with every token under the characters it stands for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from app.language import t
from ptm_core.figures import Chip, Row, TokenFigure
from ptm_core.text import LearnedTokenizer, Tokenizer
from ptm_core.text.byte_bpe import legible

_Place = tuple[int, int]
"""A character of the text, and which of the tokens that begin at it."""


@dataclass(frozen=True)
class Token:
    spelling: str  # as the vocabulary has it
    legible: str
    id: int
    start: int  # characters of the text, a space that the token holds included
    end: int
    tone: str = "plain"


@dataclass(frozen=True)
class Cut:
    method: str
    source: str  # whose vocabulary it is
    vocabulary: int | None
    tokens: Sequence[Token]
    lossless: bool

    @property
    def unknown(self) -> int:
        return sum(token.tone == "bad" for token in self.tokens)


def by_character(text: str) -> Cut:
    """Ids are Unicode's code points."""
    shown = [
        {" ": "␣", "\n": "↵"}.get(c, c if c.isprintable() else f"U+{ord(c):04X}") for c in text
    ]
    tokens = [Token(shown[i], shown[i], ord(c), i, i + 1) for i, c in enumerate(text)]
    return Cut(t("tokenizers.methods.character"), "Unicode", None, tokens, lossless=True)


def by_tokenizer(text: str, tokenizer: Tokenizer, method: str, source: str) -> Cut:
    @cache  # a long text repeats its tokens
    def face(token_id: int) -> tuple[str, str, str]:
        """Its spelling, its legible form and its tone."""
        spelling = tokenizer.token(token_id)
        if token_id == tokenizer.specials.unknown:
            return spelling, spelling, "bad"
        if method != "byte-bpe":
            return spelling, spelling, "plain"
        whole = "\ufffd" not in tokenizer.decode(np.array([token_id]))
        return spelling, legible(spelling), "plain" if whole else "special"

    ids, offsets = tokenizer.encode(text)
    tokens: list[Token] = []
    for token_id, (start, end) in zip(ids.tolist(), offsets.tolist(), strict=True):
        spelling, shown, tone = face(token_id)
        if spelling[0] in "▁Ġ":
            start, end = _with_space(text, start, end, tokens[-1].end if tokens else 0)
        tokens.append(Token(spelling, shown, token_id, start, end, tone))
    rows = tokenizer.size if isinstance(tokenizer, LearnedTokenizer) else None
    vocabulary = getattr(tokenizer, "published", rows)
    lossless = tokenizer.decode(ids) == text
    return Cut(t(f"tokenizers.methods.{method}"), source, vocabulary, tokens, lossless)


def _with_space(text: str, start: int, end: int, reached: int) -> tuple[int, int]:
    """Offsets leave out the space that ▁ or Ġ stands for. Here it is put back."""
    if start == end:
        return reached, reached + text[reached : reached + 1].isspace()
    return start - (start > reached and text[start - 1].isspace()), end


def _places(tokens: Sequence[Token]) -> list[_Place]:
    seen: Counter[int] = Counter()
    places = []
    for token in tokens:
        places.append((token.start, seen[token.start]))
        seen[token.start] += 1
    return places


def figure(text: str, cuts: Sequence[Cut], limit: int, face: Callable[[Token], str]) -> TokenFigure:
    """The tokens that begin within the first `limit` characters, in shared columns."""
    shown = [[token for token in cut.tokens if token.start < limit] for cut in cuts]
    places = [_places(tokens) for tokens in shown]
    columns = sorted({place for row in places for place in row})
    rows = []
    for cut, tokens, row in zip(cuts, shown, places, strict=True):
        firsts = [*(bisect_left(columns, place) for place in row), len(columns)]
        chips = []
        for k, token in enumerate(tokens):
            stop = min(bisect_left(columns, (token.end, 0)), firsts[k + 1])
            typed = text[token.start : token.end][:80]
            chips.append(
                Chip(
                    face(token),
                    token.tone,
                    joined=k > 0 and token.start < tokens[k - 1].end,
                    hint=t("tokenizers.hint", token=token.spelling, id=token.id, typed=typed),
                    column=firsts[k],
                    span=max(stop - firsts[k], 1),
                )
            )
        note = t("tokenizers.count_from", count=len(cut.tokens), source=cut.source)
        rows.append(Row(cut.method, chips, note))
    tones = sorted({token.tone for tokens in shown for token in tokens} - {"plain"})
    return TokenFigure(rows, aligned=True, legend={k: t(f"tokenizers.legend.{k}") for k in tones})
