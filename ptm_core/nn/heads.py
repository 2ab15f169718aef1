"""Small networks that turn states into predictions. The token head is in `network`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ptm_core.nn.config import Architecture
from ptm_core.nn.layers import ACTIVATIONS, Embedding, Linear, Transform, initialise, not_padding


class Classifier(Linear):
    """A class for a sequence or a pair, from the pooled [CLS]; or a tag, from each state."""

    def __init__(self, config: Architecture, classes: int, seed: int = 0) -> None:
        super().__init__(config.width, classes)
        initialise(self, config, seed)


class Answer(nn.Module):
    """Extractive QA (BERT, section 4.2): how well each token would start or end the answer."""

    def __init__(self, config: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.ends = Classifier(config, 2, seed)

    def forward(self, states: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(B, n, H) -> start and end, (B, n) each. The softmax runs over positions."""
        logits = self.ends(states)
        if lengths is not None:
            padding = ~not_padding(lengths, states.shape[1])
            logits = logits.masked_fill(padding[:, :, None], -torch.inf)
        return logits[..., 0], logits[..., 1]


class SpanBoundary(nn.Module):
    """SpanBERT (section 3.2): a span's token, from the two states just outside the span."""

    def __init__(self, config: Architecture, seed: int = 0) -> None:
        super().__init__()
        width = config.width
        self.offsets = Embedding(config.length, width, width**0.5)  # as large as the two states
        self.first = Transform(config, 3 * width, width)
        self.second = Transform(config, width, config.embedding_width)
        self.bias = nn.Parameter(torch.zeros(config.vocab))
        initialise(self, config, seed)

    def forward(self, left: Tensor, right: Tensor, offset: Tensor, table: Tensor) -> Tensor:
        """(K, H), (K, H) and each token's place in its span, (K,) -> (K, V)."""
        joined = torch.cat([left, right, self.offsets(offset)], dim=-1)
        return functional.linear(self.second(self.first(joined)), table, self.bias)


class ReplacedToken(nn.Module):
    """ELECTRA's discriminator (section 2): one logit a token, for "replaced"."""

    def __init__(self, config: Architecture, seed: int = 0) -> None:
        super().__init__()
        self.dense = Linear(config.width, config.width)
        self.activation = ACTIVATIONS[config.activation]
        self.verdict = Linear(config.width, 1)
        initialise(self, config, seed)

    def forward(self, states: Tensor) -> Tensor:
        logits: Tensor = self.verdict(self.activation(self.dense(states)))
        return logits.squeeze(-1)


class ScalarMix(nn.Module):
    """ELMo (equation 1): gamma * sum of softmax(s)[l] * h[l], over the input and every layer."""

    def __init__(self, config: Architecture) -> None:
        super().__init__()
        self.s = nn.Parameter(torch.zeros(config.layers + 1))
        self.gamma = nn.Parameter(torch.ones(()))

    def forward(self, layers: Sequence[Tensor]) -> Tensor:
        return self.gamma * (torch.stack(list(layers), dim=-1) @ self.s.softmax(dim=0))
