"""What a view puts on the page. Nothing here reads its text as Markdown or HTML."""

import html
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, Literal, TypeVar

import streamlit as st

from app import components, roundtrip
from app.address import Address
from app.language import say, t
from app.payload import Data, figure_data
from ptm_core.errors import LabError
from ptm_core.figures import Figure, Label
from ptm_core.messages import Message

T = TypeVar("T")
Rows = Sequence[Mapping[str, object]]

_DIALOG_TURN = "dialog/turn"
_STOPS = tuple(".!?。！？")
_log = logging.getLogger("ptm_lab")


def _mount(at: Address, name: str, data: Data, **callbacks: Any) -> None:
    common = {"name": name, "file": f"{at.page}-{name}", "download": t("shell.figure.download")}
    defaults = {
        "label": t("shell.figure.label"),
        "legend": [],
        "styles": [],
        "help": "",
        "footer": True,
    }
    key = at.key(f"picture/{name}")
    # As bytes: given a mapping, Streamlit imports pandas to look for tables in it.
    encoded = json.dumps(defaults | common | data, ensure_ascii=False, separators=(",", ":"))
    components.picture()(key=key, data=encoded.encode(errors="replace"), **callbacks)


def figure(
    at: Address,
    shown: Figure,
    name: str = "figure",
    *,
    choose: str | None = None,
    chosen: Sequence[int] | None = None,
    together: Sequence[tuple[int, int]] = (),
    height: int | None = None,
    footer: bool = True,
    help: str = "",
    titled: bool = True,
    opens: Callable[[str], None] | None = None,
    ahead: Figure | None = None,
) -> None:
    """A live figure that downloads as SVG and PNG. `name` is unique within the view.

    A click on a chip with a `pick` adds it to the parameter `choose`, or takes it out;
    `chosen` is what counts as chosen already, if that is not just the parameter's value.
    A click within one of the ranges `together` takes out whatever is chosen there.
    `height` is the most that a matrix or diagram may take, in pixels. A figure that is really
    a control needs no `footer`. `help` replaces the usual line on how to use it.
    `opens` is given the name of a diagram's part that is clicked, from its `data-opens`.
    Unless `titled`, the title is only in the downloads.
    `ahead` is the next draw, which the browser shows as soon as Re-roll is pressed.
    """

    def store(click: object) -> None:
        if not isinstance(click, dict):
            return
        if opens:
            opens(str(click["picks"][0]))
        # The text may have changed while the click was on its way.
        elif choose and click.get("of") == at.memory.subject:
            at.set(**{choose: click.get("picks") or None})

    if choose and chosen is None:
        chosen = at.integers(choose)
    asked = at.key(f"export/{name}")
    picks = None if chosen is None else [int(pick) for pick in chosen]
    click, changed = roundtrip.listen(at.key(f"picture/{name}"), "click", store)
    more: Data = {"tallest": height, "footer": footer}
    if together:
        more["together"] = together
    if help:
        more["help"] = help
    if opens:
        more["opens"] = True
    if choose:
        more |= {"of": at.memory.subject, "heard": click}

    def described(data: Data) -> Data:
        data = data | more
        return data if titled else data | {"label": data["title"], "title": ""}

    export, slot = st.session_state.pop(asked, False), at.key(f"ahead/{name}")
    sent, known = st.session_state.pop(slot, (None, None))
    data = described(known if sent is shown and not export else figure_data(shown, picks, export))
    if ahead:
        st.session_state[slot] = ahead, (following := figure_data(ahead, picks))
        data["ahead"] = {"button": at.key("reroll"), "data": described(following)}
    _mount(
        at,
        name,
        data,
        on_click_change=changed,
        on_export_change=lambda: st.session_state.update({asked: True}),
    )


def _cell(value: object, pattern: str | None = None) -> str:
    if isinstance(value, str | Message):
        return say(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return t("shell.yes" if value else "shell.no")
    usual = "{:,}" if isinstance(value, int) else "{:.4g}" if isinstance(value, Real) else "{}"
    return (pattern or usual).format(value)


def _headings(rows: Rows) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row))


def _csv(rows: Rows) -> str:
    from ptm_core.corpora.export import write_csv

    headings = _headings(rows)
    values = [[row.get(heading, "") for heading in headings] for row in rows]
    plain = [[say(v) if isinstance(v, Message) else v for v in line] for line in values]
    return write_csv(headings, plain).decode("utf-8")


def table(
    at: Address, rows: Rows, name: str = "table", *, formats: Mapping[str, str] | None = None
) -> None:
    """One mapping a row, from heading to value. The CSV holds the numbers unrounded."""
    headings, patterns = _headings(rows), formats or {}
    data = {
        "kind": "table",
        "label": t("shell.figure.table"),
        "headings": headings,
        "numeric": [any(isinstance(row.get(h), Real) for row in rows) for h in headings],
        "cells": [[_cell(row.get(h), patterns.get(h)) for h in headings] for row in rows],
        "csv": _csv(rows),
    }
    _mount(at, name, data)


def chart_downloads(at: Address, rows: Rows, name: str) -> None:
    """The menu of the chart just drawn: its image, and `rows` as CSV."""
    _mount(at, name, {"kind": "files", "exports": ["PNG"], "csv": _csv(rows)})


def _paragraph(label: Label, attributes: str) -> None:
    st.html(f"<p {attributes}>{html.escape(say(label))}</p>")


def caption(label: Label) -> None:
    captions([label])


def captions(labels: Iterable[Label]) -> None:
    """Several, in one element."""
    st.html("".join(f'<p class="ptm-caption">{html.escape(say(label))}</p>' for label in labels))


def lead_in(label: Label) -> None:
    """A caption that opens a row of links."""
    st.html(f'<p class="ptm-caption">{html.escape(say(label))}</p>', width="content")


def note(label: Label, kind: Literal["info", "warning", "error", "success"] = "info") -> None:
    _paragraph(label, f'class="ptm-note {kind}" role="{"alert" if kind == "error" else "status"}"')


def remark(label: Label) -> None:
    """A small note that stands in a row of controls."""
    st.html(
        f'<p class="ptm-note remark" role="status">{html.escape(say(label))}</p>', width="content"
    )


def notes(labels: Iterable[Label]) -> None:
    """Several remarks in one note, each said once."""
    if said := dict.fromkeys(map(say, labels)):
        note(joined(said))


def joined(sentences: Iterable[Label]) -> str:
    """One paragraph, in which each ends in a stop. Chinese stops carry their own space."""
    stop, ended = t("shell.stop"), []
    for sentence in filter(None, (say(each).strip() for each in sentences)):
        ended.append(sentence if sentence.rstrip('”’")）').endswith(_STOPS) else sentence + stop)
    return "".join(each if each.endswith(_STOPS[3:]) else f"{each} " for each in ended).strip()


def problem(error: LabError) -> None:
    note(error.message, "error")


@contextmanager
def guard() -> Iterator[None]:
    """Show a fault in place of what was being drawn, and carry on with the rest of the page."""
    try:
        yield
    except LabError as error:
        problem(error)
    except Exception:  # Streamlit's own stop and rerun are not Exceptions, and pass through
        _log.exception("A view failed")
        _paragraph(t("shell.unexpected"), 'class="ptm-note error ptm-unexpected" role="alert"')


def dialog(
    title: str,
    contents: Callable[[], T],
    on_dismiss: Callable[[], None],
    width: Literal["medium", "large"] = "medium",
) -> T | None:
    """Open one over the page, unless this run has one already. Returns what `contents` does."""
    returned: list[T] = []

    @st.dialog(title, width=width, on_dismiss=on_dismiss)
    def opened() -> None:
        # A dialog lies outside the element that tells light from dark.
        scheme = "dark" if st.context.theme.type == "dark" else "light"
        st.html(f'<style>[data-testid="stDialog"]{{color-scheme:{scheme}}}</style>')
        with guard():
            returned[:] = [contents()]

    if st.session_state.get(_DIALOG_TURN) != (turn := roundtrip.turn()):
        st.session_state[_DIALOG_TURN] = turn
        opened()
    return next(iter(returned), None)


@contextmanager
def fold(label: str, *, expanded: bool = False) -> Iterator[None]:
    with st.expander(label, expanded, type="compact"):
        yield


def fold_drawn_if_open(at: Address, name: str, label: str, contents: Callable[[], None]) -> None:
    """A fold for what is costly to draw. Opening it asks the server."""
    folded = st.expander(label, type="compact", key=at.key(f"fold/{name}"), on_change="rerun")
    if folded.open:
        with folded:
            contents()


def python(at: Address, code: str) -> None:
    """The lines that repeat this view in a notebook. An audience is spared them."""
    if at.display not in ("presenter", "slide"):
        with fold(t("shell.python")):
            st.code(code.strip(), language="python", wrap_lines=True)
