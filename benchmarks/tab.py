"""A browser tab without the browser: it speaks to Streamlit's websocket as the front end does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

from app.cookie import COOKIE


@dataclass
class PageContents:
    """What one run of the page put on it."""

    pictures: int = 0
    errors: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    buttons: dict[str, str] = field(default_factory=dict)  # label -> id
    sliders: dict[str, str] = field(default_factory=dict)

    def add(self, message: ForwardMsg) -> None:
        element = message.delta.new_element
        match element.WhichOneof("type"):
            case "bidi_component":
                self.pictures += bool(element.bidi_component.bytes)
            case "exception":
                self.errors.append(element.exception.message)
            case "html":
                body = element.html.body
                wrong = body.startswith('<p class="ptm-note error')
                (self.errors if wrong else self.words).append(body)
            case "button" if not element.button.disabled:
                self.buttons[element.button.label] = element.button.id
            case "slider":
                self.sliders[element.slider.label] = element.slider.id


class Tab:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._cached: dict[str, ForwardMsg] = {}
        self._address, self._page = "/", ""
        self._fragments: dict[str, str] = {}  # of each button or slider that lies in one
        self.asked = 0
        self.polls: dict[str, float] = {}
        """The fragments that the page wants run again, with their intervals."""

    async def go(
        self, address: str | None = None, press: str = "", fragment: str = "", to: int | None = None
    ) -> PageContents:
        """Open an address, press the button with an id, or run a fragment; wait for the end.

        The id may be a slider's, which is moved `to` a value.
        """
        self._address, self.asked = address or self._address, self.asked + 1
        parts, request = urlsplit(self._address), BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string = parts.path.strip("/"), parts.query
        state.page_script_hash = "" if address else self._page
        state.fragment_id = fragment or self._fragments.get(press, "")
        state.is_auto_rerun = bool(fragment)
        state.cached_message_hashes.extend(self._cached)
        if to is not None:
            state.widget_states.widgets.add(id=press).double_array_value.data.append(to)
        elif press:
            state.widget_states.widgets.add(id=press, trigger_value=True)
        await self._socket.send(request.SerializeToString())
        return await self._drawn()

    async def _drawn(self) -> PageContents:
        drawn, polls = PageContents(), dict[str, float]()
        while True:
            message = ForwardMsg.FromString(await self._socket.recv(decode=False))
            if message.metadata.cacheable and not message.ref_hash:
                self._cached[message.hash] = message
            message = self._cached[message.ref_hash] if message.ref_hash else message
            match message.WhichOneof("type"):
                case "delta":
                    drawn.add(message)
                    element = message.delta.new_element
                    if control := element.button.id or element.slider.id:
                        self._fragments[control] = message.delta.fragment_id
                case "new_session":
                    polls = {}
                case "auto_rerun" if message.auto_rerun.interval < 3600:  # a page's own is daily
                    polls[message.auto_rerun.fragment_id] = message.auto_rerun.interval
                case "page_info_changed":
                    path = urlsplit(self._address).path
                    self._address = f"{path}?{message.page_info_changed.query_string}"
                case "navigation":
                    self._page = message.navigation.page_script_hash
                case "page_not_found":
                    drawn.errors.append(f"No page at {self._address}")
                case "script_finished":
                    if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:  # a whole page
                        self.polls = polls
                    if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                        return drawn


@asynccontextmanager
async def open_tab(site: str, token: str) -> AsyncIterator[Tab]:
    """A new session at `site`, for the visitor whose cookie holds `token`."""
    async with connect(
        f"{site.replace('http', 'ws', 1)}/_stcore/stream",
        subprotocols=[Subprotocol("streamlit")],
        additional_headers={"Cookie": f"{COOKIE}={token}"},
        proxy=None,
        max_size=None,
        open_timeout=60,
        ping_interval=None,
    ) as socket:
        yield Tab(socket)
