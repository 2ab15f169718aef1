"""A matrix labelled with tokens: who may attend to whom, or how much they do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptm_core.figures import svg
from ptm_core.figures.figure import Drawing, Figure, Label, Say, to_svg
from ptm_core.figures.palette import ACCENT, INK, LINE, MUTED, PANEL, PAPER, RED, Style
from ptm_core.masks import MASKS, Mask, XLNetContent
from ptm_core.messages import Language, Message

CELL = 20
_WIDEST_LABEL, _AXIS, _SHADES, _TURN = 120, 22, 32, 55
_ALLOWED, _BLOCKED = Message("figures.matrix.allowed"), Message("figures.matrix.blocked")


@dataclass(frozen=True, eq=False)
class MatrixFigure(Figure):
    values: NDArray[Any]  # (rows, columns): booleans, or weights of either sign
    rows: Sequence[Label]
    columns: Sequence[Label]
    title: Label = ""
    row_title: Label = ""
    column_title: Label = ""
    dividers: tuple[Sequence[int], Sequence[int]] = ((), ())  # rules before these rows, columns
    scale: Label = ""  # what the weights are
    seed: int | None = None
    meanings: tuple[Label, Label] = (_ALLOWED, _BLOCKED)  # of true and of false

    @property
    def boolean(self) -> bool:
        return bool(np.asarray(self.values).dtype == np.bool_)

    def weights(self) -> NDArray[np.float64]:
        """The values as numbers. A masked score of minus infinity counts as nothing."""
        values = np.asarray(self.values, dtype=np.float64)
        return np.where(np.isfinite(values), values, 0)

    def swatches(self) -> list[tuple[Style, Label]]:
        full, empty = Style(ACCENT, ACCENT), Style(PANEL, LINE)
        if self.boolean:
            return [(full, self.meanings[0]), (empty, self.meanings[1])]
        weights = self.weights()
        most = float(np.abs(weights).max(initial=0))
        top = Message("figures.matrix.scale", value=f"{most:.2g}", what=self.scale)
        negative = [(Style(RED, RED), f"−{most:.2g}")] if (weights < 0).any() else []
        half = Style(ACCENT, LINE, opacity=0.5)
        return [*negative, (empty, "0"), (half, f"{most / 2:.2g}"), (full, top)]

    def corner(self, say: Say) -> tuple[float, float]:
        """Where the first cell begins."""
        return self._corner(_shortened(self.rows, say), _shortened(self.columns, say))

    def _corner(self, rows: Sequence[str], columns: Sequence[str]) -> tuple[float, float]:
        above = _widest(columns)
        return (
            _widest(rows) + 8 + (_AXIS if self.row_title else 0),
            (above * 0.82 + 16 if above > CELL else 22) + (_AXIS if self.column_title else 0),
        )

    def draw(self, say: Say) -> Drawing:
        rows, columns = _shortened(self.rows, say), _shortened(self.columns, say)
        left, top = self._corner(rows, columns)
        width, height = CELL * len(self.columns), CELL * len(self.rows)
        turned = _widest(columns) > CELL
        parts = [f'<g transform="translate({left:.1f} {top:.1f})">{self._cells()}</g>']
        for i, words in enumerate(rows):
            y = top + CELL * i + 15
            parts.append(svg.text(left - 6, y, words, anchor="end", name="row"))
        for j, words in enumerate(columns):
            x = left + CELL * (j + 0.5)
            parts.append(
                svg.text(x + 2, top - 5, words, turn=-_TURN, name="column")
                if turned
                else svg.text(x, top - 6, words, anchor="middle", name="column")
            )
        row_title, column_title = say(self.row_title), say(self.column_title)
        middle = max(top + height / 2, svg.text_width(row_title, 13) / 2)
        parts.append(svg.text(13, middle, row_title, 13, MUTED, "middle", turn=-90))
        parts.append(svg.text(left, 13, column_title, 13, MUTED))
        overhang = 0.58 * _widest(columns[-3:]) if turned else 2
        return Drawing(
            "".join(parts),
            left + max(width + overhang, svg.text_width(column_title, 13)),
            max(top + height + 2, middle + svg.text_width(row_title, 13) / 2),
        )

    def _cells(self) -> str:
        """One path a shade, with equal neighbours merged, so that large matrices stay small."""
        weights = self.weights()
        width, height = CELL * len(self.columns), CELL * len(self.rows)
        shades = np.rint(_SHADES * weights / (np.abs(weights).max(initial=0) or 1))
        parts = [svg.rect(0, 0, width, height, PANEL, radius=0)]
        for shade in np.unique(shades[shades != 0]).tolist():
            rows, edges = np.nonzero(np.diff(shades == shade, axis=1, prepend=0, append=0))
            runs = zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)
            path = "".join(
                f"M{CELL * a} {CELL * i}H{CELL * b}v{CELL}H{CELL * a}z" for i, a, b in runs
            )
            fill, opacity = ACCENT if shade > 0 else RED, abs(shade) / _SHADES
            parts.append(f'<path d="{path}" fill="{fill}" fill-opacity="{opacity:.2f}"/>')
        grid = "".join(f"M0 {y}H{width}" for y in range(0, height + 1, CELL))
        grid += "".join(f"M{x} 0V{height}" for x in range(0, width + 1, CELL))
        parts.append(f'<path d="{grid}" fill="none" stroke="{PAPER}" stroke-width="2"/>')
        parts += [svg.line(0, CELL * i, width, CELL * i, INK, 2) for i in self.dividers[0]]
        parts += [svg.line(CELL * j, 0, CELL * j, height, INK, 2) for j in self.dividers[1]]
        return "".join(parts)


def _shortened(labels: Sequence[Label], say: Say) -> list[str]:
    return [svg.clipped(say(label), _WIDEST_LABEL) for label in labels]


def _widest(labels: Sequence[str]) -> float:
    return max(map(svg.text_width, labels), default=0)


def mask_figure(mask: Mask, tokens: Sequence[str] | int, title: Label = "") -> MatrixFigure:
    """`mask` over some tokens, or over that many numbered positions."""
    names = [str(i) for i in range(tokens)] if isinstance(tokens, int) else list(tokens)
    memory = mask.memory_columns
    remembered = [Message("figures.matrix.memory", back=memory - j) for j in range(memory)]
    cuts = [edge for edge in mask.edges if 0 < edge < len(names)]
    rows: list[Label] = [*names]
    if isinstance(mask, XLNetContent):
        for rank, position in enumerate(mask.order):
            rows[position] = Message("figures.matrix.ranked", token=names[position], rank=rank + 1)
    return MatrixFigure(
        mask.matrix(len(names)),
        rows,
        [*remembered, *names],
        title,
        Message("figures.matrix.query"),
        Message("figures.matrix.key"),
        (cuts, [memory] if memory else cuts),
    )


def mask_svg(mask: Mask, tokens: Sequence[str] | int, language: Language = "en") -> str:
    """What `ptm-lab mask --svg` writes, and the Masks page downloads."""
    return to_svg(mask_figure(mask, tokens, mask_title(mask)), language)


def mask_title(mask: Mask) -> Label:
    names = [name for name, known in MASKS.items() if type(known) is type(mask)]
    return Message(f"figures.masks.{names[0]}.title") if names else ""
