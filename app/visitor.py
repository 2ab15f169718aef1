"""Who is asking: a random token that the browser keeps in a cookie, and no address carries."""

import re
import secrets
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from app import draw
from app.language import t
from ptm_core.pretrained import Judge
from ptm_core.serving import hosting

J = TypeVar("J", bound=Judge)

COOKIE = "ptm_lab_visitor"
PATIENCE_SECONDS = 0.7

_TOKEN = re.compile(r"[\w-]{43}", re.ASCII)
_KEEP_SECONDS = 7 * 24 * 3600


def token() -> str:
    """The browser's, or a new one. Where cookies are refused, it lasts for this session."""
    if COOKIE not in st.session_state:
        given = _sent()
        st.session_state[COOKIE] = given if _TOKEN.fullmatch(given) else secrets.token_urlsafe(32)
    return str(st.session_state[COOKIE])


def _sent() -> str:
    return str(st.context.cookies.get(COOKIE, ""))


def cookie() -> str:
    """What the page's script sets, so that a refresh comes back as the same visitor."""
    return f"{COOKIE}={token()}; path=/; max-age={_KEEP_SECONDS}; samesite=lax"


def arrive() -> None:
    """On every page: keep this visitor's jobs going."""
    if hosting.running:
        hosting.running.touch(token())


def _on_a_page() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def served(judge: J) -> J:
    """`judge` on the server's queue and caches, taking this visitor's turns. Pages ask no other."""
    backend = hosting.inference_queue().backend(token() if _on_a_page() else "", _wait)
    return replace(judge, backend=backend)


def _wait(answer: Future[Any]) -> None:
    """Show the question's place in the queue.

    Drawing also lets Streamlit end a run that the visitor has moved on from, which gives up
    the place.
    """
    if answer.done() or wait([answer], PATIENCE_SECONDS if _on_a_page() else None).done:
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
