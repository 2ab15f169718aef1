"""Fit a head that a checkpoint lacks: logistic regression on its frozen states.

Validation documents choose the penalty and calibrate the probabilities. The test documents are
read once, at the end.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as log_loss

from ptm_core.corpora import Corpus
from ptm_core.errors import LabError
from ptm_core.pretrained.features import SUMMARIES, frozen_encoder, order_features, token_features
from ptm_core.pretrained.head import Head
from ptm_core.pretrained.judge import Engine, Floats, Score, Task
from ptm_core.pretrained.samples import (
    Pair,
    Part,
    area_under_roc,
    confident_verdicts,
    split,
    with_replacements,
)
from ptm_core.pretrained.shelf import SHELF
from ptm_core.pretrained.verdicts import pack_pair
from ptm_core.text.tokenizer import Bools

PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
EVERYDAY_REPEATS = 2
"""Everyday pairs are few, and are what people type, so each counts so many times."""
FEWEST = 10
"""Examples that each of the three parts must have."""

Rows = tuple[Floats, Bools]  # features (m, f) and labels (m,)


@dataclass(frozen=True)
class Fit:
    head: Head
    penalty: float
    validation: float
    by_corpus: dict[str, float]
    """The test figure on each corpus."""
    confident: tuple[int, float | None]
    """The test verdicts at 80% or more, and the share of them that was right."""


def order_rows(model: str, pair: Pair) -> Rows:
    """A pair in order, then swapped (Lan et al. 2020, section 3.1)."""
    encoder = frozen_encoder(SHELF.engine(model), "sop")
    features = order_features(encoder, *pack_pair(encoder, *pair)[:2])
    return np.stack([features, -features]), np.array([True, False])


def replacement_rows(model: str, generator: Engine, sentence: str) -> Rows:
    """One row a token of a sentence in which `generator` has replaced some."""
    ids, replaced = with_replacements(generator, sentence)
    return token_features(frozen_encoder(SHELF.engine(model), "rtd"), ids)[1:-1], replaced


def fit_head(
    task: Task,
    model: str,
    corpora: Sequence[Corpus],
    counts: dict[Part, int],
    generator: Engine | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    everyday: Sequence[Pair] = (),
) -> Fit:
    """Fit `task` (sop, or rtd with a `generator`) on up to `counts` examples of each corpus.

    An order head is also fitted on the `everyday` pairs, but not calibrated on them: they are
    easy, and would make it too sure of the rest.
    """
    work = [_work(task, model, corpus, counts, generator) for corpus in corpora]
    sizes = {part: sum(len(each[part]) for each in work) for part in counts}
    if min(sizes.values()) < FEWEST:
        raise LabError("pretrained.little_text", fewest=FEWEST, **sizes)
    done = 0

    def rows(jobs: Sequence[Callable[[], Rows]]) -> list[Rows]:
        nonlocal done
        found = []
        for job in jobs:
            found.append(job())
            progress(done := done + 1, sum(sizes.values()) + len(everyday))
        return found

    easy = rows([partial(order_rows, model, pair) for pair in everyday]) * EVERYDAY_REPEATS
    train = _joined(rows([job for each in work for job in each["train"]]) + easy)
    validation = _joined(rows([job for each in work for job in each["validation"]]))
    weight, bias, penalty = _regress(train, validation, SUMMARIES if task == "rtd" else 0)
    score = Score(task, 0.0, sizes["test"], ", ".join(corpus.name for corpus in corpora))
    head = Head(model, corpora[0].language, weight, bias, score, sizes["train"] + len(everyday))
    tests = {corpus.name: rows(each["test"]) for corpus, each in zip(corpora, work, strict=True)}
    test = _joined([row for found in tests.values() for row in found])
    by_corpus = {name: _figure(head, _joined(found)) for name, found in tests.items() if found}
    head = replace(head, score=replace(score, value=_figure(head, test)))
    confident = confident_verdicts(head.probabilities(test[0]), test[1])
    return Fit(head, penalty, _figure(head, validation), by_corpus, confident)


def with_everyday_score(head: Head, pairs: Sequence[Pair], name: str) -> Head:
    """An order head that also carries its accuracy on `pairs`, from the file called `name`."""
    value = _figure(head, _joined([order_rows(head.model, pair) for pair in pairs]))
    return replace(head, everyday=Score("sop", value, len(pairs), name))


def _work(
    task: Task, model: str, corpus: Corpus, counts: dict[Part, int], generator: Engine | None
) -> dict[Part, list[Callable[[], Rows]]]:
    parts = split(corpus)
    if task == "sop":
        return {
            part: [partial(order_rows, model, pair) for pair in parts[part].pairs(count)]
            for part, count in counts.items()
        }
    assert generator is not None
    own = SHELF.engine(model).tokenizer
    if any(own.token(i) != generator.tokenizer.token(i) for i in range(own.published)):
        raise LabError("pretrained.other_vocabulary", model=model)
    return {
        part: [partial(replacement_rows, model, generator, s) for s in parts[part].sentences(count)]
        for part, count in counts.items()
    }


def _joined(rows: list[Rows]) -> Rows:
    labels = np.concatenate([labels for _, labels in rows])
    if labels.all() or not labels.any():
        raise LabError("pretrained.nothing_replaced")
    return np.concatenate([features for features, _ in rows]), labels


def _figure(head: Head, rows: Rows) -> float:
    logits, labels = head.logits(rows[0]), rows[1]
    sop = head.score.task == "sop"
    return round(
        float(((logits > 0) == labels).mean()) if sop else area_under_roc(logits, labels), 4
    )


def _regress(train: Rows, validation: Rows, spared: int) -> tuple[Floats, float, float]:
    """The calibrated weight and bias, and the penalty, with the least validation loss.

    Overwrites `train`. The last `spared` features are few and strong, so they are penalised a
    hundredth as much.
    """
    x, y = torch.from_numpy(train[0]), torch.tensor(train[1], dtype=torch.float32)
    held_x, held_y = torch.from_numpy(validation[0]), torch.tensor(validation[1], dtype=y.dtype)
    mean, scale = x.mean(0), x.std(0) + 1e-6
    scale[len(scale) - spared :] /= 10
    x.sub_(mean).div_(scale)
    w, b = torch.zeros(x.shape[1], requires_grad=True), torch.zeros(1, requires_grad=True)

    def objective(penalty: float) -> torch.Tensor:
        return log_loss(x @ w + b, y) + penalty * w.square().sum() / 2

    fits = []
    for penalty in PENALTIES:  # each starts from the last one's solution
        _minimise([w, b], partial(objective, penalty))
        weight = w.detach() / scale
        logits = (held_x - mean) @ weight
        slope, shift = _calibrate(logits, held_y)
        loss = float(log_loss(slope * logits + shift, held_y))
        fits.append((loss, (slope * weight).numpy(), shift - slope * float(mean @ weight), penalty))
    return min(fits, key=lambda fit: fit[0])[1:]


def _calibrate(logits: torch.Tensor, labels: torch.Tensor) -> tuple[float, float]:
    """The slope and shift that make held-out logits true to their labels (Platt scaling).

    The targets stop just short of 0 and 1, as in Platt's method: a few examples that are all
    judged right are no ground for certainty.
    """
    true, false = labels.sum(), (1 - labels).sum()
    targets = torch.where(labels > 0, (true + 1) / (true + 2), 1 / (false + 2))
    spread = float(logits.std()) + 1e-12
    line = torch.zeros(2, requires_grad=True)
    _minimise([line], lambda: log_loss(line[0] * logits / spread + line[1], targets))
    slope, shift = line.tolist()
    return slope / spread, shift


def _minimise(parameters: list[torch.Tensor], objective: Callable[[], torch.Tensor]) -> None:
    optimiser = torch.optim.LBFGS(parameters, max_iter=50, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        (loss := objective()).backward()  # type: ignore[no-untyped-call]
        return loss

    optimiser.step(step)  # type: ignore[no-untyped-call]
