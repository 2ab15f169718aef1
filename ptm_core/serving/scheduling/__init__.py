"""Share a few training workers between many visitors.

Work is a value that advances in short slices (`work`). A slice can go to any process, here or on
a cluster (`executors`), and go again if that process dies. So pausing, taking turns and computing
the same thing once are only bookkeeping (`scheduler`). Importing this package loads no torch.
"""

from ptm_core.serving.scheduling.executors import default_workers, open_executor, sliced
from ptm_core.serving.scheduling.limits import Limits
from ptm_core.serving.scheduling.records import Job
from ptm_core.serving.scheduling.scheduler import Scheduler
from ptm_core.serving.scheduling.work import Call, Stepwise, Training, Work
from ptm_core.serving.scheduling.workers import Workers

__all__ = [
    "Call",
    "Job",
    "Limits",
    "Scheduler",
    "Stepwise",
    "Training",
    "Work",
    "Workers",
    "default_workers",
    "open_executor",
    "sliced",
]
