"""A network under a new head, in one of BERT's four shapes (Devlin et al. 2019, figure 4)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from ptm_core.corpora import Labelled, Mark, Task
from ptm_core.nn import Architecture
from ptm_core.nn.heads import Answer, Classifier, ScalarMix
from ptm_core.nn.layers import LSTM, initialise, not_padding
from ptm_core.nn.network import Inputs, Network
from ptm_core.objectives import Example
from ptm_core.training.batches import Batch, collate
from ptm_core.training.finetuning import scoring
from ptm_core.training.finetuning.layout import InputLayout, Item, with_targets
from ptm_core.training.finetuning.results import HeldOutAnswer
from ptm_core.training.finetuning.settings import FineTuning


class BiLstm(nn.Module):
    """Goes on top of frozen features, or lets a left-to-right network look both ways."""

    def __init__(self, config: Architecture, seed: int) -> None:
        super().__init__()
        self.cells = LSTM(config.width, config.width, batch_first=True, bidirectional=True)
        initialise(self, config, seed)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """(B, n, H) -> (B, n, H): the input plus both directions."""
        packed = rnn.pack_padded_sequence(states, lengths, batch_first=True, enforce_sorted=False)
        read, _ = rnn.pad_packed_sequence(self.cells(packed)[0], batch_first=True)
        rightward, leftward = torch.chunk(read, 2, dim=-1)
        return states + (rightward + leftward)


class WithHead(nn.Module):
    """`network` is what was pretrained; everything else starts afresh."""

    def __init__(
        self, network: Network, layout: InputLayout, task: Task, settings: FineTuning
    ) -> None:
        super().__init__()
        self.network, self.layout, self.settings = network, layout, settings
        config, seed = network.config, 64 * settings.seed + 40
        width = config.embedding_width if settings.method == "static" else config.width
        top = Architecture(width=width, heads=1)
        self.mix = ScalarMix(config) if settings.mixes else None
        self.bilstm = BiLstm(top, seed + 1) if settings.bilstm else None
        qa = task.shape == "qa"
        self.head = Answer(top, seed) if qa else Classifier(top, len(task.labels), seed)
        self.shape = task.shape

    def item(self, labelled: Labelled, task: Task) -> Item:
        return self.layout.item(labelled, task)

    def example(self, item: Item, task: Task) -> Example | None:
        return with_targets(item, task)

    def loss(self, batch: Batch, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        """The task's loss, and the whole loss."""
        inputs, scored = batch.inputs, batch.targets["task"]
        states, top = self._features(inputs, rng)
        logits = self._logits(states, inputs)
        if self.shape == "qa":  # the softmax runs over positions, for the start and for the end
            loss = functional.cross_entropy(logits.flatten(0, 1), scored.at % inputs.ids.shape[1])
        elif self.shape == "tagging":
            loss = functional.cross_entropy(logits.flatten(0, 1)[scored.at], scored.labels)
        else:
            loss = functional.cross_entropy(logits, scored.labels)
        if not self.settings.auxiliary:
            return loss, loss
        # GPT-1 (equation 5): go on predicting the next token of the same input.
        later = not_padding(_lengths(inputs), inputs.ids.shape[1])[:, 1:]
        modelling = self.network.token_loss(top[:, :-1][later], inputs.ids[:, 1:][later])
        return loss, loss + self.settings.auxiliary * modelling

    def predict(self, items: Sequence[Item], task: Task) -> list[HeldOutAnswer]:
        inputs = collate([item.packed.example() for item in items]).inputs
        logits = self._logits(self._features(inputs, None)[0], inputs)
        if self.shape == "qa":
            return [_best_span(item, each) for item, each in zip(items, logits, strict=True)]
        pairs = zip(items, logits.argmax(dim=-1).tolist(), strict=True)
        if self.shape == "tagging":
            return [
                scoring.tagged(item, [task.labels[best[at]] for at, _ in item.words], task)
                for item, best in pairs
            ]
        return [scoring.classified(item.labelled, task.labels[best]) for item, best in pairs]

    def _features(self, inputs: Inputs, rng: torch.Generator | None) -> tuple[Tensor, Tensor]:
        """(B, n, H) each: what the head reads, and the network's own top states."""
        if self.settings.method == "static":
            states = top = _normalised(self.network.embeddings.tokens(inputs.ids))
        else:
            dropout = None if self.settings.frozen else rng
            output = self.network(inputs, rng=dropout, decode_masks=False)
            states = top = output.states
            if self.mix is not None:
                states = self.mix([_normalised(layer) for layer in output.layers])
        if self.bilstm is not None:
            states = self.bilstm(states, _lengths(inputs))
        return states, top

    def _logits(self, states: Tensor, inputs: Inputs) -> Tensor:
        """(B, classes); (B, n, tags); or (B, 2, n) for an answer's start and end."""
        logits: Tensor
        if self.shape == "qa":
            logits = torch.stack(self.head(states, inputs.lengths), dim=1)
        else:
            logits = self.head(states if self.shape == "tagging" else self._summary(states, inputs))
        return logits

    def _summary(self, states: Tensor, inputs: Inputs) -> Tensor:
        """(B, H). A frozen network cannot learn to gather the text at one token: take the mean."""
        lengths, at = _lengths(inputs), self.layout.summary
        if at is None or self.settings.frozen or self.settings.bilstm:
            real = not_padding(lengths, states.shape[1])[:, :, None]
            return (states * real).sum(dim=1) / lengths[:, None]
        return self.network.pool(states[torch.arange(len(states)), at % lengths])


def _lengths(inputs: Inputs) -> Tensor:
    batch, n = inputs.ids.shape
    return torch.full((batch,), n) if inputs.lengths is None else inputs.lengths


def _normalised(states: Tensor) -> Tensor:
    """So that layers of different scales can be mixed or compared (ELMo, section 3.2)."""
    return functional.layer_norm(states, states.shape[-1:])


def _best_span(item: Item, logits: Tensor) -> HeldOutAnswer:
    """The best start + end score in the passage, with the end not before the start."""
    inside = item.markable
    if not inside:
        return scoring.answered(item.labelled, Mark(0, 0, scoring.ANSWER))
    start, end = logits[:, inside[0] : inside[-1] + 1]
    sums = start[:, None] + end
    sums = sums.masked_fill(torch.ones_like(sums, dtype=torch.bool).tril(-1), -torch.inf)
    first, last = divmod(int(sums.argmax()), len(inside))
    return scoring.answered(item.labelled, item.mark(inside[first], inside[last], scoring.ANSWER))
