"""Small untrained networks, and the experiments that the diagrams run on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from ptm_core.errors import LabError
from ptm_core.masks import Mask
from ptm_core.nn import FAMILIES
from ptm_core.nn.network import Inputs, Network, Output
from ptm_core.nn.values import AttentionTrace, LayerTrace

MOST_TOKENS = 64
OTHER = MOST_TOKENS
"""An id that no token of the text has."""


def untrained(family: str, seed: int, **changes: Any) -> Network:
    sizes = {"vocab": OTHER + 1, "length": 2 * MOST_TOKENS, "width": 32, "heads": 2}
    config = replace(FAMILIES[family], **{**sizes, **changes})
    return Network(config, seed).requires_grad_(False)


def numbered(tokens: Sequence[str]) -> Tensor:
    """(1, n) ids, the same for equal tokens. No weight was trained, so any numbering will do."""
    if not 1 <= len(tokens) <= MOST_TOKENS:
        raise LabError("diagrams.token_count", count=len(tokens), most=MOST_TOKENS)
    return torch.tensor([[tokens.index(token) for token in tokens]])


def layers_of(output: Output) -> tuple[LayerTrace, ...]:
    assert output.trace is not None
    return output.trace.layers


def attentions(output: Output) -> list[AttentionTrace]:
    """Each layer's self-attention, from a pass with ``trace=True``."""
    return [layer.attention for layer in layers_of(output) if layer.attention]


def allowed_by(mask: Mask, n: int) -> Tensor:
    """(1, n, n): `mask` as a network takes it."""
    return torch.from_numpy(mask.matrix(n))[None]


def shifted(net: Network, ids: Tensor, shift: int) -> Output:
    """The same text `shift` places further right, after tokens that nothing may see."""
    moved = torch.cat([torch.full((1, shift), OTHER), ids], dim=1)
    n = moved.shape[1]
    allowed = (torch.arange(n) >= shift).expand(1, n, n)
    return net(Inputs(moved, allowed=allowed), trace=True)


def difference(a: Tensor, b: Tensor) -> float:
    """The largest change, to two decimals, which drops rounding error."""
    return round(float((a - b).abs().max()), 2)
