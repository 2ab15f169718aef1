"""Run an experiment from start to finish."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ptm_core.experiments.cache import Cache
from ptm_core.experiments.design import Experiment
from ptm_core.experiments.results import Result, gather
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


def run(
    experiment: Experiment,
    seeds: Sequence[int],
    corpus: CorpusLike,
    executor: Workers | None,
    cache: str | Path | None,
    progress: Callable[[float], None] | None,
) -> Result:
    trials = plan(experiment, seeds, source_of(corpus).pinned())
    folder = None if cache is None else Cache(Path(cache))
    trials = [folder.recalled(trial) for trial in trials] if folder else trials
    for index, trial in _slices(list(trials), executor):
        trials[index] = trial
        if folder:
            folder.keep(trial)
        if progress:
            progress(sum(each.progress for each in trials) / len(trials))
    return gather(experiment, seeds, trials)


def _slices(trials: list[Trial], executor: Workers | None) -> Iterator[tuple[int, Trial]]:
    if executor is not None:
        yield from sliced(executor, advance, trials, SLICE_SECONDS)
        return
    for index, trial in enumerate(trials):
        while not trial.finished:
            trial = advance(trial, SLICE_SECONDS)
            yield index, trial
