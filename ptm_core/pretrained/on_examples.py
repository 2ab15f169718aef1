"""Real models on the objectives' own examples, whose tokenizer need not be the model's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import Guess, draw_token, guessable, guesses, likeliest, softmax
from ptm_core.inference.engine import Floats
from ptm_core.inference.inputs import Span, spelled
from ptm_core.messages import Language, Message
from ptm_core.objectives.example import NOWHERE, Action, Example, Targets
from ptm_core.pretrained.as_drawn import Change, blank_at, pieces_at, tokenize_as_drawn
from ptm_core.pretrained.judge import Judge, question
from ptm_core.pretrained.registry import JUDGES
from ptm_core.text.tokenizer import Ints, Tokenizer
from ptm_core.text.wordpiece import MARK

GUESSERS: dict[Language, str] = {"en": "bert", "zh": "bert-zh"}
GENERATORS: dict[Language, tuple[str, ...]] = {
    "en": ("electra-generator", "distilbert", "bert"),
    "zh": ("bert-zh",),
}
CANDIDATES = 300
"""A generator draws among so many of its likeliest tokens."""


@dataclass(frozen=True)
class TargetGuess:
    """The model's guess where one target stands. It guesses one of its own tokens."""

    position: int  # of the target, in the example
    origin: int
    truth: str  # as typed
    guesses: tuple[Guess, ...]
    p_truth: float
    rank: int | None  # of the truth; None if the model has no one token for it
    pieces: int  # of the truth, in the model's vocabulary
    correct: bool


@dataclass(frozen=True)
class Guessed:
    judge: Judge
    rows: tuple[TargetGuess, ...]
    notes: tuple[Message, ...]


def guess_targets(example: Example, judge: Judge | None = None, top: int = 5) -> Guessed:
    """What a masked language model makes of the tokens that `example` hides, all at once."""
    example = example.generator or example
    judge = judge or JUDGES[GUESSERS[example.document.language]]
    targets, picked = _hidden_targets(example)
    origins = targets.origins[picked].tolist()
    text, spans = _passage(example, origins)
    changes = tuple(
        (span, _shown(example, targets, index, text[slice(*span)]))
        for span, index in zip(spans, picked, strict=True)
    )
    found, notes = _guess(judge, text, changes, top)
    rows = tuple(
        TargetGuess(int(targets.positions[index]), origin, *row)
        for index, origin, row in zip(picked, origins, found, strict=True)
        if row is not None
    )
    if targets.head != "mlm":
        notes += (Message("pretrained.other_objective"),)
    return Guessed(judge, rows, notes)


def _hidden_targets(example: Example) -> tuple[Targets, list[int]]:
    """The first head that restores hidden tokens of the text, and which of its targets do."""
    stream = example.encoder
    visible = stream.origins[stream.actions == Action.KEPT]
    for head in ("mlm", "plm", "seq2seq"):
        if (targets := example.head(head)) is not None:
            hidden = targets.origins != NOWHERE
            if head == "seq2seq":
                hidden &= ~np.isin(targets.origins, visible)
            if hidden.any():
                return targets, np.flatnonzero(hidden).tolist()
    raise LabError("pretrained.nothing_hidden")


def _passage(example: Example, origins: list[int]) -> tuple[str, list[Span]]:
    """The stretch of text that the example was made from, and where `origins` lie in it."""
    document, read_tokens = example.document, example.encoder.origins
    offsets = document.offsets[np.append(read_tokens[read_tokens != NOWHERE], origins)]
    first, last = int(offsets.min()), int(offsets.max())
    spans = (document.offsets[origins] - first).tolist()
    return document.text[first:last], [(start, end) for start, end in spans]


def _shown(example: Example, targets: Targets, index: int, typed: str) -> str | None:
    if targets.head != "mlm":
        return None
    stream, position = example.encoder, targets.positions[index]
    if stream.actions[position] == Action.MASKED:
        return None
    if stream.ids[position] == stream.clean[position]:
        return typed
    tokenizer, drawn = example.document.tokenizer, int(stream.ids[position])
    return MARK * tokenizer.token(drawn).startswith(MARK) + spelled(tokenizer, drawn)


GuessFields = tuple[str, tuple[Guess, ...], float, int | None, int, bool]


@question(keep=1024)
def _guess(
    judge: Judge, text: str, changes: tuple[Change, ...], top: int
) -> tuple[list[GuessFields | None], tuple[Message, ...]]:
    engine = judge.open("mlm")
    tokenizer = engine.tokenizer
    encoded = tokenize_as_drawn(tokenizer, text, changes).cut(engine.limit - 2)
    if not len(encoded.blanks):
        return [None] * len(changes), encoded.notes
    rows = guessable(
        tokenizer, softmax(engine.masked(encoded.framed()[None], encoded.blanks + 1)[0])
    )

    def row(start: int) -> GuessFields | None:
        if (blank := blank_at(encoded, start)) is None:
            return None
        typed, p = encoded.typed(encoded.blanks[blank]), rows[blank]
        truth = pieces_at(tokenizer, text, *encoded.offsets[encoded.blanks[blank]])
        best = guesses(tokenizer, p, top)
        if len(truth) != 1 or truth[0] == tokenizer.specials.unknown:
            return typed, best, 0.0, None, len(truth), False
        rank = 1 + int((p > p[truth[0]]).sum())
        return typed, best, float(p[truth[0]]), rank, 1, rank == 1

    return [row(start) for (start, _), _ in changes], encoded.notes


@dataclass(frozen=True)
class MaskedLMGenerator:
    """ELECTRA's generator (Clark et al. 2020, section 2), played by a masked language model."""

    judge: Judge

    @property
    def label(self) -> Message:
        real = self.judge.name == "electra-generator"
        key = "pretrained.generator" if real else "pretrained.generator_stand_in"
        return Message(key, judge=self.judge.title, count=CANDIDATES)

    def sample(self, masked: Example, rng: np.random.Generator) -> Ints:
        """For each target, a draw among the guesses that the example's tokenizer has whole."""
        targets, document = masked.head("mlm"), masked.document
        if targets is None or not len(targets):
            return np.zeros(0, dtype=np.int64)
        text, spans = _passage(masked, targets.origins.tolist())
        candidates = _candidates(self.judge, text, tuple(spans))
        vocabulary = _vocabulary(document.tokenizer, document.language)
        drawn = []
        for (start, _), likely in zip(spans, candidates, strict=True):
            space = not text[:start][-1:].strip()
            ids = np.array([_respelled(vocabulary, token, space) for token, _ in likely])
            weights = np.array([p for _, p in likely], dtype=np.float32) * (ids >= 0)
            if weights.any():
                drawn.append(ids[draw_token(weights, rng)])
            else:
                drawn.append(rng.choice(document.tokenizer.ordinary(document.language)))
        return np.array(drawn, dtype=np.int64)


def generator_for(
    language: Language, among: Mapping[str, Judge] = JUDGES
) -> MaskedLMGenerator | None:
    """The best generator that is downloaded, if any is."""
    judges = (among[name] for name in GENERATORS[language])
    return next((MaskedLMGenerator(judge) for judge in judges if judge.ready()), None)


@question(keep=64)
def _candidates(judge: Judge, text: str, spans: tuple[Span, ...]) -> list[list[tuple[str, float]]]:
    """For each span, the likeliest tokens in WordPiece's spelling. A long text is read in parts."""
    engine = judge.open("mlm")
    encoded = tokenize_as_drawn(engine.tokenizer, text, [(span, None) for span in spans])
    max_tokens = engine.limit - 2
    rows: list[Floats] = []
    for start in range(0, len(encoded), max_tokens):
        if len((part := encoded.part(start, start + max_tokens)).blanks):
            rows += list(softmax(engine.masked(part.framed()[None], part.blanks + 1)[0]))
    token = engine.tokenizer.token
    found = (rows[blank_at(encoded, start) or 0] for start, _ in spans)
    return [[(token(i), float(p[i])) for i in likeliest(p, CANDIDATES).tolist()] for p in found]


@lru_cache(maxsize=8)
def _vocabulary(tokenizer: Tokenizer, language: Language) -> dict[str, int]:
    return {tokenizer.token(i): i for i in tokenizer.ordinary(language).tolist()}


def _respelled(vocabulary: dict[str, int], piece: str, after_space: bool) -> int:
    """The id of a WordPiece in any kind of vocabulary, or -1 if it has no one token for it."""
    mark = next((mark for mark in "▁Ġ" if f"{mark}the" in vocabulary), None)
    if mark is not None:
        piece = mark + piece if after_space else piece.removeprefix("##")
    return vocabulary.get(piece, -1)
