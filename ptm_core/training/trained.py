"""A trained model, to question in text. `inference` does the work, as for a published model."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

import numpy as np
import torch

from ptm_core.errors import LabError
from ptm_core.inference.answers import Guess, guesses, softmax
from ptm_core.inference.decoding import Unfinished, decode, greedy
from ptm_core.inference.engine import Floats, Task
from ptm_core.inference.filling import fill_masked
from ptm_core.inference.inputs import BLANK, BLANKS, tokenize
from ptm_core.inference.verdicts import classify_pair
from ptm_core.nn.values import Trace
from ptm_core.objectives import Example
from ptm_core.objectives.packing import ints
from ptm_core.recipes import PretrainingTask
from ptm_core.settings import Setting
from ptm_core.text import read
from ptm_core.text.document import Document
from ptm_core.text.tokenizer import Ints
from ptm_core.training import prompts
from ptm_core.training.engine import RunEngine
from ptm_core.training.evaluation import score_batches
from ptm_core.training.history import Score, Slots, loss_title
from ptm_core.training.loader import ExampleBatch, known_targets
from ptm_core.training.losses import sample
from ptm_core.training.model import PretrainingModel
from ptm_core.training.runs.state import State

TOKEN_HEADS = ("mlm", "lm", "plm", "seq2seq")
MAX_GENERATED = 256


class Trained:
    """Made by `restore`. A head that never had a training step refuses to answer."""

    def __init__(self, state: State, module: PretrainingModel) -> None:
        self.state, self.settings, self.heads = state, state.settings, state.trained
        self.module, self.network, self.language = module, module.network, state.corpus.language
        self.generates = prompts.generates(self.settings)
        self.engine = engine = RunEngine(state, module)
        engine.limit = sys.maxsize  # no note could tell of a cut, so a long text is refused
        self.tokenizer, self.max_tokens = engine.tokenizer, engine.max_tokens
        self.logits = engine.logits
        self.logits_at, self.logits_after = engine.logits_at, engine.logits_after

    def fill(self, text: str, top: int = 5) -> Slots:
        """The likeliest tokens for each ``[MASK]``, which stands for one token.

        A masked language model guesses each blank alone. The others go from left to right and
        see their earlier guesses; a causal model sees nothing after the blank.
        """
        self._require(*TOKEN_HEADS)
        if not BLANKS.search(text):
            raise LabError("pretrained.no_blank")
        return self.guess(text, top)

    def guess(self, text: str, top: int = 5) -> Slots:
        """`fill` for a curve's point, trained or not. A text with no blank gets one at its end."""
        blanked = text if BLANKS.search(text) else text + BLANK
        return tuple(map(_pairs, fill_masked(self.engine, blanked.strip(), top=max(top, 1)).slots))

    def next_tokens(self, text: str, top: int = 5) -> tuple[tuple[str, float], ...]:
        """The likeliest tokens to follow `text`."""
        self._require(*TOKEN_HEADS)
        if not self.generates or self.settings.kind == "seq2seq":
            raise LabError("training.cannot.continue")
        probabilities = softmax(self.logits_after(self._ids(text)).numpy())
        return _pairs(guesses(self.tokenizer, probabilities, max(top, 1)))

    def generate(self, text: str, tokens: int = 40, temperature: float = 0, seed: int = 0) -> str:
        """What the model writes: a causal one after `text`, a decoder for the source `text`.

        At temperature 0 each token is the likeliest; above it, each is sampled.
        """
        self._require(*TOKEN_HEADS)
        if not self.generates:
            raise LabError("training.cannot.generate")
        count = int(Setting(1, 1, MAX_GENERATED).read("tokens", tokens))
        heat = float(Setting(0.0, 0, 10).read("temperature", temperature))
        rng = torch.Generator().manual_seed(int(Setting(0, 0, 2**32 - 1).read("seed", seed)))
        ids, specials = self._ids(text), self.tokenizer.specials
        source = self._source(ids, count) if self.settings.kind == "seq2seq" else None
        if source is not None and source.decoder is not None:
            ids, fixed = source.decoder.ids[:1], source.decoder.positions is not None
            count = min(count, len(source.decoder) if fixed else self.max_tokens)  # fixed in MASS

        def next_logits(written: Unfinished) -> Iterable[Floats]:
            so_far = np.append(ids, ints(written[0]))
            if source is None:
                return [self.logits_after(so_far).numpy()]
            return self.engine.decoder_logits(source, so_far, ints([len(so_far) - 1]))

        def sampled(logits: Floats) -> int:
            return int(sample(torch.from_numpy(logits)[None] / max(heat, 1e-3), rng))

        choose, stop = sampled if heat else greedy, (specials.eos, specials.sep)
        (written,) = decode(next_logits, count, stop, choose=choose, banned=specials.unknown)
        return self.tokenizer.decode(ints(written))

    def pair(self, first: str, second: str, head: str | None = None) -> float:
        """The probability that `second` is next (``nsp``), or that they are in order (``sop``)."""
        head = self._require(*([head] if head else ["nsp", "sop"]))
        return classify_pair(self.engine, cast(Task, head), first, second).p

    def replaced(self, text: str) -> tuple[Document, list[float]]:
        """The tokens of `text`, and the probability that each was replaced."""
        self._require("rtd")
        document = read(text, self.tokenizer, language=self.language)
        framed = ints([self.tokenizer.specials.cls, *document.ids, self.tokenizer.specials.sep])
        return document, self.engine.replaced(framed)[1:-1].tolist()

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
        encoded = tokenize(self.tokenizer, text.strip())
        document = self.engine.document(encoded.ids)
        return prompts.asking(self.settings, document, encoded.blanks.tolist())

    @torch.no_grad()
    def trace(self, example: Example) -> Trace:
        """Every layer's states and attention on one example."""
        batch = self.engine.batch(example)
        trace = self.network(batch.inputs, batch.decoder, trace=True).trace
        assert trace is not None
        return trace

    def _require(self, *heads: str) -> str:
        for head in heads:
            if head in self.heads:
                return head
        raise LabError("training.no_head", head=loss_title(heads[0]))

    def _ids(self, text: str) -> Ints:
        return tokenize(self.tokenizer, text.strip()).ids if text.strip() else ints([])

    def _source(self, ids: Ints, count: int) -> Example:
        """T5 and MASS write only what is hidden, so a text with no blank gets some at its end."""
        mask, objective = self.tokenizer.specials.mask, self.settings.objective
        if mask not in ids and objective in ("t5", "t5-iid", "mass"):
            fits = max(1, min(count, len(ids), self.max_tokens - len(ids)))
            ids = np.append(ids, [mask] * (fits if objective == "mass" else 1))
        if not 0 < len(ids) <= self.max_tokens:
            raise LabError("training.too_long", needed=len(ids), limit=self.max_tokens)
        blanks = np.flatnonzero(ids == mask).tolist()
        return prompts.source_and_target(self.settings, self.engine.document(ids), blanks)


def _pairs(found: Iterable[Guess]) -> tuple[tuple[str, float], ...]:
    return tuple((guess.token, guess.p) for guess in found)
