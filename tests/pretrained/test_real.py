"""The published checkpoints, against transformers and against known answers."""

import numpy as np
import pytest
import torch
import transformers

from ptm_core.errors import LabError
from ptm_core.masks import Causal
from ptm_core.objectives import corrupt
from ptm_core.pretrained import detect, files, fill, guess_targets, predict
from ptm_core.pretrained.as_drawn import tokenize_as_drawn
from ptm_core.pretrained.attention import attend, fill_under
from ptm_core.pretrained.distillation import distil
from ptm_core.pretrained.generation import generate
from ptm_core.pretrained.independence import chain
from ptm_core.pretrained.on_examples import MaskedLMGenerator
from ptm_core.pretrained.prompting import PromptTask, few_shot, own_task

pytestmark = pytest.mark.download

FRANCE = "The capital of France is [MASK]."


def tokens(slot):
    return [guess.token for guess in slot]


def reference(judge):
    """The model as we loaded it, to be run by transformers' own code, and their tokenizer."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder_of(judge.model))
    return judge.open(judge.tasks[0]).model, tokenizer


@pytest.mark.parametrize("name", ["bert", "distilbert", "roberta"])
def test_probabilities_equal_the_fill_mask_pipelines(real, name):
    judge = real(name)
    pipeline = transformers.pipeline("fill-mask", model=str(files.folder_of(judge.model)))
    text = "The café's [MASK] served [MASK], didn't it?"
    expected = pipeline(text.replace("[MASK]", pipeline.tokenizer.mask_token))
    for ours, theirs in zip(fill(judge, text).slots, expected, strict=True):
        assert tokens(ours) == [each["token_str"].strip().removeprefix("##") for each in theirs]
        assert [g.p for g in ours] == pytest.approx([each["score"] for each in theirs], abs=1e-4)


def test_albert_gets_its_bias_back_and_one_blank_at_a_time(real):
    assert fill(real("albert"), FRANCE).slots[0][0].token == "paris"
    with pytest.raises(LabError, match="one blank at a time"):
        fill(real("albert"), "[MASK] is in [MASK].")


def test_a_word_of_several_pieces_is_scored_whole(real):
    bert = real("bert")
    filled = fill(bert, "I saw a [MASK].", answer="platypus")
    assert filled.answer.pieces == ("pl", "##at", "##yp", "##us")
    assert "4 pieces" in filled.notes[0].text()
    model, tokenizer = reference(bert)
    ids, expected = tokenizer("I saw a platypus.", return_tensors="pt").input_ids, 1.0
    for at in range(4, 8):
        hidden = ids.clone()
        hidden[0, at:8] = tokenizer.mask_token_id
        expected *= model(hidden).prediction_logits[0, at].softmax(-1)[ids[0, at]].item()
    assert filled.answer.p == pytest.approx(expected, rel=1e-2, abs=0)
    assert fill(bert, FRANCE, answer="Lille").answer.rank == 2
    assert fill(bert, FRANCE, answer="🦉").answer.p is None


def test_chinese_blanks_are_independent_and_unknown_characters_are_named(real):
    chinese = real("bert-zh")
    assert "月" in tokens(predict("mlm", "一年有十二个[MASK]。").answer.slots[0])
    drink = fill(chinese, "我想喝[MASK][MASK]。")
    assert len(drink.slots) == 2
    assert "independently" in drink.notes[0].text()
    assert not fill(chinese, "我用Python写[MASK]").notes
    quoted = detect(real("bert-zh-rtd"), "他说“GPU很快”……")
    assert [token.token for token in quoted.tokens if token.unknown] == ["“", "”", "…", "…"]


def test_gpt2_reads_only_the_left_and_agrees_with_transformers(real):
    gpt2 = real("gpt2")
    filled = fill(gpt2, "I saw a [MASK] in the river.", answer="platypus")
    assert filled.slots == fill(gpt2, "I saw a [MASK] on television.", answer="platypus").slots
    assert tokens(filled.slots[0]) == tokens(fill(gpt2, "I saw a ").slots[0])
    model, tokenizer = reference(gpt2)
    ids = tokenizer("I saw a platypus", return_tensors="pt").input_ids
    steps = model(ids).logits[0, :-1].softmax(-1).gather(1, ids[0, 1:, None])[2:]
    assert filled.answer.p == pytest.approx(steps.prod().item(), rel=1e-3, abs=0)
    expected = model.generate(ids, max_new_tokens=5, do_sample=False)[0, ids.shape[1] :]
    assert generate(gpt2, "I saw a platypus", 5).ids == tuple(expected.tolist())
    assert len(fill(gpt2, "[MASK] is first.").slots[0]) == 5


def test_a_shared_prompt_scores_each_question_as_if_it_were_alone(real):
    gpt2 = real("gpt2")
    tests = (("Germany", "Berlin"), ("New Zealand", "Wellington"), ("Iceland", "Reykjavik"))
    task = PromptTask("", "{}:", (("France", "Paris"),), tests)
    for attempt in few_shot(gpt2, task, 1).attempts:
        alone = fill(gpt2, f"France: Paris\n{attempt.asked}: [MASK]", answer=attempt.answer)
        assert attempt.p == pytest.approx(alone.answer.p, rel=1e-3, abs=0)
        assert attempt.correct == (attempt.wrote == attempt.answer)


def test_a_spans_probability_includes_its_end(real):
    t5 = real("t5")
    filled = fill(t5, "We walked in [MASK] park", answer="the", top=2)
    model, tokenizer = reference(t5)
    source = tokenizer("We walked in <extra_id_0> park", return_tensors="pt").input_ids
    first, second = tokenizer.convert_tokens_to_ids(["<extra_id_0>", "<extra_id_1>"])
    the = tokenizer.convert_tokens_to_ids("▁the")
    steps = model(source, decoder_input_ids=torch.tensor([[0, first, the]])).logits[0].softmax(-1)
    expected = (steps[1, the] * steps[2, [second, 1]].sum()).item()
    assert (filled.slots[0][0].token, filled.answer.rank) == ("the", 1)
    assert [filled.slots[0][0].p, filled.answer.p] == pytest.approx([expected] * 2, rel=1e-3)


def test_attention_has_a_row_for_each_token_and_obeys_a_mask(real):
    bert = real("bert")
    maps = attend(bert, "the cat saw the dog").maps["self"]
    assert maps.weights.shape == (12, 12, 7, 7)
    assert maps.keys == ("[CLS]", "the", "cat", "saw", "the", "dog", "[SEP]")
    assert maps.weights.sum(-1) == pytest.approx(1, abs=1e-5)
    assert (attend(bert, "cat", Causal()).maps["self"].weights[:, :, 0] == [1, 0, 0]).all()
    ends = [fill_under(bert, f"the [MASK] {end}", Causal()) for end in ("barked", "sank")]
    assert ends[0] == ends[1] != fill(bert, "the [MASK] barked")


def test_t5s_cross_attention_runs_from_what_it_wrote_to_what_it_read(real):
    cross = attend(real("t5"), "translate English to German: Thank you").maps["cross"]
    assert cross.weights.shape == (6, 8, len(cross.queries), len(cross.keys))
    assert (cross.queries[0], cross.keys[-1]) == ("<pad>", "</s>")
    assert "Dank" in "".join(cross.queries)


def test_the_chain_rule_multiplies_conditionals_in_the_chosen_order(real):
    bert, text = real("bert"), "She flew from Chicago to {} {} for the weekend."
    chained = chain(bert, text.format("[MASK]", "[MASK]"), (1, 0))
    best = max(chained.fillings, key=lambda filling: filling.in_turn)
    both = fill(bert, text.format("[MASK]", "[MASK]"), top=100).slots
    alone = [
        next(g.p for g in slot if g.token == t) for slot, t in zip(both, best.tokens, strict=True)
    ]
    given = fill(bert, text.format("[MASK]", best.tokens[1]), answer=best.tokens[0]).answer.p
    assert best.at_once == pytest.approx(alone[0] * alone[1], rel=1e-3)
    assert best.in_turn == pytest.approx(alone[1] * given, rel=1e-3)


def test_divergence_is_torchs_and_falls_as_both_distributions_flatten(real):
    distilled = distil(real("bert"), real("distilbert"), FRANCE)
    teacher, student = (torch.tensor(o.logits) / 2 for o in (distilled.teacher, distilled.student))
    expected = torch.nn.functional.kl_div(
        student.log_softmax(0), teacher.softmax(0), reduction="sum"
    )
    assert distilled.divergence(2) == pytest.approx(expected.item(), rel=1e-3)
    assert distilled.divergence(5) < distilled.divergence(1)
    assert distilled.student.parameters < 0.65 * distilled.teacher.parameters


@pytest.mark.parametrize("tokenizer", ["builtin", "roberta", "t5"])
def test_guesses_land_on_the_examples_targets_under_any_tokenizer(real, tokenizer):
    bert, text = real("bert"), "Zoologists say the capital of France is Paris."
    real("roberta"), real("t5")
    document = corrupt("bert", text, tokenizer=tokenizer).document
    capital = next(i for i in range(len(document)) if document.typed(i) == "capital")
    example = corrupt("bert", document, chosen={capital}, mask_share=1, random_share=0)
    (row,) = guess_targets(example, bert).rows
    assert (row.origin, row.truth, row.correct, row.rank) == (capital, "capital", True, 1)
    assert row.guesses == fill(bert, text.replace("capital", "[MASK]")).slots[0]


@pytest.mark.parametrize("tokenizer", ["builtin", "roberta"])
def test_a_real_generator_samples_what_fits_in_the_examples_vocabulary(real, tokenizer):
    real("roberta")
    sampler = MaskedLMGenerator(real("distilbert"))
    settings = {"tokenizer": tokenizer, "chosen": {3}, "mask_share": 1, "sampler": sampler}
    examples = [
        corrupt("electra", "Thank you very much for it.", seed=s, **settings) for s in range(5)
    ]
    assert np.mean([(e.encoder.ids == e.encoder.clean).all() for e in examples]) > 0.5
    assert any("DistilBERT" in note.text() for note in examples[0].notes)


def test_bert_is_asked_for_the_piece_that_is_drawn_as_hidden(real):
    bert = real("bert")
    document = corrupt("bert", "The scientists wrote a paper.").document
    pieces = [document.typed(i) for i in range(len(document))]
    last = pieces.index("wrote") - 1
    assert last > 1, "the built-in vocabulary must split this word"
    example = corrupt("bert", document, chosen={1}, mask_share=1, random_share=0)
    (row,) = guess_targets(example, bert).rows
    model, tokenizer = reference(bert)
    encoded = tokenize_as_drawn(
        bert.open("mlm").tokenizer, document.text, [((4, 4 + len(pieces[1])), None)]
    )
    asked = tokenizer.convert_ids_to_tokens(encoded.ids.tolist())
    assert asked[:2] == ["the", "[MASK]"]
    assert "".join(t[2:] for t in asked if t.startswith("##")) == "".join(pieces[2 : last + 1])
    expected = model(torch.tensor(encoded.framed())[None]).prediction_logits[0, 2].softmax(-1)
    assert row.truth == pieces[1]
    assert row.guesses[0].p == pytest.approx(expected.max().item(), abs=1e-4)


def test_a_reply_that_only_begins_with_the_answer_is_wrong(real):
    task = own_task("walked = walk\nplayed = play\nblogged = blog\ntexted = text")
    exam = few_shot(real("gpt2"), task, 2)
    assert [(a.wrote, a.correct) for a in exam.attempts] == [("blogged", False), ("texted", False)]
    assert few_shot(real("gpt2"), task, 2, whole=False).accuracy == exam.accuracy == 0


def test_a_token_that_is_part_of_a_character_is_shown_as_its_bytes(real):
    keys = attend(real("distilgpt2"), "It’s “fine”").maps["self"].keys
    assert "�" not in "".join(keys)
    assert "fine" in keys


def test_a_higher_temperature_lifts_the_runners_up_among_the_words_shown(real):
    distilled = distil(real("bert"), real("distilbert"), "After the walk, we were very [MASK].")
    cold, warm = (distilled.shares(temperature)[0] for temperature in (1, 3))
    assert warm.sum() == pytest.approx(1)
    assert warm.max() < cold.max()
    assert warm.min() > cold.min()
