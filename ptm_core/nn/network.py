"""The whole network: one or two stacks, the pooler, and the head that predicts tokens."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from ptm_core.errors import LabError
from ptm_core.nn.config import Architecture
from ptm_core.nn.embeddings import Embeddings
from ptm_core.nn.heads import Tokens
from ptm_core.nn.lstm import TwoDirections
from ptm_core.nn.parts import Linear, Pass, initialise
from ptm_core.nn.speedups import token_loss
from ptm_core.nn.stack import Stack
from ptm_core.nn.values import Inputs, Memory, Output, not_padding
from ptm_core.nn.view import Rows, View, both

__all__ = ["Inputs", "Memory", "Network", "Output"]

Direction = Literal["forward", "backward"]


class Network(nn.Module):
    """Its first weights are a function of `config` and `seed` alone."""

    def __init__(self, config: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.config = config
        self.encoder: Stack | TwoDirections
        self.decoder: Stack | None = None
        if config.body == "lstm":
            self.encoder = TwoDirections(config)
        else:
            self.encoder = Stack(config)
            self.decoder = Stack(config, self.encoder) if config.stacks != "one" else None
        self.pooler = Linear(config.width, config.width) if config.pooler else None
        self.token_head = Tokens(config) if config.token_head != "none" else None
        initialise(self, config, seed)

    @property
    def embeddings(self) -> Embeddings:
        return self.encoder.embeddings

    def forward(
        self,
        inputs: Inputs,
        decoder: Inputs | None = None,
        at: Tensor | None = None,
        memory: Memory | None = None,
        rng: torch.Generator | None = None,
        trace: bool = False,
        decode_masks: bool = True,
    ) -> Output:
        """Run the encoder on `inputs`, and then the decoder if it is given something to read.

        at: (K,) flat positions b * n + i. Only their states are returned, and the last layer
            is computed only there.
        memory: the last call's `Output.memory`.
        rng: turns dropout on, and draws it.
        trace: record every step.
        decode_masks: false skips DeBERTa's mask decoder, as fine-tuning does.
        """
        if decoder is not None:
            encoded = self.forward(inputs, rng=rng, trace=trace)
            decoded = self.decode(decoder, encoded.states, inputs.lengths, at, rng, trace)
            record = encoded.trace and replace(encoded.trace, decoder=decoded.trace)
            return replace(decoded, trace=record)
        run = self._pass(rng, trace)
        if isinstance(self.encoder, TwoDirections):
            return _select(self.encoder(inputs, run), at, None)
        rows = _rows(inputs, at, run)
        return _select(self.encoder(inputs, run, rows, memory, None, decode_masks), at, rows)

    if TYPE_CHECKING:
        __call__ = forward

    def decode(
        self,
        inputs: Inputs,
        source: Tensor,
        source_lengths: Tensor | None = None,
        at: Tensor | None = None,
        rng: torch.Generator | None = None,
        trace: bool = False,
    ) -> Output:
        """The decoder alone: causal over `inputs`, and free to read all of `source`, (B, s, H)."""
        if self.decoder is None:
            raise LabError("nn.no_decoder")
        n, s = inputs.ids.shape[1], source.shape[1]
        place = torch.arange(n, device=source.device)[None]
        inputs = replace(inputs, allowed=both(inputs.allowed, place[:, None] <= place[:, :, None]))
        readable = None if source_lengths is None else not_padding(source_lengths, s)[:, None]
        run = self._pass(rng, trace)
        rows = _rows(inputs, at, run)
        output = self.decoder(inputs, run, rows, source=(source, View(place, s, readable)))
        return replace(_select(output, at, rows), encoder=source)

    def logits(self, states: Tensor, direction: Direction = "forward") -> Tensor:
        """(..., H) -> (..., V). ELMo predicts from one `direction`'s half of the state."""
        return functional.linear(*self._against_tokens(states, direction))

    def token_loss(
        self, states: Tensor, labels: Tensor, direction: Direction = "forward"
    ) -> Tensor:
        """The mean cross-entropy of `logits`, (K, H) and (K,), in less time and memory."""
        return token_loss(*self._against_tokens(states, direction), labels)

    def pool(self, states: Tensor) -> Tensor:
        """BERT's summary of a sequence: tanh(dense(state of [CLS]))."""
        return states if self.pooler is None else torch.tanh(self.pooler(states))

    def _against_tokens(self, states: Tensor, way: Direction) -> tuple[Tensor, Tensor, Tensor]:
        if self.token_head is None:
            raise LabError("nn.no_token_head")
        if self.config.body == "lstm":
            states = states.chunk(2, dim=-1)[way == "backward"]
        return self.token_head(states), self.embeddings.tokens.weight, self.token_head.bias

    def _pass(self, rng: torch.Generator | None, trace: bool) -> Pass:
        return Pass(0.0 if rng is None else self.config.dropout, rng, trace)


def _rows(inputs: Inputs, at: Tensor | None, run: Pass) -> Rows | None:
    batch, n = inputs.ids.shape
    return None if at is None or run.trace else Rows.of(at, batch, n)


def _select(output: Output, at: Tensor | None, rows: Rows | None) -> Output:
    if at is None:
        return output
    states = output.states.flatten(0, 1).index_select(
        0, (rows.slots if rows else at).to(output.states.device)
    )
    return replace(output, states=states, layers=())
