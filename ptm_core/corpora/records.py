"""A file's content as a table, if it is a workbook, JSON or separated values; else as text."""

import io
import json
import re
from collections import Counter
from dataclasses import replace
from zipfile import ZipFile

from ptm_core.corpora.corpus import Reading
from ptm_core.corpora.decoding import check_size, decode
from ptm_core.corpora.tables import Row, Table, column_names, filled, read_delimited, table_of
from ptm_core.errors import LabError
from ptm_core.text.characters import well_formed

_FENCED = r"(?s)\A\s*```\w*(\n.*\n)```\s*\Z"
_HEADER = r"(?a:\w*([,;\t]\w+)+)|\w{0,4}([,;\t]\w{1,4})+"
_JSON = re.compile(r"""[\s\[]*\{\s*["']|\s*\[\s*".*"\s*[,\]]|".*\\["un].*"\n"|.*\n+\{".*\n\{\"""")


def contents(
    data: bytes | str, name: str, encoding: str | None, kind: str | None, left_out: Counter[str]
) -> tuple[Table | str, Reading]:
    """The name only settles what the content leaves open: whether bare lines are rows."""
    if isinstance(data, bytes) and data.startswith(b"PK") and b"xl/workbook.xml" in data:
        return _workbook(data, left_out), Reading(kind="workbook")
    text, read = decode(data, encoding)
    if kind is None and re.match(r"(?i)\s*<(?:!doctype html|html|\?xml)", text):
        raise LabError("corpora.not_text.web_page")
    if not text.strip():
        raise LabError("corpora.empty")
    if kind not in (None, "table"):
        return text, read
    body = re.sub(_FENCED, r"\1", text) if text.count("```") == 2 else text  # as chats give tables
    if _JSON.match(body, 0, 20_000):
        table = _json(body, left_out)
        return (not kind and _wikipedia(table)) or table, replace(read, kind="json")
    rows = name.lower().endswith((".csv", ".tsv")) and not re.search(r"\n\s*\n\s*\S", text)
    return read_delimited(body, left_out, rows or bool(kind)) or text, replace(read, kind="table")


def _wikipedia(table: Table) -> str:
    """WikiExtractor's --json in its plain form, or WikiText from a record a line; else nothing."""
    if {"url", "title", "text"} <= {*table} and re.search("curid=|wikipedia", table["url"][0]):
        return "".join(map('<doc title="{}">\n{}\n</doc>\n'.format, table["title"], table["text"]))
    lines = "\n".join(table.get("text", ())) if len(table) == 1 else ""
    return lines if re.match(r"\s*= .* =\n", lines) else ""


def _json(text: str, left_out: Counter[str]) -> Table:
    """An object or a string a line; or one array of them, which an object may wrap."""
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    records, at, start_of = list[dict[str, str]](), 0, re.compile(r"[^\s,\ufeff]").search
    while start := start_of(text, at):  # not by lines: an object may be printed over several
        try:
            value, at = decoder.raw_decode(text, start.start())
            if isinstance(value, dict) and not records and not start_of(text, at):
                value = _unwrapped(value, left_out)
            records += map(_fields, value if isinstance(value, list) else [value])
        except (ValueError, RecursionError):
            raise LabError("corpora.bad_json", line=text.count("\n", 0, start.end()) + 1) from None
    keys = list(dict.fromkeys(key for record in records for key in record))
    named = zip(column_names(keys), keys, strict=True)
    return {name: [record.get(key, "") for record in records] for name, key in named}


def _unwrapped(whole: dict[str, object], left_out: Counter[str]) -> object:
    """The records in a file that is one object: its longest list of them, or its columns' rows."""
    if lists := [v for v in whole.values() if isinstance(v, list) and dict in map(type, v)]:
        left_out["lists"] += len(lists) - 1
        return max(lists, key=len)
    cells = [[*v.values()] if isinstance(v, dict) and "1" in v else v for v in whole.values()]
    columns = [each for each in cells if isinstance(each, list)]  # pandas numbers a column's cells
    if len(columns) == len(whole) and len({*map(len, columns)}) == 1:
        return [dict(zip(whole, row, strict=True)) for row in zip(*columns, strict=True)]
    return whole


def _fields(value: object, key: str = "") -> dict[str, str]:
    """Plain values under names such as "outer.inner". A list's items become lines."""
    if not isinstance(value, dict | list):
        return {key[1:] or "text": "" if value is None else well_formed(str(value)).strip()}
    found: dict[str, list[str]] = {}
    for name, item in value.items() if isinstance(value, dict) else ((None, v) for v in value):
        for inner, text in _fields(item, key if name is None else f"{key}.{name}").items():
            found.setdefault(inner, []).append(text)
    return {name: "\n".join(texts) for name, texts in found.items()}


def _workbook(data: bytes, left_out: Counter[str]) -> Table:
    """The sheet with most rows. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    check_size(len(data))
    try:
        check_size(sum(part.file_size for part in ZipFile(io.BytesIO(data)).filelist) // 3)
        sheets = []
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs misstate them
            rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
            sheets.append(list(filled(enumerate(rows, 1))))
    except Exception as error:  # openpyxl lets through whatever its XML or zip reader raises
        raise error if isinstance(error, LabError) else LabError("corpora.bad_workbook") from None
    left_out["sheets"] += max(sum(map(bool, sheets)) - 1, 0)
    longest = max(sheets, key=len, default=list[Row]())
    if {len(cells) for _, cells in longest} == {1} and re.fullmatch(_HEADER, longest[0][1][0]):
        pasted = "\n".join(cells[0] for _, cells in longest)  # a CSV, all in one column
        return read_delimited(pasted, left_out, expected=True) or {}
    return table_of(longest, left_out)
