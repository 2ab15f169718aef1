"""My work: what is kept for this browser, its file, and forgetting it."""

from datetime import date

import streamlit as st

from app import controls, draw, kept, progress, share
from app.address import Address, link
from app.course.lessons import load_lessons
from app.language import t
from app.views.learn import markup
from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.serving import hosting
from ptm_core.serving.store.visitors import RACE_RESULTS

_SAID = "work/said"


def show(at: Address) -> None:
    markup.style()
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.heading(t("work.title"), _how_long())
        progress.continue_link()
    with st.container():
        if said := st.session_state.pop(_SAID, None):
            draw.note(*said)
    notes = kept.work()
    with draw.guard():
        _summary(notes)
    moving, forgetting = st.columns([2, 1], gap="medium")
    with moving.container(key="ptm-card-moving", gap="xsmall"), draw.guard():
        _moving(at)
    with forgetting.container(key="ptm-card-forgetting", gap="xsmall"):
        markup.prose(t("work.forget.about"), lead=t("work.forget.title"))
        with st.popover(
            t("work.forget.label"), key=at.key(f"forget/{len(notes)}"), on_change="rerun"
        ):
            draw.caption(t("work.forget.warning"))
            st.button(t("work.forget.confirm"), key=at.key("forget-all"), on_click=_forget)


def _how_long() -> str:
    if (store := hosting.store()).lasting:
        return t("work.about", days=store.days)
    return t("work.not_lasting", minutes=hosting.scheduler().limits.keep_minutes)


def _summary(notes: dict[str, str]) -> None:
    from app import jobs

    lessons = load_lessons().lessons
    done = [
        len(progress.answers(name).keys() & range(len(each.steps)))
        for name, each in lessons.items()
    ]
    steps = [len(each.steps) for each in lessons.values()]
    right, tried = progress.exercise_score()
    runs = jobs.mine()
    cards = {
        "lessons": (
            f"{sum(d == n for d, n in zip(done, steps, strict=True))} / {len(lessons)}",
            {"done": sum(done), "steps": sum(steps)},
            link("learn", view="lessons"),
        ),
        "exercises": (
            f"{right} / {tried}",
            {"claims": len(kept.read("claim/"))},
            link("learn", view="exercises"),
        ),
        "runs": (
            str(len(runs)),
            {"going": sum(run.active for run in runs), "tunings": len(jobs.mine("finetuning"))},
            link("train"),
        ),
        "text": (
            f"{len(notes.get('text/text', '')):,}",
            {"files": len(jobs.mine("upload"))},
            link("home"),
        ),
    }
    with st.container(key="ptm-cards"):
        for name, (figure, values, address) in cards.items():
            with st.container(key=f"ptm-card-{name}", gap="xxsmall"):
                markup.heading(figure, t(f"work.{name}.figure"))
                draw.caption(t(f"work.{name}.more", **values))
                controls.go(t(f"work.{name}.link"), address)
                if name == "runs" and RACE_RESULTS in notes:
                    controls.go(t("train.race.last"), link("train", view="race"))


def _moving(at: Address) -> None:
    from app import work_file

    markup.prose(t("work.move.about", limit=work_file.MOST_MB), lead=t("work.move.title"))
    pack = work_file.packer()
    st.download_button(
        t("work.move.download"),
        pack or b"",
        f"ptm-lab-work-{date.today()}.zip",
        "application/zip",
        key=at.key("download-work"),
        on_click="ignore",
        icon=":material/download:",
        disabled=pack is None,
    )
    share.uploader(at, t("work.move.open"), at.key("upload/work"), _take, work_file.MOST_MB)


def _take(_name: str, data: bytes) -> None:
    from app import work_file

    try:
        st.session_state[_SAID] = (work_file.merge(data), "success")
    except LabError as error:
        st.session_state[_SAID] = (error.message, "error")


def _forget() -> None:
    try:
        kept.forget()
    except LabError as error:
        st.session_state[_SAID] = (error.message, "error")
    else:
        st.session_state[_SAID] = (Message("work.forget.done"), "success")
