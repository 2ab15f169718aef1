"""What the views of /train share: the chosen run, buttons that may be refused, and polling."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import controls, draw, jobs, runs
from app.address import Address
from app.language import say, t
from app.runs import Run
from ptm_core.errors import LabError
from ptm_core.figures import Label
from ptm_core.training import Source, State
from ptm_core.training.scheduling import Job

_CHOSEN, _FAULT = "train/run", "train/fault"
_SENTENCE, _SENTENCES = "train/sentence", "train/sentences"


def chosen_run(at: Address) -> Run | None:
    """The one last started or picked; after following a link, the latest of the link's recipe."""
    known = {run.id: run for run in runs.numbered()}
    by_recipe = {run.value.settings.recipe: run.id for run in known.values()}
    linked = by_recipe.get(at.public.get("recipe", ""))
    for wanted in (at.public.get("run"), linked, st.session_state.get(_CHOSEN)):
        if wanted in known:
            return known[wanted]
    return next(reversed(known.values()), None)


def choose(at: Address, run_id: str) -> None:
    """Share leaves `run` out of its links, since no view reads it as a parameter."""
    st.session_state[_CHOSEN] = run_id
    at.set(run=run_id, point=None, loss=None)


def top_row(at: Address) -> DeltaGenerator:
    """Room for the bar and, outside it so that presenting does not fold it, the main button."""
    st.html(_STYLE)
    return st.container(horizontal=True, vertical_alignment="bottom", key=f"ptm-top{at.scope}")


def sentence(at: Address, label: str, default: str, source: Source, help: str | None = None) -> str:
    """The box for a sentence, which belongs to this view and this text.

    A default taken from the visitor's text stays out of shared links.
    """
    kept: dict[object, str | None] = st.session_state.setdefault(_SENTENCES, {})
    place = (at.public.get("view", "learn"), runs.text_key(source))
    before, linked = st.session_state.get(_SENTENCE, (place, None))
    if before != place:
        kept[before] = at.private.get("watch")
        if at.public.get("watch") in (None, linked):  # otherwise a new link brought its own
            at.set_text("watch", kept.get(place))
    st.session_state[_SENTENCE] = (place, at.public.get("watch"))
    written = controls.writing(at, "watch", label, default, help=help)
    if not source.builtin and "watch" not in at.private:
        at.used["watch"] = None
    return written.strip()


def run_picker(at: Address, run: Run, width: int = 330) -> None:
    titles = {each.id: runs.title(each) for each in reversed(runs.numbered())}
    # A selectbox remembers its label, and training longer changes a run's.
    name = f"run/{hash(tuple(titles.values()))}"
    shared = controls.bound(at, name, run.id, lambda run_id: choose(at, run_id))
    label = t("train.which_run")
    st.selectbox(label, list(titles), format_func=titles.__getitem__, width=width, **shared)


def begin(at: Address, state: State) -> None:
    choose(at, runs.begin(state).id)


def attempt(action: Callable[[], object]) -> Callable[[], None]:
    """As a widget's callback. A refusal is kept for `refusal` to show."""

    def callback() -> None:
        st.session_state.pop(_FAULT, None)
        try:
            action()
        except LabError as error:
            st.session_state[_FAULT] = (st.query_params.get("view"), error)

    return callback


def button(at: Address, name: str, action: Callable[[], object], icon: str, **options: Any) -> None:
    st.button(
        t(f"train.buttons.{name}"),
        key=at.key(name),
        icon=f":material/{icon}:",
        on_click=attempt(action),
        **options,
    )


def refusal() -> None:
    """Why the last button did nothing, until another is pressed or the view is left."""
    with st.container():
        view, error = st.session_state.get(_FAULT, (None, None))
        if error and view == st.query_params.get("view"):
            draw.problem(error)


def live(at: Address, busy: Callable[[], bool], body: Callable[[], None]) -> None:
    """Draw `body`, and again at intervals for as long as `busy`. The rest of the page stays put."""

    def interval() -> float | None:
        return jobs.poll_seconds() if busy() else None

    every = interval()

    @st.fragment(run_every=every)
    def panel() -> None:
        with st.container(gap="xsmall", key=f"ptm-live{at.scope}"), draw.guard():
            if interval() != every:
                st.rerun()
            body()

    panel()


def standing(job: Job[Any], *facts: str) -> str:
    """A job's status, then `facts`, then how long it will take."""
    said = [say(job.title), *facts]
    if waiting := jobs.waiting(job):
        said.append(say(waiting))
    elif job.active and job.seconds_left is not None:
        said.append(t("train.left", seconds=max(job.seconds_left, 1)))
    return " · ".join(said)


def progress(done: float, words: str, name: str = "") -> None:
    """One element whose height never changes, so that nothing below it jumps."""
    st.html(
        f'{_STYLE}<div class="ptm-progress"><p><b>{html.escape(name)}</b> {html.escape(words)}</p>'
        f'<progress value="{done:.3f}" aria-label="{html.escape(t("train.progress"))}"></progress>'
        "</div>"
    )


def heading(title: Label, under: Label = "") -> None:
    first, second = (html.escape(say(label)) for label in (title, under))
    st.html(f'{_STYLE}<p class="ptm-heading"><b>{first}</b> <span>{second}</span></p>')


def faults(found: Sequence[Job[Any]]) -> None:
    for job in {say(job.error): job for job in found if job.error}.values():
        draw.note(job.error or "", "error" if job.status == "failed" else "warning")


_STYLE = """<style>
[class*="ptm-top"] > :has(> [class*="ptm-bar"]) { min-width: min(100%, 24rem); }
[class*="ptm-live"] [data-stale="true"] { opacity: 1; }
.ptm-heading { margin: 0; line-height: 1.3; overflow-wrap: anywhere; }
.ptm-heading span { color: var(--muted); }
[data-testid="stElementContainer"]:has(.ptm-progress) { min-width: min(100%, 18rem); }
.ptm-progress p {
  margin: 0; white-space: nowrap; overflow: hidden; text-overflow: ellipsis;
  font-variant-numeric: tabular-nums;
}
.ptm-progress progress {
  display: block; width: 100%; height: .45rem; appearance: none; border: 0; border-radius: 1rem;
  overflow: hidden; background: var(--panel);
}
.ptm-progress progress::-webkit-progress-bar { background: var(--panel); }
.ptm-progress progress::-webkit-progress-value { background: var(--accent); transition: width .6s; }
.ptm-progress progress::-moz-progress-bar { background: var(--accent); }
</style>"""
