"""T5 (section 2.4): no new weights. Every task is a text to read and a text to write."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import torch
from torch import Tensor, nn

from ptm_core.corpora import Labelled, Mark, Task
from ptm_core.errors import LabError
from ptm_core.inference.decoding import Unfinished, decode
from ptm_core.inference.engine import Floats
from ptm_core.nn.network import Network
from ptm_core.objectives import Example
from ptm_core.objectives.packing import ints, lay_out
from ptm_core.objectives.seq2seq import one_stack, teacher_forced
from ptm_core.training.batches import Batch, collate
from ptm_core.training.finetuning import scoring
from ptm_core.training.finetuning.layout import InputLayout, Item
from ptm_core.training.finetuning.results import HeldOutAnswer
from ptm_core.training.finetuning.settings import SHAPES

Tokens = tuple[int, ...]


class TextToTextModel(nn.Module):
    """The target is a class's name, the answer's words, or each entity after its tag's name.

    A sentinel stands where T5 writes the task's name, which a small vocabulary may not spell.
    """

    def __init__(
        self, network: Network, layout: InputLayout, tasks: Sequence[Task], form: str
    ) -> None:
        super().__init__()
        self.network, self.layout, self.form = network, layout, form
        self.specials = layout.tokenizer.specials
        self.longest = 0
        """The most tokens in any training target: writing stops there."""
        self.names = {task.shape: self._names(task) for task in tasks}

    def _names(self, task: Task) -> dict[str, Tokens]:
        """Each label's tokens; or a sentinel each, if the vocabulary cannot tell them apart."""
        encode = self.layout.tokenizer.encode
        names = {label: tuple(encode(label)[0].tolist()) for label in task.labels}
        spelt = set(names.values())
        known = all(name and self.specials.unknown not in name for name in spelt)
        if known and len(spelt) == len(names):
            return names
        spare = self.specials.sentinels[: -len(SHAPES)]
        if len(names) > len(spare):
            raise LabError("finetuning.refused.labels", limit=len(spare))
        return {label: (token,) for label, token in zip(names, spare, strict=False)}

    def item(self, labelled: Labelled, task: Task) -> Item:
        prefix = self.specials.sentinels[-1 - SHAPES.index(task.shape)]
        return self.layout.item(labelled, task, (prefix,))

    def example(self, item: Item, task: Task) -> Example | None:
        names, ids = self.names[task.shape], item.packed.stream.ids
        marks = [(m.label, ids[item.positions(m)].tolist()) for m in item.labelled.marks]
        if task.shape == "qa":
            target = marks[0][1]
        elif task.shape == "tagging":
            sep = self.specials.sep
            target = [t for tag, text in marks if text for t in (sep, *names[tag], *text)][1:]
        else:
            target = list(names[item.labelled.label])
        if (task.shape == "qa" and not target) or len(target) >= self.layout.length:
            return None
        self.longest = max(self.longest, len(target))
        return self._teaching(item, target)

    def _teaching(self, item: Item, target: Sequence[int]) -> Example:
        packed = item.packed
        written = lay_out([self.specials.bos, *target, self.specials.eos], packed.document)
        example = teacher_forced(packed, packed.stream, written.stream)
        return one_stack(example, self.form) if self.network.decoder is None else example

    def loss(self, batch: Batch, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        (scored,) = batch.targets.values()
        states = self.network(batch.inputs, batch.decoder, scored.at, rng=rng).states
        loss = self.network.token_loss(states, scored.labels)
        return loss, loss

    def predict(self, items: Sequence[Item], task: Task) -> list[HeldOutAnswer]:
        def next_logits(written: Unfinished) -> Floats:
            batch = collate([self._teaching(items[row], ids) for row, ids in written.items()])
            (scored,) = batch.targets.values()
            last = scored.at.view(len(written), -1)[:, -1]
            states = self.network(batch.inputs, batch.decoder, last).states
            return self.network.logits(states).detach().numpy()

        written = decode(next_logits, self.longest + 1, [self.specials.eos], rows=len(items))
        return [self._read(item, tuple(t), task) for item, t in zip(items, written, strict=True)]

    def _read(self, item: Item, tokens: Tokens, task: Task) -> HeldOutAnswer:
        """What was written, as an answer. Text that is no answer counts as wrong, as in T5."""
        names, example = self.names[task.shape], item.labelled
        text = self.layout.tokenizer.decode(ints(tokens))
        if task.shape == "qa":
            found = scoring.answered(example, _find(item, tokens, scoring.ANSWER))
            return found if found.predicted else replace(found, predicted=text)
        if task.shape != "tagging":
            label = next((label for label, name in names.items() if name == tokens), None)
            wrong = HeldOutAnswer(example, example.label, text, (), False)
            return wrong if label is None else scoring.classified(example, label)
        marks = []
        for between, group in groupby(tokens, key=lambda token: token == self.specials.sep):
            part = tuple(group)
            if not between:
                tag = next((t for t, name in names.items() if part[: len(name)] == name), "")
                marks.append(_find(item, part[len(names.get(tag, ())) :], tag))
        return scoring.marked(example, marks)


def _find(item: Item, tokens: Tokens, label: str) -> Mark:
    """Where the text has these tokens; an empty mark if it has not."""
    ids, inside = item.packed.stream.ids.tolist(), item.markable
    for at in inside:
        last = at + len(tokens) - 1
        if tokens and last <= inside[-1] and tuple(ids[at : last + 1]) == tokens:
            return item.mark(at, last, label)
    return Mark(0, 0, label)
