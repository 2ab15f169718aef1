"""ptm-lab mask: one attention mask as a matrix."""

from typing import Annotated

import typer

from ptm_core.cli.output import JsonFlag, SetOption, SvgOption, emit, out, read_settings
from ptm_core.saving import save_file
from ptm_core.settings import Setting

SVG_LENGTH = Setting(1, 1, 256)


def command(
    name: Annotated[str, typer.Argument(help="See `ptm-lab list masks`.")],
    length: Annotated[int, typer.Option(help="The number of tokens.")],
    settings: SetOption = None,
    svg: SvgOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show who may attend to whom: a row is a query, a column a key."""
    from dataclasses import asdict

    from ptm_core.masks import make_mask

    mask = make_mask(name, length, **read_settings(settings))
    allowed = mask.matrix(length)
    if svg:
        from ptm_core.figures import mask_svg

        SVG_LENGTH.read("--length, with --svg,", length)
        save_file(svg, mask_svg(mask, length))
    if as_json:
        emit({"name": name, "allowed": allowed.astype(int).tolist(), "settings": asdict(mask)})
        return
    values = "".join(f", {key} {value}" for key, value in asdict(mask).items())
    out.print(f"{name}{values}: {allowed.sum()} of {allowed.size} pairs", style="bold")
    for query, row in enumerate(allowed):
        cells = " ".join("■" if cell else "·" for cell in row)
        out.print(f"{query:>{len(str(length))}} {cells}", soft_wrap=True)
    out.print("Row: the query. Column: the key. ■ may attend.", style="dim")
