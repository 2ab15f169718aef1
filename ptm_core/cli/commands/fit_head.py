"""``ptm-lab fit-head``: make a SOP or RTD head for a frozen checkpoint, from any corpus."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ptm_core.cli.commands.download import fetch
from ptm_core.cli.output import JsonFlag, check_apart, emit, err, out
from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.saving import save_file

_MODELS = {"sop": {"en": "albert", "zh": "bert-zh"}, "rtd": {"en": "bert", "zh": "bert-zh"}}
_GENERATORS = {"en": "distilbert", "zh": "bert-zh"}


def command(
    task: Annotated[str, typer.Argument(help="sop or rtd.")],
    file: Annotated[Path, typer.Option("--out", help="The .safetensors file to write.")],
    corpus: Annotated[
        list[str] | None,
        typer.Option(help="A name or a path; may be repeated. [default: speeches]"),
    ] = None,
    model: Annotated[str | None, typer.Option(help="The frozen checkpoint.")] = None,
    generator: Annotated[str | None, typer.Option(help="rtd: what samples replacements.")] = None,
    train: Annotated[int, typer.Option(min=1, max=5000, help="Examples from each corpus.")] = 400,
    validation: Annotated[int, typer.Option(min=1, max=5000, help="Likewise.")] = 100,
    test: Annotated[int, typer.Option(min=1, max=5000, help="Likewise.")] = 150,
    everyday: Annotated[
        Path | None, typer.Option(help="sop: more pairs to fit on, each a line with one tab.")
    ] = None,
    everyday_test: Annotated[
        Path | None, typer.Option(help="sop: other such pairs, to measure on.")
    ] = None,
    adapt: Annotated[
        int,
        typer.Option(min=0, max=5000, help="sop: further pairs from each corpus, for adapters."),
    ] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Fit a sentence-order or replaced-token head, and measure it on other documents."""
    from rich.progress import Progress

    from ptm_core.corpora import load_corpus
    from ptm_core.pretrained.prediction import choose_judge, read_task
    from ptm_core.pretrained.registry import find_judge
    from ptm_core.pretrained.samples import read_pairs

    if task not in _MODELS:
        raise LabError("errors.not_a_choice", name="TASK", value=task[:80], known="sop, rtd")
    if not _writable(file):
        raise LabError("pretrained.cli.cannot_write", file=file)
    pair_files = [path for path in (everyday, everyday_test) if path]
    if (pair_files or adapt) and task != "sop":
        raise LabError("pretrained.cli.pairs_for_sop")
    for source in (*(corpus or ()), *map(str, pair_files)):
        check_apart(file, source)
    to_fit, to_test = (read_pairs(path) if path else [] for path in (everyday, everyday_test))
    if shared := set(to_fit) & set(to_test):
        raise LabError("pretrained.cli.not_held_out", count=len(shared))
    corpora = [load_corpus(source) for source in dict.fromkeys(corpus or ["speeches"])]
    language = corpora[0].language
    if any(each.language != language for each in corpora):
        raise LabError("pretrained.cli.two_languages")
    base = find_judge(model or _MODELS[task][language], "mlm", language)
    if base.provenance != "pretrained":
        raise LabError("pretrained.cannot_be_fitted", model=base.title, task=task)
    frozen = base.model
    fetch(frozen)
    sampler = None
    if task == "rtd":
        chosen = choose_judge("mlm", language, generator or _GENERATORS[language], fetch)
        sampler = chosen.judge.open("mlm")

    from ptm_core.pretrained.fitting import fit_head, with_everyday_score

    with Progress(console=err, transient=True, redirect_stdout=False) as bar:
        job = bar.add_task(str(Message("pretrained.cli.reading")))
        fit = fit_head(
            read_task(task),
            frozen,
            corpora,
            {"train": train, "validation": validation, "test": test},
            sampler,
            lambda done, total: bar.update(job, completed=done, total=total),
            to_fit,
            adapt,
        )
    head = with_everyday_score(fit.head, to_test, everyday_test.name) if everyday_test else fit.head
    save_file(file, head.to_bytes())
    figures: dict[str, object] = {
        "penalty": fit.penalty,
        "validation": fit.validation,
        "by_corpus": fit.by_corpus,
    }
    figures["confident"] = dict(zip(("verdicts", "right"), fit.confident, strict=True))
    figures["everyday"] = head.everyday.value if head.everyday else None
    if as_json:
        about = {"file": str(file), "model": frozen, "fitted_on": head.fitted_on}
        emit(about | asdict(head.score) | figures)
    else:
        said = Message("pretrained.cli.fitted", file=file, task=task, score=head.score.message)
        out.print(str(said))


def _writable(file: Path) -> bool:
    try:
        file.stat()
    except FileNotFoundError:
        pass
    except OSError:  # a name that is too long, say
        return False
    return not file.is_dir() and file.parent.is_dir() and os.access(file.parent, os.W_OK)
