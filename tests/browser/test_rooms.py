"""A teacher and two students, with the server killed in the middle of a question and a homework."""

import csv
import re
from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from app.course.decks import LECTURE, load_decks, slide_address
from benchmarks.driver import Lab, free_port, server_at, serving
from tests.browser.tab import Tab

pytestmark = pytest.mark.browser

WAIT = {"timeout": 120_000}
HOSTILE = "<img src=x onerror=alert(1)>"
TEXT = "Owls hunt at night. 猫头鹰夜里捕食。"


@pytest.fixture
def server(tmp_path):
    """Calling it kills the server, and starts another on the same port and store."""
    port = free_port()
    with ExitStack() as stack:

        def restart():
            if restart.site:
                server_at(restart.site).kill()
                stack.close()
            restart.site = stack.enter_context(serving(store=tmp_path / "data", port=port))

        restart.site = None
        restart()
        yield restart


@pytest.fixture
def phones(browser):
    sizes = {"viewport": {"width": 375, "height": 700}, "has_touch": True}
    contexts = [
        browser.new_context(locale="en-GB", **sizes),
        browser.new_context(locale="zh-CN", color_scheme="dark", **sizes),
    ]
    for each in contexts:
        each.set_default_timeout(WAIT["timeout"])
    yield [each.new_page() for each in contexts]
    for each in contexts:
        each.close()


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def sees(page, words):
    expect(page.get_by_text(words).first).to_be_visible(**WAIT)


def usable(phone):
    found = Axe().run(phone, options={"resultTypes": ["violations"]}).response["violations"]
    assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == []
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")


def slide_with_a_question():
    slides = enumerate(load_decks().decks[LECTURE].slides, 1)
    fit = (n for n, s in slides if s.question and s.question.answer and not s.needs["en"])
    return slide_address(LECTURE, next(fit))


def test_a_live_question_and_a_homework_outlast_a_restart(context, server, phones):
    lab, (ann, bo) = Tab(context.new_page(), server.site), phones
    teacher = lab.page
    lab.open("/masks")
    lab.type_text(TEXT)
    lab.open("/learn?view=room")
    press(teacher, "Open a room")
    code = teacher.locator(".ptm-invite b").text_content()
    ann.goto(f"{server.site}/join")
    ann.get_by_label("The room's code").fill(f"{code[:3]} {code[3:]}".lower())
    press(ann, "Join")
    bo.goto(f"{server.site}/join/{code}")
    sees(teacher, "Joined so far: 2")

    # A blank, in which the teacher hides one guess.
    press(teacher, "Ask the room")
    for phone, guess in ((ann, "Umbrella"), (bo, HOSTILE)):
        phone.locator("#given").fill(guess)
        phone.locator("#given").press("Enter")
        expect(phone.locator(".note.done")).to_be_visible(**WAIT)
    expect(teacher.locator(".ptm-count b")).to_have_text("2", **WAIT)
    press(teacher, "Close, and show the answers")
    tally = teacher.locator(".ptm-tally").first.locator("li span")
    expect(tally).to_have_text(["Umbrella", HOSTILE], **WAIT)
    press(teacher, "Hide an answer")
    teacher.get_by_role("button", name="Hide", exact=True).nth(1).click()
    expect(tally).to_have_text(["Umbrella", "(other answers)"], **WAIT)
    teacher.keyboard.press("Escape")
    press(teacher, "Reveal the models' guesses")
    sees(teacher, "End the question")
    expect(teacher.get_by_role("button", name="Reveal")).to_have_count(0, **WAIT)
    press(teacher, "End the question")
    sees(teacher, "Joined so far: 2")

    # Homework, begun before the kill.
    lab.click("Homework")
    box = teacher.get_by_role("combobox", name="Questions")
    for wanted in ("Exercises · Fill in", "True or false"):
        box.fill(wanted)
        teacher.get_by_role("option", name=re.compile(wanted)).first.click()
    teacher.keyboard.press("Escape")
    press(teacher, "Set the homework")
    for phone in phones:
        phone.locator("#name").fill("Li Hua")
        phone.locator("#name").press("Enter")
        phone.locator("input[type=checkbox]").nth(6).check()
        usable(phone)
        phone.locator("form button").click()
        expect(phone.locator(".note.done")).to_be_visible(**WAIT)

    # A slide's question, with one answer before the kill and one after it.
    lab.open(slide_with_a_question())
    press(teacher, "Ask the room")
    sees(teacher, f"0 answered in room {code}")
    for phone in phones:
        phone.goto(f"{server.site}/join/{code}")
    ann.locator(".option").first.click()
    sees(ann, "Received")
    server()
    bo.locator(".option").nth(1).click()
    sees(bo, "已收到")
    usable(bo)
    lab.load(slide_with_a_question())
    sees(teacher, f"2 answered in room {code}")
    press(teacher, "Show the answers")
    expect(teacher.locator(".ptm-tally li b").nth(1)).to_have_text("1", **WAIT)
    place = lab.address()
    for key in ("ArrowRight", "PageDown"):  # the slide's next step would give the answer away
        teacher.keyboard.press(key)
    lab.settle()
    assert lab.address() == place
    assert not teacher.locator(".ptm-tally .right").count()
    press(teacher, "Reveal the answer")
    expect(teacher.locator(".ptm-tally .right")).to_have_count(1, **WAIT)
    sees(ann, "The answer:")
    press(teacher, "End the question")
    expect(teacher.get_by_role("dialog")).to_have_count(0, **WAIT)

    sees(ann, "1 of 2 answers are handed in")
    ann.locator("nav a").nth(1).click()
    press(ann, "False")
    sees(ann, "Received")
    lab.open("/learn?view=room&part=homework")
    with teacher.expect_download() as download:
        press(teacher, "Download the marks")
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert sorted((row[0], row[2], row[5], row[7]) for row in rows[1:]) == [
        ("Li Hua", "2", "7", "False"),
        ("Li Hua (2)", "1", "7", ""),
    ]

    # A student is no teacher until they are given the link, which then leaves their address.
    press(teacher, "Teacher's link")
    link = teacher.locator("code", has_text="key=").text_content()
    other = Tab(ann, server.site)
    other.open("/learn?view=room")
    sees(ann, "Open a room")
    other.open(link)
    sees(ann, code)
    assert "key" not in other.address()
    lab.open("/masks")
    assert lab.text_box.input_value() == TEXT
    teacher.close()
    context.clear_cookies()
    assert not lab.faults


def test_the_first_thing_done_after_a_restart_counts(context, server):
    lab = Lab(context.new_page(), server.site)
    lab.open("/objectives?seed=3")
    lab.type_text(TEXT)
    lab.open("/objectives?seed=3")  # so that the last run was of the whole page
    app = lab.page.get_by_test_id("stApp")
    with lab.page.expect_websocket(**WAIT):
        server()
    expect(app).to_have_attribute("data-test-connection-state", "CONNECTED", **WAIT)
    lab.settle()
    assert lab.text_box.input_value() == TEXT
    lab.type_text("Bats sleep by day.")
    lab.click("Re-roll")
    assert (lab.text_box.input_value(), lab.address()["seed"]) == ("Bats sleep by day.", "4")
    lab.page.close()
    context.clear_cookies()
