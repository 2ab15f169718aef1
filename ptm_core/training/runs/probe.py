"""One test for every objective: how much a linear classifier can read from a frozen network.

The network reads clean text, with no mask and none of its heads, and the labels are ones that no
objective trained on. The classifier sees all the layers, since the top one serves its own loss.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from ptm_core.corpora import Corpus, Labelled, Split, Task
from ptm_core.nn.network import Network
from ptm_core.text import find_sentences
from ptm_core.training.batches import collate
from ptm_core.training.finetuning.layout import InputLayout, with_targets
from ptm_core.training.runs.cache import tokenized
from ptm_core.training.runs.checkpoint import load_model
from ptm_core.training.runs.hardware import hardware
from ptm_core.training.runs.state import State

SENTENCES = 200
"""Read to fit the classifier, and as many others to test it."""
FOLDS = 4
RIDGE = 1.0
PARTS, LEAST_IN_A_PART = 6, 10


@dataclass(frozen=True)
class Probed:
    name: str
    """Of the question: "word" on the stories, "place" on text without labels."""
    accuracy: float
    chance: float
    """Of always answering the commonest class."""
    count: int
    """The different words, or sentences, that were asked about."""

    @property
    def error(self) -> float:
        """The standard error of `accuracy`, from `count` alone."""
        return math.sqrt(self.accuracy * (1 - self.accuracy) / self.count)


@dataclass(frozen=True)
class Features:
    """What the classifier is given: one row for each tagged word, or for each sentence."""

    states: Tensor  # (k, (L + 1) H)
    labels: Tensor  # (k,)
    words: list[str]


def probe(state: State) -> Probed | None:
    """None if the corpus has too little held-out text."""
    data = tokenized(state.corpus, state.begun().tokenizer)
    layout = InputLayout(state.settings, data.tokenizer, state.corpus.language)
    if (task := _task(data.corpus)) is None:
        return None
    with hardware(state.settings), torch.no_grad():
        network = load_model(state).network
        sides = (task.examples.train, task.examples.held_out)
        fitting, asked = (_read(network, layout, task, side[:SENTENCES]) for side in sides)
    return _new_words(fitting, asked) if task.shape == "tagging" else _places(fitting, asked)


@lru_cache(maxsize=1)
def _task(corpus: Corpus) -> Task | None:
    if corpus.tasks:
        return corpus.tasks["tagging"]
    # Text without labels still has one: the part of the held-out text that a sentence is from.
    sentences: dict[str, None] = {}
    for document in corpus.documents.held_out:
        sentences |= {document.text[a:b]: None for a, b in find_sentences(document.text)}
    parts = min(PARTS, len(sentences) // LEAST_IN_A_PART)
    if parts < 2:
        return None
    labelled = [
        Labelled(text, label=str(at * parts // len(sentences))) for at, text in enumerate(sentences)
    ]
    Random(0).shuffle(labelled)
    examples = Split(tuple(labelled[::2]), tuple(labelled[1::2]))
    return Task("sentence", tuple(map(str, range(parts))), examples)


def _read(
    network: Network, layout: InputLayout, task: Task, examples: Sequence[Labelled]
) -> Features:
    items = [layout.item(each, task) for each in examples]
    inputs = collate([item.packed.example() for item in items]).inputs
    layers = network(inputs, decode_masks=False).layers
    states = torch.cat([functional.layer_norm(x, x.shape[-1:]) for x in layers], dim=-1)
    rows: list[tuple[Tensor, int, str]] = []
    for item, own in zip(items, states, strict=True):
        example = with_targets(item, task)
        labels = example.targets[0].labels.tolist() if example else []
        if task.shape != "tagging":
            rows.append((own[item.packed.ordinary].mean(dim=0), labels[0], item.labelled.text))
            continue
        for (first, last), label in zip(item.words, labels, strict=True):
            if label:  # the first label is that of words with no tag
                mark = item.mark(first, last, "")
                word = item.labelled.text[mark.start : mark.end].lower()
                rows.append((own[first : last + 1].mean(dim=0), label, word))
    found, labels, words = zip(*rows, strict=True)
    return Features(torch.stack(found), torch.tensor(labels), list(words))


def _new_words(fitting: Features, asked: Features) -> Probed:
    """Is a word a person, a place, a tool...? The classifier is asked only about words that it was
    never shown, so random vectors, which merely tell words apart, are of no help.
    """
    words = sorted({*fitting.words, *asked.words})
    fold = {word: k % FOLDS for k, word in enumerate(words)}
    shown, hidden = (torch.tensor([fold[w] for w in side.words]) for side in (fitting, asked))
    right = []
    for k in range(FOLDS):
        known, new = shown == k, hidden != k
        guesses = _ridge(fitting.states[known], fitting.labels[known], asked.states[new])
        right.append(guesses == asked.labels[new])
    accuracy = float(torch.cat(right).float().mean())
    return Probed("word", accuracy, _commonest(asked.labels), len(set(asked.words)))


def _places(fitting: Features, asked: Features) -> Probed:
    right = _ridge(fitting.states, fitting.labels, asked.states) == asked.labels
    return Probed("place", float(right.float().mean()), _commonest(asked.labels), len(right))


def _commonest(labels: Tensor) -> float:
    return int(labels.bincount().max()) / len(labels)


def _ridge(features: Tensor, labels: Tensor, asked: Tensor) -> Tensor:
    """The classes of `asked`, by least squares onto one-hot labels: it has no settings to tune."""
    centre, wanted = features.mean(dim=0), functional.one_hot(labels).float()
    x, prior = features - centre, wanted.mean(dim=0)
    gram = x @ x.T
    damped = gram + (RIDGE * gram.diagonal().mean() + 1e-6) * torch.eye(len(x))
    weights: Tensor = x.T @ torch.linalg.solve(damped, wanted - prior)
    return ((asked - centre) @ weights + prior).argmax(dim=-1)
