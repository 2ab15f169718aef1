"""The names that programs may rely on, and the manual that tells of them."""

import json
import re
from importlib import import_module
from pathlib import Path

import pytest

import ptm_core
from ptm_core._moved import MOVED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")

# Add to this list; never remove from it.
RELEASED = """
    CORPORA EXPERIMENTS JUDGES MASKS RECIPES SCHEMES Example LabError corrupt example_figure
    get_tokenizer load load_corpus make_mask make_worksheets mask_figure predict read restore
    run_experiment save to_svg train
"""


def test_every_released_name_is_there_and_documented():
    assert sorted(ptm_core.__all__) == sorted(RELEASED.split())
    for name in ptm_core.__all__:
        assert getattr(ptm_core, name) is not None
        assert f"`{name}" in REFERENCE


def test_the_reference_calls_public_all_that_the_release_offered():
    table = REFERENCE.partition("## What is public")[2].partition("\n## ")[0]
    public = set()
    for modules, names in re.findall(r"^\| (`.*?) \| (.*) \|$", table, re.M):
        for short in re.findall(r"`(.*?)`", modules):
            path = "ptm_core" if short == "ptm_core" else f"ptm_core.{short}"
            module = import_module(path)
            listed = module.__all__ if "__all__" in names else re.findall(r"`(.*?)`", names)
            public |= {f"{path}:{name}" for name in listed if hasattr(module, name)}
    released = json.loads((ROOT / "tests/release/released.json").read_text(encoding="utf-8"))
    assert released["python"].keys() - public == set()


@pytest.mark.parametrize("old", MOVED)
def test_an_old_import_path_gives_the_module_that_took_its_place(old):
    assert import_module(old) is import_module(MOVED[old])


def test_the_example_in_the_reference_runs():
    scope = {}
    exec(re.search(r"```python\n(.*?)```", REFERENCE, re.S)[1], scope)
    assert scope["svg"].startswith("<svg")
    assert scope["example"]._repr_svg_().startswith("<svg")
    assert scope["run"].step == 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_manual_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")
