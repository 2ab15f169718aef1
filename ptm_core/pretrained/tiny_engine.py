"""A trained run behind the judges' engine. It reads every question as training laid it out."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch

from ptm_core.corpora import load_corpus
from ptm_core.errors import LabError
from ptm_core.inference.engine import AttentionKind, Engine, Floats, Task
from ptm_core.masks import Bidirectional, Causal, Mask
from ptm_core.messages import Language
from ptm_core.nn.values import AttentionTrace
from ptm_core.objectives import Example, Stream, Targets
from ptm_core.objectives.seq2seq import one_stack
from ptm_core.text.characters import HAN_RUN
from ptm_core.text.tokenizer import Bools, Ints, Tokenizer
from ptm_core.training import State, prompts, restore
from ptm_core.training.batches import collate

UNILM_FORWARD = 2
"""The segment id by which UniLM knows that it reads from left to right."""


@cache
def story_text(language: Language) -> str:
    """Enough stories to hold every word that any of them has."""
    stories = load_corpus(f"stories-{language}", size=1000).documents.train
    return " ".join(story.text for story in stories)


class KnownWords(Tokenizer):
    """A vocabulary can spell words that training never met. Here each is one unknown token."""

    def __init__(self, inner: Tokenizer, text: str) -> None:
        self.inner, self.name, self.size = inner, inner.name, inner.size
        self.specials = inner.specials
        ids, offsets = inner.encode(text)
        self._words = {text[a:b].lower() for a, b, _ in _words(text, ids, offsets)}

    def encode(self, text: str) -> tuple[Ints, Ints]:
        ids: list[int] = []
        offsets: list[Sequence[int]] = []
        pieces, spans = self.inner.encode(text)
        for start, end, at in _words(text, pieces, spans):
            known = start == end or text[start:end].lower() in self._words
            ids += pieces[at].tolist() if known else [self.specials.unknown]
            offsets += spans[at].tolist() if known else [(start, end)]
        return np.array(ids, dtype=np.int64), np.array(offsets, dtype=np.int64).reshape(-1, 2)

    def token(self, token_id: int) -> str:
        return self.inner.token(token_id)

    def decode(self, ids: Ints) -> str:
        return self.inner.decode(ids)

    def ordinary(self, language: Language) -> Ints:
        return self.inner.ordinary(language)


def _words(text: str, ids: Ints, offsets: Ints) -> list[tuple[int, int, slice]]:
    """Characters and tokens of each word. A Chinese character counts as one."""
    words: list[tuple[int, int, slice]] = []
    for at, (start, end) in enumerate(offsets.tolist()):
        join = text[max(start - 1, 0) : start + 1]
        spelling = start == (words[-1][1] if words else -1) and join.isalnum()
        if words and (start < words[-1][1] or (spelling and not HAN_RUN.search(join))):
            words[-1] = (words[-1][0], end, slice(words[-1][2].start, at + 1))
        else:
            words.append((start, end, slice(at, at + 1)))
    return words


@dataclass(frozen=True, eq=False)
class _Given(Mask):
    """A mask that is already a matrix."""

    table: Bools

    def allows(self, query: Ints, key: Ints) -> Bools:
        return self.table[query, key]


def _stream(ids: Ints, mask: Mask, segments: Ints | int = 0) -> Stream:
    zeros = np.zeros_like(ids)
    return Stream(ids, ids, zeros, zeros, zeros + segments, mask)


def _asked(head: str, positions: Ints) -> tuple[Targets]:
    return (Targets(head, positions, np.zeros_like(positions), np.zeros_like(positions)),)


def _weights(traces: Sequence[AttentionTrace | None]) -> Floats:
    found = [trace.weights[0].numpy() for trace in traces if trace is not None]
    if not found:
        raise LabError("tiny.no_attention")
    return np.stack(found)


class TinyEngine(Engine):
    def __init__(self, state: State, tasks: Sequence[Task], only_stories: bool) -> None:
        self.model, self.settings = restore(state), state.settings
        self.tokenizer, self.limit = self.model.tokenizer, self.settings.length
        if only_stories:
            self.tokenizer = KnownWords(self.tokenizer, story_text(self.model.language))
        self.network, generator = self.model.network, self.model.module.generator
        if generator is not None and "rtd" not in tasks:
            self.network = generator
        self.parameters = sum(weight.numel() for weight in self.network.parameters())
        self.causal = "next" in tasks and "mlm" not in tasks
        # XLNet, BART and MASS guess a blank from their guesses for the blanks before it.
        self.one_blank = "mlm" in tasks and self.settings.kind in ("permutation", "seq2seq")
        if self.one_blank and self.settings.kind == "seq2seq":  # they read <s> text </s>
            self.tokenizer, specials = copy(self.tokenizer), self.tokenizer.specials
            self.tokenizer.specials = replace(specials, cls=specials.bos, sep=specials.eos)

    def masked(self, ids: Ints, positions: Ints, allowed: Bools | None = None) -> Floats:
        if not self.one_blank:
            streams = (_stream(row, _mask(allowed)) for row in ids)
            return np.stack([self._logits(stream, "mlm", positions) for stream in streams])
        if allowed is not None and not allowed.all():
            raise LabError("tiny.own_mask")
        blanks = (positions - 1).tolist()
        return np.array(
            [[self.model.logits_at(row[1:-1], blanks, at).numpy() for at in blanks] for row in ids]
        )

    def following(
        self, prefix: Ints, endings: Sequence[Ints], source: Ints | None = None
    ) -> list[Floats]:
        found = []
        for ending in endings:
            ids = np.concatenate([prefix, ending]).astype(np.int64)
            ends = np.arange(len(prefix), len(ids))
            if source is None:  # one at a time, or a model without a causal mask would read ahead
                rows = [self.model.logits_after(ids[1 : end + 1]) for end in ends.tolist()]
                found.append(torch.stack(rows).numpy())
            else:
                example = self._decoding(source, ids, ends)
                found.append(self.model.logits(example)[example.targets[0].head].numpy())
        return found

    def pair(self, task: Task, ids: Ints, segments: Ints) -> float:
        logits = self._logits(_stream(ids, Bidirectional(), segments), task, np.array([0]))
        return float(torch.from_numpy(logits).softmax(dim=-1)[0, 0])

    def replaced(self, ids: Ints) -> Floats:
        logits = self._logits(_stream(ids, Bidirectional()), "rtd", np.arange(len(ids)))
        return torch.from_numpy(logits).softmax(dim=-1)[:, 1].numpy()

    @torch.no_grad()
    def attention(
        self, ids: Ints, allowed: Bools | None = None, target: Ints | None = None
    ) -> dict[AttentionKind, Floats]:
        if self.settings.kind == "seq2seq" and self.network.decoder is None:
            raise LabError("tiny.one_stack")
        if self.one_blank and allowed is not None and not allowed.all():
            raise LabError("tiny.own_mask")
        mask = Causal() if self.causal and not self.settings.leak else _mask(allowed)
        segment = UNILM_FORWARD * (self.causal and self.settings.kind == "unilm")
        example = self._example(_stream(ids, mask, segment), ())
        if target is not None:
            example = replace(example, decoder=_stream(target, Causal()))
        batch = collate([example])
        trace = self.network(batch.inputs, batch.decoder, trace=True, decode_masks=False).trace
        assert trace is not None
        maps: dict[AttentionKind, Floats] = {}
        maps["self"] = _weights([layer.attention for layer in trace.layers])
        if trace.decoder:
            maps["decoder"] = _weights([layer.attention for layer in trace.decoder.layers])
            maps["cross"] = _weights([layer.cross for layer in trace.decoder.layers])
        return maps

    def prompt(self, ids: Ints) -> Ints:
        specials = self.tokenizer.specials
        return np.append(specials.cls if self.settings.kind == "unilm" else specials.bos, ids)

    def _example(self, stream: Stream, targets: tuple[Targets, ...]) -> Example:
        document = prompts.document_of(stream.ids, self.model.tokenizer, self.model.language)
        return Example(document, stream, targets)

    def _logits(self, stream: Stream, head: str, positions: Ints) -> Floats:
        return self.model.logits(self._example(stream, _asked(head, positions)))[head].numpy()

    def _decoding(self, source: Ints, written: Ints, positions: Ints) -> Example:
        example = self._example(_stream(source, Bidirectional()), _asked("seq2seq", positions))
        example = replace(example, decoder=_stream(written, Causal()))
        return example if self.network.decoder else one_stack(example, self.settings.form)


def _mask(allowed: Bools | None) -> Mask:
    return Bidirectional() if allowed is None else _Given(allowed)
