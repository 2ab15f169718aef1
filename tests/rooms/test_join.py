"""The students' route, as phones use it, with a teacher acting on the store."""

import csv
import html
import re
import time
from random import Random
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some
from starlette.applications import Starlette
from starlette.testclient import TestClient

from app import cookie, passcode, tries
from app.course import reference
from app.course.decks import load_decks
from app.course.lessons import load_lessons
from app.rooms import gradebook, records, routes, sources
from app.rooms.phone import Phone
from app.rooms.questions import Question, blank_question, pose
from app.rooms.records import Rooms
from ptm_core.course.exercises import KINDS, make_exercise
from ptm_core.errors import LabError
from ptm_core.figures import Chip, Row, TokenFigure
from ptm_core.serving import hosting
from ptm_core.serving.store import StoreError

TEACHER = "t" * 43
CHOICE = Question(
    {"en": "Which reads **left** to right?", "zh": "哪个从左向右读？"},
    {"en": ["BERT", "GPT", "<i>T5</i>"], "zh": ["BERT", "GPT", "<i>T5</i>"]},
    1,
    {"en": "Its mask is causal.", "zh": "它用因果掩码。"},
)
HOSTILE = '=1+1<script>alert("x")</script>'


@pytest.fixture(autouse=True)
def room(own_store, monkeypatch):
    monkeypatch.setattr(routes, "_wrong_codes", tries.WrongTries())
    return f"/join/{Rooms(hosting.store()).open(TEACHER, 'en')}"


def teacher():
    return Rooms(hosting.store()).taught(TEACHER)[0]


def live():
    return teacher().rooms.live(teacher().room)


def phone(room=None, name=None):
    client = TestClient(Starlette(routes=routes.routes()))
    client.get(room or "/join")
    if name:
        assert client.post(room, data={"name": name}).status_code == 200
    return client


def set_homework(*questions, seconds=600):
    teacher().set_homework(questions, time.time() + seconds, "Asia/Shanghai")
    return teacher().rooms.homework(teacher().room)


def test_a_live_question_is_answered_closed_and_revealed(room):
    ann, bo = phone(room), phone(room)
    waiting = ann.get(f"{room}/now").text
    teacher().ask(CHOICE)
    assert ann.get(f"{room}/now").text != waiting
    page = ann.get(room.lower(), headers={"accept-language": "zh-CN,zh"}).text
    assert "哪个从左向右读" in page and "&lt;i&gt;T5" in page and "因果" not in page
    for client, choice in ((ann, "0"), (ann, "1"), (bo, "2")):
        assert "Received" in client.post(room, data={"question": live().id, "given": choice}).text
    teacher().advance(live(), "closed")
    late = bo.post(room, data={"question": live().id, "given": "1"})
    assert late.status_code == 400 and "not recorded" in late.text and "causal" not in late.text
    teacher().advance(live(), "revealed")
    assert [(a.shown, a.correct) for a in teacher().answers(live())] == [
        ("GPT", True),
        ("<i>T5</i>", False),
    ]
    assert "✓ Right" in ann.get(room).text and "Its mask is causal" in bo.get(room).text


def test_every_question_of_the_course_fits_a_phone_in_both_languages(room):
    asked = [Question(exercise=kind, language=tongue) for kind in KINDS for tongue in ("en", "zh")]
    asked += [sources.of_step(s) for each in load_lessons().lessons.values() for s in each.steps]
    asked += [sources.of_slide(s) for each in load_decks().decks.values() for s in each.slides]
    asked += [sources.of_claim(claim) for each in reference.claims().values() for claim in each]
    client = phone(room)
    for question in filter(None, asked):
        teacher().ask(question)
        teacher().advance(live(), "revealed")  # its longest page
        for language in ("en", "zh"):
            page = client.get(f"{room}?lang={language}")
            assert page.status_code == 200 and "<fieldset disabled>" in page.text
            assert len(page.content) < 50_000
            assert not re.search(r"<(link|script|img)[^>]+(src|href)=\"(?!data:)", page.text)


@pytest.mark.parametrize("kind", KINDS)
def test_homework_is_ones_own_variant_and_is_marked_only_after_the_deadline(room, kind):
    (asked,) = set_homework(Question(exercise=kind))
    clients = [phone(room, f"Student {number}") for number in range(4)]
    posed = [member.posed(asked, "en") for member in teacher().members()]
    assert len({repr((each.prompt, each.figure)) for each in posed}) > 1
    own = posed[0]
    if own.form == "marks":
        picks = [c.pick for row in own.figure.rows for c in row.chips if c.pick is not None]
        right = _exercise_answer(teacher().members()[0], asked)
        wrong = [pick for pick in picks if pick not in right] or picks[:1]
    else:
        names = {label: name for name, label in own.options.items()}
        right = names.pop(own.key, own.key)
        wrong = next(iter(names.values()), "7" if kind == "albert" else "<extra_id_0> no")
    before = [
        clients[0].post(f"{room}?q=1", data={"question": asked.id, "given": given}).text
        for given in (wrong, right)
    ]
    for page in before:
        assert "Received" in page and not re.search("✓|✗", page.partition("<main>")[2])
        assert not any(html.escape(why[:40]) in page for why in own.explanation)
    assert "1 of 1 answers" in clients[0].get(room).text
    assert "0 of 1 answers" in clients[1].get(room).text

    set_homework(seconds=-1)
    late = clients[0].post(f"{room}?q=1", data={"question": asked.id, "given": wrong})
    assert late.status_code == 400 and "deadline has passed" in late.text
    assert "Student 0: 1 of 1 right" in clients[0].get(room).text
    assert "✓ Right" in clients[0].get(f"{room}?q=1").text
    assert [student.right for student in gradebook.read(teacher()).students] == [1, 0, 0, 0]


def test_a_phone_keeps_each_target_under_its_token():
    rows = [Row("Input", list(map(Chip, "abcdefg"))), Row("Targets", [Chip("X", column=2)])]
    drawn = Phone("en", str, "/join")._figure(TokenFigure(rows, aligned=True), None)
    stacks = [re.findall("<b>(.*?)</b>", stack) for stack in drawn.split("<div>")[1:]]
    assert stacks[1:4] == [["b", ""], ["c", "X"], ["d", ""]]


def _exercise_answer(member, asked):
    seed = Random(member.variant + (asked.id << 62)).randrange(2**31)
    return sorted(make_exercise(asked.question.exercise, seed).answer)


def test_a_shuffled_choice_is_marked_by_what_was_chosen():
    variants = [pose(CHOICE, "en", variant) for variant in range(12)]
    assert len({tuple(each.options.values()) for each in variants}) > 2
    for posed in variants:
        assert [label for name, label in posed.options.items() if posed.mark(name)] == ["GPT"]


def test_the_marks_give_answers_in_the_language_of_the_download(room):
    choices = {"en": ["True", "False"], "zh": ["正确", "错误"]}
    (asked,) = set_homework(Question({"en": "Is it?", "zh": "对吗？"}, choices, answer=1))
    phone(room, "Li Hua").post(room, data={"question": asked.id, "given": "1"})
    for language, (_, wrong) in choices.items():
        assert gradebook.read(teacher()).csv(language).decode().strip().endswith(f',1,"{wrong}"')


def test_the_same_name_twice_is_two_students_and_names_stay_text(room):
    (asked,) = set_homework(CHOICE)
    names = ["Li Hua", "ｌｉ  HUA", "Li Hua (2)", HOSTILE]
    for name, choice in zip(names, "1020", strict=True):
        page = phone(room, name).post(room, data={"question": asked.id, "given": choice}).text
        assert "<script>alert" not in page and ("Li Hua" in page) == name.startswith("Li")
    teacher().hide_names([teacher().members()[3].id])
    book = gradebook.read(teacher())
    assert book.by_student("en")[3]["Student"] == "(hidden: student 4)"
    rows = list(csv.reader(book.csv("en").decode("utf-8-sig").splitlines()))[1:]
    assert [(row[0], row[1], row[5]) for row in rows] == [
        ("Li Hua", "1", "GPT"),
        ("ｌｉ HUA (2)", "0", "BERT"),
        ("Li Hua (2) (2)", "0", "<i>T5</i>"),
        (f"'{HOSTILE}", "0", "BERT"),
    ]


def test_whoever_gave_a_name_first_keeps_it_even_if_they_joined_later(room):
    set_homework(CHOICE)
    early, _ = phone(room, "Bo"), phone(room, "Li Hua")
    for _ in range(2):
        early.post(room, data={"name": "Li Hua"})
    assert [each.name for each in gradebook.read(teacher()).students] == ["Li Hua (2)", "Li Hua"]


def test_a_refused_answer_never_looks_recorded(room, monkeypatch):
    def full(*_):
        raise StoreError("store.full", limit=1)

    teacher().ask(blank_question("A [MASK] hoots."))
    client, earlier = phone(room), live().id
    assert 'value="oooo' in client.post(room, data={"question": earlier, "given": "o" * 41}).text
    teacher().ask(blank_question("A [MASK] barks."))
    assert "owl" not in client.post(room, data={"question": earlier, "given": "owl"}).text
    teacher().ask(CHOICE)
    client.post(room, data={"question": live().id, "given": "0"})
    monkeypatch.setattr(hosting.store(), "writing", full)
    page = client.post(room, data={"question": live().id, "given": "1"}).text
    assert re.findall('value="(.)" aria-pressed="true"', page) == ["0"] and "Received" not in page


def test_a_class_whose_room_was_deleted_can_join_the_next(room, monkeypatch):
    monkeypatch.setattr(tries, "TRIES_A_MINUTE", 3)
    teacher().delete()
    assert {phone().get(f"{room}/now").status_code for _ in range(5)} == {404}
    assert phone().get(f"/join/{Rooms(hosting.store()).open(TEACHER, 'en')}").status_code == 200


def test_renewing_a_cookie_gives_back_the_same_and_makes_none():
    client = phone()
    token = client.cookies[cookie.COOKIE]
    assert client.get(cookie.RENEWAL).headers["set-cookie"] == cookie.cookie(token)
    client.cookies.clear()
    assert "set-cookie" not in client.get(cookie.RENEWAL).headers


def test_a_student_cannot_teach_or_answer_another_rooms_question(room):
    rooms, student = Rooms(hosting.store()), phone(room, "Ann")
    token = student.cookies["ptm_lab_visitor"]
    assert not any(rooms.admit_teacher(token, key) for key in (room[-6:], token, TEACHER, ""))
    assert not rooms.taught(token)
    teacher().ask(CHOICE)
    other = f"/join/{rooms.open('u' * 43, 'en')}"
    assert student.post(other, data={"question": live().id, "given": "1"}).status_code == 400
    student.cookies.clear()  # as a form on another site would come
    assert student.post(room, data={"question": live().id, "given": "1"}).status_code == 400
    assert not teacher().answers(live())


def test_guessing_codes_is_slowed_but_members_go_on(room, monkeypatch):
    monkeypatch.setattr(tries, "TRIES_A_MINUTE", 3)
    member, guesser = phone(room, "Ann"), phone()
    tried = ["/join/AAAAAA", "/join/AAAAAB/now", "/join/AAAAAC", "/join/AAAAAD", room]
    assert [guesser.get(each).status_code for each in tried] == [404, 404, 404, 429, 429]
    assert member.get(room).status_code == 200
    later = time.monotonic() + 61
    monkeypatch.setattr(tries.time, "monotonic", lambda: later)
    assert guesser.get(room).status_code == 200


def test_the_passcode_comes_first_and_outlasts_a_restart(room, monkeypatch, own_store):
    monkeypatch.setenv("PTM_LAB_PASSCODE", "Owl 42")
    teacher().ask(CHOICE)
    client, answer = phone(room), {"question": live().id, "given": "1"}
    refused = [client.get(room), client.get(f"{room}/now"), client.post(room, data=answer)]
    refused += [client.get("/join/AAAAAA"), client.post(room, data={"passcode": "owl"})]
    assert {each.status_code for each in refused} == {403}
    assert not any("GPT" in each.text for each in refused) and not teacher().answers(live())
    assert "GPT" in client.post(room, data={"passcode": "Owl ４２"}).text
    own_store()
    passcode._admitted.clear()
    assert client.get(room).status_code == 200
    monkeypatch.setenv("PTM_LAB_PASSCODE", "another")
    assert client.get(room).status_code == 403


def test_each_limit_refuses_and_keeps_what_was_there(room, monkeypatch):
    teacher().ask(blank_question("A [MASK] hoots."))
    client, question = phone(room), live().id
    client.post(room, data={"question": question, "given": "owl"})
    for form, said in (
        ({"question": question, "given": "x" * 41}, "at most 40"),
        ({"question": question, "given": "x" * 301}, "at most 300"),
        ({"question": question, "given": "x" * 9000}, "too long"),
        ({"question": question, "given": " \u200b"}, "Type an answer"),
        ({"name": "x" * 61}, "at most 60"),
    ):
        refused = client.post(room, data=form)
        assert refused.status_code in (400, 413) and said in refused.text
    assert [answer.given for answer in teacher().answers(live())] == ["owl"]
    for name in ("MOST_MEMBERS", "MOST_QUESTIONS", "MOST_HOMEWORK", "MOST_ROOMS"):
        monkeypatch.setattr(records, name, 1)
    assert "room is full" in phone(room).post(room, data={"name": "Bo"}).text
    for act in (
        lambda: teacher().ask(CHOICE),
        lambda: set_homework(CHOICE, CHOICE),
        lambda: teacher().rooms.open(TEACHER, "en"),
        lambda: blank_question("[MASK] [MASK]"),
    ):
        with pytest.raises(LabError, match=r"\b(1|one)\b"):
            act()
    assert (live().id, live().stage, len(teacher().members())) == (question, "open", 1)


WORDS = some.text(max_size=30) | some.sampled_from(["1", "2", "3", "0,1", "٣", "9" * 30, HOSTILE])
FORMS = some.dictionaries(some.sampled_from(["question", "given", "name", "passcode"]), WORDS)


def test_no_request_breaks_the_route_or_touches_a_classmates_answer(room, monkeypatch):
    monkeypatch.setattr(tries, "TRIES_A_MINUTE", 10**6)
    first, *_ = set_homework(CHOICE, Question(exercise="mask"), Question(exercise="albert"))
    ann, other = phone(room, "Ann"), phone(room, "Ann")
    ann.post(room, data={"question": first.id, "given": "1"})
    own = teacher().rooms.own_answers(teacher().members()[0])

    @settings(max_examples=250, deadline=None, suppress_health_check=list(HealthCheck))
    @given(some.none() | WORDS, WORDS, some.none() | FORMS | some.binary(max_size=40))
    def ask(code, q, sent):
        address = room if code is None else f"/join/x{quote(code, safe='')}"
        body = {"content": sent} if isinstance(sent, bytes) else {"data": sent}
        reply = other.request("GET" if sent is None else "POST", address, params={"q": q}, **body)
        assert reply.status_code in (200, 400, 404)
        assert "<script>alert" not in reply.text and "causal" not in reply.text
        assert teacher().rooms.own_answers(teacher().members()[0]) == own

    ask()
    assert gradebook.read(teacher()).students[0].name == "Ann"


def test_a_moved_deadline_lets_nobody_hand_in_a_key_that_they_were_shown(room):
    (first,) = set_homework(CHOICE)
    ann, bo = phone(room, "Ann"), phone(room, "Bo")
    set_homework(seconds=-1)
    assert "The answer: GPT" in ann.get(f"{room}?q=1").text
    _, second = set_homework(CHOICE)

    def answer(client, number, asked):
        return client.post(f"{room}?q={number}", data={"question": asked.id, "given": "1"})

    refused = answer(ann, 1, first)
    assert refused.status_code == 400 and "been shown the marks" in refused.text
    for page in (answer(ann, 2, second).text, answer(bo, 1, first).text):
        assert "Received" in page and "The answer:" not in page
    assert [len(teacher().answers(asked)) for asked in (first, second)] == [1, 1]
