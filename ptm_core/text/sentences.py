"""Lines and sentences, as character spans. Sentences are found by `sentencex`, with repairs."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from ptm_core.text.characters import BLANK, HAN_RUN, Span, is_blank, well_formed

LONGEST_SENTENCE = 500
"""A longer one is taken to have been swallowed by a stray quote, and is cut at its full stops."""
WRAP_WIDTH = 40
"""A line of this many bytes or more, with no full stop, runs on into the next."""

_LINE = re.compile(f"[^{BLANK}](?:[^\n\r\u2028\u2029]*[^{BLANK}])?")
_BLANKS = re.compile(f"[{BLANK}](?<! )")
_CLOSED = re.compile(r"""[.!?:。！？：…]["'”’)）」』]*\Z""")
_FULL_STOP = re.compile(r"""[.!?]["'”’)]* +|[。！？]+[”’）」』]*""")
# “你去吗？”他问。 and 《谁动了我的奶酪？》这本书 are each one sentence.
_RUNS_ON = re.compile(r"(?<=[？！]》)|(?<=[？！]”)\w{1,8}[问说道喊答叫想]着?[。，]|[》，、；]")
_ONE_SENTENCE = re.compile(r"""\w[\w ,'"’“”()%$&/:;，、：；（）-]*+(?<! )[.!?。！？]?""")
# The number of a list's item, as in "1. Boil it", or a reference, as in "vol. 2", ends nothing.
_LEADS_ON = re.compile(
    r"(?:\A(?:\d{1,3}(?:\.\d{1,2}){0,3}|[IVX]{1,5})|[:：] ?1|[;；] ?\d{1,2})\. *.\Z"
    r"|\b(?i:vol|no|eq|sec|ch|tab|ref|pp?)s?\. *\d\Z"
)
_NEXT_NUMBER = re.compile(r"(?<=[。！？])\d{1,3}\. *\Z")


def find_lines(text: str) -> list[Span]:
    """The lines that are not blank, without the spaces around them."""
    return [match.span() for match in _LINE.finditer(text)]


def find_sentences(text: str, *, numbers: bool = True) -> list[Span]:
    """Sentences, without the spaces between them. None crosses a blank line.

    With `numbers`, the full stop of "1. Boil the water" or "vol. 2" does not end a sentence.
    """
    if _ONE_SENTENCE.fullmatch(text):  # a table may have a million of these
        return [(0, len(text))]
    spans = []
    for start, end in _paragraphs(text):
        paragraph = _BLANKS.sub(" ", well_formed(text[start:end]))
        starts = _capped(paragraph)
        starts = _past_numbers(paragraph, starts) if numbers else starts
        for left, right in pairwise([*starts, len(paragraph)]):
            if not is_blank(sentence := paragraph[left:right]):
                first = start + right - len(sentence.lstrip())
                spans.append((first, first + len(sentence.strip())))
    return spans


def _paragraphs(text: str) -> list[Span]:
    """Lines, with those that were wrapped by hand joined up again."""
    lines = find_lines(text)
    paragraphs = lines[:1]
    for (before, stop), (start, end) in pairwise(lines):
        line, gap = text[before:stop], text[stop:start]
        unfinished = text[start].islower() or len(well_formed(line).encode()) >= WRAP_WIDTH
        if unfinished and gap.count("\n") == 1 and not _CLOSED.search(line[-6:]):
            paragraphs[-1] = (paragraphs[-1][0], end)
        else:
            paragraphs.append((start, end))
    return paragraphs


def _past_numbers(paragraph: str, starts: Iterator[int]) -> Iterator[int]:
    """The starts of sentences, with each number kept beside what it numbers."""
    yield (last := next(starts))
    for start in starts:
        near = max(start - 16, last)  # further back than the longest number
        if number := _NEXT_NUMBER.search(paragraph, near + 1, start):
            yield (last := number.start())  # sentencex takes "。2." for a citation
        elif not _LEADS_ON.search(paragraph[near : start + 1]):
            yield (last := start)


def _capped(paragraph: str) -> Iterator[int]:
    for start, end in pairwise([*_starts(paragraph), len(paragraph)]):
        yield start
        if end - start > LONGEST_SENTENCE:
            yield from (stop.end() for stop in _FULL_STOP.finditer(paragraph, start, end))


def _starts(paragraph: str) -> list[int]:
    english = _library_starts("en", paragraph)
    if not HAN_RUN.search(paragraph):
        return sorted({0, *english})
    # The Chinese rules know Chinese quotes, but only the English ones know "Dr."
    chinese = {
        start
        for start in _library_starts("zh", paragraph)
        if start in english or not paragraph[max(0, start - 8) : start].rstrip().endswith(".")
    }
    return sorted({0, *(start for start in chinese if not _RUNS_ON.match(paragraph, start))})


def _library_starts(language: str, paragraph: str) -> set[int]:
    return {
        found["start_index"] for found in sentencex.get_sentence_boundaries(language, paragraph)
    }
