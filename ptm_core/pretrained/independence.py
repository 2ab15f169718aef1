"""BERT fills its blanks independently; XLNet's chain rule does not (Yang et al. 2019, section 2.6).

At once:            p(a, b | context) = p(a | context) p(b | context)
One after another:  p(a, b | context) = p(a | context) p(b | a, context)
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import Guess, guessable, guesses, likeliest, softmax
from ptm_core.inference.engine import Engine, Floats
from ptm_core.inference.filling import tokenize_with_blanks
from ptm_core.inference.inputs import TokenizedText, spelled
from ptm_core.messages import Message
from ptm_core.pretrained.judge import Judge, question

MOST_BLANKS = 3
WIDTH = 4
"""Fillings kept at each step of the search, and offered from each way of filling."""
OPEN = -1

Assignment = tuple[int, ...]
"""A token id for each blank, or OPEN."""


@dataclass(frozen=True)
class Filling:
    """One token for each blank, and its joint probability under both rules."""

    tokens: tuple[str, ...]
    text: str
    at_once: float
    in_turn: float


@dataclass(frozen=True)
class Chained:
    order: tuple[int, ...]
    at_once: tuple[tuple[Guess, ...], ...]
    """For each blank, the guesses while all are hidden."""
    in_turn: tuple[tuple[Guess, ...], ...]
    """For each blank, the guesses once those earlier in the order hold their best guess."""
    fillings: tuple[Filling, ...]
    """The best under either rule, in the order of `at_once`."""
    notes: tuple[Message, ...]


class _Conditionals:
    """The distributions (blanks, vocabulary) given some blanks' tokens, each computed once."""

    def __init__(self, engine: Engine, encoded: TokenizedText) -> None:
        self._engine, self._ids, self._at = engine, encoded.framed(), encoded.blanks + 1
        self._known: dict[Assignment, Floats] = {}

    def given(self, choices: Iterable[Assignment]) -> list[Floats]:
        choices = list(choices)
        if new := [choice for choice in dict.fromkeys(choices) if choice not in self._known]:
            rows, filled = np.tile(self._ids, (len(new), 1)), np.array(new)
            rows[:, self._at] = np.where(filled == OPEN, rows[:, self._at], filled)
            found = guessable(self._engine.tokenizer, softmax(self._engine.masked(rows, self._at)))
            self._known |= zip(new, found, strict=True)
        return [self._known[choice] for choice in choices]


def _with(choice: Assignment, blank: int, token: int) -> Assignment:
    return (*choice[:blank], token, *choice[blank + 1 :])


@question(keep=256)
def chain(judge: Judge, text: str, order: tuple[int, ...] | None = None) -> Chained:
    """Fill the blanks at once, and in `order` (left to right by default)."""
    engine = judge.open("mlm")
    encoded = tokenize_with_blanks(engine, text)
    count = len(encoded.blanks)
    if count > MOST_BLANKS:
        raise LabError("pretrained.many_blanks", count=count, limit=MOST_BLANKS)
    order = order or tuple(range(count))
    if sorted(order) != list(range(count)):
        raise LabError("masks.bad_order", last=count - 1, value=",".join(map(str, order)))
    conditionals = _Conditionals(engine, encoded)
    empty = (OPEN,) * count
    (marginals,) = conditionals.given([empty])

    def at_once(choice: Assignment) -> float:
        return prod(float(marginals[blank, token]) for blank, token in enumerate(choice))

    greedy, steps = empty, marginals.copy()
    for blank in order:
        steps[blank] = conditionals.given([greedy])[0][blank]
        greedy = _with(greedy, blank, int(steps[blank].argmax()))
    combinations = product(*(likeliest(row, WIDTH).tolist() for row in marginals))
    best = {greedy, *sorted(combinations, key=at_once)[-WIDTH:], *_search(conditionals, order)}
    choices = sorted(sorted(best), key=at_once, reverse=True)
    tokenizer = engine.tokenizer
    fillings = tuple(
        Filling(
            tuple(spelled(tokenizer, token) for token in choice),
            tokenizer.decode(np.array(choice)).strip(),
            at_once(choice),
            in_turn,
        )
        for choice, in_turn in zip(choices, _chain_rule(conditionals, order, choices), strict=True)
    )
    first, later = (tuple(guesses(tokenizer, row, 5) for row in p) for p in (marginals, steps))
    return Chained(order, first, later, fillings, encoded.notes + engine.caveats)


def _search(conditionals: _Conditionals, order: tuple[int, ...]) -> list[Assignment]:
    """Beam search under the chain rule."""
    beams = {(OPEN,) * len(order): 1.0}
    for blank in order:
        grown = [
            (p * float(rows[blank, token]), _with(choice, blank, token))
            for (choice, p), rows in zip(beams.items(), conditionals.given(beams), strict=True)
            for token in likeliest(rows[blank], WIDTH).tolist()
        ]
        beams = {choice: p for p, choice in sorted(grown)[-WIDTH:]}
    return list(beams)


def _chain_rule(
    conditionals: _Conditionals, order: tuple[int, ...], choices: list[Assignment]
) -> list[float]:
    joint = np.ones(len(choices))
    for step, blank in enumerate(order):
        known = (tuple(t if i in order[:step] else OPEN for i, t in enumerate(c)) for c in choices)
        rows = conditionals.given(known)
        joint *= [row[blank, choice[blank]] for row, choice in zip(rows, choices, strict=True)]
    return [float(p) for p in joint]
