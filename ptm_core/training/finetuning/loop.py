"""The steps of fine-tuning."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from ptm_core.corpora import Task, load_corpus
from ptm_core.errors import LabError, unknown_name
from ptm_core.messages import Message
from ptm_core.nn.network import Network
from ptm_core.objectives import Example
from ptm_core.training.batches import collate
from ptm_core.training.finetuning import scoring
from ptm_core.training.finetuning.heads import WithHead
from ptm_core.training.finetuning.layout import InputLayout
from ptm_core.training.finetuning.results import Outcome, Tuned
from ptm_core.training.finetuning.settings import SHAPES, FineTuning
from ptm_core.training.finetuning.text_to_text import TextToTextModel
from ptm_core.training.runs.cache import tokenizer_of
from ptm_core.training.runs.checkpoint import load_model
from ptm_core.training.runs.hardware import hardware
from ptm_core.training.runs.state import State
from ptm_core.training.step import MAX_GRADIENT_NORM, lr_schedule, make_optimizer

HELD_OUT = 500
SHOWN = 24
WARMUP = 15
WEIGHT_DECAY = 0.01
MANY_UNKNOWN = 0.02

Model = WithHead | TextToTextModel


class TokenizedTask:
    """One task as tokens, and the model's held-out scores on it so far."""

    def __init__(self, task: Task, model: Model, count: int) -> None:
        self.task, self.model = task, model
        self.training = [model.item(each, task) for each in task.examples.train[:count]]
        self.held_out = [model.item(each, task) for each in task.examples.held_out[:HELD_OUT]]
        if not self.training or not self.held_out:
            raise LabError("finetuning.refused.no_examples")
        self.examples = [found for item in self.training if (found := model.example(item, task))]
        if not self.examples:
            raise LabError("finetuning.refused.too_short", length=model.layout.length)
        self.curve: list[tuple[int, float]] = []

    @torch.no_grad()
    def evaluate(self, step: int) -> None:
        batches = (self.held_out[at : at + 100] for at in range(0, len(self.held_out), 100))
        self.answers = [each for items in batches for each in self.model.predict(items, self.task)]
        self.curve.append((step, scoring.score(self.task, self.answers)))

    def outcome(self) -> Outcome:
        base = scoring.baseline(self.task, self.training, self.held_out)
        counts, shown = (len(self.examples), len(self.held_out)), tuple(self.answers[:SHOWN])
        return Outcome(self.task.shape, tuple(self.curve), base, *counts, shown)


def finetune(state: State, task: str | Task, settings: FineTuning) -> Tuned:
    settings.check(state.begun().settings)
    tasks = _tasks(state, task, settings)
    with hardware(state.settings.configured({"device": "cpu"})):
        model = _model(state, tasks, settings)
        datasets = [TokenizedTask(each, model, settings.examples) for each in tasks]
        losses = _train(model, datasets, settings)
    mix = model.mix if isinstance(model, WithHead) else None
    return Tuned(
        settings,
        tuple(dataset.outcome() for dataset in datasets),
        tuple(losses),
        () if mix is None else tuple(mix.s.softmax(dim=0).tolist()),
        sum(weight.numel() for weight in model.parameters() if weight.requires_grad),
        sum(weight.numel() for weight in model.parameters()),
        (*_unused(task, datasets, settings), *_notes(state, task, model, datasets)),
    )


def _tasks(state: State, task: str | Task, settings: FineTuning) -> list[Task]:
    if isinstance(task, Task):
        return [task]
    if task not in (*SHAPES, "all"):
        raise unknown_name(Message("finetuning.kind"), str(task), (*SHAPES, "all"))
    if task == "all" and not settings.text_to_text:
        raise LabError("finetuning.refused.all")
    known = load_corpus(_stories(state)).tasks
    return [known[shape] for shape in SHAPES if task in (shape, "all")]


def _stories(state: State) -> str:
    return f"stories-{state.corpus.language}"


def _model(state: State, tasks: Sequence[Task], settings: FineTuning) -> Model:
    network = load_model(state).network
    if settings.method == "scratch":
        network = Network(network.config, 64 * settings.seed + 32)
    if not (settings.text_to_text or settings.auxiliary):
        network.token_head = None
    network.requires_grad_(not settings.frozen)
    layout = InputLayout(state.settings, tokenizer_of(state.tokenizer), state.corpus.language)
    if settings.text_to_text:
        return TextToTextModel(network, layout, tasks, state.settings.form)
    network.decoder = None  # a head reads the encoder
    return WithHead(network, layout, tasks[0], settings)


def _train(model: Model, datasets: Sequence[TokenizedTask], settings: FineTuning) -> list[float]:
    """Returns each step's loss. Several tasks are mixed in every batch."""
    pretrained = [] if settings.frozen else list(model.network.parameters())
    new = [w for name, w in model.named_parameters() if not name.startswith("network.")]
    # New weights have further to go, so they have a learning rate, and a clipping, of their own.
    rates = ((pretrained, settings.lr), (new, settings.head_lr))
    groups = [(ws, lr, make_optimizer(ws, WEIGHT_DECAY)) for ws, lr in rates if ws]
    rng = torch.Generator().manual_seed(settings.seed)
    examples = _shuffled([e for dataset in datasets for e in dataset.examples], settings.seed)
    points = range(settings.evaluations + 1 if settings.evaluations else 0)
    due = {math.ceil(settings.steps * k / settings.evaluations) for k in points}
    losses = []
    for step in range(settings.steps):
        if step in due:
            for dataset in datasets:
                dataset.evaluate(step)
        loss, whole = model.loss(collate(list(islice(examples, settings.batch))), rng)
        model.zero_grad()
        torch.autograd.backward(whole)
        for weights, lr, optimizer in groups:
            if not torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM).isfinite():
                raise LabError("finetuning.diverged", step=step + 1)
            for group in optimizer.param_groups:
                group["lr"] = lr * lr_schedule(step, (settings.steps,), WARMUP)
            optimizer.step()
        losses.append(round(loss.item(), 4))
    for dataset in datasets:
        dataset.evaluate(settings.steps)
    return losses


def _shuffled(examples: Sequence[Example], seed: int) -> Iterator[Example]:
    rng = np.random.default_rng(seed)
    while True:
        yield from (examples[at] for at in rng.permutation(len(examples)).tolist())


def _unused(
    task: str | Task, datasets: Sequence[TokenizedTask], settings: FineTuning
) -> Iterator[Message]:
    """Notes on the examples that play no part. The stories' tasks are samples in any case."""
    if isinstance(task, Task):
        (own,), given = datasets, task.examples
        if len(own.training) < len(given.train):
            yield Message("finetuning.notes.some", used=len(own.training), total=len(given.train))
        if len(own.held_out) < len(given.held_out):
            used, total = len(own.held_out), len(given.held_out)
            yield Message("finetuning.notes.some_held_out", used=used, total=total)
    read, total = settings.steps * settings.batch, sum(len(each.examples) for each in datasets)
    if read < total:
        needed = math.ceil(total / settings.batch)
        yield Message("finetuning.notes.unread", read=read, total=total, steps=needed)


def _notes(
    state: State, task: str | Task, model: Model, datasets: Sequence[TokenizedTask]
) -> Iterator[Message]:
    items = [item for each in datasets for item in (*each.training, *each.held_out)]
    ids = np.concatenate([item.packed.stream.ids[item.packed.ordinary] for item in items])
    unknown = np.count_nonzero(ids == model.layout.tokenizer.specials.unknown) / max(len(ids), 1)
    if not isinstance(task, Task) and state.corpus.name != _stories(state):
        yield Message("finetuning.notes.borrowed")
    if state.step <= state.settings.teacher_steps:
        yield Message("finetuning.notes.untrained")
    if unknown > MANY_UNKNOWN:
        yield Message("finetuning.notes.unknown", share=unknown)
    if cut := sum(item.cut for item in items):
        yield Message("finetuning.notes.cut", count=cut, length=model.layout.length)
    if isinstance(model, TextToTextModel):
        yield Message("finetuning.notes.prefix")
    elif state.settings.form.endswith("encoder-decoder"):
        yield Message("finetuning.notes.encoder")
