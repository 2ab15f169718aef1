"""A page is a set of views, chosen by `view=`. Only the open one runs."""

import importlib
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from app import (
    components,
    controls,
    cookie,
    draw,
    fragments,
    frame,
    kept,
    passcode,
    roundtrip,
    share,
    visitor,
)
from app.address import PAGES, SECTIONS, Address, streamlit_page
from app.language import language, settle_language, t
from ptm_core.errors import unknown_name
from ptm_core.messages import LANGUAGES, Message
from ptm_core.serving import hosting

__all__ = ["PAGES", "View", "embed", "navigate", "show", "views"]

_ICON = (Path(__file__).parent / "components" / "icon.svg").read_text(encoding="utf-8")
_PICTURE_PAGES = ("home", "objectives", "masks", "tokenizers", "architecture")
"""Their views are quick, and neither poll nor wait in a queue that a click should end."""
_DISPLAY_STYLES = {
    "page": "",
    "presenter": "html{font-size:clamp(16px,1.35vw,26px)!important;--downloads:none}",
    "bare": '[data-testid="stHeader"]{display:none}'
    '[data-testid="stMainBlockContainer"]{padding:.5rem .75rem!important}',
}


@dataclass(frozen=True)
class View:
    title: str  # the key of its tab's label
    draw: Callable[[Address], None]
    # The parameters to change when a tab leads to this view (True) or away from it (False).
    switch: Callable[[Address, bool], Mapping[str, object]] = lambda _at, _entering: {}
    # Whether it takes the whole window, as a slide does, without the page's tabs and tools.
    alone: Callable[[Address], bool] = lambda _at: False
    secondary: bool = False  # it is in a menu, and has a tab only while it is open
    # An address that names no view but has one of these was made when this was the page's first.
    claims: tuple[str, ...] = ()


def views(page: str) -> Mapping[str, View]:
    """A page's views by name. The first is the one it opens on."""
    if page not in PAGES:
        raise unknown_name(Message("shell.page"), page, PAGES)
    found: Mapping[str, View] = importlib.import_module(f"app.views.{page}").VIEWS
    return found


def _menus() -> dict[str, list[st.Page]]:
    """Copies, as navigation marks the page that it opens."""
    return {
        section and t(f"shell.sections.{section}"): [
            copy(streamlit_page(name, language())) for name in names if name in PAGES
        ]
        for section, names in SECTIONS.items()
    }


def navigate() -> None:
    """Draw the navigation, and run the page that the address names."""
    settle_language()
    st.logo(_ICON, size="small")
    admitted = passcode.admitted(cookie.token())
    page = st.navigation(_menus(), position="top" if admitted else "hidden")
    st.set_page_config(f"{page.title} · PTM Lab", _ICON, "wide", initial_sidebar_state="collapsed")
    if admitted:
        visitor.arrive()
        page.run()
    else:
        frame.unseen()  # or two tabs that wait here would become two visitors
        passcode.ask()
        fragments.run_on_reconnecting()
    hosting.first_page.set()


def show(page: str, door: Callable[[], None] | None = None) -> None:
    """Everything on a page: its `door`, heading, tabs and tools, and the open view."""
    at = fragments.begin(page)
    _keep_presenting(at)
    st.html(components.page_style(f"/* {at.display} */{_DISPLAY_STYLES[at.display]}"))
    if door and at.display == "page":
        door()
    _draw_frame(at)
    sharing = frame.dialog(at)
    if page in _PICTURE_PAGES:
        fragments.alone(at, _body, _of_the_frame, fragments.DAILY)
    else:
        _body(at)
        fragments.run_on_reconnecting()
    if sharing:
        with sharing:
            share.links(at)


def _draw_frame(at: Address) -> None:
    with draw.guard():
        known = _views_at(at)
        if at.display != "bare" and not known[at.choice("view", known)].alone(at):
            frame.show(at, known)
            return
    frame.unseen()


def _body(at: Address) -> None:
    at.choice("lang", LANGUAGES)  # so that a bad one is reported
    with draw.guard():
        if at.display == "page" and (fault := kept.fault()):
            draw.note(fault, "warning")
        _run(at, _views_at(at))
    roundtrip.end()


def _of_the_frame(at: Address) -> list[str | None]:
    """The parameters that change what is around a view."""
    return [at.public.get(name) for name in ("view", "lang", "display")]


def embed(address: str, key: str) -> Address:
    """Draw the view at `address` inside the current one, with parameters of its own.

    Its controls are folded, unless the address has ``display=page``.
    """
    at = Address.of_embedded(address, key)
    with draw.guard():
        _run(at, _views_at(at))
    return at


def _views_at(at: Address) -> Mapping[str, View]:
    """The page's views. One that claims the address is written into it."""
    known = views(at.page)
    for name, view in known.items():
        if view.claims and "view" not in at.public and at.public.keys() & view.claims:
            at.set(view=name)
    return known


def _run(at: Address, known: Mapping[str, View]) -> None:
    at.view = at.choice("view", known)
    with st.container(gap="xsmall"):
        switch = st.empty() if at.display == "bare" else None
        with draw.guard():
            known[at.view].draw(at)
        if switch is not None and at.bars:
            with switch:
                controls.unfold_switch(at)
        if unfit := at.finish():
            draw.note(t("shell.ignored", names=", ".join(unfit)), "warning")


def _keep_presenting(at: Address) -> None:
    """Navigation empties the address, and a lecture should not lose its large type."""
    if "display" not in at.public and st.session_state.get("presenting"):
        at.set(display="presenter")
    st.session_state["presenting"] = at.display == "presenter"
