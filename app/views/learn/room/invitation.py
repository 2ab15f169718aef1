"""How students find a room: its code, its address and a QR code."""

from html import escape
from urllib.parse import urlsplit

import streamlit as st

from app import draw, fragments, share
from app.address import Address, link
from app.language import t
from app.rooms.records import Teaching
from ptm_core.serving import hosting

POLL_SECONDS = 2.0


def _site() -> str:
    """Where others reach the app. The teacher's own browser may be saying localhost."""
    parts = urlsplit(share.site("learn"))
    listening = st.get_option("server.address")
    if parts.hostname in hosting.LOOPBACK and listening in hosting.EVERY_INTERFACE:
        for address in hosting.network_addresses():
            return parts._replace(
                netloc=f"{address}:{parts.port}" if parts.port else address
            ).geturl()
    return parts.geturl()


def join_address(code: str) -> str:
    return f"{_site()}/join/{code}".rstrip("/")


def card(code: str, size: str = "") -> None:
    import segno

    address = join_address(code)
    picture = segno.make(address, micro=False).png_data_uri(border=3)
    st.html(
        f'<div class="ptm-invite {size}"><img src="{picture}" alt="{t("rooms.qr")}">'
        f"<div><span>{t('rooms.join_at')}</span>"
        f"<p>{escape(join_address('').removeprefix('http://'))}</p>"
        f"<span>{t('rooms.code')}</span><b>{code}</b></div></div>"
    )


def show(teaching: Teaching) -> None:
    @fragments.polling(POLL_SECONDS)
    def joined() -> None:
        with draw.guard():
            draw.caption(t("rooms.joined", count=len(teaching.members())))

    card(teaching.room.code)
    joined()
    if urlsplit(_site()).hostname in hosting.LOOPBACK:
        draw.note(t("rooms.only_here"), "warning")


def teachers_link(at: Address, teaching: Teaching) -> None:
    label, key = t("rooms.link.label"), at.key("teachers-link")
    popover = st.popover(label, icon=":material/key:", key=key, on_change="rerun")
    if popover.open:
        with popover:
            draw.caption(t("rooms.link.about"))
            address = _site() + link("learn", view="room", key=teaching.key)
            st.code(address, language=None, wrap_lines=True, width=480)
