"""The pieces of a panel that follows a job: polling, a progress bar, headings and errors."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from app import draw, fragments, jobs
from app.address import Address
from app.language import say, t
from ptm_core.figures import Label
from ptm_core.serving.scheduling import Job


def live(at: Address, busy: Callable[[], bool], body: Callable[[], None]) -> None:
    """Draw `body`, and again at intervals for as long as `busy`. The rest of the page stays put."""

    def interval() -> float | None:
        return jobs.poll_seconds() if busy() else None

    every = interval()

    @fragments.polling(every)
    def panel() -> None:
        with st.container(gap="xsmall", key=f"ptm-live{at.scope}"), draw.guard():
            if interval() != every:
                st.rerun()
            body()

    panel()


def status_line(job: Job[Any], *facts: str) -> str:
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


def errors(found: Sequence[Job[Any]]) -> None:
    """What went wrong in these jobs, each message once."""
    for job in {say(job.error): job for job in found if job.error}.values():
        draw.note(job.error or "", "error" if job.status == "failed" else "warning")


_STYLE = """<style>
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
