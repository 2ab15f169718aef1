"""The prose in HTML, Markdown, Wikipedia extracts and Project Gutenberg's books.

Each function adds what it leaves out to `left_out`, under the name of the note that will say so.
"""

import re
from collections import Counter
from html.parser import HTMLParser
from typing import Any

from pyromark import Options, events

from ptm_core.corpora.prose import documents_of, tidy
from ptm_core.text.characters import HAN

_BLOCKS = "p|br|hr|div|li|[ou]l|h[1-6]|table|t[rdh]|tbody|blockquote|pre|details|summary|center"
_INLINE = "[abiu]|em|strong|span|font|img|su[bp]|small|big|code|mark|script|(?:template)?styles?"
_TAG = rf"(?i:</?(?:{_BLOCKS}|{_INLINE})(?:\s+[\w:-]+\s*=[^<>]{{0,2000}})?\s*/?>|<!--[^<>]*-->)"
_HTML = re.compile(rf"{_TAG}|&#?\w{{2,8}};")
_NOT_HTML = re.compile(rf"(?!{_TAG})<|&(?!#?\w{{2,8}};)")  # as in x<y, <unk> or R&D
_BROKEN_ENTITY = re.compile(r"(?<!&)[ \\]?(#\d{2,4};)|(?<=\s)(quot;|amp;)")  # as in AG News
_WRITTEN_BREAK = re.compile(r"(?:\\n)+(?![a-z])|(?<=[a-zA-Z.,])\\+(?=[a-zA-Z])")
_MISSING = frozenset(("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", r"\N"))
_PATH_OR_TEX = re.compile(r":\\|\\\w+[{_^]|\$\\|\\[(\[]")

_MARKDOWN = (
    r"(?m)^(#{1,6} \S|```|\$\$|\[toc\]|\|? ?:?---+:? ?\|)|\]\([^\s()]*[./#]|\*\*\w.{0,99}\*\*"
)
_EXTENSIONS = ("TABLES", "MATH", "FOOTNOTES", "STRIKETHROUGH", "TASKLISTS", "GFM", "WIKILINKS")
_OPTIONS = Options(sum(Options[f"ENABLE_{name}"] for name in _EXTENSIONS))
_NOT_PROSE = {"Heading": "headings", "CodeBlock": "code", "Table": "tables", "Image": "images"}
_NOT_PROSE |= {"FootnoteDefinition": "footnotes"}
# Prose that was only indented, or has a rule right below it:
_PROSE = {"CodeBlock": r'[^{}=#]*([.!?]"?|[。！？”])\s*', "Heading": r"(?s).{40,}\.|.{10,}。"}
# What editors add to Markdown, and the parser does not know:
_FORMULA = r"(?ms)^ *(\$\$[^$]+\$\$|\\\[.{1,999}?\\\] *$|\\begin(\{\w+\*?\}).{1,999}?\\end\2)"
_DIRECTIVE = r"(?mi)\A---\n[\w-]+:(?s:.{0,5000}?)\n---$|^(@?\[+_?toc_?\]|:::|!!! |\{%).*"
_EMPHASIS = r"(\*\*|==)(?<![!-~]..)(?=[“《（「\w])(.{1,200}?)\1"

_ARTICLE = re.compile(r"^<doc (?:id|url|title)=.*>\n|^</doc>", re.MULTILINE)
_SECTION = re.compile(  # WikiExtractor gives a heading a full stop: "Early life."
    rf"(?m)^(?:Section::::.*|[A-Z]\w+\.|[{HAN}]{{1,12}}\.|(?!(?:The|An?|It|S?[Hh]e|They|This) )"
    r"[A-Z]\w+(?: (?!is\b|was\b|are\b|were\b)[\w-]+){1,3}\.(?=\n+[^<\n]))$"
)
_WIKI_HEADING = re.compile(r"^ ?(?:= ?){1,6}(?=.*\w)[^=;\n]{1,200}(?:= ?){1,6}$", re.MULTILINE)
_TOKEN_GAP = re.compile(r" @(\S)@ | (?=[,.;:!?%)\]]|'s\b|'t\b)|(?<=[(\[$]) ")
_BOOK_START = re.compile(r"^\*{3} ?START OF TH\w+ PROJECT GUTENBERG[^*]{0,300}\*{3}", re.M | re.I)
_BOOK_END = re.compile(r"^(?:\*{3} ?)?END OF (?:TH\w+ )?PROJECT GUTENBERG", re.M | re.I)
_CHAPTER = r"(?:CHAPTER|Chapter|BOOK|PART) [IVXLC\d]+(?:[.:](?: *[^\s][^\n]{0,75})?)?"
_BOOK_HEADING = re.compile(
    r"\A\s*(?:(?:Produced|E-?text prepared) by (?:[A-Z].*|.{0,30})|\[Illustration.*"
    rf"|[^a-z{HAN}]*[A-Z]|(?:{_CHAPTER}(?:\n\s*|\Z))+[^\n]{{0,80}})\s*\Z"  # a whole paragraph,
    rf"|\A\s*(?i:contents)$|^ *(?:{_CHAPTER}|第\w{{1,5}}[章回]\s[^\n。]*)$",  # or a line of one
    re.MULTILINE | re.DOTALL,
)


def _parsed(html: str) -> str:
    """The text, with a line break for each tag that parts lines, and no scripts or styles."""
    parts: list[str] = []
    parser: Any = HTMLParser()  # a <script> that is never closed is only being talked about
    parser.CDATA_CONTENT_ELEMENTS = [t for t in ("script", "style") if f"</{t}" in html.lower()]
    parser.handle_data = lambda data: parts.append("" if parser.cdata_elem else data)
    parser.handle_endtag = lambda tag, *_: parts.append("\n" if re.fullmatch(_BLOCKS, tag) else "")
    parser.handle_starttag = parser.handle_endtag
    parser.feed(_NOT_HTML.sub(lambda sign: f"&#{ord(sign[0])};", html))
    parser.close()
    return "".join(parts)


def _without_html(text: str, left_out: Counter[str]) -> str:
    """Tags removed and entities read, even if they were escaped twice. `x<y` and `<unk>` stay."""
    if ";" in text or "<" in text:
        text = _BROKEN_ENTITY.sub(r"&\1\2", text) if re.search(r"#3\d;|quot;", text) else text
        left_out["html"] += len(_HTML.findall(text))
        for _ in range(2):
            text = _parsed(text) if _HTML.search(text) else text
    return text


def cell_text(cell: str, left_out: Counter[str]) -> str:
    """A cell as one document, without HTML, or backslashes that stand for line breaks."""
    if "\\" in cell and not _PATH_OR_TEX.search(cell):
        cell, count = _WRITTEN_BREAK.subn(" ", re.sub(r'\\(?=[$"])', "", cell))
        left_out["escapes"] += count
    cell = "" if cell in _MISSING else _without_html(cell.replace("_x000D_", ""), left_out)
    return "".join(documents_of(cell, "whole")[0]) if "\n" in cell else tidy(cell)


def prose_of(text: str, name: str, kind: str | None, left_out: Counter[str]) -> tuple[str, str]:
    """The text without markup, and its kind. In a file named .md, lists are sign enough."""
    head = "" if kind else text[:100_000]
    if _BOOK_START.search(head) or _BOOK_END.search(head):
        return _book(text, left_out), "book"
    if _ARTICLE.search(head) or len(_WIKI_HEADING.findall(head)) > 1:
        return _articles(text, left_out), "articles"
    named = name.lower().endswith((".md", ".markdown")) and re.search(r"[*_`>$#]|- |1\. ", head)
    if kind == "markdown" or named or 200 * len(re.findall(_MARKDOWN, head)) > head.count("\n"):
        return _without_markdown(text, left_out), "markdown"
    return text if kind else _without_html(text, left_out), "plain"


def _without_markdown(source: str, left_out: Counter[str]) -> str:
    """Paragraphs and lists alone, with a blank line after each."""
    source, left_out["directives"] = re.subn(_DIRECTIVE, "", source)
    source = re.sub(rf"(?m)^(#+)(?=[{HAN}][^#\n]*$)", r"\1 ", source)  # ##标题, but not #话题#
    source = re.sub(r"\*(?<=[\da-zA-Z)]\*)(?=[\da-zA-Z(])", r"\*", source)  # 2*3*4 is no emphasis
    parts, opened = list[str](), list[int]()  # where in `parts` each thing not prose began
    for event in events(re.sub(_FORMULA, "$$x$$", source), options=_OPTIONS):
        kind, value = (event, "") if isinstance(event, str) else next(iter(event.items()))
        name: Any = next(iter(value)) if isinstance(value, dict) else value
        if kind == "DisplayMath" or (kind == "InlineMath" and re.search(r"[\\_^{]", name)):
            left_out["formulas"] += 1
        elif kind == "InlineMath":  # "$x$" reads as a word; "$5-$6" is no formula
            parts.append(f"${name}$" if name[0].isdigit() else name)
        elif kind in ("Text", "Code", "Html", "InlineHtml"):
            parts.append(name.replace("<", "\0") if kind == "Code" else name)
        elif kind == "Start" and name in _NOT_PROSE:
            opened.append(len(parts))
        elif kind == "End" and name in _NOT_PROSE:
            inner = "".join(parts[opened[-1] :])
            del parts[opened.pop() :]
            if name in _PROSE and re.fullmatch(_PROSE[name], inner):
                parts += [inner, "\n\n"]
            else:
                left_out[_NOT_PROSE[name]] += 1
        elif kind.endswith("Break") or (kind == "Start" and name == "List"):
            parts.append("\n")
        elif kind == "End" and name in ("Item", "Paragraph", "List", "HtmlBlock"):
            parts.append("\n" if name == "Item" else "\n\n")
    return _without_html(re.sub(_EMPHASIS, r"\2", "".join(parts)), left_out).replace("\0", "<")


def _articles(text: str, left_out: Counter[str]) -> str:
    """WikiExtractor's output or WikiText, with blank lines between articles and nowhere else."""
    if _ARTICLE.search(text):
        text, titles = re.subn(r'(?m)^(<doc .*title="(.*)">\n)\s*\2$', r"\1", text)
        text, sections = _SECTION.subn("", text)
        left_out.update(headings=titles + sections, no_words=len(re.findall(r'">\s*</doc>', text)))
    else:
        left_out.update(headings=len(_WIKI_HEADING.findall(text)), unknown=text.count("<unk>"))
        text = _WIKI_HEADING.sub(lambda found: "</doc>" * (found[0].count("=") == 2), text)
        text = _TOKEN_GAP.sub(r"\1", re.sub(" ?<unk>", "", text))
    articles = (_without_html(article, left_out) for article in _ARTICLE.split(text))
    return "\n\n".join(re.sub(r"\n\s+", "\n", article) for article in articles)


def _book(text: str, left_out: Counter[str]) -> str:
    """What lies between Project Gutenberg's marks, without headings or the _ of italics."""
    books = _BOOK_START.split(text)
    book = "\n\n".join(_BOOK_END.split(each)[0] for each in books[len(books) > 1 :])
    paragraphs = re.split(r"\n\s*\n", re.sub(r"(?<!\w)_|_(?![^\W_])", "", book))
    kept, counts = zip(*(_BOOK_HEADING.subn("", each) for each in paragraphs), strict=True)
    left_out.update(licence=len(text) - len(book), headings=sum(counts))
    return "\n\n".join(kept)
