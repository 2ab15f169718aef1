"""What a run has measured so far: the data behind its curves."""

from dataclasses import dataclass, field

from ptm_core.messages import CORE, Message

Slots = tuple[tuple[tuple[str, float], ...], ...]
"""For each blank, the likeliest tokens with their probabilities, best first."""


@dataclass(frozen=True)
class Score:
    """Mean cross-entropy in nats, and the share of predictions whose best guess was right."""

    loss: float
    accuracy: float | None = None  # None where nothing is guessed, as in the cosine loss


@dataclass(frozen=True)
class Point:
    """One evaluation on held-out documents, and what had been spent by then."""

    step: int
    tokens: int
    flops: float
    seconds: float
    scores: dict[str, Score]
    guesses: Slots = ()

    @property
    def loss(self) -> float:
        """The unweighted sum of the heads' losses; a teacher's only while it has no student."""
        losses = {name: s.loss for name, s in self.scores.items() if s.accuracy is not None}
        teacher = losses.pop("teacher", 0.0)
        return sum(losses.values()) if losses else teacher


@dataclass(frozen=True)
class FewShot:
    """Accuracy on held-out prompts with `shots` solved examples before each."""

    shots: int
    accuracy: float
    chance: float


@dataclass(frozen=True)
class History:
    training: tuple[dict[str, float], ...] = ()
    """Each step's losses on its own batch, by name."""
    points: tuple[Point, ...] = ()
    """The first is the untrained model."""
    unigram: dict[str, Score] = field(default_factory=dict)
    """The score of ignoring the input and guessing by how common each token or class is."""
    few_shot: tuple[FewShot, ...] = ()


def loss_title(name: str) -> Message:
    """A loss's label."""
    key = f"training.losses.{name}"
    return Message(key if key in CORE else f"schemes.heads.{name}")
