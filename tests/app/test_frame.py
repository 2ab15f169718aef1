"""What the server makes of presses on a page's tabs and tools."""

import gc
import time
import weakref

import pytest

from app import draw, page
from tests.pages import checked, frame, press, widget


def test_several_presses_in_one_message_all_count(open_page):
    app = press(open_page("/masks"), ("view", "cost"), ("language", "zh"), ("display", "presenter"))
    _, data = frame(app)
    assert (data["view"], data["language"], data["presenting"]) == ("cost", "zh", True)


def test_presses_that_an_earlier_session_obeyed_do_not_count_again(open_page):
    """A browser goes on repeating them after the server has restarted."""
    key, before = frame(open_page("/masks"))
    time.sleep(0.005)
    app = open_page("/masks")
    app.session_state[key] = {"presses": [[before["heard"] + 1, "view", "cost"]]}
    assert frame(checked(app.run()))[1]["view"] == "compare"


@pytest.mark.parametrize(
    "presses",
    [7, [None], [["x", "view", "cost"]], [[2**60, "view", "x"], [2**61, "language", "x"]]],
)
def test_what_is_no_press_changes_nothing(open_page, presses):
    app = open_page("/masks")
    app.session_state[frame(app)[0]] = {"presses": presses}
    _, data = frame(checked(app.run()))
    assert (data["view"], data["language"], dict(app.query_params)) == ("compare", "en", {})


def test_the_open_views_own_tab_keeps_its_step(open_page):
    app = press(open_page("/masks?view=reach&step=3"), ("view", "reach"))
    assert app.session_state["roundtrip/query"]["step"] == "3"


@pytest.mark.parametrize("tool", ["search", "share"])
def test_a_tools_dialog_opens_before_the_view_runs_and_is_the_only_one(
    open_page, monkeypatch, tool
):
    app, opened = open_page("/learn"), []
    monkeypatch.setattr(page, "_run", lambda *_: opened.append(draw.dialog("x", lambda: 1, list)))
    press(app, ("dialog", tool))
    assert opened == [None] and len(app.get("dialog")) == 1


def test_a_page_that_was_left_is_freed_without_the_garbage_collector(open_page):
    """A full collection is rare and stops every page, so a class's old pages must not await one."""
    app = open_page("/masks")
    key = widget(app, "slider", "length").key
    left = weakref.ref(app.session_state["roundtrip/query"].widgets[key])
    gc.disable()
    try:
        for name in ("objectives", "masks", "objectives"):
            checked(app.switch_page(f"../pages/{name}.py").run())
        assert left() is None
    finally:
        gc.enable()
