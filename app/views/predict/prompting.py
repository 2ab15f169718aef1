"""Prompting: a causal model with 0, 1 and k examples in its prompt, and writing on from one."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import controls, draw, models
from app.address import Address
from app.language import t
from app.views.predict import parts
from ptm_core.figures import Chip, Row, TokenFigure
from ptm_core.figures.guesses import percent, written_chips
from ptm_core.inference.inputs import language_of, legible
from ptm_core.pretrained import Judge
from ptm_core.pretrained.generation import MOST_TOKENS, generate
from ptm_core.pretrained.prompting import PROMPT_TASKS, Exam, PromptTask, few_shot, own_task
from ptm_core.pretrained.reliability import unreadable

SHOTS = (0, 1, 2, 4, 8)
PROMPT = "Late one evening, the old lighthouse keeper"
OWN = "cat = cats\nbox = boxes\nchild = children\ncity = cities\nbus = buses\nman = men"


def view(at: Address) -> None:
    modes = {mode: t(f"predict.prompting.modes.{mode}") for mode in ("examples", "generate")}
    with controls.bar(at):
        mode = controls.choice(at, "mode", t("predict.prompting.mode"), modes, buttons=True)
        row = st.container(horizontal=True, vertical_alignment="bottom")
    (_examples if mode == "examples" else _generation)(at, row)


def _examples(at: Address, row: DeltaGenerator) -> None:
    with row:
        titles = {name: t(f"predict.prompting.tasks.{name}") for name in (*PROMPT_TASKS, "own")}
        name = controls.choice(at, "task", t("predict.prompting.task"), titles, width=170)
    lines = ""
    if name == "own":
        lines = controls.writing(at, "items", t("predict.prompting.items"), OWN, lines=3)
    task = own_task(lines) if name == "own" else PROMPT_TASKS[name]
    with row:
        shots = _shots(at, task)
        seed = controls.seed(at)
        judge = parts.one_judge(at, "next", ["next"], language_of(lines))
    if not models.offer(at, judge):
        return
    items = (" ".join(item) for item in (*task.examples, *task.tests))
    with parts.working():
        why = unreadable(judge, "next", task.description, *items)
    if why:
        draw.note(why, "warning")
        st.button(t("predict.prompting.write_instead"), on_click=lambda: at.set(mode="generate"))
        return
    prompt, answers, chart = st.columns([3, 4, 4], gap="medium")
    with prompt.container(gap="xsmall"):
        parts.heading(
            t("predict.prompting.prompt"), t("predict.prompting.prompt_under", shots=shots)
        )
        st.code(
            task.lead(shots, seed) + task.template.format(task.tests[0][0]), None, wrap_lines=True
        )
        parts.standing(judge, "next")
    with answers.container(gap="xsmall"), parts.working():
        _answers(at, few_shot(judge, task, shots, seed))
    with chart.container(gap="xsmall"), parts.working():
        _curve(at, judge, task, seed)
    draw.caption(t("predict.prompting.caption", tests=len(task.tests)))
    if judge.name == "gpt2" and name != "own":  # the one case in which this was measured
        draw.caption(t("predict.prompting.found"))
    source = f"own_task({lines!r})" if name == "own" else f"PROMPT_TASKS[{name!r}]"
    parts.python(
        at,
        "from ptm_core.pretrained import all_judges\n"
        "from ptm_core.pretrained.prompting import PROMPT_TASKS, few_shot, own_task\n\n"
        f"print(few_shot({parts.code(judge)}, {source}, {shots}, seed={seed}).accuracy)",
    )


def _counts(task: PromptTask) -> list[int]:
    return sorted({min(k, len(task.examples)) for k in SHOTS})


def _shots(at: Address, task: PromptTask) -> int:
    """No more are offered than the task has. A larger choice becomes all of them."""
    counts = _counts(task)
    if max(at.integers("shots"), default=0) > counts[-1]:
        at.set(shots=counts[-1])
    options, usual = {str(k): str(k) for k in counts}, str(min(2, counts[-1]))
    label = t("predict.prompting.shots")
    return int(controls.choice(at, "shots", label, options, usual, buttons=True))


def _answers(at: Address, exam: Exam) -> None:
    right = sum(attempt.correct for attempt in exam.attempts)
    under = t("predict.prompting.right", right=right, total=len(exam.attempts))
    parts.heading(t("predict.prompting.answers"), under)
    chips = [
        Chip(
            legible(attempt.wrote),
            "good" if attempt.correct else "bad",
            under=attempt.asked,
            hint=f"{attempt.answer}: {percent(attempt.p)}",
        )
        for attempt in exam.attempts
    ]
    legend = {tone: t(f"predict.prompting.{tone}") for tone in ("good", "bad")}
    draw.figure(at, TokenFigure([Row("", chips)], legend=legend), "answers")


def _curve(at: Address, judge: Judge, task: PromptTask, seed: int) -> None:
    parts.heading(t("predict.prompting.curve"), t("predict.prompting.curve_under"))
    counts = _counts(task)
    accuracy = t("predict.prompting.accuracy")
    scores = [few_shot(judge, task, k, seed, whole=False).accuracy for k in counts]
    from app import charts

    charts.bars(
        at,
        [str(k) for k in counts],
        {accuracy: scores},
        x=t("predict.prompting.shots"),
        y=accuracy,
        percent=True,
        height=300,
    )


def _generation(at: Address, row: DeltaGenerator) -> None:
    with row:
        label, help = t("predict.temperature"), t("predict.prompting.temperature_help")
        temperature = controls.slider(at, "temperature", label, 0.8, 0.0, 2.0, 0.1, help=help)
        tokens = controls.slider(at, "tokens", t("predict.prompting.tokens"), 24, 1, MOST_TOKENS)
        seed = controls.seed(at) if temperature else 0
    prompt = controls.writing(at, "prompt", t("predict.prompting.prompt"), PROMPT)
    with row:
        judge = parts.one_judge(at, "next", ["next"], language_of(prompt))
    if not models.offer(at, judge) or parts.declined(at, judge, "next", prompt, name="prompt"):
        return
    with parts.working():
        written = generate(judge, prompt, tokens, temperature, seed)
    how = "sampled" if written.sampled else "greedy"
    chips = written_chips(written)
    figure = TokenFigure(
        [Row("", chips)],
        t(f"predict.prompting.{how}", temperature=temperature),
        legend={"sampled": t("predict.prompting.a_sample")} if written.sampled else {},
        seed=seed if written.sampled else None,
    )
    draw.figure(at, figure)
    draw.notes([*written.notes, *([] if chips else [t("predict.nothing_written")])])
    draw.caption(t("predict.prompting.generation_caption"))
    parts.standing(judge, "next")
    parts.python(
        at,
        "from ptm_core.pretrained import all_judges\n"
        "from ptm_core.pretrained.generation import generate\n\n"
        f"print(generate({parts.code(judge)}, {prompt!r}, {tokens}, {temperature}, {seed}).text)",
    )
