"""Every file is written whole or not at all."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ptm_core.errors import LabError
from ptm_core.saving import save_file, save_files

ROOT = Path(__file__).parents[1]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def held(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@posix
@pytest.mark.parametrize(
    "command",
    [
        "worksheet --students 2 --out old",
        "corrupt bert boat --svg old",
        "mask causal --length 4 --svg old",
    ],
)
def test_a_disk_that_fills_midway_leaves_the_old_file(command, tmp_path):
    script = (
        "import resource as r, ptm_core.cli as c; r.setrlimit(r.RLIMIT_FSIZE, (99, 99)); c.main()"
    )
    (tmp_path / "old").write_text("last week's")
    run = [sys.executable, "-B", "-c", script, *command.split()]
    done = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "old could not be written: File too large" in done.stderr
    assert held(tmp_path) == {"old": b"last week's"}


def test_files_that_belong_together_are_replaced_together(tmp_path):
    sheets = tmp_path / "sheets"
    save_file(sheets, "旧\n")
    for key in (tmp_path / "no" / "key", tmp_path, tmp_path / ("k" * 400)):
        with pytest.raises(LabError, match="could not be written"):
            save_files({sheets: "new", key: "new"})
        assert held(tmp_path) == {"sheets": "旧\n".encode()}


def test_an_interruption_leaves_no_draft(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_file(tmp_path / "new", b"new")
    assert held(tmp_path) == {}


@posix
def test_a_link_its_files_permissions_and_a_pipe_stay_what_they_are(tmp_path):
    real, link, pipe = tmp_path / ("r" * 255), tmp_path / "link", tmp_path / "pipe"
    real.touch(0o600)
    link.symlink_to(real)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save_files({link: "key", pipe: "sheets"})
        assert reader.read() == b"sheets"
    assert link.is_symlink() and pipe.is_fifo()
    assert real.read_text() == "key" and real.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    save_file(tmp_path / "old", "kept")
    monkeypatch.setattr(os, "access", lambda *_: False)  # the superuser may write any file
    with pytest.raises(LabError, match="Permission denied"):
        save_file(tmp_path / "old", "new")
    assert held(tmp_path) == {"old": b"kept"}


def test_nothing_else_writes_a_file():
    writes = re.compile(r"""\.write_(text|bytes)\(|open\([^)]*["'][wax][b+]*["']|torch\.save\(""")
    writers = {
        file.relative_to(ROOT).as_posix()
        for package in ("ptm_core", "app", "pages", "scripts")
        for file in (ROOT / package).rglob("*.py")
        if writes.search(file.read_text(encoding="utf-8"))
    }
    # A download's draft, which huggingface_hub moves into place when it is whole.
    assert writers - {"ptm_core/text/hub_process.py"} == {"ptm_core/saving.py"}
