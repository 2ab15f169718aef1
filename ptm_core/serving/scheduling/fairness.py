"""Fair queueing: which job gets a worker next, and how long each will wait."""

from collections.abc import Iterable
from itertools import zip_longest

from ptm_core.serving.scheduling.records import ScheduledTask, Visitor


def queue_order(visitors: Iterable[Visitor]) -> dict[ScheduledTask, Visitor]:
    """The tasks that want a worker, in the order they will get one, each with whose turn it is.

    Every visitor has one turn a round, however many jobs they have. The least served go first.
    """
    rows = [
        [(task, visitor) for task in _own_order(visitor)]
        for visitor in sorted(visitors, key=lambda visitor: visitor.used)
    ]
    order: dict[ScheduledTask, Visitor] = {}
    for one_round in zip_longest(*filter(None, rows)):
        for task, visitor in filter(None, one_round):
            order.setdefault(task, visitor)
    return order


def _own_order(visitor: Visitor) -> list[ScheduledTask]:
    """A group takes turns as one, so that an experiment's many jobs do not starve a run."""
    active, latest = visitor.active, dict[str, int]()
    for ticket in active:
        name = ticket.group or ticket.id
        latest[name] = max(latest.get(name, 0), ticket.task.turn)
    active.sort(key=lambda ticket: (latest[ticket.group or ticket.id], ticket.task.turn))
    return [ticket.task for ticket in active if not ticket.task.busy]


def seconds_left(task: ScheduledTask, tasks: Iterable[ScheduledTask], workers: int) -> float | None:
    """If the workers are shared evenly, each of `tasks` takes as much as `task`, or ends first."""
    own = task.seconds_needed
    if own is None:
        return None
    needs = (other.seconds_needed for other in tasks)
    return max(own, sum(own if need is None else min(need, own) for need in needs) / workers)
