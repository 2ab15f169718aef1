"""What the views share: their text, and a call that is both drawn and shown as Python."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import streamlit as st

from app import controls, draw, text
from app.address import Address, link
from app.language import language, t
from ptm_core.figures.architecture.canvas import Sketch
from ptm_core.text import Document, Passage


def say(key: str, **values: object) -> str:
    return t(f"architecture.{key}", **values)


def options(prefix: str, names: Iterable[str]) -> dict[str, str]:
    return {name: say(f"{prefix}.{name}") for name in names}


def document(at: Address, example: str) -> Document:
    """The user's text, or a short example that suits the view."""
    return text.box(at, say(f"examples.{example}"), boundaries=False)


def passage(at: Address, example: str, limit: int) -> Passage:
    """The start of `document`: as much as a diagram has room for."""
    return text.first(document(at, example), limit)


def segments(whole: Passage, limit: int) -> list[Passage]:
    """Segments A and B in `limit` tokens. If that is not all the text, the page says so."""
    from ptm_core.figures.architecture.inputs import two_segments

    parts = two_segments(whole, limit)
    if len(parts) == 1:
        text.say_shown(len(parts[0]), len(whole))
    elif len(whole) > limit:
        draw.caption(say("shortened", first=len(parts[0]), second=len(parts[1]), total=len(whole)))
    return parts


def tokens(shown: Passage) -> list[str]:
    return [shown.document.tokenizer.token(i) for i in shown.ids.tolist()]


def depth(at: Address, default: int) -> int:
    return controls.slider(at, "depth", say("layers"), default, 1, 6, width=130)


@contextmanager
def steps_and_controls() -> Iterator[None]:
    """A stepper and a bar on one line, which leaves the picture its height."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        yield


def stepper(at: Address, labels: Sequence[str], default: int = 0) -> int:
    """Only as wide as its steps, so that the bar goes beside it, or below on a phone."""
    with st.container(width="content"):
        return controls.stepper(at, labels, default=default)


def caption(*sentences: str) -> None:
    draw.caption(("" if language() == "zh" else " ").join(sentences))


@dataclass(frozen=True)
class ShownFigure:
    """A figure, with the arguments that made it."""

    function: Callable[..., Sketch]
    arguments: tuple[Any, ...]
    figure: Sketch


def show(at: Address, function: Callable[..., Sketch], *arguments: Any) -> ShownFigure:
    figure = function(*arguments)
    draw.figure(at, figure, height=390)
    return ShownFigure(function, arguments, figure)


def footer(at: Address, call: ShownFigure, *, recipe: str = "", experiment: str = "") -> None:
    """Where to go next, and the Python that repeats `call`."""
    if at.display == "page":
        with st.container(horizontal=True):
            if recipe:
                controls.go(say("train"), link("train", recipe=recipe))
            if experiment:
                controls.go(say("experiment"), link("experiments", experiment=experiment))
    name = call.function.__name__
    written = ", ".join(_code(argument) for argument in call.arguments)
    imports = "from ptm_core.text import read\n" if _has_passage(call.arguments) else ""
    draw.python(
        at,
        f"from {call.function.__module__} import {name}\n{imports}\n"
        f"figure = {name}({written})\nprint(figure.facts)\nfigure",
    )


def _has_passage(value: object) -> bool:
    return (
        any(map(_has_passage, value))
        if isinstance(value, list | tuple)
        else isinstance(value, Passage)
    )


def _code(value: object) -> str:
    if isinstance(value, Passage):
        document = value.document
        read = f"read({document.text!r}, {document.tokenizer.name!r})"
        return f"{read}.passage({value.start}, {value.stop})"
    if isinstance(value, list):
        return f"[{', '.join(map(_code, value))}]"
    return repr(value)
