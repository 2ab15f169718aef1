"""A new objective, mask or position scheme is one definition and its captions, and then trains.

The definitions are those that the manual prints.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch

from ptm_core import masks, messages
from ptm_core.errors import LabError
from ptm_core.nn import positions
from ptm_core.nn.size import parameters
from ptm_core.objectives import SCHEMES, Head, Scheme, Targets, TokenTask, cloze
from ptm_core.objectives.corrupters import MaskShares
from ptm_core.objectives.packing import ints
from ptm_core.recipes import choice_title, configure
from ptm_core.training import advance, dumps, loads, restore

DOCS = Path(__file__).parents[2] / "docs"
LEARNS = {"steps": 30, "batch": 8, "lr": 0.02, "layers": 1}


@pytest.fixture
def add(monkeypatch, tmp_path):
    """Runs a section's definition in `module`, and adds its captions to a catalogue."""
    registries = (SCHEMES, masks.MASKS, positions.POSITIONS)
    before = [set(registry) for registry in registries]
    folders = messages.CORE.folders

    def run(page, heading, module, catalogue, table=""):
        section = (DOCS / page).read_text(encoding="utf-8").partition(heading)[2].split("\n## ")[0]
        blocks, scope = dict(re.findall(r"```(\w+)\n(.*?)```", section, re.S)), dict(vars(module))
        exec("from __future__ import annotations\n" + blocks["python"], scope)
        (tmp_path / f"{catalogue}.toml").write_text(table + blocks["toml"], encoding="utf-8")
        monkeypatch.setitem(vars(messages.CORE), "folders", (*folders, tmp_path))
        return scope

    yield run
    for registry, names in zip(registries, before, strict=True):
        for name in registry.keys() - names:
            del registry[name]


def learned(state, head, key, name):
    """The model, after checking that it is offered, learns, and comes back from its file."""
    assert name in state.settings.controls()[key].choices
    assert choice_title(key, name).text("zh")
    state = loads(dumps(advance(state)))
    first, last = (point.scores[head].loss for point in state.history.points)
    assert last < 0.8 * first
    return restore(state)


def test_a_new_objective(add, small):
    SCHEMES["long-words"] = add("objectives.md", "## Add an obj", cloze, "schemes")["LongWords"]()
    state = small("bert", objective="long-words", **LEARNS)
    assert learned(state, "mlm", "objective", "long-words").heads == ("mlm", "nsp")


def test_a_new_mask(add, small):
    add("networks.md", "## Add a mask", masks, "figures")
    state = small("gpt2", pattern="powers-of-two", **LEARNS)
    model = learned(state, "lm", "pattern", "powers-of-two")
    weights = model.trace(model.example("the " * 12)).layers[0].attention.weights
    assert weights[0, 0, 9].nonzero().flatten().tolist() == [1, 5, 7, 8, 9]


def test_a_new_position_scheme(add, small):
    add("networks.md", "## Add a position scheme", positions, "nn", "[choices]\n")
    state = small("bert", positions="slopes", **LEARNS)
    model, first = learned(state, "mlm", "positions", "slopes"), restore(advance(state, 0))
    slopes = [m.network.encoder.blocks[0].attend.attention.scorer.slope for m in (first, model)]
    assert not torch.equal(*slopes)
    held = sum(weight.numel() for weight in model.network.parameters())
    assert parameters(model.network.config).total == held


@dataclass(frozen=True)
class Unrelated(MaskShares, TokenTask):
    """Shares no class with BERT: hides every fifth token, and tags the odd ids."""

    def corrupt(self, packed, draw):
        at, ids = packed.ordinary[::5], packed.stream.ids
        stream = self.hide(packed, [(i, i + 1) for i in at.tolist()], draw.rng)
        odd = Targets("odd", at, ids[at] % 2, ints(at), ("no", "yes"))
        return packed.example(packed.token_targets("mlm", at), odd, stream=stream)

    @property
    def heads(self):
        return {**super().heads, "odd": Head("tagging", ("no", "yes"))}


def test_a_scheme_trains_as_the_kind_and_heads_that_it_declares(small, monkeypatch):
    monkeypatch.setitem(SCHEMES, "unrelated", Unrelated())
    with pytest.raises(LabError, match="does not say what kind"):
        configure("bert", objective="unrelated")
    monkeypatch.setattr(Unrelated, "kind", "cloze")
    state = advance(small("bert", objective="unrelated"), 1)
    assert (state.settings.form, state.trained) == ("encoder", ("mlm", "odd", "nsp"))


def test_a_scheme_that_lays_out_its_own_input_is_not_said_to_have_a_pair_task(monkeypatch):
    class OwnLayout(Scheme):
        kind, build = "cloze", SCHEMES["bert"].build

    monkeypatch.setitem(SCHEMES, "own-layout", OwnLayout())
    assert configure("bert", objective="own-layout").pair == "none"
    with pytest.raises(LabError, match="pair=none"):
        configure("bert", objective="own-layout", pair="nsp")
