"""DeBERTa's enhanced mask decoder. Its disentangled attention is in `positions`."""

from torch import Tensor

from ptm_core.nn.attention import AttentionGrid
from ptm_core.nn.embeddings import absolute_positions
from ptm_core.nn.layers import Dropout
from ptm_core.nn.speedups import Rows
from ptm_core.nn.transformer import Stack
from ptm_core.nn.values import Inputs


def mask_decoder(
    stack: Stack, inputs: Inputs, grid: AttentionGrid, dropout: Dropout, rows: Rows
) -> list[Tensor]:
    """DeBERTa (section 3.2): the last block runs twice, and its queries learn where they stand.

    The blocks below know only relative positions, which cannot tell two like contexts apart.
    """
    assert stack.absolute is not None
    states: list[Tensor] = stack(inputs, grid, dropout, depth=-1)
    x, grid = rows.pick(states[-1] + absolute_positions(stack.absolute, inputs)), rows.narrow(grid)
    for _ in range(2):
        x = stack.blocks[-1](x, states[-1], grid, dropout)
    if grid.record:  # a trace has one entry a block: the second pass
        del grid.record[-2]
    return [*states, x]
