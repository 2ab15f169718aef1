"""A run as a value. It holds plain data and bytes, so it can go to any process and come back."""

import hashlib
import shlex
from dataclasses import dataclass, field, replace
from typing import Any

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.recipes import Settings
from ptm_core.settings import Setting
from ptm_core.text.characters import well_formed
from ptm_core.training.history import History
from ptm_core.training.runs.source import CorpusLike, Source, source_of

DEFAULT_CORPUS = "stories-en"
MAX_WATCHED = 500
OVERFIT = 1.1
"""A final held-out loss this many times the best one is called overfitting."""


@dataclass(frozen=True, kw_only=True)
class Progress:
    """The part of a state that a run file holds as JSON."""

    step: int = 0
    tokens: int = 0
    """How many training has read, without padding."""
    flops: float = 0.0
    """Approximate; a generator's and a teacher's are counted."""
    train_seconds: float = 0.0
    """Making batches and taking steps, but not preparing or evaluating."""
    parameters: int = 0
    """Of the model that is kept: not a generator's or a teacher's."""
    trained: tuple[str, ...] = ()
    """The heads that have had a step."""
    left_out: tuple[str, ...] = ()
    """The tasks that the corpus has no material for."""
    watch: str = ""
    """A sentence that the model guesses on at each evaluation."""
    unknown_share: float = 0.0
    """Of the training text's tokens: those that the vocabulary had no room for."""
    history: History = field(default_factory=History, repr=False)


@dataclass(frozen=True, kw_only=True)
class State(Progress):
    """Everything that the next step depends on. The bytes are empty until the first `advance`."""

    settings: Settings
    corpus: Source
    tokenizer: str = field(default="", repr=False)  # JSON
    weights: bytes = field(default=b"", repr=False)  # safetensors
    optimizer: bytes = field(default=b"", repr=False)  # safetensors: moments, and segment memory

    def __post_init__(self) -> None:
        if len(self.watch) > MAX_WATCHED:
            raise LabError("text.too_long", length=len(self.watch), limit=MAX_WATCHED)
        object.__setattr__(self, "watch", well_formed(self.watch))

    @property
    def finished(self) -> bool:
        return self.step >= self.settings.steps

    @property
    def weights_sha256(self) -> str:
        return hashlib.sha256(self.weights).hexdigest()

    @property
    def notes(self) -> tuple[Message, ...]:
        """Warnings to show with the result, such as a task left out or overfitting."""
        notes = [Message(f"training.left_out.{task}") for task in self.left_out]
        notes += [Message("training.idle", name=name) for name in self.settings.idle()]
        if self.unknown_share:
            size, share = self.settings.max_vocab, max(self.unknown_share, 1e-4)
            notes.append(Message("training.small_vocabulary", size=size, share=share))
        points = self.history.points
        if self.finished and self.settings.shots and not self.history.few_shot:
            notes.append(Message("training.no_prompts"))
        if self.finished and points:
            alike = (p for p in points if p.scores.keys() == points[-1].scores.keys())
            best = min(alike, key=lambda point: point.loss)
            if points[-1].loss > OVERFIT * best.loss:
                key = "training.overfitted" if best.step else "training.got_worse"
                notes.append(Message(key, step=best.step))
        return tuple(notes)

    def summary(self) -> dict[str, Any]:
        """The last line of ``ptm-lab train --json``."""
        first, last = self.begun().history.points[0], self.history.points[-1]
        return {
            "recipe": self.settings.recipe,
            "steps": self.step,
            "parameters": self.parameters,
            "tokens": self.tokens,
            "train_seconds": round(self.train_seconds, 3),
            "initial_loss": first.loss,
            "final_loss": last.loss,
            "weights_sha256": self.weights_sha256,
            "finished": self.finished,
            "corpus": self.corpus.name,
            "flops": self.flops,
            "losses": {
                name: {
                    "initial": vars(first.scores[name]) if name in first.scores else None,
                    "final": vars(score),
                    "unigram": vars(base) if (base := self.history.unigram.get(name)) else None,
                }
                for name, score in last.scores.items()
            },
            "few_shot": [vars(result) for result in self.history.few_shot],
            "notes": [note.text() for note in self.notes],
        }

    def command(self) -> str:
        """The shell command that repeats this run."""
        words = ["ptm-lab", "train", self.settings.recipe, "--corpus", self.corpus.name]
        words += [f"--{name}={value}" for name, value in self.corpus.overrides]
        for name, value in self.settings.changes().items():
            text = str(value).lower() if isinstance(value, bool) else str(value)
            own_flag = name in ("steps", "seed")
            words += [f"--{name}", text] if own_flag else ["--set", f"{name}={text}"]
        return shlex.join(words)

    def python(self) -> str:
        """The Python that repeats this run."""
        (imports, corpus), recipe = self.corpus.python(), self.settings.recipe
        given = "".join(f", {name}={value!r}" for name, value in self.settings.changes().items())
        call = f"ptm_core.train({recipe!r}, corpus={corpus}{given})"
        return f"import ptm_core\n{imports}\nrun = {call}"

    def begun(self) -> "State":
        """This state, or an error if it has no weights yet."""
        if not self.weights:
            raise LabError("training.not_begun")
        return self

    def for_use(self, *, half: bool = False) -> "State":
        """A small copy to question and share, with no optimiser and none of the user's documents.

        It cannot be trained further. `half` rounds the weights to 16 bits.
        """
        from safetensors import numpy as tensors

        weights = self.begun().weights
        if half:
            weights = tensors.save(
                {k: v.astype("float16") for k, v in tensors.load(weights).items()}
            )
        return replace(
            self,
            weights=weights,
            optimizer=b"",
            corpus=replace(self.corpus, packed=b""),
            history=replace(self.history, training=()),
        )


def start(settings: Settings, corpus: CorpusLike = DEFAULT_CORPUS, watch: str = "") -> State:
    """A run that has not begun. The slow work is left to the first `advance`."""
    return State(settings=settings, corpus=source_of(corpus), watch=watch)


def extend(state: State, more_steps: int) -> State:
    """Add a phase to a run: the learning rate rises and falls again over `more_steps`."""
    settings = state.settings
    more = Setting(1, 1, Settings.settings()["steps"].high).read("steps", more_steps)
    legs = ",".join(filter(None, (settings.legs, str(settings.steps))))
    longer = settings.configured({"steps": settings.steps + int(more), "legs": legs})
    return replace(state, settings=longer)
