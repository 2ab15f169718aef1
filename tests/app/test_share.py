"""What sharing asks of the rest of the app."""

import re
from pathlib import Path

SOURCES = {
    file.as_posix().rpartition("/app/")[2]: file.read_text(encoding="utf-8")
    for file in (Path(__file__).resolve().parents[2] / "app").rglob("*.py")
}


def test_only_modules_that_streamlit_documents_are_imported():
    """And, for taking turns, the two kinds of message that it exchanges with a browser."""
    imported = re.compile(r"(?:from|import) streamlit\.([\w.]+)").findall
    used = set(imported("\n".join(code for name, code in SOURCES.items() if name != "turns.py")))
    assert used <= {"components.v2.types", "delta_generator", "errors", "runtime.scriptrunner"}
    assert set(imported(SOURCES["turns.py"])) == {"proto.BackMsg_pb2", "proto.ForwardMsg_pb2"}


def test_every_uploader_is_the_one_that_knows_about_frames():
    assert [name for name, code in SOURCES.items() if "file_uploader(" in code] == ["share.py"]
