"""A stored result stays while its controls change, so it names the settings that made it."""

from collections.abc import Mapping

from app import draw
from app.language import t

Facts = Mapping[str, object]
"""Settings in the reader's words, from label to value."""


def show(made: Facts, now: Facts, button: str) -> None:
    """Name what `made` a result, and those of the controls' values `now` that `button` awaits."""
    differing = {label: value for label, value in now.items() if made.get(label) != value}
    if differing:
        draw.note(t("train.outdated", made=_listed(made), now=_listed(differing), button=button))
    else:
        draw.caption(t("train.made_with", made=_listed(made)))


def _listed(facts: Facts) -> str:
    return " · ".join(t("train.changed", setting=k, value=value) for k, value in facts.items())
