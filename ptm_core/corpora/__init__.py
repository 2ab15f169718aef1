"""Text to train on: generated stories, real speeches, and the user's own files."""

from ptm_core.corpora.corpus import (
    Corpus,
    Labelled,
    Mark,
    Probe,
    Reading,
    Shape,
    Split,
    Task,
    Text,
    Unrelated,
)
from ptm_core.corpora.decoding import ENCODINGS
from ptm_core.corpora.files import KINDS, SUFFIXES, read_corpus
from ptm_core.corpora.labelled import read_labelled
from ptm_core.corpora.prose import LAYOUTS
from ptm_core.corpora.registry import CORPORA, load_corpus

__all__ = [
    "CORPORA",
    "ENCODINGS",
    "KINDS",
    "LAYOUTS",
    "SUFFIXES",
    "Corpus",
    "Labelled",
    "Mark",
    "Probe",
    "Reading",
    "Shape",
    "Split",
    "Task",
    "Text",
    "Unrelated",
    "load_corpus",
    "read_corpus",
    "read_labelled",
]
