"""What a fitted head reads from its frozen checkpoint, in fitting and in use alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ptm_core.errors import LabError
from ptm_core.inference.engine import Engine, Floats, Task
from ptm_core.pretrained.adapters import with_trained_adapters
from ptm_core.pretrained.engines import EncoderEngine, HubEngine
from ptm_core.pretrained.head import FittedHead
from ptm_core.text.tokenizer import Ints

SUMMARIES = 4
"""The last features of a token are so many summaries of the masked-LM head's output."""


def frozen_encoder(engine: HubEngine, task: Task) -> EncoderEngine:
    """The engine, if it has trained weights for every feature that the task's head reads."""
    checkpoint = engine.checkpoint
    if not isinstance(engine, EncoderEngine) or (task == "sop" and "sop" not in checkpoint.heads):
        raise LabError("pretrained.cannot_be_fitted", model=checkpoint.name, task=task)
    if task == "sop":
        checkpoint.require(checkpoint.heads["sop"][:-1])
    else:
        checkpoint.require_head("mlm")
    return engine


def pooled_features(encoder: EncoderEngine, ids: Ints, segments: Ints) -> Tensor:
    """(width,): the pooled [CLS] state, which is all that an order head of format 1 reads."""
    features: Tensor = encoder.encode(ids, segments).pooler_output[0]
    return features


def order_features(encoder: EncoderEngine, ids: Ints, segments: Ints) -> Tensor:
    """What the encoder makes of [CLS] A [SEP] B [SEP], less what it makes of B before A.

    The topic and the wording are the same both ways, so they cancel and the order remains.
    ALBERT's own head reads one order only: it can, as every layer beneath it is trained with it.
    """
    second = len(ids) - int(segments.sum())  # where B starts
    swapped = np.concatenate([ids[:1], ids[second:], ids[1:second]])
    starts = (second, len(ids) - second + 1)
    output = encoder.encode(
        np.stack([ids, swapped]),
        np.stack([np.arange(len(ids)) >= start for start in starts]),
        output_hidden_states=True,
        output_attentions=True,
    )
    given, other = (_pair_summary(output, row, start) for row, start in enumerate(starts))
    return given - other


def _pair_summary(output: Any, row: int, second: int) -> Tensor:
    """[CLS] in four upper layers and pooled, and how much each head attends to each sentence."""
    a, b = slice(1, second - 1), slice(second, -1)
    weights = torch.stack([layer[row] for layer in output.attentions])  # (layers, heads, n, n)
    to_each = torch.stack([weights[..., a].sum(-1), weights[..., b].sum(-1)], dim=-1)
    # From [CLS], from all of A, from all of B, and from the first token of each.
    queries = (slice(0, 1), a, b, slice(1, 2), slice(second, second + 1))
    attention = torch.stack([to_each[:, :, query].mean(2) for query in queries], dim=2)
    cls = [layer[row, 0] for layer in _upper_layers(output.hidden_states)]
    return torch.cat([*cls, output.pooler_output[row], attention.flatten()])


def _upper_layers(states: Sequence[Tensor]) -> list[Tensor]:
    """Of twelve layers: 6, 8, 10 and 12."""
    return [states[(len(states) - 1) * sixths // 6] for sixths in (3, 4, 5, 6)]


def token_features(encoder: EncoderEngine, ids: Ints) -> Floats:
    """(n, 4 width + 4): four of the upper layers, and how well the model expects each token."""
    states = encoder.encode(ids, output_hidden_states=True).hidden_states
    layers = [layer[0] for layer in _upper_layers(states)]
    logits = encoder.through(encoder.checkpoint.heads["mlm"], layers[-1])
    tokens = torch.tensor(ids)[:, None]
    own = logits.gather(1, tokens)[:, 0]
    rivals = logits.scatter(1, tokens, -torch.inf)
    commonness = encoder.model.get_output_embeddings().bias[tokens[:, 0]]
    summaries = torch.stack([own, rivals.logsumexp(1), rivals.amax(1), commonness], dim=1)
    return torch.cat([*layers, summaries], dim=1).numpy()


class FittedEngine(Engine):
    def __init__(self, base: HubEngine, head: FittedHead) -> None:
        self.encoder = with_trained_adapters(frozen_encoder(base, head.score.task), head.adapters)
        self.head = head
        self.tokenizer, self.limit, self.one_blank = base.tokenizer, base.limit, base.one_blank
        self.parameters = base.parameters + len(head.weight) + 1

    def pair(self, task: Task, ids: Ints, segments: Ints) -> float:
        features = pooled_features if self.head.format == 1 else order_features
        return float(self.head.probabilities(features(self.encoder, ids, segments).numpy()))

    def replaced(self, ids: Ints) -> Floats:
        return self.head.probabilities(token_features(self.encoder, ids))
