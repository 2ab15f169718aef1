"""The table of experiments, the verdict rule and the records."""

import json
import subprocess
import sys
from dataclasses import replace
from statistics import fmean

import pytest

from ptm_core.experiments import EXPERIMENTS, Claim, recorded, run_experiment
from ptm_core.experiments.design import arm_title, metric_title
from ptm_core.experiments.results import RECORDS, stale
from ptm_core.experiments.verdict import judge
from ptm_core.messages import CORE
from ptm_core.training import step_flops

every = pytest.mark.parametrize("name", EXPERIMENTS)


@pytest.mark.parametrize(
    ("metric", "better", "worse", "verdict"),
    [
        ("qa", [0.7, 0.8, 0.9], [0.4, 0.5, 0.6], "reproduced"),  # 3.7 standard errors
        ("qa", [0.7, 0.8, 0.9], [0.48, 0.58, 0.68], "within-noise"),  # 2.7
        ("qa", [0.4, 0.5, 0.6], [0.7, 0.8, 0.9], "reversed"),
        ("perplexity", [4, 5, 6], [7, 8, 9], "reproduced"),
        ("perplexity", [7, 8, 9], [4, 5, 6], "reversed"),
        ("qa", [1, 1, 1], [1, 1, 1], "within-noise"),
        ("qa", [1.0], [0.0], "within-noise"),
    ],
)
def test_the_rule(metric, better, worse, verdict):
    arms = {"a": {metric: better}, "b": {metric: worse}}
    assert judge(Claim(metric, "a", "b"), arms).verdict == verdict


@every
def test_everything_shown_has_words(name):
    experiment = EXPERIMENTS[name]
    rows = [row for table in experiment.tables for row in table.rows]
    words = [
        *map(experiment.words, ("title", "question", "claim", "setup", "scale")),
        *map(arm_title, [*(arm.name for arm in experiment.arms), *rows]),
        *map(metric_title, experiment.shown),
    ]
    assert [each.key for each in words if each.key not in CORE] == []
    assert {claim.metric for claim in experiment.claims} <= set(experiment.shown)


@every
def test_no_two_arms_are_the_same(name):
    arms = EXPERIMENTS[name].arms
    assert len({(arm.settings(), arm.measures) for arm in arms}) == len(arms)


@every
def test_the_shipped_record_is_of_todays_settings(name):
    record, remedy = recorded(name), f"run: ptm-lab experiment {name} --record"
    assert record, remedy
    assert stale(record) == [], remedy
    assert record.seeds == [0, 1, 2]
    assert len(record.findings) == len(record.experiment.claims)
    assert record.to_json() == json.loads((RECORDS / f"{name}.json").read_text(encoding="utf-8"))


def test_a_changed_arm_or_corpus_makes_a_record_stale():
    record = recorded("leak")
    first, second = record.experiment.arms
    longer = replace(second, changes={**second.changes, "dropout": 0.1})
    changed = replace(record, experiment=replace(record.experiment, arms=(first, longer)))
    assert stale(changed) == ["leaking"]
    assert stale(replace(record, fingerprint="0")) == ["corpus"]


def test_a_short_arm_comes_out_as_recorded():
    """Catches a change of code, which settings do not show. Other processors round otherwise."""
    whole = EXPERIMENTS["more-training"]
    (arm,) = (arm for arm in whole.arms if arm.name == "fewer-steps")
    again = run_experiment(replace(whole, arms=(arm,)), seeds=1).arms[arm.name]
    kept = recorded(whole.name).arms[arm.name]
    assert again["tokens"][0] == kept["tokens"][0]
    assert again["perplexity"][0] == pytest.approx(kept["perplexity"][0], rel=0.03)
    assert again["downstream"][0] == pytest.approx(kept["downstream"][0], abs=0.05)


def test_the_shipped_record_says_that_nsp_does_not_teach_order_and_sop_does():
    """Reads the record alone, and trains nothing."""
    arms = recorded("nsp-vs-sop").arms
    assert list(arms) == ["none", "nsp", "sop"]
    assert fmean(arms["nsp"]["nsp_accuracy"]) >= 0.85
    assert fmean(arms["nsp"]["sop_accuracy"]) <= 0.58
    assert fmean(arms["sop"]["sop_accuracy"]) >= 0.85
    assert fmean(arms["sop"]["nsp_accuracy"]) >= 0.62


def test_electra_and_mlm_get_equal_compute_as_counted_today_and_in_the_record():
    mlm, rtd, _ = (arm.settings() for arm in EXPERIMENTS["rtd-efficiency"].arms)
    budget, arms = mlm.steps * step_flops(mlm) / 1e9, recorded("rtd-efficiency").arms
    spent = [
        rtd.steps * step_flops(rtd) / 1e9,
        *arms["rtd"]["gigaflops"],
        *arms["mlm"]["gigaflops"],
    ]
    assert spent == pytest.approx([budget] * 7, rel=0.03)


def test_the_docs_give_each_recorded_verdict(request):
    page = (request.config.rootpath / "docs" / "experiments.md").read_text(encoding="utf-8")
    for name in EXPERIMENTS:
        (row,) = (line for line in page.splitlines() if line.startswith(f"| `{name}` |"))
        assert f"| {recorded(name).findings[0].title} |" in row


def test_the_table_and_the_records_load_no_torch():
    code = (
        "import sys; from ptm_core.experiments import recorded; recorded('leak');"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("metric", "better", "worse", "english", "chinese"),
    [
        ("tagging", 0.5, 0.531, "Trails by 3.1 points;", "落后 3.1 个百分点，"),
        ("tagging", 0.531, 0.5, "Leads by 3.1 points;", "领先 3.1 个百分点，"),
        ("perplexity", 2.33, 2.0, "Trails by 0.33;", "落后 0.33，"),
        ("perplexity", 2.0, 2.33, "Leads by 0.33;", "领先 0.33，"),
        ("perplexity", 2.001, 2.0, "The two are level;", "两组持平，"),
    ],
)
def test_a_gap_is_never_a_negative_lead(metric, better, worse, english, chinese):
    arms = {"a": {metric: [better] * 2}, "b": {metric: [worse] * 2}}
    reason = judge(Claim(metric, "a", "b"), arms).reason
    assert reason.text("en").startswith(english)
    assert reason.text("zh").startswith(chinese)
