"""Watch it learn: one run's curves, guesses and examples, as it trains."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from app import controls, draw, jobs, provenance, runs
from app.address import Address
from app.language import say, t
from app.provenance import Facts
from app.runs import Run
from app.views.train import (
    buttons,
    current_run,
    material,
    panels,
    preview,
    run_charts,
    run_settings,
)
from ptm_core.errors import LabError
from ptm_core.figures.runs import Glimpse, glimpse
from ptm_core.messages import Message
from ptm_core.pretrained.reliability import unreadable
from ptm_core.recipes import RECIPES, Settings
from ptm_core.serving.scheduling import Job
from ptm_core.serving.scheduling.admission import GLIMPSE
from ptm_core.training import Source, State, loss_title, start

GLIMPSES = 8
"""Kept for a run, so that going back to a point, or a second tab, costs nothing."""
OVERLAID = 3
"""So many of the latest earlier runs on the same text are drawn too, unless others are chosen."""


def view(at: Address) -> None:
    known, run = material.known(at), current_run.get(at)
    chosen = run_settings.read(at, known)
    top = buttons.top_row(at)
    with top, controls.bar(at) as bar:
        run_settings.recipe_control(at, chosen.settings)
        corpus = material.corpus_control(at)
        run_settings.settings_controls(at, chosen.settings, known.source if known else None)
    with st.container():
        text = material.material(at, corpus)
    if text and not known:  # it has only now been read, and its size decides the settings
        st.rerun()
    state = None
    with controls.bar(at), draw.guard():
        others = _choose_runs(at, run) if run else []
        if text:
            label, hint = t("train.learn.watch"), t("train.learn.watch_help")
            with nullcontext() if corpus == material.OWN else bar:
                watch = current_run.sentence(at, label, text.blanked, text.source, hint)
            run_settings.real_text_control(at, text)
            state = None if chosen.fault else start(chosen.settings, text.source, watch)
    with top:
        train = partial(current_run.start, at, state) if state else None
        buttons.start_button(at, "train", train, "play_arrow")
    with st.container():
        if chosen.fault:
            draw.problem(chosen.fault)
        _offer_undo(at)
    if run:
        facts = _facts(run.value, chosen.settings, text.source if text else None)
        panels.live(at, lambda: _busy(at, run.id), lambda: _panel(at, run.id, others, facts))
        _about(at, run)
    else:
        buttons.show_refusal()
        if text:
            preview.show(at, chosen.settings, text)


def _offer_undo(at: Address) -> None:
    for deleted in jobs.mine(jobs.DELETED)[-1:]:

        def undo(job_id: str = deleted.id) -> None:
            if job := jobs.find(job_id):
                current_run.choose(at, jobs.restore(job).id)

        with st.container(horizontal=True, vertical_alignment="center"):
            draw.note(t("train.learn.deleted", run=runs.title(deleted.value[0])))
            buttons.button(at, f"undo/{deleted.id}", undo, "undo")


def _facts(state: State, chosen: Settings, text: Source | None) -> tuple[Facts, Facts]:
    """What made a run, and the same of the run that the controls would start."""
    used = state.settings
    if chosen.steps == used.ends[0]:  # training longer changed no control
        chosen = replace(chosen, steps=used.steps)
    keys = ["steps", "seed", *used.changes()]
    if chosen.recipe == used.recipe:
        keys += chosen.changes()

    def facts(settings: Settings, source: Source | None, keys: list[str]) -> Facts:
        return {
            t("train.recipe"): say(RECIPES[settings.recipe].title),
            t("train.corpus"): runs.corpus_title(source) if source else t("train.data.own"),
            **runs.described(settings, keys),
        }

    comparable = keys if chosen.recipe == used.recipe else []
    return facts(used, state.corpus, keys), facts(chosen, text, comparable)


def _choose_runs(at: Address, run: Run) -> list[str]:
    """Draws the choice of run, and returns the ids of those to overlay on it."""
    others = {each.id: each for each in runs.numbered() if each.id != run.id}
    if not others:
        return []
    current_run.picker(at, run, 300)
    text = run.value.corpus
    alike = [key for key, each in others.items() if each.value.corpus.same_text(text)]
    slot = f"train/overlay/{run.id}"
    overlaid = [key for key in st.session_state.get(slot, alike[-OVERLAID:]) if key in others]
    titles = {key: runs.short_title(each) for key, each in others.items()}
    st.multiselect(
        t("train.learn.overlay"),
        list(titles),
        format_func=titles.__getitem__,
        placeholder=t("shell.choose"),
        width=400,
        **controls.bound(at, "overlay", overlaid, lambda new: st.session_state.update({slot: new})),
    )
    return overlaid


def _glimpses(run: Run) -> list[Job[Glimpse | None]]:
    """The jobs that draw an example from one of the run's batches, and evaluate it where it is."""
    return jobs.mine(GLIMPSE, run.id)


def _wanted_glimpse(at: Address, run: Run) -> dict[str, int | None]:
    """The tags of the one to show: the batch's `step`, and the step that the run rests `at`."""
    picked = run_charts.picked_step(at, run.value)
    step = picked if picked is not None else 1 if run.active else run.value.step
    return {"step": max(step, 1), "at": None if run.active else run.value.step}


def _busy(at: Address, run_id: str) -> bool:
    """Whether to keep polling.

    It also asks a worker for the example to show: once while the run trains, and again whenever
    it comes to rest or a point is clicked.
    """
    if (run := jobs.find(run_id)) is None:
        return False
    asked, wanted = _glimpses(run), _wanted_glimpse(at, run)
    if run.value.weights and all(job.tags != wanted for job in asked):
        for job in asked[:-GLIMPSES]:
            jobs.remove(job.id)
        with suppress(LabError):  # a full queue costs the example, not the curves
            jobs.call(GLIMPSE, glimpse, run.value, wanted["step"], group=run.id, tags=wanted)
    return any(job.active for job in (*jobs.mine(), *_glimpses(run)))


def _panel(at: Address, run_id: str, overlaid: list[str], facts: tuple[Facts, Facts]) -> None:
    known = {run.id: run for run in runs.numbered()}
    if (run := known.get(run_id)) is None:
        st.rerun()
    state = run.value
    with st.container(horizontal=True, vertical_alignment="center"):
        steps = t("train.learn.steps", step=state.step, steps=state.settings.steps)
        panels.progress(run.progress, panels.status_line(run, steps), runs.short_title(run))
        _run_buttons(at, run)
    buttons.show_refusal()
    with st.container(gap="xsmall"):
        used, now = facts
        if size := runs.vocabulary_size(state):
            used = {**used, t("train.vocabulary.learned"): f"{size:,}"}
        provenance.show(used, now, t("train.buttons.train"))
        panels.errors([run])
        draw.notes(state.notes)
    made = [job for job in reversed(_glimpses(run)) if job.value]
    # Until the one that is wanted arrives, the last one stays.
    seen = next(
        (j.value for j in [*(j for j in made if j.tags == _wanted_glimpse(at, run)), *made]), None
    )
    others = {runs.short_title(known[key]): known[key].value for key in overlaid if key in known}
    shown = {runs.short_title(run): _with_latest_point(state, seen), **others}
    run_charts.show(at, shown, _unreadable(run))
    with st.container(gap="xsmall"):
        if seen:
            title = t("train.learn.example", step=seen.step)
            draw.figure(at, replace(seen.example, title=title), "example")
            draw.notes(seen.notes)
        elif fault := next((job.error for job in _glimpses(run) if job.error), None):
            draw.note(fault)
    with st.container(gap="xsmall"):
        _few_shot(at, run)
        if len(known) > 1:
            draw.table(at, [_row(each) for each in known.values()], "runs", formats=_formats())


def _unreadable(run: Run) -> Message | None:
    """Why the run cannot read its watched sentence.

    Asking loads the model, and training does not change the answer, so each run is asked once.
    """
    state, corpus = run.value, run.value.corpus
    usual = material.built_in(corpus.name).blanked if corpus.builtin else ""
    if not state.step or state.watch in ("", usual):
        return None
    answers: dict[str, Message | None] = st.session_state.setdefault("train/unreadable", {})
    if run.id not in answers:
        judge, task = runs.reader(run)
        answers[run.id] = unreadable(replace(judge, title=runs.short_title(run)), task, state.watch)
    return answers[run.id]


def _with_latest_point(state: State, seen: Glimpse | None) -> State:
    """A run at rest between two evaluations gets a point of its own, for display only."""
    points = state.history.points
    if seen and seen.now.step == state.step > points[-1].step:
        return replace(state, history=replace(state.history, points=(*points, seen.now)))
    return state


def _run_buttons(at: Address, run: Run) -> None:
    state, run_id = run.value, run.id  # a callback that held the run would outlive its deletion
    trainable = bool(state.optimizer) or not state.weights
    held = trainable and not run.active and not state.finished
    # Each has its own key. A busy browser can send a click twice, the first time with a poll,
    # and on one button the second would undo the first.
    name, action = ("pause", jobs.pause) if run.active else ("resume", jobs.resume)
    buttons.button(
        at, name, lambda: action(run_id), name, disabled=not (run.active or held), width=112
    )

    def step() -> None:
        jobs.step(run_id)
        at.set(point=None)

    buttons.button(at, "step", step, "skip_next", disabled=not held)
    going = run.active or run.status == "paused"
    buttons.button(at, "stop", lambda: jobs.stop(run_id), "stop", disabled=not going)
    total = state.settings.steps + state.settings.ends[0]
    options = {"disabled": not (trainable and state.finished)}
    buttons.button(at, "longer", lambda: jobs.longer(run_id, total), "more_time", **options)

    def delete() -> None:
        if found := jobs.find(run_id):
            jobs.delete(found)

    # With one key for all runs, the second half of a double click would delete the next one.
    buttons.button(at, f"remove/{run_id}", delete, "delete", disabled=run.active)


def _few_shot(at: Address, run: Run) -> None:
    state = run.value
    shots, accuracy, chance = (t(f"train.learn.{key}") for key in ("shots", "right", "chance"))
    rows = [
        {shots: r.shots, accuracy: r.accuracy, chance: r.chance} for r in state.history.few_shot
    ]
    if rows:
        # It is measured at a run's end, and stays while the run trains longer.
        step = max((end for end in state.settings.ends if end <= state.step), default=state.step)
        panels.heading(
            t("train.learn.few_shot"), t("train.at_step", run=runs.title(run), step=step)
        )
        draw.table(at, rows, "few-shot", formats={accuracy: "{:.0%}", chance: "{:.0%}"})


def _row(run: Run) -> dict[str, object]:
    state, points = run.value, run.value.history.points
    name, score = next(iter(points[-1].scores.items())) if points else (None, None)
    return {
        t("train.which_run"): runs.title(run),
        t("train.learn.status"): run.title,
        t("train.curves.step"): state.step,
        t("train.parameters"): state.parameters,
        t("train.learn.task"): name and loss_title(name),
        t("train.learn.measured"): points[-1].step if points else None,
        t("train.learn.held_out"): score and score.loss,
        t("train.curves.accuracy"): score and score.accuracy,
    }


def _formats() -> dict[str, str]:
    return {t("train.learn.held_out"): "{:.2f}", t("train.curves.accuracy"): "{:.0%}"}


def _about(at: Address, run: Run) -> None:
    settings = run.value.settings
    with draw.fold(t("train.learn.about", recipe=settings.title)):
        for said in (*settings.about, jobs.limits().statement()):
            draw.caption(say(said))
    draw.python(at, run.value.python())
