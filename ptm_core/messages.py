"""Everything the project says to people, in English and Simplified Chinese.

A key such as ``text.empty`` names the file ``locales/text.toml`` and the entry ``empty`` in it.
An entry holds both languages side by side, with ``{name}`` placeholders::

    too_long.en = "The text has {length:,} characters."
    too_long.zh = "文本有 {length:,} 个字符。"
"""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")


def _flatten(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    if texts := {name: value for name, value in table.items() if isinstance(value, str)}:
        yield prefix, texts
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(f"{prefix}.{name}", value)


def read_entries(file: Path) -> dict[str, dict[str, str]]:
    """One catalogue file as key -> language -> text; empty if there is no such file."""
    if not file.is_file():
        return {}
    return dict(_flatten(file.stem, tomllib.loads(file.read_text(encoding="utf-8"))))


@lru_cache(maxsize=256)
def _area(folders: tuple[Path, ...], name: str) -> dict[str, dict[str, str]]:
    files = (folder / f"{name}.toml" for folder in reversed(folders))
    return {key: entry for file in files for key, entry in read_entries(file).items()}


@dataclass(frozen=True)
class Catalogue:
    """Folders of message files. A file is read when one of its keys is first asked for."""

    folders: tuple[Path, ...]

    def _entry(self, key: str) -> dict[str, str] | None:
        return _area(self.folders, key.partition(".")[0]).get(key)

    def __contains__(self, key: str) -> bool:
        return self._entry(key) is not None

    def text(self, key: str, language: Language, /, **values: object) -> str:
        """The entry, filled in. A value that is itself a `Message` is translated too."""
        entry = self._entry(key)
        if entry is None:
            raise KeyError(f"No message named {key!r}")
        for name, value in values.items():
            if isinstance(value, Message):
                values[name] = self.text(value.key, language, **value.values)
        return entry[language].format_map(values)


CORE = Catalogue((Path(__file__).parent / "locales",))


@dataclass(frozen=True, init=False)
class Message:
    """Something to say, kept as a key and values until the reader's language is known."""

    key: str
    values: Mapping[str, object] = field(hash=False)

    def __init__(self, key: str, /, **values: object) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "values", values)

    def text(self, language: Language = "en") -> str:
        return CORE.text(self.key, language, **self.values)

    def __str__(self) -> str:
        return self.text()
