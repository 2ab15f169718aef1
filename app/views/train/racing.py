"""Race: up to four recipes on one budget, ranked on probes that are the same for all."""

import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from app import controls, draw, jobs, kept, provenance, runs
from app.address import Address
from app.language import say, t
from app.views.train import buttons, material, panels, race_board
from ptm_core.errors import LabError
from ptm_core.recipes import setting_title
from ptm_core.serving.scheduling import Job
from ptm_core.serving.store.keeper import RACE
from ptm_core.serving.store.visitors import RACE_RESULTS
from ptm_core.training import Source, dumps, loss_title, race
from ptm_core.training.race import Racer, entrant_title, results

KIND = RACE
Racers = list[Job[Racer]]
_SIZES = {"seed": (0, 0, 2**31 - 1, 1), "layers": (2, 1, 8, 1), "width": (64, 16, 256, 16)}


def view(at: Address) -> None:
    top = buttons.top_row(at)
    with top, controls.bar(at):
        titles = {name: say(entrant_title(name)) for name in race.ENTRANTS}
        label = t("train.race.entrants")
        names = controls.several(
            at, "recipes", label, titles, race.PRESET, most=race.MOST, width=370
        )
        corpus = material.corpus_control(at)
        with controls.more(at):
            label, hint = t("train.race.budget"), t("train.race.budget_help")
            budget = controls.number(at, "budget", label, race.BUDGET, 10, 1500, 50, help=hint)
            shared = {"budget": budget}
            for key, bounds in _SIZES.items():
                shared[key] = controls.number(at, key, say(setting_title(key)), *bounds)
    with st.container():
        text = material.material(at, corpus)
    racers: list[Racer] = []
    with st.container(), draw.guard():
        lined_up = race.line_up(names, text.source, **shared) if text else []
        for racer in lined_up:
            jobs.limits().check(racer.settings)
        racers = lined_up
    with top:
        buttons.start_button(at, "race", partial(_begin, racers) if racers else None, "flag")
    if raced := [job.value for job in jobs.mine(KIND)]:
        made, now = _made(raced), _facts(names, text.source if text else None, shared)
        if made != now:
            provenance.show(made, now, t("train.buttons.race"))
        panels.live(at, lambda: any(job.active for job in jobs.mine(KIND)), lambda: _panel(at))
        if made == now and at.display != "slide":
            provenance.show(made, now, t("train.buttons.race"))
    else:
        buttons.show_refusal()
        if not at.embedded and (last := kept.work().get(RACE_RESULTS)):
            # Folded, or a lecturer's rehearsal would spoil the class's guess.
            draw.fold_drawn_if_open(at, "last", t("train.race.last"), lambda: _last_race(at, last))
        _invite(racers)
        draw.caption(t("train.race.fair"))
    with draw.fold(t("train.race.how")):
        for key in ("how_budget", "how_probe", "how_order", "how_far"):
            draw.caption(t(f"train.race.{key}"))
    if shown := raced or racers:
        draw.python(at, _python(shown))


def _made(racers: list[Racer]) -> provenance.Facts:
    yardstick = racers[0].yardstick
    used = {**yardstick.all_values(), "budget": yardstick.steps}
    shared = {key: used[key] for key in ("budget", *_SIZES)}
    return _facts([racer.name for racer in racers], racers[0].corpus, shared)


def _facts(names: list[str], text: Source | None, shared: Mapping[str, object]) -> provenance.Facts:
    entrants = (say(entrant_title(name)) for name in race.ENTRANTS if name in names)
    return {
        t("train.race.entrant"): t("train.comma").join(entrants) or t("train.tuning.none"),
        t("train.corpus"): runs.corpus_title(text) if text else t("train.data.own"),
        **{
            t("train.race.budget") if key == "budget" else say(setting_title(key)): value
            for key, value in shared.items()
        },
    }


def _begin(racers: list[Racer]) -> None:
    """The new race replaces the last."""
    earlier, public = jobs.mine(KIND), racers[0].corpus.builtin
    jobs.start(KIND, race.advance, racers, group=secrets.token_hex(6), shared=public)
    for job in earlier:
        jobs.remove(job.id)


def _last_race(at: Address, stored: str) -> None:
    with draw.guard():
        racers = results.loads(stored)
        _standings(at, racers, ended=True)
        provenance.show(made := _made(racers), made, "")
        draw.caption(t("train.race.results_only"))


def _invite(racers: list[Racer]) -> None:
    for column, racer in zip(st.columns(max(len(racers), 1)), racers, strict=False):
        own = racer.name in race.OBJECTIVES
        about = t(f"train.race.about.{racer.name}") if own else racer.settings.about[0]
        with column:
            panels.heading(entrant_title(racer.name), about)
    race_board.show(t("train.race.question"), racers)


def _panel(at: Address) -> None:
    found: Racers = jobs.mine(KIND)
    racers = [job.value for job in found if job.status != "failed"]
    ended = bool(racers) and all(racer.finished for racer in racers)
    if not all(job.value.finished for job in found):
        with st.container(horizontal=True, vertical_alignment="center"):
            for job in found:
                name = say(entrant_title(job.value.name))
                panels.progress(job.progress, panels.status_line(job), name)
            _pause_or_resume(at, found)
    buttons.show_refusal()
    with st.container():
        panels.errors(found)
    _standings(at, racers, ended)
    if ended and at.display != "slide":
        _keep(at, found)


def _standings(at: Address, racers: list[Racer], ended: bool) -> None:
    heading = t("train.race.under_way")
    if ended:
        try:
            heading = say(race.moral(racers))
        except LabError as error:
            draw.note(error.message, "warning")
            heading = t("train.race.unranked")
    race_board.show(heading, racers, ended)
    draw.caption(t("train.race.legend"))
    draw.notes(note for racer in racers if racer.state for note in racer.state.notes)
    if ended and at.display != "slide":
        with draw.fold(t("train.race.details")):
            _curves(at, racers)
            draw.table(at, list(map(_row, racers)), "standings", formats=_formats())


def _pause_or_resume(at: Address, found: Racers) -> None:
    def for_each(action: Callable[[str], None], chosen: Racers) -> None:
        for job in chosen:
            action(job.id)

    going = [job for job in found if job.active]
    held = [job for job in found if job.status in ("paused", "failed")]
    buttons.button(at, "pause", partial(for_each, jobs.pause, going), "pause", disabled=not going)
    buttons.button(at, "resume", partial(for_each, jobs.resume, held), "resume", disabled=not held)


def _keep(at: Address, found: Racers) -> None:
    own = {run.value.weights for run in jobs.mine()}
    states = {job.value.name: job.value.state for job in found if job.value.finished}
    new = {name: state for name, state in states.items() if state and state.weights not in own}

    def keep() -> None:
        have = {run.value.weights for run in jobs.mine()}  # again: the click may come twice
        for name, state in new.items():
            if state.weights not in have:
                runs.adopt(dumps(state), name)

    hint = t("train.race.keep_help")
    buttons.button(at, "keep", keep, "bookmark_add", disabled=not new, help=hint)


def _curves(at: Address, racers: list[Racer]) -> None:
    from app import axes, charts

    probes = list(race.standings(racers))
    layout: dict[str, Any] = {"height": 280, "grid": {"rows": 1, "columns": len(probes) or 1}}
    data = []
    for column, probe in enumerate(probes, 1):
        axis = f"{column}" * (column > 1)
        title = charts.safe(t("train.race.spent", probe=t(f"race.probes.{probe}.title")))
        layout[f"xaxis{axis}"] = {"title": {"text": title}, "tickformat": ".0%", "dtick": 0.5}
        for index, racer in enumerate(racers):
            laps = [lap for lap in racer.laps if probe in lap.probes]
            data.append(
                {
                    "x": [lap.spent for lap in laps],
                    "y": [lap.probes[probe].accuracy for lap in laps],
                    "xaxis": f"x{axis}",
                    "name": charts.safe(say(entrant_title(racer.name))),
                    "showlegend": column == 1,
                    "cliponaxis": False,
                    **charts.line_style(index),
                }
            )
    layout["yaxis"] = {"title": {"text": t("train.race.score")}, **axes.share()}
    rows = [
        {"entrant": racer.name, "probe": probe, "spent": lap.spent, "accuracy": probed.accuracy}
        for racer in racers
        for lap in racer.laps
        for probe, probed in lap.probes.items()
    ]
    if data:
        charts.show(at, {"data": data, "layout": layout}, rows, "race")


def _formats() -> dict[str, str]:
    return {t(f"race.probes.{probe}.title"): "{:.1%}" for probe in race.PROBES}


def _row(racer: Racer) -> dict[str, object]:
    state, probed = racer.state, racer.laps[-1].probes
    assert state is not None
    scores = state.history.points[-1].scores
    losses = (f"{say(loss_title(name))} {score.loss:.2f}" for name, score in [*scores.items()][:2])
    return {
        t("train.race.entrant"): entrant_title(racer.name),
        **{t(f"race.probes.{probe}.title"): each.accuracy for probe, each in probed.items()},
        t("train.race.steps"): state.step,
        "GFLOP": round(state.flops / 1e9),
        t("train.race.losses"): t("train.comma").join(losses),
    }


def _python(racers: list[Racer]) -> str:
    settings, network = racers[0].yardstick, racers[0].yardstick.network
    imports, corpus = racers[0].corpus.python()
    given = f"{[racer.name for racer in racers]!r}, {corpus}"
    sizes = f"seed={settings.seed}, layers={network.layers}, width={network.width}"
    return (
        f"{imports}from ptm_core.training.race import race, standings\n\n"
        f"racers = race({given}, budget={settings.steps}, {sizes})\n"
        "for probe, standing in standings(racers).items():\n"
        "    print(probe, standing.verdict, standing.why)"
    )
