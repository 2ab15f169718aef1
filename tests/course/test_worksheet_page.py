import base64
import io
import zipfile

from app.roundtrip import Query
from ptm_core.course.worksheet import make_worksheets
from tests.pages import captions, checked, figures, press, widget


def visit(app, view):
    return press(app, ("view", view))


def test_one_file_holds_the_sheets_and_key_of_what_was_just_typed(open_page):
    app = open_page("/learn?view=worksheet")
    assert "download" not in figures(app)
    widget(app, "number_input", "seed").set_value(77)
    widget(app, "number_input", "students").set_value(2)
    widget(app, "button", "download").click()
    sent, made = figures(checked(app.run()))["download"], make_worksheets(2, 77)
    files = zipfile.ZipFile(io.BytesIO(base64.b64decode(sent["content"])))
    assert sent["file"] == f"worksheet-{made.code}.zip"
    assert [files.read(name).decode() for name in files.namelist()] == [made.sheets(), made.key()]
    assert any(made.code in caption for caption in captions(app))
    assert "download" not in figures(checked(app.run()))


def test_the_secret_seed_and_the_exercises_seed_keep_to_their_own_views(open_page):
    def seed():
        return widget(app, "number_input", "seed")

    app = visit(open_page("/learn?view=exercises&seed=4"), "worksheet")
    assert seed().value == 0
    seed().set_value(918273)
    checked(app.run())
    for view in ("glossary", "exercises"):
        assert "918273" not in str(visit(app, view).query_params)
    assert seed().value == 4
    visit(app, "worksheet")
    assert seed().value == 918273


def test_a_links_seed_is_used_and_is_as_secret(open_page):
    app = open_page("/learn?view=worksheet&seed=918273")
    assert widget(app, "number_input", "seed").value == 918273
    assert "seed" not in visit(app, "exercises").query_params


def test_no_address_in_the_history_has_the_secret_seed_with_another_view(open_page, monkeypatch):
    history, replace = [], Query.replace

    def recording(query, parameters):
        history.append((parameters.get("view"), parameters.get("seed")))
        replace(query, parameters)

    monkeypatch.setattr(Query, "replace", recording)
    app = open_page("/learn?view=worksheet&seed=918273")
    widget(app, "number_input", "seed").set_value(77)  # typed without Enter
    visit(visit(app, "exercises"), "worksheet")
    assert history == [("worksheet", "77"), ("exercises", None), ("worksheet", "77")]
