"""Train a recipe on a corpus. Importing this package loads no torch.

The lesson is in this folder: `dataset` (tokens), `loader` (examples), `batches` (tensors), `model`,
`losses`, `step` and `evaluation`. `runs` pauses, saves and resumes; `finetuning` comes after.
"""

from ptm_core.training.history import FewShot, History, Point, Score, loss_title
from ptm_core.training.runs.api import (
    advance,
    evaluate,
    held_out_examples,
    measured,
    restore,
    slices,
    train,
    training_examples,
)
from ptm_core.training.runs.cost import step_flops
from ptm_core.training.runs.runfile import dumps, load, loads, save
from ptm_core.training.runs.source import Source, source_of
from ptm_core.training.runs.state import State, extend, start

__all__ = ["FewShot", "History", "Point", "Score", "Source", "State", "loss_title", "source_of"]
__all__ += ["advance", "extend", "measured", "restore", "slices", "start", "step_flops", "train"]
__all__ += ["dumps", "evaluate", "held_out_examples", "load", "loads", "save", "training_examples"]
