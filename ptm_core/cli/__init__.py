"""The `ptm-lab` command."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from ptm_core.cli import commands
from ptm_core.errors import LabError


def _application() -> typer.Typer:
    application = typer.Typer(
        help="See, question and train pretraining objectives. With no command, opens the app.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    application.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        application.command(module.name.replace("_", "-"))(command)
    return application


def _refuse(reason: str) -> NoReturn:
    print(f"ptm-lab: {reason}", file=sys.stderr)
    raise SystemExit(2)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Bad input exits 2 with its cause and remedy, and no traceback."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--help"):
        arguments.insert(0, "serve")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows cannot hold Chinese otherwise
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = _application()(arguments, prog_name="ptm-lab", standalone_mode=False)
    except LabError as error:
        _refuse(str(error))
    except typer.Abort:
        status = 130
    except typer.TyperException as error:
        _refuse(f"{error.format_message()}\nAdd --help to see what the command takes.")
    except BrokenPipeError:  # as in `ptm-lab ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    if status:
        raise SystemExit(status)
