"""Fine-tune a trained run on labelled examples, in BERT's four shapes or as text to text.

Read in this order: `layout` (examples), `heads` or `text_to_text` (the model), `loop` (steps),
`scoring`. Importing this package loads no torch.
"""

from typing import Any

from ptm_core.corpora import Task
from ptm_core.training.finetuning.results import HeldOutAnswer, Outcome, Tuned
from ptm_core.training.finetuning.settings import METHODS, SHAPES, FineTuning
from ptm_core.training.runs.state import State

Prediction = HeldOutAnswer  # its earlier name

__all__ = [
    "METHODS",
    "SHAPES",
    "FineTuning",
    "HeldOutAnswer",
    "Outcome",
    "Prediction",
    "Tuned",
    "finetune",
]


def finetune(
    state: State, task: str | Task = "sentence", settings: FineTuning | None = None, **changes: Any
) -> Tuned:
    """Train a task's head on `state`'s network: ``finetune(run, "tagging", method="frozen")``.

    `task` is one of `SHAPES`, ``"all"`` for the four at once as text to text, or labelled
    examples. The result depends on the arguments alone, and `state` stays as it was.
    """
    from ptm_core.training.finetuning import loop

    return loop.finetune(state, task, (settings or FineTuning()).configured(changes))
