"""The examples of each step. They depend on the seed and the step's number, and on nothing else."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator, default_rng

from ptm_core.corpora import Unrelated
from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.objectives import Action, Draw, Example, Sampler
from ptm_core.objectives.corrupters import overwrite
from ptm_core.recipes import Settings, architecture
from ptm_core.recipes.curriculum import PretrainingTask, pretraining_tasks, task_for_step
from ptm_core.text.document import Passage
from ptm_core.text.tokenizer import Bools, Ints
from ptm_core.training.dataset import TokenizedCorpus

ORDER, DYNAMIC, STATIC, POOL, PROBE = range(5)
"""Each use of randomness adds its own number to the seed, so that none disturbs another."""
POOLED = 16  # batches that are drawn together and sorted by length
RETRIES = 5000
PROBES = 200  # passages that are tried, to see whether a corpus suits a task
HELD_OUT_BATCH = 32


@dataclass(frozen=True)
class ExampleBatch:
    """A batch before `collate` makes tensors of it."""

    task: PretrainingTask
    examples: list[Example]
    new_documents: Bools | None = None
    """With segment memory: the rows that do not go on from the same row of the last batch."""

    def loss_name(self, head: str) -> str:
        """ERNIE 1.0's stages share the mlm head, but each has a curve of its own."""
        return self.task.mlm_name if head == "mlm" else head


class Loader:
    """A run's training batches and its held-out ones."""

    def __init__(
        self,
        settings: Settings,
        data: TokenizedCorpus,
        left_out: Collection[str] = (),
        sampler: Sampler | None = None,
    ) -> None:
        self.settings, self.data, self.sampler = settings, data, sampler
        self.tasks = pretraining_tasks(settings, left_out)
        self._loaders = {
            task: TaskLoader(settings, data, task, sampler=sampler) for task in self.tasks
        }

    def training_batch(self, step: int) -> ExampleBatch:
        tasks = self.tasks
        task = task_for_step(self.settings, tasks, step) if tasks[1:] else tasks[0]
        return self._loaders[task].batch(step, self.settings.batch)

    def held_out_batches(self, count: int) -> Iterator[ExampleBatch]:
        """At least `count` examples of every task."""
        for task in self.tasks:
            loader = TaskLoader(self.settings, self.data, task, True, self.sampler)
            for step in range(math.ceil(count / HELD_OUT_BATCH)):
                yield loader.batch(step, HELD_OUT_BATCH)


class TaskLoader:
    """Builds one task's examples, from the training text or the held-out text."""

    def __init__(
        self,
        settings: Settings,
        data: TokenizedCorpus,
        task: PretrainingTask,
        held_out: bool = False,
        sampler: Sampler | None = None,
    ) -> None:
        self.settings, self.task, self.sampler = settings, task, sampler
        self.scheme = task.scheme if sampler else task.scheme.before_sampling()
        # Every run is judged on the same held-out examples, whatever its seed and its copies.
        self.seed, self.copies = (0, 0) if held_out else (settings.seed, settings.copies)
        self.longest = architecture(settings, data.tokenizer.size).length
        split = data.split(self.scheme.needs, held_out)
        count = math.ceil(len(split.documents) * (1 if held_out else settings.corpus_share))
        self.documents, self.related = split.documents[:count], split.related
        size = settings.length - (3 if settings.format == "two-segments" else 2)
        sentences = 0 if settings.network.memory else 3 if self.scheme.picks_sentences else 1
        if self.scheme.needs in ("dialogue", "search"):
            size = 2**30  # read whole: the scheme trims the lines that it takes
        full = settings.format == "full-sentences"
        self.sorts = sentences == 1 and not (held_out or full)
        passages = split.passages(size, sentences, full)
        self.passages = passages[: passages[:, 0].searchsorted(count)]

    def batch(self, step: int, size: int) -> ExampleBatch:
        rng, new_documents = default_rng([self.seed, DYNAMIC, step]), None
        if self.settings.network.memory:
            epochs, items = self._consecutive(step, size)
            new_documents = (self.passages[items, 1] == 0) | (step == 0)
        else:
            epochs, items = self._bucketed(step, size)
        examples = []
        for epoch, item in zip(epochs.tolist(), items.tolist(), strict=True):
            if self.copies:  # static masking: the seed knows the copy, but not the step
                rng = default_rng([self.seed, STATIC, epoch % self.copies, item])
            examples.append(self._example(item, rng))
        return ExampleBatch(self.task, examples, new_documents)

    def _consecutive(self, step: int, size: int) -> tuple[Ints, Ints]:
        """Transformer-XL: each row reads on through the corpus from a place of its own."""
        count = len(self.passages)
        first = int(_order(self.seed, 0, count)[0])
        items = (first + np.arange(size) * count // size + step) % count
        return np.full(size, step * size // count), items

    def _shuffled(self, first: int, size: int) -> tuple[Ints, Ints]:
        """The epoch and passage of examples `first` to `first + size`. Epochs are shuffled."""
        count = len(self.passages)
        epochs, items = np.divmod(first + np.arange(size), count)
        for epoch in range(epochs[0], epochs[-1] + 1):
            items[epochs == epoch] = _order(self.seed, epoch, count)[items[epochs == epoch]]
        return epochs, items

    def _bucketed(self, step: int, size: int) -> tuple[Ints, Ints]:
        """A few batches are drawn together and sorted by length, to need little padding."""
        pooled = min(POOLED, len(self.passages) // (4 * size)) if self.sorts else 1
        if pooled < 2:
            return self._shuffled(step * size, size)
        pool, turn = divmod(step, pooled)
        epochs, items = self._shuffled(pool * pooled * size, pooled * size)
        lengths = self.passages[items, 2] - self.passages[items, 1]
        part = default_rng([self.seed, POOL, pool]).permutation(pooled)[turn]
        chosen = lengths.argsort(kind="stable").reshape(pooled, size)[part]
        return epochs[chosen], items[chosen]

    def _example(self, item: int, rng: Generator) -> Example:
        """An example from passage `item`, or from a random one if the task cannot use that one."""
        for _ in range(RETRIES):
            try:
                return self._build(item, rng)
            except LabError:
                item = int(rng.integers(len(self.passages)))
        return self._build(item, rng)

    def _build(self, item: int, rng: Generator) -> Example:
        index, start, stop = self.passages[item].tolist()
        related = self.related[index]
        related = range(related.start, min(related.stop, len(self.documents)))
        others = Unrelated(self.documents, related) if related else self.documents
        draw = Draw(rng, others, None, self.settings.length, self.sampler)
        example = self.scheme.build(Passage(self.documents[index], start, stop), draw)
        if len(example.encoder) > self.longest:
            raise LabError("training.lacks.room", length=self.settings.length)
        return known_targets(example)

    def why_unusable(self, varied: bool) -> Message | None:
        """Why this text does not suit the task, or None. `varied`: its labels must differ."""
        if not len(self.passages):
            return Message("training.lacks.material")
        # A pair task must suit most passages, or the token task beside it would lose the rest.
        wanted = PROBES // 2 if self.task.optional in ("nsp", "sop") else PROBES // 50
        labels: dict[str, set[int]] = {head: set() for head in self.scheme.classes if varied}
        rng, reason = default_rng([PROBE]), Message("training.lacks.targets")
        for item in rng.integers(len(self.passages), size=PROBES).tolist():
            try:
                example = self._build(item, rng)
            except LabError as error:
                reason = error.message
                continue
            wanted -= any(map(len, example.targets))
            for targets in example.targets:
                labels.get(targets.head, set()).update(targets.labels.tolist())
            if wanted <= 0 and all(len(seen) > 1 for seen in labels.values()):
                return None
        return reason if wanted > 0 else Message("training.lacks.variety")


def find_left_out(settings: Settings, data: TokenizedCorpus) -> tuple[str, ...]:
    """The optional tasks that the corpus has no material for. Raises for a required one."""
    left_out: list[str] = []
    checked: set[PretrainingTask] = set()
    while waiting := [t for t in pretraining_tasks(settings, left_out) if t not in checked]:
        checked.add(task := waiting[0])
        varied = task.scheme.kind != "unilm"  # whose other modes need no pair
        reason = TaskLoader(settings, data, task).why_unusable(varied)
        reason = reason or TaskLoader(settings, data, task, held_out=True).why_unusable(False)
        if reason and task.optional:
            left_out.append(task.optional)
        if reason and not (task.optional and pretraining_tasks(settings, left_out)):
            raise LabError("training.lacks.essential", objective=settings.objective, reason=reason)
    return tuple(left_out)


@lru_cache(maxsize=32)
def _order(seed: int, epoch: int, count: int) -> Ints:
    return default_rng([seed, ORDER, epoch]).permutation(count)


def known_targets(example: Example) -> Example:
    """`example` without its [UNK] targets: guessing those would be easy, and would say nothing."""
    unknown, stream, kept = example.document.tokenizer.specials.unknown, example.encoder, []
    if not any(unknown in t.labels for t in example.targets if not t.classes):
        return example
    for t in example.targets:
        known = (t.labels != unknown) | bool(t.classes)
        if t.head == "mlm":  # nor is it hidden
            stream = overwrite(stream, t.positions[~known], t.labels[~known], Action.KEPT)
        names = ("positions", "labels", "origins", "boundaries")
        arrays = {k: v[known] for k in names if (v := getattr(t, k)) is not None}
        kept.append(replace(t, **arrays))
    return replace(example, encoder=stream, targets=tuple(kept))
