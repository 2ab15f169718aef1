"""Write on from a prompt (GPT), or in answer to a source text (T5), one token at a time."""

from dataclasses import dataclass

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import Guess, draw_token, guesses, softmax
from ptm_core.inference.engine import Floats, Task
from ptm_core.inference.filling import source_of
from ptm_core.inference.inputs import spelled, tokenize
from ptm_core.messages import Message
from ptm_core.pretrained.desk import question
from ptm_core.pretrained.judge import Judge
from ptm_core.settings import Setting

MOST_TOKENS = 80


@dataclass(frozen=True)
class GeneratedToken:
    """A token that was written, and the model's own probabilities, before any temperature."""

    token: str
    p: float
    joined: bool  # it continues the word before it
    likeliest: tuple[Guess, ...]


@dataclass(frozen=True)
class Generation:
    text: str
    ids: tuple[int, ...]
    steps: tuple[GeneratedToken, ...]
    sampled: bool
    notes: tuple[Message, ...]


def choose_token(logits: Floats, temperature: float, rng: np.random.Generator) -> int:
    """The likeliest at temperature 0; otherwise a sample from softmax(logits / temperature)."""
    if temperature < 1e-4:
        return int(logits.argmax())
    return draw_token(softmax(logits, temperature), rng)


def writing_task(judge: Judge) -> Task:
    if "next" in judge.tasks:
        return "next"
    if "span" in judge.tasks:
        return "span"
    raise LabError("pretrained.cannot_generate", judge=judge.title)


@question(keep=512)
def generate(
    judge: Judge, text: str, tokens: int = 24, temperature: float = 0.0, seed: int = 0
) -> Generation:
    """At most `tokens` tokens. The same seed writes the same text."""
    Setting(1, 1, MOST_TOKENS).read("tokens", tokens)
    Setting(0.0, 0, 10).read("temperature", temperature)
    task = writing_task(judge)
    engine = judge.open(task)
    tokenizer, rng = engine.tokenizer, np.random.default_rng(seed)
    if task == "next":
        tokens = min(tokens, engine.limit // 2)
        encoded = tokenize(tokenizer, text, blanks=()).cut(engine.limit - tokens, keep_end=True)
        stream = engine.steps(engine.prompt(encoded.ids))
    else:
        tokens = min(tokens, engine.limit - 1)
        encoded = tokenize(tokenizer, text).cut(engine.limit - 2)
        stream = engine.steps(np.array([tokenizer.specials.bos]), source_of(engine, encoded))
    ids: list[int] = []
    steps: list[GeneratedToken] = []
    while len(ids) < tokens:
        logits = stream.send(ids[-1]) if ids else next(stream)
        known = np.where(np.arange(len(logits)) == tokenizer.specials.unknown, -np.inf, logits)
        if (chosen := choose_token(known, temperature, rng)) == tokenizer.specials.eos:
            break
        probabilities, token = softmax(logits), spelled(tokenizer, chosen)
        joined = bool(ids) and _one_word(tokenizer.decode(np.array([ids[-1], chosen])), token)
        best = guesses(tokenizer, probabilities, 3)
        steps.append(GeneratedToken(token, float(probabilities[chosen]), joined, best))
        ids.append(chosen)
    stopped = task == "span" and len(ids) == tokens
    notes = encoded.notes + ((Message("pretrained.stopped_early", limit=tokens),) * stopped)
    text = tokenizer.decode(np.array(ids, dtype=np.int64)).strip()
    return Generation(text, tuple(ids), tuple(steps), temperature >= 1e-4, notes)


def _one_word(both: str, second: str) -> bool:
    """Do two tokens, which decode to `both`, meet in the middle of an alphabetic word?"""
    join = both.removesuffix(second)[-1:] + second[:1]
    return len(join) == 2 and all(c.islower() or c.isupper() for c in join)
