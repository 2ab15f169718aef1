"""Scores, and the rules without a model that they are set beside."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from ptm_core.corpora import Labelled, Mark, Task
from ptm_core.training.finetuning.layout import Item
from ptm_core.training.finetuning.results import HeldOutAnswer

ANSWER = "answer"


def classified(example: Labelled, label: str) -> HeldOutAnswer:
    return HeldOutAnswer(example, example.label, label, (), label == example.label)


def answered(example: Labelled, mark: Mark) -> HeldOutAnswer:
    """Right if it has the answer's characters, wherever it found them."""
    expected, predicted = (example.second[m.start : m.end] for m in (example.marks[0], mark))
    return HeldOutAnswer(example, expected, predicted, (mark,), predicted == expected)


def marked(example: Labelled, marks: Sequence[Mark]) -> HeldOutAnswer:
    expected, predicted = (
        "; ".join(f"{example.text[m.start : m.end]} ({m.label})" for m in each)
        for each in (example.marks, marks)
    )
    return HeldOutAnswer(
        example, expected, predicted, tuple(marks), set(marks) == set(example.marks)
    )


def tagged(item: Item, tags: Sequence[str], task: Task) -> HeldOutAnswer:
    """`tags` has one for each word. Neighbours with the same tag are one entity."""
    marks = []
    for tag, group in groupby(zip(tags, item.words, strict=True), key=lambda pair: pair[0]):
        words = [word for _, word in group]
        if tag != task.labels[0]:
            marks.append(item.mark(words[0][0], words[-1][1], tag))
    return marked(item.labelled, marks)


def score(task: Task, predictions: Sequence[HeldOutAnswer]) -> float:
    """The share that is exactly right; for tagging, F1 over whole entities."""
    if task.shape != "tagging":
        return fmean(each.right for each in predictions)
    found = sum(len(set(each.marks) & set(each.example.marks)) for each in predictions)
    named = sum(len(each.marks) + len(each.example.marks) for each in predictions)
    return 2 * found / named if named else 1.0


def baseline(task: Task, training: Sequence[Item], held_out: Sequence[Item]) -> float:
    """The score from counting the training labels, with no network."""
    if task.shape == "tagging":
        return score(task, _commonest_tags(task, training, held_out))
    seen, asked = ([item.labelled for item in items] for items in (training, held_out))
    if task.shape == "qa":
        return score(task, _commonest_answers(seen, asked))
    label = Counter(example.label for example in seen).most_common(1)[0][0]
    return score(task, [classified(example, label) for example in asked])


def _commonest_tags(
    task: Task, training: Sequence[Item], held_out: Sequence[Item]
) -> list[HeldOutAnswer]:
    def words(item: Item) -> list[tuple[str, int]]:
        marks = (item.mark(first, last, "") for first, last in item.words)
        return [(item.labelled.text[mark.start : mark.end], mark.start) for mark in marks]

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for item in training:
        for word, at in words(item):
            tags = (mark.label for mark in item.labelled.marks if mark.start <= at < mark.end)
            counts[word][next(tags, task.labels[0])] += 1
    best = {word: tags.most_common(1)[0][0] for word, tags in counts.items()}
    return [
        tagged(item, [best.get(word, task.labels[0]) for word, _ in words(item)], task)
        for item in held_out
    ]


def _commonest_answers(seen: Sequence[Labelled], asked: Sequence[Labelled]) -> list[HeldOutAnswer]:
    counts = Counter(answered(example, example.marks[0]).expected for example in seen)
    answers = [answer for answer, _ in counts.most_common()]
    predictions = []
    for example in asked:
        answer = next((each for each in answers if each in example.second), "")
        at = example.second.index(answer)
        predictions.append(answered(example, Mark(at, at + len(answer), ANSWER)))
    return predictions
