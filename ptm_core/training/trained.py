"""A trained model, to question."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ptm_core.corpora import Probe
from ptm_core.errors import LabError
from ptm_core.nn.values import Trace
from ptm_core.objectives import Draw, Example, Targets
from ptm_core.objectives.electra import CLASSES
from ptm_core.objectives.packing import ints, pack
from ptm_core.objectives.seq2seq import one_stack
from ptm_core.recipes import PretrainingTask, pretraining_tasks
from ptm_core.settings import Setting
from ptm_core.text import read
from ptm_core.text.document import Document
from ptm_core.text.tokenizer import Ints
from ptm_core.training import prompts
from ptm_core.training.batches import collate
from ptm_core.training.evaluation import predict, score_batches
from ptm_core.training.history import Score, Slots, loss_title
from ptm_core.training.loader import ExampleBatch, known_targets
from ptm_core.training.losses import sample
from ptm_core.training.model import PretrainingModel
from ptm_core.training.runs.cache import tokenizer_of
from ptm_core.training.runs.state import State

TOKEN_TASKS = ("mlm", "lm", "plm", "seq2seq")
MAX_BLANKS = 64
MAX_GENERATED = 256


class Trained:
    """Made by `restore`. A head that never had a training step refuses to answer."""

    def __init__(self, state: State, module: PretrainingModel) -> None:
        self.state, self.settings, self.module = state, state.settings, module
        self.network = module.network
        self.tokenizer = tokenizer_of(state.tokenizer)
        self.language = state.corpus.language
        self.heads = state.trained
        self.max_tokens = self.settings.length - 2
        """The most tokens of text that it reads at once."""

    @property
    def generates(self) -> bool:
        values = self.settings.all_values()
        if self.settings.kind == "unilm":
            return values["mode"] in ("mix", "left-to-right")
        forward = values.get("direction", "forward") == "forward"
        return self.settings.kind in ("causal", "seq2seq") and forward

    def fill(self, text: str, top: int = 5) -> Slots:
        """The likeliest tokens for each ``[MASK]``, which stands for one token.

        A masked language model guesses each blank alone. The others go from left to right and
        see their earlier guesses; a causal model sees nothing after the blank.
        """
        self._require(*TOKEN_TASKS)
        return self._fill(prompts.encode(text, self.tokenizer), top)

    def next_tokens(self, text: str, top: int = 5) -> tuple[tuple[str, float], ...]:
        """The likeliest tokens to follow `text`."""
        self._require(*TOKEN_TASKS)
        if not self.generates or self.settings.kind == "seq2seq":
            raise LabError("training.cannot.continue")
        return self._best(self.logits_after(prompts.encode(text, self.tokenizer)), top)

    def guess(self, text: str, top: int = 5) -> Slots:
        """For a curve's point, trained or not: the blanks of `text`, or else one after its end."""
        ids, mask = prompts.encode(text, self.tokenizer), self.tokenizer.specials.mask
        return self._fill(ids if mask in ids else np.append(ids, mask), top)

    def generate(self, text: str, tokens: int = 40, temperature: float = 0, seed: int = 0) -> str:
        """What the model writes: a causal one after `text`, a decoder for the source `text`.

        At temperature 0 each token is the likeliest; above it, each is sampled.
        """
        self._require(*TOKEN_TASKS)
        if not self.generates:
            raise LabError("training.cannot.generate")
        count = int(Setting(1, 1, MAX_GENERATED).read("tokens", tokens))
        heat = float(Setting(0.0, 0, 10).read("temperature", temperature))
        rng = torch.Generator().manual_seed(int(Setting(0, 0, 2**32 - 1).read("seed", seed)))
        ids, specials = prompts.encode(text, self.tokenizer), self.tokenizer.specials
        source = self._source(ids, count) if self.settings.kind == "seq2seq" else None
        if source is not None and source.decoder is not None:
            fixed = source.decoder.positions is not None  # MASS writes as many as were masked
            count = min(count, len(source.decoder) if fixed else self.max_tokens)
        written: list[int] = []
        for _ in range(count):
            if source is None:
                logits = self.logits_after(np.append(ids, ints(written)))
            else:
                logits = self._decode(source, written)
            logits[specials.unknown] = -torch.inf
            token = int(sample(logits[None] / max(heat, 1e-3), rng) if heat else logits.argmax())
            if token in (specials.eos, specials.sep):
                break
            written.append(token)
        return self.tokenizer.decode(ints(written))

    def completes(self, probe: Probe) -> bool:
        """Whether its likeliest tokens are exactly the probe's answer, the answer being hidden."""
        ids, offsets = self.tokenizer.encode(probe.text)
        inside = (offsets[:, 1] > probe.start) & (offsets[:, 0] < probe.end)
        blanks = np.flatnonzero(inside).tolist()
        return all(int(self.logits_at(ids, blanks, at).argmax()) == ids[at] for at in blanks)

    def pair(self, first: str, second: str, head: str | None = None) -> float:
        """The probability that `second` is next (``nsp``), or that they are in order (``sop``)."""
        head = self._require(*([head] if head else ["nsp", "sop"]))
        a, b = (read(text, self.tokenizer, language=self.language) for text in (first, second))
        classes = self.module.declared[head].classes
        packed = pack([a.passage(), b.passage()], a).labelled(head, classes, classes[0])
        return float(self.logits(packed.example())[head].softmax(dim=-1)[0, 0])

    def replaced(self, text: str) -> tuple[Document, list[float]]:
        """The tokens of `text`, and the probability that each was replaced."""
        self._require("rtd")
        document = read(text, self.tokenizer, language=self.language)
        packed = pack([document.passage()], document)
        at = packed.ordinary
        example = packed.example(Targets("rtd", at, np.zeros_like(at), at - 1, CLASSES))
        return document, self.logits(example)["rtd"].softmax(dim=-1)[:, 1].tolist()

    def score(
        self, examples: Sequence[Example], read_as: Mapping[str, str] | None = None
    ) -> dict[str, Score]:
        """Loss and accuracy on any examples, each read alone, with no segment memory."""
        task, known = PretrainingTask(self.settings.scheme), list(map(known_targets, examples))
        batches = (ExampleBatch(task, known[k : k + 32]) for k in range(0, len(known), 32))
        found = score_batches(self.module, batches, read_as)
        return {name: each.score for name, each in found.items()}

    def example(self, text: str) -> Example:
        """`text`, with any blanks, laid out as this model reads it."""
        ids = prompts.encode(text, self.tokenizer)
        if not len(ids):
            raise LabError("text.empty")
        return prompts.asking(self.settings, self._document(ids), self._blanks(ids))

    @torch.no_grad()
    def trace(self, example: Example) -> Trace:
        """Every layer's states and attention on one example."""
        batch = collate([self._fitting(example)], device=self._device)
        trace = self.network(batch.inputs, batch.decoder, trace=True).trace
        assert trace is not None
        return trace

    @torch.no_grad()
    def logits(self, example: Example, earlier: Sequence[Example] = ()) -> dict[str, Tensor]:
        """Each head's logits at the example's targets, after `earlier` segments fill the memory."""
        memory, size = None, self.tokenizer.size
        for segment in (*earlier, self._fitting(example)):
            found, memory = predict(self.module, collate([segment], device=self._device), memory)
        for logits in found.values():
            if logits.shape[1] == size:  # [UNK] is no guess: it comes last
                logits[:, self.tokenizer.specials.unknown] = logits.amin(dim=1) - 1
        return {head: logits.cpu() for head, logits in found.items()}

    @property
    def _device(self) -> str:
        return str(self.network.embeddings.tokens.weight.device)

    def _require(self, *heads: str) -> str:
        for head in heads:
            if head in self.heads:
                return head
        raise LabError("training.no_head", head=loss_title(heads[0]))

    def _fitting(self, example: Example) -> Example:
        if (needed := len(example.encoder)) > (limit := self.network.config.length):
            raise LabError("training.too_long", needed=needed, limit=limit)
        return example

    def _document(self, ids: Ints) -> Document:
        return prompts.document_of(ids, self.tokenizer, self.language)

    def _blanks(self, ids: Ints) -> list[int]:
        blanks: list[int] = np.flatnonzero(ids == self.tokenizer.specials.mask).tolist()
        return blanks

    def _fill(self, ids: Ints, top: int) -> Slots:
        blanks, slots = self._blanks(ids), []
        if not 0 < len(blanks) <= MAX_BLANKS:
            raise LabError("training.blanks", limit=MAX_BLANKS)
        for at in blanks:
            logits = self.logits_at(ids, blanks, at)
            slots.append(self._best(logits, top))
            ids[at] = int(logits.argmax())
        return tuple(slots)

    def logits_at(self, ids: Ints, blanks: Sequence[int], index: int) -> Tensor:
        """(V,): the logits for token `index`, which is among the hidden `blanks`."""
        if self.settings.kind == "causal" and self.generates:
            return self.logits_after(ids[:index])
        example = prompts.asking(self.settings, self._document(ids), blanks)
        targets = example.targets[0]
        logits = self.logits(replace(example, targets=(targets,)))[targets.head]
        return logits[targets.origins.tolist().index(index)]

    def logits_after(self, ids: Ints) -> Tensor:
        """(V,): the logits for the token after `ids`. Without memory, the oldest fall away."""
        memory = self.network.config.memory
        kept = ids if memory else ids[max(len(ids) - self.max_tokens + 1, 0) :]
        document = self._document(np.append(kept, self.tokenizer.specials.mask))
        if self.settings.kind == "unilm":
            return self.logits(prompts.unilm_next(document))["mlm"][0]
        scheme, draw = pretraining_tasks(self.settings)[0].scheme, Draw(np.random.default_rng(0))
        # The last passage stops before the blank, which a leaking model would otherwise read.
        starts = range(0, len(document), self.max_tokens)
        stops = (min(start + self.max_tokens, len(kept)) for start in starts)
        *earlier, last = (
            scheme.build(document.passage(start, stop), draw)
            for start, stop in zip(starts, stops, strict=True)
        )
        return self._after(last, len(last.encoder), earlier)

    def _after(self, example: Example, length: int, earlier: Sequence[Example] = ()) -> Tensor:
        head = "lm" if example.decoder is None else "seq2seq"
        last = Targets(head, ints([length - 1]), ints([0]), ints([0]))
        return self.logits(replace(example, targets=(last,)), earlier)[head][0]

    def _source(self, ids: Ints, count: int) -> Example:
        """T5 and MASS write only what is hidden, so a text with no blank gets some at its end."""
        mask, objective = self.tokenizer.specials.mask, self.settings.objective
        if mask not in ids and objective in ("t5", "t5-iid", "mass"):
            added = (
                max(1, min(count, len(ids), self.max_tokens - len(ids)))
                if objective == "mass"
                else 1
            )
            ids = np.append(ids, [mask] * added)
        if not 0 < len(ids) <= self.max_tokens:
            raise LabError("training.too_long", needed=len(ids), limit=self.max_tokens)
        return prompts.source_and_target(self.settings, self._document(ids), self._blanks(ids))

    def _decode(self, source: Example, written: list[int]) -> Tensor:
        """(V,): the decoder's logits after its first input and what it has `written`."""
        stream = source.decoder
        assert stream is not None
        ids = ints([stream.ids[0], *written])
        blank = np.zeros_like(ids)
        positions = None if stream.positions is None else stream.positions[: len(ids)]
        decoder = type(stream)(ids, ids, blank, blank, blank, stream.mask, positions)
        example = replace(source, decoder=decoder)
        if self.network.decoder is None:
            example = one_stack(example, self.settings.form)
            return self._after(example, len(example.encoder))
        return self._after(example, len(ids))

    def _best(self, logits: Tensor, top: int) -> tuple[tuple[str, float], ...]:
        chances, ids = logits.softmax(dim=-1).topk(max(1, min(top, len(logits) - 1)))
        return tuple(zip(map(self.spell, ids.tolist()), chances.tolist(), strict=True))

    def spell(self, token: int) -> str:
        """Without the vocabulary's marks, unless that leaves nothing or part of a character."""
        text = self.tokenizer.decode(ints([token])).strip()
        return text if text and "\ufffd" not in text else self.tokenizer.token(token)
