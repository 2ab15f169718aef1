"""The built-in corpora, and the one call that loads any corpus."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from ptm_core.corpora.corpus import Corpus
from ptm_core.corpora.decoding import read_bytes
from ptm_core.corpora.files import gc_paused, read
from ptm_core.corpora.speeches import speeches
from ptm_core.corpora.stories import stories
from ptm_core.errors import LabError
from ptm_core.messages import Language, Message
from ptm_core.settings import Setting


@dataclass(frozen=True)
class BuiltIn:
    name: str
    language: Language
    size: Setting
    """How many documents: those trained on for the stories, all of them for the speeches."""
    make: Callable[[int, int], Corpus]

    @property
    def title(self) -> Message:
        return Message(f"corpora.names.{self.name}")

    @property
    def about(self) -> Message:
        return Message(f"corpora.about.{self.name}")


_STORIES = Setting(3000, 1, 100_000)
CORPORA = {
    each.name: each
    for each in (
        BuiltIn("stories-en", "en", _STORIES, partial(stories, "en")),
        BuiltIn("stories-zh", "zh", _STORIES, partial(stories, "zh")),
        BuiltIn("speeches", "en", Setting(76, 1, 249), speeches),
    )
}


@lru_cache(maxsize=4)
@gc_paused()
def _built_in(name: str, size: int, seed: int) -> Corpus:
    return CORPORA[name].make(size, seed)


def load_corpus(
    source: str | Path,
    *,
    size: int | None = None,
    seed: int = 0,
    encoding: str | None = None,
    layout: str | None = None,
    column: str | None = None,
    language: str | None = None,
    kind: str | None = None,
) -> Corpus:
    """A built-in corpus by name, or the text in a file or folder.

    `size` is for a built-in corpus. The last five overrule what was understood of a file.
    """
    choices = dict(encoding=encoding, layout=layout, column=column, language=language, kind=kind)  # noqa: C408
    if isinstance(source, str) and source in CORPORA:
        if any(value is not None for value in choices.values()):
            raise LabError("corpora.not_a_file", name=source)
        allowed = CORPORA[source].size
        size = int(allowed.read("size", allowed.default if size is None else size))
        return _built_in(source, size, seed)
    name = str(source)
    if not os.path.lexists(name) and re.fullmatch(r"[\w -]*", name):
        raise LabError("corpora.no_corpus", name=name[:80], known=", ".join(CORPORA))
    if size is not None:
        raise LabError("corpora.size_of_file")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on "~nobody")
    if os.path.isdir(path):  # noqa: PTH112 (Path's own raises on a name too long)
        return read(path, path.resolve().name, seed, choices)
    return read(read_bytes(path), path.name, seed, choices)
