"""Whatever the bytes, the readers give a sound result or a `LabError`."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from ptm_core.corpora import ENCODINGS, LAYOUTS, SUFFIXES, read_corpus, read_labelled
from ptm_core.errors import LabError

PARTS = [
    *'\n\n\n\r\t,,;|"" {}[]:#*-\0\x1f\x85\u2028\u3000\ufeff\ud800\u0301',
    *("text", "label", "sep=;\n", '{"text": ', '"\\ud800"', "null", "1", "```", "<b>", "\n\n"),
    *(
        "# ",
        "$",
        "$$",
        "![",
        "](a.b)",
        "&#",
        "<!--",
        "-->",
        "\\",
        " = a = \n",
        "<doc id=1>\n",
        "1. ",
    ),
    *("Owls hunt. ", "a long line that was wrapped by hand and", "下雨了。", "”", "é", "🦉"),
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=60).map("".join) | st.text()
SAVED = st.builds(
    lambda text, codec: text.encode(codec, "replace"), TEXTS, st.sampled_from(ENCODINGS)
)
DATA = TEXTS | SAVED | st.binary()
NAMES = st.sampled_from([f"a{suffix}" for suffix in (*SUFFIXES, "")])
COLUMNS = st.sampled_from([None, None, None, "", "1", "2", "text"])
CELLS = st.sampled_from(["a", "b", "1", "", "Owls hunt.", "text", "label"]) | st.text(
    "ab ", max_size=9
)
TABLES = st.lists(st.lists(CELLS, min_size=3, max_size=3).map(",".join), min_size=12).map("\n".join)


@settings(max_examples=500, deadline=None)
@given(
    DATA,
    NAMES,
    st.sampled_from([None] * 8 + [*ENCODINGS, "idna", "unicode_escape", "\0"]),
    st.sampled_from([None, None, *LAYOUTS]),
    COLUMNS,
)
def test_any_file_gives_a_corpus_or_a_message(data, name, encoding, layout, column):
    try:
        corpus = read_corpus(data, name, encoding=encoding, layout=layout, column=column)
    except LabError as error:
        assert error.message.text("zh").encode()
        return
    assert corpus.fingerprint and corpus.described() and corpus.opening()
    assert all(note.text("zh").encode() for note in corpus.reading.notes)
    assert len({each.text for each in corpus.documents}) == len(corpus.documents)
    for each in corpus.documents:
        assert len(each.boundaries.spans("sentence", each.text))


@settings(max_examples=150, deadline=None)
@given(DATA | TABLES, COLUMNS, COLUMNS, COLUMNS)
def test_any_table_gives_a_task_or_a_message(data, first, second, label):
    with suppress(LabError):
        task = read_labelled(data, column=first, second_column=second, label_column=label)
        assert {each.label for each in task.examples.train} == set(task.labels)
        assert task.examples.held_out and not set(task.examples.train) & set(task.examples.held_out)
