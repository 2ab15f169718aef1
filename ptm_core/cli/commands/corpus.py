"""`ptm-lab corpus`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from ptm_core.cli.output import JsonFlag, emit, err, out
from ptm_core.messages import Message

EncodingOption = Annotated[
    str | None, typer.Option(help="A file's: utf-8, utf-16, gbk, big5, cp1252 or another.")
]
LayoutOption = Annotated[
    str | None, typer.Option(help="What a document is: paragraphs, lines or whole.")
]
ColumnOption = Annotated[str | None, typer.Option(help="A table's text column, by name or number.")]
KindOption = Annotated[
    str | None, typer.Option(help="What a file is: plain (nothing is removed), markdown or table.")
]
LanguageOption = Annotated[str | None, typer.Option(help="A file's: en or zh.")]


def text_in(file: Path, encoding: str | None) -> str:
    """A file's text. A doubt about its encoding goes to standard error."""
    from ptm_core.corpora.decoding import decode, read_bytes

    text, reading = decode(read_bytes(file), encoding)
    for doubt in reading.notes:
        err.print(str(doubt), soft_wrap=True)
    return text


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="NAME|PATH", help="stories-en, stories-zh, speeches, a file or a folder."
        ),
    ],
    size: Annotated[int | None, typer.Option(help="Documents of a built-in corpus.")] = None,
    encoding: EncodingOption = None,
    layout: LayoutOption = None,
    column: ColumnOption = None,
    language: LanguageOption = None,
    json: JsonFlag = False,
    kind: KindOption = None,
) -> None:
    """Show what a corpus holds, or what is understood of your own text."""
    from ptm_core.corpora import load_corpus

    corpus = load_corpus(
        source,
        size=size,
        encoding=encoding,
        layout=layout,
        column=column,
        language=language,
        kind=kind,
    )
    if json:
        emit(corpus.summary())
    else:
        table = Table.grid(padding=(0, 2))
        for label, value in corpus.described():
            table.add_row(str(label), str(value))
        out.print(table)
        out.print(f"\n{Message('corpora.shown.opening')}:")
        for number, document in enumerate(corpus.opening(), 1):
            out.print(f"{number}. {document}", soft_wrap=True)
    for note in corpus.reading.notes:
        err.print(str(note), soft_wrap=True)
