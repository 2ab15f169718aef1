"""Who is asking: a random token that the browser keeps in a cookie, and no address carries."""

import re
import secrets

import streamlit as st

COOKIE = "ptm_lab_visitor"
COOKIE_SECONDS = 400 * 24 * 3600
"""The longest that browsers allow. The store decides how long a visitor's work is kept."""
RENEWAL = "/visitor"
"""Sends a browser its own cookie again. Safari keeps one that a script has set for only a week."""

_TOKEN = re.compile(r"[\w-]{43}", re.ASCII)


def checked(sent: object) -> str | None:
    return sent if isinstance(sent, str) and _TOKEN.fullmatch(sent) else None


def new_token() -> str:
    return secrets.token_urlsafe(32)


def token() -> str:
    """The browser's, or a new one. Where cookies are refused, it lasts for this session."""
    if (known := st.session_state.get(COOKIE)) is None:
        known = st.session_state[COOKIE] = checked(_sent()) or new_token()
    return str(known)


def _sent() -> str:
    return str(st.context.cookies.get(COOKIE, ""))


def cookie(given: str | None = None) -> str:
    """What the browser is to keep, so that it comes back as the same visitor."""
    return f"{COOKIE}={given or token()}; path=/; max-age={COOKIE_SECONDS}; samesite=lax"
