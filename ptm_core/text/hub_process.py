"""The process in which huggingface_hub sizes or fetches some files. `hub` starts and ends it.

Five times a second it prints a line of JSON: the bytes done, the bytes in all, and any fault.
"""

import hashlib
import json
import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, BinaryIO
from urllib.request import getproxies, proxy_bypass

import httpx2
import huggingface_hub as hf
from huggingface_hub import constants, errors, file_download
from huggingface_hub.file_download import http_get
from huggingface_hub.utils.tqdm import silent_tqdm

status: dict[str, Any] = {"answered": False, "done": 0, "total": None, "finished": False}
# Not worth a retry: a laptop with no network is told at once.
_FINAL = (socket.gaierror, ConnectionRefusedError, errors.RemoteEntryNotFoundError)


class ProgressCounter(silent_tqdm):
    """In place of the library's progress bar."""

    def __init__(self, initial: int = 0, **_: object) -> None:
        status["done"] += initial

    def update(self, n: float | None = 1) -> None:
        status["done"] += n


def run(hurry: bool, fetch: bool, repository: str, revision: str, names: list[str]) -> None:
    """Ask about every file first, so that none is fetched unless the hub has them all."""

    def lacking(name: str) -> int:
        url = hf.hf_hub_url(repository, name, revision=revision)
        try:
            found = hf.get_hf_file_metadata(url)
        except httpx2.HTTPError as error:
            if hurry or _caused_by(error, _FINAL):
                raise
            status["answered"] |= isinstance(error, errors.HfHubHTTPError)  # perhaps "wait"
            found = hf.get_hf_file_metadata(url, timeout=60, retry_on_errors=True)
        if not found.commit_hash:
            raise errors.FileMetadataError("The answer is not a hub's: a sign-in page, perhaps.")
        here = hf.try_to_load_from_cache(repository, name, revision=found.commit_hash)
        return 0 if isinstance(here, str) else found.size or 0

    status.update(total=sum(ThreadPoolExecutor().map(lacking, names)), answered=True)
    for name in names if fetch else []:
        hf.hf_hub_download(repository, name, revision=revision, tqdm_class=ProgressCounter)
    status["done"] = max(status["done"], status["total"])


def resume(url: str, temp_file: BinaryIO, **options: Any) -> None:
    """The library drops what a failed download brought. Weights keep it, and are then checked."""
    draft, size = Path(temp_file.name), options.get("expected_size")
    sha256 = draft.name.partition(".")[0]
    if len(sha256) != 64 or not size or "resume_size" in options:  # a small file, or its own retry
        return http_get(url, temp_file, **options)
    with (kept := draft.with_name(f"{sha256}.incomplete")).open("a+b", buffering=4096) as file:
        http_get(url, file, resume_size=min(file.tell(), size), **options)
    with kept.open("rb") as whole:
        intact = hashlib.file_digest(whole, "sha256").hexdigest() == sha256
    temp_file.close()
    kept.replace(draft)
    if not intact:
        raise ValueError("The file does not match its SHA-256.")
    return None


def reason(error: BaseException) -> str:
    """The key of the message that names the cause."""
    if isinstance(error, errors.GatedRepoError):
        return "gated"
    if isinstance(error, errors.HfHubHTTPError):
        code = error.response.status_code
        if code == 401 and not isinstance(error, errors.RepositoryNotFoundError):
            return "token"
        return "missing" if code in (401, 403, 404) else "proxy" if code == 407 else "busy"
    if status["total"] is not None:
        return "disk" if isinstance(error, OSError) and error.errno else "interrupted"
    hub = httpx2.URL(constants.ENDPOINT)
    proxied = {"all", hub.scheme} & set(getproxies()) and not proxy_bypass(hub.host)
    hubs_own = isinstance(error, httpx2.ReadTimeout | errors.FileMetadataError)
    return "proxy" if proxied and not hubs_own else "unreachable"


def _caused_by(error: BaseException | None, kinds: tuple[type, ...]) -> bool:
    if error is None or isinstance(error, kinds):
        return error is not None
    return _caused_by(error.__cause__ or error.__context__, kinds)


def main(seconds: float, hurry: bool, *job: Any) -> None:
    """The hub has `seconds` for its first answer; the library alone would wait six minutes."""
    constants.DOWNLOAD_CHUNK_SIZE = 2**16  # its own 10 MB are minutes of a slow link
    file_download.http_get = resume
    deadline = time.monotonic() + seconds + (0 if hurry else constants.HF_HUB_ETAG_TIMEOUT)
    work = ThreadPoolExecutor().submit(run, hurry, *job)
    while not wait([work], 0.2).done and (status["answered"] or time.monotonic() < deadline):
        print(json.dumps(status), flush=True)
    if not work.done():
        status["fault"] = "slow" if hurry else "unreachable"
    elif error := work.exception():
        detail = None if isinstance(error, errors.HfHubHTTPError) else str(error)[:200]
        status.update(fault=reason(error), detail=detail)
    print(json.dumps(status | {"finished": True}), flush=True)


if __name__ == "__main__":
    try:
        main(*json.loads(sys.argv[1]))
    finally:
        os._exit(0)  # without waiting for the library, even when nobody reads us any more
