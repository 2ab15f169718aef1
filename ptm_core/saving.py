"""Every file that the lab writes is written whole or not at all."""

import errno
import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from ptm_core.errors import LabError


def save_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Whatever was at `path` stays until the new file is whole on disk. Text is saved as UTF-8."""
    save_files({Path(path): content})


def save_files(contents: Mapping[Path, str | bytes]) -> None:
    """Save files that belong together: none takes its place until all have been written."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if _special(path):  # a pipe or a device is not ours to replace
                path.write_bytes(data)
            else:
                drafts[path] = _target(path).with_name(f".saving-{uuid4().hex}")
                _write_draft(drafts[path], data, path)
        for path, draft in drafts.items():
            draft.replace(_target(path))
    except OSError as error:
        reason = error.strerror or type(error).__name__
        raise LabError("errors.cannot_write", path=str(path), reason=reason) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _special(path: Path) -> bool:
    """Raises for a name that cannot be, such as one too long, before any file is replaced."""
    try:
        return not stat.S_ISREG(path.stat().st_mode)
    except FileNotFoundError:
        return False


def _target(path: Path) -> Path:
    """A link stays a link: the file behind it is the one replaced."""
    return Path(os.path.realpath(path))


def _write_draft(draft: Path, data: bytes, earlier: Path) -> None:
    if earlier.exists() and not os.access(earlier, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    with draft.open("xb") as file:
        with suppress(OSError):  # a new file has no permissions to keep, nor has a USB stick
            shutil.copymode(earlier, draft)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
