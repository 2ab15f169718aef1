"""Files from the model hub: what is cached, how big the rest is, and fetching it.

huggingface_hub does the talking, into its usual cache, in a process that can be ended at any time.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ptm_core.errors import LabError

REVISIONS = {
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "google-bert/bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    "distilbert/distilbert-base-uncased": "12040accade4e8a0f71eabdb258fecc2e7e948be",
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "albert/albert-base-v2": "8e2f239c5f8a2c0f253781ca60135db913e5c80c",
    "google-t5/t5-small": "df1b051c49625cf57a3d0d8d3863ed4d13564fe4",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "answerdotai/ModernBERT-base": "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    "HuggingFaceTB/SmolLM2-135M": "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
}
UNTRIED_REVISIONS = {
    "hfl/chinese-macbert-base": "a986e004d2a7f2a1c2f5a3edef4e20604a974ed1",
    "google/electra-small-discriminator": "fa8239aadc095e9164941d05878b98afe9b953c3",
}
"""From the hub's listings, and not run with this code. A copy of `main` on disk serves as well."""
PREVIEW_SECONDS = 4.0  # a page waits this long to learn a size
SILENCE_SECONDS = 20.0  # past HF_HUB_ETAG_TIMEOUT, before a hub that has said nothing is left
REMEMBER_SECONDS = 60.0  # a failed download is not tried again so soon, unless the user retries

Progress = Callable[[int, int], object]
"""Told the bytes done and in all (0 until known), in the caller's thread. Raising cancels."""

_PART = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,95}"
# Xet can bypass a mirror, and a USB stick cannot hold links.
_SWITCHES = ("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_SYMLINKS")


class HostError(LabError):
    """A fault in the host's files, with the value `where`, which no message may use.

    Pages show the message, so visitors learn no path. The command line shows `where` too.
    """

    def __str__(self) -> str:
        where = self.message.values.get("where")
        return f"{self.message} ({where})" if where else str(self.message)


class HubError(HostError):
    """The files cannot be had now."""

    @property
    def reason(self) -> str:
        """The last part of the message's key, such as offline, unreachable or missing."""
        return self.message.key.rpartition(".")[2]


@dataclass(frozen=True)
class Files:
    """Some files of one repository, at `revision`, or else at the commit we have pinned."""

    repository: str
    names: tuple[str, ...]
    revision: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(f"{_PART}(/{_PART})?", self.repository):
            raise LabError("text.hub.bad_name", name=self.repository[:80])

    @property
    def wanted(self) -> str:
        return self.revision or (REVISIONS | UNTRIED_REVISIONS).get(self.repository, "main")


_failures: dict[Files, tuple[float, HubError]] = {}
_path = lru_cache(maxsize=1024)(Path)  # making a path takes longer than looking for its file


def cache_folder() -> Path:
    """Where the hub client keeps models, by its own rules."""
    env = os.environ.get
    home = env("HF_HOME") or f"{env('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    folder = env("HF_HUB_CACHE") or env("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return _path(os.path.expandvars(folder)).expanduser()


def cached(files: Files) -> Path | None:
    """The folder that holds every one of the files, if there is one. Uses no network."""
    untried = files.wanted in UNTRIED_REVISIONS.values()
    cache, home = cache_folder(), f"models--{files.repository.replace('/', '--')}"
    for commit in (files.wanted, "main") if untried else (files.wanted,):
        if (reference := _path(cache, home, "refs", commit)).is_file():
            commit = reference.read_text(encoding="utf-8").strip()
        if all(_path(cache, home, "snapshots", commit, name).is_file() for name in files.names):
            return _path(cache, home, "snapshots", commit)
    return None


def size(files: Files, *, hurry: bool = True) -> int:
    """The bytes in the files that are not here yet. In a hurry, the hub gets one short try."""
    return 0 if cached(files) else _ask(files, None, fetch=False, hurry=hurry)


def download(files: Files, progress: Progress | None = None, *, retry: bool = False) -> Path:
    """The folder that holds the files, fetched if need be. A broken transfer is resumed."""
    if folder := cached(files):
        return folder
    when, recent = _failures.get(files, (0.0, None))
    if recent and not retry and time.monotonic() - when < REMEMBER_SECONDS:
        raise recent.with_traceback(None)
    try:
        _ask(files, progress, fetch=True, hurry=False)
    except HubError as error:
        if error.reason != "offline":
            _failures[files] = time.monotonic(), error
        raise
    if folder := cached(files):
        return folder
    raise _error("interrupted", files)


def _ask(files: Files, progress: Progress | None, *, fetch: bool, hurry: bool) -> int:
    """Run hub_process.py to its end, and return the bytes that were lacking."""
    offline = os.environ.get("HF_HUB_OFFLINE") or os.environ.get("TRANSFORMERS_OFFLINE") or ""
    if offline.upper() in ("1", "ON", "YES", "TRUE"):
        raise _error("offline", files)
    seconds = PREVIEW_SECONDS if hurry else SILENCE_SECONDS
    job = json.dumps([seconds, hurry, fetch, files.repository, files.wanted, files.names])
    with subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("hub_process.py"), job],
        env={**os.environ, **dict.fromkeys(_SWITCHES, "1")},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            for status in map(json.loads, process.stdout or ()):
                if "fault" in status:
                    raise _error(status["fault"], files, status.get("detail"))
                if progress:
                    progress(status["done"], max(status["done"], status["total"] or 0))
                if status["finished"]:
                    return int(status["total"])
        finally:
            process.kill()
    raise _error("interrupted", files)


def _error(reason: str, files: Files, detail: str | None = None) -> HubError:
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    detail = str(cache_folder()) if reason == "disk" else detail
    hub, where = (re.sub(r"//[^/]*@", "//", text) for text in (hub, detail or ""))  # no passwords
    return HubError(f"text.hub.{reason}", name=files.repository, hub=hub, where=where)
