"""Judges that run a checkpoint: with its own heads, or with one that was fitted afterwards."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ptm_core.errors import LabError
from ptm_core.inference.engine import Engine, Task
from ptm_core.messages import Message
from ptm_core.pretrained import files
from ptm_core.pretrained.head import FittedHead, read_head
from ptm_core.pretrained.judge import HeldOutScore, Judge, Provenance
from ptm_core.pretrained.probes import failed_probe

DATA = Path(__file__).parent / "data"
SCORES = DATA / "scores.json"
"""Written by ``python -m benchmarks.judges accuracy --record``."""


@cache
def _recorded() -> dict[tuple[str, Task], HeldOutScore]:
    records = json.loads(SCORES.read_text(encoding="utf-8"))
    return {
        (name, s["task"]): HeldOutScore(**s) for name, scores in records.items() for s in scores
    }


@dataclass(frozen=True)
class HubJudge(Judge):
    """A checkpoint from the hub or in a folder, with the heads it was published with."""

    def missing(self) -> tuple[str, ...]:
        return () if files.folder_of(self.model) else (self.model,)

    def score(self, task: Task) -> HeldOutScore | None:
        return _recorded().get((self.name, task))

    def open(self, task: Task) -> Engine:
        self._check_task(task)
        engine = self.backend.engine(self.model)
        engine.checkpoint.require_head(task)
        return self._probed(engine, task, engine.probes)

    def _check_task(self, task: Task) -> None:
        if task not in self.tasks:
            name = Message(f"pretrained.tasks.{task}")
            raise LabError("pretrained.no_such_head", model=files.short_name(self.model), task=name)

    def _probed(self, engine: Engine, task: Task, known: dict[Hashable, Message | None]) -> Engine:
        if (self, task) not in known:
            known[self, task] = failed_probe(engine, task, self.language)
        if failure := known[self, task]:
            model = files.short_name(self.model)
            raise LabError("pretrained.failed_probe", model=model, failure=failure)
        return engine


@dataclass(frozen=True)
class FittedJudge(HubJudge):
    """A frozen checkpoint under a head from ``ptm-lab fit-head``."""

    provenance: Provenance = "fitted-head"
    file: Path = field(kw_only=True)

    @property
    def head(self) -> FittedHead:
        return _head(self.file)

    def score(self, task: Task) -> HeldOutScore | None:
        return self.head.score if task in self.tasks else None

    def everyday_score(self, task: Task) -> HeldOutScore | None:
        return self.head.everyday if task in self.tasks else None

    def open(self, task: Task) -> Engine:
        self._check_task(task)
        base = self.backend.engine(self.model)
        from ptm_core.pretrained.features import FittedEngine

        return self._probed(FittedEngine(base, self.head), task, base.probes)


_head = cache(read_head)
