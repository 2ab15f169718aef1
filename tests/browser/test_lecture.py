"""The lecture, row by row in one session. Nothing in it is more than three clicks from the list."""

import re

import pytest
from playwright.sync_api import expect

from app.course.reference import lecture
from app.language import CATALOGUE
from ptm_core.course.exercises import make_exercise
from tests.support import downloaded

pytestmark = [pytest.mark.browser, pytest.mark.download]

MOST_CLICKS = 3
WAIT = {"timeout": 120_000}
_COUNT_CLICKS = 'addEventListener("pointerdown", () => (window.clicks += 1), true)'


class Lecturer:
    def __init__(self, lab, language):
        self.lab, self.page, self.language = lab, lab.page, language
        self.links = ()
        lab.open(f"/learn?view=lecture&lang={language}")
        lab.page.evaluate(_COUNT_CLICKS)

    def say(self, key, **values):
        return CATALOGUE.text(key, self.language, **values)

    def press(self, key):
        self.lab.click(self.say(key))

    def follow(self, index, figure="figure"):
        """One of the topic's links, from the list. Its picture must begin on the first screen."""
        self.go_back()
        self.page.evaluate("window.clicks = 0")
        self.lab.click(self.links[index].label[self.language])
        assert not self.page.locator(".ptm-note.error").all_text_contents()
        if figure:
            assert self.lab.figure(figure).first.bounding_box()["y"] < 560

    def go_back(self):
        if not self.page.locator(".st-key-ptm-lecture").count():
            assert 1 <= self.page.evaluate("window.clicks") <= MOST_CLICKS
            self.press("shell.pages.learn")
        if self.lab.address()["view"] != "lecture":  # the quiz and the homework are in Learn
            self.press("learn.views.lecture")

    def slide(self, label, key):
        slider = self.page.get_by_role("slider", name=self.say(label))
        slider.press(key)
        self.page.evaluate("window.clicks += 1")
        self.lab.settle()

    def shows(self, figure, words):
        expect(self.lab.figure(figure)).to_contain_text(words, **WAIT)


def ready(host):
    host.follow(0, "models")
    host.shows("models", host.say("predict.models.ready"))


def directions(host):
    host.follow(0, "bert")
    assert "book" not in host.lab.figure("bert").inner_text()
    host.press("predict.fill.reveal")
    host.shows("bert", "book")
    host.shows("gpt2", "door")


def tokens(host):
    host.follow(0)
    assert {"New York", "哈尔滨"} & set(host.lab.chips(row=3))
    host.follow(1)
    host.shows("figure", re.compile("WordPiece.*BPE", re.S))


def gpt(host):
    host.follow(0)
    host.lab.row(2).nth(3).click()
    expect(host.lab.figure().locator(".seen")).to_have_count(4)


def bert(host):
    host.follow(0)
    for rows in (2, 3):
        host.press("shell.next")
        assert host.lab.chips(row=rows - 1) and not host.lab.chips(row=rows)
    host.follow(1)
    expect(host.page.locator(".js-plotly-plot")).to_contain_text("80", **WAIT)


def roberta(host):
    repeats = []
    for policy in range(3):
        host.follow(policy)
        repeats.append([host.lab.chips(row=1) == host.lab.chips(row=later) for later in (2, 4)])
    assert repeats == [[True, True], [False, True], [False, False]]
    expect(host.page.locator(".js-plotly-plot")).to_be_visible(**WAIT)


def units(host):
    host.follow(0)
    host.shows("figure", re.compile("wwm.*ERNIE.*SpanBERT.*MacBERT", re.S))
    for index, guessed in ((1, "尔"), (2, "哈尔市")):
        host.follow(index, "at-once")
        expect(host.page.locator(".ptm-verdict").first).to_have_text(guessed)


def pairs(host):
    host.follow(0, "pairs")
    expect(host.lab.figure("pairs").locator("tbody tr")).to_have_count(3)
    host.shows("pairs", re.compile("NSP.*SOP", re.S))


def quiz(host):
    host.follow(0)
    host.lab.click(make_exercise("scheme", 0, host.language).key.text(host.language))
    expect(host.page.locator(".ptm-note.success")).to_be_visible()


def electra(host):
    host.follow(0)
    host.press("shell.next")
    host.press("shell.next")
    assert "[MASK]" in host.lab.chips(row=1) and "[MASK]" not in host.lab.chips(row=2)
    assert host.say("schemes.classes.replaced") in host.lab.chips(row=3)
    host.follow(1, "rtd")
    verdict = host.lab.figure("rtd").inner_text()
    word = host.page.get_by_role("textbox", name=host.say("predict.compare.word"))
    word.click()
    word.fill({"en": "coffee", "zh": "咖啡"}[host.language])
    word.press("Enter")
    host.lab.settle()
    assert host.lab.figure("rtd").inner_text() != verdict


def seq2seq(host):
    host.follow(0)
    assert "<extra_id_0>" in host.lab.chips(row=1)
    assert host.lab.chips(row=5)[1:-1] == host.lab.chips(row=9)  # T5's span is MASS's fragment


def masks(host):
    host.follow(0, "left")
    pairs = host.page.locator(".ptm-caption", has_text="144").first
    before = pairs.inner_text()
    host.slide("masks_page.settings.prefix", "ArrowRight")
    assert pairs.inner_text() != before
    host.follow(1, "seq2seq")
    host.follow(2, "left")


def xlnet(host):
    host.follow(0, "left")
    host.lab.row(0, "order").nth(5).click()
    host.lab.settle()
    assert host.lab.address()["order"] == "5"
    host.press("masks_page.turns.left-to-right")
    assert host.say("masks_page.is_causal") in host.lab.notes()


def training(host):
    host.follow(0, None)
    host.press("train.buttons.race")
    expect(host.lab.figure("standings").locator("tbody tr")).to_have_count(3, **WAIT)
    # Its end is tested without a browser. Left running, it would slow every later test.
    host.page.get_by_role("button", name=host.say("train.buttons.pause")).dispatch_event("click")


def architecture(host):
    host.follow(0)
    host.shows("figure", "109,482,240")
    host.lab.choose(host.say("nn.settings.sharing"), host.say("nn.choices.sharing.all"))
    host.shows("figure", "31,515,648")
    host.follow(0)
    host.slide("architecture.size.embedding", "Home")
    host.shows("figure", "87,")


def homework(host):
    host.follow(0)
    host.press("shell.share.label")
    expect(host.page.locator("code", has_text="exercise=mask").first).to_be_visible()
    host.page.keyboard.press("Escape")
    host.follow(1, None)
    with host.page.expect_download() as download:
        host.press("practice.download")
    assert download.value.suggested_filename.endswith(".zip")


ROWS = (
    *(ready, directions, tokens, gpt, bert, roberta, units, pairs),
    *(quiz, electra, seq2seq, masks, xlnet, training, architecture, homework),
)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_whole_lecture_needs_no_whiteboard(lab, language):
    for name in ("bert", "bert-zh", "gpt2", "albert"):
        downloaded(name)
    host = Lecturer(lab, language)
    for topic, row in zip(lecture(), ROWS, strict=True):
        host.links = topic.links
        row(host)
    host.go_back()
