"""Training advances a value: ``advance(state, until_step, deadline) -> state``.

A step's examples, dropout and learning rate come from the seed and the step number, and all else
is in the state. So ten steps equal three and then seven, bit for bit, in one process or in two.
"""

import math
import time
from dataclasses import replace
from itertools import pairwise

import torch

from ptm_core.errors import LabError
from ptm_core.recipes import Settings
from ptm_core.recipes.schedules import rate_share
from ptm_core.training.batches import collate
from ptm_core.training.checkpoint import Live
from ptm_core.training.cost import Meter, tokens_in
from ptm_core.training.evaluation import run_batch, tally, unigram_scores
from ptm_core.training.feed import Feed, find_left_out
from ptm_core.training.few_shot import few_shot
from ptm_core.training.hardware import hardware
from ptm_core.training.history import Point, Slots
from ptm_core.training.losses import Context
from ptm_core.training.optimizer import update
from ptm_core.training.prepared import learn_vocabulary, prepare
from ptm_core.training.state import State
from ptm_core.training.trained import Trained

HELD_OUT = 256
HELD_OUT_EACH = 96
"""Examples in an evaluation: in all, or for each lesson where there are several."""
DIVERGED = 4
"""A training loss this many times the untrained one, or a uniform guess's, has diverged."""


def advance(state: State, until_step: int | None, deadline: float | None) -> State:
    settings = state.settings
    last = settings.steps if until_step is None else min(until_step, settings.steps)
    if state.weights and state.step >= last:
        return state
    if state.weights and not state.optimizer:
        raise LabError("training.for_use_only")

    def out_of_time() -> bool:
        return deadline is not None and time.monotonic() - began >= deadline

    with hardware(settings):
        run = Run(state if state.weights else _opened(state))
        began = time.monotonic()  # a corpus that had to be read again still gets a whole slice
        if not state.weights:
            run.evaluate()
        due = evaluation_steps(settings)
        # Every call gets somewhere, however short its time: the first evaluation, or one step.
        while run.state.step < last and not (out_of_time() and run.state is not state):
            run.step()
            if run.state.step in due:
                run.evaluate()
        return run.frozen()


def measured(state: State) -> State:
    """`state` with an evaluation at its own step, for a report on a run paused between two."""
    if state.begun().history.points[-1].step == state.step:
        return state
    with hardware(state.settings):
        run = Run(state)
        run.evaluate()
        return run.state


def evaluation_steps(settings: Settings) -> set[int]:
    """Evenly spaced in each leg, and where a teacher hands over."""
    count = settings.evaluations
    return {settings.teacher_steps} | {
        first + math.ceil((end - first) * (k + 1) / count)
        for first, end in pairwise((0, *settings.ends))
        for k in range(count)
    }


def _opened(state: State) -> State:
    """With the vocabulary learned, and the tasks that the corpus cannot feed found."""
    source = state.corpus.pinned()
    tokenizer = learn_vocabulary(source, state.settings)
    prepared = prepare(source, tokenizer)
    left_out = find_left_out(state.settings, prepared)
    full = prepared.tokenizer.size == state.settings.max_vocab
    state = replace(state, unknown_share=prepared.unknown_share if full else 0.0)
    return replace(state, corpus=source, tokenizer=tokenizer, left_out=left_out)


class Run:
    """A state come to life, for the length of one call."""

    def __init__(self, state: State) -> None:
        self.state, self.settings = state, state.settings
        self.prepared = prepare(state.corpus, state.tokenizer)
        self.feed = Feed(self.settings, self.prepared, state.left_out)
        self.meter = Meter(self.settings, self.prepared.tokenizer.size)
        self.live = Live.of(state, self.settings.device)
        self.training = list(state.history.training)
        self.rng = torch.Generator(self.settings.device)

    def step(self) -> None:
        began, state, settings, live = time.perf_counter(), self.state, self.settings, self.live
        drawn = self.feed.training(state.step)
        batch = collate(drawn.examples, drawn.lesson, settings.device)
        self.rng.manual_seed(_mixed(settings.seed, state.step))
        context = Context(state.step, self.rng, training=True, memory=live.memory)
        live.learner.begin(state.step)
        terms = run_batch(live.learner, drawn, context, batch)
        live.memory = context.memory
        losses = {name: term.loss.item() for name, term in terms.items()}
        if terms:  # by chance a batch can have nothing to predict
            torch.autograd.backward([term.weight * term.loss for term in terms.values()])
            ends = (settings.teacher_steps, *settings.ends)
            rate = settings.lr * rate_share(state.step, ends, settings.warmup)
            self._guard(losses, update(live.parameters, live.moments, rate, settings.weight_decay))
        self.training.append({name: round(loss, 4) for name, loss in losses.items()})
        heads = ("mlm" if name == drawn.lesson.mlm_name else name for name in terms)
        self.state = replace(
            state,
            step=state.step + 1,
            tokens=state.tokens + tokens_in(drawn.examples),
            flops=state.flops + self.meter.step(drawn.examples, state.step),
            trained=tuple(dict.fromkeys((*state.trained, *heads))),
            train_seconds=state.train_seconds + time.perf_counter() - began,
        )

    def _guard(self, losses: dict[str, float], gradient: float) -> None:
        untrained = [score.loss for score in self.state.history.points[0].scores.values()]
        limit = DIVERGED * max(math.log(self.prepared.tokenizer.size), *untrained)
        if not (math.isfinite(gradient) and all(loss < limit for loss in losses.values())):
            raise LabError("training.diverged", step=self.state.step + 1, lr=self.settings.lr)

    def evaluate(self) -> None:
        state, learner, prepared = self.state, self.live.learner, self.prepared
        count = HELD_OUT if len(self.feed.lessons) == 1 else HELD_OUT_EACH
        tallies = tally(learner, self.feed.held_out(count), state.step)
        scores = {name: found.score for name, found in tallies.items()}
        if not all(math.isfinite(score.loss) for score in scores.values()):
            raise LabError("training.diverged", step=state.step, lr=self.settings.lr)
        model = Trained(state, learner)
        point = Point(
            state.step, state.tokens, state.flops, state.train_seconds, scores, _guesses(model)
        )
        specials = prepared.tokenizer.specials
        first_ordinary = max(specials.eos, *specials.sentinels, 0) + 1
        history = replace(
            state.history,
            points=(*state.history.points, point),
            unigram=state.history.unigram
            | unigram_scores(tallies, prepared.counts, first_ordinary),
        )
        if state.finished and self.settings.shots:
            results = few_shot(model, prepared.corpus.prompts, self.settings.shots)
            history = replace(history, few_shot=results)
        kept = (*learner.network.parameters(), *learner.heads.parameters())
        self.state = replace(state, history=history, parameters=sum(p.numel() for p in kept))

    def frozen(self) -> State:
        weights, optimizer = self.live.freeze()
        history = replace(self.state.history, training=tuple(self.training))
        return replace(self.state, weights=weights, optimizer=optimizer, history=history)


def _mixed(seed: int, step: int) -> int:
    """One seed for torch from two. Its generator reads only the low 32 bits."""
    return (seed * 2_654_435_761 + step) % 2**32


def _guesses(model: Trained) -> Slots:
    """On the watched sentence. One that this model cannot read must not stop its training."""
    try:
        return model.guess(model.state.watch) if model.state.watch else ()
    except LabError:
        return ()
