"""What the views of /predict share: choosing a judge, naming it, and clicking words."""

import html
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import streamlit as st

from app import controls, draw, models, text
from app.address import Address
from app.edits import hide, last_word, units
from app.language import language, say, t
from ptm_core.figures import Chip, Label, Row, TokenFigure
from ptm_core.inference.inputs import BLANKS
from ptm_core.messages import Language, Message
from ptm_core.pretrained import Judge, Task
from ptm_core.pretrained.prediction import JudgeChoice, first_working, no_judge
from ptm_core.pretrained.registry import judges_for
from ptm_core.pretrained.reliability import readable_text, unreadable
from ptm_core.pretrained.tiny import TINY_JUDGES, RunJudge, TinyJudge

MOST_WORDS = 80
"""Only so many of a text's words are drawn to be clicked."""
_RUN_FILE = "run.safetensors"

_STYLE = """<style>
.ptm-judge, .ptm-verdict, .ptm-small { margin: 0; line-height: 1.25; overflow-wrap: anywhere; }
.ptm-judge { padding-top: .3rem; border-top: 3px solid var(--accent); }
.ptm-judge b { font-size: 1.05rem; }
.ptm-judge span { display: block; color: var(--muted); font-size: .9rem; }
.ptm-verdict { font-size: 1.3rem; font-weight: 700; }
.ptm-small { color: var(--muted); font-size: .85rem; }
</style>"""


def able(tasks: Iterable[Task], language: Language | None = None) -> dict[str, Judge]:
    """The judges for any of `tasks`, by name; those of `language` only, if one is given."""
    wanted = set(tasks)
    return {
        name: judge
        for name, judge in models.judges().items()
        if wanted & set(judge.tasks) and language in (None, judge.language)
    }


def best(judges: Iterable[Judge]) -> Judge | None:
    """The first that is ready, else the first that the hub may have, else a tiny one."""
    judges = list(judges)
    real = [judge for judge in judges if judge.provenance != "tiny"]
    ready = (judge for judge in real if judge.ready())
    tiny = (judge for judge in judges if judge.provenance == "tiny")
    return next(chain(ready, filter(models.obtainable, real), tiny), None)


def at_hand(judges: Iterable[Judge]) -> Judge | None:
    """For the views that can do with a tiny judge until a better one has been downloaded."""
    judges = list(judges)
    return next((judge for judge in judges if judge.ready()), None) or best(judges)


def better(judge: Judge, task: Task) -> Judge:
    """What to offer for download in place of a tiny judge that we ship; otherwise `judge`."""
    shipped = judge in TINY_JUDGES
    return (shipped and best(able([task], judge.language).values())) or judge


def story_language(at: Address, tasks: Iterable[Task], *names: str) -> Language | None:
    """The language of the story to open on, if a tiny judge is to answer: it knows nothing else.

    `names` are the parameters that may name judges.
    """
    known = models.judges()
    named = [known[n] for name in names for n in at.public.get(name, "").split(",") if n in known]
    usual = [at_hand(judges_for(task, language(), known.values())) for task in tasks]
    return next((j.language for j in (*named, *usual) if j and j.provenance == "tiny"), None)


def choose(
    at: Address, name: str, label: str, judges: dict[str, Judge], default: Judge | None = None
) -> Judge | None:
    """One of `judges`. With nothing to choose between, no control is drawn."""
    default = default or best(judges.values())
    if default is None or len(judges) == 1:
        return default
    titles = {key: say(judge.title) for key, judge in judges.items()}
    return judges[controls.choice(at, name, label, titles, default.name, width=200)]


def usual_judges(tasks: Iterable[Task], language: Language) -> dict[Task, JudgeChoice]:
    """For each task, the best judge that works. This loads models, under a spinner."""
    with working():  # a tiny judge is always here, and always works
        return {
            task: first_working([j for j in able([task], language).values() if j.ready()], task)
            for task in tasks
        }


def for_task(at: Address, task: Task, usual: JudgeChoice) -> JudgeChoice:
    """A control named after `task`, which starts at the usual judge."""
    judges = able([task], usual.judge.language)
    judge = choose(at, task, t(f"predict.columns.{task}.name"), judges, usual.judge)
    return JudgeChoice(judge) if judge and judge != usual.judge else usual


def one_judge(
    at: Address, name: str, tasks: Sequence[Task], language: Language, but: Sequence[str] = ()
) -> Judge:
    """A control to choose the view's judge, for a text in `language`."""
    judges = {key: judge for key, judge in able(tasks, language).items() if key not in but}
    judge = choose(at, name, t("predict.judge"), judges)
    if judge is None:
        raise no_judge(tasks[0], language, Message("pretrained.try_english"))
    return judge


def tie_to_language(at: Address, language: Language, *names: str) -> None:
    """Empty these boxes once the text that they were written for turns into the other language."""
    last: dict[str, tuple[Language, str]] = st.session_state.setdefault(at.key("written-for"), {})
    for name in names:
        written = at.public.get(name, at.private.get(name, ""))
        if name in last and last[name][0] != language and last[name][1] == written:
            at.set_text(name, None)
        last[name] = language, written


def knows_only_stories(judge: Judge) -> bool:
    return isinstance(judge, TinyJudge) and judge.knows_only_stories


def declined(
    at: Address, judge: Judge, task: Task, *texts: str, name: str = "text", offer: str = ""
) -> bool:
    """True if `judge` cannot read the texts. It has then said why, and offered one that it can.

    The button writes `offer`, or the judge's own example, into the box called `name`.
    """
    with working():
        why = unreadable(judge, task, *texts)
    if why:
        decline(at, judge, why, name=name, offer=offer)
    return why is not None


def decline(
    at: Address,
    judge: Judge,
    why: Label,
    clears: Iterable[str] = (),
    *,
    name: str = "text",
    offer: str = "",
) -> None:
    """The reason, and the button. That also empties the boxes in `clears`."""

    def use() -> None:
        for other in clears:
            at.set_text(other, None)
        at.set(chosen=None)
        at.set_text(name, offer or readable_text(judge))

    with st.container(horizontal=True, vertical_alignment="center"):
        draw.note(why, "warning")
        st.button(t("predict.readable"), key=at.key(f"readable/{judge.name}"), on_click=use)


def heading(title: Label, under: Label) -> None:
    first, second = (html.escape(say(label)) for label in (title, under))
    st.html(f'{_STYLE}<p class="ptm-judge"><b>{first}</b><span>{second}</span></p>')


def small(*lines: Label) -> None:
    said = "<br>".join(html.escape(say(line)) for line in lines)
    st.html(f'{_STYLE}<p class="ptm-small">{said}</p>')


def verdict(words: Label) -> None:
    st.html(f'{_STYLE}<p class="ptm-verdict">{html.escape(say(words))}</p>')


def standing(judge: Judge, task: Task) -> None:
    """Which model this is, where its head came from, and how well it did on held-out text."""
    small(models.shown_model(judge), judge.credentials(task))


def about(judges: Iterable[tuple[Judge, Task]]) -> None:
    """A fold that says what each judge is, and what its figure means."""
    with draw.fold(t("predict.about")):
        for judge, task in judges:
            score, measured = judge.score(task), ""
            if score:
                values = {"examples": score.examples, "corpus": score.text, "value": score.value}
                measured = t(f"predict.measured.{task}", **values)
            draw.caption(
                t("predict.about_one", judge=judge.title, note=judge.note or "", measured=measured)
            )
        draw.caption(t("predict.held_out"))


@contextmanager
def working() -> Iterator[None]:
    """A judge's first answer waits for its model to load."""
    with st.spinner(t("predict.working")):
        yield


def with_blanks(at: Address, written: str) -> tuple[str, str]:
    """The text with its blanks, and the word that was hidden, if it is one word.

    Blanks are those typed; without any, the words that are clicked.
    """
    if BLANKS.search(written):
        return written, ""
    spans = units(written)
    shown = spans[:MOST_WORDS]
    hidden = sorted({i for i in at.integers("chosen") if i < len(shown)})
    hidden = hidden or [last_word(written, shown)]
    chips = [
        Chip("[MASK]", "masked", pick=i) if i in hidden else Chip(written[a:b], pick=i)
        for i, (a, b) in enumerate(shown)
    ]
    figure = TokenFigure([Row(t("predict.click_to_hide"), chips)])
    draw.figure(at, figure, "words", choose="chosen", chosen=hidden, footer=False)
    text.say_shown(len(shown), len(spans))
    truth = written[slice(*spans[hidden[0]])] if len(hidden) == 1 else ""
    return hide(written, [spans[i] for i in hidden]), truth


def source(judge: Judge) -> str:
    """What `predict` takes as this judge's `model`."""
    return _RUN_FILE if isinstance(judge, RunJudge) else judge.name


def code(judge: Judge) -> str:
    """Python for a judge."""
    if isinstance(judge, RunJudge):
        return f"find_judge({_RUN_FILE!r}, {judge.tasks[0]!r}, {judge.language!r})"
    return f"all_judges()[{judge.name!r}]"


def python(at: Address, lines: str) -> None:
    """A notebook knows a visitor's run only by its file."""
    if repr(_RUN_FILE) in lines:
        finding = "from ptm_core.pretrained.registry import find_judge\n" * ("find_judge(" in lines)
        lines = f"# {t('train.save_as', file=_RUN_FILE)}\n{finding}{lines}"
    draw.python(at, lines)
