"""``ptm-lab predict``: ask a judge."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ptm_core.cli.commands.corpus import EncodingOption, text_in
from ptm_core.cli.commands.download import fetch
from ptm_core.cli.output import JsonFlag, emit, err, out
from ptm_core.errors import LabError
from ptm_core.messages import Message

if TYPE_CHECKING:
    from ptm_core.pretrained import Prediction

BAR = 24


def command(
    task: Annotated[str, typer.Argument(help="mlm, next, span, nsp, sop or rtd.")],
    text: Annotated[str | None, typer.Argument(help="Type a blank as [MASK].")] = None,
    text_b: Annotated[str | None, typer.Argument(help="A pair's second sentence.")] = None,
    jsonl: Annotated[
        Path | None, typer.Option(help='Lines of {"text": ...} or {"a": ..., "b": ...}.')
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A judge, a hub name, a folder, or a head's or run's file.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, max=100, help="Guesses for each blank.")] = 5,
    as_json: JsonFlag = False,
    encoding: EncodingOption = None,
) -> None:
    """Ask a real model to fill blanks, judge a pair or find replaced tokens."""
    from ptm_core.inference.inputs import language_of
    from ptm_core.pretrained.prediction import checked_texts, choose_judge, read_task

    asked = read_task(task)
    if (text is None) == (jsonl is None):
        raise LabError("pretrained.cli.text_or_file")
    inputs: dict[int, tuple[str, ...]] = {}
    given = _lines(jsonl, asked, encoding) if jsonl else [(0, text or "", text_b)]
    for line, first, second in given:
        with _naming(line):
            inputs[line] = checked_texts(asked, first, second)

    languages = {line: language_of(*texts) for line, texts in inputs.items()}
    chosen = {
        language: choose_judge(asked, language, model, fetch)
        for language in dict.fromkeys(languages.values())
    }
    for judge in dict.fromkeys(choice.judge for choice in chosen.values()):
        if not as_json and judge.note:
            err.print(judge.note.text(), style="dim")
    for line, texts in inputs.items():
        with _naming(line):
            prediction = chosen[languages[line]].ask(asked, texts, top)
        if as_json:
            emit(prediction.to_json())
        else:
            _show(prediction)


@contextmanager
def _naming(line: int) -> Iterator[None]:
    """Say which line of the file a fault is in."""
    try:
        yield
    except LabError as error:
        if not line:
            raise
        raise LabError("pretrained.cli.in_line", line=line, fault=error.message) from error


def _lines(file: Path, task: str, encoding: str | None) -> list[tuple[int, str, str | None]]:

    found = []
    # Not splitlines(): JSON may hold U+2028 inside a string.
    for number, line in enumerate(text_in(file, encoding).split("\n"), start=1):
        if line.strip():
            with _naming(number):
                found.append((number, *_texts(line, task)))
    if not found:
        raise LabError("pretrained.empty")
    return found


def _texts(line: str, task: str) -> tuple[str, str | None]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    match record:
        case {"a": str(a), "b": str(b)} if task in ("nsp", "sop"):
            return a, b
        case {"text": str(text)}:
            return text, None
        case {"a": str(), "b": str()}:
            raise LabError("pretrained.cli.needs_text", task=task)
    raise LabError("pretrained.cli.bad_line")


def _show(prediction: "Prediction") -> None:
    from rich.cells import cell_len, set_cell_size

    from ptm_core.inference.answers import Detected, Filled, verdict
    from ptm_core.inference.inputs import legible
    from ptm_core.pretrained.reliability import readable_text

    def bars(rows: list[tuple[str, float]]) -> None:
        width = max(cell_len(legible(label)) for label, _ in rows)
        for label, p in rows:
            out.print(f"  {set_cell_size(legible(label), width)} {p:6.1%} {'█' * round(BAR * p)}")

    judge, answer = prediction.judge, prediction.answer
    out.print(f"{judge.title} · {judge.model}", style="bold")
    if prediction.unreadable:
        offer = Message("pretrained.declines.try", text=readable_text(judge))
        for note in filter(None, [prediction.unreadable, offer, prediction.passed_over]):
            out.print(note.text(), style="yellow")
        return
    out.print(str(judge.credentials(prediction.task)), style="dim")
    if isinstance(answer, Filled):
        for number, slot in enumerate(answer.slots, start=1):
            if len(answer.slots) > 1:
                out.print(str(Message("pretrained.blank_number", number=number)))
            bars([(guess.token, guess.p) for guess in slot])
    else:
        question = str(Message(f"pretrained.probability_of.{prediction.task}"))
        if isinstance(answer, Detected):
            out.print(question)
            bars([(suspect.token, suspect.p) for suspect in answer.tokens])
        else:
            bars([(question, answer.p)])
            out.print(str(Message(f"pretrained.verdicts.{prediction.task}.{verdict(answer.p)}")))
    for note in prediction.notes:
        out.print(note.text(), style="yellow")
