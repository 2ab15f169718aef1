"""Setting homework, and its results by student and by question."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import streamlit as st

from app import controls, draw
from app.address import Address
from app.course import reference
from app.course.decks import load_decks
from app.course.lessons import load_lessons
from app.language import language, t
from app.rooms import gradebook, sources
from app.rooms.phone import deadline_of
from app.rooms.questions import Question
from app.rooms.records import Teaching
from app.views.learn import own_deck
from app.views.learn.room import invitation
from app.views.learn.room.teacher import act
from ptm_core.course.exercises import KINDS
from ptm_core.errors import LabError


def _offered(teaching: Teaching) -> Iterator[tuple[str, Question]]:
    """Every question that has a right answer, with where it comes from."""
    spoken = language()
    for kind in KINDS:
        yield (
            t("practice.views.exercises"),
            Question(exercise=kind, language=teaching.room.language),
        )
    for lesson in load_lessons().lessons.values():
        steps = (step for step in lesson.steps if step.answer is not None)
        yield from ((lesson.title[spoken], sources.of_step(step)) for step in steps)
    for deck in filter(None, (own_deck.kept(), *load_decks().decks.values())):
        asked = filter(None, map(sources.of_slide, deck.slides))
        yield from ((deck.title[spoken], each) for each in asked if each.answer is not None)
    for claims in reference.claims().values():
        yield from ((t("learn.views.claims"), sources.of_claim(claim)) for claim in claims)


def show(at: Address, teaching: Teaching) -> None:
    if teaching.room.deadline is None:
        _form(at, teaching)
        return
    book = gradebook.read(teaching)
    due = t(
        "rooms.phone.was_due" if teaching.room.overdue else "rooms.phone.due",
        when=deadline_of(teaching.room),
    )
    address = invitation.join_address(teaching.room.code)
    draw.note(draw.joined([due, t("rooms.homework.address", address=address)]))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(t("rooms.homework.refresh"), key=at.key("refresh"), icon=":material/refresh:")
        spoken = language()
        st.download_button(
            t("rooms.homework.csv"),
            lambda: gradebook.read(teaching).csv(spoken),
            f"homework-{teaching.room.code}.csv",
            "text/csv",
            key=at.key("marks"),
            on_click="ignore",
            icon=":material/download:",
        )
        _hide_names(at, teaching, book)
    students, questions = st.columns([2, 3], gap="medium")
    with students:
        if book.students:
            draw.table(at, book.by_student(spoken), "students")
        else:
            draw.caption(t("rooms.homework.nobody"))
    with questions:
        draw.table(at, book.by_question(spoken), "questions")
    with draw.fold(t("rooms.homework.change")):
        _form(at, teaching)


def _hide_names(at: Address, teaching: Teaching, book: gradebook.Gradebook) -> None:
    names = {student.member.id: student.name for student in book.students}
    hidden = [student.member.id for student in book.students if student.member.hidden]
    popover = st.popover(t("rooms.homework.hide"), key=at.key("hide-names"), on_change="rerun")
    if popover.open:
        with popover:
            st.multiselect(
                t("rooms.homework.hide_about"),
                list(names),
                format_func=names.__getitem__,
                placeholder=t("shell.choose"),
                **controls.bound(
                    at, "hidden", hidden, lambda new: act(lambda: teaching.hide_names(new))(), names
                ),
            )


def _zone() -> str:
    """The teacher's browser's."""
    given = st.context.timezone
    return given if isinstance(given, str) and given in available_timezones() else "UTC"


def _picks(at: Address, teaching: Teaching, name: str, label: str) -> Callable[[], list[Question]]:
    """The box of questions, and a function that reads it.

    It is outside the form, so that the server has the picks when the language or the page changes.
    """
    offered = {each.to_json(): (source, each) for source, each in _offered(teaching)}
    titles = {
        key: f"{source} · {each.title(language())}" for key, (source, each) in offered.items()
    }
    drafts: dict[str, list[str]] = st.session_state.setdefault("homework/drafts", {})
    draft = [key for key in drafts.get(name, ()) if key in offered]
    shared = controls.bound(at, name, draft, lambda new: drafts.update({name: new}))
    hint = t("rooms.homework.search")
    st.multiselect(label, list(titles), format_func=titles.__getitem__, placeholder=hint, **shared)
    return lambda: [offered[key][1] for key in st.session_state[shared["key"]] if key in offered]


def _form(at: Address, teaching: Teaching) -> None:
    room, zone = teaching.room, _zone()
    in_a_week = (datetime.now(ZoneInfo(zone)) + timedelta(7)).replace(hour=23, minute=59)
    due = datetime.fromtimestamp(room.deadline, ZoneInfo(zone)) if room.deadline else in_a_week
    count = len(teaching.rooms.homework(room))  # in the keys, so a click that comes twice adds once
    name = f"homework/{room.code}/{count}"
    keys = {each: at.key(f"{name}/{each}") for each in ("n", "due")}
    label = t("rooms.homework.more" if count else "rooms.homework.questions")
    picked = _picks(at, teaching, name, label)

    def save() -> None:
        copies, when = (st.session_state[key] for key in keys.values())
        if when is None:
            raise LabError("store.rooms.no_deadline")
        deadline = when.replace(tzinfo=ZoneInfo(zone), second=0).timestamp()
        questions = [each for each in picked() for _ in range(copies if each.exercise else 1)]
        if questions and deadline <= time.time():
            raise LabError("store.rooms.past_deadline")
        if count == len(teaching.rooms.homework(room)):
            teaching.set_homework(questions, deadline, zone)

    form = st.form(at.key("homework-form"), border=False)
    with form.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(t("rooms.homework.copies"), 1, 5, key=keys["n"], width=220)
        st.datetime_input(
            t("rooms.homework.deadline", zone=zone),
            due.replace(tzinfo=None, second=0, microsecond=0),
            key=keys["due"],
            format="YYYY-MM-DD",
            width=280,
        )
        label = t("rooms.homework.save" if count else "rooms.homework.set")
        st.form_submit_button(label, type="primary", on_click=act(save))
    draw.caption(t("rooms.homework.about"))
