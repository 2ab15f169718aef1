"""Work that outlasts a reload and a restart, seen through the pages."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some

from app import cookie, jobs, kept, work_file
from app.language import CATALOGUE
from app.rooms.questions import Question
from app.rooms.records import Rooms
from ptm_core import training
from ptm_core.errors import LabError
from ptm_core.recipes import configure
from ptm_core.serving import hosting
from ptm_core.serving.scheduling import Training
from ptm_core.serving.store import Item, StoreError, archive, items, visitors
from ptm_core.training.finetuning import FineTuning
from tests import pages
from tests.pages import captions, checked, figures, notes, widget
from tests.serving.support import settle
from tests.serving.toys import SMALL
from tests.store.editing import with_one_value_replaced

FORMAT_1 = Path(__file__).with_name("work-1.zip").read_bytes()
"""A file of work from the first release that made them. It must always open."""
TEXT = "Owls hunt <b>mice</b> at night. 猫头鹰夜里捕食。"


@pytest.fixture(autouse=True)
def become(monkeypatch, own_store):
    """Every page is then opened with this browser's cookie."""

    def become(letter):
        monkeypatch.setattr(cookie, "_sent", lambda: letter * 43)
        monkeypatch.setattr(jobs, "token", lambda: letter * 43)

    become("a")
    return become


def press(app, label):
    return checked(next(each for each in app.button if each.label == label).click().run())


def upload(app, name, data):
    app.get("file_uploader")[0].upload(name, data)
    return checked(app.run())


def fresh(**changes):
    return training.start(configure("bert", **SMALL | changes))


def test_text_and_answers_survive_a_restart_and_are_ones_own(open_page, own_store, become):
    checked(widget(open_page("/"), "text_area", "text").set_value(TEXT).run())
    lesson = open_page("/learn?lesson=bert&step=1")
    checked(next(b for b in lesson.button if "/choice/" in b.key).click().run())
    press(open_page("/learn?view=claims"), "True")
    press(open_page("/learn?view=exercises&exercise=albert&seed=4"), "Show the answer")
    open_page("/masks?text=A+link+brings+this.")
    own_store()

    assert widget(open_page("/objectives"), "text_area", "text").value == TEXT
    lesson = open_page("/learn?lesson=bert&step=1")
    assert next(b for b in lesson.button if "/choice/" in b.key).proto.type == "primary"
    work = open_page("/learn?view=work")
    assert {"True-or-false claims judged: 1."} <= set(captions(work))
    assert any("<h2>0 / 1</h2>" in each.proto.body for each in work.get("html"))
    assert any("steps done: 1" in each.proto.label for each in open_page("/").get("page_link"))
    become("b")
    assert widget(open_page("/objectives"), "text_area", "text").value != TEXT


def test_runs_and_fine_tunings_come_back_and_a_cut_off_run_goes_on(own_store):
    done = jobs.train(fresh(), "1")
    settle()
    jobs.finetune(done.id, "sentence", FineTuning(steps=2, examples=8, evaluations=1))
    settle()
    gone = jobs.add("run", [Training(jobs.find(done.id).value)], ["2"])[0]
    jobs.delete(jobs.find(gone.id))
    before = [(job.id, job.status, job.value) for job in jobs.everything() if job.kind != "deleted"]
    half = items.dumps(training.advance(fresh(), 3))
    hosting.store().put("a" * 43, Item("cafe", "run", "3", {}, "running", half))
    own_store()

    jobs.everything()
    settle()
    *after, resumed = jobs.everything()
    assert [(job.id, job.status, job.value) for job in after] == before
    assert (resumed.status, resumed.value.weights) == ("finished", after[0].value.weights)


def test_a_run_that_ends_while_its_owner_is_away_is_stored():
    run = jobs.train(fresh(), "1")
    jobs.everything()
    settle()
    hosting.keeper()._look()
    assert hosting.store().statuses("a" * 43) == {run.id: ("run", "finished")}


def test_an_upload_is_read_by_a_worker_kept_once_and_comes_back(open_page, own_store):
    address, text = "/train?view=data", "The owl hunts at night. It sleeps by day.\n\n" * 3000
    for number in range(3):  # a refused file, with a reload each time
        app = upload(open_page(address), f"{number}.pdf", b"%PDF-1.7" + bytes(200_000))
        assert "PDF" in notes(app, "error")[0]
    assert len(jobs.mine("upload")) == len(hosting.store().statuses("a" * 43)) == 1
    read = figures(upload(open_page(address), "owls.txt", text.encode()))["read"]["cells"]
    assert hosting.scheduler()._turn == 4
    own_store()
    app = open_page(address)
    assert figures(app)["read"]["cells"] == read
    press(app, "Remove")
    assert not hosting.store().statuses("a" * 43)


def test_work_moves_to_another_machine_and_can_be_forgotten(open_page, own_store, become):
    app = upload(open_page("/learn?view=work"), "work.zip", FORMAT_1)
    assert "added: 5" in notes(app, "success")[0] and "added: 4" in notes(app, "success")[0]
    assert "files added: 0" in notes(upload(app, "work.zip", FORMAT_1), "success")[0]
    own_store()
    mine = jobs.everything()
    assert [job.status for job in mine] == ["finished", "paused", "finished", "finished"]
    packed = archive.pack(hosting.store().notes("a" * 43), list(map(items.to_item, mine)))

    become("b")
    checked(widget(open_page("/"), "text_area", "text").set_value(TEXT).run())
    own = jobs.train(fresh(), "1")
    settle()
    app = upload(open_page("/learn?view=work"), "work.zip", packed)
    assert [run.label for run in jobs.mine()] == ["1", "3", "2"]
    assert jobs.mine()[0].id == own.id
    assert jobs.mine("finetuning")[0].tags["run"] == jobs.mine()[1].id
    assert widget(open_page("/"), "text_area", "text").value == TEXT  # nothing was replaced

    assert notes(press(app, "Delete everything"), "success") == ["Everything has been deleted."]
    own_store()
    assert not (jobs.everything() or hosting.store().notes("b" * 43))
    become("a")
    assert len(jobs.everything()) == 4


def test_a_second_tab_follows_the_first_and_is_forgotten_with_it(open_page):
    first, second = open_page("/learn?view=claims"), open_page("/")
    checked(widget(second, "text_area", "text").set_value(TEXT).run())
    work = open_page("/learn?view=work")
    press(first, "True")
    assert "True-or-false claims judged: 1." in captions(checked(work.run()))
    press(work, "Delete everything")
    assert widget(checked(second.run()), "text_area", "text").value != TEXT
    assert not hosting.store().notes("a" * 43)
    press(checked(first.run()), "True")
    assert list(hosting.store().notes("a" * 43).values()) == ["true"]


def test_text_is_stored_once_the_store_works_again_and_a_refusal_blocks_nothing(
    open_page, monkeypatch
):
    def full(*_):
        raise StoreError("store.full", limit=1)

    def typed(app, text):
        return notes(checked(widget(app, "text_area", "text").set_value(text).run()), "warning")

    app = open_page("/")
    with monkeypatch.context() as patch:
        patch.setattr(hosting.store(), "note", full)
        assert "disk is full" in typed(app, TEXT)[0]
    assert not notes(checked(app.run()), "warning")
    assert hosting.store().notes("a" * 43) == {"text/text": TEXT}
    monkeypatch.setattr(visitors, "MOST_NOTES", 1)
    assert "was not kept" in notes(press(open_page("/learn?view=claims"), "True"), "warning")[0]
    assert not typed(app, "Owls sleep by day.")
    assert hosting.store().notes("a" * 43) == {"text/text": "Owls sleep by day."}


def test_a_change_is_stored_at_once_and_reaches_a_run_that_has_left_memory(own_store):
    half = Training(training.advance(fresh(), 3))
    one, two = jobs.add("run", [half, half], ["1", "2"], held="paused")
    own_store()
    jobs.stop(one.id)
    own_store()
    jobs.remove(two.id)
    assert hosting.store().statuses("a" * 43) == {one.id: ("run", "stopped")}


def test_a_read_that_fails_once_hides_no_run_and_damage_blocks_no_deletion(own_store, monkeypatch):
    def locked(*_):
        raise StoreError("store.unusable", reason="database is locked")

    (run,) = jobs.add("run", [Training(training.advance(fresh(), 3))], held="paused")
    own_store()
    with monkeypatch.context() as patch, pytest.raises(LabError, match="locked"):
        patch.setattr(hosting.store(), "item", locked)
        jobs.everything()
    assert jobs.find(run.id)
    hosting.store().db.damaged = True
    jobs.remove(run.id)
    assert not jobs.everything()


def test_asking_the_room_takes_the_teachers_kept_answer_off_the_projector(open_page):
    press(open_page("/learn?view=room"), "Open a room")
    lesson = open_page("/learn?lesson=bert&step=1")
    checked(next(b for b in lesson.button if "/choice/" in b.key).click().run())
    exercise = press(open_page("/learn?view=exercises&exercise=albert"), "Show the answer")
    for app, again in ((lesson, "Start this step again"), (exercise, "Try again")):
        assert again in [button.label for button in app.button]
        assert again not in [button.label for button in press(app, "Ask the room").button]


def test_homework_that_is_being_picked_outlasts_a_change_of_language(open_page):
    press(open_page("/learn?view=room"), "Open a room")
    app = open_page("/learn?view=room&part=homework")
    app.multiselect[0].set_value([Question(exercise="albert").to_json()]).run()
    press(pages.press(app, ("language", "zh")), CATALOGUE.text("rooms.homework.set", "zh"))
    (teaching,) = Rooms(hosting.store()).taught("a" * 43)
    assert [each.question.exercise for each in teaching.rooms.homework(teaching.room)] == ["albert"]


def test_a_damaged_store_is_explained_and_the_pictures_work(open_page, own_store):
    hosting.store()
    hosting.close()
    visitors.store_file().write_bytes(b"not a database" * 99)
    own_store()
    app = checked(widget(open_page("/"), "text_area", "text").set_value(TEXT).run())
    assert figures(app) and "damaged" in notes(app, "warning")[0]


def test_a_full_store_is_explained_and_the_run_stays_usable(open_page, monkeypatch):
    monkeypatch.setattr(visitors, "ITEMS_SHARE", 0)
    jobs.train(fresh(), "1")
    settle()
    assert jobs.mine()[0].status == "finished"
    app = open_page("/masks")
    assert figures(app) and "disk is full" in notes(app, "warning")[0]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return data.getvalue()


with zipfile.ZipFile(io.BytesIO(FORMAT_1)) as _file:
    FILES = {name: _file.read(name) for name in _file.namelist()}


def test_a_file_that_was_unpacked_and_zipped_again_opens():
    again = {f"ptm-lab-work/{name}": data for name, data in FILES.items()}
    again |= {f"__MACOSX/ptm-lab-work/._{name}": b"\0\5" for name in FILES}
    assert archive.unpack(zipped(again)) == archive.unpack(FORMAT_1)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: b"", "not a file of PTM Lab work"),
        (lambda: zipped({"word/document.xml": "x"}), "not a file of PTM Lab work"),
        (lambda: zipped(dict.fromkeys(map(str, range(5000)), "") | FILES), "not a file"),
        (lambda: FORMAT_1[:-4000], "damaged"),
        (lambda: zipped({"work.json": '{"format": 2}'}), "format 2"),
        (lambda: zipped({"work.json": "[" * 100_000}), "damaged"),
        (lambda: zipped(FILES | {"bomb": bytes(3 * 2**20)}), "too large"),
        (lambda: bytes(3 * 2**20), "too large"),
    ],
)
def test_a_wrong_file_is_refused_by_name(make, said, monkeypatch):
    monkeypatch.setattr(archive, "MOST_MB", 2)
    with pytest.raises(LabError, match=said):
        archive.unpack(make())


@some.composite
def edited(draw):
    """The file with a few bytes changed, or with one value of its JSON replaced."""
    if draw(some.booleans()):
        data = bytearray(FORMAT_1)
        for at in draw(some.lists(some.integers(-700, 1500), min_size=1, max_size=3)):
            data[at] = draw(some.integers(0, 255))
        return bytes(data)
    name = draw(some.sampled_from([name for name in FILES if name.endswith(".json")]))
    whole = draw(with_one_value_replaced(FILES[name]))
    return zipped(FILES | {name: json.dumps(whole)}, zipfile.ZIP_STORED)


@settings(max_examples=120, deadline=None, suppress_health_check=list(HealthCheck))
@given(edited())
def test_any_edited_file_opens_whole_or_is_refused_and_changes_nothing(monkeypatch, data):
    monkeypatch.setattr(jobs, "read_run", items.parse)  # run files have property tests of their own
    token = cookie.token()
    monkeypatch.setattr(jobs, "token", lambda: token)
    kept.forget()
    try:
        said = work_file.merge(data)
    except LabError as error:
        assert error.message.text("zh")
        assert not (jobs.everything() or kept.work())
    else:
        assert len(hosting.store().statuses(token)) == said.values["items"]
        assert len(kept.work()) == said.values["notes"]
        assert archive.unpack(work_file.packer()())[0] == kept.work()
