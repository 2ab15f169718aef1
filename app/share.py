"""Links that restore a view. They are the only way that the user's text enters an address."""

import html
from collections.abc import Callable
from urllib.parse import urlsplit

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from app import draw
from app.address import Address, link
from app.language import language, t

LONGEST_LINK = 8000  # what web servers and proxies commonly accept


def site(page: str) -> str:
    """Where the app is served, as the visitor's browser sees it."""
    parts = urlsplit(st.context.url or "")
    path = parts.path.rstrip("/").removesuffix(f"/{page}")
    return f"{parts.scheme}://{parts.netloc}{path}" if parts.netloc else ""


def links(at: Address) -> None:
    """Call this after the view has run: a link holds only what the view read from its address."""
    parameters = {"lang": language(), **at.shared()}
    address = site(at.page) + link(at.page, **parameters)
    if len(address) > LONGEST_LINK:
        draw.note(t("shell.share.too_long", length=len(address), limit=LONGEST_LINK), "warning")
    draw.caption(t("shell.share.link"))
    st.code(address, language=None, wrap_lines=True)
    bare = site(at.page) + link(at.page, **{**parameters, "display": "bare"})
    draw.caption(t("shell.share.embed"))
    frame = f'<iframe src="{html.escape(bare)}" title="PTM Lab" width="100%" height="560"></iframe>'
    st.code(frame, language=None, wrap_lines=True)


def uploader(
    at: Address, label: str, key: str, take: Callable[[str, bytes], None], megabytes: int = 20
) -> None:
    """Hands a file's name and bytes to `take`, and is then empty again: the session keeps no copy.

    In a frame on another site it gives way to a link to its own tab. Such a frame has no cookies,
    and Streamlit refuses an upload without its own. Only the browser knows where it is, so both
    are drawn, and page.css shows one.
    """
    taken: int = st.session_state.get(f"{key}/taken", 0)

    def arrived() -> None:
        if file := st.session_state.get(f"{key}/{taken}"):
            st.session_state[f"{key}/taken"] = taken + 1
            if context := get_script_run_ctx():
                context.uploaded_file_mgr.remove_session_files(context.session_id)
            take(file.name, file.getvalue())

    address = link(at.page, **{"lang": language(), **at.shared(), "display": None})
    anchor = f'<a href=".{html.escape(address)}" target="_blank">{t("shell.share.own_tab")}</a>'
    with st.container(key=f"ptm-upload{key}"):
        st.file_uploader(label, key=f"{key}/{taken}", on_change=arrived, max_upload_size=megabytes)
        st.html(f'<p class="ptm-note">{t("shell.share.no_upload")} {anchor}</p>')
