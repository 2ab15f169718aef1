"""A finished race as JSON: all that its standings and curves need, without its networks or text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ptm_core.errors import LabError
from ptm_core.recipes import Settings
from ptm_core.settings import Value
from ptm_core.training.race.ranking import PROBES
from ptm_core.training.race.running import ENTRANTS, MOST, Lap, Racer
from ptm_core.training.race.scores import Probed
from ptm_core.training.runs import runfile


class _Entrant(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    budget: float
    run: str  # as in a run file
    laps: tuple[Lap, ...] = Field(min_length=2)


class _Results(BaseModel):
    format: Literal[1]
    recipe: str  # the yardstick's
    yardstick: dict[str, dict[str, Value]]
    entrants: list[_Entrant] = Field(min_length=1, max_length=MOST)


def dumps(racers: Sequence[Racer]) -> str:
    yardstick = racers[0].yardstick
    return _Results(
        format=1,
        recipe=yardstick.recipe,
        yardstick=yardstick.to_json(),
        entrants=list(map(_entrant, racers)),
    ).model_dump_json()


def _entrant(racer: Racer) -> _Entrant:
    assert racer.state is not None
    state = replace(racer.state, tokenizer="", history=replace(racer.state.history, training=()))
    first, *between, last = racer.laps
    laps = (first, *map(_pooled, between), last)
    return _Entrant(name=racer.name, budget=racer.budget, run=runfile.to_json(state), laps=laps)


def _pooled(lap: Lap) -> Lap:
    """With the same accuracies. Only margins need each passage's score, and this lap has none."""

    def pooled(probed: Probed) -> Probed:
        right, answers = map(sum, zip(*probed.groups.values(), strict=True))
        return replace(probed, groups={"": (right, answers)})

    return replace(lap, probes={name: pooled(probed) for name, probed in lap.probes.items()})


def loads(text: str) -> list[Racer]:
    """Their states have no weights. The text may have come in a file that someone has edited."""
    try:
        results = _Results.model_validate_json(text)
        yardstick = Settings.from_json(results.recipe, results.yardstick)
        racers = [_racer(entrant, yardstick) for entrant in results.entrants]
    except (LabError, ValueError):
        raise LabError("race.damaged_results") from None
    if len({racer.name for racer in racers}) < len(racers):
        raise LabError("race.damaged_results")
    return racers


def _racer(entrant: _Entrant, yardstick: Settings) -> Racer:
    state, laps = runfile.from_json(entrant.run, {}), entrant.laps
    if not (
        entrant.name in ENTRANTS
        and runfile.consistent(state)
        and all(lap.probes.keys() == laps[0].probes.keys() <= PROBES.keys() for lap in laps)
        and all(_possible(probed) for lap in laps for probed in lap.probes.values())
    ):
        raise ValueError(entrant.name)
    return Racer(entrant.name, state.settings, yardstick, state.corpus, entrant.budget, state, laps)


def _possible(probed: Probed) -> bool:
    counts = probed.groups.values()
    return bool(counts) and all(0 <= right <= answers > 0 for right, answers in counts)
