"""Rows of token chips. Rows that share columns wrap at the same places."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from ptm_core.figures import svg
from ptm_core.figures.figure import Drawing, Figure, Label, Say
from ptm_core.figures.palette import ACCENT, HEAT, LINE, MUTED, PAPER, TONES, Style
from ptm_core.messages import Message

_WIDEST_LABEL = 260
_SIZE, _SMALL, _HEIGHT, _SMALL_LINE, _GAP = 15, 11.5, 26, 15, 3
_SCORED = {tone: replace(style, scored=True) for tone, style in TONES.items()}


@dataclass(frozen=True, slots=True)
class Chip:
    """One token, or anything else short enough for a box."""

    text: Label
    tone: str = "plain"  # a name in palette.TONES
    under: Label = ""  # the original, for a token that was changed
    over: Label = ""
    joined: bool = False  # it continues the word of the chip before it
    heat: float | None = None  # 0 to 1
    hint: Label = ""
    pick: int | None = None  # the number that a click on it chooses
    sees: Sequence[tuple[int, int]] | None = None  # the (row, chip) pairs it lights
    column: int | None = None  # the next free one unless given
    span: int = 1
    scored: bool = False  # loss is counted here

    @property
    def style(self) -> Style:
        style = (_SCORED if self.scored else TONES)[self.tone]
        if self.heat is None:
            return style
        heat = min(self.heat, 1) if self.heat > 0 else 0  # NaN is cold
        return replace(style, fill=ACCENT, opacity=round(HEAT * float(heat), 2))


@dataclass(frozen=True)
class Row:
    label: Label
    chips: Sequence[Chip]
    note: Label = ""
    follows: bool = False  # it shares the columns of the row above

    def placed(self) -> Iterator[tuple[int, Chip]]:
        """Each chip with its first column."""
        free = 0
        for chip in self.chips:
            column = free if chip.column is None else chip.column
            free = column + chip.span
            yield column, chip


@dataclass(frozen=True)
class TokenFigure(Figure):
    rows: Sequence[Row]
    title: Label = ""
    aligned: bool = False  # every row follows the first
    legend: Mapping[str, Label] | None = None  # by tone; by default, the tones in use
    heat: Label = ""  # what heat stands for
    seed: int | None = None
    wrap: float = 1000  # the SVG's longest line of chips, in pixels; a page wraps to its own width
    meanings: Mapping[str, Label] | None = None  # by tone, in place of the legend's usual words

    def blocks(self) -> list[list[Row]]:
        """The runs of rows that share columns."""
        blocks: list[list[Row]] = []
        for row in self.rows:
            if not blocks or not (self.aligned or row.follows):
                blocks.append([])
            blocks[-1].append(row)
        return blocks

    def swatches(self) -> list[tuple[Style, Label]]:
        chips = [chip for row in self.rows for chip in row.chips]
        used = {chip.tone for chip in chips} - {"plain"}
        usual = {tone: Message(f"figures.tones.{tone}") for tone in TONES if tone in used}
        legend: Mapping[str, Label] = usual if self.legend is None else self.legend
        legend = {tone: (self.meanings or {}).get(tone, words) for tone, words in legend.items()}
        swatches = [(TONES[tone], label) for tone, label in legend.items()]
        if any(chip.scored for chip in chips):
            swatches.append((Style(PAPER, LINE, scored=True), Message("figures.scored")))
        if self.heat:
            swatches.append((Chip("", heat=1).style, Message("figures.heat", what=self.heat)))
        return swatches

    def draw(self, say: Say) -> Drawing:
        labels = [svg.text_width(say(row.label), 15) for row in self.rows]
        labels += [svg.text_width(say(row.note), _SMALL) for row in self.rows]
        widest = min(max(labels, default=0), _WIDEST_LABEL)
        left = widest + 12 if widest else 0
        parts, y, right = [], 0.0, left
        for block in self.blocks():
            widths = _column_widths(block, self.wrap, say)
            edges = [0.0, *accumulate(widths)]
            for start, stop in _bands(block, edges, self.wrap):
                xs = [left + edge - edges[start] for edge in edges[start : stop + 1]]
                for row in block:
                    drawing = _draw_row(row, start, xs, y, say)
                    parts.append(drawing.body)
                    y += drawing.height
                y += 10
                right = max(right, xs[-1])
        return Drawing("".join(parts), right, max(y - 10, 0))


def _column_widths(block: Sequence[Row], wrap: float, say: Say) -> list[float]:
    placed = [pair for row in block for pair in row.placed()]
    widths = [0.0] * max((column + chip.span for column, chip in placed), default=0)
    for column, chip in sorted(placed, key=lambda pair: pair[1].span):
        small = max(svg.text_width(say(label), _SMALL) for label in (chip.under, chip.over))
        needed = min(max(svg.text_width(say(chip.text), _SIZE) + 12, small), wrap - 2 * _GAP)
        lacking = needed + 2 * _GAP - sum(widths[column : column + chip.span])
        for covered in range(column, column + chip.span):
            widths[covered] += max(lacking, 0) / chip.span
    return widths


def _bands(block: Sequence[Row], edges: Sequence[float], wrap: float) -> Iterator[tuple[int, int]]:
    """The column ranges of each line. A line ends between words wherever it can."""
    inside = {
        covered
        for row in block
        for column, chip in row.placed()
        for covered in range(column + (not chip.joined), column + chip.span)
    }
    start, count = 0, len(edges) - 1
    while True:
        stop = min(start + 1, count)
        while stop < count and edges[stop + 1] - edges[start] <= wrap:
            stop += 1
        stop = next((cut for cut in range(stop, start, -1) if cut not in inside), stop)
        yield start, stop
        if stop == count:
            return
        start = stop


def _draw_row(row: Row, start: int, xs: Sequence[float], y: float, say: Say) -> Drawing:
    """The part of `row` on one line, whose columns begin at `start` and have the edges `xs`."""
    last = len(xs) - 1
    shown = [
        (at - start, chip)
        if at >= start
        else (0, Chip("…", chip.tone, span=at + chip.span - start))
        for at, chip in row.placed()
        if start - chip.span < at < start + last
    ]
    if start and not shown:
        return Drawing("", 0, 0)
    top = y + 5 + (_SMALL_LINE if any(chip.over for _, chip in shown) else 0)
    bottom = top + _HEIGHT
    parts = [svg.text(0, top + 18, svg.clipped(say(row.label), _WIDEST_LABEL), bold=True)]
    if note := "" if start else svg.clipped(say(row.note), _WIDEST_LABEL, _SMALL):
        parts.append(svg.text(0, top + 33, note, _SMALL, MUTED))
    for (column, chip), (_, following) in pairwise([*shown, (0, Chip(""))]):
        left = xs[column] + (0 if chip.joined else _GAP)
        right = xs[min(column + chip.span, last)] - (0 if following.joined else _GAP)
        middle, width, style = (left + right) / 2, right - left, chip.style
        radius = 1 if chip.joined or following.joined else 5
        parts.append(svg.box(left, top, width, _HEIGHT, style, radius))
        for label, baseline, size, fill in (
            (chip.text, top + 18, _SIZE, style.ink),
            (chip.over, top - 5, _SMALL, MUTED),
            (chip.under, bottom + 13, _SMALL, MUTED),
        ):
            if label:
                words = svg.clipped(say(label), width, size)
                parts.append(svg.text(middle, baseline, words, size, fill, "middle"))
    below = _SMALL_LINE if note or any(chip.under for _, chip in shown) else 2
    return Drawing("".join(parts), xs[-1], bottom + below - y)
