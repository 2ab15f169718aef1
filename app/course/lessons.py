"""Lessons: ours in app/lessons, and a teacher's own. docs/lessons.md gives the format."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from app.address import parse
from app.course.tables import ByLanguage, Link, Text, TomlTable, fault, links
from ptm_core.errors import LabError
from ptm_core.messages import LANGUAGES

OURS = Path(__file__).parents[1] / "lessons"
FOLDER_VARIABLE = "PTM_LAB_LESSONS"

_NOTHING: Text = dict.fromkeys(LANGUAGES, "")


@dataclass(frozen=True)
class Step:
    title: Text
    view: Text  # the address shown with the question
    then: Text  # and the one shown with the explanation
    controls: bool  # whether the view's controls start unfolded
    ask: Text
    choices: ByLanguage[tuple[str, ...]]  # none, if the student is to try something
    answer: int | None  # an index into the choices
    explain: Text
    needs: ByLanguage[tuple[str, ...]]  # the judges that the views ask
    offline: Text  # what to show while one of them is not downloaded, if anything


@dataclass(frozen=True)
class Lesson:
    title: Text
    summary: Text
    steps: tuple[Step, ...]
    links: tuple[Link, ...]  # where to go afterwards


@dataclass(frozen=True)
class LoadedLessons:
    lessons: dict[str, Lesson]  # by name, in order
    faults: list[LabError]  # one for each file that was left out


def load_lessons() -> LoadedLessons:
    """Every lesson, in the order of the files' names. An edited file is read again."""
    found: dict[str, tuple[Path, Lesson]] = {}
    faults = []
    folders = [OURS]
    if given := os.environ.get(FOLDER_VARIABLE):
        folders.append(Path(given).expanduser())
        if not folders[-1].is_dir():
            faults.append(fault(FOLDER_VARIABLE, "no_folder"))
    for file in (file for folder in folders for file in sorted(folder.glob("[!.]*.toml"))):
        try:
            found[re.sub(r"^\d+-(?=.)", "", file.stem)] = file, _cached(file, _version(file))
        except LabError as error:
            faults.append(error)
    ordered = sorted(found.items(), key=lambda item: item[1][0].name)
    return LoadedLessons({name: lesson for name, (_, lesson) in ordered}, faults)


def _version(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None  # reading it will say why
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=256)
def _cached(file: Path, _version: object) -> Lesson:
    return read_lesson(file)


def read_lesson(file: Path) -> Lesson:
    table = TomlTable.of_file(file)
    table.allow("title", "summary", "step", "link")
    steps = tuple(map(_step, table.tables("step")))
    if not steps:
        raise fault(table.place, "no_steps")
    return Lesson(table.text("title"), table.text("summary", _NOTHING), steps, links(table))


def _step(table: TomlTable) -> Step:
    table.allow(
        *("title", "view", "text", "controls", "ask", "choices", "answer"),
        *("then", "explain", "needs", "offline"),
    )
    view, choices = table.address("view"), table.texts("choices")
    step = Step(
        title=table.text("title"),
        view=view,
        then=table.address("then", view),
        controls=table.flag("controls"),
        ask=table.text("ask"),
        choices=choices,
        answer=_answer(table, choices),
        explain=table.text("explain"),
        needs=table.texts("needs"),
        offline=table.address("offline", _NOTHING, text=False),
    )
    for address in (*step.view.values(), *step.then.values(), *step.offline.values()):
        page, parameters = parse(address)
        if page == "learn" and parameters.get("view") not in ("exercises", "worksheet"):
            raise fault(table.place, "inside_itself")
    return step


def _answer(table: TomlTable, choices: ByLanguage[tuple[str, ...]]) -> int | None:
    count, *others = {len(each) for each in choices.values()}
    if others:
        raise fault(table.place, "uneven")
    given = table.values.get("answer")
    if not count:
        if given is not None:
            raise fault(table.place, "missing", name="choices")
        return None
    if type(given) is not int or not 1 <= given <= count:
        raise fault(table.place, "answer", count=count)
    return given - 1
