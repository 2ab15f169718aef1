"""Reading a TOML file that a teacher wrote. Every fault names its place and its remedy."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from app.address import PAGES, link, parse
from ptm_core.errors import LabError
from ptm_core.messages import LANGUAGES, Language, Message

T = TypeVar("T")
ByLanguage = Mapping[Language, T]
Text = ByLanguage[str]


def fault(place: str, key: str, /, **values: object) -> LabError:
    return LabError("course.fault", place=place, fault=Message(f"course.{key}", **values))


@dataclass(frozen=True)
class TomlTable:
    """One table of a file. A value is given once for both languages, or as `.en` and `.zh`."""

    place: str
    values: Mapping[str, Any]

    @classmethod
    def of_file(cls, file: Path) -> "TomlTable":
        try:
            return cls(file.name, tomllib.loads(file.read_text(encoding="utf-8-sig")))
        except UnicodeDecodeError:
            raise fault(file.name, "encoding") from None
        except tomllib.TOMLDecodeError as error:
            raise fault(file.name, "syntax", detail=str(error)) from None
        except OSError as error:
            raise fault(file.name, "unreadable", detail=error.strerror) from None

    def allow(self, *names: str) -> None:
        """A misspelt name is refused, or what it was meant to say would silently be missing."""
        for name in self.values:
            if name not in names:
                raise fault(self.place, "unknown", name=name, known=", ".join(names))

    def _by_language(self, name: str) -> dict[Language, Any]:
        if name not in self.values:
            raise fault(self.place, "missing", name=name)
        given = self.values[name]
        if not isinstance(given, dict):
            return dict.fromkeys(LANGUAGES, given)
        if not given or not given.keys() <= set(LANGUAGES):
            raise fault(self.place, "languages", name=name)
        return {each: given.get(each, next(iter(given.values()))) for each in LANGUAGES}

    def text(self, name: str, otherwise: Text | None = None) -> Text:
        """Words. They must be there, unless `otherwise` is given."""
        if otherwise is not None and name not in self.values:
            return otherwise
        given = self._by_language(name)
        if not all(map(_is_text, given.values())):
            raise fault(self.place, "not_text", name=name)
        return {language: words.strip() for language, words in given.items()}

    def texts(self, name: str) -> ByLanguage[tuple[str, ...]]:
        """A list of words, which may be left out."""
        if name not in self.values:
            return dict.fromkeys(LANGUAGES, ())
        given = self._by_language(name)
        if not all(isinstance(each, list) and all(map(_is_text, each)) for each in given.values()):
            raise fault(self.place, "not_list", name=name)
        return {language: tuple(words) for language, words in given.items()}

    def flag(self, name: str) -> bool:
        given = self.values.get(name, False)
        if not isinstance(given, bool):
            raise fault(self.place, "not_flag", name=name)
        return given

    def tables(self, name: str) -> list["TomlTable"]:
        given = self.values.get(name, [])
        if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
            raise fault(self.place, "not_tables", name=name)
        return [TomlTable(f"{self.place}, [[{name}]] {n}", each) for n, each in enumerate(given, 1)]

    def address(self, name: str, otherwise: Text | None = None, *, text: bool = True) -> Text:
        """A view's address, with the table's `text` in it. A whole link from Share will do."""
        if otherwise is not None and name not in self.values:
            return otherwise
        written = self.text("text", dict.fromkeys(LANGUAGES, ""))
        return {
            language: self._local(name, address, written[language] if text else "")
            for language, address in self.text(name).items()
        }

    def _local(self, name: str, address: str, written: str) -> str:
        page, parameters = parse("/" + re.sub(r"^(\w+://[^/?]*)?/*", "", address))
        if page not in PAGES:
            raise fault(self.place, "no_page", name=name, known=", ".join(map(link, PAGES)))
        for theirs in ("lang", "display"):  # these are the reader's to choose
            parameters.pop(theirs, None)
        return link(page, **({"text": written} if written else {}) | parameters)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


@dataclass(frozen=True)
class Link:
    label: Text
    view: Text


def links(table: TomlTable) -> tuple[Link, ...]:
    found = table.tables("link")
    for each in found:
        each.allow("label", "view", "text")
    return tuple(Link(each.text("label"), each.address("view")) for each in found)
