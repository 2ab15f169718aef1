"""What stands around every view: the page's title and tabs, and the tools in the top bar.

They are one component of ours, as a dozen of Streamlit's widgets took a fifth of every run.
The browser numbers its presses and repeats the last few in each message, so that none is lost
when several are made within one round trip, and none counts twice.
"""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import components, cookie, draw, roundtrip
from app.address import Address
from app.language import choose_language, has, language, t
from app.server import base_path
from ptm_core.messages import LANGUAGES

if TYPE_CHECKING:
    from app.page import View

Views = Mapping[str, "View"]

_HEARD, _DIALOG = "roundtrip/heard", "frame/dialog"


def unseen() -> None:
    """Only what the frame does out of sight, such as keeping the visitor's cookie."""
    _mount("ptm-frame-unseen", {})


def show(at: Address, known: Views) -> None:
    def obey(presses: object) -> None:
        for press in presses if isinstance(presses, list) else ():
            match press:
                case [int(number), str(control), str(value)] if number > _heard():
                    st.session_state[_HEARD] = number
                    _press(at, known, control, value)

    key = f"ptm-frame-{at.page}"
    _, changed = roundtrip.listen(key, "presses", obey)
    data = {"heard": _heard(), **_heading(at, known), **_tools(at)}
    _mount(key, data, on_presses_change=changed)


def _heard() -> int:
    """The last press obeyed. It starts at the clock, above any made in a session before this."""
    return int(st.session_state.setdefault(_HEARD, time.time_ns() // 1_000_000))


def _mount(key: str, data: Mapping[str, object], **callbacks: Any) -> None:
    renewal = base_path() + cookie.RENEWAL
    always = {"language": language(), "cookie": cookie.cookie(), "renewal": renewal}
    components.frame()(key=key, data={**always, **data}, **callbacks)


def _heading(at: Address, known: Views) -> dict[str, object]:
    """Its sequences are tuples: given a list, Streamlit imports pandas to see if it is a table."""

    def about(name: str) -> str:
        key = f"search.views.{at.page}.{name}.about"
        return t(key) if has(key) else ""

    home, several = at.page == "home", len(known) > 1
    title = t("shell.headline") if home else t(f"shell.pages.{at.page}")
    titles = {name: t(view.title) for name, view in known.items() if several}
    return {
        "title": title if at.display == "page" or not several else "",
        "tag": "h2" if home else "h1",  # Home's door has the page's title
        "view": at.choice("view", known),
        "tabs": tuple((n, words) for n, words in titles.items() if not known[n].secondary),
        "further": tuple((n, words, about(n)) for n, words in titles.items() if known[n].secondary),
        "tabsLabel": t("shell.view"),
        "furtherLabel": t("shell.more_views"),
    }


def _tools(at: Address) -> dict[str, object]:
    presenting = at.display == "presenter"
    return {
        "presenting": presenting,
        "present": t("shell.stop_presenting" if presenting else "shell.present"),
        "search": t("shell.search"),
        "share": t("shell.share.label"),
    }


def _press(at: Address, known: Views, control: str, value: str) -> None:
    if control == "view" and value in known:
        _open_view(at, known, value)
    elif control == "language" and value in LANGUAGES:
        choose_language(value)
        at.set(lang=value)
    elif control == "display":
        st.session_state["presenting"] = presenting = value == "presenter"
        at.set(display="presenter" if presenting else None)
    elif control == "dialog":
        st.session_state[_DIALOG] = value, None


def _open_view(at: Address, known: Views, name: str) -> None:
    """In one change, as each change leaves an address in the browser's history."""
    if name != (left := at.choice("view", known)):
        changes = {**known[left].switch(at, False), **known[name].switch(at, True)}
        at.set(view=name, step=None, **changes)


def dialog(at: Address) -> DeltaGenerator | None:
    """Open Search or Share, before a view that may be slow. Going to another address closes it.

    Returns the place for Share's links, which only the view can tell.
    """
    name, opened_at = st.session_state.get(_DIALOG, ("", None))
    if not name or (opened_at or at.memory) is not at.memory:
        return None
    st.session_state[_DIALOG] = name, at.memory
    if name == "share":
        return draw.dialog(t("shell.share.label"), st.container, _close)
    from app import search

    return draw.dialog(t("shell.search"), lambda: search.panel(at), _close)


def _close() -> None:
    st.session_state.pop(_DIALOG, None)
