"""One call from a task and a text to an answer: what ``ptm-lab predict`` does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ptm_core.errors import LabError, unknown_name
from ptm_core.inference.answers import Detected, Filled, PairVerdict
from ptm_core.inference.engine import TASKS, Task
from ptm_core.inference.filling import FILLERS, FILLING_TASKS
from ptm_core.inference.inputs import BLANKS, language_of
from ptm_core.inference.verdicts import classify_pair, find_replaced
from ptm_core.messages import Language, Message
from ptm_core.pretrained import files
from ptm_core.pretrained.judge import Judge, question
from ptm_core.pretrained.registry import find_judge, judges_for
from ptm_core.pretrained.reliability import unreadable
from ptm_core.settings import Setting
from ptm_core.text import MAX_CHARACTERS, find_sentences
from ptm_core.text.characters import is_blank


@dataclass(frozen=True)
class Prediction:
    task: Task
    judge: Judge
    answer: Filled | PairVerdict | Detected
    passed_over: Message | None = None
    """Why the best judge did not answer, if another did in its place."""
    unreadable: Message | None = None
    """Why the judge cannot read the text, if it cannot. Its numbers are then no verdict."""

    @property
    def reliable(self) -> bool:
        return self.unreadable is None

    @property
    def notes(self) -> tuple[Message, ...]:
        return tuple(filter(None, [self.unreadable, *self.answer.notes, self.passed_over]))

    def to_json(self) -> dict[str, Any]:
        """A line of ``ptm-lab predict --json``."""
        score = self.judge.score(self.task) if self.reliable else None
        answer = self.answer.to_json()
        if "verdict" in answer and not self.reliable:
            answer["verdict"] = None
        return {
            "task": self.task,
            "model": self.judge.model,
            "provenance": self.judge.provenance,
            "judge": self.judge.name,
            "held_out": score.value if score else None,
            "held_out_on": score.corpus if score else None,
            "reliable": self.reliable,
            **answer,
            "notes": [note.text() for note in self.notes],
        }


@dataclass(frozen=True)
class JudgeChoice:
    """A judge, and why the best one was passed over for it, if it was."""

    judge: Judge
    passed_over: Message | None = None

    def ask(self, task: Task, texts: tuple[str, ...], top: int) -> Prediction:
        answer: Filled | PairVerdict | Detected
        if task in FILLING_TASKS:
            answer = fill(self.judge, texts[0], task, top=top)
        elif task == "rtd":
            answer = detect(self.judge, texts[0])
        else:
            answer = judge_pair(self.judge, task, *texts)
        why_not = unreadable(self.judge, task, *texts)
        return Prediction(task, self.judge, answer, self.passed_over, why_not)


def predict(
    task: str,
    text: str,
    text_b: str | None = None,
    model: str | Judge | None = None,
    *,
    top: int = 5,
    download: bool = True,
) -> Prediction:
    """Ask a judge. `task` is mlm, next, span, nsp, sop or rtd; blanks are typed as ``[MASK]``.

    `model` is a judge's name, a hub name, a folder, or a head's or run's file. Without one, the
    text's language picks the best judge that can be had. A model that is not here is downloaded.
    """
    asked = read_task(task)
    texts = checked_texts(asked, text, text_b)
    Setting(5, 1, 100).read("top", top)
    if isinstance(model, Judge):
        return JudgeChoice(model).ask(asked, texts, top)
    fetch = files.download if download else None
    return choose_judge(asked, language_of(*texts), model, fetch).ask(asked, texts, top)


def filling_task(judge: Judge) -> Task:
    """The way that this judge fills a blank."""
    for task in FILLING_TASKS:
        if task in judge.tasks:
            return task
    raise LabError("pretrained.cannot_fill", judge=judge.title)


@question(keep=2048)
def fill(
    judge: Judge, text: str, task: Task | None = None, *, answer: str = "", top: int = 5
) -> Filled:
    """The `top` guesses for each blank of `text`, and the score of `answer` in the first."""
    task = task or filling_task(judge)
    return FILLERS[task](judge.open(task), text, answer, top)


@question(keep=2048)
def judge_pair(judge: Judge, task: Task, first: str, second: str) -> PairVerdict:
    """nsp: the probability that `second` came next. sop: that the two are in order."""
    return classify_pair(judge.open(task), task, first, second)


@question(keep=512)
def detect(judge: Judge, text: str) -> Detected:
    """For each token of `text`, the probability that it was replaced."""
    return find_replaced(judge.open("rtd"), text)


def read_task(name: str) -> Task:
    for task in TASKS:
        if task == name:
            return task
    raise unknown_name(Message("pretrained.kind.task"), name, TASKS)


def checked_texts(task: Task, text: str, text_b: str | None) -> tuple[str, ...]:
    """The one or two texts that `task` takes. A fault is found before anything is downloaded."""
    if (length := len(text) + len(text_b or "")) > MAX_CHARACTERS:
        raise LabError("pretrained.too_long", length=length, limit=MAX_CHARACTERS)
    if task in ("nsp", "sop"):
        texts = (
            [text, text_b] if text_b is not None else [text[a:b] for a, b in find_sentences(text)]
        )
        if len(texts) != 2 or any(map(is_blank, texts)):
            raise LabError("pretrained.two_texts")
        return tuple(texts)
    if text_b is not None:
        raise LabError("pretrained.one_text", task=task)
    if is_blank(text):
        raise LabError("pretrained.empty")
    if task in ("mlm", "span") and not BLANKS.search(text):
        raise LabError("pretrained.no_blank")
    if task == "rtd" and BLANKS.search(text):
        raise LabError("pretrained.no_mask_for_rtd")
    return (text,)


def choose_judge(
    task: Task,
    language: Language,
    model: str | None = None,
    fetch: Callable[[str], object] | None = None,
) -> JudgeChoice:
    """A judge that has passed its probes: `model`, or the best to be had. `fetch` downloads."""
    able = judges_for(task, language) if model is None else [find_judge(model, task, language)]
    try:
        return first_working(able, task, fetch)
    except LabError as fault:
        if model is not None:
            raise
        raise no_judge(task, language, str(fault)) from fault


def first_working(
    able: Sequence[Judge], task: Task, fetch: Callable[[str], object] | None = None
) -> JudgeChoice:
    """The first of `able` that loads and passes its probes. If none does, the first's fault."""
    faults: list[LabError] = []
    for judge in able:
        try:
            # Only the best is worth a download, unless it is a stand-in that needs another model.
            if fetch and (not faults or judge.provenance != "pretrained"):
                for name in judge.missing():
                    fetch(name)
            warm(judge, task)
        except LabError as fault:
            faults.append(fault)
        else:
            if not faults:
                return JudgeChoice(judge)
            why = str(faults[0]) if fetch else faults[0].message  # a visitor is told no path
            values = {"judge": judge.title, "best": able[0].title, "why": why}
            return JudgeChoice(judge, Message("pretrained.passed_over", **values))
    raise faults[0] if faults else LabError("pretrained.name_one")


def no_judge(task: Task, language: Language, why: Message | str) -> LabError:
    name, spoken = Message(f"pretrained.tasks.{task}"), Message(f"pretrained.languages.{language}")
    return LabError("pretrained.no_judge", task=name, language=spoken, why=why)


@question(keep=64)
def warm(judge: Judge, task: Task) -> None:
    """Load a judge and run its probes, so that its first answer is as quick as the rest."""
    judge.open(task)
