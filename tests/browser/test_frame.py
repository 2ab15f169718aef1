"""A page's tabs and tools, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import PHONE, serious_findings

pytestmark = pytest.mark.browser

PATIENCE = {"timeout": 60_000}


def tab(lab, title):
    return lab.page.get_by_role("navigation", name="View").get_by_role("link", name=title)


def test_a_tab_lights_before_the_server_answers_and_back_returns_from_it(lab):
    lab.open("/masks")
    with lab.one_round_trip():
        tab(lab, "Cost by length").click()
        assert tab(lab, "Cost by length").get_attribute("aria-current") == "page"
    assert lab.address() == {"view": "cost"}
    lab.page.go_back()
    lab.settle()
    assert tab(lab, "Side by side").get_attribute("aria-current") == "page"
    lab.click("Present")  # repeats the press on the tab, which must not count again
    assert lab.address() == {"display": "presenter"}


def test_a_tab_keeps_the_keyboards_focus_and_is_a_real_link(lab):
    lab.open("/masks")
    tab(lab, "Reach by layer").press("Enter")
    lab.settle()
    expect(tab(lab, "Reach by layer")).to_be_focused()
    lab.open(tab(lab, "Cost by length").evaluate("link => link.href"))
    assert tab(lab, "Cost by length").get_attribute("aria-current") == "page"


@pytest.mark.parametrize("dark", [False, True])
def test_the_menu_of_further_views_fits_a_phone_and_its_choice_gets_a_tab_in_sight(lab, dark):
    lab.open("/predict", *PHONE, dark=dark)
    lab.page.get_by_role("button", name="More views").click()
    menu = lab.page.locator(".ptm-menu")
    expect(menu).to_be_in_viewport(ratio=1)
    assert not serious_findings(lab.page)
    title = menu.locator("strong").last.inner_text()
    menu.get_by_role("link").last.click()
    lab.settle()
    expect(menu).to_be_hidden()
    expect(tab(lab, title)).to_be_in_viewport(ratio=0.95)


def test_search_opens_by_key_and_leads_to_a_view_on_this_page_or_another(lab):
    def seek(query, title):
        lab.page.keyboard.press("/")
        expect(lab.page.get_by_role("textbox", name="Search")).to_be_focused(**PATIENCE)
        lab.page.keyboard.insert_text(query)
        lab.page.locator(".st-key-ptm-search").get_by_role("link", name=title).first.click()
        lab.settle()
        expect(lab.page.locator(".st-key-ptm-search")).to_be_hidden()

    lab.open("/masks?lang=en")
    for _ in range(2):  # the second time, that view is open already
        seek("双流", "Masks › XLNet")
        assert lab.address() == {"view": "xlnet", "lang": "en"}
    seek("albert", "ALBERT")
    assert lab.address() == {"view": "card", "model": "albert", "lang": "en"}


@pytest.mark.parametrize("tool", ["Search", "Share"])
def test_a_dialog_can_be_read_in_the_dark(lab, tool):
    lab.open("/masks", dark=True)
    lab.click(tool)
    colour = "caption => getComputedStyle(caption).color"
    inside, outside = (
        lab.page.get_by_test_id(place).locator(".ptm-caption").first.evaluate(colour)
        for place in ("stDialog", "stMain")
    )
    assert inside == outside


def test_share_stays_closed_once_it_is_closed_and_opens_again_on_the_new_draw(lab):
    lab.open("/objectives?seed=3")
    for seed in (3, 4):
        lab.click("Share")
        expect(lab.page.get_by_role("dialog").locator("code").first).to_contain_text(f"seed={seed}")
        lab.page.keyboard.press("Escape")
        lab.settle()
        lab.click("Re-roll")
        expect(lab.page.get_by_role("dialog")).to_be_hidden()


def test_arrow_keys_leave_the_view_behind_a_dialog_alone(lab):
    lab.open("/masks?view=reach")
    lab.click("Share")
    lab.page.keyboard.press("ArrowRight")
    lab.settle()
    assert lab.address() == {"view": "reach"}
