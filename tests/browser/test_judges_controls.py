"""Controls on /predict that another control, or the text, puts out of range."""

import pytest

from app.address import link
from tests.support import downloaded

pytestmark = [pytest.mark.browser, pytest.mark.download]


def slider(lab, name):
    return lab.page.get_by_role("slider", name=name).input_value()


@pytest.mark.parametrize(
    ("address", "judge", "layer", "head"),
    [("layer=3&head=1", "distilbert", "3", "1"), ("layer=3&head=12", "t5", "3", "8")],
)
def test_the_sliders_name_the_head_that_is_drawn(lab, address, judge, layer, head):
    downloaded("bert")
    title = downloaded(judge).title.text()
    lab.open(f"/predict?view=attention&judge=bert&{address}")
    lab.choose("Model", title)
    lab.page.wait_for_url(f"**judge={judge}**")
    lab.settle()
    assert lab.figure().get_by_text(f"Layer {layer}, head {head}").count()
    assert (slider(lab, "Layer"), slider(lab, "Head")) == (layer, head)


def test_a_judge_that_cannot_read_the_new_text_is_explained_beside_its_control(lab):
    downloaded("bert-zh")
    title = downloaded("distilbert").title.text()
    lab.open(link("predict", view="attention", judge="distilbert"))
    lab.type_text("猫头鹰在夜里捕食。")
    (remark,) = lab.page.locator(".ptm-note.remark").all_text_contents()
    assert "does not apply here" in remark
    assert title not in remark
    assert not any("address" in note for note in lab.notes())
