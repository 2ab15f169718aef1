"""Training computes what the release computed, and the built-in corpora have not changed.

losses.json holds, for each case, every step's training losses and then the held-out ones. A
deliberate change to an objective moves its cases: ``python -m tests.release.test_losses NAME...``
records those again.
"""

import json
import sys
from functools import cache
from pathlib import Path

import pytest

from ptm_core.corpora import load_corpus
from ptm_core.training import source_of, train

FILE = Path(__file__).with_name("losses.json")
RECORDED = json.loads(FILE.read_text(encoding="utf-8"))
SMALL = {"width": 32, "heads": 2, "vocab": 600, "batch": 4, "steps": 8, "evaluations": 1}
SMALL |= {"lr": 0.02, "weight_decay": 0.1}  # large, so that a change to the update shows at once
TOLERANCE = 1e-3
"""Vector instructions differ between processors, which moves the fourth decimal at most."""


@cache
def stories():
    return source_of(load_corpus("stories-en", size=60))


def losses(case):
    """Of a case such as ``"t5 form=prefix"``."""
    recipe, *changes = case.split()
    history = train(recipe, stories(), **SMALL | dict(c.split("=") for c in changes)).history
    held_out = {name: round(score.loss, 4) for name, score in history.points[-1].scores.items()}
    return [*history.training, held_out]


@pytest.mark.parametrize("case", RECORDED["losses"])
def test_a_few_steps_give_the_recorded_losses(case):
    recorded = RECORDED["losses"][case]
    assert losses(case) == [pytest.approx(step, abs=TOLERANCE) for step in recorded]


@pytest.mark.parametrize("name", RECORDED["fingerprints"])
def test_a_built_in_corpus_keeps_the_fingerprint_that_saved_runs_name(name):
    assert load_corpus(name).fingerprint == RECORDED["fingerprints"][name]


if __name__ == "__main__":
    RECORDED["losses"] |= {case: losses(case) for case in sys.argv[1:]}
    groups = (
        f'"{group}": {{\n'
        + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in rows.items())
        + "\n}"
        for group, rows in RECORDED.items()
    )
    FILE.write_text("{\n" + ",\n".join(groups) + "\n}\n", encoding="utf-8")
