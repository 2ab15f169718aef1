"""The tokenizers on offer, by name."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ptm_core.errors import LabError, unknown_name
from ptm_core.messages import Message
from ptm_core.text import hub
from ptm_core.text.tokenizer import Tokenizer
from ptm_core.text.wordpiece import Builtin


@dataclass(frozen=True)
class TokenizerEntry:
    name: str
    repository: str | None = None  # on the hub; the built-in tokenizer has none
    download_bytes: int = 0

    @property
    def title(self) -> Message:
        return Message(f"text.tokenizers.{self.name}")


TOKENIZERS = {
    entry.name: entry
    for entry in (
        TokenizerEntry("builtin"),
        TokenizerEntry("bert", "google-bert/bert-base-uncased", 466_062),
        TokenizerEntry("bert-chinese", "google-bert/bert-base-chinese", 268_943),
        TokenizerEntry("roberta", "FacebookAI/roberta-base", 1_355_863),
        TokenizerEntry("albert", "albert/albert-base-v2", 1_312_669),
        TokenizerEntry("t5", "google-t5/t5-small", 1_389_353),
    )
}
_REPOSITORIES = {
    **{repository.partition("/")[2]: repository for repository in hub.REVISIONS},
    **{name: entry.repository for name, entry in TOKENIZERS.items() if entry.repository},
    "bert-zh": "google-bert/bert-base-chinese",
}
_builtin = cache(Builtin)


def get_tokenizer(
    name: str = "builtin", download: bool = True, progress: hub.Progress | None = None
) -> Tokenizer:
    """One of `TOKENIZERS`, or that of any model on the hub. It is fetched once, if allowed."""
    if name == "builtin":
        return _builtin()
    choices = _files(name)
    folder = next(filter(None, map(hub.cached, choices)), None)
    if folder is None and not download:
        raise LabError("text.not_downloaded", name=name)
    return _published(folder or _download(choices, progress), name)


def tokenizer_ready(name: str) -> bool:
    """Whether it can be used without the network."""
    return name == "builtin" or any(map(hub.cached, _files(name)))


def _files(name: str) -> tuple[hub.Files, hub.Files]:
    """Either is enough, and the first is better."""
    if name not in _REPOSITORIES and (name.isalpha() or not name):  # a slip, not a hub name
        raise unknown_name(Message("text.kind.tokenizer"), name, TOKENIZERS)
    repository = _REPOSITORIES.get(name, name)
    return hub.Files(repository, ("tokenizer.json",)), hub.Files(repository, ("vocab.txt",))


def _download(choices: tuple[hub.Files, hub.Files], progress: hub.Progress | None) -> Path:
    try:
        return hub.download(choices[0], progress, retry=True)
    except hub.HubError as error:
        if error.reason != "missing":
            raise
    return hub.download(choices[1], progress, retry=True)


@lru_cache(maxsize=16)
def _published(folder: Path, name: str) -> Tokenizer:
    from ptm_core.text.hub_tokenizer import HubTokenizer  # spares the built-in one an import

    return HubTokenizer(folder, name)
