"""Runs of pages take turns, first come first served, so that a busy server stays quick.

One interpreter draws every page and sends every message. Streamlit starts each run as it is
asked for, and sends one message whenever it gets the interpreter. While many runs compete for
that, finished pages wait seconds to be sent. So a run begins only when an earlier one has been
sent whole, waits for a model, or has had its time.
"""

import asyncio
import sys
import time
from collections.abc import Callable
from functools import partial

import streamlit as st
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from ptm_core.serving import hosting

AT_ONCE = 2
"""One run can draw while the other's messages are sent."""
TURN_SECONDS = 0.2
"""A run that takes longer goes on beside the next ones."""
LONG_WAIT_SECONDS = 0.2
"""A longer wait for a turn asks training to give way."""
BRIEF_SECONDS = 0.0003
"""While one does, no thread keeps the interpreter for longer than this when another wants it.

A prediction asks for it some hundreds of times, and Python's usual 5 ms would make that seconds.
"""

_HEADER = "ptm-lab-socket"  # tells a run which socket asked for it
_ends: dict[str, Callable[[], object]] = {}  # of each socket's turn, from any thread
_overdue: set["_Socket"] = set()
_USUAL_SECONDS = sys.getswitchinterval()


class TakingTurns:
    """ASGI middleware that holds back a browser's request for a run until it is its turn."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._free = app, asyncio.Semaphore(AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            return await self._app(scope, receive, send)
        socket = _Socket(receive, send, self._free)
        name = str(id(socket))
        _ends[name] = partial(asyncio.get_running_loop().call_soon_threadsafe, socket.end_turn)
        headers = [*scope["headers"], (_HEADER.encode(), name.encode())]
        try:
            await self._app({**scope, "headers": headers}, socket.receive, socket.send)
        finally:
            del _ends[name]
            socket.end_turn()


def step_aside() -> None:
    """For a run that is about to wait: the next may begin."""
    if end := _ends.get(st.context.headers.get(_HEADER, "")):
        end()


class _Socket:
    def __init__(self, receive: Receive, send: Send, free: asyncio.Semaphore) -> None:
        self._receive, self._send, self._free = receive, send, free
        self._turn: asyncio.TimerHandle | None = None
        self._running = False  # Streamlit answers nothing to a poll of a panel that has gone

    async def receive(self) -> Message:
        message = await self._receive()
        if not self._turn and _asks_for_a_run(message.get("bytes") or b""):
            asked = time.monotonic()
            await self._free.acquire()
            if time.monotonic() - asked > LONG_WAIT_SECONDS and hosting.running:
                hosting.running.crowd.kept_waiting()
            self._turn = asyncio.get_running_loop().call_later(TURN_SECONDS, self._time_up)
        return message

    async def send(self, message: Message) -> None:
        if self._turn or self._running:
            self._running = not _ends_a_run(message.get("bytes") or b"")
            if not self._running:
                self.end_turn()
        await self._send(message)

    def _time_up(self) -> None:
        self.end_turn(overdue=self._running)

    def end_turn(self, overdue: bool = False) -> None:
        if self._turn:
            self._turn.cancel()
            self._turn = None
            self._free.release()
        (_overdue.add if overdue else _overdue.discard)(self)
        sys.setswitchinterval(BRIEF_SECONDS if _overdue else _USUAL_SECONDS)


def _asks_for_a_run(data: bytes) -> bool:
    return bool(BackMsg.FromString(data).HasField("rerun_script"))


def _ends_a_run(data: bytes) -> bool:
    """A run that ends for a rerun hands its turn on to that."""
    message = ForwardMsg.FromString(data)
    goes_on = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
    return message.HasField("script_finished") and not goes_on
