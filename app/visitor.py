"""Who is asking: a random token that the browser keeps in a cookie, and no address carries."""

import re
import secrets
from concurrent.futures import Future, wait
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from app import draw
from app.language import t
from ptm_core.pretrained.desk import DESK
from ptm_core.serving import hosting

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
    """On every page: keep this visitor's jobs going, and give their questions a fair turn."""
    DESK.who, DESK.wait = _who, _wait
    if hosting.running:
        hosting.running.touch(token())


def _on_a_page() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def _who() -> str:
    return token() if _on_a_page() else ""


def _wait(answer: Future[Any]) -> None:
    """Show the question's place in the queue.

    Drawing also lets Streamlit end a run that the visitor has moved on from, which gives up
    the place.
    """
    if answer.done() or wait([answer], PATIENCE_SECONDS if _on_a_page() else None).done:
        return
    notice = st.empty()
    while not answer.done():
        if place := DESK.place(answer):
            with notice:
                draw.caption(t("scheduling.waiting", position=place[0], seconds=max(place[1], 1)))
        else:
            notice.empty()
        wait([answer], PATIENCE_SECONDS)
    notice.empty()
