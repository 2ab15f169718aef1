"""Keeps the scheduler's jobs in the store, and brings them back when their owner returns."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.serving.scheduling import Job, Scheduler
from ptm_core.serving.scheduling.admission import RUN
from ptm_core.serving.store import items
from ptm_core.serving.store.database import StoreError
from ptm_core.serving.store.visitors import RACE_RESULTS, Store
from ptm_core.training.race import results

RACE = "race"
"""The kind of a race's entrants, which are one group of jobs."""
LOOK_SECONDS = 1.0
SAVE_SECONDS = 10.0
"""How often a run is stored while it trains, and how soon a failed write is tried again."""


@dataclass
class _Owner:
    lock: threading.RLock = field(default_factory=threading.RLock)
    stored: dict[str, Hashable] = field(default_factory=dict)  # by job: its version in the store
    tried: dict[str, float] = field(default_factory=dict)  # when a write was last tried
    failed: dict[str, Message] = field(default_factory=dict)  # why it is not in the store
    unreadable: dict[str, Message] = field(default_factory=dict)  # these stay as they are
    race: list[str] = field(default_factory=list)  # the jobs whose results are in the store
    watched: bool = False  # some job is still changing, or waits to be stored
    seen: float = 0.0


class Keeper:
    """Pages read their jobs through this, so no run is shown as finished before it is stored."""

    def __init__(self, scheduler: Scheduler, store: Store) -> None:
        self.scheduler, self.store = scheduler, store
        self._owners = defaultdict[str, _Owner](_Owner)
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, name="keeper", daemon=True).start()

    def jobs(self, token: str) -> list[Job[Any]]:
        """Oldest first. The scheduler forgets an absent visitor's jobs all at once."""
        owner = self._owner(token)
        with owner.lock:
            jobs = self.scheduler.jobs(token) or self._restore(token, owner)
            self._save(token, owner, jobs)
            return jobs

    def remove(self, token: str, job: str) -> None:
        owner = self._owner(token)
        with owner.lock:
            if job in owner.stored and not self.store.fault:
                self.store.delete(token, job)
            owner.stored.pop(job, None)
            self.scheduler.remove(token, job)
            owner.failed.pop(job, None)

    def forget(self, token: str) -> None:
        """Everything of this visitor's, in memory and on disk."""
        owner = self._owner(token)
        with owner.lock:
            self.store.forget(token)
            for job in self.scheduler.jobs(token):
                self.scheduler.remove(token, job.id)
            for known in (owner.stored, owner.failed, owner.unreadable):
                known.clear()

    def fault(self, token: str) -> Message | None:
        """Why one of this visitor's jobs could not be stored, or brought back."""
        owner = self._owners.get(token) or _Owner()
        return next(iter([*owner.failed.values(), *owner.unreadable.values()]), None)

    def close(self) -> None:
        """Store what is still training, as it stands."""
        self._closed.set()
        self._look(everything=True)

    def _owner(self, token: str) -> _Owner:
        with self._lock:
            owner = self._owners[token]
            owner.seen = time.monotonic()
            return owner

    def _restore(self, token: str, owner: _Owner) -> list[Job[Any]]:
        tickets = []
        owner.stored.clear()
        if self.store.fault is None:
            for id in self.store.statuses(token):
                try:
                    if id not in owner.unreadable and (item := self.store.item(token, id)):
                        tickets.append(items.to_ticket(item))
                except LabError as error:
                    if isinstance(error, StoreError) and not self.store.fault:
                        raise  # it may pass, and a part would be taken for the whole
                    owner.unreadable[id] = Message("store.unreadable", reason=error.message)
        jobs = self.scheduler.restore(token, tickets) if tickets else []
        owner.stored.update((job.id, items.version(job)) for job in jobs)
        owner.tried.update(dict.fromkeys(owner.stored, time.monotonic()))
        return jobs

    def _save(self, token: str, owner: _Owner, jobs: list[Job[Any]], now: bool = False) -> None:
        if not self.store.lasting:
            return
        for job in jobs:
            version = items.version(job)
            due = now or time.monotonic() - owner.tried.get(job.id, -SAVE_SECONDS) >= SAVE_SECONDS
            at_rest = not (job.active and job.kind == RUN) and job.id not in owner.failed
            if version != owner.stored.get(job.id) and (due or at_rest):
                owner.tried[job.id] = time.monotonic()
                try:
                    self.store.put(token, items.to_item(job))
                except LabError as error:
                    owner.failed[job.id] = error.message
                else:
                    owner.stored[job.id] = version
                    owner.failed.pop(job.id, None)
        self._save_race(token, owner, [job for job in jobs if job.kind == RACE])
        ids = {job.id for job in jobs}
        owner.failed = {id: why for id, why in owner.failed.items() if id in ids}
        for id in owner.stored.keys() - ids if jobs else ():
            if owner.stored[id] == id:  # a fine-tuning that has made way for newer ones
                with suppress(LabError):
                    self.remove(token, id)
        owner.watched = bool(owner.failed) or any(job.active for job in jobs)

    def _save_race(self, token: str, owner: _Owner, racing: list[Job[Any]]) -> None:
        """The latest one's results, once it has ended. Its networks would fill a class's disk."""
        ranked = [job for job in racing if job.group == racing[-1].group and job.status != "failed"]
        ids = [job.id for job in ranked]
        if ids in ([], owner.race) or any(job.status != "finished" for job in ranked):
            return
        if time.monotonic() - owner.tried.get(ids[0], -SAVE_SECONDS) >= SAVE_SECONDS:
            owner.tried[ids[0]] = time.monotonic()
            try:
                self.store.note(token, {RACE_RESULTS: results.dumps([j.value for j in ranked])})
            except LabError as error:
                owner.failed[ids[0]] = error.message
            else:
                owner.race = ids
                owner.failed.pop(ids[0], None)

    def _look(self, everything: bool = False) -> None:
        with self._lock:
            owners = list(self._owners.items())
        for token, owner in owners:
            with owner.lock:
                if owner.watched:
                    self._save(token, owner, self.scheduler.jobs(token, seen=False), everything)
            with self._lock:  # by then the scheduler has let go of their jobs too
                minutes = (time.monotonic() - owner.seen) / 60
                gone = minutes > self.scheduler.limits.keep_minutes + 1
                if gone and not self.scheduler.jobs(token, seen=False):
                    self._owners.pop(token, None)

    def _watch(self) -> None:
        """For runs whose owner has closed the page."""
        while not self._closed.wait(LOOK_SECONDS):
            try:
                self._look()
            except Exception:
                logging.getLogger("ptm_lab").exception("A job could not be stored")
