"""Can requirements.txt be installed here? If not, say why and what to do, before pip fails.

This runs on whatever Python it is given, back to 3.6, with nothing installed.
"""

import platform
import shutil
import sys
import sysconfig
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # those for which our torch has wheels
LONGEST_WINDOWS_FOLDER = 67  # torch's longest file, under .venv, takes the rest of 260 characters
_ELSEWHERE = "Use Docker (see the README), or a browser and a lab hosted on another computer."


def python_fault() -> str:
    version = ".".join(platform.python_version_tuple()[:2])
    if version in PYTHONS:
        return ""
    fault = f"PTM Lab needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {version}."
    if platform.system() == "Windows":
        return f"{fault} Install {PYTHONS[-1]} from python.org, and use: py -{PYTHONS[-1]}"
    present = [each for each in PYTHONS if shutil.which(f"python{each}")]
    if present:
        return f"{fault} Try: make run PYTHON=python{present[-1]}"
    return f"{fault} Install {PYTHONS[-1]}, and then: make run PYTHON=python{PYTHONS[-1]}"


def machine_fault() -> str:
    system, processor = platform.system(), platform.machine()
    if system == "Windows":
        if sysconfig.get_platform() != "win-amd64":
            return "On Windows, PTM Lab needs the 64-bit (x64) Python from python.org."
        if len(str(Path.cwd())) > LONGEST_WINDOWS_FOLDER and not _long_paths_enabled():
            return "This folder's path is too long for torch's files. Move it to C:\\ptm-lab."
    elif system == "Darwin":
        if processor != "arm64":
            rosetta = "On Apple silicon, install an arm64 Python instead."
            return f"torch has no build for Intel Macs. {_ELSEWHERE} {rosetta}"
        if _number(platform.mac_ver()[0]) < (14,):
            return f"torch needs macOS 14 or newer. Update macOS, if you can. {_ELSEWHERE}"
    else:
        library, version = platform.libc_ver()
        fits = system == "Linux" and processor in ("x86_64", "aarch64") and sys.maxsize > 2**32
        if not fits or library != "glibc" or _number(version) < (2, 28):
            return f"torch needs a 64-bit x86 or Arm Linux with glibc 2.28 or newer. {_ELSEWHERE}"
    return ""


def _number(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def _long_paths_enabled() -> bool:
    if sys.platform == "win32":
        import ctypes

        ask = getattr(ctypes.windll.ntdll, "RtlAreLongPathsEnabled", None)
        return bool(ask and ask() & 0xFF)
    return False


def fault() -> str:
    """Empty if all is well."""
    return python_fault() or machine_fault()


if __name__ == "__main__":
    sys.exit(fault() or None)
