"""What `serve` and the app have in common: one scheduler, inference queue and store; the warm-up.

Each option has an environment variable too, for Docker and `streamlit run app/main.py`.
"""

import gc
import logging
import os
import socket
import threading
import time
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from cachetools import cached

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.serving.store import Store, open_store
from ptm_core.settings import Setting

if TYPE_CHECKING:
    from ptm_core.serving.inference import InferenceQueue
    from ptm_core.serving.scheduling import Scheduler
    from ptm_core.serving.store.keeper import Keeper

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_INTERFACE = ("0.0.0.0", "::")
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vEthernet")
MOST_WORKERS = 256
SPARE_WORKERS = 2
UNVISITED_SECONDS = 8
"""A server that nobody has opened by then is waiting for a class, and warms up regardless."""
SETTLE_SECONDS = 2
"""For the browser to fetch the rest of its first page."""

first_page = threading.Event()
"""The app sets it when it has drawn a page."""
_options = ChainMap[str, str]({}, os.environ)  # the flags come first
_lock, _store_lock = threading.RLock(), threading.Lock()
_store: Store | None = None
_keeper: "Keeper | None" = None
running: "Scheduler | None" = None
"""The scheduler, once anything has needed it."""


def scheduler() -> "Scheduler":
    global running
    with _lock:
        running = running or _from_environment()
        return running


def store() -> Store:
    global _store
    with _store_lock:
        _store = _store or open_store()
        return _store


def keeper() -> "Keeper":
    """The way to the scheduler's jobs that also keeps them."""
    global _keeper
    from ptm_core.serving.store.keeper import Keeper

    with _lock:
        if _keeper is None or (_keeper.scheduler, _keeper.store) != (scheduler(), store()):
            if _keeper:
                _keeper.close()
            _keeper = Keeper(scheduler(), store())
        return _keeper


def unkept(token: str) -> Message | None:
    """Why one of this visitor's jobs is not in the store, without starting the scheduler."""
    return _keeper.fault(token) if _keeper else None


@cached({}, lock=threading.Lock())
def inference_queue() -> "InferenceQueue":
    from ptm_core.serving.inference import InferenceQueue

    return InferenceQueue()


def _from_environment() -> "Scheduler":
    from ptm_core.serving.scheduling import Limits, Scheduler, open_executor
    from ptm_core.serving.scheduling.executors import cores

    limits, name = Limits.from_environment(), "PTM_LAB_WORKERS"
    given = _options.get(name)
    workers = int(Setting(1, 1, MOST_WORKERS).read(name, given)) if given else None
    cluster = _options.get("PTM_LAB_CLUSTER") or None
    executor = open_executor(workers, cluster, SPARE_WORKERS)
    return Scheduler(executor, limits, gives_way=not cluster and executor.workers >= cores())


def network_addresses() -> list[str]:
    """Where others may reach this machine, read from its own interfaces: nothing is sent."""
    import psutil

    states = psutil.net_if_stats()
    return [
        found.address
        for name, addresses in psutil.net_if_addrs().items()
        if name in states and states[name].isup and not name.startswith(_VIRTUAL)
        for found in addresses
        if found.family == socket.AF_INET and not found.address.startswith(("127.", "169.254."))
    ]


def class_threads() -> str:
    """Torch's threads for predictions in a class. More would spin on the cores that pages need."""
    return str(min(max((os.cpu_count() or 1) // 2, 1), 4))


@contextmanager
def hosted(workers: int | None, cluster: str | None) -> Iterator[None]:
    """Around a server's life. Bad options and a cluster that is not there are refused at once."""
    close()  # one from earlier in this process was made without these options
    flags = {"PTM_LAB_WORKERS": workers, "PTM_LAB_CLUSTER": cluster}
    _options.update({name: str(value) for name, value in flags.items() if value is not None})
    try:
        store()
        if any(map(_options.get, (*flags, "PTM_LAB_LIMITS"))):
            scheduler()
        if Setting(True).read("PTM_LAB_WARM", _options.get("PTM_LAB_WARM") or True):
            threading.Thread(target=_warm_up, name="warm-up", daemon=True).start()
        yield
    finally:
        _options.clear()
        close()


def close() -> None:
    """Store the runs as they stand, and end the workers."""
    global running, _keeper, _store
    with _lock:
        for each in (_keeper, running, _store and _store.db):
            if each:
                each.close()
        running = _keeper = _store = None


def _warm_up() -> None:
    """Have workers and models ready before they are asked for, but let the first page go first."""
    first_page.wait(UNVISITED_SECONDS)
    time.sleep(SETTLE_SECONDS)
    for warm in (warm_workers, warm_judges, warm_tokenizers):
        try:
            warm()
        except (LabError, RuntimeError) as error:  # whoever needs what failed will be told again
            logging.getLogger("ptm_lab").warning("A part of the warm-up failed: %s", error)
    gc.freeze()  # what is loaded by now stays, so the collector need not walk through it again


def warm_workers() -> None:
    from ptm_core.serving.scheduling.work import warm_worker

    executor = scheduler().executor
    for _ in range(executor.workers):
        executor.submit(warm_worker)


def warm_judges() -> None:
    """Those that /predict opens with, if they are on disk. Nothing is downloaded."""
    from ptm_core.pretrained import judge_for, warm

    for task in ("mlm", "next", "nsp", "sop", "rtd"):
        judge = judge_for(task, "en")
        if judge and judge.ready():
            warm(replace(judge, backend=inference_queue().backend()), task)


def warm_tokenizers() -> None:
    """Those that are on disk. Loading one in class would hold up every page for a moment."""
    from ptm_core.text import TOKENIZERS, get_tokenizer, tokenizer_ready

    for name in filter(tokenizer_ready, TOKENIZERS):
        get_tokenizer(name, download=False)
