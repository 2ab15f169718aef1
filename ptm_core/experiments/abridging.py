"""The stories cut to three sentences, so that a distant reference is learned in seconds.

In a whole story it is one token in sixty, and the cue one of fifty to attend to.
"""

from dataclasses import replace
from functools import cache

from ptm_core.corpora import Probe, Split, Text, load_corpus
from ptm_core.text import find_sentences
from ptm_core.training import Source, source_of


def abridge(story: str) -> str:
    """The first, third and last sentences."""
    starts = [start for start, _ in find_sentences(story)]
    return story[: starts[1]] + story[starts[2] : starts[3]] + story[starts[-1] :]


@cache
def stories(name: str) -> Source:
    whole = load_corpus(name)
    sides = (whole.documents.train, whole.documents.held_out)
    train, held_out = (tuple(Text(abridge(story.text)) for story in side) for side in sides)
    asked = {story.text for story in held_out}  # two stories may differ only in what was cut
    documents = Split(tuple(story for story in train if story.text not in asked), held_out)
    return source_of(replace(whole, documents=documents, dialogues=Split(), searches=Split()))


def references(name: str, count: int) -> list[Probe]:
    probes = []
    for probe in load_corpus(name).references[:count]:
        text = abridge(probe.text)
        cut = len(probe.text) - len(text)
        probes.append(replace(probe, text=text, start=probe.start - cut, end=probe.end - cut))
    return probes
