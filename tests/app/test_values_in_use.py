"""A control shows the value in use, and says so itself when another has made its value unfit."""

import pytest

from app.address import link
from ptm_core.objectives import SCHEMES
from tests.pages import checked, figures, notes, press, widget

LONG = "one two three four five six seven eight nine ten"


def test_a_share_that_gives_way_shows_it(open_page):
    app = open_page("/objectives?scheme=bert&mask_share=1")
    assert widget(app, "slider", "random_share").value == 0
    checked(widget(app, "slider", "random_share").set_value(0.3).run())
    assert widget(app, "slider", "mask_share").value == pytest.approx(0.7)
    assert not notes(app, "error")


def test_a_value_that_the_text_made_unfit_is_explained_by_its_control(open_page):
    app = open_page(link("objectives", scheme="mass", k=9, text=LONG))
    checked(widget(app, "text_area", "text").set_value("one two three four").run())
    assert not notes(app, "warning")
    (remark,) = notes(app, "remark")
    assert "“9” does not fit here, so 2 is used" in remark
    assert (widget(app, "slider", "k").value, "k" in app.query_params) == (2, False)
    assert not notes(checked(widget(app, "number_input", "seed").set_value(1).run()), "remark")


def test_the_same_value_in_a_typed_address_gets_the_warning(open_page):
    app = open_page(link("objectives", scheme="mass", k=9, text="one two three four"))
    assert notes(app, "warning")[0].endswith(": k.")
    assert not notes(app, "remark")


def test_a_slider_whose_range_changes_is_built_anew(open_page):
    """The browser rebuilds it anyway, and would show its lowest value."""
    app = open_page(link("objectives", scheme="mass", k=3, text=LONG))
    before = widget(app, "slider", "k").key
    checked(widget(app, "text_area", "text").set_value("one two three four").run())
    after = widget(app, "slider", "k")
    assert after.key != before
    assert (after.proto.set_value, list(after.proto.value)) == (True, [3])


def test_positions_go_when_the_example_changes_with_the_language(open_page):
    app = open_page("/?chosen=2&lang=en")
    assert figures(app)["figure"]["chosen"] == [2]
    press(app, ("language", "zh"))
    assert figures(app)["figure"]["chosen"] == []
    assert not notes(app, "warning")


def test_settings_may_be_typed_at_full_width(open_page):
    app = open_page("/masks?view=xlnet&length=３&order=２，０，１")
    assert widget(app, "text_input", "order").value == "2,0,1"
    assert not notes(app, "warning")
    assert SCHEMES["bert"].configured({"rate": "０。５"}).rate == 0.5
