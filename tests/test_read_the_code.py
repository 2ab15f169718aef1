"""docs/read-the-code.md says what the source says."""

import re
from pathlib import Path

import numpy as np
import pytest

from ptm_core.course.atlas import MODELS, listing, loss_of
from ptm_core.masks import XLNetContent, XLNetQuery
from ptm_core.training import losses

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "read-the-code.md").read_text(encoding="utf-8")
PROGRAM, *EXCERPTS = re.findall(r"```python\n(.*?)```", PAGE, re.S)


def source(path):
    return (ROOT / path).read_text(encoding="utf-8")


def test_the_path_is_eight_files_of_about_a_thousand_lines_with_the_names_given():
    rows = re.findall(r"^\| \d+ \| \[(\S+)\.py\]\S+ \| (.*?) \|", PAGE, re.M)
    assert len(rows) == 8
    assert sum(len(source(f"ptm_core/{file}.py").splitlines()) for file, _ in rows) <= 1050
    for file, names in rows:
        for name in re.findall(r"`(.*?)`", names):
            assert listing(f"{file.replace('/', '.')}:{name}").code
    for name, path in re.findall(r"\[`(?:\w+\.)?(\w+)`\]\(\.\./(\S+?)\)", PAGE):
        assert re.search(rf"(class|def) {name}\b", source(path)), name


@pytest.mark.parametrize("excerpt", EXCERPTS, ids=lambda excerpt: excerpt.split()[1])
def test_an_excerpt_is_lines_of_its_file_in_order(excerpt):
    path, *quoted = (line.strip() for line in excerpt.splitlines())
    lines = (line.strip() for line in source(path.removeprefix("# ")).splitlines())
    assert [line for line in quoted if line not in lines] == []


def test_xlnets_table_is_what_its_masks_allow():
    for target, *sees in re.findall(r"^\| Target (\d) \| (.*) \| (.*) \|", PAGE, re.M):
        for mask, seen in zip((XLNetContent, XLNetQuery), sees, strict=True):
            allowed = np.flatnonzero(mask((3, 1)).matrix(5)[int(target)])
            assert allowed.tolist() == sorted(map(int, seen.split(",")))


def test_the_program_trains():
    scope = {}
    exec(PROGRAM, scope)
    assert scope["losses"]["mlm"].value < 0.9 * np.log(scope["data"].tokenizer.size)


@pytest.mark.parametrize("name", ["bert", "electra", "distilbert", "xlnet", "spanbert", "elmo"])
def test_a_card_shows_the_loss_that_its_model_trains_by(name, monkeypatch):
    (symbol, heads), called = loss_of(name), []
    function = getattr(losses, symbol.partition(":")[2])
    monkeypatch.setattr(losses, function.__name__, lambda *a: called.append(1) or function(*a))
    scope = {}
    exec(PROGRAM.replace('"bert", steps=20', f"{MODELS[name].recipe!r}, steps=1"), scope)
    assert called
    assert scope["losses"].keys() - {"soft-targets", "cosine"} == set(heads)
