"""What /train keeps: each result names its settings, and none is doubled or lost by a slip."""

import gc
import json
import weakref

import numpy as np
import pytest

from app import axes, runs
from app.views.train.material import _training_text, built_in
from ptm_core.serving import uploads
from ptm_core.training import restore
from tests.pages import captions, checked, figures, notes, widget
from tests.studio.test_page import SMALL, go, own, press, rest, stories, upload

pytestmark = pytest.mark.usefixtures("in_threads")


def made_with(app):
    (said,) = (each for each in (*captions(app), *notes(app)) if each.startswith("Made with"))
    return said


def axis(app, chart, name):
    return json.loads(app.get("plotly_chart")[chart].proto.spec)["layout"][name]


@pytest.fixture
def brief_tuning(monkeypatch):
    monkeypatch.setattr("ptm_core.training.finetuning.loop.HELD_OUT", 8)
    return f"/train?view=finetune&{SMALL}&tune-steps=2&tune-evaluations=1"


def test_a_run_names_its_settings_and_the_controls_that_have_moved(open_page):
    app = press(open_page(f"/train?{SMALL}&rate=0.3"), "train")
    assert "Recipe: BERT · Text: English stories · Steps: 6" in made_with(app)
    assert "controls" not in made_with(press(app, "longer"))
    assert "Steps: 12" in made_with(app)
    del app.query_params["rate"]
    made, now = made_with(go(app, layers="3")).split("The controls now say")
    assert ": 0.3" in made and "Layers: 2" in made
    assert ": 0.15" in now and "Layers: 3" in now and "Steps" not in now
    assert "now say Recipe: ALBERT. Press “Train”" in made_with(go(app, recipe="albert"))
    assert axis(app, 1, "yaxis")["range"] == [0, 1]


def test_a_number_typed_without_enter_counts_in_the_job_that_is_started(open_page, monkeypatch):
    def type_and_press(name, value, button):
        widget(app, "number_input", name).set_value(value)
        assert "controls" not in made_with(press(app, button))
        return made_with(app)

    monkeypatch.setattr("ptm_core.training.finetuning.loop.HELD_OUT", 8)
    app = open_page(f"/train?{SMALL}&tune-steps=2&tune-evaluations=1")
    assert "Steps: 3" in type_and_press("steps", 3, "train")
    go(app, view="finetune")
    assert "Labelled examples: 16" in type_and_press("examples", 16, "finetune")
    races = []
    monkeypatch.setattr("app.views.train.racing._begin", races.append)
    widget(go(app, view="race"), "number_input", "budget").set_value(12)
    press(app, "race")
    assert [racers[0].yardstick.steps for racers in races] == [12]


def test_another_paste_is_another_text(open_page):
    app = open_page(f"/train?corpus=own&{SMALL}")
    widget(app, "text_area", "paste").set_value("\n\n".join(stories()))
    assert "controls" not in made_with(press(checked(app.run()), "train"))
    widget(app, "text_area", "paste").set_value("\n\n".join(stories(30)))
    assert "now say Text: pasted.txt" in made_with(checked(app.run()))


def test_real_text_gets_its_own_set_up_unless_that_is_turned_off(open_page, in_threads):
    app = open_page("/train?corpus=own")
    widget(app, "text_area", "paste").set_value("\n\n".join(stories()))
    assert widget(checked(app.run()), "number_input", "steps").value < 200  # so small a text
    widget(app, "number_input", "steps").set_value(1)
    press(checked(app.run()), "train")
    widget(app, "toggle", "real").set_value(False)
    runs = own(in_threads, press(checked(app.run()), "train"))
    assert [run.value.settings.network.positions for run in runs] == ["rotary", "learned"]
    assert figures(app)["runs"]["cells"][0][0].endswith("Real-text set-up · Steps: 1")
    assert not open_page("/train").toggle
    assert not notes(open_page("/train?corpus=speeches&objective=gpt"), "error")


def test_the_vocabulary_control_shows_the_size_in_use(open_page, in_threads):
    def control():
        app.session_state["/train/group/task"] = True
        return widget(checked(app.run()), "number_input", "vocab")

    characters = np.random.default_rng(0).integers(0x4E00, 0x4E00 + 1500, (150, 5, 16))
    documents = ("".join("".join(map(chr, s)) + "。" for s in each) for each in characters)
    app = upload(open_page(f"/train?corpus=own&{SMALL}"), "zh.txt", "\n\n".join(documents).encode())
    assert control().value is None
    (run,) = own(in_threads, press(app, "train"))
    size = restore(run.value).tokenizer.size
    assert control().value == size > 1500
    assert f"Tokens in the vocabulary: {size:,}" in made_with(app)
    assert "controls" not in made_with(app) and not any("[UNK]" in note for note in notes(app))

    control().set_value(1024)
    assert control().value == 1024
    assert "now say Vocabulary size: 1024. Press" in made_with(app)
    press(app, "train")
    assert "Tokens in the vocabulary: 1,024" in made_with(app)
    assert any("are read as [UNK]" in note for note in notes(app))
    guessed = [
        token
        for slot in own(in_threads, app)[-1].value.history.points[-1].guesses
        for token, _ in slot
    ]
    assert guessed and "[UNK]" not in guessed
    control().set_value(None)
    assert control().value == size and "vocab" not in app.query_params


def test_few_shot_results_name_the_step_that_they_were_measured_at(open_page):
    app = press(open_page(f"/train?recipe=gpt3&{SMALL}"), "train")
    assert "few-shot" in figures(app)
    assert any("#1 GPT-3" in e.proto.body and "at step 6" in e.proto.body for e in app.get("html"))


def test_a_double_click_makes_one_run_and_a_later_click_another(open_page, in_threads, monkeypatch):
    monkeypatch.setattr(runs, "DOUBLE_CLICK_SECONDS", 3600)
    app = press(press(open_page(f"/train?{SMALL}"), "train"), "train")
    assert len(own(in_threads, app)) == 1
    assert len(own(in_threads, press(go(app, seed="1"), "train"))) == 2
    monkeypatch.setattr(runs, "DOUBLE_CLICK_SECONDS", 0)
    assert len(own(in_threads, press(app, "train"))) == 3


def test_deleting_is_undone_with_the_number_the_weights_and_the_fine_tunings(
    open_page, in_threads, brief_tuning
):
    app = press(press(open_page(brief_tuning), "train-now"), "finetune")
    scores, (first,) = figures(app)["scores"], own(in_threads, app)
    press(go(app, view="learn", seed="1"), "train")
    keys = [
        widget(app, "button", "remove").key,
        widget(press(app, "remove"), "button", "remove").key,
    ]
    assert keys[0] != keys[1]  # so that a late second click finds no button
    press(app, "remove")
    assert not own(in_threads, app) and not own(in_threads, app, "finetuning")
    assert notes(app)[0].startswith("Deleted #1 BERT")
    press(app, "undo")
    (back,) = own(in_threads, app)
    assert (back.label, back.value, back.status) == ("1", first.value, "finished")
    assert figures(go(app, view="finetune"))["scores"] == scores
    press(go(app, view="learn"), "undo")
    assert [row[0][:2] for row in figures(app)["runs"]["cells"]] == ["#1", "#2"]
    assert not any("Deleted" in note for note in notes(app))


def test_deleting_makes_room_for_another_run(open_page, in_threads):
    in_threads.limits = in_threads.limits.configured({"runs": 1})
    app = press(press(open_page(f"/train?{SMALL}"), "train"), "remove")
    (run,) = own(in_threads, press(go(app, seed="1"), "train"))
    assert run.value.settings.seed == 1


def test_deleted_runs_leave_memory_while_their_tab_stays_open(open_page, in_threads, brief_tuning):
    """Streamlit keeps the callback of every widget that a session has ever drawn."""
    app, states = open_page(brief_tuning), []
    for seed in "0123":
        press(go(app, view="learn", seed=seed), "train")
        states.append(weakref.ref(own(in_threads, app)[-1].value))
        press(go(app, view="finetune"), "finetune")
        go(app, view="use")
        if seed != "0":  # the first stays, to be overlaid
            press(go(app, view="learn"), "remove")
    gc.collect()
    assert [state() is not None for state in states] == [True, False, False, True]  # the last: Undo


def test_a_sentence_belongs_to_its_view_and_its_text(open_page, in_threads):
    def box():
        return widget(app, "text_input", "watch")

    app = open_page(f"/train?corpus=stories-zh&{SMALL}")
    box().set_value("陶匠先挑好了釉[MASK]。")
    press(checked(app.run()), "train")
    go(app, view="use")
    box().set_value("商人买了一把[MASK]。")
    go(rest(app), view="learn", corpus="stories-en")
    watched = [run.value.watch for run in own(in_threads, press(app, "train"))]
    assert watched == ["陶匠先挑好了釉[MASK]。", built_in("stories-en").blanked]
    go(app, corpus="stories-zh")
    assert box().value == watched[0]
    go(app, corpus="stories-en", watch="The [MASK] came.")  # a link
    assert box().value == "The [MASK] came."
    go(app, corpus="stories-zh")
    assert box().value == watched[0]


@pytest.mark.parametrize(
    ("recipe", "sentence", "reason"),
    [
        ("bert", "Tom missed the [MASK].", "which lack"),
        ("electra", "妈妈先把米洗[MASK]。", "reads only English"),
        ("gpt2", "Tom missed the [MASK].", "which lack"),
        ("t5-prefix", "Tom missed the bus.", "which lack"),  # it writes, but fills no blank
    ],
)
def test_a_run_gives_no_guess_and_no_accuracy_on_what_it_cannot_read(
    open_page, recipe, sentence, reason
):
    def answers():
        return figures(app).keys() & {"guesses", "written"}

    choice = "t5&objective=t5-prefix" if recipe == "t5-prefix" else recipe
    app = open_page(f"/train?recipe={choice}&{SMALL}")
    widget(app, "text_input", "watch").set_value(sentence)
    press(app, "train")
    for view in ("learn", "use"):
        (why,) = notes(go(app, view=view), "warning")
        assert reason in why and not answers()
    assert not any("accuracy" in element.proto.body for element in app.get("html"))
    press(app, "readable")
    assert answers() and not notes(app, "warning")


@pytest.mark.parametrize("corpus", ["stories-en", "stories-zh", "speeches"])
def test_a_run_can_read_its_texts_own_sentence(open_page, corpus):
    app = press(open_page(f"/train?view=use&corpus={corpus}&{SMALL}"), "train-now")
    assert "guesses" in figures(app) and not notes(app, "warning")


def test_a_fine_tuning_stays_under_changed_controls_and_names_its_own(open_page, brief_tuning):
    app = press(press(open_page(brief_tuning), "train-now"), "finetune")
    scores = figures(app)["scores"]
    assert "Run: #1 BERT · Pretraining steps: 6 · Task: Find the answer" in made_with(app)
    assert "controls" not in made_with(app)
    assert axis(app, 0, "yaxis")["range"] == [0, 1]
    assert "now say Method: Static embeddings." in made_with(go(app, method="static"))
    made, now = made_with(go(app, method="finetuned", examples="16")).split("now say")
    assert "Labelled examples: 200" in made and "Labelled examples: 16." in now
    assert figures(app)["scores"] == scores


def test_a_table_of_531_rows_is_used_whole_or_the_rest_is_named(open_page, brief_tuning):
    rows = [f"The baker sold {k} pies,{('few', 'many')[k > 250]}" for k in range(531)]
    app = press(open_page(f"{brief_tuning}&task=own"), "train-now")
    press(upload(app, "l.csv", "\n".join(["text,label", *rows]).encode()), "finetune")
    assert any(caption.startswith("425 labelled examples") for caption in captions(app))
    press(go(app, examples="200"), "finetune")
    assert any("Only 200 of the 425" in note for note in notes(app))


@pytest.mark.parametrize(
    "values", [[], [0, 0], [1, 1], [0.5], [0.001, 0.004], [0.995, 1], [0.02, 0.97], [0.61, 0.64]]
)
def test_an_accuracy_axis_holds_its_values_within_0_and_100_with_distinct_ticks(values):
    made = axes.share(values)
    low, high = made["range"]
    assert 0 <= low < high <= 1
    assert all(low <= value <= high for value in values)
    ticks = [
        f"{low + k * made['dtick']:.0%}" for k in range(round((high - low) / made["dtick"]) + 1)
    ]
    assert 2 <= len(ticks) == len(set(ticks)) <= 9


def test_the_watched_sentence_hides_a_whole_word_of_the_texts_own_language():
    def blanked(line):
        given = uploads.Upload("own.txt", "\n\n".join(line.format(n) for n in range(200)))
        return _training_text(uploads.read_upload(given).result).blanked

    line = "Lesson {}. 今天我们在课堂上学习 Python。老师讲得很清楚。大家都听懂了。"
    assert blanked(line) == "今天我们在课堂上学[MASK] Python。"
    line = "Number {:03} is " + "extraordinarily " * 9 + "long. It ends here."
    assert blanked(line).endswith("is " + "extraordinarily " * 5 + "[MASK]")
