"""What needs no checkpoint: reading, edits, sampling, splitting and the figures."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from app.edits import make_pair, notices, outcome_of
from ptm_core.corpora import load_corpus
from ptm_core.errors import LabError
from ptm_core.figures import to_svg
from ptm_core.figures.guesses import BarFigure, guess_bars, percent
from ptm_core.inference.answers import Guess
from ptm_core.inference.inputs import language_of, tokenize
from ptm_core.pretrained import JUDGES, HeldOutScore
from ptm_core.pretrained.generation import choose_token
from ptm_core.pretrained.prompting import PROMPT_TASKS, own_task
from ptm_core.pretrained.samples import area_under_roc, split
from ptm_core.text import get_tokenizer


def test_the_registry_and_the_page_import_no_torch():
    script = (
        "import sys, app.views.predict\n"
        "from ptm_core.pretrained import JUDGES\n"
        "[(j.ready(), j.credentials(j.tasks[0]).text('zh')) for j in JUDGES.values()]\n"
        "sys.exit(' '.join({'torch', 'transformers'} & set(sys.modules)) or None)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("blank", ["[MASK]", "[mask]", "[Mask]", "<mask>", "【MASK】"])
def test_a_blank_is_known_however_it_is_typed_and_sep_stays_text(blank):
    tokenizer = get_tokenizer()
    encoded = tokenize(tokenizer, f"Type [SEP] {blank} here")
    assert [encoded.typed(i) for i in encoded.blanks] == [blank]
    assert tokenizer.specials.sep not in encoded.ids


def test_the_letters_of_blanks_do_not_make_a_text_english():
    assert language_of("[MASK][MASK][MASK][MASK]好") == "zh"


def test_most_likely_is_always_first_and_a_sample_repeats_under_its_seed():
    logits = np.log(np.array([0.6, 0.3, 0.1], dtype=np.float32))

    def draws(temperature):
        return [choose_token(logits, temperature, np.random.default_rng(s)) for s in range(2000)]

    assert set(draws(0)) == {0}
    assert draws(1) == draws(1)
    assert np.bincount(draws(1)) / 2000 == pytest.approx([0.6, 0.3, 0.1], abs=0.03)
    assert np.bincount(draws(0.5))[0] / 2000 == pytest.approx(0.36 / 0.46, abs=0.03)


def test_the_focus_follows_its_word_through_every_edit():
    pair = make_pair(["Owls hunt.", "They sleep by day."], word=4)
    assert pair.word == "sleep"
    assert pair.hidden().text == "Owls hunt. They [MASK] by day."
    assert pair.swapped().text == "They sleep by day. Owls hunt."
    assert pair.beside("Rain fell.").text == "Owls hunt. Rain fell."
    assert pair.beside("Rain fell.").word == pair.on_first().word == "hunt"
    for edited in (pair.swapped(), pair.beside("Rain fell."), pair.replaced("eat well")):
        assert edited.text[slice(*edited.focus_in_text)] == edited.word
    assert make_pair(["下雨了。", "我们回家。"]).hidden().text == "下雨了。我们回[MASK]。"
    assert make_pair(["A [mask] fell.", "It broke."], word=0).word == "[mask]"
    assert not make_pair(["Rain fell."]).complete
    with pytest.raises(LabError, match=r"first two sentences.* have 2"):
        make_pair(["It was [MASK]."] * 6)


def test_only_a_move_towards_suspicion_is_noticing():
    assert notices("sop", 0.9, 0.2) and not notices("sop", 0.2, 0.9)
    assert notices("rtd", 0.1, 0.8) and not notices("rtd", 0.8, 0.1)
    assert notices("mlm", 0.05, 0.001) and not notices("mlm", 0.9, 0.4)


@pytest.mark.parametrize(
    ("task", "before", "after", "outcome"),
    [
        ("sop", 0.97, 0.03, "notices"),
        ("sop", 0.97, 0.63, "suspects"),
        ("sop", 0.55, 0.45, "unsure"),
        ("sop", 0.2, 0.8, "misses"),
        ("rtd", 0.03, 0.76, "notices"),
        ("rtd", 0.03, 0.41, "suspects"),
    ],
)
def test_a_head_that_is_unsure_is_never_said_to_notice(task, before, after, outcome):
    assert outcome_of(task, before, after) == outcome


def test_a_two_way_judge_near_chance_is_marked():
    assert "little better than a guess" in HeldOutScore("sop", 0.59, 100, "x").message.text()
    assert "guess" not in HeldOutScore("sop", 0.65, 100, "x").message.text()
    assert "guess" not in HeldOutScore("mlm", 0.4, 100, "x").message.text()


def test_every_judge_that_was_run_has_a_figure_and_no_other_does():
    unmeasured = {j.name for j in JUDGES.values() for task in j.tasks if not j.score(task)}
    assert unmeasured == {"electra", "electra-generator", "macbert", "gpt2-zh"}


def test_the_three_parts_share_no_document(tmp_path):
    documents = [
        [f"Document {d} has the sentence numbered {s}." for s in range(6)] for d in range(15)
    ]
    file = tmp_path / "notes.txt"
    file.write_text("\n\n".join(" ".join(document) for document in documents))
    parts = split(load_corpus(file))
    numbers = [{s.split()[1] for s in part.sentences(1000)} for part in parts.values()]
    assert [len(found) for found in numbers] == [3, 3, 9]
    assert len(set().union(*numbers)) == 15
    train = parts["train"]
    assert train.pairs(20)[:5] == train.pairs(5)
    assert all(
        a.split()[1] == b.split()[1] and int(b[-2]) == int(a[-2]) + 1 for a, b in train.pairs(99)
    )
    assert [a.split()[1] != b.split()[1] for a, b in train.unrelated(99)] == [True] * 45


def test_area_under_roc():
    labels = np.array([False, False, True, True])
    assert area_under_roc(np.array([0.1, 0.4, 0.35, 0.8]), labels) == 0.75
    assert area_under_roc(np.zeros(4), labels) == 0.5


def test_no_prompt_gives_away_a_test_question():
    for task in (*PROMPT_TASKS.values(), own_task("a = b\nc = d\n\ne = f")):
        assert not dict(task.examples).keys() & dict(task.tests).keys()
        assert task.lead(8, seed=1).startswith(task.lead(1, seed=1))
    with pytest.raises(LabError, match="question = answer"):
        own_task("a = b\nnothing")


def test_a_chinese_example_ends_with_a_sign_that_a_model_without_line_breaks_reads():
    assert own_task("中国 = 北京\n日本 = 东京").lead(1, seed=0).split() == ["中国", "->", "北京；"]
    assert own_task("cat = cats\nbox = boxes").lead(1, seed=0) == "cat -> cats\n"


def test_bars_keep_tokens_as_text_and_never_claim_certainty():
    bars = guess_bars("<b>", [Guess("<s>&", 0.99999), Guess("\n", 1e-9), Guess("s", 0.1, True)])
    texts = "|".join(ElementTree.fromstring(to_svg(BarFigure([bars]))).itertext())
    assert "<b>|<s>&|>99.9%|↵|<0.01%|##s|10%" in texts
    assert [percent(p) for p in (0.004, 0.04, 0.4, 0.994)] == ["0.40%", "4.0%", "40%", "99.4%"]


@pytest.mark.parametrize(
    ("sentences", "word"),
    [
        (["我哥哥换了手机。", "他买的是 iPhone 15。"], "是"),
        (["We went out for lunch.", "She ordered 饺子."], "ordered"),
        (["The war ended in 1945."], "1945"),
        (["?!"], "?"),
    ],
)
def test_the_word_in_focus_is_at_first_one_of_the_texts_own_language(sentences, word):
    assert make_pair(sentences).word == word
