"""Keeps the browser and the session in step when the user is quicker than the network.

Every message from the browser repeats its address and the value of every widget. One that is
sent before the last answer has arrived repeats old ones, which must not undo that answer.
So each run ends with a hidden number, and a message that repeats an older number is *behind*.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import streamlit as st

_QUERY, _UNSET = "roundtrip/query", object()
_MOST_IN_FLIGHT = 32
_visits = count()


class Query(MutableMapping[str, str]):
    """The parameters of the open page. The session holds them, and the browser shows a copy."""

    def __init__(self, page: str) -> None:
        self.page = page
        self.visit = next(_visits)  # its `id` may be that of one that has been freed
        self.turn = 0  # the number of the last run
        self.ended = 0  # that of the last to have drawn its number
        self.began_behind = False  # the last run did
        self.unannounced = False  # a callback has changed it, and no run has begun since
        self.widgets: dict[str, _Widget] = {}  # by key
        self._given: dict[str, str] = {}
        self._earlier: deque[dict[str, str]] = deque(maxlen=_MOST_IN_FLIGHT)

    @classmethod
    def of_page(cls, page: str) -> tuple["Query", bool]:
        """With whether the user has just come here: by a link, by Back, or by typing."""
        query: Query | None = st.session_state.get(_QUERY)
        sent = st.query_params.to_dict()
        if query is None or query.page != page:
            if query is not None:
                query.widgets.clear()  # they refer to it, and a cycle would stay for minutes
            query = st.session_state[_QUERY] = cls(page)
        elif sent == query._given:
            return query, False
        elif sent in query._earlier and address_behind():
            st.query_params.from_dict(query._given)
            return query, False
        query._given = sent
        return query, True

    @property
    def turn_key(self) -> str:
        return f"ptm-turn-{self.page}"

    def replace(self, parameters: Mapping[str, str]) -> None:
        """All at once, so that the browser's history gains one entry."""
        if st.session_state.get(_QUERY) is self:  # or a control of the last page has spoken late
            self._earlier.append(self._given)
            self._given = dict(parameters)
            self.unannounced = self.ended == self.turn
            st.query_params.from_dict(self._given)

    def __getitem__(self, name: str) -> str:
        return self._given[name]

    def get(self, name: str, default: Any = None) -> Any:
        """Mapping's own raises an exception for each parameter that is absent, as most are."""
        return self._given.get(name, default)

    def __setitem__(self, name: str, value: str) -> None:
        self.replace(self._given | {name: value})

    def __delitem__(self, name: str) -> None:
        rest = dict(self._given)
        del rest[name]
        self.replace(rest)

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)


def turn() -> tuple[int, int]:
    """Tells this run from every other."""
    query: Query = st.session_state[_QUERY]
    return query.visit, query.turn


def behind() -> bool:
    """Whether the browser wrote this message before it had all of the last run.

    Following a link, or Back, sends no widget's value, and so is never behind.
    """
    query: Query | None = st.session_state.get(_QUERY)
    return query is not None and st.session_state.get(query.turn_key, query.turn) != query.turn


def unannounced() -> bool:
    """Whether the address has changed with no new number to show for it.

    A poll can carry a press ahead of the press's own message, and a second press can end a run
    between its callbacks and its page.
    """
    query: Query | None = st.session_state.get(_QUERY)
    return query is not None and query.unannounced


def address_behind() -> bool:
    """Whether this message may repeat an address that has been changed since."""
    return unannounced() or behind()


def _widgets_behind() -> bool:
    """`behind`, even after `st.rerun` has begun a second run with the same message's values."""
    query: Query = st.session_state[_QUERY]
    return behind() or (query.began_behind and query.ended != query.turn)


@dataclass
class _Widget:
    read: Callable[[], object]  # what the browser last said of it
    value: object  # as last drawn or stored
    store: Callable[[Any], None]
    in_flight: list[object] = field(default_factory=list)  # values that the browser may yet show

    def changed(self) -> None:
        new = self.read()
        if new != self.value and not (new in self.in_flight and _widgets_behind()):
            self.store(new)
            self.value = new


def _widgets() -> dict[str, _Widget]:
    query: Query = st.session_state[_QUERY]
    return query.widgets


def hold(key: str, value: object, store: Callable[[Any], None]) -> Callable[[], None]:
    """Make the widget `key` show `value`. Returns its callback, which stores what the user did.

    A value that we send is sent again in every run, until a message that is not behind comes.
    """
    widget = _widgets().setdefault(key, _Widget(lambda: st.session_state.get(key), value, store))
    shown = st.session_state.get(key, _UNSET)
    if widget.in_flight or shown != value:
        earlier = (value if shown is _UNSET else shown, widget.value)
        widget.in_flight += [old for old in earlier if old not in widget.in_flight]
        st.session_state[key] = value
    widget.value, widget.store = value, store
    return widget.changed


def listen(key: str, name: str, store: Callable[[Any], None]) -> tuple[Any, Callable[[], None]]:
    """Hand each new state `name` of the component `key` to `store`.

    Returns the last one that was handed over, and the component's callback.
    """

    def read() -> object:
        return (st.session_state.get(key) or {}).get(name)

    widgets = _widgets()
    widget = widgets.get(key) or widgets.setdefault(key, _Widget(read, read(), store))
    widget.store = store
    return widget.value, widget.changed


def begin() -> None:
    """Before a page is drawn."""
    query: Query = st.session_state[_QUERY]
    widgets, caught_up = query.widgets, not _widgets_behind()
    for key, widget in list(widgets.items()):
        if key not in st.session_state:
            del widgets[key]
            continue
        widget.changed()  # a message that comes hard on another cuts that one's callbacks short
        if caught_up:
            widget.in_flight.clear()
    st.session_state[query.turn_key] = query.turn + 1
    query.turn += 1
    query.began_behind = not caught_up
    query.unannounced = False


def end() -> None:
    """After it: a browser that has this number has everything before it.

    The innermost fragment draws it, since that is part of every run.
    """
    query: Query = st.session_state[_QUERY]
    if query.ended != query.turn:
        query.ended = query.turn
        st.number_input("Turn", step=1, key=query.turn_key, label_visibility="collapsed")
