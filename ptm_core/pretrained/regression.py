"""Logistic regression. Held-out rows choose its penalty and calibrate its probabilities."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from ptm_core.inference.engine import Floats
from ptm_core.text.tokenizer import Bools

PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)

Rows = tuple[Floats, Bools]  # features (m, f) and labels (m,)


def regress(train: Rows, validation: Rows, spared: int) -> tuple[Floats, float, float]:
    """The calibrated weight and bias, and the penalty, with the least validation loss.

    Overwrites `train`. The last `spared` features are few and strong, so they are penalised a
    hundredth as much.
    """
    x, y = torch.from_numpy(train[0]), torch.tensor(train[1], dtype=torch.float32)
    held_x, held_y = torch.from_numpy(validation[0]), torch.tensor(validation[1], dtype=y.dtype)
    mean, scale = x.mean(0), x.std(0) + 1e-6
    scale[len(scale) - spared :] /= 10
    x.sub_(mean).div_(scale)
    w, b = torch.zeros(x.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True)

    def objective(penalty: float) -> torch.Tensor:
        return log_loss(x @ w + b, y) + penalty * w.square().sum() / 2

    fits = []
    for penalty in PENALTIES:  # each starts from the last one's solution
        _minimize([w, b], partial(objective, penalty))
        weight = w.detach() / scale
        logits = (held_x - mean) @ weight
        slope, shift = calibrate(logits, held_y)
        loss = float(log_loss(slope * logits + shift, held_y))
        fits.append((loss, (slope * weight).numpy(), shift - slope * float(mean @ weight), penalty))
    return min(fits, key=lambda fit: fit[0])[1:]


def calibrate(logits: torch.Tensor, labels: torch.Tensor) -> tuple[float, float]:
    """The slope and shift that make held-out logits true to their labels (Platt scaling).

    The targets stop just short of 0 and 1, as in Platt's method: a few examples that are all
    judged right are no ground for certainty.
    """
    true, false = (labels > 0).sum(), (labels == 0).sum()
    targets = torch.where(labels > 0, (true + 1) / (true + 2), 1 / (false + 2))
    spread = float(logits.std()) + 1e-12
    line = torch.zeros(2, requires_grad=True)
    _minimize([line], lambda: log_loss(line[0] * logits / spread + line[1], targets))
    slope, shift = line.tolist()
    return slope / spread, shift


def _minimize(parameters: list[torch.Tensor], objective: Callable[[], torch.Tensor]) -> None:
    optimizer = torch.optim.LBFGS(parameters, max_iter=50, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        (loss := objective()).backward()  # type: ignore[no-untyped-call]
        return loss

    optimizer.step(step)  # type: ignore[no-untyped-call]
