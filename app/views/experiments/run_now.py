"""Run it now: the experiment's trials as this visitor's jobs. The page only watches them."""

import secrets
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

import streamlit as st

from app import controls, draw, fragments, jobs, provenance, runs
from app.address import Address, link
from app.language import say, t
from app.views.train.material import OWN, own_source
from ptm_core.corpora import CORPORA
from ptm_core.experiments import Experiment, Result
from ptm_core.experiments.results import gather
from ptm_core.experiments.running import seed_range
from ptm_core.experiments.trials import Trial, advance, has_stories, measures_of, plan
from ptm_core.training import Source, source_of

if TYPE_CHECKING:
    from ptm_core.serving.scheduling import Job

KIND = "experiment"
MOST_SEEDS = 3


def _jobs(experiment: Experiment) -> list["Job[Trial]"]:
    return [job for job in jobs.mine(KIND) if job.label == experiment.name]


def _seed(job: "Job[Trial]") -> tuple[str, int]:
    """Its text and seed. Jobs that share both are shown or cancelled together, one for each arm."""
    return job.tags["text"], job.value.state.settings.seed


def _unfinished(experiment: Experiment) -> list["Job[Trial]"]:
    """Every job of the seeds that are not yet whole."""
    mine = _jobs(experiment)
    seeds = {_seed(job) for job in mine if job.status != "finished"}
    return [job for job in mine if _seed(job) in seeds]


def _finished(experiment: Experiment, source: Source) -> list["Job[Trial]"]:
    mine = [job for job in _jobs(experiment) if job.tags["text"] == runs.text_key(source)]
    seeds = {_seed(job) for job in mine if job.status != "finished"}
    return [job for job in mine if _seed(job) not in seeds]


def shown_corpus(at: Address, experiment: Experiment) -> Source:
    """The chosen corpus once a seed has been run on it, and until then the record's."""
    sources = _sources(experiment)
    source = sources[at.choice("corpus", sources, experiment.corpus)]
    return source if _finished(experiment, source) else sources[experiment.corpus]


def result(experiment: Experiment, source: Source) -> Result | None:
    """Of every seed that this visitor has finished on `source`."""
    mine = _finished(experiment, source)
    seeds = sorted({_seed(job)[1] for job in mine})
    return gather(experiment, seeds, [job.value for job in mine]) if mine else None


def combined(record: Result | None, fresh: Result | None) -> Result | None:
    """Seeds on the record's corpus join the record's. Another corpus stands alone.

    A seed that is in both shows what was just measured, since it is labelled so.
    """
    if record and fresh and record.fingerprint == fresh.fingerprint:
        machines = dict.fromkeys((record.hardware, fresh.hardware))
        return replace(fresh.pooled(record), hardware=" / ".join(machines))
    return fresh or record


def panel(at: Address, experiment: Experiment) -> None:
    with st.container(border=True), draw.guard():
        if _unfinished(experiment):
            _watch(at, experiment)
        else:
            _offer(at, experiment)


def _offer(at: Address, experiment: Experiment) -> None:
    sources = _sources(experiment)
    titles = {
        n: say(CORPORA[n].title) if n in CORPORA else t("experimentviews.own") for n in sources
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = controls.choice(at, "corpus", t("experimentviews.corpus"), titles, experiment.corpus)
        source = sources[name]
        done = {_seed(job)[1] for job in _finished(experiment, source)}
        following = max((seed + 1 for seed in done), default=0)
        following = (
            experiment.record_seeds.stop if following in experiment.record_seeds else following
        )
        label = t("experimentviews.first_seed")
        first = controls.number(at, "seed", label, following, 0, controls.MOST_SEED)
        usual = 1 if name == experiment.corpus else MOST_SEEDS
        count = controls.number(at, "seeds", t("experimentviews.seeds"), usual, 1, MOST_SEEDS)
        seeds = [seed for seed in seed_range(first, count) if seed not in done]
        start = st.button(
            t("experimentviews.run"),
            key=at.key("run"),
            type="primary",
            icon=":material/play_arrow:",
            disabled=not seeds,
        )
        if _jobs(experiment):
            label = t("experimentviews.clear")
            st.button(label, key=at.key("clear"), on_click=_clear, args=(at, experiment))
    if (shown := shown_corpus(at, experiment)) != source:
        label = t("experimentviews.corpus")
        made, now = ({label: runs.corpus_title(each)} for each in (shown, source))
        provenance.show(made, now, t("experimentviews.run"))
    models = len(seeds) * len({a.settings() for a in experiment.arms if measures_of(a, source)})
    draw.caption(t("experimentviews.cost", runs=models) if seeds else t("experimentviews.have"))
    if not has_stories(source):
        draw.caption(t("experimentviews.no_tasks"))
    if experiment.takes_own_corpus and OWN not in sources:
        controls.go(t("experimentviews.give_text"), link("train", view="data"))
    if start and seeds:
        trials = plan(experiment, seeds, source)
        for trial in trials:
            jobs.limits().check(trial.state.settings)
        group, tags = secrets.token_hex(6), {"text": runs.text_key(source)}
        jobs.start(KIND, advance, trials, experiment.name, group, tags, shared=source.builtin)
        at.set(seed=None)  # so that the control moves on to the next new one
        st.rerun()


def _sources(experiment: Experiment) -> dict[str, Source]:
    """A refresh forgets the visitor's text, but the trials on it carry it."""
    sources = {name: source_of(name) for name in CORPORA}
    used = (job.value.state.corpus for job in reversed(_jobs(experiment)))
    carried = (source for source in used if not (source.builtin or experiment.abridged))
    if own := own_source() or next(carried, None):
        sources[OWN] = own
    return {n: s for n, s in sources.items() if experiment.takes_own_corpus or has_stories(s)}


def _clear(at: Address, experiment: Experiment) -> None:
    for job in _jobs(experiment):
        jobs.remove(job.id)
    at.set(corpus=None, metric=None)


def _cancel(experiment: Experiment) -> None:
    for job in _unfinished(experiment):
        jobs.remove(job.id)


def _watch(at: Address, experiment: Experiment) -> None:
    def interval() -> float | None:
        return jobs.poll_seconds() if any(job.active for job in _jobs(experiment)) else None

    every, groups = interval(), {job.group for job in _unfinished(experiment)}

    @fragments.polling(every)
    def progress() -> None:
        if interval() != every:
            st.rerun()
        mine = [job for job in _jobs(experiment) if job.group in groups]
        done = sum(job.status == "finished" for job in mine)
        text = t("experimentviews.progress", done=done, runs=len(mine))
        st.progress(fmean([job.progress for job in mine] or [0.0]), text)
        for error in dict.fromkeys(say(job.error) for job in mine if job.error):
            draw.note(error, "error")
        if all(job.status != "running" for job in mine):
            draw.notes(filter(None, map(jobs.waiting, mine[:1])))

    progress()
    paused = [job.id for job in _jobs(experiment) if job.status in ("paused", "failed")]
    with st.container(horizontal=True):
        if paused and st.button(t("experimentviews.resume"), key=at.key("resume"), type="primary"):
            for job_id in paused:
                jobs.resume(job_id)
            st.rerun()
        st.button(
            t("experimentviews.cancel"), key=at.key("cancel"), on_click=_cancel, args=(experiment,)
        )
