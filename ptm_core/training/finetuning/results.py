"""What fine-tuning gives back: plain data that can leave a worker process."""

from dataclasses import dataclass, field
from statistics import fmean

from ptm_core.corpora import Labelled, Mark
from ptm_core.corpora.corpus import Shape
from ptm_core.messages import Message
from ptm_core.training.finetuning.settings import FineTuning


@dataclass(frozen=True)
class HeldOutAnswer:
    """A held-out example, and the answer given to it."""

    example: Labelled
    expected: str
    predicted: str
    marks: tuple[Mark, ...]
    """The stretches predicted, in tagging and question answering."""
    right: bool


@dataclass(frozen=True)
class Outcome:
    """The held-out result on one task."""

    shape: Shape
    curve: tuple[tuple[int, float], ...]
    """Steps and scores. At step 0 the head is untrained."""
    baseline: float
    """The same score for a rule that only counts the training labels."""
    examples: int
    held_out: int
    predictions: tuple[HeldOutAnswer, ...] = field(repr=False)

    @property
    def score(self) -> float:
        return self.curve[-1][1]

    @property
    def metric(self) -> Message:
        return Message(f"finetuning.metrics.{self._scored_as}")

    @property
    def baseline_title(self) -> Message:
        return Message(f"finetuning.baselines.{self._scored_as}")

    @property
    def _scored_as(self) -> str:
        return self.shape if self.shape in ("tagging", "qa") else "class"


@dataclass(frozen=True)
class Tuned:
    """Made by `finetune`."""

    settings: FineTuning
    outcomes: tuple[Outcome, ...]
    training: tuple[float, ...] = field(repr=False)
    """The task's loss at each step, without the auxiliary one."""
    mix: tuple[float, ...]
    """The learned weights of the input and of each layer, if layers were mixed."""
    trained_parameters: int
    parameters: int
    notes: tuple[Message, ...]

    @property
    def score(self) -> float:
        return fmean(outcome.score for outcome in self.outcomes)

    def python(self, run: str = "run", task: str | None = None) -> str:
        """The Python that repeats this. `task` is an expression for the user's own examples."""
        task = task or repr(self.outcomes[0].shape if len(self.outcomes) == 1 else "all")
        plain = FineTuning().values()
        changes = [f"{k}={v!r}" for k, v in self.settings.values().items() if v != plain[k]]
        call = f"finetune({', '.join([run, task, *changes])})"
        return f"from ptm_core.training.finetuning import finetune\n\ntuned = {call}"
