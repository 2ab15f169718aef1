"""A view's address: the typed parameters that determine everything it shows."""

import zlib
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar, cast
from urllib.parse import parse_qsl, urlencode, urlsplit

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import kept
from app.language import CATALOGUE
from app.roundtrip import Query
from ptm_core.errors import LabError
from ptm_core.messages import Language
from ptm_core.settings import Setting, Value, half_width

Display = Literal["page", "presenter", "bare", "slide"]
V = TypeVar("V", bound=Value)

PAGE_FILES = Path(__file__).resolve().parents[1] / "pages"
SECTIONS = {
    "": ("home", "learn"),
    "understand": ("objectives", "step", "masks", "tokenizers"),
    "try": ("predict", "train", "experiments"),
    "look_up": ("models", "architecture"),
}
"""The pages, by what people come to do. The first section has no menu."""
PAGES = tuple(
    name for names in SECTIONS.values() for name in names if (PAGE_FILES / f"{name}.py").is_file()
)

POSITIONS = ("chosen", "order", "prefix", "source")
"""These count a text's tokens or words, and so mean nothing for another text."""

_MOST_INTEGERS = 4096
_MOST_KEPT = 100_000  # characters; no view reads nearly so many


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def link(page: str, /, **parameters: object) -> str:
    """The address of a view, such as ``/masks?view=cost&stride=8``."""
    given = {name: _written(value) for name, value in parameters.items() if value is not None}
    query = urlencode(given, safe=",")
    return f"/{'' if page == 'home' else page}{'?' if query else ''}{query}"


def parse(address: str) -> tuple[str, dict[str, str]]:
    """The page and the parameters of what `link` made."""
    parts = urlsplit(address)
    return parts.path.strip("/") or "home", dict(parse_qsl(parts.query, keep_blank_values=True))


@cache
def streamlit_page(name: str, language: Language) -> st.Page:
    """For the navigation and for links. It is made once, as finding its file is slow."""
    title = CATALOGUE.text(f"shell.pages.{name}", language)
    return st.Page(PAGE_FILES / f"{name}.py", title=title, default=name == "home")


@dataclass
class AddressHistory:
    """What has happened to an address since the user came to it."""

    typed: set[str] = field(default_factory=set)  # parameters from outside that have yet to fit
    dropped: dict[str, str] = field(default_factory=dict)  # values that the last change made unfit
    subject: str | None = None  # marks the text that the positions count


@dataclass
class Address:
    """Parameters by their stable names. A value that cannot be read gives the default.

    What the user writes is private: it is kept in the store, and only Share puts it in a link.
    A text that a link brings lasts for the session, and leaves the stored one as it is.
    """

    page: str
    public: MutableMapping[str, str]
    private: MutableMapping[str, str]
    scope: str = ""  # tells an embedded view's widgets from those of its host
    memory: AddressHistory = field(default_factory=AddressHistory)
    used: dict[str, str | None] = field(default_factory=dict)  # by this run: what Share keeps
    ignored: set[str] = field(default_factory=set)  # parameters with bad values
    texts: dict[str, str] = field(default_factory=dict)  # what this run read of the user's writing
    view: str = ""  # the open one
    subject: str | None = None  # this run's: see `about`
    remarks: list[str] = field(default_factory=list)  # by controls, not yet shown
    bars: int = 0  # of controls, drawn so far
    text_bar: DeltaGenerator | None = None  # the one that holds the text box
    out_of_sight: bool = False  # controls are being read for a closed popover

    @classmethod
    def of_page(cls, page: str) -> "Address":
        """The address in the browser."""
        public, arrived = Query.of_page(page)
        memory, written = st.session_state.get("memory"), st.session_state.get("written")
        if memory is None or arrived:  # only a new session's address can have been typed
            memory = st.session_state["memory"] = AddressHistory(set(() if memory else public))
        if written is None:
            written = st.session_state["written"] = kept.read("text/")
        return cls(page, public, written, memory=memory)

    @classmethod
    def of_embedded(cls, address: str, key: str) -> "Address":
        """An address that lives in the session, and starts afresh when `address` changes."""
        page, parameters = parse(address)
        slot = f"embedded/{key}"
        if slot not in st.session_state or st.session_state[slot][0] != address:
            given = {"display": "bare", **parameters}
            st.session_state[slot] = (address, given, {}, AddressHistory(set(parameters)))
        _, public, private, memory = st.session_state[slot]
        return cls(page, public, private, scope=key, memory=memory)

    @property
    def embedded(self) -> bool:
        return bool(self.scope)

    @property
    def display(self) -> Display:
        known = ("page", "presenter", "bare", *["slide"] * self.embedded)
        return cast("Display", self.choice("display", known))

    def key(self, name: str) -> str:
        """A widget's key. Streamlit reserves the double underscore."""
        return f"{self.scope}/{self.page}/{name}".replace("__", "_-")

    def get(self, name: str) -> str | None:
        self.used[name] = self.public.get(name)
        return self.used[name]

    def set(self, **values: object) -> None:
        """Change parameters; None removes one."""
        changes = {name: _written(value) for name, value in values.items() if value is not None}
        self.memory.typed -= values.keys()
        if self.memory.subject and changes.keys() & POSITIONS:
            changes["of"] = self.memory.subject
        if self._write(dict.fromkeys(values) | changes):
            self.memory.dropped.clear()

    def _write(self, changes: Mapping[str, str | None]) -> bool:
        """Returns whether anything changed."""
        before = dict(self.public)
        after = {name: value for name, value in {**before, **changes}.items() if value is not None}
        if not any(name in after for name in POSITIONS):
            after.pop("of", None)
        if after == before:
            return False
        if isinstance(self.public, Query):
            self.public.replace(after)
        else:
            self.public.clear()
            self.public.update(after)
        return True

    def about(self, *units: str) -> None:
        """Say that positions count `units` of the texts read so far. Another text's are dropped.

        Positions carry a short mark of their text, as `of`. Those with no mark, as a person or
        a link gives them, are about whichever text they meet first.
        """
        if self.subject is not None:
            return
        self.subject = f"{zlib.crc32(repr((*units, *self.texts.values())).encode()) >> 12:05x}"
        if (self.public.get("of") or self.memory.subject) not in (None, self.subject):
            self._write(dict.fromkeys(POSITIONS))
        elif any(name in self.private and name not in self.public for name in self.texts):
            self._write({"of": self.subject})  # a reload would bring another text
        self.memory.subject = self.subject

    def text(self, name: str, default: str = "") -> str:
        """Something the user wrote: as a link gave it, else as the session kept it."""
        if name in self.public:
            self.private[name] = self.public[name]
        # Share keeps a default too, as the other language has a different one.
        written = self.used[name] = self.private.get(name, default)
        if self.subject is None:
            self.texts[name] = written
        return written

    def set_text(self, name: str, value: str | None) -> None:
        self.set(**{name: None})
        self.memory.dropped.clear()
        if value is None:
            self.private.pop(name, None)
        else:
            self.private[name] = value
        if not self.embedded and len(value or "") <= _MOST_KEPT:
            kept.write({f"text/{name}": value})

    def read(self, name: str, setting: Setting) -> Value:
        given = self.get(name)
        try:
            return setting.default if given is None else setting.read(name, given)
        except LabError:
            self.ignore(name)
            return setting.default

    def ignore(self, name: str) -> None:
        """Note that a parameter's value is of no use.

        One that was typed into the address stays there, and the page warns of it. Any other is
        dropped, and its own control says so.
        """
        self.ignored.add(name)
        self.used[name] = None
        if name in self.public and name not in self.memory.typed:
            self.memory.dropped[name] = self.public[name]
            self._write({name: None})

    def finish(self) -> list[str]:
        """After the view has run. Returns the parameters whose typed values do not fit."""
        self.memory.typed -= self.used.keys() - self.ignored
        return sorted(self.ignored & self.memory.typed)

    def _typed(self, name: str, default: V, low: float = 0, high: float = 0) -> V:
        return cast("V", self.read(name, Setting(default, low, high)))

    def choice(self, name: str, options: Iterable[str], default: str | None = None) -> str:
        choices = tuple(options)
        first = str(default if default in choices else choices[0])
        if (given := self.get(name)) is None or given in choices:
            return first if given is None else given
        return str(self.read(name, Setting(first, choices=choices)))

    def integer(self, name: str, default: int, low: int, high: int) -> int:
        return self._typed(name, int(default), low, high)

    def number(self, name: str, default: float, low: float, high: float) -> float:
        return self._typed(name, float(default), low, high)

    def flag(self, name: str, default: bool = False) -> bool:
        return self._typed(name, default)

    def integers(self, name: str) -> tuple[int, ...]:
        """Whole numbers from zero up, as in ``2,0,1``."""
        parts = half_width(self.get(name) or "").replace(",", " ").split()
        if len(parts) <= _MOST_INTEGERS and all(p.isdecimal() and len(p) < 10 for p in parts):
            return tuple(map(int, parts))
        self.ignore(name)
        return ()

    def choices(self, name: str, options: Iterable[str], default: Sequence[str] = ()) -> list[str]:
        """Several of `options`, as in ``bert,gpt``."""
        given = self.get(name)
        if given is None:
            return list(default)
        chosen = list(dict.fromkeys(filter(None, half_width(given).split(","))))
        if not frozenset(chosen) <= frozenset(options):
            self.ignore(name)
            return list(default)
        return chosen

    def shared(self) -> dict[str, str]:
        """The parameters that restore this view: those it read, and no others."""
        return {name: value for name, value in self.used.items() if value is not None}
