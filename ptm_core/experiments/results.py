"""What an experiment found, and the records that ship with the lab."""

import json
import os
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ptm_core.experiments.design import Curve, Experiment
from ptm_core.experiments.table import named
from ptm_core.experiments.trials import Trial, measurements_of, training_corpus
from ptm_core.experiments.verdict import Finding, Verdict, judge
from ptm_core.saving import save_file
from ptm_core.training import source_of

RECORDS = Path(__file__).parent / "records"


@dataclass(frozen=True)
class Result:
    """Every list has one item a seed."""

    experiment: Experiment = field(repr=False)
    seeds: list[int]
    corpus: str
    fingerprint: str
    arms: dict[str, dict[str, list[float]]]
    """Arm, then metric."""
    curves: dict[str, dict[str, list[Curve]]] = field(repr=False)
    texts: dict[str, dict[str, list[str]]] = field(repr=False)
    settings: dict[str, dict[str, Any]] = field(repr=False)
    """Of each arm, as `Arm.to_json` gave them when it ran."""
    hardware: str

    @property
    def findings(self) -> list[Finding]:
        """One for each claim that was measured. On the user's own text, not all are."""
        return [
            judge(claim, self.arms)
            for claim in self.experiment.claims
            if all(claim.metric in self.arms.get(arm, {}) for arm in (claim.better, claim.worse))
        ]

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict

    def to_json(self) -> dict[str, Any]:
        """The last line of ``ptm-lab experiment --json``, and a record's content."""
        own = {name: value for name, value in vars(self).items() if name != "experiment"}
        findings = [
            {**asdict(each.claim), "verdict": each.verdict, "gap": each.gap, "noise": each.noise}
            for each in self.findings
        ]
        return {"name": self.experiment.name, "verdict": self.verdict, **own, "findings": findings}

    def pooled(self, other: "Result") -> "Result":
        """With the seeds of `other`, on the same corpus, that this one lacks."""
        new = [at for at, seed in enumerate(other.seeds) if seed not in self.seeds]

        def joined(part: str) -> dict[str, Any]:
            mine, theirs = getattr(self, part), getattr(other, part)
            return {
                arm: {k: [*v, *(theirs[arm][k][at] for at in new)] for k, v in found.items()}
                for arm, found in mine.items()
            }

        seeds = [*self.seeds, *(other.seeds[at] for at in new)]
        parts = {part: joined(part) for part in ("arms", "curves", "texts")}
        return replace(self, seeds=seeds, **parts)  # type: ignore[arg-type]


def gather(experiment: Experiment, seeds: Sequence[int], trials: Sequence[Trial]) -> Result:
    """The result of finished trials."""
    parts: dict[str, dict[str, dict[str, list[Any]]]] = {"metrics": {}, "curves": {}, "texts": {}}
    for arm in experiment.arms:
        for measurement in (each for seed in seeds for each in measurements_of(arm, seed, trials)):
            for part, by_arm in parts.items():
                for name, value in getattr(measurement, part).items():
                    by_arm.setdefault(arm.name, {}).setdefault(name, []).append(_rounded(value))
    source = trials[0].state.corpus
    settings = {arm.name: arm.to_json() for arm in experiment.arms}
    found = parts["metrics"], parts["curves"], parts["texts"]
    return Result(experiment, list(seeds), source.name, source.digest, *found, settings, _machine())


def _rounded(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_rounded(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value


def _machine() -> str:
    """The one that asked for the work. On a cluster, others did it."""
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.is_file() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.processor() or platform.machine())
    software = f"Python {platform.python_version()}, PyTorch {version('torch')}"
    return f"{processor} x {os.cpu_count()}, {platform.system()}, {software}"


def write_record(result: Result) -> Path:
    """One line for each field, so that a change reads well in a diff."""
    fields = result.to_json().items()
    lines = [f"{json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in fields]
    path = RECORDS / f"{result.experiment.name}.json"
    save_file(path, "{\n" + ",\n".join(lines) + "\n}\n")
    return path


def recorded(name: str) -> Result | None:
    """The result that ships with the lab, made by ``ptm-lab experiment NAME --record``."""
    experiment, path = named(name), RECORDS / f"{name}.json"
    if not path.is_file():
        return None
    saved = json.loads(path.read_text(encoding="utf-8"))
    derived = ("name", "verdict", "findings")
    return Result(experiment, **{key: value for key, value in saved.items() if key not in derived})


def stale(record: Result) -> list[str]:
    """What has changed since `record` was made: the names of arms, and ``corpus``."""
    now = {arm.name: arm.to_json() for arm in record.experiment.arms}
    changed = [arm for arm in now | record.settings if now.get(arm) != record.settings.get(arm)]
    text = training_corpus(record.experiment, source_of(record.corpus)).pinned()
    return changed + ["corpus"] * (text.digest != record.fingerprint)
