"""Fill a blank three ways: from both sides (BERT), from the left (GPT) or as a span (T5)."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import (
    Filled,
    Guess,
    Scored,
    guessable,
    guesses,
    likeliest,
    softmax,
)
from ptm_core.inference.engine import Engine, Floats, Task
from ptm_core.inference.inputs import TokenizedText, tokenize, tokenize_answer
from ptm_core.masks import Mask
from ptm_core.messages import Message
from ptm_core.text.tokenizer import Ints

MAX_PIECES = 12
"""The longest answer that is scored, and the longest span that is searched for."""
MOST_SPANS = 12
BEAMS = 6

FILLING_TASKS: tuple[Task, ...] = ("mlm", "next", "span")


def tokenize_with_blanks(engine: Engine, text: str, max_tokens: int | None = None) -> TokenizedText:
    """A text that has blanks, cut to `max_tokens` tokens or to what an encoder reads."""
    encoded = tokenize(engine.tokenizer, text)
    if not len(encoded.blanks):
        raise LabError("pretrained.no_blank")
    if engine.one_blank and len(encoded.blanks) > 1:
        raise LabError("pretrained.one_blank")
    return encoded.cut(max_tokens or engine.limit - 2)


def fill_masked(
    engine: Engine,
    text: str,
    answer: str = "",
    top: int = 5,
    mask: Mask | None = None,
    max_tokens: int | None = None,
) -> Filled:
    """Every blank at once, each guessed without knowing the guesses for the others."""
    encoded = tokenize_with_blanks(engine, text, max_tokens)
    pieces = _pieces(encoded, answer)
    if len(pieces) > 1:
        encoded = tokenize_with_blanks(engine, text, engine.limit - 1 - len(pieces))
    ids = encoded.framed()
    allowed = None if mask is None else mask.matrix(len(ids))
    probabilities = softmax(engine.masked(ids[None], encoded.blanks + 1, allowed)[0])
    slots = tuple(guesses(engine.tokenizer, row, top) for row in probabilities)
    notes = encoded.notes + engine.caveats + (Message("pretrained.independent"),) * (len(slots) > 1)

    def steps() -> Floats:
        if len(pieces) == 1:
            return probabilities[:1]
        return _piece_by_piece(engine, ids, int(encoded.blanks[0]) + 1, pieces)

    return _with_answer(Filled(slots, notes=notes), engine, pieces, probabilities[0], steps)


def _piece_by_piece(engine: Engine, ids: Ints, at: int, pieces: Ints) -> Floats:
    """(m, vocabulary): the blank widened to m masks, of which row i has the first i filled."""
    m = len(pieces)
    middle = np.where(np.tri(m, k=-1, dtype=np.bool_), pieces, engine.tokenizer.specials.mask)
    rows = np.stack([np.concatenate([ids[:at], row, ids[at + 1 :]]) for row in middle])
    return softmax(engine.masked(rows, at + np.arange(m))[np.arange(m), np.arange(m)])


def fill_next(engine: Engine, text: str, answer: str = "", top: int = 5) -> Filled:
    """The token after `text`, or in its first blank. What follows the blank is never read."""
    encoded = tokenize(engine.tokenizer, text)
    notes = (Message("pretrained.first_blank"),) if len(encoded.blanks) > 1 else ()
    pieces = _pieces(encoded, answer)
    if len(encoded.blanks):
        encoded = encoded.part(0, int(encoded.blanks[0]))
    encoded = encoded.cut(engine.limit - max(len(pieces), 1), keep_end=True)
    prompt = engine.prompt(encoded.ids)
    steps = softmax(engine.following(prompt[:-1], [np.append(prompt[-1:], pieces[:-1])])[0])
    filled = Filled((guesses(engine.tokenizer, steps[0], top),), notes=encoded.notes + notes)
    return _with_answer(filled, engine, pieces, steps[0], lambda: steps)


def source_of(engine: Engine, encoded: TokenizedText) -> Ints:
    """An encoder-decoder's input, with a sentinel of its own for each blank."""
    sentinels = engine.tokenizer.specials.sentinels[: MOST_SPANS + 1]
    if len(encoded.blanks) >= max(len(sentinels), 1):
        limit = max(len(sentinels) - 1, 0)
        raise LabError("pretrained.many_blanks", count=len(encoded.blanks), limit=limit)
    ids = encoded.ids.copy()
    ids[encoded.blanks] = sentinels[: len(encoded.blanks)]
    return engine.source(ids)


def fill_spans(engine: Engine, text: str, answer: str = "", top: int = 5) -> Filled:
    """Whole spans, as T5 writes them: each ends at the next sentinel (Raffel et al., 3.1.4).

    A later blank is filled given the best spans for the earlier ones.
    """
    encoded = tokenize_with_blanks(engine, text)
    sentinels, source = engine.tokenizer.specials.sentinels, source_of(engine, encoded)
    written = [engine.tokenizer.specials.bos]
    found = []
    for blank in range(len(encoded.blanks)):
        written.append(sentinels[blank])
        found.append(_best_spans(engine, source, written, sentinels[blank + 1], top))
        written += found[-1][0][1]
    slots = tuple(
        tuple(Guess(engine.tokenizer.decode(np.array(span)).strip(), p) for p, span in spans[:top])
        for spans in found
    )
    pieces = _pieces(encoded, answer)

    def steps() -> Floats:
        ending = np.append(written[:2], pieces)
        return softmax(engine.following(ending[:0], [ending], source)[0][1:])

    filled = _with_answer(Filled(slots, notes=encoded.notes), engine, pieces, None, steps)
    if filled.answer is None or filled.answer.p is None:
        return filled
    ranks = {tuple(span): rank for rank, (_, span) in enumerate(found[0][:top], start=1)}
    rank = ranks.get(tuple(pieces.tolist()))
    return replace(filled, answer=replace(filled.answer, rank=rank, place=rank and rank - 1))


def _span_ends(engine: Engine, closing: int) -> list[int]:
    return [closing, engine.tokenizer.specials.eos]


def _best_spans(
    engine: Engine, source: Ints, written: list[int], closing: int, top: int
) -> list[tuple[float, list[int]]]:
    """Beam search. A span's probability includes that of ending where it does."""
    specials = engine.tokenizer.specials
    never = np.array([specials.eos, specials.pad, *specials.sentinels[:1000]])
    beams: list[tuple[float, list[int]]] = [(1.0, [])]
    done: list[tuple[float, list[int]]] = []
    while beams and len(beams[0][1]) <= MAX_PIECES:
        endings = [np.array(written[-1:] + span) for _, span in beams]
        logits = engine.following(np.array(written[:-1]), endings, source)
        grown = []
        for (p, span), rows in zip(beams, logits, strict=True):
            step = softmax(rows[-1])
            if span:
                done.append((p * float(step[_span_ends(engine, closing)].sum()), span))
            step[never[never < len(step)]] = 0
            grown += [(p * float(step[i]), [*span, i]) for i in likeliest(step, BEAMS).tolist()]
        done.sort(reverse=True)
        to_beat = done[top - 1][0] if len(done) >= top else 0.0
        beams = [beam for beam in sorted(grown, reverse=True)[:BEAMS] if beam[0] > to_beat]
    return done


def _pieces(encoded: TokenizedText, answer: str) -> Ints:
    if not answer.strip():
        return encoded.ids[:0]
    if not len(encoded.blanks):
        raise LabError("pretrained.no_blank")
    return tokenize_answer(encoded, int(encoded.blanks[0]), answer[:200])[: MAX_PIECES + 1]


def _with_answer(
    filled: Filled, engine: Engine, pieces: Ints, first: Floats | None, steps: Callable[[], Floats]
) -> Filled:
    """Add the answer's score. `steps` gives one distribution a piece, and one more for a span."""
    if not len(pieces):
        return filled
    tokenizer = engine.tokenizer
    names = tuple(tokenizer.token(piece) for piece in pieces.tolist())
    if reason := _unscorable(engine, pieces):
        return Filled(filled.slots, Scored(names, None, None), (*filled.notes, reason))
    rows = steps()
    p = float(np.prod(rows[np.arange(len(pieces)), pieces], dtype=np.float64))
    if first is None:
        p *= float(rows[-1, _span_ends(engine, tokenizer.specials.sentinels[1])].sum())
    rank = None if first is None else 1 + int((guessable(tokenizer, first) > p).sum())
    notes, place = filled.notes, None
    if len(names) > 1:
        notes += (Message("pretrained.pieces", count=len(names), pieces=" ".join(names)),)
    elif rank and rank <= len(filled.slots[0]):
        place = rank - 1
    word = tokenizer.decode(pieces).strip()
    twins = (guess.token for guess in filled.slots[0] if guess.token.lower() == word.lower())
    if (other := next(twins, word)) != word:
        notes += (Message("pretrained.cased", word=word, other=other),)
    return Filled(filled.slots, Scored(names, p, rank, place), notes)


def _unscorable(engine: Engine, pieces: Ints) -> Message | None:
    if engine.tokenizer.specials.unknown in pieces:
        return Message("pretrained.answer_unknown")
    if len(pieces) > MAX_PIECES:
        return Message("pretrained.answer_long", limit=MAX_PIECES)
    if len(pieces) > 1 and engine.one_blank:
        return Message("pretrained.answer_needs_masks", count=len(pieces))
    return None


FILLERS: dict[Task, Callable[[Engine, str, str, int], Filled]] = {
    "mlm": fill_masked,
    "next": fill_next,
    "span": fill_spans,
}
