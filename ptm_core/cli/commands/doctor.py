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

    for finding in check_up(probe):
        if as_json:
            emit(finding.to_json())
            continue
        out.print(f"{finding.status:8}", style=_STYLES[finding.status], end="")
        out.print(f"{finding.name:19} {finding.detail}", soft_wrap=True)
        if finding.remedy:
            out.print(f"{'':28}{finding.remedy}", style="dim", soft_wrap=True)
