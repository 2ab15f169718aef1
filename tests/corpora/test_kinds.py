"""Files of the kinds that courses use. The samples are our own, in those files' formats."""

import csv
import io
import json
import textwrap
import zipfile
from pathlib import Path

import openpyxl
import pytest

from ptm_core.corpora import load_corpus, read_corpus, read_labelled
from ptm_core.errors import LabError

FILES = Path(__file__).with_name("files")
ANIMALS = ["owl", "fox", "hen", "cat", "dog", "elk", "bee", "ant", "cow", "pig", "rat", "bat"]
NAMES = [
    "小猫",
    "小狗",
    "小鸟",
    "小鱼",
    "小马",
    "小羊",
    "小牛",
    "小鹿",
    "小熊",
    "小兔",
    "小鸭",
    "小鸡",
]
SUFFIXES = [".txt", ".md", ".csv", ".tsv", ".jsonl", ".dat", ""]


def texts(corpus):
    return [each.text for each in sorted(corpus.documents, key=lambda each: each.source)]


def said(result):
    """Each note's name, and its count if it has one."""
    return {n.key.rpartition(".")[2]: n.values.get("count") for n in result.reading.notes}


def rows(task):
    return sorted((each.text, each.second, each.label) for each in task.examples)


def labelled(name):
    return read_labelled((FILES / name).read_bytes(), name)


def lines(table, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in table)


def written(table, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(table)
    return file.getvalue()


@pytest.mark.parametrize("file", sorted(FILES.iterdir()), ids=lambda file: file.name)
def test_a_file_is_judged_by_its_content(file):
    own = load_corpus(file)
    for suffix in SUFFIXES:
        renamed = read_corpus(file.read_bytes().replace(b"\n", b"\r\n"), f"a{suffix}")
        assert (renamed.fingerprint, renamed.reading) == (own.fingerprint, own.reading)


@pytest.mark.parametrize("separator", ["\t", ","])
def test_two_stray_quotes_merge_no_rows(separator):
    text = (FILES / "two_quotes.tsv").read_text(encoding="utf-8").replace("\t", separator)
    task = read_labelled(text)
    assert len(task.examples) == read_corpus(text).document_count == 16
    assert ('"The hen was sad today', "", "neg") in rows(task)
    assert said(task) == {"bare_quotes": 2}


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_quotes_that_a_spreadsheet_wrote_still_enclose_cells(separator):
    cells = [f'The {a} said "no", twice.\nThen it left; we did too.' for a in ANIMALS]
    table = [("text", "label"), *((cell, n % 2) for n, cell in enumerate(cells))]
    corpus = read_corpus(written(table, delimiter=separator))
    assert (texts(corpus), said(corpus)) == ([cell.replace("\n", " ") for cell in cells], {})


@pytest.mark.parametrize(
    ("first", "second"),
    [('"The {} ran , " he said .', 'He said the {} " ran . "'), ('"The {} ran.', 'A {} ran off."')],
)
def test_paraphrases_keep_their_quotes(first, second):
    pairs = [(first.format(a), second.format(a), str(n % 2)) for n, a in enumerate(ANIMALS)]
    header = ("\ufeffQuality", "#1 ID", "#2 ID", "#1 String", "#2 String")
    table = [header, *((y, 700 + n, 900 + n, a, b) for n, (a, b, y) in enumerate(pairs))]
    assert rows(read_labelled(lines(table).encode(), "msr_paraphrase_train.txt")) == sorted(pairs)


def test_labels_after_a_tab_are_not_prose():
    corpus = load_corpus(FILES / "tab_labels.txt")
    assert texts(corpus)[:2] == ["小猫今天上涨了", "小猫今天下跌了"] and corpus.document_count == 12
    assert "headerless" in said(corpus) and labelled("tab_labels.txt").labels == ("0", "1")
    assert "了 0" in texts(load_corpus(FILES / "tab_labels.txt", kind="plain"))[0]


NEWS = [f'{name}今天获胜了,观众说"太好了"。比赛在下午结束。' for name in NAMES]
REVIEWS = [f"the {a} is a warm , funny film , and never dull ." for a in ANIMALS]


@pytest.mark.parametrize(
    ("cells", "form", "classes"),
    [
        (NEWS, "{label}\t{text}", ("体育", "财经")),
        (NEWS, "{text}\t{label}", ("文章", "评论")),
        (NEWS, "65524{n}_!_10{parity}_!_{text}_!_关键词", ("100", "101")),
        (NEWS, "{text} {label}", ("0", "1")),
        (NEWS, "{text}，{label}", ("好评", "差评")),
        (REVIEWS, "{label} {text}", ("0", "1")),
        (REVIEWS, "{label} {text}", ("HUM:ind", "LOC:city")),
        (REVIEWS, "__label__{label} {text}", ("bad", "good")),
        (REVIEWS, "{text}|{label}", ("-1", "1")),
        (REVIEWS, '{label},"{text}"', ("comment", "story")),
        (REVIEWS, "gj0{third}\t{label}\t{star}\t{text}", ("0", "1")),
    ],
)
def test_labels_without_a_header(cells, form, classes):
    def line(n):
        extras = {"parity": n % 2, "third": n % 3, "star": ["", "*", "", "??"][n % 4]}
        return form.format(n=n, text=cells[n], label=classes[n % 2], **extras)

    text = "\n".join(map(line, range(12)))
    assert texts(read_corpus(text.encode(), "train.txt")) == cells
    expected = sorted((cell, "", classes[n % 2]) for n, cell in enumerate(cells))
    assert rows(read_labelled(text.encode(), "train.txt")) == expected


def test_rows_sorted_by_class_are_a_table():
    table = [(f"第{n}家店还不错", "好评" if n < 300 else "差评") for n in range(400)]
    assert texts(read_corpus(lines(table, ","))) == [text for text, _ in table]


@pytest.mark.parametrize(
    "form",
    [
        "\tThe {a} woke at dawn. It ate.",
        "However, the {a} woke. It ate.",
        "At {n}, the {a} woke; it ate. Then it slept.",
        "{name}看月光,疑是地上霜。举头望明月。",
        "If x<y and a<b then c>d, said the {a} of R&D. It costs $5, or <unk>.",
    ],
)
def test_prose_is_no_table_and_no_markup(form):
    prose = [form.format(n=n, a=a, name=NAMES[n]) for n, a in enumerate(ANIMALS)]
    corpus = read_corpus("\n".join(prose))
    assert (texts(corpus), said(corpus)) == ([line.strip() for line in prose], {})


def test_keywords_make_no_pair():
    task = labelled("keywords_pair.jsonl")
    assert (task.shape, len(task.examples), said(task)) == ("sentence", 24, {"single": None})


def test_a_guess_about_columns_drops_no_row():
    pairs = [
        (f"{name}在哪里", f"哪里有{name}" * (n > 0), str(n % 2)) for n, name in enumerate(NAMES)
    ]
    records = [dict(zip(("sentence1", "sentence2", "label"), row, strict=True)) for row in pairs]
    task = read_labelled("\n".join(map(json.dumps, records)))
    assert (rows(task), said(task)) == (sorted(pairs), {"no_second": 1})


@pytest.mark.parametrize(
    ("header", "shape", "doubts"),
    [
        (("premise", "hypothesis", "gold_label"), "pair", {}),
        (("question", "sentence", "label"), "pair", {}),
        (("text_a", "text_b", "label"), "pair", {}),
        ((), "pair", {"pair": None}),
        (("title", "content", "label"), "sentence", {"single": None}),
    ],
)
def test_two_texts_are_a_pair_by_name_or_with_a_doubt(header, shape, doubts):
    table = [(f"Did the {a} run", f"The {a} ran off", n % 2) for n, a in enumerate(ANIMALS)]
    task = read_labelled(lines([header, *table]))
    assert (task.shape, len(task.examples), said(task)) == (shape, 12, doubts)
    assert not said(read_labelled(lines([header, *table]), second_column=""))


def test_only_an_empty_label_is_missing():
    task = labelled("labels_plus_minus.csv")
    assert (task.labels, len(task.examples), said(task)) == (("+", "-"), 24, {})
    classes = ["NA", "null", "None", "-", "?", "C", "C++", "C#", ""]
    task = read_labelled(lines((f"Row number {n}", classes[n % 9]) for n in range(27)))
    assert (set(task.labels), said(task)) == (set(classes[:-1]), {"incomplete": 3})


def test_near_labels_are_one_class_and_that_is_said():
    task = labelled("labels_near.csv")
    assert (task.labels, len(task.examples)) == (("bad", "good"), 26)
    assert "bad. → bad, ｂａｄ → bad" in str(task.reading.notes[0])


def test_a_slip_in_a_label_and_a_contradiction_are_said():
    table = [(f"The {a} ran", ["good", "bad"][n % 2]) for n, a in enumerate(ANIMALS)]
    task = read_labelled(lines([*table, ("A yak ran", "godo"), ("The owl ran", "bad"), table[1]]))
    assert said(task) == {"rare": None, "conflicts": 1, "repeats": 1}


def test_html_in_a_cell_is_plain_text():
    plain = [f"The {a} & the yak didn't sleep." for a in ANIMALS]
    assert texts(load_corpus(FILES / "html_in_cell.csv")) == plain
    assert [row[0] for row in rows(labelled("html_in_cell.csv"))] == sorted(plain)


@pytest.mark.parametrize(
    ("cell", "plain"),
    [
        ("It was fine.<br /><br />Go and see it.", "It was fine. Go and see it."),
        ('&lt;A HREF="http://x.example/?a=1"&gt;OWL.N&lt;/A&gt; rose', "OWL.N rose"),
        ("The firm #39;s boss said quot;no quot; to #36;5", 'The firm\'s boss said "no " to$5'),
        ("A dwindling\\band paid \\$5", "A dwindling band paid $5"),
        ("Good food.\\n\\nBad parking.", "Good food. Bad parking."),
        ("See C:\\new\\table", "See C:\\new\\table"),
        ("<style>p {color: red}</style><span class='a'>Hi</span>&nbsp;you", "Hi you"),
        ("I <3 List<String> &c; a<b and c>d", "I <3 List<String> &c; a<b and c>d"),
        ("好吃&hellip;<img src=x.png>真的", "好吃…真的"),
    ],
)
def test_scraped_cells(cell, plain):
    corpus = read_corpus(written([("text", "label"), (cell, 1)]))
    assert texts(corpus) == [plain] and bool({"html", "escapes"} & {*said(corpus)}) == (
        cell != plain
    )


def test_news_with_a_title_and_no_header():
    body = "Reuters - The {} market fell again on Monday, as traders in the north sold their stock."
    table = [(n % 4 + 1, f"{a} falls (Reuters)", body.format(a)) for n, a in enumerate(ANIMALS)]
    task = read_labelled(written(table, quoting=csv.QUOTE_ALL))
    assert rows(task) == sorted((text, "", str(label)) for label, _, text in table)


def test_wikiextractor():
    corpus = load_corpus(FILES / "wiki_doc_tags.txt")
    article = "The {0} is an animal. It lives here. The {0} eats by day. It sleeps by night."
    assert texts(corpus) == [article.format(a) for a in ANIMALS[:6]]
    assert said(corpus) == {"headings": 6}
    article = '<doc id="1" url="u" title="{0}">\n{0}\n\n{0}是&lt;a href="x"&gt;动物&lt;/a&gt;。\n历史.\n它很老。\n</doc>\n'  # noqa: E501
    corpus = read_corpus("".join(map(article.format, NAMES)), "wiki_00")
    assert texts(corpus) == [f"{name}是动物。它很老。" for name in NAMES]


def test_wikitext():
    corpus = load_corpus(FILES / "wikitext_style.txt")
    article = "The {0} is 1.5 metres long. It is well-known. The {0} eats. It drinks water."
    assert texts(corpus) == [article.format(a) for a in ANIMALS[:6]]
    assert (corpus.sentence_count, said(corpus)) == (24, {"headings": 12, "unknown": 6})
    rows = (FILES / "wikitext_style.txt").read_text(encoding="utf-8").splitlines(keepends=True)
    assert texts(read_corpus("\n".join(json.dumps({"text": row}) for row in rows))) == texts(corpus)


def test_gutenberg():
    corpus = load_corpus(FILES / "gutenberg_style.txt")
    assert texts(corpus) == [f"The {a} woke. It ate." for a in ANIMALS]
    assert list(said(corpus)) == ["licence"]


def test_a_wrapped_book_with_chapters():
    story = "The {} went down to the river, and it was {} cold there. Nobody saw it come back home."
    parts = [
        "Title: Owls\nAuthor: Nobody",
        "*** START OF THIS PROJECT GUTENBERG EBOOK OWLS, AND OTHER\nBIRDS ***",
        "Produced by volunteers",
        "CONTENTS\n\n CHAPTER I. Dawn\n CHAPTER II. Dusk",
        "CHAPTER I.\nDawn\n\n[Illustration: An owl]",
        *(textwrap.fill(story.format(a, "_very_"), 70) for a in ANIMALS),
        "THE END\n\nEnd of Project Gutenberg's Owls, by Nobody",
        "*** END OF THIS PROJECT GUTENBERG EBOOK OWLS ***\n\nPlease donate.",
    ]
    corpus = read_corpus("\n\n".join(parts).replace("\n", "\r\n").encode("utf-8-sig"))
    assert texts(corpus) == [story.format(a, "very") for a in ANIMALS]


def test_study_notes_are_prose_only():
    corpus = load_corpus(FILES / "formula.md")
    prose = [
        "The loss is a sum over masked places. It is small.",
        "We train for a day. Then we stop.",
    ]
    assert texts(corpus) == prose
    assert {"headings": 1, "formulas": 1, "directives": 1}.items() <= said(corpus).items()
    corpus = load_corpus(FILES / "markdown_as.txt")
    assert texts(corpus) == ["这是第一段。它很短。", "这是第二段。它也很短。"]


@pytest.mark.parametrize(
    ("source", "prose"),
    [
        ("$$\na\n\n- b\n=\n$$", ""),
        ("\\[\nx^2\n\\]\n\n\\begin{align*}\na &= b\n\\end{align*}", ""),
        ("| 内容 | 说明 |\n|---|---|\n| 甲 | 乙 |", ""),
        ("```python\n# a comment\n\nprint(1)\n```\n\n    x = f(1)", ""),
        ("@[TOC](目录)\n\n:::tip\n:::\n\n![[a.png]]", ""),
        (
            "<!-- later -->\n\n<div align=center><img src=a></div>",
            "",
        ),
        ("Take $n$ steps of $\\eta$ for $5-$6[^1].\n\n[^1]: 1", "Take n steps of for $5-$6."),
        ("这是**“重点”**和==要点==，见[文档](a.md)。", "这是“重点”和要点，见文档。"),
        ("Write `<b>` or `a**2 + b**2`.", "Write <b> or a**2 + b**2."),
        ("1. Boil it.\n2. Add tea.\n   - [x] Stir.", "Boil it. Add tea. Stir."),
        ("    这一段只是缩进了。", "这一段只是缩进了。"),
        ('    He woke. "Is it day?"', 'He woke. "Is it day?"'),
        ("这一段的下面紧挨着一条分隔线。\n---", "这一段的下面紧挨着一条分隔线。"),
        ("##没有空格的标题\n\n#话题#很热。", "#话题#很热。"),
        ("So 2*3*4 is *quite* large.", "So 2*3*4 is quite large."),
    ],
)
def test_what_markdown_editors_write(source, prose):
    corpus = read_corpus(f"# Notes\n\nIt begins. Yes.\n\n{source}\n\n## More\n\nIt ends. Yes.")
    assert texts(corpus) == [each for each in ("It begins. Yes.", prose, "It ends. Yes.") if each]


@pytest.mark.parametrize(
    "line",
    [
        "是-{{zh-cn:{a}}}-。",
        "The {a} ran.<|endoftext|>",
        "(3 (2 The) (4 {a}))",
        "The {{{{cite|{a}}}}} ran.",
        "1\n00:01,000 --> 00:02,000\nHi {a}.\n",
    ],
)
def test_markup_that_is_not_known_is_a_doubt(line):
    assert "markup" in said(read_corpus("\n".join(line.format(a=a) for a in ANIMALS)))


def test_nested_json():
    passages = [f"The {a} woke. It ate." for a in ANIMALS]
    data = [{"title": "Day", "paragraphs": [{"context": each, "id": 1}]} for each in passages]
    assert texts(read_corpus(json.dumps({"version": 1, "data": data}))) == passages


@pytest.mark.parametrize("mark", "\x0b\x0c\x1c\x1e\x85\u2028\u2029")
def test_only_real_line_ends_part_lines(mark):
    prose = [f"The {a} woke.{mark}It ate{mark}well." for a in ANIMALS]
    records = [json.dumps({"text": each}, ensure_ascii=False) for each in prose]
    for text in (prose, records, [f"{each}\t{n % 2}" for n, each in enumerate(prose)]):
        assert texts(read_corpus("\n".join(text))) == [each.replace(mark, " ") for each in prose]


def test_a_folder_reads_every_file_that_would_be_read_alone(tmp_path):
    names = ["wiki_00", "wiki.train.tokens", "news.json", "notes.markdown"]
    samples = ["wiki_doc_tags.txt", "wikitext_style.txt", "keywords_pair.jsonl", "formula.md"]
    for name, sample in zip(names, samples, strict=True):
        (tmp_path / name).write_bytes((FILES / sample).read_bytes())
    (tmp_path / "paper.txt").write_bytes(b"%PDF-1.7")
    corpus = load_corpus(tmp_path)
    assert (corpus.document_count, said(corpus)["other_files"]) == (6 + 6 + 24 + 1, 1)
    assert "paper.txt: This is a PDF" in " ".join(map(str, corpus.reading.notes))


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for table in sheets:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_workbook_gives_what_its_csv_gives():
    table = [("编号", "评论", "标签"), *((n, text, n % 2) for n, text in enumerate(NEWS))]
    data = workbook([["说明"]], [["第一组"], [], *table, [12, "没有标签。", None]])
    task = read_labelled(data, "作业.xlsx")
    assert task == read_labelled(written(table))
    assert said(task) == {"sheets": 1, "title": 1, "incomplete": 1}
    assert texts(read_corpus(data, "renamed.csv")) == [*NEWS, "没有标签。"]


def test_a_workbook_that_cannot_be_read_says_why():
    data, swollen = workbook([["text"], ["Owls hunt."]]), io.BytesIO()
    with zipfile.ZipFile(swollen, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("xl/workbook.xml", b" " * (70 << 20))
    for bad, cause in (
        (data[:-40], "damaged"),
        (swollen.getvalue(), "20 MB"),
        (workbook(), "No col"),
    ):
        with pytest.raises(LabError, match=cause):
            read_labelled(bad, "a.xlsx")


def book(body):
    return f"*** START OF THE PROJECT GUTENBERG EBOOK A ***\n\n{body}\n\n*** END OF THE PROJECT GUTENBERG EBOOK A ***"  # noqa: E501


def test_a_chapter_is_not_left_out_with_its_heading():
    prose = [f"{name}醒了。它买了一张CD" for name in NAMES]
    corpus = read_corpus(book("\n\n".join(f"第一回\u3000天亮了\n{each}" for each in prose)))
    assert (texts(corpus), said(corpus)["headings"]) == (prose, 12)
    prose = [
        f"Produced by long labour, the {a} stood by the wall.\nIt ate. It slept." for a in ANIMALS
    ]
    corpus = read_corpus(book("\n\n".join(f"CHAPTER I.\n{each}" for each in prose)))
    assert texts(corpus) == [each.replace("\n", " ") for each in prose]


def test_a_script_that_is_only_mentioned_swallows_nothing():
    prose = [f"The {a} woke. It ate." for a in ANIMALS]
    assert texts(read_corpus("\n".join(["A <script> runs. Yes.", *prose])))[1:] == prose


def test_headlines_of_one_length_are_not_wrapped_lines():
    endings = ["上涨3.5%", "谁来买单？难说", "今日正式开业"]
    titles = [f"{name}集团公布年度报告 {endings[n % 3]}" for n, name in enumerate(NAMES)]
    assert texts(read_corpus("\n".join(titles), layout="lines")) == titles
    assert "\n".join(texts(read_corpus("\n".join(titles)))).count("\n") >= 11


def test_wikiextractors_two_forms_read_alike():
    bodies = [f"The {a} woke.\nEarly life.\nParis was home.\nHistory.\nIt ate." for a in ANIMALS]
    pages = [
        {"id": "1", "url": "?curid=1", "title": title, "text": f"{title}\n\n{body}"}
        for title, body in zip([*ANIMALS, "Redirect"], [*bodies, ""], strict=True)
    ]
    plain = "".join('<doc id="1" title="{title}">\n{text}\n</doc>\n'.format(**p) for p in pages)
    for corpus in map(read_corpus, (plain, "\n".join(map(json.dumps, pages)))):
        assert texts(corpus) == [f"The {a} woke. Paris was home. It ate." for a in ANIMALS]
        assert said(corpus) == {"headings": 37, "no_words": 1}


def test_json_that_is_one_object():
    columns = {"text": REVIEWS, "label": [n % 2 for n in range(12)]}
    records = [{"text": text, "label": n % 2} for n, text in enumerate(REVIEWS)]
    for whole, notes in (
        (columns, {}),
        ({name: dict(enumerate(cells)) for name, cells in columns.items()}, {}),
        ({"test": records[:3], "train": records}, {"lists": 1}),
    ):
        task = read_labelled(json.dumps(whole))
        assert (task, said(task)) == (read_labelled(json.dumps(records)), notes)


def test_a_table_is_the_same_however_it_was_copied():
    table = [
        ("text", "label"),
        *((f'The {a} said "no", twice.', n % 2) for n, a in enumerate(ANIMALS)),
    ]
    escaped = written(table, quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\")
    head, *body = (f"| {text} | {label} |" for text, label in table)
    for copy in (
        f"```tsv\n{lines(table[1:])}```\n",
        "```json\n" + json.dumps([{"text": a, "label": b} for a, b in table[1:]]) + "\n```",
        "\n".join([head, "|:---|---|", *body]),
        escaped,
        escaped.replace('","', '"\t"'),
        workbook([[line] for line in written(table).splitlines()]),
    ):
        task = read_labelled(copy)
        assert (task, said(task)) == (read_labelled(written(table)), {})


def test_prose_that_is_refused_as_a_table_is_told_the_way_out():
    diary = "\n".join(f"Monday, the {a} woke{', late' * (a == 'fox')}." for a in ANIMALS)
    with pytest.raises(LabError, match="--kind plain"):
        read_corpus(diary.replace("Monday", "Friday", 6))
