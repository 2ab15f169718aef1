"""Dataclass fields that people may set: checked in one place for Python, `--set` and the pages."""

import dataclasses
import unicodedata
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any, Self, TypeVar, cast

from ptm_core.errors import LabError, unknown_name
from ptm_core.messages import Message

T = TypeVar("T", bool, int, float, str)
Value = bool | int | float | str

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_CHINESE_MARKS = str.maketrans("、。", ",.")


def half_width(typed: str) -> str:
    """A setting as typed with a Chinese input method, in ASCII: ``２，０、１`` is ``2,0,1``."""
    return (
        typed if typed.isascii() else unicodedata.normalize("NFKC", typed).translate(_CHINESE_MARKS)
    )


@dataclass(frozen=True)
class Setting:
    """What one field accepts. Its type is that of its default; a page makes its control from it."""

    default: Value
    low: float = 0
    high: float = 0
    step: float | None = None
    choices: tuple[str, ...] = ()
    later: bool = False  # newer than the run file's format, and so saved only when it is changed

    def read(self, name: str, value: object) -> Value:
        """`value`, which may still be text, as this setting's type and within its range."""
        shown = str(value)[:80]
        if isinstance(value, str):
            value = half_width(value)
        if isinstance(self.default, bool):
            if str(value).lower() not in _TRUTH:
                raise LabError("errors.not_a_choice", name=name, value=shown, known="true, false")
            return _TRUTH[str(value).lower()]
        if isinstance(self.default, str):
            if self.choices and value not in self.choices:
                known = ", ".join(self.choices)
                raise LabError("errors.not_a_choice", name=name, value=shown, known=known)
            return str(value)
        whole = isinstance(self.default, int)
        number = _number(value, whole)
        if number is None or not self.low <= number <= self.high:  # NaN fails the comparison
            key = "errors.not_an_integer_in_range" if whole else "errors.not_a_number_in_range"
            raise LabError(key, name=name, value=shown, low=self.low, high=self.high)
        return number


def _number(value: object, whole: bool) -> int | float | None:
    if isinstance(value, bool) or not isinstance(value, (str, Integral if whole else Real)):
        return None
    try:
        return int(str(value)) if whole else float(str(value))
    except ValueError:
        return None


def setting(
    default: T,
    low: float = 0,
    high: float = 0,
    *,
    step: float | None = None,
    choices: tuple[str, ...] = (),
    later: bool = False,
) -> T:
    """Declare a field of a `Configurable`: numbers take a range, text may take choices."""
    spec = Setting(default, low, high, step, choices, later)
    return dataclasses.field(default=default, metadata={"setting": spec})


@cache
def _declared(kind: Any) -> dict[str, Setting]:
    return {f.name: f.metadata["setting"] for f in dataclasses.fields(kind) if f.metadata}


@dataclass(frozen=True)
class Configurable:
    """A frozen dataclass whose `setting` fields are checked whenever one is built."""

    def __post_init__(self) -> None:
        for name, spec in self.settings().items():
            object.__setattr__(self, name, spec.read(name, getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        """What may be set, by name."""
        return dict(_declared(cast(Hashable, cls)))

    def values(self) -> dict[str, Value]:
        """The current value of every setting."""
        return {name: getattr(self, name) for name in self.settings()}

    def saved_values(self) -> dict[str, Value]:
        """What a file holds: a `later` setting leaves older files and digests as they were."""
        unsaid = {name: spec.default for name, spec in self.settings().items() if spec.later}
        return {name: value for name, value in self.values().items() if value != unsaid.get(name)}

    def configured(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some settings changed. Values may be text, as `--set` gives them."""
        known = self.settings()
        for name in changes:
            if not known:
                raise LabError("errors.no_settings", name=name[:80])
            if name not in known:
                raise unknown_name(Message("errors.kind.setting"), name, known)
        return dataclasses.replace(self, **changes) if changes else self
