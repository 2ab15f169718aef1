"""A figure as the data that the picture component draws from, in the reader's language."""

from collections.abc import Iterable, Sequence
from typing import Any

from app.components import themed
from app.language import language, say, t
from ptm_core.figures import Chip, Figure, MatrixFigure, Row, TokenFigure
from ptm_core.figures.figure import framed
from ptm_core.figures.matrix import CELL
from ptm_core.figures.palette import Style

Data = dict[str, Any]


def figure_data(figure: Figure, chosen: Sequence[int] | None = None, export: bool = False) -> Data:
    """With `chosen`, the chips that have a `pick` can be clicked.

    The browser lays chips out itself, so their SVG, most of the bytes, is sent only for `export`.
    """
    styles: dict[Style, int] = {}  # each is sent once, and named by its index
    data: Data = {
        "title": say(figure.title),
        "legend": [
            (styles.setdefault(s, len(styles)), say(label)) for s, label in figure.swatches()
        ],
        "seed": "" if figure.seed is None else t("figures.seed", seed=figure.seed),
        "exports": ["SVG", "PNG"],
    }
    if isinstance(figure, TokenFigure):
        data |= _tokens(figure, chosen, styles)
    if export or not isinstance(figure, TokenFigure):
        drawing = figure.draw(say)
        data = {"kind": "drawing", "width": drawing.width, "height": drawing.height} | data
        data["svg"] = framed(figure, drawing, say, language())
    if isinstance(figure, MatrixFigure):
        data |= _matrix(figure)
    return data | {"styles": [_style(style) for style in styles]}


def _style(style: Style) -> Data:
    fill = themed(style.fill)
    shapes = [name for name in ("dashed", "pill", "struck", "scored") if getattr(style, name)]
    return {
        "fill": f"color-mix(in srgb,{fill} {style.opacity:.0%},transparent)",
        "stroke": themed(style.stroke),
        "ink": themed(style.ink),
        "mark": style.mark,
        "shapes": " ".join(shapes),
    }


def _runs(places: Iterable[tuple[int, int]]) -> list[list[int]]:
    """(row, chip) pairs as [row, start, stop], which is far shorter."""
    runs: list[list[int]] = []
    for row, chip in places:
        if runs and runs[-1][0] == row and runs[-1][2] == chip:
            runs[-1][2] += 1
        else:
            runs.append([int(row), int(chip), int(chip) + 1])
    return runs


def _tokens(figure: TokenFigure, chosen: Sequence[int] | None, styles: dict[Style, int]) -> Data:
    blocks = [[_row(row, styles) for row in block] for block in figure.blocks()]
    chips = [chip for row in figure.rows for chip in row.chips]
    helps = {
        "shell.figure.choose": chosen is not None and any(c.pick is not None for c in chips),
        "shell.figure.point": any(chip.sees is not None for chip in chips),
    }
    return {
        "kind": "tokens",
        "blocks": blocks,
        "chosen": chosen,
        "sentences": [t("shell.figure.sees_nothing"), t("shell.figure.sees", count="<count>")],
        "help": " ".join(t(key) for key, applies in helps.items() if applies).replace("。 ", "。"),
    }


def _row(row: Row, styles: dict[Style, int]) -> Data:
    chips = [_chip(chip, column, styles) for column, chip in row.placed()]
    return {"label": say(row.label), "note": say(row.note), "chips": chips}


def _chip(chip: Chip, column: int, styles: dict[Style, int]) -> Data:
    data: Data = {
        "text": say(chip.text),
        "tone": chip.tone,
        "column": int(column),
        "span": int(chip.span),
        "style": styles.setdefault(chip.style, len(styles)),
    }
    for name in ("under", "over", "hint"):
        if label := getattr(chip, name):
            data[name] = say(label)
    for name in ("joined", "scored"):
        if getattr(chip, name):
            data[name] = True
    if chip.pick is not None:
        data["pick"] = int(chip.pick)
    if chip.sees is not None:
        data["sees"] = _runs(chip.sees)
    return data


def _matrix(figure: MatrixFigure) -> Data:
    left, top = figure.corner(say)
    blanks = {"row": "<row>", "column": "<column>"}  # the component fills these in
    if figure.boolean:
        values: list[Any] = figure.weights().astype(int).tolist()
        meanings = [say(meaning) for meaning in reversed(figure.meanings)]
    else:
        values = [[f"{weight:.3g}" for weight in row] for row in figure.weights().tolist()]
        meanings = [f"<value> {say(figure.scale)}"]
    return {
        "help": t("shell.figure.hover"),
        "matrix": {
            "left": left,
            "top": top,
            "cell": CELL,
            "rows": [say(label) for label in figure.rows],
            "columns": [say(label) for label in figure.columns],
            "values": values,
            "sentences": [t("shell.figure.cell", meaning=m, **blanks) for m in meanings],
        },
    }
