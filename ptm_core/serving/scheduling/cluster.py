"""Workers on other machines, through Dask. Dask itself reruns the work of a worker that dies."""

import logging
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from ptm_core.errors import LabError
from ptm_core.serving.scheduling.workers import ClusterError, Workers

T = TypeVar("T")

MOST_WORKERS = 512
CONNECT_SECONDS = 4
NO_WORKERS_SECONDS = 10.0
"""Long enough for Dask to restart the only worker."""
CHECK_SECONDS = 1.0

_one_call = threading.Lock()


class Cluster(Workers):
    """Connects at once, and again after a loss. `workers` follows the cluster's size."""

    def __init__(self, address: str) -> None:
        super().__init__(MOST_WORKERS)
        self._address = address
        self._lock = threading.Lock()
        self._client: Any = None
        self._checked = self._had_workers = time.monotonic() - CHECK_SECONDS
        self.workers = 0
        try:
            while not self.workers:
                self._checked_client()
                time.sleep(0 if self.workers else CHECK_SECONDS)
        except BaseException:
            self._disconnect()
            raise

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise LabError("scheduling.no_dask") from None
        for name in ("distributed", "distributed.client"):  # faults get messages of our own
            logging.getLogger(name).setLevel(logging.CRITICAL)
        connect = partial(Client, self._address, timeout=CONNECT_SECONDS, set_as_default=False)
        return _within(CONNECT_SECONDS + 1, connect)

    def _checked_client(self) -> Any:
        """The client, having lately counted the workers through it."""
        asked = time.monotonic()
        with self._lock:
            if asked - self._checked >= CHECK_SECONDS:
                self._count_workers()
            if self._client is None:
                raise self._unreachable()
            if self._checked - self._had_workers > NO_WORKERS_SECONDS:
                raise ClusterError("scheduling.no_workers", address=self._address)
            return self._client

    def _count_workers(self) -> None:
        if self._closed.is_set():
            return
        if self._client is not None and self._client.status != "running":  # lost while idle
            self._disconnect()
        try:
            client = self._client = self._client or self._connect()
            count = len(_within(2 * CONNECT_SECONDS, client.nthreads))
        except LabError:
            raise
        except Exception:  # a bad address, a silent one and a lost one each raise their own
            self._disconnect()
        else:
            if count:
                self.workers, self._had_workers = min(count, MOST_WORKERS), time.monotonic()
        self._checked = time.monotonic()

    def _unreachable(self) -> LabError:
        return ClusterError("scheduling.unreachable", address=self._address[:200])

    def _run(self, call: Callable[[], T]) -> T:
        client = self._checked_client()
        from distributed import KilledWorker

        future = client.submit(_run_pickled, pickle.dumps(call), pure=False)
        while True:
            try:
                result: T | LabError = pickle.loads(future.result(CHECK_SECONDS))
            except TimeoutError:
                if self._checked_client() is not client:
                    raise self._unreachable() from None
            except KilledWorker:
                raise LabError("scheduling.worker_died") from None
            except (CancelledError, OSError):
                with self._lock:
                    if self._client is client:  # so that the next call connects afresh
                        self._disconnect()
                raise self._unreachable() from None
            else:
                if isinstance(result, LabError):
                    raise result
                return result

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with suppress(Exception):  # the scheduler may be gone
                _within(CHECK_SECONDS, client.close)


def _within(seconds: float, call: Callable[[], T]) -> T:
    """Dask's own timeouts do not cover a peer that accepts a connection and then says nothing."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="dask", daemon=True).start()
    return result.result(seconds)


def _run_pickled(call: bytes) -> bytes:
    """On a Dask worker. Bytes go both ways, so that Dask does not search our values for its own.

    One call at a time, because torch's thread count belongs to the whole process.
    """
    with _one_call:
        try:
            return pickle.dumps(pickle.loads(call)())
        except LabError as error:
            return pickle.dumps(error)
