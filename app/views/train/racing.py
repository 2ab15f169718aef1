"""Race: up to four recipes on one budget, ranked on a probe that is the same for all."""

import math
import secrets
from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from app import controls, draw, jobs, provenance, runs
from app.address import Address
from app.language import say, t
from app.views.train import buttons, material, panels
from ptm_core.errors import LabError
from ptm_core.recipes import setting_title
from ptm_core.serving.scheduling import Job
from ptm_core.training import Source, dumps, loss_title, race
from ptm_core.training.race import Racer, entrant_title

KIND = "race"
Racers = list[Job[Racer]]


def view(at: Address) -> None:
    top = buttons.top_row(at)
    with top, controls.bar(at):
        titles = {name: say(entrant_title(name)) for name in race.ENTRANTS}
        label = t("train.race.entrants")
        names = controls.several(at, "recipes", label, titles, race.PRESET, most=race.MOST)
        corpus = material.corpus_control(at)
        label, hint = t("train.race.budget"), t("train.race.budget_help")
        shared = {
            "budget": controls.number(at, "budget", label, race.BUDGET, 10, 1500, 50, help=hint)
        }
        with controls.more(at):
            sizes = {
                "seed": (0, 0, 2**31 - 1, 1),
                "layers": (2, 1, 8, 1),
                "width": (64, 16, 256, 16),
            }
            for key, bounds in sizes.items():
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
        settings = raced[0].yardstick
        used = {**settings.all_values(), "budget": settings.steps}
        made = _facts([each.name for each in raced], raced[0].corpus, {k: used[k] for k in shared})
        now = _facts(names, text.source if text else None, shared)
        provenance.show(made, now, t("train.buttons.race"))
        panels.live(at, lambda: any(job.active for job in jobs.mine(KIND)), lambda: _panel(at))
    else:
        buttons.show_refusal()
        _invite(at, racers)
    draw.caption(t("train.race.fair"))
    with draw.fold(t("train.race.how")):
        for key in ("how_budget", "how_probe", "how_far"):
            draw.caption(t(f"train.race.{key}"))
    if shown := [job.value for job in jobs.mine(KIND)] or racers:
        draw.python(at, _python(shown))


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


def _invite(at: Address, racers: list[Racer]) -> None:
    for column, racer in zip(st.columns(max(len(racers), 1)), racers, strict=False):
        with column.container(border=True, height="stretch", gap="xsmall"):
            panels.progress(0, "", say(entrant_title(racer.name)))
            own = racer.name in race.OBJECTIVES
            draw.caption(
                t(f"train.race.about.{racer.name}" if own else f"recipes.{racer.name}.summary")
            )
    panels.heading(t("train.race.question"), t("train.race.invitation"))
    _chart(at, racers)


def _panel(at: Address) -> None:
    found: Racers = jobs.mine(KIND)
    racers = [job.value for job in found]
    for column, job in zip(st.columns(len(found) or 1), found, strict=False):
        with column:
            panels.progress(
                job.progress, panels.status_line(job), say(entrant_title(job.value.name))
            )
    buttons.show_refusal()
    with st.container():
        panels.errors(found)
    picture, ranking = st.columns([5, 6], gap="medium")
    with picture:
        _chart(at, racers)
    with ranking.container(gap="xsmall"):
        with st.container(horizontal=True):
            _buttons(at, found)
        _standings(at, found)


def _buttons(at: Address, found: Racers) -> None:
    def for_each(action: Callable[[str], None], chosen: Racers) -> None:
        for job in chosen:
            action(job.id)

    going = [job for job in found if job.active]
    held = [job for job in found if job.status in ("paused", "failed")]
    buttons.button(at, "pause", partial(for_each, jobs.pause, going), "pause", disabled=not going)
    buttons.button(at, "resume", partial(for_each, jobs.resume, held), "resume", disabled=not held)
    kept = {run.value.weights for run in jobs.mine()}
    states = {job.value.name: job.value.state for job in found if job.value.finished}
    new = {name: state for name, state in states.items() if state and state.weights not in kept}

    def keep() -> None:
        have = {run.value.weights for run in jobs.mine()}  # again: the click may come twice
        for name, state in new.items():
            if state.weights not in have:
                runs.adopt(dumps(state), name)

    hint = t("train.race.keep_help")
    buttons.button(at, "keep", keep, "bookmark_add", disabled=bool(going) or not new, help=hint)


def _chart(at: Address, racers: list[Racer]) -> None:
    import plotly.graph_objects as go

    from app import axes, charts

    figure = go.Figure(layout={"height": 360, "showlegend": True})
    rows = []
    for index, racer in enumerate(racers):
        laps = {lap.spent: lap.probe for lap in racer.laps if lap.probe}
        points = {spent: probed.accuracy for spent, probed in laps.items()} or {0.0: math.nan}
        figure.add_scatter(
            x=list(points),  # never empty: an empty line has no legend
            y=list(points.values()),
            name=charts.safe(say(entrant_title(racer.name))),
            mode="lines+markers",
            cliponaxis=False,
            line={"color": charts.colour(index), "dash": charts.dash(index), "width": 3},
            marker={"symbol": charts.symbol(index), "size": 9},
        )
        rows += [{"entrant": racer.name, "spent": x, **vars(probed)} for x, probed in laps.items()]
    figure.update_xaxes(title=t("train.race.spent"), range=[0, 1.05], tickformat=".0%")
    figure.update_yaxes(title=t("train.race.score"), **axes.share())
    charts.show(at, figure, rows, "race")


def _standings(at: Address, found: Racers) -> None:
    racers = [job.value for job in found if job.value.laps and job.status != "failed"]
    places: list[int | None] = [None] * len(racers)
    verdict = t("train.race.under_way")
    if racers and all(job.value.finished or job.status == "failed" for job in found):
        try:
            places = [*race.places(racers)]
        except LabError as error:
            verdict = say(error.message)
        else:
            first = [
                say(entrant_title(r.name)) for r, p in zip(racers, places, strict=True) if p == 1
            ]
            key = "train.race.winner" if len(first) == 1 else "train.race.tie"
            verdict = t(key, names=t("train.comma").join(first))
    panels.heading(verdict)
    ranked = sorted(zip(places, racers, strict=True), key=lambda pair: pair[0] or 0)
    if ranked:
        scores = {t("train.race.before"): "{:.0%}", t("train.race.now"): "{:.0%}"}
        draw.table(at, [_row(*pair) for pair in ranked], "standings", formats=scores)
        if probed := racers[0].laps[0].probe:
            question = t(f"race.probes.{probed.name}")
            draw.caption(t("train.race.probe", question=question, chance=probed.chance))
    draw.notes(note for racer in racers if racer.state for note in racer.state.notes)


def _row(place: int | None, racer: Racer) -> dict[str, object]:
    first, last, state = racer.laps[0], racer.laps[-1], racer.state
    assert state is not None
    scores = state.history.points[-1].scores
    losses = (f"{say(loss_title(name))} {score.loss:.2f}" for name, score in [*scores.items()][:2])
    return {
        t("train.race.place"): place,
        t("train.race.entrant"): entrant_title(racer.name),
        t("train.race.before"): first.probe and first.probe.accuracy,
        t("train.race.now"): last.probe and last.probe.accuracy,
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
        f"{imports}from ptm_core.training.race import places, race\n\n"
        f"racers = race({given}, budget={settings.steps}, {sizes})\n"
        "for place, racer in zip(places(racers), racers):\n"
        "    print(place, racer.name, racer.laps[-1].probe)"
    )
