"""Every experiment by name, read from `table.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from ptm_core.errors import unknown_name
from ptm_core.experiments import measures
from ptm_core.experiments.design import Arm, Claim, Experiment, Measure, PaperTable
from ptm_core.messages import Message

Row = dict[str, Any]


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(each) for key, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


_TABLE = _frozen(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))


def _inherited(row: Row, others: Row) -> Row:
    """`row`, over the one that it is `like`."""
    own = {key: value for key, value in row.items() if key != "like"}
    return _inherited(others[row["like"]], others) | own if "like" in row else own


def _measure(name: str) -> Measure:
    row = _inherited(_TABLE["measures"][name], _TABLE["measures"])
    measure: Measure = getattr(measures, row.pop("type"))(**row)
    return measure


def _arm(name: str, row: Row, base: Row) -> Arm:
    changes = _inherited(row if "like" in row else base | row, _TABLE["presets"])
    return Arm(name, changes.pop("recipe"), changes, tuple(map(_measure, changes.pop("measures"))))


def _experiment(
    name: str, base: Row, arms: Row, claims: Any, tables: Any = (), **rest: Any
) -> Experiment:
    return Experiment(
        name,
        tuple(_arm(arm, row, base) for arm, row in arms.items()),
        tuple(Claim(*claim) for claim in claims),
        tables=tuple(PaperTable(**table) for table in tables),
        **rest,
    )


EXPERIMENTS = {name: _experiment(name, **row) for name, row in _TABLE["experiments"].items()}


def named(name: str) -> Experiment:
    if name not in EXPERIMENTS:
        raise unknown_name(Message("experiments.kind"), name, EXPERIMENTS)
    return EXPERIMENTS[name]
