"""Documents to a corpus: which of them are held out, and how a few long ones are cut."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from random import Random

from ptm_core.corpora.corpus import Corpus, Reading, Split, Text
from ptm_core.messages import Language, Message
from ptm_core.text import Boundaries, find_sentences
from ptm_core.text.characters import Span

HELD_OUT_SHARE = 0.1
ENOUGH_DOCUMENTS, LARGEST_SHARE = 10, 0.25  # with fewer, or a larger one, long documents are cut
PIECES = 40  # aimed for, within these lengths:
SHORTEST_PIECE, LONGEST_PIECE = 4, 40  # sentences
_Piece = tuple[str, int, Boundaries]  # a text, the document that it is from, its sentences


def corpus_of(
    name: str, texts: Sequence[str], language: Language, seed: int, reading: Reading | None = None
) -> Corpus:
    """Split the documents. Repeats are left out, or a held-out one could be trained on."""
    # The speeches have no reading. Saved runs depend on their sentences, where "1." is one.
    numbers, reading = reading is not None, reading or Reading()
    shared = cache(Boundaries)  # short rows of one length have the same boundaries
    distinct = {  # wrapped lines were joined on reading, so every line end ends a sentence
        text: shared(tuple(found))
        for text in dict.fromkeys(texts)
        if (found := find_sentences(text.replace("\n", "\u2029"), numbers=numbers))
    }
    counts = [len(distinct[text].sentences or ()) for text in texts if text in distinct]
    total = sum(len(each.sentences or ()) for each in distinct.values())
    length = min(max(total // PIECES, SHORTEST_PIECE), LONGEST_PIECE)
    pieces, repeats = dict[str, _Piece](), len(counts) - len(distinct)
    for source, (text, whole) in enumerate(distinct.items()):
        spans = whole.sentences or ()
        cut = len(distinct) < ENOUGH_DOCUMENTS or len(spans) > LARGEST_SHARE * total
        for part, boundaries in _cut(text, spans, len(spans) // length) if cut else [(text, whole)]:
            repeats += part in pieces
            pieces.setdefault(part, (part, source, boundaries))
    documents, listed = len(distinct), list(pieces.values())
    del distinct, pieces  # for a million rows, these are a third of the memory
    split = _hold_out(listed, Random(seed))
    notes = {
        Message("corpora.note.repeats", count=repeats): repeats > 0,
        Message("corpora.note.cut", count=len(split)): len(split) > documents,
        Message("corpora.note.too_short"): len(split.held_out) < 2,
        Message("corpora.doubt.single_sentences"): 1 < documents > 0.9 * total,
    }
    return Corpus(
        name,
        language,
        split,
        document_count=len(counts),
        sentence_count=sum(counts),
        character_count=sum(map(len, texts)),
        reading=reading.noting(*(note for note, applies in notes.items() if applies)),
    )


def _cut(text: str, sentences: Sequence[Span], count: int) -> Iterator[tuple[str, Boundaries]]:
    """The text in `count` even pieces, or whole, each with its own sentences."""
    edges = [len(sentences) * part // max(count, 1) for part in range(max(count, 1) + 1)]
    for first, stop in pairwise(edges):
        at = sentences[first][0]
        spans = [(start - at, end - at) for start, end in sentences[first:stop]]
        yield text[at : sentences[stop - 1][1]], Boundaries(spans)


def _hold_out(pieces: list[_Piece], rng: Random) -> Split[Text]:
    """A tenth, from all over the text. Pairs need two on either side that are not neighbours."""
    count = min(max(2, round(HELD_OUT_SHARE * len(pieces))), len(pieces) // 2)
    edges = [len(pieces) * part // max(count, 1) for part in range(count + 1)]
    chosen = {rng.randrange(start + 1, stop) for start, stop in pairwise(edges)}
    others = [place for place in range(len(pieces)) if place not in chosen]
    return Split(tuple(_texts(pieces, others)), tuple(_texts(pieces, sorted(chosen))))


def _texts(pieces: list[_Piece], places: list[int]) -> Iterator[Text]:
    """Neighbours are related, and so are a document's pieces unless they are half of the side."""
    for source, group in groupby(range(len(places)), key=lambda at: pieces[places[at]][1]):
        for at in (own := list(group)):
            start = at - (at > 0 and places[at - 1] == places[at] - 1)
            stop = at + 1 + (at + 1 < len(places) and places[at + 1] == places[at] + 1)
            if 2 * len(own) < len(places):
                start, stop = min(start, own[0]), max(stop, own[-1] + 1)
            text, _, boundaries = pieces[places[at]]
            yield Text(text, boundaries, range(start, stop), source)
