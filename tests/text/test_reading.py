import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ptm_core.errors import LabError
from ptm_core.text import (
    MAX_CHARACTERS,
    Boundaries,
    detect_language,
    find_sentences,
    from_address,
    from_markup,
    get_tokenizer,
    learn_tokenizer,
    read,
    read_many,
    similar_words,
    to_address,
    to_markup,
)
from ptm_core.text.characters import is_blank
from ptm_core.text.similar import similar_groups

AWKWARD = [
    *"[]\\ .。？”“'-·#▁Ġİß\x00\t\n\r\u200d\u200b\u0301\ufe0f\u3000\ud800\u2028",
    *("Owls", "New York", "didn't", "3.14", "Dr.", "哈尔滨", "图书馆", "👩", "🇨🇳", "[SEP]", "</s>"),
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=25).map("".join)
LEARNED = {
    kind: learn_tokenizer(["Owls hunt in New York. 哈尔滨的图书馆。"] * 2, kind, 300)
    for kind in ("wordpiece", "byte-bpe")
}
PUBLISHED = ["bert", "bert-chinese", "roberta", "albert", "t5"]


@pytest.mark.parametrize(
    "name", ["builtin", *LEARNED, *(pytest.param(n, marks=pytest.mark.download) for n in PUBLISHED)]
)
@settings(max_examples=120, deadline=None, derandomize=True)
@given(text=TEXTS)
def test_any_text_gives_well_formed_units(published, name, text):
    (document,) = read_many([text], LEARNED.get(name) or published(name))
    assume(len(document))
    starts, ends = document.offsets.T
    assert (starts <= ends).all() and (np.diff(ends) >= 0).all() and ends[-1] <= len(text)
    for unit in ("word", "sentence", "line"):
        ranges = document.units(unit)
        assert [0, *ranges[:, 1]] == [*ranges[:, 0], len(document)]
        assert (ranges[:, 0] < ranges[:, 1]).all()
    edges = {*document.units("word").ravel()}
    for unit in ("phrase", "entity"):
        ranges = document.units(unit)
        assert {*ranges.ravel()} <= edges
        assert (ranges[:, 0] < ranges[:, 1]).all() and (ranges[1:, 0] >= ranges[:-1, 1]).all()
    s = document.tokenizer.specials
    assert not {s.pad, s.cls, s.sep, s.mask, s.bos, s.eos, *s.sentinels[:200]} & {*document.ids}
    "".join([*document.tokens, document.tokenizer.decode(document.ids)]).encode()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(text=TEXTS)
def test_markup_and_address_keep_the_boundaries(text):
    assume(not is_blank(text))
    document = read(text)
    boundaries = from_markup(text, to_markup(document))
    again = read(text, boundaries=boundaries)
    assert again.units("word").tolist() == document.units("word").tolist()
    assert again.units("entity").tolist() == document.units("entity").tolist()
    assert from_address(text, to_address(text, boundaries)) == boundaries


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Owls hunt at night.", "owls hunt at night ."),
        ("The kettle boiled.", "the kettle boiled ."),
        ("CAFÉ cafe\u0301", "cafe cafe"),
        ("龘𠮷，好", "龘 𠮷 ， 好"),
        ("hi👩‍👧❤️", "hi 👩 ##👧 ❤"),
        ("a\x00b\r\nc\ud800", "a b c \ufffd"),
        ("да", "д ##а"),
    ],
)
def test_builtin_tokens(text, tokens):
    assert read(text).tokens == tokens.split()


def test_a_rare_word_is_several_pieces_of_one_word():
    document = read("Platypus")
    assert len(document) > 1 and len(document.units("word")) == 1
    assert "".join(map(document.typed, range(len(document)))) == "Platypus"
    assert document.tokenizer.decode(document.ids) == "platypus"


def test_builtin_specials_and_replacements():
    tokenizer = get_tokenizer("builtin")
    s = tokenizer.specials
    ids = (s.pad, s.unknown, s.cls, s.sep, s.mask, s.bos, s.eos, s.sentinels[0], s.sentinels[-1])
    assert " ".join(map(tokenizer.token, ids)) == (
        "[PAD] [UNK] [CLS] [SEP] [MASK] <s> </s> <extra_id_0> <extra_id_10000>"
    )
    assert len(s.sentinels) > MAX_CHARACTERS // 2
    assert all(tokenizer.token(i).isascii() and i not in ids for i in tokenizer.ordinary("en"))
    chinese = [tokenizer.token(i) for i in tokenizer.ordinary("zh")]
    assert len(chinese) > 500 and all("一" <= token <= "鿿" for token in chinese)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Owls hunt.", "en"),
        ("我用Python写诗", "zh"),
        ("The word 猫 means cat.", "en"),
        ("42", "en"),
    ],
)
def test_language(text, language):
    assert detect_language(text) == read(text).language == language


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("我们在图书馆看书。", "word", "我们|在|图书馆|看书|。"),
        ("I didn't pay 1,000.50, ok?", "word", "I|didn't|pay|1,000.50|,|ok|?"),
        ("我用Python写诗", "word", "我|用|Python|写诗"),
        ("下雨了。我们回家了。", "sentence", "下雨了。|我们回家了。"),
        ("Dr. Li paid 3.14 yuan. Rain fell.", "sentence", "Dr. Li paid 3.14 yuan.|Rain fell."),
        ("“你去吗？”他问。“好。”我们走了。", "sentence", "“你去吗？”他问。|“好。”|我们走了。"),
        ("我读了《谁在那里？》这本书。很好。", "sentence", "我读了《谁在那里？》这本书。|很好。"),
        ("他见了 Dr. Li 一面。Rain fell.", "sentence", "他见了 Dr. Li 一面。|Rain fell."),
        ("Title\r\n\r\nRain\r\nfell. Good.", "sentence", "Title|Rain\r\nfell.|Good."),
        ("1. Boil the water.", "sentence", "1. Boil the water."),
        (
            "Steps: 1. Boil it. 2.1. Stir. IV. Go.",
            "sentence",
            "Steps: 1. Boil it.|2.1. Stir.|IV. Go.",
        ),
        ("1. 把水烧开。2. 放茶叶。3.喝茶。", "sentence", "1. 把水烧开。|2. 放茶叶。|3.喝茶。"),
        (
            "See vol. 2, Eq. 3. It holds.[1] Yes.",
            "sentence",
            "See vol. 2, Eq. 3.|It holds.[1]|Yes.",
        ),
        ("He was no. 4. She was 5. So.", "sentence", "He was no. 4.|She was 5.|So."),
        ("How are you\nFine\n\n\nGood", "line", "How are you|Fine|Good"),
        ("Owls like New York. Alice met Dr. Li.", "entity", "New York|Alice|Dr. Li"),
        ("Yesterday I saw the Bank of England.", "entity", "Bank of England"),
        ("哈利·波特住在哈尔滨。", "entity", "哈利·波特|哈尔滨"),
        ("The old owl has eaten a mouse.", "phrase", "The old owl|has eaten|a mouse"),
        ("他买了一本新书。", "phrase", "一本新书"),
    ],
)
def test_units(spelt, text, unit, expected):
    assert spelt(read(text), unit) == expected.split("|")


def test_a_stray_quote_does_not_swallow_a_paragraph():
    assert len(find_sentences('He said "' + "The rain fell. " * 60 + '"')) >= 60


@pytest.mark.parametrize("text", ["", " \r\n\t", "\x00\u200b\ufeff"])
def test_blank_text_is_refused(text):
    with pytest.raises(LabError, match="no text"):
        read(text)
    assert read_many([text])[0].units("sentence").shape == (0, 2)


def test_the_limit_is_for_typed_text_only():
    assert len(read("。" * MAX_CHARACTERS)) == MAX_CHARACTERS
    with pytest.raises(LabError, match="20,001"):
        read("。" * (MAX_CHARACTERS + 1))
    assert len(read("。" * (MAX_CHARACTERS + 1), limit=None)) == MAX_CHARACTERS + 1


def test_given_boundaries_replace_found_ones_and_widen_to_words(spelt):
    given = Boundaries(words=[(0, 2), (2, 3), (3, 6)], entities=[(0, 1), (1, 2), (4, 5)])
    document = read("南京市长江桥", boundaries=given)
    assert spelt(document, "word") == ["南京", "市", "长江桥"]
    assert spelt(document, "entity") == ["南京", "长江桥"]
    assert spelt(pickle.loads(pickle.dumps(document)), "sentence") == ["南京市长江桥"]


@pytest.mark.parametrize("spans", [[(0, 99)], [(2, 4), (0, 2)], [(1, 1)], [(-1, 2)]])
def test_impossible_boundaries_are_refused(spans):
    with pytest.raises(LabError, match="in order"):
        read("Owls hunt", boundaries=Boundaries(words=spans)).units("word")


def test_corrected_markup(spelt):
    text = "南京市长江大桥 [1] ice cream"
    document = read(text, boundaries=from_markup(text, r"[南京 市长] 江大桥 \[1\] icecream"))
    assert spelt(document, "word") == ["南京", "市长", "江大桥", "[1]", "ice cream"]
    assert spelt(document, "entity") == ["南京市长"]
    assert to_markup(document) == r"[南京 市长] 江大桥 \[1\] icecream"


@pytest.mark.parametrize(
    ("markup", "key"),
    [
        ("Owls hint", "changed"),
        ("Owls hunt mice", "changed"),
        ("Owls", "short"),
        ("[Owls [hunt]]", "nested"),
        ("Owls] hunt", "stray"),
        ("Owls [] hunt", "stray"),
        ("[Owls hunt", "unclosed"),
    ],
)
def test_faulty_markup_names_its_fault(markup, key):
    with pytest.raises(LabError) as raised:
        from_markup("Owls hunt", markup)
    assert raised.value.message.key == f"text.markup.{key}"


@pytest.mark.parametrize("code", ["", "4", "4-5", "a4-4", "4-4z", "x", "0-8"])
def test_an_address_made_for_another_text_is_refused(code):
    with pytest.raises(LabError, match="another text"):
        from_address("Owls hunt", code)


@pytest.mark.parametrize(
    ("language", "word", "like"),
    [("en", "Big", "large"), ("zh", "高兴", "开心"), ("zh", "big", "huge")],
)
def test_similar_words(language, word, like):
    assert like in similar_words(word, language)
    assert similar_words("platypus", language) == ()
    groups = similar_groups(language)
    assert len(groups) >= 800
    assert all(others and listed not in others for listed, others in groups.items())


def test_reading_imports_nothing_heavy():
    code = (
        "import sys; from ptm_core.text import read; d = read('Alice saw the old owl.');"
        "d.units('phrase'), d.units('entity');"
        "print(*{'torch', 'nltk', 'rjieba', 'huggingface_hub', 'tokenizers'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
