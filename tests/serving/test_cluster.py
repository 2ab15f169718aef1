"""A real Dask scheduler and workers on loopback, started as the manual says."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest

from benchmarks.driver import free_port
from ptm_core.cli import main
from ptm_core.errors import LabError
from ptm_core.experiments import EXPERIMENTS
from ptm_core.serving.scheduling import cluster, open_executor
from tests.serving.toys import SMALL, Count, count, run_with_a_kill, until
from tests.support import unavailable

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask(folder, *arguments):
    try:
        import distributed  # noqa: F401
    except ImportError:
        unavailable("Dask is not installed")
    command = [sys.executable, "-m", "dask", *arguments, *LOCAL]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def scheduler(folder, port):
    with dask(folder, "scheduler", "--port", str(port)) as process:
        until(lambda: listens(port))
        yield process


def worker(folder, address):
    return dask(folder, "worker", address, "--nthreads", "1", "--no-nanny")


@pytest.fixture(autouse=True)
def importable(monkeypatch, pytestconfig):
    """The workers unpickle this suite's toys. A busy machine is slow to start them."""
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setattr(cluster, "NO_WORKERS_SECONDS", 120)


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    return capsys.readouterr().err


def test_a_cluster_through_its_life(plain, tmp_path, capsys, monkeypatch):
    """One test, because starting Dask is what takes the time."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    train = ["train", "bert", "--json", "--cluster", address]
    with scheduler(tmp_path, port) as head:
        with monkeypatch.context() as hurried:
            hurried.setattr(cluster, "NO_WORKERS_SECONDS", 0)
            assert "has no workers" in refusal(capsys, *train)

        with worker(tmp_path, address), worker(tmp_path, address):
            after_a_kill = run_with_a_kill(open_executor(cluster=address), tmp_path)
            assert after_a_kill.weights == plain.weights

            main([*train, *(f"--set={key}={value}" for key, value in SMALL.items())])
            summary = json.loads(capsys.readouterr().out.splitlines()[-1])
            assert summary["weights_sha256"] == plain.weights_sha256

            leak = EXPERIMENTS["leak"]
            arms = tuple(replace(arm, changes=arm.changes | SMALL) for arm in leak.arms)
            monkeypatch.setitem(EXPERIMENTS, "leak", replace(leak, arms=arms))
            results = []
            for place in (["--cluster", address], ["--workers", "1"]):
                main(["experiment", "leak", "--seeds", "1", "--json", *place])
                results.append(json.loads(capsys.readouterr().out.splitlines()[-1])["arms"])
            assert results[0] == results[1]

            with open_executor(cluster=address) as executor:
                with pytest.raises(LabError, match="has not begun"):
                    executor.submit(count, Count("refused", done=1), 0).result()
                waiting = executor.submit(time.sleep, 600)
                until(waiting.running)
                head.kill()
                with pytest.raises(LabError, match="No Dask scheduler answers"):
                    waiting.result(60)
                with scheduler(tmp_path, port), worker(tmp_path, address):
                    time.sleep(cluster.CHECK_SECONDS)  # for so long, the last failure stands
                    assert executor.submit(abs, -1).result(120) == 1


@pytest.mark.parametrize("command", [("train", "bert"), ("serve", "--port", "{port}")])
@pytest.mark.parametrize("fault", ["refusing", "silent", "nonsense"])
def test_a_scheduler_that_is_not_there_is_named(command, fault, capsys, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: pytest.fail("the server started"))
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if fault == "silent":
            ours.listen()
        scheme = "nonsense" if fault == "nonsense" else "tcp"
        address = f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"
        words = [word.format(port=free_port()) for word in command]
        said = refusal(capsys, *words, "--cluster", address)
    assert said.startswith(f"ptm-lab: No Dask scheduler answers at {address}.")
    assert said.count("\n") == 1


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(LabError, match=r"\[cluster\]"):
        open_executor(cluster=f"tcp://127.0.0.1:{free_port()}")
