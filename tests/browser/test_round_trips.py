"""Controls on a poor network, and choices that must follow their text."""

import re

import pytest
from playwright.sync_api import expect

from app.address import link

pytestmark = pytest.mark.browser

OWN = "the owl and the cat went to sea"


def picked(lab):
    return lab.figure().locator(".picked").all_text_contents()


def enter(lab, label, typed):
    field = lab.page.get_by_label(label, exact=True).and_(lab.page.locator("input"))
    field.fill(typed)
    field.press("Enter")
    return field


def press(lab, name):
    lab.page.locator("button, label").get_by_text(name, exact=True).first.click()


def test_controls_changed_within_one_round_trip_all_hold(lab):
    lab.open("/objectives?view=epochs&lang=en")
    with lab.one_round_trip():
        seed = enter(lab, "Seed", "7")
        lab.page.get_by_role("switch").first.press("Space")
        press(lab, "Re-roll")
    expect(seed).to_have_value("8", timeout=60_000)
    assert lab.address() == {"view": "epochs", "lang": "en", "seed": "8", "every": "true"}
    with lab.one_round_trip():
        press(lab, "中文")
        press(lab, "Share")  # sets no parameter, but repeats the old address
    lab.page.get_by_role("button", name="重新抽样").wait_for()
    lab.settle(1000)
    assert lab.address() == {"view": "epochs", "lang": "zh", "seed": "8", "every": "true"}
    assert lab.page.get_by_role("button", name="重新抽样").is_visible()


@pytest.mark.parametrize("address", ["/?seed=3", "/objectives?scheme=t5&seed=3"])
def test_the_next_draw_is_shown_before_the_server_answers_and_is_the_servers(lab, address):
    lab.open(address)
    lab.click("Re-roll")
    before = lab.figure().inner_text()
    with lab.one_round_trip():
        press(lab, "Re-roll")
        early = lab.figure().inner_text()
    assert "Seed 5" in early and early != before
    assert lab.address()["seed"] == "5"
    lab.open(lab.page.url)
    assert lab.figure().inner_text() == early


def test_back_restores_the_controls(lab):
    lab.open("/objectives?seed=0")
    for _ in range(2):
        lab.click("Re-roll")
    lab.page.go_back()
    lab.settle()
    assert lab.address() == {"seed": "1"}
    assert lab.page.get_by_role("spinbutton").first.input_value() == "1"


def test_no_click_on_a_token_is_lost_to_the_answer_to_an_earlier_one(lab):
    lab.open(link("home", text=OWN))
    lab.row(0).nth(1).click()
    lab.page.evaluate("window.delay = 1500")
    lab.row(0).nth(4).click()
    lab.page.wait_for_url("**chosen=1*")
    lab.row(0).nth(7).click()
    lab.settle()
    assert lab.address()["chosen"] == "1,4,7"
    assert picked(lab) == ["owl", "cat", "sea"]


def test_a_late_click_does_not_undo_the_switch_that_the_first_turned_on(lab):
    """It repeats the switch's old value, and reruns first the picture and then the page."""
    lab.open(link("home", text=OWN))
    for delay, position in ((1000, 1), (3000, 4), (5000, 7)):  # each is answered before the next
        lab.page.evaluate("(ms) => { window.delay = ms }", delay)
        lab.row(0).nth(position).click()
    lab.settle()
    assert lab.address().get("chosen") == "1,4,7" and "same" not in lab.address()
    assert picked(lab) == ["owl", "cat", "sea"]
    expect(lab.page.get_by_role("switch")).to_be_checked()


def test_positions_are_never_applied_to_another_text(lab):
    lab.open("/")
    lab.row(0).nth(2).click()
    lab.settle()
    on_the_example = lab.page.url
    lab.type_text(OWN)
    lab.page.go_back()
    lab.settle()
    assert (lab.text_box.input_value(), picked(lab)) == (OWN, [])
    lab.row(0).nth(1).click()
    lab.settle()
    assert picked(lab) == ["owl"]
    lab.open(lab.page.url)
    assert (lab.text_box.input_value(), picked(lab)) == (OWN, ["owl"])
    lab.open(on_the_example)
    assert (lab.text_box.input_value(), picked(lab)) == (OWN, [])
    lab.page.context.clear_cookies()  # someone else, who has written nothing
    lab.open(on_the_example)
    assert picked(lab) == ["tour"]


def test_focus_follows_a_click_on_a_token(lab):
    lab.open("/objectives?step=2")
    lab.type_text(OWN)
    lab.row(0).nth(1).click()
    lab.settle()
    for key in ("ArrowLeft", "x"):
        lab.page.keyboard.press(key)
    lab.settle(800)  # longer than the pause after which typing counts
    assert lab.text_box.input_value() == OWN
    assert (lab.address()["step"], lab.address()["chosen"]) == ("1", "1")


def test_fields_take_what_a_chinese_input_method_types(lab):
    lab.open("/masks?view=xlnet&length=3")
    lab.page.get_by_role("spinbutton").first.select_text()
    lab.page.keyboard.insert_text("１２")
    order = enter(lab, "Positions, in order", "２，０、1")
    lab.settle()
    assert (lab.address()["seed"], lab.address()["order"]) == ("12", "2,0,1")
    assert order.input_value() == "2,0,1"
    enter(lab, "Positions, in order", "9")
    lab.settle()
    (note,) = lab.notes()
    assert f"“9” does not fit here, so {order.input_value()} is used" in note


# Holds the press's own message back until a poll, which carries the press too, has gone before it.
_POLL_FIRST = """() => {
  const send = WebSocket.prototype.send;
  let own;
  WebSocket.prototype.send = function (frame) {
    const carries = new TextDecoder().decode(frame).includes('"presses"');
    if (carries && !own) return void (own = frame.slice());
    send.call(this, frame);
    if (!carries) return;
    WebSocket.prototype.send = send;
    setTimeout(() => (send.call(this, own), (window.ptmOvertaken = true)), 300);
  };
}"""


def test_a_press_is_not_undone_when_a_poll_overtakes_it(lab):
    lab.open("/train?lang=en&layers=1&width=32&batch=2&steps=3000")
    lab.page.get_by_role("button", name=re.compile("(^| )Train$")).click()
    lab.page.get_by_role("button", name="Pause").wait_for()
    lab.page.evaluate(_POLL_FIRST)
    press(lab, "中文")
    lab.page.wait_for_function("window.ptmOvertaken")
    lab.settle()
    shown = lab.page.get_by_role("button", name=re.compile("Stop|停止"))
    words, address = shown.inner_text(), lab.address()
    shown.click()
    assert "停止" in words and address["lang"] == "zh"
