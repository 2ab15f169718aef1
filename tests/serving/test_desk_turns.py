"""The queue for predictions, when visitors share it."""

import threading
from functools import partial

import pytest

from ptm_core.errors import LabError
from ptm_core.pretrained import desk
from ptm_core.pretrained.desk import Desk, question
from tests.pages import captions, checked
from tests.serving.toys import until


@pytest.fixture
def held(monkeypatch):
    """A desk that is busy until its `release` is set."""
    held, begun = Desk(places_each=3), threading.Event()
    held.release = threading.Event()
    held.submit(lambda: begun.set() or held.release.wait())
    begun.wait()
    monkeypatch.setattr(desk, "DESK", held)
    yield held
    held.release.set()


def test_visitors_take_turns_in_the_order_shown(held):
    order = []
    asked = {
        name: held.submit(partial(order.append, name), visitor=name[0])
        for name in ("a1", "a2", "a3", "b1", "c1", "b2")
    }
    shown = sorted(asked, key=lambda name: held.place(asked[name]))
    assert held.place(asked["a1"])[0] == 1
    held.release.set()
    asked["a3"].result()
    assert order == shown == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_one_visitor_cannot_take_every_place(held):
    for _ in range(3):
        held.submit(int, "ann")
    with pytest.raises(LabError, match="Too many"):
        held.submit(int, "ann")
    assert held.place(held.submit(int, "bo"))[0] == 2


def test_a_question_is_dropped_only_when_all_who_asked_have_left(held):
    calls, waiting = [], []
    ask = question(keep=4)(lambda x: calls.append(x) or x)

    def impatient(answer):
        if threading.current_thread() is threading.main_thread():
            raise InterruptedError
        waiting.append(answer)

    held.wait = impatient
    patient = threading.Thread(target=ask, args=("wanted",))
    patient.start()
    until(lambda: waiting)
    for text in ("wanted", "unwanted"):
        with pytest.raises(InterruptedError):
            ask(text)
    held.release.set()
    held.submit(int).result()
    patient.join()
    assert calls == ["wanted"]
    held.wait = id
    assert ask("unwanted") == "unwanted"


def test_a_page_shows_the_place_while_it_waits(held, open_page, monkeypatch):
    from app import page, visitor

    said, caption = [], visitor.draw.caption
    monkeypatch.setattr(visitor, "DESK", held)
    monkeypatch.setattr(visitor, "PATIENCE_SECONDS", 0.01)
    app = open_page("/masks")
    monkeypatch.setattr(page, "_run", lambda at, view: question(keep=0)(int)())
    monkeypatch.setattr(
        visitor.draw,
        "caption",
        lambda words: (said.append(words), caption(words), held.release.set()),
    )
    assert not captions(checked(app.run()))
    assert said[0].startswith("In the queue with 1 ahead")
