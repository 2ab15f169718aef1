"""The one rule that every claim is judged by."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Literal

from ptm_core.experiments.design import LOWER_IS_BETTER, Claim, is_share
from ptm_core.messages import Message

Verdict = Literal["reproduced", "within-noise", "reversed"]

STANDARD_ERRORS = 3
"""With three seeds each, two equal arms differ by this much about one time in 25."""


@dataclass(frozen=True)
class Finding:
    """A claim, and how far the seeds bear it out."""

    claim: Claim
    gap: float
    """Between the two means; positive if the arm expected to be better is."""
    noise: float | None
    """The gap that chance could make. One seed cannot tell."""

    @property
    def verdict(self) -> Verdict:
        if self.noise is None or abs(self.gap) <= self.noise:
            return "within-noise"
        return "reproduced" if self.gap > 0 else "reversed"

    @property
    def title(self) -> Message:
        return Message(f"experiments.verdicts.{self.verdict}")

    @property
    def reason(self) -> Message:
        """The figures that the verdict follows from."""
        if self.noise is None:
            return Message("experiments.one_seed")
        unit, scale, decimals = (
            ("points", 100, 1) if is_share(self.claim.metric) else ("plain", 1, 2)
        )
        gap = round(scale * self.gap, decimals)
        way = "leads" if gap > 0 else "trails" if gap < 0 else "level"
        return Message(f"experiments.gap.{unit}.{way}", gap=abs(gap), noise=scale * self.noise)


def judge(claim: Claim, arms: Mapping[str, Mapping[str, Sequence[float]]]) -> Finding:
    """A gap counts if it is more than three standard errors of the difference of the means."""
    better, worse = arms[claim.better][claim.metric], arms[claim.worse][claim.metric]
    gap = (fmean(better) - fmean(worse)) * (-1 if claim.metric in LOWER_IS_BETTER else 1)
    if min(len(better), len(worse)) < 2:
        return Finding(claim, gap, None)
    error = math.sqrt(variance(better) / len(better) + variance(worse) / len(worse))
    return Finding(claim, gap, STANDARD_ERRORS * error)
