import pytest

from ptm_core.corpora import load_corpus
from ptm_core.training import source_of
from ptm_core.training.runs import loop
from tests.serving.support import in_threads  # noqa: F401


@pytest.fixture(autouse=True)
def short_evaluations(monkeypatch):
    monkeypatch.setattr(loop, "HELD_OUT", 32)
    monkeypatch.setattr(loop, "HELD_OUT_EACH", 32)


@pytest.fixture(scope="session")
def few_stories():
    return source_of(load_corpus("stories-en", size=60))
