"""Bytes to text, however they were saved; or a message that says why not."""

import re
from pathlib import Path

from charset_normalizer import from_bytes

from ptm_core.corpora.corpus import Reading
from ptm_core.errors import LabError, unknown_name
from ptm_core.messages import Message
from ptm_core.text.characters import well_formed

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES << 20
ENCODINGS = ("utf-8", "utf-16", "gbk", "big5", "cp1252")
"""Those found without being told. Any other that Python knows may be asked for by name."""

_CODECS = {"gbk": "gb18030", "gb2312": "gb18030", "big5": "cp950"}  # what programs really write
# Without "ascii", the library would weigh valid UTF-8 against the others, and sometimes reject it.
_TRIED = "ascii utf_8 utf_16 utf_16_le utf_16_be utf_32 gb18030 cp950 cp1252".split()  # noqa: SIM905
_SHOWN = {"ascii": "utf-8", "gb18030": "gbk", "cp950": "big5", "cp1252": "cp1252"}
_NOT_TEXT = {
    "pdf": rb"\s*%PDF-\d",
    "office": rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf",
    "archive": rb"\x1f\x8b|Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY",
    "binary": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|PAR1\x15",
}


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise LabError("corpora.too_large", limit=MAX_MEGABYTES)


def read_bytes(path: str | Path) -> bytes:
    """A file's content. One that is too large is refused without being read to its end."""
    shown = well_formed(str(path))[:200]
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise LabError("corpora.no_file", path=shown) from None
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise LabError("corpora.unreadable", path=shown, reason=reason) from None
    check_size(len(data))
    return data


def decode(data: bytes | str, encoding: str | None = None) -> tuple[str, Reading]:
    """Text with line feeds, and its encoding: the one named, or else charset-normalizer's."""
    if isinstance(data, str):  # pasted text gets the same checks as a file
        data, encoding = well_formed(data[: MAX_BYTES + 1]).encode(), "utf-8"
    check_size(len(data))
    for kind, signature in _NOT_TEXT.items():
        if re.match(signature, data):
            raise LabError(f"corpora.not_text.{kind}")
    if named := encoding:
        encoding = well_formed(named).strip().lower()
        try:
            text = well_formed(data.decode(_CODECS.get(encoding, encoding)))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise LabError("corpora.bad_bytes", encoding=encoding, line=line) from None
        except (LookupError, ValueError):
            raise unknown_name(Message("corpora.encoding"), encoding, ENCODINGS) from None
    else:
        fits = from_bytes(data, chunk_size=4096, cp_isolation=_TRIED, preemptive_behaviour=False)
        if (found := fits.best()) is None:
            raise LabError("corpora.unknown_encoding")
        text, encoding = str(found), _SHOWN.get(found.encoding, f"utf-{found.encoding[4:6]}")
    text = text.lstrip("\ufeff").rstrip("\0\x1a")
    if len(re.findall("[\0-\x08\x0e-\x19]", text[:20_000])) > 0.05 * len(text[:20_000]):
        raise LabError("corpora.not_text.binary")
    unsure = not named and encoding != "utf-8" and len(data) < 200  # a few words fit several
    doubts = (Message("corpora.doubt.encoding", encoding=encoding),) * unsure
    return re.sub("\r\r?\n|\r", "\n", text), Reading(encoding, notes=doubts)
