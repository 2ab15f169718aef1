"""One training example. The same value is drawn on the page and fed to the trainer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from ptm_core.masks import Mask
from ptm_core.messages import Message
from ptm_core.text.document import Document
from ptm_core.text.tokenizer import Ints

NOWHERE = -1
"""The origin of a token that is not from the example's own document."""


class Action(IntEnum):
    """What the objective did at a position."""

    KEPT = 0
    SPECIAL = 1
    MASKED = 2
    RANDOM = 3
    UNCHANGED = 4  # selected and scored, but left as it was
    SIMILAR = 5
    SAMPLED = 6
    SENTINEL = 7  # T5's sentinel, or BART's one mask for a whole span
    INSERTED = 8


@dataclass(frozen=True, slots=True, eq=False)
class Stream:
    """What one stack of the model reads. Every array is (n,)."""

    ids: Ints
    clean: Ints  # the ids before one-for-one replacements
    origins: Ints  # index into the document's tokens, or NOWHERE
    actions: Ints  # values of Action
    segments: Ints  # sentence A or B; the speaker's role in a dialogue
    mask: Mask
    positions: Ints | None = None  # 0..n-1 unless given, as in MASS's decoder
    block_positions: Ints | None = None  # GLM's second position: how far into its span

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, slots=True, eq=False)
class Targets:
    """What one head predicts. Labels are already shifted: the output at a position is scored."""

    head: str  # mlm, lm, plm, sbo, rtd, seq2seq, nsp, sop, or the task's name
    positions: Ints  # (k,): into the decoder's stream for seq2seq, else into the encoder's
    labels: Ints  # (k,): token ids, or indices into `classes`
    origins: Ints  # (k,): of each label
    classes: tuple[str, ...] = ()  # empty when the labels are tokens
    boundaries: Ints | None = None  # (k, 2), sbo only: the positions just outside the span
    # A batch's loss is the sum of weight x cross-entropy, over the sum of its examples' divisors.
    weight: float = 1.0
    divisor: int | None = None  # the number of targets, unless given

    def __len__(self) -> int:
        return len(self.positions)


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """An input with its attention mask, and for each head the positions scored and the labels."""

    document: Document
    encoder: Stream  # the only stream of a one-stack model, GPT included
    targets: tuple[Targets, ...]
    decoder: Stream | None = None  # sees the whole encoder through cross-attention
    query_mask: Mask | None = None  # XLNet's second stream, which makes the predictions
    generator: "Example | None" = None  # ELECTRA: the masked example that was sampled from
    spans: tuple[tuple[int, int], ...] = ()  # the document's token ranges that were selected
    notes: tuple[Message, ...] = ()  # stand-ins and adjustments that a reader must be told of
    drawn: Mapping[str, str | float] = field(default_factory=dict)  # the variant that chance chose
    parts: Mapping[str, range] = field(
        default_factory=dict
    )  # named stretches of the encoder's input
    uncut: Ints | None = None  # if the text was tokenized anew: the given token that each lies in

    def given(self, origin: int) -> int:
        """The token of the text as it was given that `origin` is, or is a piece of."""
        return origin if self.uncut is None or origin == NOWHERE else int(self.uncut[origin])

    def head(self, name: str) -> Targets | None:
        return next((targets for targets in self.targets if targets.head == name), None)

    def label(self, targets: Targets, index: int) -> str:
        """A label in words: the token, or the name of the class."""
        value = int(targets.labels[index])
        return targets.classes[value] if targets.classes else self.document.tokenizer.token(value)

    def visible(self, targets: Targets, index: int) -> tuple[list[int], list[int]]:
        """The encoder and decoder positions that one prediction may attend to."""
        return self.contexts(targets, [index])[0]

    def contexts(self, targets: Targets, indices: list[int]) -> list[tuple[list[int], list[int]]]:
        """What is `visible` to each of several predictions."""
        positions, keys = targets.positions[indices], np.arange(len(self.encoder))
        if self.decoder is not None and targets.head == "seq2seq":
            return [(keys.tolist(), list(range(position + 1))) for position in positions.tolist()]
        if targets.boundaries is not None:
            return [(pair, []) for pair in targets.boundaries[indices].tolist()]
        mask = self.query_mask if self.query_mask and targets.head == "plm" else self.encoder.mask
        return [(keys[allowed].tolist(), []) for allowed in mask.allows(positions[:, None], keys)]

    def _repr_svg_(self) -> str:
        """Jupyter calls this. It is the one import that runs against the layers."""
        from ptm_core.figures import example_svg

        return example_svg(self)

    def to_json(self) -> dict[str, Any]:
        """The fields of ``ptm-lab corrupt --json`` that describe the example."""
        token = self.document.tokenizer.token
        stream, decoder = self.encoder, self.decoder
        return {
            "tokens": self.document.tokens,
            "input": [
                {"token": token(i), "origin": _origin(origin), "action": Action(a).name.lower()}
                for i, origin, a in zip(
                    stream.ids.tolist(),
                    stream.origins.tolist(),
                    stream.actions.tolist(),
                    strict=True,
                )
            ],
            "decoder_input": None if decoder is None else [token(i) for i in decoder.ids.tolist()],
            "targets": [
                {
                    "head": targets.head,
                    "position": int(targets.positions[k]),
                    "origin": _origin(int(targets.origins[k])),
                    "label": self.label(targets, k),
                    **({} if targets.divisor is None else {"weight": targets.weight}),
                }
                for targets in self.targets
                for k in range(len(targets))
            ],
            "segments": stream.segments.tolist(),
            "positions": _listed(stream.positions),
            "block_positions": _listed(stream.block_positions),
            "drawn": dict(self.drawn),
            "parts": {name: [part.start, part.stop] for name, part in self.parts.items()},
            "spans": [list(span) for span in self.spans],
            "generator": self.generator and self.generator.to_json(),
            "notes": [note.text() for note in self.notes],
        }


def _origin(index: int) -> int | None:
    return None if index == NOWHERE else index


def _listed(values: Ints | None) -> list[int] | None:
    return None if values is None else values.tolist()
