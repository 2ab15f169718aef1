"""One experiment: the question, the student's prediction, and then the result."""

import html

import streamlit as st

from app import controls, draw, runs
from app.address import Address
from app.language import has, say, t
from app.views.experiments import run_now, tables
from ptm_core.experiments import EXPERIMENTS, Experiment, Result, recorded
from ptm_core.experiments.design import arm_title, metric_title
from ptm_core.experiments.measures import Downstream

NEITHER, SKIP = "neither", "skip"


def experiment(at: Address) -> None:
    from app.views.experiments import plots

    titles = {name: say(each.words("title")) for name, each in EXPERIMENTS.items()}
    with controls.bar(at):
        label, resets = t("experimentviews.experiment"), ("guess", "metric", "corpus")
        chosen = EXPERIMENTS[controls.choice(at, "experiment", label, titles, resets=resets)]
        guess = at.choice("guess", ("", *_rivals(chosen), NEITHER, SKIP))
        record = recorded(chosen.name)
        source = run_now.shown_corpus(at, chosen)
        fresh = run_now.result(chosen, source)
        result = run_now.combined(record, fresh)
        metric = _metric(at, chosen, result) if guess else chosen.claims[0].metric
    question = html.escape(say(chosen.words("question")))
    st.html(f'<h2 class="ptm-title" style="font-size:1.5rem">{question}</h2>')
    if not guess:
        draw.caption(chosen.words("setup"))
        _ask(at, chosen)
        plots.seeds(at, chosen, metric, None)
        return
    if result:
        _verdict(result, guess)
    ours, theirs = st.columns((3, 2), gap="medium")
    with ours:
        plots.seeds(at, chosen, metric, result, fresh.seeds if fresh else ())
        draw.caption(_provenance(runs.corpus_title(source), fresh, result))
    with theirs:
        tables.paper(at, chosen)
    if result:
        plots.details(at, result, metric)
        tables.written(at, record if result is not fresh else None, fresh)
        tables.findings(at, result)
    _reading(chosen)
    run_now.panel(at, chosen)
    if result:
        tables.settings(at, result)
    draw.python(at, _python(chosen, fresh))


def _rivals(chosen: Experiment) -> list[str]:
    """The two arms of the first claim, in the chart's order, which gives nothing away."""
    claim = chosen.claims[0]
    return [arm.name for arm in chosen.arms if arm.name in (claim.better, claim.worse)]


def _metric(at: Address, chosen: Experiment, result: Result | None) -> str:
    measured = {name for found in result.arms.values() for name in found} if result else None
    shown = {m: say(metric_title(m)) for m in chosen.shown if measured is None or m in measured}
    if len(shown) == 1:
        return next(iter(shown))
    label = t("experimentviews.metric")
    return controls.choice(at, "metric", label, shown, chosen.claims[0].metric, width=280)


def _ask(at: Address, chosen: Experiment) -> None:
    draw.note(t("experimentviews.predict", metric=metric_title(chosen.claims[0].metric)))
    answers = {arm: say(arm_title(arm)) for arm in _rivals(chosen)}
    answers |= {NEITHER: t("experimentviews.neither"), SKIP: t("experimentviews.skip")}
    with st.container(horizontal=True):
        for name, label in answers.items():
            kind = "tertiary" if name == SKIP else "secondary"
            key = at.key(f"guess/{name}")
            st.button(label, key=key, type=kind, on_click=at.set, kwargs={"guess": name})  # type: ignore[arg-type]


def _verdict(result: Result, guess: str) -> None:
    finding = result.findings[0]
    claim = finding.claim
    said = t(
        "experimentviews.headline", verdict=finding.title, claim=claim.words, why=finding.reason
    )
    if guess != SKIP and claim == result.experiment.claims[0]:
        winner = {"reproduced": claim.better, "reversed": claim.worse}.get(finding.verdict, NEITHER)
        said += " " + t(f"experimentviews.guessed.{'right' if guess == winner else 'wrong'}")
    if finding.verdict == "within-noise":
        draw.note(said)
    else:
        draw.note(said, "success" if finding.verdict == "reproduced" else "warning")


def _provenance(corpus: str, fresh: Result | None, shown: Result | None) -> str:
    if shown is None:
        return t("experimentviews.not_recorded")
    parts = []
    kept = [seed for seed in shown.seeds if not fresh or seed not in fresh.seeds]
    if kept:
        parts.append(t("experimentviews.recorded", seeds=_listed(kept), corpus=corpus))
    if fresh:
        parts.append(t("experimentviews.ran", seeds=_listed(fresh.seeds), corpus=corpus))
    return " ".join([*parts, say(shown.experiment.words("setup"))])


def _listed(seeds: list[int]) -> str:
    return ", ".join(map(str, seeds))


def _reading(chosen: Experiment) -> None:
    """What a reader must know before drawing a lesson from it."""
    tuned = any(isinstance(measure, Downstream) for arm in chosen.arms for measure in arm.measures)
    for part in ("scale", "built", "departs"):
        key = "experiments.tasks_built" if part == "built" and tuned else chosen.words(part).key
        if has(key):
            heading, text = html.escape(t(f"experimentviews.parts.{part}")), html.escape(t(key))
            st.html(f'<p class="ptm-caption"><b>{heading}</b> {text}</p>')


def _python(chosen: Experiment, fresh: Result | None) -> str:
    calls = [repr(chosen.name)]
    if fresh:
        calls = [
            f"{calls[0]}, seeds=1, first_seed={n}, corpus={fresh.corpus!r}" for n in fresh.seeds
        ]
    again = "".join(f"# result = run_experiment({arguments})\n" for arguments in calls)
    return (
        "from ptm_core.experiments import recorded, run_experiment\n\n"
        f"result = recorded({chosen.name!r})\n"
        f"# To train it again, which takes minutes:\n{again}"
        f"# or, in a shell: ptm-lab experiment {chosen.name}\n"
        "print(result and (result.verdict, result.arms))"
    )
