"""Workers on this machine: spawned processes, at a lower priority than the pages."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import LifoQueue
from typing import ParamSpec, TypeVar

from ptm_core.errors import LabError

P = ParamSpec("P")
T = TypeVar("T")

TRIES = 3
"""Work that has been in this many workers when they died is taken to be the cause."""
NICENESS = 10
_BELOW_NORMAL = 0x4000  # the same on Windows


class Workers(ThreadPoolExecutor):
    """An executor that says how many calls it can run at once.

    As it is, it runs them in threads. In a subclass, each thread waits for another process.
    """

    def __init__(self, workers: int) -> None:
        super().__init__(workers, "slices")
        self.workers = workers
        self._closed = threading.Event()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._run, partial(fn, *args, **kwargs))

    def _run(self, call: Callable[[], T]) -> T:
        return call()

    def _disconnect(self) -> None:
        """End the calls that are running in other processes."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Stop now: whoever shuts an executor down wants no more results from it."""
        self._closed.set()
        super().shutdown(wait=False, cancel_futures=cancel_futures)
        self._disconnect()
        super().shutdown(wait)


class Pool(Workers):
    """Each process is a pool of one, so that its death costs the others nothing."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._spawn = multiprocessing.get_context("spawn")
        self._lifeline, self._our_end = self._spawn.Pipe(duplex=False)
        self._idle: LifoQueue[ProcessPoolExecutor | None] = LifoQueue()  # the warmest is on top
        for _ in range(workers):
            self._idle.put(None)

    def _run(self, call: Callable[[], T]) -> T:
        process = self._idle.get()
        try:
            for _ in range(TRIES):
                if self._closed.is_set():
                    break
                process = process or ProcessPoolExecutor(
                    1, self._spawn, _initialize, (self._lifeline,)
                )
                try:
                    return process.submit(call).result()
                except BrokenProcessPool:
                    process = None
            raise LabError("scheduling.worker_died")
        finally:
            self._idle.put(process)

    def _disconnect(self) -> None:
        self._our_end.close()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        while wait and not self._idle.empty():
            if process := self._idle.get():
                process.shutdown()


def _initialize(lifeline: Connection) -> None:
    """In a new worker, before it loads torch."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL)
    else:
        os.nice(NICENESS)
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()


def _exit_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent. The pipe closes when the parent ends, even if it is killed."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(0)


class ClusterError(LabError):
    """Its message names the cluster's address, which is for the host alone."""
