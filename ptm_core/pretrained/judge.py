"""What a judge is, whether pretrained, fitted or just trained.

A `Judge` is a light card: who it is, what it can answer and how well. Its `Engine` turns token
ids into scores. Everything that deals with text is written once, on top of the engine.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import Literal

from ptm_core.inference.engine import Engine, Task
from ptm_core.messages import CORE, Language, Message

Provenance = Literal["pretrained", "fitted-head", "tiny"]

WEAK = 0.65
"""On a two-way task, a judge that scores less is little better than a guess."""


@dataclass(frozen=True)
class HeldOutScore:
    """How a judge did on documents that it was not fitted on.

    mlm, next, span: how often its first guess is a hidden word. nsp, sop: accuracy on balanced
    pairs. rtd: the area under the ROC curve over tokens, as only a few are replaced.
    """

    task: Task
    value: float
    examples: int
    corpus: str

    @property
    def weak(self) -> bool:
        return self.task in ("nsp", "sop", "rtd") and self.value < WEAK

    @property
    def text(self) -> Message | str:
        """The corpora in words. One that is not ours goes by its file's name."""
        keys = ((n, f"pretrained.corpora.{n.rsplit('.', 1)[0]}") for n in self.corpus.split(", "))
        names = (Message(key) if key in CORE else name for name, key in keys)
        return reduce(lambda a, b: Message("pretrained.both", first=a, second=b), names)

    @property
    def message(self) -> Message:
        """The figure, and the text that it was measured on."""
        key = "pretrained.score.auc" if self.task == "rtd" else "pretrained.score.accuracy"
        said = Message(key, value=self.value, text=self.text)
        return Message("pretrained.score.weak", score=said) if self.weak else said


@dataclass(frozen=True)
class Judge(ABC):
    """A model that can be questioned. Answers are cached by judge, so keep its fields light."""

    name: str
    title: str | Message
    model: str
    """What it runs: a hub name, a folder or a run."""
    language: Language
    tasks: tuple[Task, ...]
    provenance: Provenance = "pretrained"
    note: Message | None = None
    """What a reader must know before believing it."""

    @abstractmethod
    def open(self, task: Task) -> Engine:
        """Its engine, loaded and checked for `task`, or a `LabError` that says why not."""

    def missing(self) -> tuple[str, ...]:
        """The hub models that must be downloaded first."""
        return ()

    def ready(self) -> bool:
        return not self.missing()

    @property
    def unknown_share(self) -> float:
        """The share of a text's words that may be unknown to it, and its answer still count."""
        return 0.2

    def score(self, task: Task) -> HeldOutScore | None:
        """None if it has not been measured."""
        return None

    def everyday_score(self, task: Task) -> HeldOutScore | None:
        """An order judge's figure on pairs in which the second sentence leans on the first."""
        return None

    def credentials(self, task: Task) -> Message:
        """Its provenance and its held-out figure, in a few words."""
        score, everyday = self.score(task), self.everyday_score(task)
        said = score.message if score else Message("pretrained.score.none")
        if everyday:
            said = Message("pretrained.score.two", everyday=everyday.message, any=said)
        return Message(
            "pretrained.credentials",
            provenance=Message(f"pretrained.provenance.{self.provenance}"),
            score=said,
        )
