"""The visitor's own labelled table, and what was understood of it."""

import streamlit as st

from app import draw
from app.address import Address
from app.language import t
from app.views.train import panels
from app.views.train.material import Upload, remarks, uploader
from ptm_core.corpora import ENCODINGS, Task, read_labelled

OWN = "own"
_SLOT = "train/labels"
_SHOWN_CLASSES, _SHOWN_ROWS, _SHOWN_LENGTH = 8, 3, 120


def panel(at: Address) -> Task | None:
    giving, understood = st.columns([2, 3], gap="medium")
    with giving:
        uploader(at, _SLOT, t("train.tuning.upload"))
    upload: Upload[Task] | None = st.session_state.get(_SLOT)
    with understood.container(gap="xsmall"):
        if upload is None:
            draw.caption(t("train.tuning.advice"))
            return None
        overrides, task = st.container(horizontal=True), None
        with draw.guard():
            task = upload.read(read_labelled)
            upload.columns = task.reading.columns
            _describe(at, upload.name, task)
        with overrides:
            upload.override(at, "encoding", {name: name for name in ENCODINGS}, OWN)
            if columns := {name: name[:60] for name in upload.columns}:
                upload.override(at, "column", columns, OWN)
                upload.override(at, "second_column", {"": t("train.tuning.none"), **columns}, OWN)
                upload.override(at, "label_column", columns, OWN)
        return task


def _describe(at: Address, name: str, task: Task) -> None:
    reading, comma = task.reading, t("train.comma")
    classes = comma.join(label[:30] for label in task.labels[:_SHOWN_CLASSES])
    said = t(
        "train.tuning.understood",
        shape=t(f"finetuning.shapes.{task.shape}"),
        encoding=reading.encoding,
        text=comma.join(filter(None, (reading.column, reading.second_column))),
        label=reading.label_column,
        count=len(task.labels),
        classes=classes + "…" * (len(task.labels) > _SHOWN_CLASSES),
        train=len(task.examples.train),
        held_out=len(task.examples.held_out),
    )
    panels.heading(name[:80], said)
    remarks(reading)
    headings = [t(f"train.data.shown.{key}") for key in ("label", "text", "second")]
    first = [(each.label, each.text, each.second) for each in task.examples.train[:_SHOWN_ROWS]]
    width = 3 if task.shape == "pair" else 2
    rows = [{headings[n]: _shortened(row[n]) for n in range(width)} for row in first]
    draw.table(at, rows, "read")


def _shortened(text: str) -> str:
    return text[:_SHOWN_LENGTH] + "…" * (len(text) > _SHOWN_LENGTH)


def python() -> str:
    """An expression for the task, as it was read."""
    upload: Upload[Task] = st.session_state[_SLOT]
    choices = "".join(f", {key}={value!r}" for key, value in upload.choices.items())
    return f"read_labelled(open({upload.name!r}, 'rb').read(), {upload.name!r}{choices})"
