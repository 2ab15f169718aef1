"""Reading 2 MB and 20 MB of prose, Markdown and short CSV rows: ``python -m benchmarks.reading``.

Each file is read in a fresh process. The larger may take 12 seconds of CPU time and 500 MB, and
12 times as long as the smaller. Parsing alone, by the standard library, is timed beside it.
"""

import argparse
import csv
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.memory import peak_megabytes
from ptm_core.corpora import load_corpus

MOST_SECONDS, MOST_MEGABYTES, GROWTH, MOST_GROWTH = 12, 500, 10, 12


def _sentences(name: str) -> Callable[[int], str]:
    """Draws so many sentences of a built-in corpus."""
    rng, corpus = Random(0), load_corpus(name)
    spans = ((d.text, d.boundaries and d.boundaries.sentences) for d in corpus.documents)
    known = [text[start:end] for text, own in spans for start, end in own or ()]
    return lambda number: (" " * (corpus.language == "en")).join(rng.choices(known, k=number))


def prose(corpus: str = "speeches") -> Iterator[str]:
    draw = _sentences(corpus)
    return (f"{draw(4)}\n\n" for _ in count())


def markdown() -> Iterator[str]:
    draw = _sentences("stories-en")
    for n in count():
        yield f"## Part {n}\n\n{draw(2)} It is **{n}**, as [the notes](n.md) say of $x_i$.\n\n"
        yield f"- {draw(1)}\n- {draw(1)} See `f({n})`.\n\n```python\nf({n})\n```\n\n"


def rows() -> Iterator[str]:
    yield "text,label\n"
    yield from (f"Film {n} was {('fine', 'dull')[n % 2]}.,{n % 2}\n" for n in count())


FILES: dict[str, Callable[[], Iterator[str]]] = {
    "prose.txt": prose,
    "chinese.txt": lambda: prose("stories-zh"),
    "notes.md": markdown,
    "rows.csv": rows,
}


def write(path: Path, parts: Iterator[str], size: int) -> None:
    with path.open("wb") as file:
        while file.tell() + len(part := next(parts).encode()) <= size:
            file.write(part)


def timed(path: Path) -> tuple[int, float, float, float]:
    """In the fresh process: documents, seconds, peak megabytes, and the seconds of bare parsing."""
    began = time.process_time()
    documents = load_corpus(path).document_count
    read, megabytes = time.process_time(), peak_megabytes()
    lines = path.read_text(encoding="utf-8").split("\n")
    list(csv.reader(lines) if path.suffix == ".csv" else map(str.split, lines))
    return documents, read - began, megabytes, time.process_time() - read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help=f"Some of: {' '.join(FILES)}")
    parser.add_argument("--megabytes", type=float, default=20)
    arguments, missed = parser.parse_args(), False
    for name in arguments.files or FILES:
        times = []
        for size in (arguments.megabytes / GROWTH, arguments.megabytes):
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            with tempfile.TemporaryDirectory() as folder, pool:
                write(path := Path(folder, name), FILES[name](), int(size * 2**20))
                documents, seconds, peak, bare = pool.submit(timed, path).result()
            times.append(seconds)
            print(
                f"{name:12}{size:4g} MB: {documents:>8,} documents, {seconds:5.2f} s, "
                f"{peak:3.0f} MB at the peak (bare parsing {bare:.2f} s)"
            )
        growth = times[1] / times[0]
        met = seconds <= MOST_SECONDS and peak <= MOST_MEGABYTES and growth <= MOST_GROWTH
        print(f"{name:12} {growth:.1f} times as long: {'met' if met else 'MISSED'}", flush=True)
        missed |= not met
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
