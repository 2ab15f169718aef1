"""Links that restore a view. They are the only way that the user's text enters an address."""

import html
from collections.abc import Callable
from urllib.parse import urlsplit

import streamlit as st

from app import draw
from app.address import Address, link
from app.language import language, t

LONGEST_LINK = 8000  # what web servers and proxies commonly accept


def _site(page: str) -> str:
    """Where the app is served, as the visitor's browser sees it."""
    parts = urlsplit(st.context.url or "")
    path = parts.path.rstrip("/").removesuffix(f"/{page}")
    return f"{parts.scheme}://{parts.netloc}{path}" if parts.netloc else ""


def links(at: Address) -> None:
    """Call this after the view has run: a link holds only what the view read from its address."""
    parameters = {"lang": language(), **at.shared()}
    address = _site(at.page) + link(at.page, **parameters)
    if len(address) > LONGEST_LINK:
        draw.note(t("shell.share.too_long", length=len(address), limit=LONGEST_LINK), "warning")
    draw.caption(t("shell.share.link"))
    st.code(address, language=None, wrap_lines=True, width=560)
    bare = _site(at.page) + link(at.page, **{**parameters, "display": "bare"})
    draw.caption(t("shell.share.embed"))
    frame = f'<iframe src="{html.escape(bare)}" title="PTM Lab" width="100%" height="560"></iframe>'
    st.code(frame, language=None, wrap_lines=True, width=560)


def uploader(at: Address, label: str, key: str, on_change: Callable[[], None]) -> None:
    """A file uploader, which in a frame on another site gives way to a link to its own tab.

    Such a frame has no cookies, and Streamlit refuses an upload without its own. Only the browser
    knows where it is, so both are drawn, and page.css shows one.
    """
    address = link(at.page, **{"lang": language(), **at.shared(), "display": None})
    anchor = f'<a href=".{html.escape(address)}" target="_blank">{t("shell.share.own_tab")}</a>'
    with st.container(key=f"ptm-upload{key}"):
        st.file_uploader(label, key=key, on_change=on_change)
        st.html(f'<p class="ptm-note">{t("shell.share.no_upload")} {anchor}</p>')
