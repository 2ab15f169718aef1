"""One training step: a batch, its loss, backpropagation, clipping and an AdamW update."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ptm_core.nn.network import Memory
from ptm_core.training.batches import collate
from ptm_core.training.loader import ExampleBatch, Loader
from ptm_core.training.losses import Loss, compute_losses
from ptm_core.training.model import PretrainingModel

BETAS, EPSILON = (0.9, 0.98), 1e-6  # RoBERTa's (section 3.1), steadier than Adam's defaults
MAX_GRADIENT_NORM = 1.0
DECAY_SHARE = 0.3  # the learning rate falls over the last 30% of the steps


class StepResult(NamedTuple):
    batch: ExampleBatch
    losses: dict[str, Loss]
    gradient_norm: Tensor  # before clipping


class Trainer:
    """A model, its optimizer and its data. Call `step` with 0, 1, 2 and so on."""

    def __init__(self, loader: Loader, device: str = "cpu") -> None:
        self.loader, self.settings, self.device = loader, loader.settings, device
        self.model = PretrainingModel(self.settings, loader.data.tokenizer.size).to(device)
        self.optimizer = make_optimizer(self.model.parameters(), self.settings.weight_decay)
        self.phase_ends = (self.settings.teacher_steps, *self.settings.ends)
        self.rng = torch.Generator("cpu" if device == "meta" else device)
        self.memory: Memory | None = None  # what Transformer-XL and XLNet keep of the last batch

    def step(self, step: int) -> StepResult:
        model, optimizer, settings = self.model.train(), self.optimizer, self.settings
        # The batch, the dropout and the learning rate all follow from the seed and the step's
        # number, so a run that is paused and resumed goes on exactly as it would have.
        loaded = self.loader.training_batch(step)
        batch = collate(loaded.examples, loaded.task, self.device, loaded.new_documents)
        self.rng.manual_seed((settings.seed * 2_654_435_761 + step) % 2**32)  # a hash of both
        for group in optimizer.param_groups:
            group["lr"] = settings.lr * lr_schedule(step, self.phase_ends, settings.warmup)
        if model.teacher is not None:  # DistilBERT
            model.begin_distillation_step(step)

        losses, self.memory = compute_losses(model, batch, self.rng, self.memory)
        if not losses:  # by chance, a batch can have nothing to predict
            return StepResult(loaded, losses, torch.zeros(()))
        total = torch.stack([loss.weight * loss.value for loss in losses.values()]).sum()

        optimizer.zero_grad()
        total.backward()  # type: ignore[no-untyped-call]
        # One unusual batch must not throw the weights far: a long gradient is shortened.
        norm = nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
        optimizer.step()
        return StepResult(loaded, losses, norm)


def make_optimizer(parameters: Iterable[nn.Parameter], weight_decay: float) -> torch.optim.AdamW:
    """AdamW. As in BERT, only matrices decay: shrinking a bias or a norm's gain does no good."""
    weights = list(parameters)
    groups = [
        {"params": [w for w in weights if w.dim() > 1], "weight_decay": weight_decay},
        {"params": [w for w in weights if w.dim() <= 1], "weight_decay": 0.0},
    ]
    fused = weights[0].device.type in ("cpu", "cuda")  # the same update in one call
    return torch.optim.AdamW(groups, betas=BETAS, eps=EPSILON, fused=fused)


def lr_schedule(step: int, phase_ends: Sequence[int], warmup: int) -> float:
    """The share of the peak learning rate at `step`: a linear warm-up, a plateau, a linear decay.

    Adam's first estimates of the gradient's size are poor, hence the warm-up; small last steps let
    the weights settle. A run has one phase, but a distilled student or training longer adds one.
    """
    phase = bisect_right(phase_ends, step)
    first, end = phase_ends[phase - 1] if phase else 0, phase_ends[phase]
    rising = (step - first + 1) / max(1, min(warmup, (end - first) // 4))
    falling = (end - step) / (DECAY_SHARE * (end - first))
    return min(1.0, rising, falling)
