"""Requests for runs wait for their turn, and no socket can keep one."""

import asyncio
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from app import turns

RUN = BackMsg(rerun_script={"page_name": "masks"})
DRAWN = ForwardMsg(delta={"new_element": {"html": {"body": "x"}}})
FINISHED = ForwardMsg(script_finished=ForwardMsg.FINISHED_SUCCESSFULLY)


class Server:
    """Stands in for Streamlit behind the middleware, with a socket for each of four browsers."""

    def __init__(self):
        self.heard, self.sends, self.headers, self.inboxes, self.tasks = [], {}, {}, {}, {}
        middleware = turns.TakingTurns(self._app)
        for name in "abcd":
            self.inboxes[name] = inbox = asyncio.Queue()
            scope = {"type": "websocket", "headers": [], "name": name}
            self.tasks[name] = asyncio.create_task(
                middleware(scope, inbox.get, asyncio.Queue().put)
            )

    async def _app(self, scope, receive, send):
        name = scope["name"]
        self.sends[name] = send
        self.headers[name] = {key.decode(): value.decode() for key, value in scope["headers"]}
        while (await receive())["type"] != "websocket.disconnect":
            self.heard.append(name)

    async def ask(self, names, request=RUN):
        for name in names:
            message = {"type": "websocket.receive", "bytes": request.SerializeToString()}
            self.inboxes[name].put_nowait(message)
            await self.begun()

    async def answer(self, name, message=FINISHED):
        await self.sends[name]({"type": "websocket.send", "bytes": message.SerializeToString()})

    async def begun(self):
        for _ in range(10):
            await asyncio.sleep(0)
        return "".join(self.heard)


@pytest.fixture(autouse=True)
def _two_long_turns(monkeypatch):
    monkeypatch.setattr(turns, "AT_ONCE", 2)
    monkeypatch.setattr(turns, "TURN_SECONDS", 3600)


def test_runs_begin_in_order_as_earlier_ones_are_sent_whole():
    async def visit():
        server = Server()
        await server.ask("abdc")
        await server.answer("a", DRAWN)
        await server.answer("a", ForwardMsg(script_finished=ForwardMsg.FINISHED_EARLY_FOR_RERUN))
        assert await server.begun() == "ab"
        for _ in range(2):  # the end of a run that had no turn frees none
            await server.answer("a")
            assert await server.begun() == "abd"
        await server.answer("b")
        assert await server.begun() == "abdc"

    asyncio.run(visit())


def test_a_second_click_in_ones_own_turn_and_a_ping_do_not_wait():
    async def visit():
        server = Server()
        await server.ask("aba")
        await server.ask("c", BackMsg(app_heartbeat=True))
        await server.ask("d")
        assert await server.begun() == "abac"

    asyncio.run(visit())


def test_a_socket_that_closes_gives_its_turn_back():
    async def visit():
        server = Server()
        await server.ask("abcd")
        server.tasks["c"].cancel()  # while it waits
        server.inboxes["a"].put_nowait({"type": "websocket.disconnect"})
        assert await server.begun() == "abd"

    asyncio.run(visit())


def test_a_run_that_never_ends_loses_its_turn(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.01)

    async def visit():
        server = Server()
        await server.ask("abcd")
        await asyncio.sleep(0.05)
        assert await server.begun() == "abcd"

    asyncio.run(visit())


def test_threads_change_often_only_while_a_run_that_began_is_overdue(monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.3)
    usual = sys.getswitchinterval()

    async def visit():
        server = Server()
        await server.ask("ab")
        await server.answer("a", DRAWN)  # and b is never answered
        assert sys.getswitchinterval() == usual
        await asyncio.sleep(0.35)
        assert sys.getswitchinterval() < usual / 10
        await server.answer("a")
        assert sys.getswitchinterval() == pytest.approx(usual, rel=0.01)

    asyncio.run(visit())


def test_a_run_that_steps_aside_lets_the_next_begin(monkeypatch):
    async def visit():
        server = Server()
        await server.ask("abcd")
        monkeypatch.setattr(turns.st, "context", SimpleNamespace(headers=server.headers["b"]))
        await asyncio.to_thread(turns.step_aside)
        assert await server.begun() == "abc"

    asyncio.run(visit())


def test_only_a_long_wait_asks_training_to_give_way(monkeypatch):
    monkeypatch.setattr(turns.hosting, "running", scheduler := Mock())
    monkeypatch.setattr(turns, "time", clock := Mock(monotonic=lambda: 0))

    async def visit():
        server = Server()
        await server.ask("abcd")
        for name, waited in (("a", 0.5), ("b", 2)):
            assert not scheduler.crowd.kept_waiting.called
            clock.monotonic = Mock(return_value=waited * turns.LONG_WAIT_SECONDS)
            await server.answer(name)
            await server.begun()
        scheduler.crowd.kept_waiting.assert_called_once()

    asyncio.run(visit())
