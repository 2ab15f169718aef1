"""The cross-entropy of token predictions, without ever holding all K x V logits at once."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

CHUNK = 256


def token_loss(x: Tensor, table: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
    """The mean cross-entropy of x table^T + bias: (K, E), (V, E), (V,) and (K,) -> a number."""
    if torch.is_grad_enabled() and len(labels):
        loss: Tensor = _TokenLoss.apply(x, table, bias, labels)  # type: ignore[no-untyped-call]
        return loss
    total = functional.cross_entropy(functional.linear(x, table, bias), labels, reduction="sum")
    return total / max(1, len(labels))


class _TokenLoss(torch.autograd.Function):
    """The gradient at the logits is softmax - one-hot, so it comes with the loss at no cost."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, table: Tensor, bias: Tensor, labels: Tensor) -> Tensor:
        total, d_x = x.new_zeros(()), []
        d_table, d_bias = torch.zeros_like(table), torch.zeros_like(bias)
        for start in range(0, len(x), CHUNK):
            rows, wanted = x[start : start + CHUNK], labels[start : start + CHUNK, None]
            p = functional.linear(rows, table, bias).softmax(dim=1)
            right = p.gather(1, wanted)
            total -= right.clamp(min=torch.finfo(p.dtype).tiny).log().sum()
            d_logits = p.scatter_(1, wanted, right - 1)
            d_x.append(d_logits @ table)
            d_table.addmm_(d_logits.T, rows)
            d_bias += d_logits.sum(dim=0)
        ctx.save_for_backward(torch.cat(d_x), d_table, d_bias)
        return total / len(labels)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        scale = grads[0] / len(ctx.saved_tensors[0])
        return *(gradient * scale for gradient in ctx.saved_tensors), None
