"""`ptm-lab experiment`: rerun one of the papers' comparisons."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from ptm_core.cli.output import ClusterOption, JsonFlag, WorkersOption, emit, err, out
from ptm_core.errors import LabError
from ptm_core.messages import CORE, Message

if TYPE_CHECKING:
    from ptm_core.experiments import Result

RECORDED_SEEDS = 3


def command(
    name: Annotated[str, typer.Argument(help="One of `ptm-lab list experiments`, or `all`.")],
    seeds: Annotated[int, typer.Option(help="How many seeds each arm is run on.")] = RECORDED_SEEDS,
    first_seed: Annotated[int, typer.Option(help="The others follow it.")] = 0,
    corpus: Annotated[
        str | None, typer.Option(help="A built-in corpus or a path.  [default: its own]")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep finished work here, and reuse it.")
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Replace the result that the app opens on.")
    ] = False,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Train and measure an experiment's arms, and judge the paper's claim."""
    from ptm_core.experiments import EXPERIMENTS, named, run_experiment
    from ptm_core.experiments.results import write_record
    from ptm_core.serving.scheduling import open_executor

    chosen = list(EXPERIMENTS.values()) if name == "all" else [named(name)]
    if record and (seeds, first_seed, corpus) != (RECORDED_SEEDS, 0, None):
        raise LabError("experiments.refused.record")
    with ExitStack() as stack:
        here = workers == 1 and cluster is None
        executor = None if here else stack.enter_context(open_executor(workers, cluster))
        if cache is None and len(chosen) > 1:  # so that experiments share their runs
            cache = Path(stack.enter_context(TemporaryDirectory()))
        for experiment in chosen:
            with _bar(experiment.name) as progress:
                given = (experiment, seeds, first_seed, corpus)
                result = run_experiment(*given, executor=executor, cache=cache, progress=progress)
            if as_json:
                emit(result.to_json())
            else:
                _report(result)
            if record:
                err.print(f"Recorded in {write_record(result)}", soft_wrap=True)


@contextmanager
def _bar(name: str) -> Iterator[Callable[[float], None]]:
    from rich.progress import Progress

    with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(name, total=1)
        yield lambda done: bar.update(task, completed=done)


def _report(result: "Result") -> None:
    from rich.table import Table

    from ptm_core.experiments.design import arm_title, metric_title, written

    experiment = result.experiment
    out.print(experiment.words("question").text(), style="bold")
    out.print(f"On {result.corpus}; the mean, then seeds {', '.join(map(str, result.seeds))}.")
    for metric in experiment.shown:
        table = Table(metric_title(metric).text(), "Mean", "Each seed", box=None)
        for arm, found in result.arms.items():
            if values := found.get(metric):
                each = "  ".join(written(metric, value) for value in values)
                table.add_row(arm_title(arm).text(), written(metric, fmean(values)), each)
        if table.row_count:
            out.print("", table)
    out.print()
    for finding in result.findings:
        out.print(f"{finding.title}: {finding.claim.words}. {finding.reason}")
    out.print(Message("experiments.rule").text(), style="dim")
    if experiment.words("departs").key in CORE:
        out.print(experiment.words("departs").text(), style="dim")
