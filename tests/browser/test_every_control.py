"""Every control of every view is found and changed, and control, address and picture must agree.

They agree if the page shows what a new session draws from its address and what the user wrote.
Controls are changed one at a time, and then put back, as many as can be within one round trip.
"""

import re
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from app.address import PAGES, link, parse
from app.language import CATALOGUE
from app.page import views
from ptm_core.messages import LANGUAGES
from ptm_core.text import TOKENIZERS
from tests.browser.fresh import fresh, on_screen, parameter

pytestmark = pytest.mark.browser

# Places with controls that no view opens on.
FURTHER = ["/objectives?scheme=mass&k=12", "/experiments?guess=skip"]
# No address holds a corpus; test_shell.py follows corrected boundaries through Share.
LEFT_ALONE = {"paste", "words"}
SENTENCES = "Owls hunt at night. They sleep by day."
WARNINGS = tuple(CATALOGUE.text("shell.ignored", each, names="")[:-2] for each in LANGUAGES)
TRIES = 7


@dataclass
class Change:
    key: str
    popover: str | None
    before: object
    after: object
    others: dict  # every control's value before it


class Tour:
    """One visitor's way through a page."""

    def __init__(self, lab, address):
        self.lab, self.page, self.name = lab, lab.page, parse(address)[0]
        self.written = {}  # what Share would add to the address
        self.ever = {}  # the last thing written in each box
        self.popover, self.drawn = None, None
        self.changed, self.together = [], 0
        lab.open(address)
        self.agree("opening it")

    def agree(self, what, holds=None, typed=None):
        """`holds` has the values that some controls may show. A busy machine gets more looks."""
        for attempt in range(TRIES):
            self.lab.settle(30 + 100 * attempt**2)
            address, shown = self.lab.address(), on_screen(self.page)
            boxes = {parameter(key): v for key, v in shown.controls.items() if isinstance(v, str)}
            new = {n: v for n, v in (typed or {}).items() if n not in address}
            # A view may put writing aside and bring it back, as Train does with each corpus.
            written = {n: v for n, v in self.written.items() if boxes.get(n, v) == v}
            written |= {n: v for n, v in self.ever.items() if boxes.get(n) == v} | new
            self.popover = shown.open
            opened = shown.open and self.drawn.popovers.get(shown.open)
            self.drawn = fresh(self.lab, written | address, opened, shown.folds)
            faults = shown.differences(self.drawn) + [
                f"{key} was set to {values[0]!r} and shows {shown.controls[key]!r}"
                for key, values in (holds or {}).items()
                if shown.controls.get(key, values[0]) not in values
            ]
            faults += [words for words in shown.words if words.startswith(WARNINGS)]
            if not faults:
                self.written, self.ever = written, self.ever | new
                return
        raise AssertionError("\n".join([f"After {what}, at {self.page.url}", *faults]))

    def open(self, popover):
        """None closes the one that is open."""
        if popover == self.popover or popover not in (None, *self.drawn.popovers):
            return
        for key in filter(None, (self.popover, popover)):
            self.page.locator(f'.st-key-{key} [data-testid="stPopoverButton"]').first.click()
            self.agree(f"pressing {key}")

    def put(self, key, value):
        """As a user would. Returns what Share would add for it."""
        kind, _ = self.drawn.widgets[key]
        control, now = self.page.locator(f".st-key-{key}"), self.drawn.controls[key]
        field = control.locator("input, textarea").last
        if kind == "slider":
            field.press("ArrowRight" if value > now else "ArrowLeft")
        elif kind == "checkbox":
            field.press("Space")
        elif kind == "radio":
            control.locator("input").nth(value[0]).press("Space")
        elif kind == "button_group":
            (index, *_) = [i for i in value if i not in now] or [i for i in now if i not in value]
            control.locator("button[data-variant]").nth(index).press("Space")
        elif kind == "multiselect" and len(value) < len(now):
            control.get_by_role("button", name=f"Remove {now[-1]}", exact=True).click()
        elif kind in ("selectbox", "multiselect"):
            option = value if kind == "selectbox" else value[-1]
            field.click()
            field.fill(option)
            self.page.get_by_role("option", name=option, exact=True).click()
            field.press("Escape") if kind == "multiselect" else field.blur()
        else:
            field.fill(f"{value:.12g}" if isinstance(value, float) else value or "")
            field.press("Control+Enter" if kind == "text_area" else "Enter")
        if (kind, parameter(key)) == ("radio", "tokenizer"):
            return {"tokenizer": list(TOKENIZERS)[value[0]]}
        return {parameter(key): value} if kind.startswith("text") else {}

    def change(self, key):
        before, others, popover = self.drawn.controls[key], self.drawn.controls, self.popover
        after = another(*self.drawn.widgets[key], before)
        self.agree(f"setting {key} to {after!r}", {key: [after]}, self.put(key, after))
        self.changed.append(parameter(key))
        return Change(key, popover, before, after, others)

    def click_a_token(self):
        for key, figure in self.drawn.figures.items():
            chips = [c for block in figure.get("blocks", ()) for r in block for c in r["chips"]]
            picks = [chip.get("pick") for chip in chips if "pick" in chip or "sees" in chip]
            if figure.get("chosen") is not None and key.startswith("-"):
                free = [i for i, pick in enumerate(picks) if pick not in (None, *figure["chosen"])]
                if free:
                    before = self.page.url
                    self.page.locator(f".st-key-{key} button.chip").nth(free[0]).click()
                    self.page.wait_for_url(lambda url, before=before: url != before)
                    self.agree(f"a click on a token of {key}")
                    self.changed.append("a token")
                    return

    def change_all(self, shared):
        """From the last to the first, so that each meets the choices that depend on it.

        `shared` says whether to include Tokenizer, which is the same in every view.
        """
        done = set(LEFT_ALONE)
        view, changes = self.lab.address().get("view"), []
        folded = {parameter(key) for key in self.drawn.folded}
        for label in filter(None, set(self.drawn.folded.values())):
            self.page.locator("summary").get_by_text(label, exact=True).click()
            self.agree(f"unfolding {label}")
        self.click_a_token()
        popovers = [key for key in self.drawn.popovers if shared or not key.endswith("options")]
        for popover in [*popovers, None]:
            self.open(None)
            outside = set(self.drawn.controls) if popover else set()
            self.open(popover)
            while keys := [
                key
                for key, (_, widget) in self.drawn.widgets.items()
                if parameter(key) not in done and key not in outside and can_change(widget)
            ]:
                done.add(parameter(keys[-1]))
                changes.append(self.change(keys[-1]))
                if self.lab.address().get("view") != view:  # it leads to another view
                    changes.pop()
                    self.page.go_back()
                    self.agree("going back")
        assert folded <= done, "out of the test's reach"
        return changes

    def put_back(self, changes):
        """Last first. Those that the page shows as they were left go in one round trip."""
        while changes:
            popover, together = changes[-1].popover, []
            self.open(popover)
            while changes and changes[-1].popover == popover:
                last = changes[-1]
                if self.drawn.controls.get(last.key) == last.after:
                    together.append(last)
                elif together and last.key not in self.drawn.controls:
                    break  # it will return with the answer
                changes.pop()
            if together:
                self._at_once(together)
        self.open(None)

    def _at_once(self, changes):
        typed = {}
        with self.lab.one_round_trip(delay=300, quiet=30):
            for change in changes:
                typed |= self.put(change.key, change.before)
        # One that a later one resets shows what it had at first.
        first = changes[-1].others
        holds = {c.key: [c.before, first.get(c.key, c.before)] for c in changes}
        self.together = max(self.together, len(changes))
        self.agree(f"putting back {', '.join(holds)} at once", holds, typed)

    def through_every_view(self):
        for index, view in enumerate(views(self.name)):
            if index:
                self.open_tab(view)
            self.put_back(self.change_all(shared=index == 0))

    def open_tab(self, view):
        if "text" in self.written:
            example = self.page.locator(f".st-key--{self.name}-example button")
            if example.count():
                example.click()
                del self.written["text"], self.ever["text"]
                self.agree("bringing the example back")
        if self.lab.address().get("view") != view:
            self.lab.open_view(CATALOGUE.text(views(self.name)[view].title, "en"))
            self.agree(f"opening {view}")
            assert self.lab.address()["view"] == view


def can_change(widget):
    return not widget.disabled and len(getattr(widget, "options", ())) != 1


def another(kind, widget, value):
    """A value next to this one."""
    if kind in ("slider", "number_input"):
        value = widget.min if value is None else value
        step = widget.step if value + widget.step <= widget.max else -widget.step
        return round(value + step, 9)
    if kind == "checkbox":
        return not value
    if kind.startswith("text"):
        if re.fullmatch(r"[\d,]+", value):
            return ",".join(reversed(value.split(",")))
        return SENTENCES if kind == "text_area" else "owl"
    options = list(widget.options)
    if kind == "selectbox":
        return options[(options.index(value) + 1) % len(options)]
    if kind == "multiselect":
        return (
            value[:-1] if len(value) > 1 else [*value, next(o for o in options if o not in value)]
        )
    if len(value) > 1:
        return value[:-1]
    return [(value[0] + 1) % len(options)] if value else [0]


@pytest.mark.parametrize("page", PAGES)
def test_control_address_and_picture_agree_in_every_view(lab, page, record_property):
    tour = Tour(lab, link(page))
    tour.through_every_view()
    lab.click("中文")
    tour.agree("changing the language")
    assert tour.drawn.frame["language"] == "zh"
    record_property("changed", len(tour.changed))
    assert tour.changed


def test_they_agree_once_there_is_a_trained_model(lab, record_property):
    tour = Tour(lab, "/train?layers=1&width=32&batch=2&evaluations=3&steps=30")
    lab.page.get_by_role("button", name=re.compile("(^| )Train$")).click()
    expect(lab.page.get_by_role("button", name="Train longer")).to_be_enabled(timeout=300_000)
    tour.agree("training")
    for view in ("use", "finetune", "learn"):
        tour.open_tab(view)
        tour.put_back(tour.change_all(shared=False))
    record_property("changed", len(tour.changed))
    assert "watch" in tour.changed


@pytest.mark.parametrize("address", FURTHER)
def test_they_agree_further_in(lab, address, record_property):
    tour = Tour(lab, address)
    changes = tour.change_all(shared=False)
    if parameter(changes[-1].key) == "experiment":  # another one hides the rest behind a guess
        changes.pop()
        lab.page.go_back()
        tour.agree("going back")
    tour.put_back(changes)
    record_property("changed", len(tour.changed))
    assert tour.together > 1, tour.changed


def test_the_check_can_fail(lab):
    Tour(lab, "/masks")
    lab.page.evaluate("history.replaceState({}, '', '?prefix=2')")
    found = on_screen(lab.page).differences(fresh(lab, lab.address()))
    assert [re.split(r"\W+", fault)[2] for fault in found[:2]] == ["prefix", "picture"]
    assert found[-1].startswith("words")
