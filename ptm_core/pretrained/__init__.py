"""Models that can be questioned: hub checkpoints, and heads fitted on top of them.

Importing this package imports neither torch nor transformers; the first question does.
"""

from ptm_core.inference.engine import TASKS, Engine, Task
from ptm_core.pretrained.judge import HeldOutScore, Judge
from ptm_core.pretrained.on_examples import generator_for, guess_targets
from ptm_core.pretrained.prediction import Prediction, detect, fill, judge_pair, predict, warm
from ptm_core.pretrained.registry import JUDGES, all_judges, judge_for, judges_for

Score = HeldOutScore  # its earlier name

__all__ = [
    "JUDGES",
    "TASKS",
    "Engine",
    "HeldOutScore",
    "Judge",
    "Prediction",
    "Score",
    "Task",
    "all_judges",
    "detect",
    "fill",
    "generator_for",
    "guess_targets",
    "judge_for",
    "judge_pair",
    "judges_for",
    "predict",
    "warm",
]
