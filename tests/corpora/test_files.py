"""The same text, saved in every way that people save it."""

import csv
import io
import json
import textwrap
import unicodedata
from pathlib import Path

import pytest

from ptm_core.cli import main
from ptm_core.corpora import Reading, Unrelated, load_corpus, read_corpus
from ptm_core.corpora.decoding import MAX_BYTES, decode, read_bytes
from ptm_core.errors import LabError

SENTENCES = {
    "en": [
        [
            f"Boat {n} left the café at dawn, and it didn’t look back.",
            f'Dr. Finch, a well-known guide, saw {n + 2} "sea owls" there; nobody else did.',
            f"They were home after {n + 3} hours.",
        ]
        for n in range(12)
    ],
    "zh": [
        [
            f"第{n}条小船一早就离开了港口，再也没有回头。",
            f"向导在岸边的石头上数到了{n + 2}只海鸟，别的人却什么都没有看见。",
            f"他们过了{n + 3}个小时才到家。",
        ]
        for n in range(12)
    ],
}
TRADITIONAL = "圖書館今天很安靜，學生們都在讀書。老師說明天要考試。"


def documents(language):
    return [(" " if language == "en" else "").join(each) for each in SENTENCES[language]]


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def records(texts, header=("id", "text", "score")):
    return [header, *([n, text, f"{n},5"] for n, text in enumerate(texts))]


def wrap(text, language, indent=""):
    return textwrap.fill(text, 60 if language == "en" else 18, initial_indent=indent)


def shapes(language):
    texts = documents(language)
    rows = records(texts)
    wrapped = [wrap(text, language) for text in texts]
    objects = [{"id": n, "text": text} for n, text in enumerate(texts)]
    return {
        "paragraphs.txt": "\n\n".join(texts) + "\n",
        "crlf.txt": "\r\n\r\n".join(texts),
        "cr-by-the-thousand.txt": ("\r" * 20_000).join(texts),
        "cr.txt": "\r\r".join(texts),
        "doubled-cr.txt": "\r\r\n".join(texts),
        "padded.txt": "\n \n" + " \t\n\xa0\n\n".join(texts) + "\n\n\x1a",
        "decomposed.txt": unicodedata.normalize("NFD", "\n\n".join(texts)),
        "a-document-a-line.txt": "\n".join(texts),
        "a-stray-blank-line.txt": "\n".join([*texts[:3], "", *texts[3:]]),
        "a-sentence-a-line.txt": "\n\n".join("\n".join(each) for each in SENTENCES[language]),
        "wrapped.txt": "\n\n".join(wrapped),
        "wrapped-and-indented.txt": "\n".join(wrap(text, language, "  ") for text in texts),
        "ruled.txt": "\n\n* * *\n\n".join(texts),
        "no-suffix": "\n\n".join(texts),
        "notes.md": "---\ntitle: Log\n---\n# Log\n\n![a boat](b.png)\n\n```\nprint(1)\n```\n\n"
        + f"[{texts[0][:2]}](x.html)**{texts[0][2:4]}**{texts[0][4:]}\n\n"
        + "\n\n## Next\n\n".join(f"> {text}" for text in texts[1:]),
        "plain.csv": table(rows),
        "UPPER.CSV": table(records(texts, ("ID", " Text ", "Score")), quoting=csv.QUOTE_ALL),
        "semicolons.csv": table(rows, delimiter=";"),
        "declared.csv": "sep=;\n" + table(rows, delimiter=";"),
        "titled.csv": table([["Our log, spring", "", ""], ["Saved", "Monday"], [], *rows]),
        "empty-rows.csv": table([*rows[:4], [], ["", "", ""], *rows[4:], ["", "", ""]]),
        "two-exports.csv": table([*rows[:5], rows[0], *rows[5:]]),
        "footer.csv": table([*rows, ["Total", "", 12]]),
        "other-names.csv": table([["Our log"], *records(texts, ("no", "entry", "mark"))]),
        "chinese-names.csv": table(records(texts, ("编号", "内容", "分数"))),
        "no-header.csv": table(rows[1:]),
        "titled-no-header.csv": table([["Our log"], *([*row[1:2], row[0]] for row in rows[1:])]),
        "one-column.csv": table([["text"], *([text] for text in texts)]),
        "one-column-unquoted.csv": "\n".join(["text", *texts]),
        "one-column-no-header.csv": table([text] for text in texts),
        "scraped.csv": table(records(["<br /><br />".join(each) for each in SENTENCES[language]])),
        "coloured.txt": "\n".join(f"\x1b[1;32m{text}\x1b[0m" for text in texts),
        "wrapped-cells.csv": table(records(wrapped)),
        "tabs.tsv": table(rows, delimiter="\t"),
        "tabs-unquoted.tsv": "\n".join("\t".join(map(str, row)) for row in rows),
        "from-a-spreadsheet.txt": table(rows, delimiter="\t"),
        "objects.jsonl": "\n\n".join(json.dumps(each, ensure_ascii=False) for each in objects),
        "strings.jsonl": "\n".join(map(json.dumps, texts)),
        "nested.jsonl": "\n".join(json.dumps({"post": each}) for each in objects),
        "array.jsonl": json.dumps(objects, indent=2),
    }


def assert_same(corpus, language):
    clean = read_corpus("\n\n".join(documents(language)))
    assert sorted(each.text for each in corpus.documents) == sorted(documents(language))
    assert (corpus.language, corpus.document_count, corpus.sentence_count) == (language, 12, 36)
    assert (corpus.fingerprint, corpus.documents) == (clean.fingerprint, clean.documents)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", shapes("en"))
def test_every_shape_gives_the_same_corpus(name, language, tmp_path):
    (tmp_path / name).write_bytes(shapes(language)[name].encode())
    assert_same(load_corpus(tmp_path / name), language)


@pytest.mark.parametrize("name", ["crlf.txt", "titled.csv", "objects.jsonl"])
@pytest.mark.parametrize(
    ("language", "codec", "found"),
    [
        *(
            (language, codec, codec[:6].rstrip("-"))
            for language in ("en", "zh")
            for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        ("zh", "gbk", "gbk"),
        ("en", "cp1252", "cp1252"),
    ],
)
def test_every_encoding_gives_the_same_corpus(language, codec, found, name):
    corpus = read_corpus(shapes(language)[name].encode(codec), name)
    assert_same(corpus, language)
    assert corpus.reading.encoding == found


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (TRADITIONAL, "big5"),
        (TRADITIONAL, "gbk"),
        (TRADITIONAL, "utf-16-le"),
        ("下雨了。", "big5"),
        ("I don’t know. It’s late.", "cp1252"),
        ("Meet me at the café", "cp1252"),
        ("Sie grüßen. Schöne Grüße!", "cp1252"),
    ],
)
def test_short_text_is_decoded_exactly(text, codec):
    found, reading = decode(text.encode(codec))
    assert (found, reading.encoding) == (text, codec.removesuffix("-le"))


@pytest.mark.parametrize(
    ("text", "codec"),
    [("下雨了。", "gbk"), ("我用Python写诗，很开心。", "gbk"), ("“Naïve”—said Zoë… £5", "cp1252")],
)
def test_text_too_short_to_tell_gets_a_doubt_that_the_option_settles(text, codec):
    assert "--encoding" in str(read_corpus(text.encode(codec)).reading.notes[0])
    told = read_corpus(text.encode(codec), encoding=codec)
    assert (told.documents.train[0].text, notes(told)) == (text, {"too_short"})


@pytest.mark.parametrize(
    "text",
    [
        "The mill (see p. 4) cost $5,000 – or “so” they said; it's 30 °C there, and 5 × 2 m wide.",
        "| Pages | `/train?x=1` | 6.1× | 12× |\n\nIt runs in about 1.5 s, as the café’s does.",
        "好评！！！😀😀\n差评～～～★★★\n" * 9,
    ],
)
def test_utf_8_that_is_full_of_symbols_is_still_utf_8(text):
    assert decode(text.encode()) == (text, Reading("utf-8"))


def test_the_projects_own_pages_are_utf_8():
    """Mostly ASCII, with tables and code: the text on which a detector most easily slips."""
    root = Path(__file__).parents[2]
    for page in (root / "README.md", *root.glob("docs/*.md")):
        assert decode(page.read_bytes())[1].encoding == "utf-8", page.name


def test_a_damaged_byte_is_never_passed_over():
    for language in ("en", "zh"):
        data = "\n".join(documents(language)).encode()
        try:
            assert "garbled" in notes(read_corpus(data[:500] + b"\xff" + data[500:]))
        except LabError as error:
            assert "--encoding" in str(error)


def test_pasted_tables_are_recognised():
    for name in ("tabs.tsv", "plain.csv", "objects.jsonl"):
        assert_same(read_corpus(shapes("en")[name]), "en")


def test_one_text_is_one_document_however_its_lines_break():
    for language, between in (("en", " "), ("zh", "")):
        sentences = [sentence for each in SENTENCES[language] for sentence in each]
        forms = [gap.join(sentences) for gap in (between, "\n", "\n\n")]
        corpora = [read_corpus(form) for form in (*forms, wrap(forms[0], language))]
        assert {(each.document_count, each.sentence_count) for each in corpora} == {(1, 36)}
        assert len({each.fingerprint for each in corpora}) == 1


def test_lines_without_full_stops_stay_sentences():
    lines = [f"the tide came in over the sand for the {n}th time" for n in range(4, 20)]
    assert read_corpus("\n".join(lines)).sentence_count == 16


@pytest.mark.parametrize("count", [16, 17, 23, 40, 300])
@pytest.mark.parametrize("seed", range(3))
def test_one_long_document_gives_a_split_and_no_false_negatives(count, seed):
    corpus = read_corpus(" ".join(f"This is step {n}." for n in range(count)), seed=seed)

    def steps(piece):
        return [int(piece.text[a:b].split()[-1][:-1]) for a, b in piece.boundaries.sentences]

    assert corpus.document_count == 1 and len(corpus.documents.held_out) >= 2
    assert sorted(step for piece in corpus.documents for step in steps(piece)) == list(range(count))
    for side in (corpus.documents.train, corpus.documents.held_out):
        for piece in side:
            others = [step for other in Unrelated(side, piece.related) for step in steps(other)]
            assert len(steps(piece)) >= 4
            assert min(abs(own - other) for own in steps(piece) for other in others) > 4


def test_with_several_long_documents_unrelated_means_another_document():
    text = "\n".join(" ".join(f"Book {b} says {n}." for n in range(60)) for b in range(4))
    train = read_corpus(text).documents.train
    for piece in train:
        assert (
            len({other.source for other in Unrelated(train, piece.related)} - {piece.source}) == 3
        )
        assert all(other.text[:6] != piece.text[:6] for other in Unrelated(train, piece.related))


def test_unrelated_is_a_sequence_with_a_gap():
    view = Unrelated("abcde", range(1, 3))
    assert (list(view), view[-1], view[1:], len(view)) == (["a", "d", "e"], "e", ["d", "e"], 3)


def notes(corpus):
    return {note.key.rpartition(".")[2] for note in corpus.reading.notes}


def test_a_repeat_is_never_on_both_sides():
    corpus = read_corpus("\n".join(documents("en") * 3))
    assert (corpus.document_count, len(corpus.documents), notes(corpus)) == (36, 12, {"repeats"})


def test_notes_say_what_was_left_out_or_looks_wrong():
    assert notes(read_corpus("The kettle boiled. We made tea.")) == {"too_short"}
    assert notes(read_corpus(shapes("en")["titled.csv"], "a.csv")) == {"title"}
    assert notes(read_corpus(shapes("en")["footer.csv"], "a.csv")) == {"no_text"}
    assert notes(read_corpus("\n".join(documents("en")).encode().decode("cp1252"))) == {"garbled"}


def test_what_was_understood_can_be_overruled():
    text = table(
        [["text", "title"], *([each, f"Day {n}"] for n, each in enumerate(documents("en")))]
    )
    reading = read_corpus(text, "a.csv").reading
    assert (reading.column, reading.columns, reading.layout) == ("text", ("text", "title"), "lines")
    for column in ("Title", "2"):
        assert read_corpus(text, "a.csv", column=column).documents.train[0].text == "Day 0"
    assert read_corpus(text, "a.csv", layout="whole").document_count == 1
    lines = shapes("en")["a-sentence-a-line.txt"]
    counts = [read_corpus(lines, layout=each).document_count for each in ("lines", "whole")]
    assert counts == [36, 1] and read_corpus(lines, language="zh").language == "zh"
    assert decode("Привет".encode("cp1251"), "cp1251")[0] == "Привет"


def test_a_folder_is_its_files(tmp_path):
    (tmp_path / "more").mkdir()
    for n, text in enumerate(documents("zh")):
        file = tmp_path / ("more" if n > 8 else "") / f"{n:02}.{'md' if n % 3 else 'txt'}"
        file.write_bytes(wrap(text, "zh").encode("gbk" if n % 2 else "utf-8"))
    for name, content in {".DS_Store": b"\0\0", "cover.png": b"\x89PNG", "new.txt": b""}.items():
        (tmp_path / name).write_bytes(content)
    corpus = load_corpus(tmp_path)
    assert_same(corpus, "zh")
    assert (corpus.reading.encoding, notes(corpus)) == (
        "utf-8, gbk",
        {"other_files", "in_file", "encoding"},
    )


def test_a_folder_with_nothing_to_read_says_why(tmp_path):
    with pytest.raises(LabError, match="holds no files"):
        load_corpus(tmp_path)
    (tmp_path / "paper.txt").write_bytes(b"%PDF-1.7")
    with pytest.raises(LabError, match=r"paper\.txt: This is a PDF"):
        load_corpus(tmp_path)


@pytest.mark.parametrize(
    ("data", "name", "options", "said"),
    [
        (b"%PDF-1.4\nstream", "a.txt", {}, "PDF"),
        (b"PK\x03\x04rest", "a.csv", {}, "Word, zip or old Excel"),
        (b"{\\rtf1 Hello}", "a.txt", {}, "Word"),
        (b"\x1f\x8b\x08", "a.txt", {}, "compressed"),
        (bytes(range(256)) * 9, "a.txt", {}, "binary"),
        (b"<!DOCTYPE html><p>Hello", "a.txt", {}, "web page"),
        (b"", "a.txt", {}, "empty"),
        (b"\xef\xbb\xbf \r\n", "a.csv", {}, "empty"),
        (b"12 34\n\n56", "a.txt", {}, "no words"),
        (
            "Привет, как дела у вас сегодня?".encode("koi8-r"),
            "a.txt",
            {"encoding": "utf-8"},
            "Line 1",
        ),
        ("下雨了。\n我们回家了。".encode()[:-1], "a.txt", {}, "Save it again as UTF-8"),
        ("下雨了。\n我们回家了。".encode()[:-1], "a.txt", {"encoding": "utf-8"}, "Line 2 is not"),
        ("下雨了。\n我们回家了。".encode("gbk")[:-1], "a.txt", {"encoding": "gbk"}, "Line 2 is"),
        (b"Hello.", "a.txt", {"encoding": "hex"}, "no encoding named"),
        (b"Hello.", "a.txt", {"layout": "columns"}, "paragraphs, lines, whole"),
        (b"id,text\n1,Owls hunt.\n2,Yes, they do.\n", "a.csv", {}, "Line 3 has 3 cells"),
        (b'id,text\n1,"Owls hunt.\n2,They do.\n', "a.csv", {}, "line 2 has a quote"),
        (b"id,label\n" + b"1,good\n2,bad\n" * 6, "a.csv", {}, "No column holds text"),
        (b"```\nprint(1)\n```\n", "a.txt", {}, "--kind plain"),
        (b"id,text\n", "a.csv", {}, "No column holds text"),
        (b"a,b\n1,2\n3,4\n", "a.csv", {}, "No column holds text"),
        (b"id,text\n1,Owls hunt.\n", "a.csv", {"column": "body"}, "id, text"),
        (b"id,text\n1,Owls hunt.\n", "a.csv", {"column": "id"}, "holds no words"),
        (b'{"text": "Owls hunt."}\n\n{"text": oops}\n', "a.jsonl", {}, "line 3"),
        (b'{"a":' * 100_000, "a.jsonl", {}, "line 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(data, name, options, said):
    with pytest.raises(LabError, match=said) as caught:
        read_corpus(data, name, **options)
    assert caught.value.message.text("zh") != str(caught.value)


def test_too_much_is_refused(tmp_path):
    for name, size in (("a.txt", MAX_BYTES // 2 + 1), ("b.txt", MAX_BYTES // 2), ("c", 1 << 31)):
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    for attempt in (
        lambda: read_bytes(tmp_path / "c"),
        lambda: load_corpus(tmp_path),
        lambda: read_corpus("字" * (MAX_BYTES // 2)),
    ):
        with pytest.raises(LabError, match="20 MB"):
            attempt()


def test_reading_a_text_file(tmp_path):
    (tmp_path / "a").write_bytes("下雨了。\r\n我们回家了。".encode("utf-16"))
    assert decode(read_bytes(tmp_path / "a"))[0] == "下雨了。\n我们回家了。"
    for path, said in ((tmp_path, "cannot be read"), (tmp_path / "b", "no file")):
        with pytest.raises(LabError, match=said):
            read_bytes(path)


def test_the_command(tmp_path, capsys):
    file = tmp_path / "log.csv"
    file.write_bytes(shapes("zh")["titled.csv"].encode("gbk"))
    main(["corpus", str(file), "--json"])
    printed = capsys.readouterr()
    assert json.loads(printed.out) == {
        "language": "zh",
        "documents": 12,
        "sentences": 36,
        "characters": sum(map(len, documents("zh"))),
        "encoding": "gbk",
    }
    assert "above the table: 2" in printed.err
    main(["corpus", str(file)])
    shown = " ".join(capsys.readouterr().out.split())
    assert "Text column text Columns not used id, score" in shown
    assert "1. 第0条小船一早就离开了港口，再也没有回头。 ¦" in shown and "3. 第2条" in shown
    with pytest.raises(SystemExit, match="2"):
        main(["corpus", str(file), "--column", "words"])
    assert "id, text, score" in capsys.readouterr().err


def test_commands_that_take_a_short_file_print_the_doubt(tmp_path, capsys):
    (file := tmp_path / "short").write_bytes("下雨了。我们回家了。".encode("gbk"))
    for told in ([], ["--encoding", "gbk"]):
        main(["corrupt", "bert", "--file", str(file), "--json", *told])
        assert ("too little text to be sure" in capsys.readouterr().err) == (not told)
        with pytest.raises(SystemExit, match="2"):  # it is no JSON, so no judge is needed
            main(["predict", "mlm", "--jsonl", str(file), *told])
        assert ("too little text to be sure" in capsys.readouterr().err) == (not told)


@pytest.mark.parametrize(
    "line", ["“Boat {} left,” he said. It’s gone.", "Boat {}’s gone. It sank."]
)
@pytest.mark.parametrize("codec", ["gbk", "mac-roman"])
def test_curly_quotes_in_a_local_encoding_are_right_or_in_doubt(line, codec):
    text = "\n".join(map(line.format, range(30)))
    corpus = read_corpus(text.encode(codec))
    assert corpus.fingerprint == read_corpus(text).fingerprint or "garbled" in notes(corpus)
