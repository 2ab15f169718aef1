"""BERT and its descendants: counts, shares and span lengths, against their papers and code."""

import numpy as np
import pytest

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.objectives import Action, Draw, corrupt, make_scheme
from ptm_core.objectives.studies import coverage, epochs, selected_tokens, tally
from ptm_core.text import learn_tokenizer, read, similar_words


def many(name, document, count=200, **settings):
    return [corrupt(name, document, seed=seed, **settings) for seed in range(count)]


def shares(counter):
    return {key: count / counter.total() for key, count in counter.items()}


@pytest.mark.parametrize(
    ("words", "rate", "targets"),
    [(1, 0.15, 1), (1, 0, 0), (10, 0.15, 2), (30, 0.15, 4), (400, 0.15, 60), (5, 1, 5)],
)
def test_bert_selects_an_exact_number(words, rate, targets):
    for example in many("bert", read("a " * words), 5, rate=rate):
        assert len(example.head("mlm")) == targets


def test_rate_zero_says_that_there_is_nothing_to_predict():
    assert "nothing hidden to predict" in corrupt("bert", "Hi", rate=0).notes[0].text()


@pytest.mark.parametrize("name", ["bert", "roberta", "wwm", "albert", "ernie-entity", "unilm"])
def test_15_percent_and_80_10_10(name, long_text):
    counts = tally(many(name, long_text))
    assert counts.rate == pytest.approx(0.15, abs=0.003)
    expected = {Action.MASKED: 0.8, Action.RANDOM: 0.1, Action.UNCHANGED: 0.1}
    assert shares(counts.actions) == pytest.approx(expected, abs=0.015)
    assert counts.scored == counts.actions.total()


def test_shares_can_be_all_of_one_kind(long_text):
    assert set(tally(many("bert", long_text, 5, mask_share=1)).actions) == {Action.MASKED}
    assert set(tally(many("bert", long_text, 5, random_share=1)).actions) == {Action.RANDOM}
    with pytest.raises(LabError, match=r"add up to 1\.4"):
        make_scheme("bert", mask_share=0.9, random_share=0.5)


def test_a_random_token_is_never_special():
    tokenizer = learn_tokenizer(["a a b"], size=50)
    drawn = many("bert", read("a a b", tokenizer), 40, rate=1, random_share=1)
    assert {tokenizer.token(i) for e in drawn for i in e.encoder.ids[1:-1]} == {"a", "b"}


def test_whole_words_in_chinese_with_an_action_for_each_character():
    drawn = many("wwm", read("我们在图书馆看书。"), 40, chosen=[3])
    assert {tuple(t["label"] for t in e.to_json()["targets"]) for e in drawn} == {
        ("图", "书", "馆")
    }
    assert any(len(set(e.encoder.actions[4:7])) > 1 for e in drawn)


@pytest.mark.parametrize(
    ("name", "unit"),
    [("wwm", "word"), ("albert", "word"), ("spanbert", "word"), ("macbert", "word"),
     ("ernie-phrase", "phrase"), ("ernie-entity", "entity")],
)  # fmt: skip
@pytest.mark.parametrize(
    "text", ["The shy platypus swam past New York at dawn.", "哈尔滨是黑龙江的省会城市。"]
)
def test_a_unit_is_never_split(name, unit, text):
    document = read(text)
    units = [set(range(a, b)) for a, b in document.units(unit) if b - a > 1]
    selections = [selected_tokens(e) for e in many(name, document, 60, rate=0.3)]
    assert all(unit <= s or not unit & s for unit in units for s in selections)
    if name != "macbert" or document.language == "zh":  # its list has no word of several pieces
        assert any(unit <= s for unit in units for s in selections)


WHOLE_UNITS = ("wwm", "albert", "spanbert", "ernie-phrase", "ernie-entity")
SHORT = (
    "人工智能改变世界",
    "哈尔滨是黑龙江的省会。",
    "图书馆",
    "Platypuses swim",
    "I love Brooklyn.",
)


def overshoot(example):
    return next((n.values for n in example.notes if n.key == "objectives.overshoot"), None)


@pytest.mark.parametrize("name", WHOLE_UNITS)
@pytest.mark.parametrize("text", SHORT)
def test_a_short_text_loses_whole_words_and_is_told_of_an_overshoot(name, text):
    document = read(text)
    edges = set(document.units("word").ravel().tolist())
    budget = make_scheme(name).budget(len(document))
    for example in many(name, document, 30):
        assert example.spans and set(np.ravel(example.spans)) <= edges
        selected = len(selected_tokens(example))
        expected = {"selected": selected, "budget": budget} if selected > budget else None
        assert overshoot(example) == expected


@pytest.mark.parametrize("name", ["wwm", "albert", "spanbert"])
@pytest.mark.parametrize("text", SHORT)
def test_any_word_of_a_short_text_can_be_drawn(name, text):
    document = read(text)
    counts = tally(many(name, document))
    assert min(counts.selected[token] for token in range(len(document))) >= 15  # of 200


def test_ernie_can_draw_a_long_name_beside_a_short_one():
    counts = tally(many("ernie-entity", read("北京在哈尔滨的南边。")))
    assert counts.selected[0] == pytest.approx(counts.selected[3], abs=50)


@pytest.mark.parametrize("name", ["wwm", "albert", "ernie-phrase", "ernie-entity"])
def test_a_long_text_never_overshoots(name):
    for example in many(name, read("哈尔滨是黑龙江的省会，冬天有很多游客。" * 10), 30):
        assert len(selected_tokens(example)) <= 28 and overshoot(example) is None


def test_tokens_that_were_chosen_or_tossed_for_overshoot_nothing():
    assert overshoot(corrupt("wwm", SHORT[0], chosen=[0])) is None
    assert not any(map(overshoot, many("ernie-entity", read(SHORT[1]), 30, pick="any")))


def test_ernie_by_its_code_tosses_a_coin_for_each_unit(long_text):
    drawn = many("ernie-entity", long_text, pick="any")
    assert tally(drawn).rate == pytest.approx(0.15, abs=0.005)
    assert len({len(example.head("mlm")) for example in drawn}) > 10


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("albert", {1: 6 / 11, 2: 3 / 11, 3: 2 / 11}),
        ("macbert", {1: 0.4, 2: 0.3, 3: 0.2, 4: 0.1}),
        ("unilm", {1: 0.8, 2: 0.1, 3: 0.1}),
    ],
)
def test_ngram_lengths(name, expected, long_text):
    # Skipping overlaps and shortening the last run favour short ones a little.
    draws = (Draw(np.random.default_rng(seed)) for seed in range(200))
    counts = tally(make_scheme(name).build(long_text.passage(), draw) for draw in draws)
    assert shares(counts.span_tokens) == pytest.approx(expected, abs=0.045)


def test_spanbert_lengths_are_renormalised_not_clamped(long_text):
    weights = np.array(make_scheme("spanbert").weights())
    assert weights @ np.arange(1, 11) / weights.sum() == pytest.approx(3.80, abs=0.005)
    counts = tally(many("spanbert", long_text))
    assert counts.rate == 0.15
    assert counts.selected.total() / counts.span_words.total() == pytest.approx(3.9, abs=0.25)


def test_spanbert_draws_one_action_a_span_and_reads_its_outer_neighbours(long_text):
    for example in many("spanbert", long_text, 20):
        sbo = example.head("sbo")
        edges = dict(zip(sbo.positions.tolist(), sbo.boundaries.tolist(), strict=True))
        for start, stop in example.spans:
            assert len(set(example.encoder.actions[start + 1 : stop + 1])) == 1
            expected = None if start == 0 or stop == 400 else [start, stop + 1]
            assert all(edges.get(at) == expected for at in range(start + 1, stop + 1))
        assert all(a[1] < b[0] for a, b in zip(example.spans, example.spans[1:], strict=False))


@pytest.mark.parametrize(("word", "language"), [("big", "en"), ("喜欢", "zh")])
def test_macbert_uses_similar_words_and_no_mask(word, language):
    document = read(" ".join([word] * 200))
    drawn = many("macbert", document, 100)
    expected = {Action.SIMILAR: 0.8, Action.RANDOM: 0.1, Action.UNCHANGED: 0.1}
    assert shares(tally(drawn).actions) == pytest.approx(expected, abs=0.025)
    example = corrupt("macbert", word, similar_share=1)
    assert document.tokenizer.decode(example.encoder.ids[1:-1]) in similar_words(word, language)


def test_macbert_falls_back_to_a_random_word():
    example = corrupt("macbert", "platypus", similar_share=1)
    assert set(example.encoder.actions[1:-1]) == {Action.RANDOM}
    assert "No word of this text has an entry" in example.notes[-1].text()


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("A platypus walked into the quiet zoo.", {"walked", "quiet"}),
        ("鸭嘴兽喜欢它。", {"喜", "欢"}),
    ],
)
def test_macbert_is_shown_on_listed_words_and_trained_on_all(text, listed):
    document = read(text)
    shown = tally(many("macbert", document, 600))
    assert {document.tokens[token] for token in shown.selected} == listed
    expected = {Action.SIMILAR: 0.8, Action.RANDOM: 0.1, Action.UNCHANGED: 0.1}
    assert shares(shown.actions) == pytest.approx(expected, abs=0.04)
    assert shown.notes["objectives.listed_words"] == 600
    draw = Draw(np.random.default_rng(0))
    trained = tally(make_scheme("macbert").build(document.passage(), draw) for _ in range(200))
    assert len(trained.selected) == len(document)


def test_electra_labels_a_sample_equal_to_the_original_as_original():
    document = read("the man saw the boat at night.")

    class Scripted:
        label = Message("objectives.unigram_sampler")

        def sample(self, masked, rng):
            return read("saw noon").ids

    record = corrupt("electra", document, chosen=[2, 6], sampler=Scripted()).to_json()
    assert [t["position"] for t in record["targets"]] == list(range(10))
    replaced = [t["position"] for t in record["targets"] if t["label"] == "replaced"]
    assert [record["input"][at]["token"] for at in replaced] == ["noon"]
    assert record["input"][3] == {"token": "saw", "origin": 2, "action": "sampled"}


def test_electra_generator_input_is_85_15_drawn_with_replacement(long_text):
    drawn = many("electra", long_text)
    counts = tally(example.generator for example in drawn)
    assert shares(counts.actions) == pytest.approx(
        {Action.MASKED: 0.85, Action.UNCHANGED: 0.15}, abs=0.015
    )
    assert counts.rate == pytest.approx(1 - (1 - 1 / 400) ** 60, abs=0.002)
    assert "Stand-in" in drawn[0].notes[0].text()


def test_static_ten_copy_and_dynamic_coverage(long_text):
    one, ten, fresh = (
        coverage(epochs("bert", long_text, 40, copies), 400) for copies in (1, 10, None)
    )
    assert set(one) == {0.15}
    assert ten[9] == ten[39] == pytest.approx(1 - 0.85**10, abs=0.05)
    assert fresh[:10] == ten[:10]
    assert fresh[39] > 0.98
