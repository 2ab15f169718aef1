"""``ptm-lab doctor``: what is ready, what is missing, and the remedy."""

from typing import Annotated

import typer

from ptm_core.cli.output import JsonFlag, emit, out

_STYLES = {"ready": "green", "missing": "yellow", "broken": "red"}


def command(
    probe: Annotated[
        bool, typer.Option(help="Also load every downloaded judge and ask it known questions.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Say what is ready, what is missing and how to mend it. Downloads nothing."""
    from ptm_core.serving.health import check_up

    for check in check_up(probe):
        if as_json:
            emit(check.to_json())
            continue
        out.print(f"{check.status:8}", style=_STYLES[check.status], end="")
        out.print(f"{check.name:19} {check.detail}", soft_wrap=True)
        if check.remedy:
            out.print(f"{'':28}{check.remedy}", style="dim", soft_wrap=True)
