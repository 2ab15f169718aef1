"""Ten times the corpus: ``python -m benchmarks.scaling``.

Preparation may take 12 times as long and a step no longer, and a worker must stay under 700 MB.
Each size runs in a fresh worker process, reading the text as a user's own file. Times are CPU time.
"""

import argparse
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from benchmarks.memory import peak_megabytes
from ptm_core.corpora import load_corpus, read_corpus
from ptm_core.recipes import configure
from ptm_core.training import State, advance, source_of, start

GROWTH, MOST_PREPARATION, MOST_MEGABYTES = 10, 12, 700
NOISE = 1.1
"""Two timings of the same step differ by this much."""
TURNS, TURN = 12, 10


@dataclass(frozen=True)
class Turn:
    state: State
    seconds: float
    megabytes: float


def timed(state: State, until_step: int) -> Turn:
    """In the worker."""
    began = time.process_time()
    state = advance(state, until_step)
    seconds = time.process_time() - began
    return Turn(state, seconds, peak_megabytes())


def own_text(recipe: str, documents: int) -> State:
    texts = [text.text for text in load_corpus("stories-en", size=documents).documents]
    corpus = read_corpus("\n\n".join(texts).encode(), name="stories.txt")
    return start(configure(recipe, steps=10_000), source_of(corpus))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", default="bert")
    parser.add_argument("--documents", type=int, default=3000)
    arguments = parser.parse_args()
    sizes, context = (arguments.documents, GROWTH * arguments.documents), "spawn"
    pools = [ProcessPoolExecutor(1, multiprocessing.get_context(context)) for _ in sizes]
    turns = []
    for pool, size in zip(pools, sizes, strict=True):
        pool.submit(timed, own_text(arguments.recipe, 50), 1).result()  # imports torch
        turns.append([pool.submit(timed, own_text(arguments.recipe, size), 0).result()])
    for turn in range(1, TURNS + 1):  # alternately, so that both see the same machine
        for pool, done in zip(pools, turns, strict=True):
            done.append(pool.submit(timed, done[-1].state, turn * TURN).result())
    for pool in pools:
        pool.shutdown()
    steps = [statistics.median(turn.seconds for turn in done[1:]) / TURN for done in turns]
    for size, done, step in zip(sizes, turns, steps, strict=True):
        print(
            f"{size:>7,} documents: preparation {done[0].seconds:.2f} s, "
            f"a step {1000 * step:.1f} ms, peak memory {done[-1].megabytes:.0f} MB"
        )
    checks = {
        "preparation, times as long": (turns[1][0].seconds / turns[0][0].seconds, MOST_PREPARATION),
        "a step, times as long": (steps[1] / steps[0], NOISE),
        "a worker's MB": (turns[1][-1].megabytes, MOST_MEGABYTES),
    }
    for name, (value, most) in checks.items():
        print(f"{name}: {value:.2f}; at most {most}: {'met' if value <= most else 'MISSED'}")
    raise SystemExit(any(value > most for value, most in checks.values()))


if __name__ == "__main__":
    main()
