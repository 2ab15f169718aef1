"""A run as pictures: an example that it really trained on, and its guesses at one evaluation."""

from dataclasses import dataclass

from ptm_core.figures.examples import example_figure
from ptm_core.figures.guesses import Bar, BarFigure, Bars
from ptm_core.figures.tokens import TokenFigure
from ptm_core.inference.inputs import legible
from ptm_core.messages import Message
from ptm_core.training import Point, State, measured, training_examples

SHOWN_BLANKS = 3


@dataclass(frozen=True)
class Glimpse:
    """Plain data, so that a worker process can make it."""

    step: int
    """Counted from 1."""
    example: TokenFigure
    notes: tuple[Message, ...]
    now: Point
    """An evaluation at the run's own step, even between two of its curve's points."""


def glimpse(state: State, step: int) -> Glimpse:
    """The shortest example in the batch of `step`."""
    example = min(training_examples(state, step - 1), key=lambda each: len(each.encoder))
    now = measured(state).history.points[-1]
    return Glimpse(step, example_figure(example), example.notes, now)


def guesses_figure(point: Point, width: float = 250) -> BarFigure:
    slots = point.guesses[:SHOWN_BLANKS]
    groups = [
        Bars(
            Message("pretrained.blank_number", number=number) if len(slots) > 1 else "",
            [Bar(legible(token), p) for token, p in slot[: 5 if len(slots) == 1 else 3]],
        )
        for number, slot in enumerate(slots, start=1)
    ]
    return BarFigure(groups, width=width)
