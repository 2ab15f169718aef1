"""The papers' comparisons, small enough to rerun in minutes.

Read in this order: `design` (what an experiment is), `table` (all of them), `measures`, `trials`,
`verdict`. Importing this package loads no torch.
"""

from ptm_core.experiments.design import Arm, Claim, Experiment, PaperTable
from ptm_core.experiments.results import Result, recorded
from ptm_core.experiments.running import run_experiment
from ptm_core.experiments.table import EXPERIMENTS, named
from ptm_core.experiments.verdict import Finding

__all__ = [
    "EXPERIMENTS",
    "Arm",
    "Claim",
    "Experiment",
    "Finding",
    "PaperTable",
    "Result",
    "named",
    "recorded",
    "run_experiment",
]
