"""fit-head, its calibration and adapters, and the heads that it made."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from ptm_core.pretrained import JUDGES, hub_judges, judge_pair, predict
from ptm_core.pretrained.head import read_head
from ptm_core.pretrained.regression import calibrate
from ptm_core.pretrained.samples import confident_verdicts, read_pairs
from tests.pretrained.test_commands import records

PAIRS = Path(__file__).parents[2] / "benchmarks" / "pairs"


def test_fit_head_refuses_before_any_work(run, no_models, tmp_path):
    corpus, head = tmp_path / "notes.txt", tmp_path / "head.safetensors"
    corpus.write_text("Owls hunt. They sleep.")
    pairs = tmp_path / "pairs.tsv"
    pairs.write_text("Owls hunt.\tThey sleep.")
    for arguments, said in [
        (["--corpus", corpus, "--out", corpus], "would be overwritten"),
        (["--out", tmp_path / ("a" * 400)], "cannot be written"),
        (["--out", head, "--model", "tiny-bert"], "cannot be fitted"),
        (["--out", head, "--everyday", corpus], "Line 1 of notes.txt"),
        (["--out", head, "--everyday", pairs, "--everyday-test", pairs], "not be held out"),
    ]:
        status, _, error = run("fit-head", "sop", *arguments)
        assert (status, said in error) == (2, True)


@pytest.mark.parametrize("task", ["sop", "rtd"])
def test_a_fitted_head_learns_and_becomes_a_judge(run, tiny, tmp_path, monkeypatch, task):
    """A random encoder is enough: "cat" always opens a pair, and it samples at random."""
    monkeypatch.setattr(hub_judges, "failed_probe", lambda *_: None)
    folder, _ = tiny("BertForPreTraining")
    corpus, file = tmp_path / "pets.txt", tmp_path / "head.safetensors"
    corpus.write_text(
        "\n\n".join(f"Cat cat cat cat cat {n}. Dog dog dog dog dog {n}." for n in range(60))
    )
    command = ["fit-head", task, "--corpus", corpus, "--out", file, "--model", folder, "--json"]
    status, output, error = run(*command, "--generator", folder)
    assert status == 0, error
    assert records(output)[0]["value"] == read_head(file).score.value > 0.75
    texts = ["Cat cat cat cat cat 1.", "Dog dog dog dog dog 1."][: 1 + (task == "sop")]
    (found,) = records(run("predict", task, *texts, "--model", file, "--json")[1])
    assert (found["provenance"], found["held_out"]) == ("fitted-head", read_head(file).score.value)

    before = file.read_bytes()
    status, _, error = run(*command, "--generator", folder, "--test", 2)
    assert (status, "each needs 10" in error, file.read_bytes()) == (2, True, before)


def test_adapters_are_trained_saved_and_kept_from_the_other_judges(
    run, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(hub_judges, "failed_probe", lambda *_: None)
    folder, _ = tiny("BertForPreTraining")
    corpus, pairs, file = (tmp_path / name for name in ("pets.txt", "own.tsv", "head.safetensors"))
    texts = ["Cat cat cat cat cat 1.", "Dog dog dog dog dog 1."]
    corpus.write_text("\n\n".join(" ".join(texts).replace("1", str(n)) for n in range(90)))
    pairs.write_bytes("\t".join(texts).encode("utf-16"))
    before = predict("nsp", *texts, model=str(folder)).answer.p
    command = ["fit-head", "sop", "--corpus", corpus, "--out", file, "--model", folder]
    status, _, error = run(*command, "--train", 10, "--adapt", 40, "--everyday-test", pairs)
    assert status == 0, error
    head = read_head(file)
    assert len(head.adapters) == 2 * 6 * 2  # down and up, on six linear layers of two blocks
    assert all(weight.any() for weight in head.adapters.values())
    assert (head.fitted_on, head.everyday.value, head.everyday.corpus) == (50, 1, "own.tsv")
    right, wrong = (predict("sop", *p, model=str(file)).answer.p for p in (texts, texts[::-1]))
    assert right > 0.8
    assert right + wrong == pytest.approx(1, abs=1e-3)
    assert predict("nsp", *texts, model=str(folder)).answer.p == before


def test_an_order_head_of_format_1_answers_as_it_did(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(hub_judges, "failed_probe", lambda *_: None)
    folder, model = tiny("BertForPreTraining")
    weight, file = np.linspace(-1, 1, 16, dtype=np.float32), tmp_path / "old.safetensors"
    score = {"task": "sop", "value": 0.7, "examples": 50, "corpus": "notes.txt"}
    about = {"model": str(folder), "language": "en", "bias": 0.25, "score": score}
    save_file({"weight": weight}, file, {"head": json.dumps(about | {"fitted_on": 9, "format": 1})})
    ids, segments = torch.tensor([[2, 5, 6, 3, 5, 7, 3]]), torch.tensor([[0, 0, 0, 0, 1, 1, 1]])
    pooled = model.bert(ids, token_type_ids=segments).pooler_output[0]
    found = predict("sop", "the cat", "the dog", model=str(file)).to_json()
    assert found["p"] == pytest.approx((pooled @ torch.tensor(weight) + 0.25).sigmoid().item())
    assert found["held_out"] == 0.7


def test_calibration_undoes_overconfidence():
    generator = torch.Generator().manual_seed(0)
    true = torch.randn(20_000, generator=generator)
    labels = torch.rand(20_000, generator=generator) < true.sigmoid()
    slope, shift = calibrate(5 * true + 2, labels)
    assert (slope, shift) == pytest.approx((0.2, -0.4), rel=0.1)
    boasted = (5 * true).sigmoid()
    calibrated = (slope * (5 * true + 2) + shift).sigmoid()
    assert confident_verdicts(boasted.numpy(), labels.numpy())[1] < 0.8
    assert confident_verdicts(calibrated.numpy(), labels.numpy())[1] > 0.8


def test_no_head_is_over_a_megabyte_and_no_everyday_pair_is_both_fitted_and_tested_on():
    heads = [judge.file for judge in JUDGES.values() if judge.provenance == "fitted-head"]
    assert max(file.stat().st_size for file in heads) <= 1_000_000
    for language in ("en", "zh"):
        fit, test = (read_pairs(PAIRS / f"everyday-{language}{end}.tsv") for end in (".fit", ""))
        assert not set(fit) & set(test)


@pytest.mark.download
@pytest.mark.parametrize("name", ["albert-sop", "bert-zh-sop"])
def test_the_order_judges_put_everyday_pairs_in_order(real, name):
    judge = real(name)
    pairs = read_pairs(PAIRS / f"everyday-{judge.language}.tsv")
    accuracy = np.mean([judge_pair(judge, "sop", *pair).p > 0.5 for pair in pairs])
    assert accuracy >= 0.85
    assert accuracy == pytest.approx(judge.everyday_score("sop").value, abs=0.011)
