"""A judge is a model that can be questioned, whether published, fitted or trained here.

A `Judge` holds no weights: it says what the model is, what it can answer and how well. It opens an
`Engine`, and all that deals with text is written once on top of that, in `ptm_core.inference`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce, wraps
from typing import Literal, ParamSpec, TypeVar

from ptm_core.inference.engine import Engine, Task
from ptm_core.messages import CORE, Language, Message
from ptm_core.pretrained.backend import Backend

P = ParamSpec("P")
T = TypeVar("T")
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
    backend: Backend = field(default=Backend(), kw_only=True, compare=False, repr=False)
    """A server gives its visitors copies of the judges that have its own queue and caches here."""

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


def question(keep: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Run a function of a judge on that judge's backend. Its arguments must be hashable.

    A backend that caches answers keeps this function's latest `keep`.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def ask(*args: P.args, **kwargs: P.kwargs) -> T:
            judges = (each for each in (*args, *kwargs.values()) if isinstance(each, Judge))
            backend = next((judge.backend for judge in judges), Backend())
            answer: T = backend.answer(partial(function, *args, **kwargs), keep)
            return answer

        return ask

    return decorate
