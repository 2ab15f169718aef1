"""What the scheduler runs: immutable values, which a worker advances by one slice at a time."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

from ptm_core.recipes import configure
from ptm_core.serving.scheduling.limits import parameters_trained
from ptm_core.training.runs.api import advance
from ptm_core.training.runs.state import State, start

BYTES_A_PARAMETER = 12  # the weight and Adam's two moments
BYTES_A_STEP = 300  # its losses, in the history


class Advancing(Protocol):
    @property
    def finished(self) -> bool: ...

    @property
    def progress(self) -> float: ...


class Work(ABC):
    """Immutable and picklable. Running the same slice twice gives the same result."""

    value: Any
    """What the visitor is shown."""

    @abstractmethod
    def advanced(self, seconds: float) -> Self:
        """After about `seconds` of work."""

    @property
    def finished(self) -> bool:
        return bool(self.value.finished)

    @property
    def progress(self) -> float:
        return float(self.value.progress)

    @property
    def resting(self) -> bool:
        """Has it gone as far as it was asked to, for now?"""
        return self.finished

    @property
    def key(self) -> Hashable | None:
        """Work with equal keys is computed once, whoever asks. None: this is private."""
        return None

    def onward(self) -> Self:
        """The same work without its stopping point."""
        return self

    @cached_property
    def size(self) -> int:
        """The bytes that keeping it takes."""
        return len(pickle.dumps(self))


@dataclass(frozen=True)
class Training(Work):
    value: State
    until_step: int | None = None

    def advanced(self, seconds: float) -> Self:
        state = self.value
        # The first slice only evaluates, so that the curve begins at once. Packing a large
        # model takes a while, so it gets longer slices.
        deadline = seconds + state.parameters / 2e6 if state.weights else 0
        return replace(self, value=advance(state, self.until_step, deadline))

    @property
    def progress(self) -> float:
        return self.value.step / self.value.settings.steps

    @property
    def resting(self) -> bool:
        return self.finished or (self.until_step is not None and self.value.step >= self.until_step)

    @property
    def key(self) -> Hashable | None:
        """A new run on a built-in corpus. The watched sentence is shared only with its typists."""
        state = self.value
        public = state.corpus.builtin and not state.weights and self.until_step is None
        return (state.settings, state.corpus, state.watch) if public else None

    def onward(self) -> Self:
        return replace(self, until_step=None)

    @cached_property
    def size(self) -> int:
        """Its size when finished, so that an admitted run never outgrows the limits."""
        state, settings = self.value, self.value.settings
        tensors = len(state.weights) + len(state.optimizer)
        return (
            (tensors or BYTES_A_PARAMETER * parameters_trained(settings))
            + BYTES_A_STEP * settings.steps
            + len(state.tokenizer)
            + len(state.corpus.packed)
        )


@dataclass(frozen=True)
class Stepwise(Work):
    """Any `Advancing` value, with the function that takes it through one slice."""

    advance: Callable[[Any, float], Any]
    value: Any
    shared: bool = False

    def advanced(self, seconds: float) -> Self:
        return replace(self, value=self.advance(self.value, seconds))

    @property
    def key(self) -> Hashable | None:
        return (self.advance, self.value) if self.shared else None


@dataclass(frozen=True)
class Call(Work):
    """A function too short to slice. Its arguments are dropped once it has a result."""

    function: Callable[[], Any] | None
    value: Any = None

    def advanced(self, seconds: float) -> Self:
        return replace(self, function=None, value=self.function()) if self.function else self

    @property
    def finished(self) -> bool:
        return self.function is None

    @property
    def progress(self) -> float:
        return float(self.finished)


def run_slice(work: Work, seconds: float) -> Work:
    """In a worker. The size is worked out here too, to spare the server."""
    further = work.advanced(seconds)
    further.size  # noqa: B018
    return further


def warm_worker() -> None:
    """Load torch, and learn the vocabularies that most runs use."""
    for corpus in ("stories-en", "stories-zh"):
        advance(start(configure("bert"), corpus), 1)
