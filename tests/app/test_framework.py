"""The pieces that views are built from, each tried on a small view of its own."""

import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from app import charts, controls, draw, page, text
from app.address import Address
from app.roundtrip import Query
from ptm_core.errors import LabError
from ptm_core.settings import Configurable, setting
from ptm_core.text import from_markup, read
from tests.pages import captions, checked, chips, figures, notes, pictures, widget

HOSTILE = '<a href="x">**b**</a> ![i](x) %{y} &'


def run(view, **parameters):
    app = AppTest.from_function(script, args=(view,), default_timeout=60)
    app.query_params.update(parameters)
    return app.run()


def script(view):
    from app import draw
    from app.address import Address

    with draw.guard():
        view(Address.of_page("home"))


@dataclass(frozen=True)
class Toy(Configurable):
    rate: float = setting(0.15, 0, 1, step=0.05)
    k: int = setting(0, 0, 100_000)
    mode: str = setting("mix", choices=("mix", "seq2seq"))


def test_settings_become_controls_that_write_stable_names():
    def view(at):
        st.session_state["changed"] = controls.settings(at, Toy())

    app = checked(run(view, rate="0.3", k="lots"))
    assert app.session_state["changed"] == {"rate": 0.3}
    widget(app, "selectbox", "mode").set_value("seq2seq").run()
    widget(app, "number_input", "k").set_value(7).run()
    assert app.session_state["changed"] == {"rate": 0.3, "k": 7, "mode": "seq2seq"}
    assert "seq2seq" in str(app.query_params["mode"])


def test_a_users_fault_is_explained_as_plain_text_and_ours_is_not_shown(caplog):
    def view(at):
        with draw.guard():
            raise LabError("errors.no_settings", name=HOSTILE)
        raise KeyError("/secret/path")

    app = run(view)
    theirs, ours = notes(app, "error")
    assert HOSTILE in theirs
    assert "<a" not in app.get("html")[0].proto.body
    assert "secret" not in ours
    assert "secret" in caplog.text


def test_tables_keep_text_and_their_csv_runs_no_formula():
    rows = [{"token": "=1+1", "p": 0.12345}, {"token": HOSTILE, "p": -1.0}]
    table = figures(checked(run(lambda at: draw.table(at, rows, formats={"p": "{:.0%}"}))))["table"]
    assert table["cells"] == [["=1+1", "12%"], [HOSTILE, "-100%"]]
    assert '"\'=1+1",0.12345' in table["csv"]


def test_bars_keep_repeated_numeric_and_hostile_labels_apart_and_inert():
    labels = ["7", "7", HOSTILE]
    app = checked(run(lambda at: charts.bars(at, labels, {HOSTILE: [1, 2, 3]}, y=HOSTILE)))
    spec = json.loads(app.get("plotly_chart")[0].proto.spec)
    assert spec["data"][0]["x"] == spec["layout"]["xaxis"]["tickvals"] == [0, 1, 2]
    assert spec["layout"]["xaxis"]["ticktext"][2].startswith('&lt;a href="x"&gt;')
    assert "<a" not in json.dumps(spec)


def test_embedded_views_have_addresses_of_their_own():
    def view(at):
        page.embed("/masks?text=a+b+c&beside=local", "one")
        page.embed("/masks?view=reach&text=d+e", "two")

    app = checked(run(view, beside="reverse"))
    next(w for w in app.slider if w.key.startswith("one/masks/window")).set_value(0).run()
    one = pictures(checked(app))[1]["matrix"]
    assert (one["rows"], one["values"]) == (["a", "b", "c"], [[1, 0, 0], [0, 1, 0], [0, 0, 1]])
    assert list(app.query_params) == ["beside"]


def test_a_long_text_is_cut_between_words_and_keeps_its_corrections():
    written = "南京市长江大桥很长"
    document = read(written, boundaries=from_markup(written, "[南京 市长] 江 大桥 很 长"))

    def view(at):
        st.session_state["cut"] = text.first(document, 6).document

    app = checked(run(view))
    assert captions(app) == ["Showing the first 5 of 9 tokens."]
    scope = {}
    exec(text.python(app.session_state["cut"]), scope)
    assert scope["document"].units("word").tolist() == [[0, 2], [2, 4], [4, 5]]
    assert scope["document"].units("entity").tolist() == [[0, 4]]


@pytest.mark.parametrize("allowed", [True, False])
def test_a_link_never_downloads_a_tokenizer(open_page, monkeypatch, allowed):
    monkeypatch.setenv("PTM_LAB_DOWNLOADS", str(int(allowed)))
    monkeypatch.setattr(text, "tokenizer_ready", lambda name: name == "builtin")
    monkeypatch.setattr(text, "get_tokenizer", lambda *_, **__: pytest.fail("downloaded"))
    app = open_page("/masks?tokenizer=t5")
    assert "built-in tokenizer stands in" in notes(app, "warning")[0]
    assert any(button.key.endswith("download") for button in app.button) == allowed
    assert "left" in figures(app)


def test_the_manuals_view_draws(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "app.md").read_text(encoding="utf-8")
    scope = {}
    exec(manual.split("```python")[1].split("```")[0], scope)
    assert "<extra_id_0>" in chips(checked(run(scope["VIEWS"]["spans"].draw)), 1)


def test_a_widget_reported_without_a_change_stores_nothing(monkeypatch):
    monkeypatch.setattr(controls.st, "session_state", state := {})
    monkeypatch.setattr(controls, "language", lambda: "en")
    monkeypatch.setattr(controls.st, "query_params", SimpleNamespace(to_dict=dict))
    stored, (query, _) = [], Query.of_page("train")
    shared = controls.bound(Address("train", query, {}), "loss", "all", stored.append)
    for reported in ("all", "mlm"):
        state[shared["key"]] = reported
        shared["on_change"]()
    assert stored == ["mlm"]


def test_a_share_axis_has_ticks_as_fine_as_its_values_and_no_negative_part():
    def view(at):
        charts.bars(at, "ab", {"p": [0.004, 0.009]}, y="p", percent=True)
        charts.lines(at, {"p": ([1, 2, 3], [0.0, 0.0, 0.5])}, x="step", y="p", name="lines")

    bars, lines = (json.loads(c.proto.spec)["layout"] for c in run(view).get("plotly_chart"))
    assert bars["yaxis"]["tickformat"] == ".6~%"
    assert bars["yaxis"]["rangemode"] == lines["yaxis"]["rangemode"] == "nonnegative"
    assert lines["xaxis"]["dtick"] == 1


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("en", ["No stop", "Quoted “stop.”", "", "No stop"], "No stop. Quoted “stop.”"),
        ("zh", ["没有句号", "有句号。", "（括号）"], "没有句号。有句号。（括号）。"),
    ],
)
def test_notes_that_share_a_box_each_end_in_a_stop(language, said, expected):
    def view(_):
        st.session_state["language"] = language
        draw.notes(said)

    assert notes(checked(run(view))) == [expected]


def test_a_field_does_not_become_a_slider_as_its_value_grows():
    @dataclass(frozen=True)
    class Small(Configurable):
        rate: float = setting(0.001, 0, 1)

    app = checked(run(lambda at: controls.settings(at, Small()), rate="0.5"))
    assert widget(app, "number_input", "rate").value == 0.5
