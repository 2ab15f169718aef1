import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.address import Address, AddressHistory, link, parse
from tests.pages import figures, notes

NEARLY_VALID = st.sampled_from(
    [
        "",
        "0",
        "1",
        "3",
        "-1",
        "64",
        "65",
        "1e9",
        "nan",
        "²",
        "٣",
        "9" * 5000,
        "2,0,1",
        "1,1",
        "true",
    ]
)
VALUES = NEARLY_VALID | st.text(max_size=20)


@given(VALUES)
def test_any_value_reads_as_its_type_and_within_its_range(value):
    at = Address("home", {"x": value}, {}, memory=AddressHistory(typed={"x"}))
    assert at.integer("x", 2, 1, 5) in range(1, 6)
    assert 0 <= at.number("x", 0.5, 0, 1) <= 1
    assert at.flag("x") in (True, False)
    assert at.choice("x", ["a", "b"]) in ("a", "b")
    assert set(at.choices("x", ["a", "b"])) <= {"a", "b"}
    assert all(number >= 0 for number in at.integers("x"))


@given(st.text(), st.lists(st.integers(0, 999)), st.booleans(), st.integers(0, 100))
def test_a_link_gives_back_what_was_put_in(text, chosen, flag, percent):
    page, given = parse(link("masks", text=text, chosen=chosen, flag=flag, rate=percent / 100))
    at = Address(page, given, {})
    read = (
        at.text("text"),
        list(at.integers("chosen")),
        at.flag("flag"),
        at.number("rate", 0, 0, 1),
    )
    assert (page, *read) == ("masks", text, chosen, flag, percent / 100)


def test_what_the_user_writes_leaves_the_address_and_is_shared_only_if_read():
    at = Address("home", {"text": "old", "visitor": "token", "seed": "x"}, {"other": "private"})
    at.set_text("text", "new")
    at.integer("seed", 0, 0, 9)
    assert at.text("text") == "new"
    assert "text" not in at.public
    assert at.shared() == {"text": "new"}


NAMES = "text seed chosen same rows words tokenizer lang display step mask beside masks length"
NAMES += " order turns prefix source memory stride summary window root"
VIEWS = ["/", "/?view=seq2seq", "/masks", "/masks?view=xlnet", "/masks?view=reach"]
VIEWS += ["/masks?mask=sparse-fixed&beside=encoder-decoder"]


@settings(max_examples=40, deadline=None)
@given(st.sampled_from(VIEWS), st.dictionaries(st.sampled_from(NAMES.split()), VALUES, min_size=4))
def test_no_address_breaks_a_page(open_page, view, parameters):
    page, given = parse(view)
    app = open_page(link(page, **given | parameters))
    assert figures(app) or notes(app, "error")


@pytest.mark.parametrize(
    "bad", ["seed=-1", "chosen=99", "view=zzz", "lang=fr", "tokenizer=/etc", "words=1"]
)
def test_a_bad_value_gives_the_default_and_says_so(open_page, bad):
    (note,) = notes(open_page(f"/?{bad}"), "warning")
    assert note.endswith(f": {bad.partition('=')[0]}.")
