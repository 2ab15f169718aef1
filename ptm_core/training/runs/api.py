"""The public calls. Each loads torch only when it is called."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ptm_core.errors import LabError
from ptm_core.objectives import Example
from ptm_core.recipes import Settings, architecture, configure
from ptm_core.training.history import Score
from ptm_core.training.loader import Loader, find_left_out
from ptm_core.training.runs.cache import tokenized
from ptm_core.training.runs.source import CorpusLike
from ptm_core.training.runs.state import DEFAULT_CORPUS, State, start

if TYPE_CHECKING:
    from ptm_core.training.trained import Trained

Advance = Callable[[State, int | None, float | None], State]
SLICE_SECONDS = 0.5


def train(recipe: str, corpus: CorpusLike = DEFAULT_CORPUS, **settings: Any) -> State:
    """Train from start to finish: ``train("albert", "stories-zh", steps=300, layers=4)``."""
    return advance(start(configure(recipe, **settings), corpus))


def advance(state: State, until_step: int | None = None, deadline: float | None = None) -> State:
    """Train on until `until_step`, the run's end, or `deadline` seconds from now.

    The deadline is a duration so that two machines need not agree on the time. If this raises,
    `state` is still the last good one.
    """
    from ptm_core.training.runs import loop

    return loop.advance(state, until_step, deadline)


def slices(state: State, until_step: int | None = None, run: Advance = advance) -> Iterator[State]:
    """The state after each short slice. `run` may send the slice to another process."""
    last = state.settings.steps if until_step is None else min(until_step, state.settings.steps)
    while not state.weights or state.step < last:
        # Packing a large model takes a while, so it gets longer slices.
        state = run(state, last, SLICE_SECONDS + state.parameters / 2e6)
        yield state


def measured(state: State) -> State:
    """`state` with an evaluation at its own step, for a report on a run paused between two."""
    from ptm_core.training.runs import loop

    return loop.measured(state)


def restore(state: State) -> "Trained":
    """The model as it stands, on the CPU. Changing its weights leaves `state` as it was."""
    from ptm_core.training.runs.checkpoint import load_model
    from ptm_core.training.trained import Trained

    return Trained(state, load_model(state.begun()))


def training_examples(state: State, step: int) -> list[Example]:
    """The examples that `step` trains on. ELECTRA's samples are its generator's as of now."""
    return _loader(state, state.settings, shown=True).training_batch(step).examples


def held_out_examples(state: State, count: int = 256, **changes: Any) -> list[Example]:
    """`count` of each task; with `changes` such as ``pair="sop"``, of another objective."""
    loader = _loader(state, state.settings.configured(changes), shown=True)
    batches = list(loader.held_out_batches(count))
    tasks = dict.fromkeys(loaded.task for loaded in batches)
    by_task = ([e for d in batches if d.task is each for e in d.examples] for each in tasks)
    return [example for examples in by_task for example in examples[:count]]


def evaluate(
    state: State, count: int = 256, read_as: Mapping[str, str] | None = None, **changes: Any
) -> dict[str, Score]:
    """Held-out scores by loss, under the run's objective or with `changes` to it.

    ``evaluate(run, pair="sop", read_as={"sop": "nsp"})`` asks an NSP head about order.
    """
    from ptm_core.training.evaluation import score_batches

    settings, model = state.settings.configured(changes), restore(state)
    own, needed = model.network.config, architecture(settings, model.tokenizer.size)
    if 0 < own.segments < needed.segments:
        raise LabError("training.cannot.evaluate", objective=settings.objective)
    found = score_batches(model.module, _loader(state, settings).held_out_batches(count), read_as)
    return {name: each.score for name, each in found.items()}


def _loader(state: State, settings: Settings, shown: bool = False) -> Loader:
    data = tokenized(state.corpus, state.begun().tokenizer)
    same = settings == state.settings
    left_out = state.left_out if same else find_left_out(settings, data)
    if shown and settings.kind == state.settings.kind == "replaced":
        from ptm_core.training.runs.sampler import GeneratorSampler

        return Loader(settings, data, left_out, GeneratorSampler(restore(state)))
    return Loader(settings, data, left_out)
