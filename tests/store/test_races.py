"""A finished race's results, which outlast its networks."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from app import cookie
from app.views.train import racing
from ptm_core.errors import LabError
from ptm_core.serving import hosting
from ptm_core.serving.store import archive
from ptm_core.training import race
from ptm_core.training.race import results
from tests.pages import checked, figures, notes, unfolded, widget
from tests.serving.support import settle
from tests.store.editing import with_one_value_replaced

FORMAT_1 = Path(__file__).with_name("race-1.json").read_text(encoding="utf-8")
"""From the first release that kept races. It must always open."""


@pytest.fixture
def visitor(monkeypatch, own_store):
    monkeypatch.setattr(cookie, "_sent", lambda: "a" * 43)
    return "a" * 43


def drawn(app):
    """The boards, the table and the curves."""
    boards = [each.proto.body for each in app.get("html") if "data-probe" in each.proto.body]
    return boards[0], figures(app)["standings"], figures(app)["race"]["csv"]


def test_a_race_is_the_same_after_a_restart_but_spoils_no_guess(
    open_page, visitor, own_store, monkeypatch
):
    monkeypatch.setattr(race.running, "LAPS", 2)
    app = open_page("/train?view=race&recipes=mlm,rtd&budget=10&width=16&layers=1")
    checked(widget(app, "button", "race").click().run())
    settle()
    before = drawn(checked(app.run()))
    own_store()

    app = open_page("/train?view=race")
    assert not figures(app)
    assert drawn(unfolded(app, "fold")) == before


def test_a_race_that_ends_while_its_owner_is_away_replaces_the_last(
    open_page, visitor, monkeypatch
):
    monkeypatch.setattr(race.running, "LAPS", 1)
    hosting.store().note(visitor, {"race/results": FORMAT_1})
    app = open_page("/train?view=race&recipes=mlm,sop&budget=10&width=16&layers=1&seed=7")
    checked(widget(app, "button", "race").click().run())
    settle()
    hosting.keeper()._look()
    racers = results.loads(hosting.store().notes(visitor)["race/results"])
    assert [(racer.name, racer.settings.seed) for racer in racers] == [("mlm", 7), ("sop", 7)]
    work = checked(app.switch_page("../pages/learn.py"))
    work.query_params.update(view="work")
    hosting.store().note(visitor, {"race/results": None})  # an open session follows the store
    assert "Your last race" not in [each.proto.label for each in work.run().get("page_link")]


def test_results_of_format_1_open_and_come_in_a_file_of_work(open_page, visitor):
    work = open_page("/learn?view=work")
    work.get("file_uploader")[0].upload("work.zip", archive.pack({"race/results": FORMAT_1}, []))
    assert "texts added: 0. Runs, races, fine-tunings and files added: 1" in notes(work.run())[0]
    assert "Your last race" in [each.proto.label for each in work.get("page_link")]
    cells = figures(unfolded(open_page("/train?view=race"), "fold"))["standings"]["cells"]
    assert [row[:6] for row in cells] == [
        ["MLM", "15.6%", "63.0%", "55.1%", "36.7%", "40"],
        ["RTD", "15.6%", "63.0%", "58.0%", "39.2%", "33"],
    ]


def test_damaged_results_are_named_and_block_no_new_race(open_page, visitor):
    hosting.store().note(visitor, {"race/results": FORMAT_1[:-99]})
    app = unfolded(open_page("/train?view=race"), "fold")
    assert "last race are damaged" in notes(app, "error")[0]
    assert not widget(app, "button", "race").disabled


@settings(max_examples=150, deadline=None)
@given(some.data())
def test_edited_results_are_refused_or_have_all_that_the_page_asks(data):
    whole = json.loads(FORMAT_1)
    if data.draw(some.booleans()):
        whole = data.draw(with_one_value_replaced(FORMAT_1))
    else:
        whole["entrants"][0]["run"] = json.dumps(
            data.draw(with_one_value_replaced(whole["entrants"][0]["run"]))
        )
    try:
        racers = results.loads(json.dumps(whole))
    except LabError as error:
        assert error.message.key == "race.damaged_results"
        return
    assert racing._made(racers) and all(map(racing._row, racers))
    assert all(note.text() for racer in racers for note in racer.state.notes)
    assert all(each.verdict.text() and each.why.text() for each in race.standings(racers).values())
