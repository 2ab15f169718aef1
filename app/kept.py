"""This visitor's text, progress and answers. Each change is in the store before it is drawn."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import streamlit as st

from app.cookie import COOKIE, token
from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.serving import hosting
from ptm_core.serving.store import Store, StoreError

WORK = ("text/", "lesson/", "claim/", "exercise/", "place/", "deck/", "prediction/", "race/")
"""The notes that are a student's work, and so go into its file."""

_SLOT, _FORGOTTEN = "kept", "kept/forgotten"
_OF_THE_PAGE = (_SLOT, COOKIE, "language", "roundtrip/", "ptm-turn", "memory")
"""What a session still needs once its visitor is forgotten."""


@dataclass
class _Notes:
    """All of one visitor's tabs share this, so none acts on what another has changed."""

    notes: dict[str, str] = field(default_factory=dict)  # replaced whole: reading needs no lock
    unsaved: dict[str, str | None] = field(default_factory=dict)
    error: LabError | None = None
    forgotten: int = 0  # how many times
    lock: threading.RLock = field(default_factory=threading.RLock)

    @contextmanager
    def trying(self) -> Iterator[None]:
        """A store that fails must not take the page with it."""
        with self.lock:
            try:
                yield
            except LabError as error:
                self.error = error.with_traceback(None)
                if not isinstance(error, StoreError):  # over a limit: it would block later changes
                    self.unsaved = {}

    def show(self, notes: Mapping[str, str | None]) -> None:
        self.notes = {key: value for key, value in notes.items() if value is not None}

    def save(self) -> None:
        if self.unsaved:
            hosting.store().note(token(), self.unsaved)
        self.unsaved, self.error = {}, None

    def load(self) -> None:
        self.show(hosting.store().notes(token()) | self.unsaved)


_visitors = WeakValueDictionary[tuple[Store, str], _Notes]()  # their sessions hold them
_joining = threading.Lock()


def _own() -> _Notes:
    own: _Notes | None = st.session_state.get(_SLOT)
    if own is None:
        with _joining:
            own = _visitors.setdefault((hosting.store(), token()), _Notes())
        st.session_state.update({_SLOT: own, _FORGOTTEN: own.forgotten})
        with own.trying():
            own.load()
            hosting.store().arrive(token())
    return own


def read(prefix: str) -> dict[str, str]:
    """The notes whose keys begin with `prefix`, by the rest of their keys."""
    notes = _own().notes
    return {key[len(prefix) :]: value for key, value in notes.items() if key.startswith(prefix)}


def get(key: str) -> str | None:
    return _own().notes.get(key)


def write(changes: Mapping[str, str | None]) -> None:
    """None deletes a note."""
    with (own := _own()).trying():
        if new := {key: value for key, value in changes.items() if own.notes.get(key) != value}:
            own.unsaved |= new
            own.show(own.notes | new)
            own.save()


def clear(prefix: str) -> None:
    write({prefix + key: None for key in read(prefix)})


def work() -> dict[str, str]:
    """Read afresh, as a race may have ended; and with what could not be stored."""
    with (own := _own()).trying():
        own.load()
    return {key: value for key, value in own.notes.items() if key.startswith(WORK)}


def fault() -> Message | None:
    """Why this visitor's work is not being kept, if it is not. A failed store is tried again."""
    if isinstance((own := _own()).error, StoreError):
        with own.trying():
            own.load()
            own.save()
    if error := own.error:
        return error.message
    return hosting.store().fault or hosting.unkept(token())


def forget() -> None:
    """Delete all that the server has of this visitor."""
    with (own := _own()).lock:
        hosting.keeper().forget(token())
        own.notes, own.unsaved, own.error = {}, {}, None
        own.forgotten += 1
    drop_forgotten()


def drop_forgotten() -> None:
    """Empty this session, if the visitor has had themselves forgotten, in this tab or another."""
    if (times := _own().forgotten) != st.session_state[_FORGOTTEN]:
        for key in list(st.session_state):
            if not str(key).startswith(_OF_THE_PAGE):
                del st.session_state[key]
        st.session_state[_FORGOTTEN] = times
