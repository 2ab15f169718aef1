"""Transformer-XL's segment memory and XLNet's query stream: other loops over the same blocks."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ptm_core.errors import LabError
from ptm_core.nn.attention import AttentionGrid
from ptm_core.nn.layers import Dropout, not_padding
from ptm_core.nn.speedups import Rows
from ptm_core.nn.transformer import Stack
from ptm_core.nn.values import Inputs, Memory, Output, Trace


def forward(
    stack: Stack,
    inputs: Inputs,
    at: Tensor | None,
    memory: Memory | None,
    dropout: Dropout,
    trace: bool,
) -> Output:
    """The content stream and, if the inputs have a mask for it, the query stream that predicts."""
    two_streams, parts = inputs.query_allowed is not None, stack.embeddings.parts(inputs)
    rows = Rows(at, inputs, prune=two_streams and not trace)
    grid = _after_memory(stack.grid(inputs, trace), memory)
    # The query stream reads each block's input, so the last block's content can be left out.
    h = scored = content_stream(stack, parts, grid, memory, dropout, -1 if rows.pruned else None)
    record = Trace.of(parts, h, grid.record) if trace else None
    if two_streams:
        query_grid = stack.grid(replace(inputs, allowed=inputs.query_allowed), trace)
        grid = _after_memory(query_grid, memory)
        scored = query_stream(stack, parts, grid, memory, dropout, h, rows)
        record = record and record.with_queries(Trace.of(parts, scored, grid.record))
    states, layers = rows.gather(stack.norm(scored[-1])), tuple(h) if at is None else ()
    return Output(states, layers, remember(stack, h, inputs, memory), trace=record)


def content_stream(
    stack: Stack,
    parts: dict[str, Tensor],
    grid: AttentionGrid,
    memory: Memory | None,
    dropout: Dropout,
    depth: int | None,
) -> list[Tensor]:
    """Transformer-XL (section 3.2): the plain loop, but keys and values also come from memory."""
    h = [stack.embed(parts, dropout)]
    for layer, block in enumerate(stack.blocks[:depth]):
        h.append(block(h[layer], _with_memory(memory, h, layer), grid, dropout))
    return h


def query_stream(
    stack: Stack,
    parts: dict[str, Tensor],
    grid: AttentionGrid,
    memory: Memory | None,
    dropout: Dropout,
    h: list[Tensor],
    rows: Rows,
) -> list[Tensor]:
    """XLNet (section 2.3): g knows where its target stands, but not which token is there.

    The content h at a position holds that token, so predicting from h would be copying. g starts
    from one learned vector, and reads h only at tokens that come earlier in the order.
    """
    if stack.query_start is None:
        raise LabError("nn.no_query_stream")
    start = stack.query_start.weight.expand_as(parts["token"])
    g, grid = [rows.pick(stack.embed(parts | {"token": start}, dropout))], rows.narrow(grid)
    for layer, block in enumerate(stack.blocks):
        g.append(block(g[layer], _with_memory(memory, h, layer), grid, dropout))
    return g


def remember(stack: Stack, h: list[Tensor], inputs: Inputs, old: Memory | None) -> Memory | None:
    """Keep each block's input for the latest tokens. Gradients stop at the segment's edge."""
    if not stack.config.memory:
        return None
    kept = [_with_memory(old, h, layer).detach() for layer in range(stack.config.layers)]
    valid = torch.ones_like(inputs.ids, dtype=torch.bool)
    if inputs.lengths is not None:
        valid = not_padding(inputs.lengths, valid.shape[1])
    if old is not None:
        valid = torch.cat([old.valid, valid], dim=1)
    # Sorting moves padding to the front, so that it neither takes up space nor adds distance.
    latest = valid.byte().argsort(dim=1, stable=True)[:, -stack.config.memory :]
    index = latest[:, :, None].expand(-1, -1, stack.config.width)
    return Memory(tuple(states.gather(1, index) for states in kept), valid.gather(1, latest))


def _with_memory(memory: Memory | None, h: list[Tensor], layer: int) -> Tensor:
    return h[layer] if memory is None else torch.cat([memory.states[layer], h[layer]], dim=1)


def _after_memory(grid: AttentionGrid, memory: Memory | None) -> AttentionGrid:
    """With a key in front for each remembered token. All may see it, and it is in segment 0."""
    if memory is None:
        return grid
    (batch, m), n = memory.valid.shape, grid.keys
    own = memory.valid.new_ones(1) if grid.allowed is None else grid.allowed
    allowed = torch.cat([memory.valid[:, None].expand(batch, n, m), own.expand(batch, n, n)], dim=2)
    segments = None if grid.segments is None else functional.pad(grid.segments, (m, 0))
    moved = replace(grid, queries=grid.queries + m, keys=m + n, memory=m)
    return replace(moved, allowed=allowed, segments=segments)
