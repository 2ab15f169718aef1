"""One edit to a pair of sentences, and what each kind of judge makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import Detected, Filled, PairVerdict, draw_token, verdict
from ptm_core.inference.engine import Task
from ptm_core.inference.inputs import BLANK, BLANKS, Span, language_of
from ptm_core.messages import Message
from ptm_core.pretrained.judge import Judge
from ptm_core.pretrained.prediction import detect, fill, judge_pair
from ptm_core.pretrained.reliability import unreadable
from ptm_core.text import find_words

FALL = 10
"""A word's probability must fall so many times for its judge to have noticed an edit."""
SHIFT = 0.25
"""A two-way verdict must move so far towards "something is wrong"."""

Outcome = Literal["notices", "suspects", "misses", "unsure", "declines"]


@dataclass(frozen=True)
class Pair:
    """Two sentences, with one word in focus: characters `focus` of sentence number `side`."""

    sentences: tuple[str, str]
    side: int
    focus: Span

    @property
    def complete(self) -> bool:
        return all(self.sentences)

    @property
    def word(self) -> str:
        return self.sentences[self.side][slice(*self.focus)]

    @property
    def text(self) -> str:
        gap = "" if language_of(*self.sentences) == "zh" else " "
        return gap.join(filter(None, self.sentences))

    @property
    def focus_in_text(self) -> Span:
        before = self.side * (len(self.text) - len(self.sentences[1]))
        return before + self.focus[0], before + self.focus[1]

    def swapped(self) -> "Pair":
        return Pair((self.sentences[1], self.sentences[0]), 1 - self.side, self.focus)

    def beside(self, unrelated: str) -> "Pair":
        """The second sentence gives way to `unrelated`, as in NSP's training."""
        return self.on_first()._with(1, BLANKS.sub("", unrelated).strip())

    def on_first(self) -> "Pair":
        """With the focus in the first sentence: on its last word, unless it is there already."""
        return (
            replace(make_pair(self.sentences[:1]), sentences=self.sentences) if self.side else self
        )

    def replaced(self, word: str) -> "Pair":
        (start, end), sentence = self.focus, self.sentences[self.side]
        changed = self._with(self.side, sentence[:start] + word + sentence[end:])
        return replace(changed, focus=(start, start + len(word)))

    def hidden(self) -> "Pair":
        return self.replaced(BLANK)

    def _with(self, side: int, sentence: str) -> "Pair":
        first, second = self.sentences
        return replace(self, sentences=(first, sentence) if side else (sentence, second))


def units(text: str) -> list[Span]:
    """What can be hidden: words, and in Chinese single characters, as its models read it."""
    found = [match.span() for match in BLANKS.finditer(text)]
    for start, end in find_words(BLANKS.sub(lambda match: " " * len(match[0]), text)):
        if language_of(text[start:end]) == "zh":
            found += [(i, i + 1) for i in range(start, end)]
        else:
            found.append((start, end))
    if not found:
        raise LabError("pretrained.empty")
    return sorted(found)


def last_word(text: str, spans: Sequence[Span]) -> int:
    """The index of the last word in the text's own language, which is the one its judges read."""
    words = [i for i, (start, _) in enumerate(spans) if text[start].isalnum()]
    language = language_of(text)
    own = [i for i in words if language_of(text[slice(*spans[i])]) == language]
    return max(own or words, default=0)


def hide(text: str, spans: Sequence[Span]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + BLANK + text[end:]
    return text


def make_pair(sentences: Sequence[str], word: int | None = None) -> Pair:
    """One or two sentences. `word` counts the units of both.

    A typed blank is always the focus; otherwise it is `word`, or the last word.
    """
    first, second, *_ = (*sentences, "", "")
    pairs = [
        Pair((first, second), side, span)
        for side, sentence in enumerate((first, second))
        if sentence or not side
        for span in units(sentence)
    ]
    if blanks := [pair for pair in pairs if BLANKS.fullmatch(pair.word)]:
        if len(blanks) > 1:
            raise LabError("pretrained.many_blanks_in_pair", count=len(blanks))
        return blanks[0]
    if word is not None and 0 <= word < len(pairs):
        return pairs[word]
    return pairs[last_word(pairs[0].text, [pair.focus_in_text for pair in pairs])]


def sample_replacement(generator: Judge, pair: Pair, seed: int) -> str:
    """A draw among the generator's 50 likeliest words for the focus. It may be the original."""
    found = fill(generator, pair.hidden().text, "mlm", top=50).slots[0]
    words = [guess for guess in found if guess.token.isalnum() and not guess.joined] or list(found)
    weights = np.array([guess.p for guess in words], dtype=np.float32)
    word = words[draw_token(weights, np.random.default_rng(seed))].token
    return pair.word if word.lower() == pair.word.lower() else word


@dataclass(frozen=True)
class Opinion:
    p: float | None
    """mlm, next: of the word in focus. nsp, sop: of "next", "in order". rtd: of "replaced"."""
    answer: Filled | PairVerdict | Detected


def opinion(judge: Judge, task: Task, pair: Pair) -> Opinion:
    if task in ("nsp", "sop"):
        verdict = judge_pair(judge, task, *pair.sentences)
        return Opinion(verdict.p, verdict)
    if task == "rtd":
        detected, (start, end) = detect(judge, pair.text), pair.focus_in_text
        pieces = (token.p for token in detected.tokens if token.start < end and token.end > start)
        return Opinion(max(pieces, default=None), detected)
    filled = fill(judge, pair.hidden().text, task, answer=BLANKS.sub("", pair.word))
    return Opinion(filled.answer.p if filled.answer else None, filled)


def notices(task: Task, before: float, after: float) -> bool:
    """Our rule of thumb for whether an edit made a judge suspicious."""
    if task in ("mlm", "next"):
        return after * FALL <= before
    return (after - before if task == "rtd" else before - after) >= SHIFT


@dataclass(frozen=True)
class Reaction:
    """What one judge makes of one edit."""

    before: Opinion | None = None
    after: Opinion | None = None
    """None if the task cannot be put: a pair head needs two sentences, and RTD no blank."""
    unreadable: Message | None = None
    outcome: Outcome | None = None
    """None if there are not two probabilities to compare."""


def react(judge: Judge, task: Task, before: Pair, after: Pair) -> Reaction:
    """Ask about the pair before and after an edit, unless the judge cannot read one of them."""
    if not _can_ask(task, after):
        return Reaction()
    # A left-to-right model is asked for the word in focus, and reads nothing beyond it.
    texts = (p.text[: p.focus_in_text[1]] if task == "next" else p.text for p in (before, after))
    for text in texts:
        if why := unreadable(judge, task, text):
            return Reaction(unreadable=why, outcome="declines")
    new = opinion(judge, task, after)
    old = opinion(judge, task, before) if before != after and _can_ask(task, before) else None
    if old is None or old.p is None or new.p is None:
        return Reaction(old, new)
    return Reaction(old, new, outcome=outcome_of(task, old.p, new.p))


def outcome_of(task: Task, before: float, after: float) -> Outcome:
    """A yes-or-no head notices only if it moves far enough, and is then sure of the fault."""
    moved = notices(task, before, after)
    if task in ("mlm", "next"):
        return "notices" if moved else "misses"
    if moved:
        return "notices" if verdict(after) == ("yes" if task == "rtd" else "no") else "suspects"
    return "unsure" if verdict(after) == "unsure" else "misses"


def _can_ask(task: Task, pair: Pair) -> bool:
    if task == "rtd":
        return not BLANKS.search(pair.text)
    return pair.complete or task in ("mlm", "next")
