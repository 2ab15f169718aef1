"""Run an experiment from start to finish."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ptm_core.experiments.cache import Cache
from ptm_core.experiments.design import Experiment
from ptm_core.experiments.results import Result, gather
from ptm_core.experiments.table import named
from ptm_core.experiments.trials import Trial, advance, plan
from ptm_core.recipes import Settings
from ptm_core.serving.scheduling import Workers, sliced
from ptm_core.settings import Setting
from ptm_core.training import source_of
from ptm_core.training.runs.source import CorpusLike

MAX_SEEDS = 20
SLICE_SECONDS = 4.0


def seed_range(first: int, count: int) -> range:
    count = int(Setting(3, 1, MAX_SEEDS).read("seeds", count))
    last = Settings.settings()["seed"].high - count + 1
    first = int(Setting(0, 0, last).read("first_seed", first))
    return range(first, first + count)


def run_experiment(
    experiment: str | Experiment,
    seeds: int = 3,
    first_seed: int = 0,
    corpus: CorpusLike | None = None,
    *,
    executor: Workers | None = None,
    cache: str | Path | None = None,
    progress: Callable[[float], None] | None = None,
) -> Result:
    """Train and measure every arm on every seed: ``run_experiment("leak").verdict``.

    corpus: in place of the experiment's own.
    executor: from `ptm_core.serving.scheduling.open_executor`; with none, it runs here.
    cache: a folder that keeps finished work for other experiments and later calls.
    progress: is called with the share that is done.
    """
    chosen = experiment if isinstance(experiment, Experiment) else named(experiment)
    numbers = seed_range(first_seed, seeds)
    source = source_of(chosen.corpus if corpus is None else corpus).pinned()
    trials = plan(chosen, numbers, source)
    folder = None if cache is None else Cache(Path(cache))
    trials = [folder.recalled(trial) for trial in trials] if folder else trials
    for index, trial in _slices(list(trials), executor):
        trials[index] = trial
        if folder:
            folder.keep(trial)
        if progress:
            progress(sum(each.progress for each in trials) / len(trials))
    return gather(chosen, numbers, trials)


def _slices(trials: list[Trial], executor: Workers | None) -> Iterator[tuple[int, Trial]]:
    if executor is not None:
        yield from sliced(executor, advance, trials, SLICE_SECONDS)
        return
    for index, trial in enumerate(trials):
        while not trial.finished:
            trial = advance(trial, SLICE_SECONDS)
            yield index, trial
