"""The papers' comparisons, small enough to rerun in minutes.

Read in this order: `design` (what an experiment is), `table` (all of them), `measures`, `trials`,
`verdict`. Importing this package loads no torch.
"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ptm_core.errors import unknown_name
from ptm_core.experiments.design import Arm, Claim, Experiment, PaperTable
from ptm_core.experiments.results import Result, read_record
from ptm_core.experiments.table import EXPERIMENTS
from ptm_core.experiments.verdict import Finding
from ptm_core.messages import Message

if TYPE_CHECKING:
    from ptm_core.serving.scheduling import Workers
    from ptm_core.training.runs.source import CorpusLike

__all__ = [
    "EXPERIMENTS",
    "Arm",
    "Claim",
    "Experiment",
    "Finding",
    "PaperTable",
    "Result",
    "named",
    "recorded",
    "run_experiment",
]


def run_experiment(
    experiment: str | Experiment,
    seeds: int = 3,
    first_seed: int = 0,
    corpus: "CorpusLike | None" = None,
    *,
    executor: "Workers | None" = None,
    cache: str | Path | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Train and measure every arm on every seed: ``run_experiment("leak").verdict``.

    corpus: in place of the experiment's own.
    executor: from `ptm_core.serving.scheduling.open_executor`; with none, it runs here.
    cache: a folder that keeps finished work for other experiments and later calls.
    progress: is called with the share that is done.
    """
    from ptm_core.experiments import running

    chosen = experiment if isinstance(experiment, Experiment) else named(experiment)
    numbers = running.seed_range(first_seed, seeds)
    text = chosen.corpus if corpus is None else corpus
    return running.run(chosen, numbers, text, executor, cache, progress)


def recorded(name: str) -> Result | None:
    """The result that ships with the lab, made by ``ptm-lab experiment NAME --record``."""
    return read_record(named(name))


def named(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise unknown_name(Message("experiments.kind"), name, EXPERIMENTS)
    return EXPERIMENTS[name]
