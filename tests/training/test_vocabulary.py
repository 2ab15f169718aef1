"""Text with more characters than the default vocabulary has tokens, as real Chinese has."""

import numpy as np
import pytest
import torch

from ptm_core.corpora import Probe, read_corpus
from ptm_core.objectives import corrupt
from ptm_core.recipes import Settings, configure
from ptm_core.training import (
    advance,
    dumps,
    held_out_examples,
    loads,
    restore,
    start,
    training_examples,
)
from ptm_core.training.runs.few_shot import completes

UNKNOWN = 1


@pytest.fixture(scope="module")
def chinese():
    sentences = np.random.default_rng(0).integers(0x4E00, 0x4E00 + 1500, (150, 5, 16))
    texts = ("".join("".join(map(chr, s)) + "。" for s in document) for document in sentences)
    return read_corpus("\n\n".join(texts), name="zh.txt")


def begun(recipe, corpus, **changes):
    return advance(start(configure(recipe, width=16, heads=2, **changes), corpus), 1)


def test_the_vocabulary_grows_to_hold_every_character(chinese):
    state = loads(dumps(begun("bert", chinese)))
    ids, _ = restore(state).tokenizer.encode("".join(chinese.training_texts()))
    assert UNKNOWN not in ids
    assert state.notes == ()


@pytest.mark.parametrize("changes", [{"vocab": 1024}, {"batch": 200}])
def test_a_vocabulary_that_is_given_or_capped_says_what_it_loses(chinese, changes):
    state = loads(dumps(begun("bert", chinese, **changes)))
    tokenizer = restore(state).tokenizer
    ids, _ = tokenizer.encode("".join(chinese.training_texts()))
    (note,) = state.notes
    assert tokenizer.size < 1100
    assert all(f"{np.mean(ids == UNKNOWN):.2%}" in note.text(lang) for lang in ("en", "zh"))


@pytest.mark.parametrize("changes", [{}, {"vocab": 1024}, {"vocab": 99, "fit_vocab": True}])
def test_whether_it_grows_survives_the_file_and_the_command(changes):
    settings = configure("bert", **changes)
    assert Settings.from_json("bert", settings.to_json()) == settings
    assert configure("bert", **settings.changes()) == settings


@pytest.mark.parametrize("recipe", ["bert", "spanbert", "xlnet", "gpt1", "elmo", "t5", "mass"])
def test_an_unknown_token_is_never_a_target(chinese, recipe):
    state = begun(recipe, chinese, vocab=300)
    examples = training_examples(state, 0) + held_out_examples(state, 32)
    assert any(UNKNOWN in example.encoder.ids for example in examples)
    labels = np.concatenate([t.labels for e in examples for t in e.targets if not t.classes])
    assert len(labels) > 20
    assert UNKNOWN not in labels


def test_a_model_that_favours_the_unknown_token_neither_guesses_it_nor_scores_by_it(chinese):
    model = restore(begun("gpt1", chinese, vocab=300))
    with torch.no_grad():
        model.network.token_head.bias[UNKNOWN] = 100
    assert "[UNK]" not in dict(model.fill("一[MASK]", top=1000)[0])
    assert "[UNK]" not in model.generate("一", 20, temperature=10)
    assert not completes(model, Probe("一龙", 1, 2))
    example = corrupt("gpt", chinese.documents.train[0].text[:40], tokenizer=model.tokenizer)
    assert UNKNOWN in example.targets[0].labels
    assert model.score([example])["lm"].accuracy == 0
