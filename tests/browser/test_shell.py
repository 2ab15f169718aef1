"""What every page shares, in a real browser."""

import xml.etree.ElementTree as ET

import pytest
from PIL import Image
from playwright.sync_api import expect

from app.address import link
from tests.browser.test_accessibility import serious_findings

pytestmark = pytest.mark.browser

HOSTILE = '<img src=x onerror=alert(1)> ![a](/b.png) **bold** $x$ </svg> "&lt; [SEP] -> 😀'


def test_text_and_language_follow_the_user_but_stay_out_of_the_address(lab):
    lab.open("/")
    lab.text_box.fill("the owl and the cat")  # a pause is enough; no key applies it
    lab.row(0).get_by_text("cat", exact=True).wait_for()
    lab.click("中文")
    lab.visit("注意力掩码")
    lab.figure("left").wait_for()
    lab.settle()
    assert lab.text_box.input_value() == "the owl and the cat"
    assert lab.address() == {"lang": "zh"}
    assert lab.page.locator("html").get_attribute("lang") == "zh-Hans"


def test_a_shared_link_restores_the_view_in_either_language(lab):
    lab.open("/?view=units&visitor=secret")
    lab.type_text("南京市长江大桥很长。")
    lab.click("Tokenizer")
    lab.page.get_by_label("Words and entities").fill("[南京 市长] 江 大桥 很 长 。")
    lab.click("Apply")
    lab.page.keyboard.press("Escape")
    lab.row(0).nth(3).click()
    lab.settle()
    lab.click("Re-roll")
    seen = [lab.chips(row=row) for row in range(8)]
    assert lab.figure().locator('[data-row="5"] .scored').count() == 4
    lab.click("Share")
    address = lab.page.locator("code").filter(visible=True).first.inner_text()
    assert "secret" not in address
    lab.open(address.replace("lang=en", "lang=zh"))
    assert [lab.chips(row=row) for row in range(8)] == seen
    assert lab.page.get_by_role("button", name="重新抽样").is_visible()


def test_hostile_text_stays_text_on_the_page_and_in_files(lab):
    lab.open(link("home", text=HOSTILE, view="seq2seq", chosen=range(30), rows=HOSTILE))
    assert lab.text_box.input_value() == HOSTILE
    assert lab.chips()[0] == "<"
    assert lab.figure().locator(".under").filter(has_text="<img src=x onerror=alert(1)>").count()
    markup = '[data-testid="stMain"] :is(img, strong, .katex):not(.st-key-ptm-door *)'
    assert lab.page.locator(markup).count() == 0
    picture = ET.parse(lab.download("figure", "SVG")).getroot()
    tags = {element.tag.partition("}")[2] for element in picture.iter()}
    assert tags <= {"svg", "title", "g", "rect", "line", "text"}
    assert "<img src=x onerror=alert(1)>" in "".join(picture.itertext())


def test_a_text_that_is_too_long_is_refused_and_kept(lab):
    lab.open("/masks")
    lab.type_text("字" * 20_001)
    assert "20,001" in lab.notes()[0]
    assert len(lab.text_box.input_value()) == 20_001
    lab.click("Example")
    assert lab.figure("left").is_visible()


def test_figures_download_with_chinese_legend_and_seed(lab):
    lab.open("/?lang=zh&seed=7")
    picture = ET.parse(lab.download("figure", "SVG")).getroot()
    assert {"哈", "随机种子 7", "在此计算损失"} <= set(picture.itertext())
    with Image.open(lab.download("figure", "PNG")) as image:
        assert image.format == "PNG"
        assert image.width == 3 * int(picture.get("width"))
        assert (255, 217, 128) in {colour for _, colour in image.convert("RGB").getcolors(10**6)}


def test_presenting_enlarges_keeps_the_controls_steps_by_key_and_lasts_across_pages(lab):
    lab.open("/masks?view=reach")
    lab.click("Present")
    assert lab.page.evaluate("parseFloat(getComputedStyle(document.documentElement).fontSize)") > 18
    assert lab.text_box.is_visible()
    lab.page.keyboard.press("ArrowRight")
    lab.figure("left").get_by_text("after layer 2").first.wait_for()
    lab.page.get_by_role("link", name="Home").first.click()
    lab.figure().wait_for()
    assert lab.address() == {"display": "presenter"}


def test_the_bare_view_is_the_picture_alone(lab):
    lab.open("/masks?display=bare")
    assert lab.figure("left").bounding_box()["y"] < 60
    assert lab.page.get_by_role("link", name="Home").filter(visible=True).count() == 0


@pytest.mark.parametrize(
    ("address", "width", "dark"),
    [("/", 390, True), ("/?view=seq2seq&lang=zh", 1920, False), ("/masks?view=xlnet", 1366, True)],
)
def test_pages_fit_the_width_and_pass_axe(lab, address, width, dark):
    lab.open(address, width=width, dark=dark)
    overflowing = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth + 1).length"
    assert lab.page.locator('[data-testid="stMain"], .stage').evaluate_all(overflowing) == 0
    assert not serious_findings(lab.page)


def test_what_changed_moves_unless_motion_is_reduced(lab):
    moving = "(chips) => chips.filter((c) => getComputedStyle(c).animationName != 'none').length"
    lab.open("/?rows=bert&chosen=0")
    chips = lab.figure().locator(".chip")
    assert chips.evaluate_all(moving) == 0
    lab.row(0).nth(4).click()
    expect(lab.figure().locator(".chip.changed")).to_have_count(1, timeout=60_000)
    lab.settle()
    assert chips.evaluate_all(moving) == 1
    lab.page.emulate_media(reduced_motion="reduce")
    assert chips.evaluate_all(moving) == 0
