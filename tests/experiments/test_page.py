import json
import threading

import pytest

from ptm_core.experiments import EXPERIMENTS, recorded
from tests.pages import captions, checked, figures, notes, widget
from tests.serving.support import settle

pytestmark = pytest.mark.usefixtures("in_threads")


def press(app, label):
    (button,) = (each for each in app.button if each.label == label)
    return checked(button.click().run())


def test_the_result_waits_for_a_prediction(open_page):
    app = open_page("/experiments?experiment=leak")
    assert "Reproduced" not in " ".join(notes(app))
    assert "%" not in figures(app)["seeds"]["csv"]
    assert "You predicted otherwise" in notes(press(app, "No mask"), "success")[0]
    assert any(each.startswith("Recorded") for each in captions(app))
    checked(widget(app, "selectbox", "experiment").select("direction").run())
    assert notes(app)[0].startswith("Predict first")


@pytest.mark.parametrize(("index", "name"), list(enumerate(EXPERIMENTS)))
def test_each_shows_its_record(open_page, index, name):
    language, record = ("en", "zh")[index % 2], recorded(name)
    app = open_page(f"/experiments?experiment={name}&guess=skip&lang={language}")
    claim = record.experiment.claims[0]
    assert notes(app, "error") == []
    assert notes(app)[0].startswith(record.findings[0].title.text(language))
    assert all(
        str(x) in figures(app)["seeds"]["csv"] for x in record.arms[claim.better][claim.metric]
    )
    assert ("paper-1" in figures(app)) == bool(record.experiment.tables)


def test_all_verdicts(open_page):
    assert len(figures(open_page("/experiments?view=verdicts"))["table"]["cells"]) == len(
        EXPERIMENTS
    )


def test_a_new_seed_joins_the_record_and_another_corpus_stands_alone(open_page, shrunk):
    def seeds_shown():
        settle()
        rows = figures(checked(app.run()))["seeds"]["csv"].splitlines()[1:]
        return sorted({row.split(",")[-2] for row in rows})

    shrunk("distillation")
    app = open_page("/experiments?experiment=distillation&guess=skip&seeds=1")
    press(app, "Run it now")
    assert seeds_shown() == ["0", "1", "2", "3"]
    checked(widget(app, "selectbox", "corpus").select("stories-zh").run())
    press(app, "Run it now")
    assert seeds_shown() == ["3"]
    assert "One seed cannot tell" in notes(app)[0]
    press(app, "Back to the record")
    assert seeds_shown() == ["0", "1", "2"]


def test_a_recorded_seed_run_again_shows_its_new_value(open_page, shrunk):
    shrunk("distillation")
    app = open_page("/experiments?experiment=distillation&guess=skip&seed=0&seeds=1")
    press(app, "Run it now")
    settle()
    shown = figures(checked(app.run()))["seeds"]["csv"]
    first, second, _ = recorded("distillation").arms["alone"]["perplexity"]
    assert str(first) not in shown
    assert str(second) in shown
    assert any("not run just now: seeds 1, 2;" in each for each in captions(app))


@pytest.mark.parametrize(("name", "axis"), [("norm-placement", "log"), ("batch-size", None)])
def test_perplexities_far_apart_get_a_log_axis(open_page, name, axis):
    chart = open_page(f"/experiments?experiment={name}&guess=skip").get("plotly_chart")[0]
    assert json.loads(chart.proto.spec)["layout"]["xaxis"].get("type") == axis


def seeds_of(app):
    rows = figures(checked(app.run()))["seeds"]["csv"].splitlines()[1:]
    return sorted({int(row.split(",")[-2]) for row in rows})


def test_seeds_accumulate_outlive_cancel_and_show_every_sample(
    open_page, shrunk, in_threads, monkeypatch
):
    shrunk("leak")
    # Curves of three steps cannot be averaged with the record's.
    monkeypatch.setattr("app.views.experiments.plots.details", lambda *_: None)
    app = open_page("/experiments?experiment=leak&guess=skip")
    for wanted in ([0, 1, 2, 3], [0, 1, 2, 3, 4]):
        press(app, "Run it now")
        settle()
        assert seeds_of(app) == wanted
    samples = figures(app)["written"]["cells"]
    assert [row[1] for row in samples[::2]] == ["0, recorded", "3, run just now", "4, run just now"]
    assert samples[0][2] == recorded("leak").texts["causal"]["written"][0]
    blocked = threading.Event()
    in_threads.executor.submit(blocked.wait)  # so that seed 5 cannot finish
    try:
        assert seeds_of(press(app, "Run it now")) == wanted
        assert seeds_of(press(app, "Cancel")) == wanted
    finally:
        blocked.set()
    assert widget(app, "number_input", "seed").value == 5
    checked(widget(app, "number_input", "seed").set_value(4).run())
    assert widget(app, "button", "run").disabled
    checked(widget(app, "selectbox", "corpus").select("stories-zh").run())
    assert "English stories. The controls now say Corpus: Chinese stories" in notes(app)[-1]


@pytest.mark.parametrize("name", ["t5-objective", "long-context", "forgetting", "model-size"])
def test_accuracy_axes_stay_within_0_and_100(open_page, name):
    charts = open_page(f"/experiments?experiment={name}&guess=skip").get("plotly_chart")
    for chart in charts:
        layout = json.loads(chart.proto.spec)["layout"]
        (axis,) = (layout[k] for k in ("xaxis", "yaxis") if "%" in layout[k].get("tickformat", ""))
        assert 0 <= axis["range"][0] < axis["range"][1] <= 1
