"""Fit a head that a checkpoint lacks: logistic regression on its frozen states.

Validation documents choose the penalty and calibrate the probabilities. The test documents are
read once, at the end.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from ptm_core.corpora import Corpus
from ptm_core.errors import LabError
from ptm_core.inference.engine import Engine, Floats, Task
from ptm_core.inference.verdicts import pack_pair
from ptm_core.pretrained.adapters import with_adapters, with_trained_adapters
from ptm_core.pretrained.backend import cached_engine
from ptm_core.pretrained.engines import EncoderEngine
from ptm_core.pretrained.features import (
    SUMMARIES,
    FittedEngine,
    frozen_encoder,
    order_features,
    token_features,
)
from ptm_core.pretrained.head import FittedHead
from ptm_core.pretrained.judge import HeldOutScore
from ptm_core.pretrained.regression import Rows, calibrate, regress
from ptm_core.pretrained.samples import (
    Pair,
    Part,
    Sample,
    area_under_roc,
    confident_verdicts,
    seed_of,
    split,
    with_replacements,
)

EVERYDAY_REPEATS = 2
"""Everyday pairs are few, and are what people type, so each counts so many times."""
FEWEST = 10
"""Examples that each of the three parts must have."""
LEARNING_RATE, BATCH = 5e-4, 8
"""Of the adapters."""

T = TypeVar("T")


@dataclass(frozen=True)
class Fit:
    head: FittedHead
    penalty: float
    validation: float
    by_corpus: dict[str, float]
    """The test figure on each corpus."""
    confident: tuple[int, float | None]
    """The test verdicts at 80% or more, and the share of them that was right."""


def order_rows(encoder: EncoderEngine, pair: Pair) -> Rows:
    """A pair in order, then swapped (Lan et al. 2020, section 3.1)."""
    features = order_features(encoder, *pack_pair(encoder, *pair)[:2]).numpy()
    return np.stack([features, -features]), np.array([True, False])


def replacement_rows(generator: Engine, encoder: EncoderEngine, sentence: str) -> Rows:
    """One row a token of a sentence in which `generator` has replaced some."""
    ids, replaced = with_replacements(generator, sentence)
    return token_features(encoder, ids)[1:-1], replaced


def fit_head(
    task: Task,
    model: str,
    corpora: Sequence[Corpus],
    counts: dict[Part, int],
    generator: Engine | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    everyday: Sequence[Pair] = (),
    adapt: int = 0,
) -> Fit:
    """Fit `task` (sop, or rtd with a `generator`) on up to `counts` examples of each corpus.

    An order head is also fitted on the `everyday` pairs, but not calibrated on them: they are
    easy, and would make it too sure of the rest. Adapters are then trained beneath it on `adapt`
    further pairs of each corpus.
    """
    encoder, splits = frozen_encoder(cached_engine(model), task), [split(c) for c in corpora]
    to_rows: Callable[[EncoderEngine, Any], Rows] = order_rows
    if generator is not None:
        _check_vocabulary(model, encoder, generator)
        to_rows = partial(replacement_rows, generator)
    draw = Sample.pairs if task == "sop" else Sample.sentences
    drawn = {part: [draw(each[part], n) for each in splits] for part, n in counts.items()}
    sizes = {part: sum(map(len, lists)) for part, lists in drawn.items()}
    if min(sizes.values()) < FEWEST:
        raise LabError("pretrained.little_text", fewest=FEWEST, **sizes)
    first = counts["train"]
    further = [pair for each in splits for pair in each["train"].pairs(first + adapt)[first:]]
    further += list(everyday) * bool(further)
    total = sum(sizes.values()) + len(everyday) + len(further) + sizes["validation"] * bool(further)
    done = count(1)

    def counted(examples: Iterable[T]) -> Iterator[T]:
        for example in examples:
            yield example
            progress(next(done), total)

    def rows(*lists: Iterable[Pair | str]) -> list[Rows]:
        return [to_rows(encoder, example) for example in counted(chain(*lists))]

    train = _joined(rows(*drawn["train"]) + rows(everyday) * EVERYDAY_REPEATS)
    validation = _joined(rows(*drawn["validation"]))
    weight, bias, penalty = regress(train, validation, SUMMARIES if task == "rtd" else 0)
    adapters = {}
    if further:
        further.sort(key=lambda pair: seed_of("".join(pair[::-1])))  # shuffled, the same each time
        adapters = train_adapters(encoder, weight, counted(further), len(further))
        encoder = with_trained_adapters(encoder, adapters)
        validation = _joined(rows(*drawn["validation"]))
        slope, bias = calibrate(torch.tensor(validation[0] @ weight), torch.tensor(validation[1]))
        weight = slope * weight

    score = HeldOutScore(task, 0.0, sizes["test"], ", ".join(corpus.name for corpus in corpora))
    fitted_on = sizes["train"] + len({*further, *everyday})
    head = FittedHead(model, corpora[0].language, weight, bias, score, fitted_on, adapters=adapters)
    tests = {corpus.name: rows(each) for corpus, each in zip(corpora, drawn["test"], strict=True)}
    test = _joined([row for found in tests.values() for row in found])
    by_corpus = {name: _figure(head, _joined(found)) for name, found in tests.items() if found}
    head = replace(head, score=replace(score, value=_figure(head, test)))
    confident = confident_verdicts(head.probabilities(test[0]), test[1])
    return Fit(head, penalty, _figure(head, validation), by_corpus, confident)


def train_adapters(
    frozen: EncoderEngine, weight: Floats, pairs: Iterable[Pair], length: int
) -> dict[str, Floats]:
    """One pass over `length` pairs. The head's `weight` stays fixed, and the encoder adapts to it.

    ALBERT learned order on long segments. This teaches it single sentences.
    """
    encoder, adapters = with_adapters(frozen)
    optimizer = torch.optim.AdamW(adapters.values(), LEARNING_RATE)
    for number, pair in enumerate(pairs, start=1):
        logit = order_features(encoder, *pack_pair(encoder, *pair)[:2]) @ torch.tensor(weight)
        torch.autograd.backward(log_loss(logit, torch.ones(())) / BATCH)
        if number % BATCH == 0:
            share = number / length  # warm up over the first tenth, then fall to zero
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(share / 0.1, (1 - share) / 0.9)
            torch.nn.utils.clip_grad_norm_(adapters.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
    return {name: parameter.detach().numpy() for name, parameter in adapters.items()}


def with_everyday_score(head: FittedHead, pairs: Sequence[Pair], name: str) -> FittedHead:
    """An order head that also carries its accuracy on `pairs`, from the file called `name`."""
    encoder = FittedEngine(cached_engine(head.model), head).encoder
    value = _figure(head, _joined([order_rows(encoder, pair) for pair in pairs]))
    return replace(head, everyday=HeldOutScore("sop", value, len(pairs), name))


def _check_vocabulary(model: str, encoder: EncoderEngine, generator: Engine) -> None:
    own = encoder.tokenizer
    if any(own.token(i) != generator.tokenizer.token(i) for i in range(own.published)):
        raise LabError("pretrained.other_vocabulary", model=model)


def _joined(rows: list[Rows]) -> Rows:
    labels = np.concatenate([labels for _, labels in rows])
    if labels.all() or not labels.any():
        raise LabError("pretrained.nothing_replaced")
    return np.concatenate([features for features, _ in rows]), labels


def _figure(head: FittedHead, rows: Rows) -> float:
    logits, labels = head.logits(rows[0]), rows[1]
    sop = head.score.task == "sop"
    return round(
        float(((logits > 0) == labels).mean()) if sop else area_under_roc(logits, labels), 4
    )
