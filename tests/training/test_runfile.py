"""The run file: what is saved comes back, and what is not a sound run file is refused."""

import errno
import json
import os
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import numpy as tensors
from safetensors import safe_open

from ptm_core.corpora import read_corpus
from ptm_core.errors import LabError
from ptm_core.training import advance, dumps, held_out_examples, load, loads, restore, save
from ptm_core.training.runs import cache, runfile, source
from ptm_core.training.runs.runfile import seal, unseal

FUZZ = settings(max_examples=80, deadline=None, derandomize=True, database=None)
TEXT = "\n\n".join(f"Owl {n} hunts at night. 猫头鹰 {n} sleeps by day." for n in range(30))


@pytest.fixture(scope="module")
def paused(small):
    corpus = read_corpus(TEXT, name="owls.txt")
    return advance(small("xlnet", corpus, "Owl [MASK] hunts", width=8, layers=1), 2)


def test_a_run_comes_back_whole_from_a_plain_safetensors_file(paused, tmp_path):
    save(paused, tmp_path / "run.safetensors")
    assert load(tmp_path / "run.safetensors") == paused
    assert [path.name for path in tmp_path.iterdir()] == ["run.safetensors"]
    with safe_open(tmp_path / "run.safetensors", "numpy") as file:
        assert file.metadata()["format_version"] == "1"
        assert json.loads(file.metadata()["run"])["recipe"] == "xlnet"


def test_a_file_of_format_1_always_loads():
    state = load(Path(__file__).parent / "format-1.safetensors")
    assert (state.settings.recipe, state.step, state.settings.steps) == ("bert", 60, 64)
    assert restore(state).fill("owls [MASK] mice at night.")[0][0][0] == "hunt"
    assert advance(state).finished


def test_half_a_character_in_a_name_or_a_sentence_does_not_spoil_the_file(small):
    corpus = replace(read_corpus(TEXT, name="owls.txt"), name="owl\udcff.txt")
    state = advance(small("bert", corpus, "Owl \ud83e [MASK]"), 0)
    assert loads(dumps(state)) == state


def test_the_users_text_travels_in_the_file(paused):
    expected = advance(paused).weights
    cache.forget()
    assert advance(loads(dumps(paused))).weights == expected


def test_a_copy_for_use_holds_no_text_and_gives_none_away(paused):
    data = dumps(paused.for_use(half=True))
    shared = loads(data)
    assert len(data) < len(dumps(paused)) / 2
    assert "corpus" not in unseal(data)[1]
    guess, exact = (restore(state).fill("Owl [MASK]")[0][0] for state in (shared, paused))
    assert guess[1] == pytest.approx(exact[1], rel=0.02)
    with pytest.raises(LabError, match="without the optimiser"):
        advance(shared)
    assert held_out_examples(paused, 1)
    with pytest.raises(LabError, match="without the text"):
        held_out_examples(shared, 1)


def test_a_built_in_corpus_that_has_changed_is_noticed(paused):
    changed = replace(paused, corpus=source.Source("stories-en", "en", True, "0" * 64))
    with pytest.raises(LabError, match="has changed"):
        advance(loads(dumps(changed)))


def test_a_full_disk_harms_nothing_already_saved(paused, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    save(paused, tmp_path / "run")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(LabError, match="No space left"):
        save(advance(paused), tmp_path / "run")
    assert load(tmp_path / "run") == paused
    assert len(list(tmp_path.iterdir())) == 1


def test_paths_that_are_not_files_are_refused(paused, tmp_path):
    for path, words in ((tmp_path, "folder"), (tmp_path / "no" / "such", "No such file")):
        with pytest.raises(LabError, match=words):
            load(path)
        with pytest.raises(LabError, match=words):
            save(paused, path)


def test_other_files_are_named_for_what_they_are(paused, tmp_path, monkeypatch):
    data, weights = dumps(paused), {"w": np.zeros(2)}
    newer = tensors.save(weights, {"format_version": "2"})
    cases = {b"": "not a PTM Lab", b"PK\3\4 a zip": "not a PTM Lab", newer: "Upgrade"}
    cases |= {tensors.save(weights): "not a PTM Lab", data[:-9]: "damaged", data[:99]: "damaged"}
    for content, words in cases.items():
        with pytest.raises(LabError, match=words):
            loads(content)
    (tmp_path / "run").write_bytes(data)
    monkeypatch.setattr(runfile, "MAX_BYTES", len(data) - 1)
    monkeypatch.setattr(Path, "read_bytes", None)
    with pytest.raises(LabError, match="larger than"):
        load(tmp_path / "run")


def test_tensors_that_disagree_with_the_settings_are_refused(paused):
    run, arrays = unseal(dumps(paused))
    name = "weights.network.token_head.bias"
    edits = [
        {key: array for key, array in arrays.items() if key != name},
        {**arrays, name: arrays[name][1:]},
        {**arrays, name: arrays[name] * np.nan},
        {**arrays, name: arrays[name].astype(np.uint16)},
        {**arrays, "weights.extra": arrays[name]},
        {**arrays, "optimizer.memory.valid": arrays["optimizer.memory.valid"][1:]},
        {**arrays, "corpus": arrays["corpus"][:-9]},
    ]
    for edited in edits:
        with pytest.raises(LabError, match="do not agree"):
            loads(seal(run, edited))


def test_a_small_file_cannot_unpack_to_a_huge_corpus(paused, monkeypatch):
    assert len(zlib.decompress(paused.corpus.packed)) > 1000
    monkeypatch.setattr(source, "MAX_PACKED", 1000)
    with pytest.raises(LabError, match="damaged"):
        loads(dumps(paused))


@FUZZ
@given(data=st.data())
def test_any_changed_byte_is_noticed_or_harmless(paused, data):
    content = bytearray(dumps(paused))
    header = 8 + int.from_bytes(content[:8], "little")
    at = data.draw(st.integers(0, header) | st.integers(0, len(content) - 1))
    content[at : at + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=3))
    try:
        assert loads(bytes(content)) == paused
    except LabError as error:
        assert error.message.key.startswith("training.file.")


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


ODD = st.sampled_from([None, True, -1, 0, 3, 4096, 10**30, 0.5, float("nan"), "", "x", "\ud800"])


@settings(FUZZ, max_examples=150)
@given(data=st.data(), value=ODD | st.lists(ODD, max_size=2) | st.just({}))
def test_edited_metadata_is_refused_or_usable(paused, data, value):
    text, arrays = unseal(dumps(paused))
    run = part = json.loads(text)
    *path, last = data.draw(st.sampled_from(list(places(run))[1:]))
    for key in path:
        part = part[key]
    part[last] = value
    try:
        state = loads(seal(json.dumps(run), arrays))
        json.dumps(state.summary(), allow_nan=False)
        assert state.command()
        assert restore(state).fill("Owl [MASK]")
    except LabError as error:
        assert error.message.text("zh")
