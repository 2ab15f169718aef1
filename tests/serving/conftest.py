import pytest

from ptm_core import training
from tests.serving.support import in_threads  # noqa: F401
from tests.serving.toys import SMALL


@pytest.fixture(scope="session")
def plain():
    """A small run, trained in this process in one piece."""
    return training.train("bert", **SMALL)
