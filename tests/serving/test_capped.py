"""Requests that would take gigabytes or hours, in a process that the system allows neither."""

import os
import subprocess
import sys

import pytest

REQUESTS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

from ptm_core.corpora import load_corpus, read_corpus
from ptm_core.errors import LabError
from ptm_core.objectives import corrupt
from ptm_core.recipes import configure
from ptm_core.training import load
from ptm_core.serving.scheduling import Limits
from tests.serving.toys import Bench, counting

def queue(visitors, each, kind):
    bench = Bench()
    for visitor in range(visitors):
        bench.add(str(visitor), *(counting("a") for _ in range(each)), kind=kind)

for request in (
    lambda: corrupt("xlnet", "word " * 4_000_000),
    lambda: read_corpus(b"word " * 5_000_000),
    lambda: load_corpus(sys.argv[1]),
    lambda: load(sys.argv[1]),
    lambda: configure("bert", width=1024, layers=24),
    lambda: Limits().check(configure("bert", width=512, layers=8)),
    lambda: Limits().check(configure("bert", batch=256, length=256)),
    lambda: Limits().check(configure("bert", steps=50_000)),
    lambda: queue(1, 1000, "run"),
    lambda: queue(1, 1000, "race"),
    lambda: queue(1000, 40, "race"),
):
    try:
        request()
        print("accepted")
    except LabError as error:
        print(error.message.key)
assert "torch" not in sys.modules
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_each_limit_refuses_under_a_cap_on_memory_and_processor_time(tmp_path, pytestconfig):
    huge = tmp_path / "huge.txt"
    with huge.open("wb") as file:
        file.truncate(4 * 2**30)  # sparse: it takes no disk
    done = subprocess.run(
        [sys.executable, "-c", REQUESTS, str(huge)],
        cwd=pytestconfig.rootpath,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # it reserves memory for every core
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert [key.rpartition(".")[2] for key in done.stdout.split()] == [
        *("too_long", "too_large", "too_large", "too_large", "parameters"),
        *("parameters", "step_mb", "steps", "runs", "active", "queue"),
    ]
