"""Low-rank adapters (LoRA, Hu et al. 2021): a small trained change to a frozen encoder."""

import copy
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ptm_core.errors import LabError
from ptm_core.inference.engine import Floats
from ptm_core.pretrained.engines import EncoderEngine

RANK = 8


class LowRank(nn.Module):
    """A frozen linear layer W, plus up · down. `up` starts at zero, so nothing changes at first."""

    def __init__(self, frozen: nn.Linear, generator: torch.Generator) -> None:
        super().__init__()
        self.frozen = frozen
        down = torch.randn(RANK, frozen.in_features, generator=generator)
        self.down = nn.Parameter(down / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, x: Tensor) -> Tensor:
        adapted: Tensor = self.frozen(x) + x @ self.down.T @ self.up.T
        return adapted


def with_adapters(encoder: EncoderEngine) -> tuple[EncoderEngine, dict[str, nn.Parameter]]:
    """A copy with an adapter on each linear layer of its blocks, and the adapters' weights.

    The copy shares the frozen weights, and `encoder` is left as it was for its other judges.
    """
    adapted, generator = copy.copy(encoder), torch.Generator().manual_seed(0)
    adapted.model = copy.deepcopy(encoder.model, {id(p): p for p in encoder.model.parameters()})
    blocks = adapted.model.base_model.encoder
    for name, module in list(blocks.named_modules()):
        if isinstance(module, nn.Linear) and "layer" in name:
            blocks.set_submodule(name, LowRank(module, generator))
    return adapted, {name: p for name, p in blocks.named_parameters() if p.requires_grad}


def with_trained_adapters(encoder: EncoderEngine, weights: Mapping[str, Floats]) -> EncoderEngine:
    """`encoder` itself if there are no `weights`."""
    if not weights:
        return encoder
    adapted, adapters = with_adapters(encoder)
    if {n: p.shape for n, p in adapters.items()} != {n: w.shape for n, w in weights.items()}:
        raise LabError("pretrained.head_does_not_fit", model=encoder.checkpoint.name)
    for name, parameter in adapters.items():
        parameter.requires_grad_(False).copy_(torch.tensor(weights[name]))
    return adapted
