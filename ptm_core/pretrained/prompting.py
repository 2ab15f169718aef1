"""Learning in context: the prompt shows the task, and no weight changes (Brown et al. 2020)."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import softmax
from ptm_core.inference.decoding import Unfinished, decode
from ptm_core.inference.engine import Floats
from ptm_core.inference.inputs import encode_after, language_of, spelled
from ptm_core.pretrained.judge import Judge, question
from ptm_core.text.tokenizer import Tokenizer

LONGEST_ITEM = 80
EXTRA_TOKENS = 4
"""How far a reply is followed beyond the token at which it leaves the answer."""
_WORD = re.compile(r"\w+(?:[-'’]\w+|(?<=\d)[.,]\d+)*|\S")  # such as "it's", "1.5" or one sign
_UNFINISHED = re.compile(r"[-'’]?|(?<=\d)[.,]")  # after a word, what does not yet end it

Item = tuple[str, str]  # a question and its answer


@dataclass(frozen=True)
class PromptTask:
    """`template` holds one ``{}`` for the question; the answer follows it directly."""

    description: str
    template: str
    examples: tuple[Item, ...]
    tests: tuple[Item, ...]
    space: str = " "
    end: str = "\n"

    def lead(self, shots: int, seed: int) -> str:
        """The description and `shots` solved examples. More shots only add to fewer."""
        order = np.random.default_rng(seed).permutation(len(self.examples))[:shots].tolist()
        solved = (self.examples[i] for i in order)
        lines = [self.template.format(asked) + self.space + answer for asked, answer in solved]
        return "".join(line + self.end for line in filter(None, [self.description, *lines]))


def _task(description: str, template: str, items: str) -> PromptTask:
    pairs = [item.strip().partition("=")[::2] for item in items.split(",")]
    return PromptTask(description, template, tuple(pairs[:8]), tuple(pairs[8:]))


PROMPT_TASKS = {
    "capitals": _task(
        "Name the capital of each country.",
        "{}:",
        "France=Paris, Japan=Tokyo, Egypt=Cairo, Italy=Rome, Russia=Moscow, Greece=Athens,"
        "Iraq=Baghdad, Sweden=Stockholm, Germany=Berlin, Spain=Madrid, China=Beijing, Iran=Tehran,"
        "Austria=Vienna, Ireland=Dublin, Poland=Warsaw, Norway=Oslo, Thailand=Bangkok,"
        "Belgium=Brussels, Denmark=Copenhagen, Cuba=Havana",
    ),
    "opposites": _task(
        "Give the opposite of each word.",
        "The opposite of {} is",
        "hot=cold, up=down, rich=poor, day=night, fast=slow, open=closed, early=late, wet=dry,"
        "good=bad, black=white, strong=weak, high=low, true=false, left=right, war=peace,"
        "inside=outside, love=hate, long=short, north=south, first=last",
    ),
    "past": _task(
        "Put each verb in the past tense.",
        "{} ->",
        "go=went, eat=ate, walk=walked, see=saw, take=took, play=played, write=wrote, buy=bought,"
        "run=ran, give=gave, speak=spoke, jump=jumped, think=thought, drive=drove, make=made,"
        "find=found, sing=sang, teach=taught, open=opened, fall=fell",
    ),
    "sums": _task(
        "Add the two numbers.",
        "{} =",
        "2 + 3=5, 7 + 6=13, 4 + 4=8, 9 + 2=11, 1 + 5=6, 8 + 7=15, 3 + 6=9, 5 + 7=12,"
        "3 + 4=7, 6 + 8=14, 2 + 2=4, 9 + 7=16, 5 + 3=8, 4 + 6=10, 8 + 3=11, 7 + 2=9,"
        "6 + 6=12, 1 + 2=3, 9 + 9=18, 4 + 9=13",
    ),
}


def own_task(lines: str) -> PromptTask:
    """Lines of ``question = answer``. The last half, up to twelve, are the tests."""
    items = []
    for line in filter(str.strip, lines.replace("＝", "=").splitlines()):
        asked, _, answer = (part.strip() for part in line.rpartition("="))
        if not asked or not answer or len(line) > LONGEST_ITEM:
            raise LabError("pretrained.bad_item", line=line[:60], limit=LONGEST_ITEM)
        items.append((asked, answer))
    if len(items) < 2:
        raise LabError("pretrained.few_items")
    tests = min((len(items) + 1) // 2, 12)
    # Chinese vocabularies have no line break, and no space ends a Chinese word.
    end = "；\n" if language_of(lines) == "zh" else "\n"
    return PromptTask("", "{} ->", tuple(items[:-tests]), tuple(items[-tests:]), end=end)


@dataclass(frozen=True)
class Attempt:
    asked: str
    answer: str
    wrote: str
    """Its greedy reply, as far as the end of as many words as the answer has."""
    p: float  # of the whole answer
    correct: bool


@dataclass(frozen=True)
class Exam:
    shots: int
    attempts: tuple[Attempt, ...]

    @property
    def accuracy(self) -> float:
        return sum(attempt.correct for attempt in self.attempts) / len(self.attempts)


@question(keep=512)
def few_shot(
    judge: Judge, task: PromptTask, shots: int, seed: int = 0, *, whole: bool = True
) -> Exam:
    """Every test question after the same examples. Right means that greedy decoding writes it.

    Unless `whole`, a reply is cut short once it is wrong, which is quicker and scores the same.
    """
    engine = judge.open("next")
    tokenizer, lead = engine.tokenizer, task.lead(shots, seed)
    prefix = engine.prompt(tokenizer.encode(lead)[0])
    asked = [task.template.format(question) for question, _ in task.tests]
    questions = [encode_after(tokenizer, lead[-20:], text)[0] for text in asked]
    answers = [
        encode_after(tokenizer, text, task.space + answer)[0]
        for text, (_, answer) in zip(asked, task.tests, strict=True)
    ]
    if not all(map(len, answers)):
        raise LabError("pretrained.empty")
    solved = [np.append(*both) for both in zip(questions, answers, strict=True)]
    extra = min(engine.limit - len(prefix) - max(map(len, solved)), EXTRA_TOKENS)
    if extra < 0:
        raise LabError("pretrained.prompt_too_long", shots=shots)

    # One pass over the true answers gives their probabilities, and each greedy reply up to the
    # first token that leaves its answer.
    chances, replies = [], []
    for ids, logits in zip(answers, engine.following(prefix, solved), strict=True):
        rows = softmax(logits[-len(ids) - 1 :])
        best = rows.argmax(-1)
        chances.append(float(rows[np.arange(len(ids)), ids].prod()))
        replies.append(best[: int(np.cumprod(best[:-1] == ids).sum()) + 1].tolist())
    wanted = [tokenizer.decode(ids).strip() for ids in answers]

    def next_logits(more: Unfinished) -> list[Floats]:
        endings = [np.array([*questions[k], *replies[k], *ids]) for k, ids in more.items()]
        return [logits[-1] for logits in engine.following(prefix, endings)]

    def enough(k: int, more: list[int]) -> bool:
        text, ended = _first_words(tokenizer, [*replies[k], *more], wanted[k])
        return ended or not (whole or wanted[k].startswith(text))

    endings = decode(next_logits, extra, rows=len(replies), enough=enough)
    attempts = []
    for k, item in enumerate(task.tests):
        wrote = _first_words(tokenizer, replies[k] + endings[k], wanted[k])[0]
        wrote = wrote or spelled(tokenizer, replies[k][0])
        right = wrote == wanted[k] and tokenizer.specials.unknown not in answers[k]
        attempts.append(Attempt(*item, wrote, chances[k], right))
    return Exam(shots, tuple(attempts))


def _first_words(tokenizer: Tokenizer, reply: list[int], answer: str) -> tuple[str, bool]:
    """As many words of the reply's first line as `answer` has, and whether they are complete."""
    ids = list(takewhile(tokenizer.specials.eos.__ne__, reply))
    line, broken, _ = tokenizer.decode(np.array(ids, dtype=np.int64)).lstrip(" ").partition("\n")
    ends = [word.end() for word in _WORD.finditer(line)]
    count = len(_WORD.findall(answer))
    text = line[: ends[count - 1]] if 0 < count <= len(ends) else line.strip()
    may_go_on = len(ends) < count or _UNFINISHED.fullmatch(line, len(text))
    return text, bool(broken) or len(ids) < len(reply) or not may_go_on
