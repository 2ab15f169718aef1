"""ELMo (section 3): two LSTM language models, one in each direction, that never meet inside."""

import torch
from torch import Tensor, nn

from ptm_core.nn.config import Architecture
from ptm_core.nn.embeddings import Embeddings
from ptm_core.nn.layers import LSTM, Dropout, Linear
from ptm_core.nn.speedups import Rows
from ptm_core.nn.values import Inputs, Output, Trace


class LeftToRight(nn.Module):
    """Reads left to right. A layer has H cells, projected down to H / 2."""

    def __init__(self, config: Architecture) -> None:
        super().__init__()
        width, half, depths = config.width, config.embedding_width, range(config.layers)
        self.cells = nn.ModuleList(LSTM(half, width, batch_first=True) for _ in depths)
        self.projections = nn.ModuleList(Linear(width, half, gain=4.0) for _ in depths)

    def forward(self, x: Tensor, dropout: Dropout) -> list[Tensor]:
        """(B, n, H / 2) -> the same for the input and for each layer."""
        states = [x]
        for depth, (cells, project) in enumerate(zip(self.cells, self.projections, strict=True)):
            update = dropout(project(cells(x)[0]))
            x = x + update if depth else update
            states.append(x)
        return states


class BiLM(nn.Module):
    """A state's first half has read the text up to its token; its second half, from the end."""

    def __init__(self, config: Architecture) -> None:
        super().__init__()
        self.embeddings = Embeddings(config)
        self.rightward, self.leftward = LeftToRight(config), LeftToRight(config)

    def forward(self, inputs: Inputs, at: Tensor | None, dropout: Dropout, trace: bool) -> Output:
        parts = self.embeddings.parts(inputs)
        x = dropout(self.embeddings(parts))
        n = x.shape[1]
        place = torch.arange(n, device=x.device)[None]
        end = n if inputs.lengths is None else inputs.lengths[:, None]
        # Reverses each sequence and leaves its padding last. Applied twice, it undoes itself.
        mirror = torch.where(place < end, end - 1 - place, place)[:, :, None].expand_as(x)
        rightward = self.rightward(x, dropout)
        pairs = zip(rightward, self.leftward(x.gather(1, mirror), dropout), strict=True)
        states = [torch.cat([right, left.gather(1, mirror)], dim=2) for right, left in pairs]
        top = Rows(at, inputs, prune=False).gather(states[-1])
        record = Trace.of(parts, states) if trace else None
        return Output(top, tuple(states) if at is None else (), trace=record)
