"""Which Pythons and machines are taken, and what the others are told."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import check_machine

ROOT = Path(__file__).resolve().parents[1]
MAC = {"system": "Darwin", "machine": "arm64", "macos": "14.0"}
WINDOWS = {"system": "Windows", "machine": "AMD64", "build": "win-amd64"}


@pytest.fixture
def told(monkeypatch):
    def on(python="3.12.1", system="Linux", machine="x86_64", libc=("glibc", "2.28"), **more):
        answers = {
            "platform.python_version_tuple": tuple(python.split(".")),
            "platform.system": system,
            "platform.machine": machine,
            "platform.libc_ver": libc,
            "platform.mac_ver": (more.get("macos"),),
            "sysconfig.get_platform": more.get("build"),
            "pathlib.Path.cwd": "C:\\" + "x" * (more.get("path", 20) - 3),
            "scripts.check_machine._long_paths_enabled": more.get("long_paths"),
        }
        with monkeypatch.context() as patch:
            for name, answer in answers.items():
                patch.setattr(name, lambda answer=answer: answer)
            patch.setattr(shutil, "which", lambda name: name == more.get("beside"))
            return check_machine.fault()

    return on


@pytest.mark.parametrize(
    "machine",
    [
        {"python": "3.11.0"},
        {"python": "3.14.8", "machine": "aarch64", "libc": ("glibc", "2.41")},
        MAC,
        MAC | {"macos": "26.1"},
        WINDOWS | {"path": 67},
        WINDOWS | {"path": 120, "long_paths": True},
    ],
)
def test_a_supported_machine_is_told_nothing(told, machine):
    assert told(**machine) == ""


@pytest.mark.parametrize(
    ("machine", "cause", "remedy"),
    [
        ({"python": "3.15.0"}, "3.11 to 3.14, and this is 3.15", "Install 3.14"),
        ({"python": "3.9.6", "beside": "python3.12"}, "is 3.9", "Try: make run PYTHON=python3.12"),
        (WINDOWS | {"python": "3.15.0"}, "is 3.15", "py -3.14"),
        (MAC | {"machine": "x86_64"}, "Intel Macs", "Docker"),
        (MAC | {"macos": "13.7.1"}, "macOS 14", "Update"),
        (WINDOWS | {"build": "win-arm64"}, "64-bit (x64)", "python.org"),
        (WINDOWS | {"path": 68}, "too long", "C:\\ptm-lab"),
        ({"libc": ("glibc", "2.17")}, "glibc 2.28", "Docker"),
        ({"libc": ("", "")}, "glibc 2.28", "Docker"),
        ({"machine": "armv7l"}, "64-bit", "another computer"),
    ],
)
def test_any_other_is_told_the_cause_and_the_remedy(told, machine, cause, remedy):
    said = told(**machine)
    assert cause in said and remedy in said


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_run_refuses_before_it_installs_anything(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import platform, sys\n"
        "platform.python_version_tuple = lambda: ('3', '15', '0')\n"
        "sys.modules['venv'] = None\n"
    )
    made = subprocess.run(
        ["make", "run", f"PYTHON={sys.executable}", f"VENV={tmp_path / 'venv'}"],
        cwd=ROOT,
        env={"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert made.returncode and "make run PYTHON=python3.1" in made.stderr
    assert "-m venv" not in made.stdout


def test_the_readme_and_the_image_keep_to_the_same_pythons():
    pythons = check_machine.PYTHONS
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert f"Python {pythons[0]} to {pythons[-1]}" in readme
    assert f"{check_machine.LONGEST_WINDOWS_FOLDER} characters" in readme
    assert re.match(r"FROM python:([\d.]+)", (ROOT / "Dockerfile").read_text())[1] in pythons
