"""Loading and refusing checkpoints, on tiny ones built from a config."""

import json
import threading

import numpy as np
import pytest
import torch
import transformers

from ptm_core.errors import LabError
from ptm_core.pretrained import all_judges, hub_judges, predict, probes
from ptm_core.pretrained.backend import load_engine
from ptm_core.serving.model_cache import ModelCache

CAT = [2, 5, 6, 8, 5, 7, 3]  # [CLS] the cat saw the dog [SEP]


def refusal(task, folder, *texts):
    with pytest.raises(LabError) as caught:
        predict(task, *texts, model=str(folder))
    return caught.value.message.key.removeprefix("pretrained.")


@pytest.fixture
def trusting(monkeypatch):
    monkeypatch.setattr(hub_judges, "failed_probe", lambda *_: None)


@pytest.mark.parametrize(
    ("kind", "task", "texts", "reason"),
    [
        ("BertModel", "mlm", ["the [MASK]"], "missing_weights"),
        ("BertForMaskedLM", "nsp", ["the cat", "the dog"], "missing_weights"),
        ("AlbertForMaskedLM", "sop", ["the cat", "the dog"], "missing_weights"),
        ("ElectraModel", "rtd", ["the cat"], "missing_weights"),
        ("ElectraForMaskedLM", "rtd", ["the cat"], "no_such_head"),
        ("BertForPreTraining", "next", ["the cat"], "no_such_head"),
        ("BertForPreTraining", "mlm", ["the [MASK]"], "failed_probe"),
        ("BertForPreTraining", "nsp", ["the cat", "the dog"], "failed_probe"),
        ("AlbertForPreTraining", "sop", ["the cat", "the dog"], "failed_probe"),
        ("ElectraForPreTraining", "rtd", ["the cat"], "failed_probe"),
    ],
)
def test_a_missing_or_untrained_head_is_refused(tiny, kind, task, texts, reason):
    assert refusal(task, tiny(kind)[0], *texts) == reason


def test_electras_discriminator_gives_the_probabilities_of_transformers(tiny, trusting):
    folder, model = tiny("ElectraForPreTraining", pickled=True)
    tokens = predict("rtd", "The cat saw  the dog", model=str(folder)).answer.tokens
    expected = model(torch.tensor([CAT])).logits.sigmoid()[0, 1:-1].tolist()
    assert [token.p for token in tokens] == pytest.approx(expected, abs=1e-6)
    assert [(t.token, t.start, t.end) for t in tokens[::3]] == [("The", 0, 3), ("the", 13, 16)]


def test_electras_generator_gives_the_probabilities_of_transformers(tiny, trusting):
    folder, model = tiny("ElectraForMaskedLM")
    (slot,) = predict("mlm", "the [MASK] saw the dog", model=str(folder)).answer.slots
    expected = model(torch.tensor([[2, 5, 4, 8, 5, 7, 3]])).logits[0, 2].softmax(-1)
    expected = expected.index_fill(0, torch.tensor(1), 0).topk(5)  # [UNK] is never a guess
    assert [guess.p for guess in slot] == pytest.approx(expected.values.tolist(), abs=1e-6)


def test_macberts_pair_head_is_read_as_in_order(tiny, trusting):
    folder, model = tiny("BertForPreTraining", pickled=True)
    ids, segments = torch.tensor([[2, 5, 6, 3, 5, 7, 3]]), torch.tensor([[0, 0, 0, 0, 1, 1, 1]])
    expected = model(ids, token_type_ids=segments).seq_relationship_logits.softmax(-1)[0, 0]
    found = predict("sop", "the cat", "the dog", str(folder)).answer.p
    assert found == pytest.approx(expected.item(), abs=1e-6)


class Planted:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


def test_nothing_that_came_with_a_checkpoint_is_run(tiny, tmp_path):
    folder, _ = tiny("BertForPreTraining", pickled=True)
    torch.save({"x": Planted(tmp_path / "ran")}, folder / "pytorch_model.bin")
    assert refusal("mlm", folder, "the [MASK]") == "unreadable"
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    assert refusal("mlm", folder, "the [MASK]") == "unknown_family"
    assert not (tmp_path / "ran").exists()


def test_damaged_files_get_a_plain_message(tiny, tmp_path):
    folder, _ = tiny("BertForPreTraining")
    weights = folder / "model.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[: len(whole) // 2])
    assert refusal("mlm", folder, "the [MASK]") == "unreadable"
    weights.write_bytes(whole)
    (folder / "config.json").write_text("{")
    assert refusal("mlm", folder, "the [MASK]") == "unreadable"
    assert refusal("mlm", tmp_path, "the [MASK]") == "not_a_model_folder"
    assert refusal("mlm", tmp_path / "nowhere", "the [MASK]") == "no_such_path"
    assert refusal("sop", folder / "vocab.txt", "the cat", "the dog") == "not_a_head"


@pytest.mark.parametrize("damaged", ["model.safetensors", "config.json", "vocab.txt"])
def test_only_the_host_is_told_where_damaged_files_are(tiny, tmp_path, damaged):
    folder, _ = tiny("BertForPreTraining")
    (folder / damaged).write_bytes(b"\xff{")
    with pytest.raises(LabError) as caught:
        predict("mlm", "the [MASK]", model=str(folder))
    assert str(folder) in str(caught.value)
    assert not any(tmp_path.name in caught.value.message.text(each) for each in ("en", "zh"))


def test_models_loaded_by_several_threads_at_once_keep_their_weights_tied(tiny):
    folders = [str(tiny("BertForPreTraining", name=name)[0]) for name in "abc"]
    engines = []
    threads = [
        threading.Thread(target=lambda folder=folder: engines.append(load_engine(folder)))
        for folder in folders * 2
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(engines) == 6
    for engine in engines:
        model = engine.model
        assert model.get_output_embeddings().weight is model.get_input_embeddings().weight


def test_a_server_loads_a_model_once_and_evicts_the_least_recently_used(tiny, monkeypatch):
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(str, range(20_000))]
    a, b, c = (str(tiny("BertForMaskedLM", vocabulary=vocabulary, name=n)[0]) for n in "abc")
    cache = ModelCache()
    monkeypatch.setenv("PTM_LAB_MEMORY_GB", str(2.5 * cache.engine(a).checkpoint.bytes / 1e9))
    assert cache.engine(a) is cache.engine(a)
    for folder in (b, a, c):
        cache.engine(folder)
    assert set(cache.engines) == {a, c}
    monkeypatch.setenv("PTM_LAB_MEMORY_GB", "0.001")
    with pytest.raises(LabError, match="PTM_LAB_MEMORY_GB"):
        cache.engine(b)
    assert set(cache.engines) == {a, c}


def test_a_long_text_is_cut_visibly_and_never_through_a_blank(tiny, trusting):
    model = str(tiny("BertForPreTraining")[0])
    far = predict("mlm", "the cat " * 50 + "[MASK] dog", model=model).answer
    assert "tokens 81 to 102 of 102" in far.notes[0].text()
    assert far.slots == predict("mlm", "the cat " * 10 + "[MASK] dog", model=model).answer.slots
    with pytest.raises(LabError, match="further apart"):
        predict("mlm", "[MASK] " + "the cat " * 20 + "[MASK]", model=model)
    pair = predict("nsp", "the cat " * 20, "the dog", model).answer
    assert "Sentence A. The text was cut: only tokens 22 to 40 of 40" in pair.notes[0].text()


def test_a_head_that_answers_nan_fails_its_probes(tiny):
    engine = load_engine(str(tiny("BertForPreTraining")[0]))
    engine.pair = lambda *_: np.nan
    assert probes.failed_probe(engine, "sop", "en")


def test_the_host_adds_judges_in_the_environment(tiny, monkeypatch):
    folder, _ = tiny("BertForPreTraining")
    monkeypatch.setenv("PTM_LAB_JUDGES", f"mlm+nsp=owner/name; sop:zh={folder}")
    *_, from_hub, local = all_judges().values()
    assert (from_hub.model, from_hub.tasks, from_hub.language) == (
        "owner/name",
        ("mlm", "nsp"),
        "en",
    )
    assert (local.tasks, local.language, local.ready()) == (("sop",), "zh", True)
    assert local.score("sop") is None


@pytest.mark.parametrize(
    "entry", ["owner/name", "mlm=", "cloze=a/b", "mlm:fr=a/b", "mlm=a/b;nsp=a/b"]
)
def test_a_bad_entry_names_the_variable(entry, monkeypatch):
    monkeypatch.setenv("PTM_LAB_JUDGES", entry)
    with pytest.raises(LabError, match="PTM_LAB_JUDGES"):
        all_judges()


def test_a_gpt2_with_berts_vocabulary_reads_chinese_after_cls(tmp_path, monkeypatch):
    """The layout of uer/gpt2-chinese-cluecorpussmall, with random weights."""
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"我想喝茶水。"]
    config = transformers.GPT2Config(
        vocab_size=len(vocabulary), n_layer=1, n_head=2, n_embd=16, initializer_range=0.3
    )
    config.tokenizer_class = "BertTokenizer"
    model = transformers.GPT2LMHeadModel(config).eval()
    config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    (tmp_path / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")
    monkeypatch.setattr(hub_judges, "failed_probe", lambda *_: None)
    answer = predict("next", "我想喝", model=str(tmp_path), top=len(vocabulary)).answer
    expected = model(torch.tensor([[2, 5, 6, 7]])).logits[0, -1].softmax(-1)
    found = {guess.token: guess.p for guess in answer.slots[0]}
    assert found["茶"] == pytest.approx(expected[8].item(), abs=1e-5)
