"""The user's own text to a corpus: pasted, uploaded, or in a file or a folder."""

import gc
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ptm_core.corpora.corpus import Corpus, Reading
from ptm_core.corpora.decoding import check_size, read_bytes
from ptm_core.corpora.markup import cell_text, prose_of
from ptm_core.corpora.prose import LAYOUTS, documents_of, join_lines
from ptm_core.corpora.records import contents
from ptm_core.corpora.splitting import corpus_of
from ptm_core.corpora.tables import find_column, text_columns
from ptm_core.errors import LabError
from ptm_core.messages import LANGUAGES, Message
from ptm_core.settings import Setting
from ptm_core.text import detect_language
from ptm_core.text.characters import well_formed

SUFFIXES = (".txt", ".md", ".csv", ".tsv", ".jsonl", ".xlsx")  # the usual ones; any other will do
KINDS = ("plain", "markdown", "table")  # what the user may say that a file is
MAX_ENTRIES = 20_000  # of a folder, with its subfolders: a larger one was surely not meant

_DOUBTS = {
    "garbled": r"â€|Ã[\xa0-\xbf]|ï¼|ã€|¡[ª®-±]|[※Ò][A-Z]|[＊Õ][a-z]|[锟\ufffd가-힣\ue000-\uf8ff]",
    "markup": r'\{[{"]|-\{zh|<\||\[\[|</\w+>|""\w|\\\w+\{|\d --> \d|\(\d \(\d| _ _ |\w/n\w? ',
}


def read_corpus(
    data: bytes | str,
    name: str = "text",
    *,
    seed: int = 0,
    encoding: str | None = None,
    layout: str | None = None,
    column: str | None = None,
    language: str | None = None,
    kind: str | None = None,
) -> Corpus:
    """An uploaded file, or pasted text. The last five overrule what was understood."""
    choices = dict(encoding=encoding, layout=layout, column=column, language=language, kind=kind)  # noqa: C408
    return read(data, name, seed, choices)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Looking for garbage among so many small objects, none of them garbage, doubles the time."""
    resume = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    try:
        yield
    finally:
        resume()


@gc_paused()
def read(source: bytes | str | Path, name: str, seed: int, choices: dict[str, Any]) -> Corpus:
    """The corpus in a file's content, or in a folder."""
    given: Any = {option: value for option, value in choices.items() if value is not None}
    for option, known in (("layout", LAYOUTS), ("language", LANGUAGES), ("kind", KINDS)):
        Setting(known[0], choices=known).read(option, given.get(option, known[0]))
    found = _folder(source, given) if isinstance(source, Path) else _file(source, name, given)
    texts, reading, left_out = found
    reading = replace(reading.noting(*notes_on(texts, left_out)), overrides=tuple(given.items()))
    language = given.get("language") or detect_language(_sample(texts))
    return corpus_of(well_formed(name), texts, language, seed, reading)


def notes_on(texts: list[str], left_out: Counter[str]) -> Iterator[Message]:
    """A note of each thing left out, and of whatever still looks unlike prose."""
    yield from (Message(f"corpora.note.{why}", count=n) for why, n in left_out.items() if n)
    sample = _sample(texts)
    for doubt, signs in _DOUBTS.items():
        if len(places := [at.start() for at in re.finditer(signs, sample)]) > len(sample) // 5000:
            near = " ".join(sample[max(places[0] - 10, 0) : places[0] + 20].split())
            yield Message(f"corpora.doubt.{doubt}", near=near)


def _sample(texts: list[str]) -> str:
    some = texts[:: len(texts) // 1000 + 1]
    return " ".join(text[: 500_000 // len(some)] for text in some)


def _file(
    data: bytes | str, name: str, given: dict[str, Any], alone: bool = True
) -> tuple[list[str], Reading, Counter[str]]:
    """Its documents, how they were read, and how many of what were left out."""
    kind, layout, column = given.get("kind"), given.get("layout"), given.get("column")
    kind = kind or ("table" if column and alone else None)
    found, reading = contents(data, name, given.get("encoding"), kind, left_out := Counter[str]())
    if isinstance(found, str):
        text, kind = prose_of(found, name, kind, left_out)
        usual = "paragraphs" if kind == "articles" else None if alone else "whole"
        texts, used = documents_of(text, layout or usual)
        reading = replace(reading, kind=kind, layout=kind if usual == used != "whole" else used)
    else:
        amounts = text_columns(found)
        best = find_column(found, column or next(iter(amounts)))
        texts = [cell_text(cell, left_out) for cell in found[best]]
        used = "whole" if layout == "whole" else "lines"
        reading = replace(reading, layout=used, columns=tuple(found), column=best)
        rivals = [n for n in amounts if n != best and 4 * amounts[n] > amounts.get(best, 0)]
        if not column and (rivals or (best.isdigit() and len(found) > 1 and not kind)):
            doubt = "corpora.doubt.column" if rivals else "corpora.doubt.headerless"
            reading = reading.noting(Message(doubt, name=best, other="”, “".join(rivals[:3])))
    if not (worded := list(filter(re.compile(r"[^\W\d_]").search, texts))):
        why = "empty_column" if reading.column else "empty" if kind == "plain" else "only_markup"
        raise LabError(f"corpora.{why}", name=reading.column)
    left_out["no_text" if reading.column else "no_words"] += len(texts) - len(worded)
    return [join_lines(worded)] if used == "whole" else worded, reading, left_out


def _folder(folder: Path, given: dict[str, Any]) -> tuple[list[str], Reading, Counter[str]]:
    """Every file that would be read alone, in the order of their names. The rest are counted."""
    files, seen, hidden = list[Path](), 0, (".", "~$", "__MACOSX")
    for parent, folders, names in os.walk(folder):
        if (seen := seen + len(folders) + len(names)) > MAX_ENTRIES:
            raise LabError("corpora.too_many_files", limit=MAX_ENTRIES)
        folders[:] = sorted(name for name in folders if not name.startswith(hidden))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(hidden)]
    files = list(filter(Path.is_file, files))
    check_size(sum(file.stat().st_size for file in files if file.suffix.lower() in SUFFIXES))
    texts, readings, faults, left_out, size = [], [], [], Counter[str](), 0
    for file in files:
        try:
            own, reading, tally = _file(data := read_bytes(file), file.name, given, len(files) == 1)
        except LabError as error:
            name = well_formed(str(file.relative_to(folder)))
            faults.append(LabError("corpora.in_file", name=name, fault=error.message))
        else:
            check_size(size := size + len(data))
            texts += own
            readings.append(reading)
            left_out.update(tally)
    if not readings:
        raise faults[0] if faults else LabError("corpora.empty_folder")
    left_out["other_files"] = len(faults)
    doubts = {note.key: note for reading in readings for note in reading.notes}
    notes = (*doubts.values(), *(fault.message for fault in faults[:3]))
    encoding = ", ".join(dict.fromkeys(reading.encoding for reading in readings))
    return texts, replace(readings[0], encoding=encoding, kind="folder", notes=notes), left_out
