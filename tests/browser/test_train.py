import re

import pytest
from playwright.sync_api import expect

from ptm_core.corpora import load_corpus
from ptm_core.training import load

pytestmark = pytest.mark.browser

WAIT = {"timeout": 180_000}
LONG = 5000  # steps of a run that no machine ends before it is paused; it is never waited for
SHORT = 30  # steps of a run that any machine finishes
SENTENCE = "陶匠先挑好了釉[MASK]。"


def button(lab, name):
    return lab.page.get_by_role("button", name=re.compile(f"(^| ){name}$"))


def status(lab):
    return lab.page.locator(".ptm-progress p")


def step_shown(lab):
    return int(re.search(r"step ([\d,]+)", status(lab).inner_text())[1].replace(",", ""))


def guesses(lab):
    bars = lab.figure("guesses").locator(".bar")
    expect(bars).to_have_count(5, **WAIT)
    return bars.all_text_contents()


def answer(lab):
    sentence = lab.page.get_by_role("textbox", name="Ask it")
    sentence.fill(SENTENCE, **WAIT)
    guesses(lab)  # the first answer may have to wait for torch
    sentence.press("Enter")
    lab.settle()
    return guesses(lab)


def test_a_gbk_file_is_trained_on_through_a_refresh_and_the_run_comes_back(lab, tmp_path):
    stories = [each.text for each in load_corpus("stories-zh", size=150).documents.train]
    text = tmp_path / "故事.txt"
    text.write_bytes("\r\n\r\n".join(stories).encode("gbk"))
    lab.open(f"/train?corpus=own&layers=1&width=32&batch=2&evaluations=3&steps={SHORT}")
    lab.page.locator("input[type=file]").set_input_files(text)
    expect(lab.figure("read")).to_contain_text(stories[0][:6], **WAIT)
    expect(lab.page.get_by_text("Encoding: gbk")).to_be_visible()
    lab.settle()

    button(lab, "Train").click()
    # What is being typed outlives the live updates, and the end of the run.
    sentence = lab.page.get_by_role("textbox", name="A sentence to watch")
    sentence.fill(SENTENCE)
    expect(status(lab)).to_contain_text(f"step {SHORT} of {SHORT}", **WAIT)
    expect(button(lab, "Train longer")).to_be_enabled(**WAIT)
    expect(lab.figure("example")).to_contain_text(f"step {SHORT}", **WAIT)
    expect(sentence).to_have_value(SENTENCE)
    sentence.press("Enter")
    lab.settle()

    latest = guesses(lab)
    point = lab.page.locator(".js-plotly-plot").first.locator(".point").nth(1).bounding_box()
    lab.page.mouse.move(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    lab.page.wait_for_selector(".hovertext", state="attached")
    lab.page.mouse.down()
    lab.page.mouse.up()
    expect(lab.page.get_by_text(f"Guesses at step {SHORT // 3}", exact=True)).to_be_visible(**WAIT)
    lab.settle()
    assert guesses(lab) != latest

    steps = lab.page.get_by_role("spinbutton", name="Steps")
    steps.fill(str(LONG))
    steps.press("Enter")
    lab.settle()
    button(lab, "Train").click()
    expect(status(lab)).to_contain_text(re.compile(rf"step [1-9][\d,]* of {LONG:,}"), **WAIT)
    button(lab, "Pause").click()
    expect(status(lab)).to_contain_text("Paused", **WAIT)
    paused = step_shown(lab)
    assert 0 < paused < LONG

    lab.page.reload()
    expect(status(lab)).to_contain_text("Paused", **WAIT)
    assert step_shown(lab) == paused
    button(lab, "Resume").click()
    expect(status(lab)).to_contain_text(re.compile(rf"step (?!{paused:,} )"), **WAIT)
    button(lab, "Stop").click()
    expect(status(lab)).to_contain_text("Stopped", **WAIT)
    stopped = step_shown(lab)
    assert stopped > paused

    lab.click("Use the result")
    before = answer(lab)
    with lab.page.expect_download() as download:
        button(lab, "Whole run").click()
    file = tmp_path / download.value.suggested_filename
    download.value.save_as(file)
    saved = load(file)
    assert (saved.step, saved.corpus.language) == (stopped, "zh")

    lab.page.context.clear_cookies()  # now somebody else, who has no run
    lab.open("/train?view=use")
    expect(button(lab, "Train BERT now")).to_be_visible()
    lab.page.locator("input[type=file]").set_input_files(file)
    assert answer(lab) == before
