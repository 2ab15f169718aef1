"""What all commands share: `--json`, `--set`, and where output goes."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

from ptm_core.errors import LabError
from ptm_core.serving.hosting import MOST_WORKERS

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON only, one object a line.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; may be repeated."),
]
SvgOption = Annotated[
    Path | None, typer.Option("--svg", metavar="F", help="Also save the figure as SVG.")
]
WorkersOption = Annotated[
    int | None,
    typer.Option(
        min=1, max=MOST_WORKERS, help="Training processes.  [default: one a core, at most 4]"
    ),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Train on the Dask scheduler at this address."),
]

# Markup and emoji codes are off, so that users' text is printed as it is.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def emit(record: Mapping[str, object]) -> None:
    """One line of JSON on standard output."""
    sys.stdout.write(json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n")
    sys.stdout.flush()


def read_settings(pairs: list[str] | None) -> dict[str, str]:
    """The values of `--set`, by key."""
    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise LabError("errors.not_key_value", value=pair[:80])
        settings[key.strip()] = value.strip()
    return settings


def check_apart(target: Path | None, source: str | Path | None) -> None:
    """Refuse to write a result over the file that it is made from."""
    if target and source:
        with suppress(OSError):  # a file that is not there cannot be lost
            if target.samefile(os.path.expanduser(source)):  # noqa: PTH111 (as corpora are read)
                raise LabError("errors.overwrites_input", path=str(target))


@contextmanager
def download_bar(name: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for (bytes done, bytes in all). Shows nothing until it is first called."""
    label = TextColumn("Fetching {task.description}", markup=False)
    bar = Progress(label, BarColumn(), DownloadColumn(), console=err)
    task = bar.add_task(name, total=None)

    def advance(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total or None)
        bar.live.transient = not total  # a download that never began leaves no line

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
