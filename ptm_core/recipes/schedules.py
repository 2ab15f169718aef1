"""ERNIE 2.0's task schedules. Each is a function of the step, so a paused run keeps nothing."""

from bisect import bisect_right
from itertools import accumulate


def stage_table(schedule: str, tasks: int) -> list[list[int]]:
    """ERNIE 2.0's schedules (Table 7): the turns that each task (column) has in each stage (row).

    All three give every task the same total. With four tasks, and a turn of 10,000 steps,
    `sequential` is the paper's 20/10/10/10, 0/30/10/10, 0/0/40/10 and 0/0/0/50.
    """
    stages = range(tasks)
    if schedule == "multi-task":
        return [[tasks + 1] * tasks]
    if schedule == "continual":
        return [[(tasks + 1) * (task == stage) for task in stages] for stage in stages]
    return [[1] * stage + [stage + 2] + [0] * (tasks - stage - 1) for stage in stages]


def task_at(table: list[list[int]], step: int, steps: int) -> int:
    """Whose turn `step` is. Within a stage, tasks alternate; past `steps`, the last stage lasts."""
    edges = list(accumulate(sum(row) for row in table))
    row = table[min(bisect_right(edges, step * edges[-1] / steps), len(table) - 1)]
    turns = sorted(((k + 0.5) / n, task) for task, n in enumerate(row) for k in range(n))
    return turns[step % len(turns)][1]
