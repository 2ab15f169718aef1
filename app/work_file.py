"""This visitor's work as one file, and such a file added to their work."""

import secrets
from collections.abc import Callable, Iterator, Sequence

import streamlit as st

from app import cookie, jobs, kept, runs
from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.serving import hosting
from ptm_core.serving.scheduling.admission import RUN, UPLOAD
from ptm_core.serving.scheduling.records import Ticket
from ptm_core.serving.store import Item, archive, items
from ptm_core.serving.store.visitors import RACE_RESULTS, check_notes

MOST_MB = archive.MOST_MB


def packer() -> Callable[[], bytes] | None:
    """Makes the file when it is called, in any thread. None if there is no work."""
    held, notes = [job for job in jobs.everything() if items.version(job) is not None], kept.work()
    return (lambda: archive.pack(notes, list(map(items.to_item, held)))) if notes or held else None


def merge(data: bytes) -> Message:
    """Add what the file has and this server lacks: all of it, or none. Nothing here is replaced."""
    given, entries = archive.unpack(data)
    here = kept.work()
    notes = {k: v for k, v in given.items() if k.startswith(kept.WORK) and k not in here}
    check_notes(len(here | notes), sum(map(len, (here | notes).values())))
    if len({entry.id for entry in entries}) < len(entries):
        raise LabError("store.archive.damaged")
    places: dict[str, str] = {}
    tickets = [*_new_runs(entries, places), *_new_results(entries, places)]
    hosting.scheduler().adopt(cookie.token(), tickets)
    jobs.everything()  # which stores them
    kept.write(notes)
    st.session_state["written"] = st.session_state.get("written", {}) | kept.read("text/")
    races = RACE_RESULTS in notes
    return Message("work.move.opened", notes=len(notes) - races, items=len(tickets) + races)


def _new_runs(entries: Sequence[Item], places: dict[str, str]) -> Iterator[Ticket]:
    """`places` gets each run's id here. One that has been trained on since is kept twice."""
    given = [entry for entry in entries if entry.kind == RUN]
    if len(given) > (limit := jobs.limits().runs):
        raise LabError("scheduling.limits.runs", limit=limit)
    ids, own = {job.id for job in jobs.everything()}, jobs.mine()
    labels = {"", *(run.label for run in own)}
    number = max([int(runs.next_label()) - 1, *(int(entry.label or 0) for entry in given)])
    for entry in given:
        ticket = items.to_ticket(entry, jobs.read_run)
        weights = ticket.task.work.value.weights
        if same := next((run for run in own if run.value.weights == weights), None):
            places[entry.id] = same.id
            continue
        ticket.id = places[entry.id] = secrets.token_hex(6) if entry.id in ids else entry.id
        if ticket.label in labels:
            ticket.label = str(number := number + 1)
        labels.add(ticket.label)
        yield ticket


def _new_results(entries: Sequence[Item], places: dict[str, str]) -> Iterator[Ticket]:
    """Fine-tunings, and uploads for which there is an empty slot."""
    ids = {job.id for job in jobs.everything()}
    slots = [job.value.labelled for job in jobs.mine(UPLOAD)]
    for entry in entries:
        taken = entry.kind == UPLOAD and entry.tags.get("labelled") in slots
        if entry.kind == RUN or entry.id in ids or taken:
            continue
        ticket = items.to_ticket(entry)
        if entry.kind == UPLOAD:
            slots.append(ticket.task.work.value.labelled)
        else:
            ticket.tags = {**ticket.tags, "run": places.get(ticket.tags["run"], "")}
        yield ticket
