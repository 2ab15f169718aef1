"""What the scheduler records of visitors and their jobs, and the snapshot that a page gets."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from ptm_core.messages import Message
from ptm_core.serving.scheduling.work import Work

V = TypeVar("V")
Status = Literal["waiting", "running", "paused", "stopped", "finished", "failed"]

LEAST_BYTES = 16_384
"""Charged for any job, so that the limit on bytes also bounds the number of jobs."""


@dataclass(frozen=True)
class Job(Generic[V]):
    """A snapshot of one job."""

    id: str
    kind: str
    label: str
    group: str
    tags: Mapping[str, Any]
    value: V
    progress: float
    status: Status
    error: Message | None
    shared: bool
    """Was it already being computed, or done, when this visitor asked?"""
    position: int
    """The turns before its next one."""
    wait: float
    """The seconds until then."""
    seconds_left: float | None

    @property
    def active(self) -> bool:
        return self.status in ("waiting", "running")

    @property
    def title(self) -> Message:
        return Message(f"scheduling.status.{self.status}")


@dataclass(eq=False)
class ScheduledTask:
    """Work in progress. Visitors who ask for the same thing share one, each by a `Ticket`."""

    work: Work
    busy: bool = False  # in a worker now
    turn: int = 0  # when it last went to one; 0: never
    pace: float | None = None  # a worker's seconds for the whole of it, by its latest slices
    error: Message | None = None

    @property
    def size(self) -> int:
        return max(self.work.size, LEAST_BYTES)

    @property
    def seconds_needed(self) -> float | None:
        return None if self.pace is None else self.pace * (1 - self.work.progress)

    def record(self, work: Work, seconds: float) -> None:
        if (gained := work.progress - self.work.progress) > 0:
            latest = seconds / gained
            self.pace = latest if self.pace is None else 0.7 * self.pace + 0.3 * latest
        self.work = work


@dataclass(eq=False)
class Ticket:
    """One visitor's job: a reference to a task, with that visitor's label and status."""

    task: ScheduledTask
    kind: str
    label: str
    group: str
    tags: Mapping[str, Any]
    shared: bool = False
    held: Literal["paused", "stopped"] | None = None
    reason: Message | None = None  # why, if it was not the visitor who paused it
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def active(self) -> bool:
        return not (self.held or self.task.error or self.task.work.resting)

    @property
    def status(self) -> Status:
        if self.active:
            return "running" if self.task.turn else "waiting"
        if self.task.error:
            return "failed"
        return "finished" if self.task.work.finished else self.held or "paused"

    def branch(self, work: Work, held: Literal["paused", "stopped"] | None = None) -> None:
        """Continue from `work` in a task of its own. Other tickets keep the old task."""
        self.task, self.held, self.reason = ScheduledTask(work), held, None


@dataclass(eq=False)
class Visitor:
    seen: float
    used: float = 0.0  # the workers' seconds; whoever has had the fewest goes next
    tickets: dict[str, Ticket] = field(default_factory=dict)

    @property
    def active(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets.values() if ticket.active]
