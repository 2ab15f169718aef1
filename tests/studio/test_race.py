from dataclasses import replace

import pytest

from ptm_core.corpora import load_corpus, read_corpus
from ptm_core.errors import LabError
from ptm_core.pretrained import JUDGES
from ptm_core.recipes import configure
from ptm_core.training import advance, race, source_of, start
from ptm_core.training.runs.probe import Probed, probe

SMALL = {"budget": 12, "width": 16, "layers": 1}


@pytest.fixture(autouse=True)
def two_laps(monkeypatch):
    monkeypatch.setattr(race, "LAPS", 2)


def test_all_spend_the_same_budget_with_generator_and_teacher_counted(few_stories):
    racers = race.race(["mlm", "rtd", "distilbert", "gpt2"], few_stories, **SMALL)
    steps = {racer.name: racer.state.step for racer in racers}
    assert steps["mlm"] == 12 > max(steps["rtd"], steps["distilbert"])
    for racer in racers:
        assert racer.laps[-1].spent == pytest.approx(1, abs=0.15)
        assert (racer.budget, racer.state.corpus) == (racers[0].budget, few_stories)
        assert racer.state.settings.network.width == 16
        assert racer.laps[-1].probe.count == racers[0].laps[-1].probe.count


def test_slicing_changes_nothing_and_a_racer_is_an_ordinary_run(few_stories):
    whole = sliced = race.line_up(corpus=few_stories, **SMALL)[1]
    while not whole.finished:
        whole = race.advance(whole)
    while not sliced.finished:
        sliced = race.advance(sliced, 0)
    assert sliced.laps == whole.laps
    assert advance(start(whole.state.settings, few_stories)).weights == sliced.state.weights


@pytest.mark.parametrize("names", [["mlm"], ["mlm", "mlm"], [*race.OBJECTIVES, "t5"], ["mlm", "x"]])
def test_a_bad_line_up_is_refused(names):
    with pytest.raises(LabError):
        race.line_up(names)


def test_a_lead_within_the_noise_shares_a_place():
    def finished(accuracy):
        lap = race.Lap(1.0, Probed("word", accuracy, 0.4, 100))
        return race.Racer("mlm", None, None, None, laps=(lap,))

    assert race.places([finished(p) for p in (0.5, 0.9, 0.88)]) == [3, 1, 1]


def test_the_probe_tells_a_trained_network_from_a_random_one():
    trained = replace(JUDGES["tiny-nsp"].run(), corpus=source_of("stories-en"))
    random = probe(advance(start(trained.settings), 0))
    assert random.accuracy < random.chance + 0.1
    assert probe(trained).accuracy > random.accuracy + 0.15


def test_text_without_labels_is_probed_and_too_little_is_not_ranked():
    stories = [story.text for story in load_corpus("stories-en", size=200).documents.train]
    ample = advance(start(configure("bert", width=16), read_corpus("\n\n".join(stories))), 0)
    assert probe(ample).name == "place"
    scant = race.race(["mlm", "rtd"], read_corpus("\n\n".join(stories[:12])), **SMALL)
    with pytest.raises(LabError, match="too few"):
        race.places(scant)
