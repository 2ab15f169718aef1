"""A visitor's share of the server: their jobs go on, and their questions take turns."""

from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from app import draw, kept, turns
from app.cookie import token
from app.language import t
from ptm_core.errors import LabError
from ptm_core.pretrained import Judge
from ptm_core.pretrained.backend import Backend
from ptm_core.serving import hosting

J = TypeVar("J", bound=Judge)

PATIENCE_SECONDS = 0.7


def arrive() -> None:
    """On every page: keep this visitor's jobs going, and take up any that a restart cut off."""
    kept.drop_forgotten()
    if hosting.running:
        hosting.running.touch(token())
    if "arrived" not in st.session_state:
        st.session_state["arrived"] = True
        with suppress(LabError):  # `kept.fault` tells of it
            if any(status == "running" for _, status in hosting.store().statuses(token()).values()):
                hosting.keeper().jobs(token())


def _on_a_page() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def backend() -> Backend:
    """The server's queue and caches, taking this visitor's turns."""
    return hosting.inference_queue().backend(token() if _on_a_page() else "", _wait)


def served(judge: J) -> J:
    """`judge` on this visitor's `backend`. Pages ask no other."""
    return replace(judge, backend=backend())


def _wait(answer: Future[Any]) -> None:
    """Show the question's place in the queue.

    Drawing also lets Streamlit end a run that the visitor has moved on from, which gives up
    the place.
    """
    if answer.done() or not _on_a_page():
        wait([answer])
        return
    turns.step_aside()
    if wait([answer], PATIENCE_SECONDS).done:
        return
    notice = st.empty()
    while not answer.done():
        if place := hosting.inference_queue().position(answer):
            with notice:
                draw.caption(t("scheduling.waiting", position=place[0], seconds=max(place[1], 1)))
        else:
            notice.empty()
        wait([answer], PATIENCE_SECONDS)
    notice.empty()
