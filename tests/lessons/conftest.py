import pytest

from tests.serving.support import in_threads  # noqa: F401
from tests.support import downloaded

_PUBLISHED = ("bert", "bert-zh", "distilbert", "roberta", "albert", "gpt2", "t5")


@pytest.fixture(autouse=True)
def no_network(request, monkeypatch, in_threads):  # noqa: F811
    """The course asks no hub. A test marked `download` has had its models fetched beforehand."""
    from ptm_core.serving import downloads

    if request.node.get_closest_marker("download"):
        for name in _PUBLISHED:
            downloaded(name)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(downloads, "_downloads", {})


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
