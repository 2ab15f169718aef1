"""What a table is: which separator, which row is the header, and which column is the text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from itertools import chain, islice, takewhile
from statistics import median
from typing import Any

from ptm_core.corpora.decoding import MAX_BYTES
from ptm_core.corpora.prose import tidy
from ptm_core.errors import LabError, unknown_name
from ptm_core.messages import Message
from ptm_core.text.characters import well_formed

Table = dict[str, list[str]]  # columns of equal length; without a header, named 1, 2 and so on
Row = tuple[int, list[str]]  # the line on which it begins, and its cells

TEXT_NAMES = re.compile(
    r"(?:.*\.|(?:full|raw|review)[ _]?)?(?:text|content|context|body|sentence|document|paragraph"
    r"|passage|article|story|review|comment|description)s?(?:[ _]?[12ab])?"
    r"|(?:文本|正文|内容|內容|句子|段落|文章|评论|評論)(?:内容|[12一二ab])?",
    re.IGNORECASE,
)
MAX_COLUMNS = 500
_ONE_COLUMN = "\x1f"  # as a separator, it parts nothing
_HEAD = 200  # rows from which the shape of a table is judged
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_MARKS = (  # what stands for a tab: in Toutiao; after a label (fastText, SST, TREC); before one
    r"_!_(?P<label>)",
    r"(?m)^(?:__label__(?=\S)|(?=-?\d |[A-Z]+:[a-z]+ ))(?P<label>\S+) +(?![\s,;|])",
    r"(?m)^([^\t\n]*[^\s,;|])(?: (?=-?\d\d?$)|，)(?=(?P<label>-?\w{1,4})$)",
)

csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # a cell may hold a whole book


def find_column(table: Table, wanted: str) -> str:
    """The column of this name, in any case, or at this place, counting from 1."""
    names = {str(place): name for place, name in enumerate(table, 1)}
    names |= {name.casefold(): name for name in table}
    if found := wanted if wanted in table else names.get(tidy(wanted).casefold()):
        return found
    raise unknown_name(Message("corpora.column"), well_formed(wanted), table)


def text_columns(table: Table) -> dict[str, int]:
    """Columns of words, not labels, and their size: those named as text, then the fullest."""
    samples = {name: cells[:: len(cells) // 1000 + 1] for name, cells in table.items()}
    names = [name for name in table if TEXT_NAMES.fullmatch(name) or not _are_codes(samples[name])]
    amounts = {name: amount for name in names if (amount := _amount_of_text(samples[name]))}
    if not amounts:
        raise LabError("corpora.no_text_column", known=", ".join(table)[:200] or "-")
    most = max(amounts.values())
    named = {name for name in amounts if TEXT_NAMES.fullmatch(name) and 10 * amounts[name] > most}
    return dict(sorted(amounts.items(), key=lambda item: (item[0] not in named, -item[1])))


def _amount_of_text(cells: Sequence[str]) -> int:
    """Bytes of letters. Web addresses and long codes do not count."""
    return sum(len(re.sub(r"^[!-~]{25,}$|[\W\d_]+", "", cell[:2000]).encode()) for cell in cells)


def read_delimited(text: str, left_out: Counter[str], expected: bool) -> Table | None:
    """The table in the text, or None for prose. If a table is `expected`, it may be one column."""
    first = text[:100_000].strip().split("\n")[:_HEAD]
    for mark in _MARKS:
        labels = [found["label"] for line in first if (found := re.search(mark, line))]
        if len(labels) >= len(first) - 1 > 3 and 2 * len(set(labels)) <= len(labels):
            text = re.sub(mark, "\\1\t", text)
    text = re.sub(r'\A"?sep=[\t;,|]"?[ ,;]*(?=\n)', "", text)  # Excel's own first line
    if not (separator := _separator(text[:200_000], expected)):
        return None
    if re.search(rf'(?m)(?:^|[{separator}])"[^"\n]*\\"\w', text[:200_000]):
        text = text.replace('\\"', '""')  # as databases and Kaggle's IMDB write a quote in a cell
    text = re.sub(r"\n[|: ]*---[-|: ]*(?=\n)", "\n", text, count=1) if separator == "|" else text
    unpadded = re.sub(f'"(?<=[^"\\s{separator}]") +(?=[{separator}\n])', '"', text)
    quoted, bare, table = Counter[str](), Counter(bare_quotes=text.count('"')), Table()
    # Between tabs, a quote is often just a quote.
    with suppress(LabError) if separator in ("\t", _ONE_COLUMN) else nullcontext():
        table = table_of(_rows(unpadded, separator, strict=True), quoted)
    if not table or _swallows_rows(table, separator):
        with suppress(LabError) if table else nullcontext():
            table, quoted = table_of(_rows(text, separator, quotechar=None), bare), bare
    left_out.update(quoted)
    return table


def _swallows_rows(table: Table, separator: str) -> bool:
    """Whether cells hold other cells or whole rows, as happens when two stray quotes pair up."""
    cells = [cell for column in table.values() for cell in column if separator in cell]
    full = [cell.count(separator) >= (len(table) - 1) * cell.count("\n") for cell in cells]
    rows = all("\n" in cell and f"{separator} " not in cell for cell in cells)
    return any(full) and (separator == "\t" or (rows and all(full)))


def _rows(text: str, separator: str, **dialect: Any) -> Iterator[Row]:
    file, line = io.StringIO(text.replace("\0", "")), 1
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, **dialect)
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise LabError("corpora.bad_quote", line=line) from None


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _separator(text: str, expected: bool) -> str | None:
    """The one that shows a header; else labels or numbers at an edge; else just even rows."""
    heads = {s: [row for _, row in islice(filled(_rows(text, s)), _HEAD)] for s in "\t;,|"}
    titled = _named_header(heads[","][:1]) == 0 and len(heads[","][0]) == 1

    def likeness(separator: str) -> float:
        rows = heads[separator]
        width, at = _usual_width(rows), _named_header(rows)
        even = sum(len(row) == width for row in rows) / max(len(rows), 1)
        if separator == "|" and "---" in text and even < 0.95:  # notes with a table in them
            return 0
        if at is not None and len(rows[at]) > 1 and (median(map(len, rows[at:])) > 1 or expected):
            return 2 + even
        if width < 2 or titled or (len(rows) < 3 and not expected):
            return 0
        unspaced = text.count(f"{separator} ") < text.count(separator)
        edges = ([row[end] * (len(row) > 1) for row in {*map(tuple, rows)}] for end in (0, -1))
        if any(_are_codes(e) and (len({*e}) > 1 or (unspaced and e[0].isalnum())) for e in edges):
            return 1 + even
        tabs = separator == "\t" and median(len(row) - row.count("") for row in rows) > 1
        return even * (even > 0.5 and (tabs or (expected and unspaced)))

    if likeness(best := max(heads, key=likeness)):
        return best
    quoted = _usual_width(heads[","]) == 1 and 1.1 * text.count('"\n') > len(heads[","]) > 2
    return _ONE_COLUMN if expected or ((quoted or titled) and "\n\n" not in text.strip()) else None


def _are_codes(cells: list[str]) -> bool:
    """Whether nearly all are numbers, or short labels that recur."""
    counts = Counter(cell for cell in cells if cell and _is_name(cell) and cell.count(" ") < 3)
    recur = len(counts) <= min(len(cells) / 2, 100)
    codes = sum(n for cell, n in counts.items() if recur or _NUMBER.fullmatch(cell))
    return codes >= max(0.9 * len(cells) - 2, 0.6 * len(cells))


def _usual_width(rows: Sequence[list[str]]) -> int:
    """The most cells that a fair share of the rows have: others may end in empty ones."""
    counts = Counter(map(len, rows))
    return max((width for width, n in counts.items() if 3 * n > max(counts.values())), default=0)


def _is_name(cell: str) -> bool:
    return len(cell.encode()) <= 40 and not cell.endswith(tuple(".!。！？”"))


def _named_header(rows: Sequence[list[str]]) -> int | None:
    """The widest of the first rows that names a text column and holds nothing but names."""
    found = [
        at
        for at, row in enumerate(rows[:20])
        for cell in filter(TEXT_NAMES.fullmatch, map(tidy, row if all(map(_is_name, row)) else ()))
        if sum(cell in other and other != row for other in rows) < 2  # else it is a label
    ]
    return max(found, key=lambda at: len(rows[at]), default=None)


def _header(rows: Sequence[list[str]]) -> int | None:
    """The header's place: by its names, or as the last row of short names above longer text."""
    at, width = _named_header(rows), min(_usual_width(rows), MAX_COLUMNS)
    if at is not None or not width:
        return at
    full = [row for row in rows if len(row) >= width]
    place = max(range(width), key=lambda place: _amount_of_text([row[place] for row in full]))
    usual = median(len(row[place]) for row in full)
    for index, row in enumerate(rows[:20]):
        if len(row) < width or not row[place]:
            continue
        recurs = any(o != row and o[i] == row[i] != "" for o in full for i in range(width))
        names = all(_is_name(cell) and not _NUMBER.fullmatch(cell) for cell in row)
        numbers = any(all(_NUMBER.fullmatch(o[i]) for o in full[-3:]) for i in range(width))
        unlike = numbers or (at is None and re.fullmatch(r"[\w#.-]+", row[place], re.ASCII))
        if recurs or not names or not (unlike or 2 * len(row[place]) <= usual):
            break
        at = index
    return at


def table_of(rows: Iterable[Row], left_out: Counter[str]) -> Table:
    """Columns of the rows below the header. A row with too many cells is refused."""
    rows = filled(rows)
    head = list(islice(rows, _HEAD))
    at = _header([cells for _, cells in head])
    header = [] if at is None else head[at][1]
    blank = [""] * (len(header) or _usual_width([cells for _, cells in head]))
    table: Table = {name: [] for name in column_names(header or blank)}
    titles = takewhile(lambda row: len(row[1]) == 1 < len(blank) and _is_name(row[1][0]), head)
    left_out["title"] += (above := len(list(titles)) if at is None else at)
    for line, cells in chain(head[above + bool(header) :], rows):
        if len(cells) > len(blank):
            raise LabError("corpora.ragged", line=line, found=len(cells), expected=len(blank))
        if cells == header:
            left_out["headers"] += 1
            continue
        for column, cell in zip(table.values(), cells + blank, strict=False):
            column.append(cell)
    return table


def column_names(header: Sequence[str]) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise LabError("corpora.too_many_columns", limit=MAX_COLUMNS)
    names = [tidy(well_formed(cell))[:80] or str(n) for n, cell in enumerate(header, 1)]
    return [f"{name} ({n + 1})" if name in names[:n] else name for n, name in enumerate(names)]
