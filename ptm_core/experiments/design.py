"""An experiment as data: arms that differ in one thing, what is measured, and what is expected."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from ptm_core.messages import Message
from ptm_core.recipes import Settings, configure
from ptm_core.settings import Value
from ptm_core.training import State

Curve = list[tuple[float, float]]

LOWER_IS_BETTER = ("perplexity", "entity_loss", "reference_loss")
AMOUNTS = ("parameters", "gigaflops", "tokens")
"""Metrics that are costs. All but these and `LOWER_IS_BETTER` are shares, from 0 to 1."""


@dataclass(frozen=True)
class Measurement:
    """What was measured on one trained run."""

    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Measure(ABC):
    """Computes metrics from a trained run. Two equal measures of one run are computed once."""

    needs_stories: ClassVar[bool] = False
    """Whether it asks for labels or facts that only the story corpora have."""

    @abstractmethod
    def __call__(self, state: State) -> Measurement: ...

    def to_json(self) -> dict[str, Any]:
        return {"measure": type(self).__name__, **asdict(self)}


@dataclass(frozen=True)
class Arm:
    """One side of a comparison: a pretraining run, and the measures taken of it."""

    name: str
    recipe: str
    changes: Mapping[str, Value] = field(hash=False)
    measures: tuple[Measure, ...]

    def settings(self, seed: int = 0) -> Settings:
        return configure(self.recipe, **self.changes, seed=seed)

    def to_json(self) -> dict[str, Any]:
        """All that its results depend on. The digest covers defaults that it does not name."""
        described = {
            "recipe": self.recipe,
            "changes": dict(self.changes),
            "digest": digest(self.settings().to_json()),
            "measures": [measure.to_json() for measure in self.measures],
        }
        as_saved: dict[str, Any] = json.loads(json.dumps(described))
        return as_saved


@dataclass(frozen=True)
class Claim:
    """The arm `better` is expected to beat the arm `worse` on `metric`."""

    metric: str
    better: str
    worse: str

    @property
    def words(self) -> Message:
        better, worse = arm_title(self.better), arm_title(self.worse)
        metric = metric_title(self.metric)
        return Message("experiments.expected", better=better, worse=worse, metric=metric)


@dataclass(frozen=True)
class PaperTable:
    """Figures as a paper prints them. A row is named by its key under ``experiments.arms``."""

    paper: str
    table: str
    columns: tuple[str, ...]  # names of benchmarks, or keys under ``experiments.columns``
    rows: Mapping[str, tuple[float | None, ...]] = field(hash=False)
    decimals: int = 1


@dataclass(frozen=True)
class Experiment:
    """The first of its claims decides its verdict."""

    name: str
    arms: tuple[Arm, ...]
    claims: tuple[Claim, ...]
    shown: tuple[str, ...]
    """The metrics worth a chart."""
    tables: tuple[PaperTable, ...] = ()
    chance: Mapping[str, float] = field(default_factory=dict, hash=False)
    corpus: str = "stories-en"
    abridged: bool = False
    """Whether it trains on the stories cut to three sentences: see `abridging`."""

    @property
    def takes_own_corpus(self) -> bool:
        """Whether the measures that need no stories are enough to judge a claim."""
        return any(claim.metric in ANY_TEXT for claim in self.claims)

    def words(self, part: str) -> Message:
        """Its title, question, claim, setup or scale; some have `built` and `departs` too."""
        return Message(f"experiments.{self.name}.{part}")


ANY_TEXT = ("perplexity", "nsp_accuracy", "sop_accuracy", "next_accuracy")
"""The metrics that any corpus can give."""


def arm_title(name: str) -> Message:
    return Message(f"experiments.arms.{name}")


def metric_title(name: str) -> Message:
    return Message(f"experiments.metrics.{name}")


def is_share(metric: str) -> bool:
    return metric not in (*LOWER_IS_BETTER, *AMOUNTS)


def written(metric: str, value: float) -> str:
    if is_share(metric):
        return f"{value:.1%}"
    return f"{value:,.0f}" if metric in AMOUNTS else f"{value:.2f}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
