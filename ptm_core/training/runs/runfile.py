"""The run file: one safetensors file with JSON metadata. Reading it runs no code.

Tensors:   weights.NAME    optimizer.NAME    corpus (the user's text, as compressed bytes)
Metadata:  format_version  run (JSON: settings, corpus, tokenizer, progress)  sha256 (of all that)
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors import numpy as tensors

from ptm_core.corpora import CORPORA
from ptm_core.corpora.corpus import Overrides
from ptm_core.errors import LabError
from ptm_core.messages import CORE, Language
from ptm_core.recipes import Settings
from ptm_core.saving import save_file
from ptm_core.settings import Value
from ptm_core.training.history import loss_title
from ptm_core.training.runs.source import Source
from ptm_core.training.runs.state import Progress, State

FORMAT_VERSION = 1
MAX_BYTES = 2**30

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class _Run:
    """The metadata under `run`."""

    __pydantic_config__: ClassVar = {"strict": True, "allow_inf_nan": False}

    recipe: str
    settings: dict[str, dict[str, Value]]
    corpus: str
    language: Language
    builtin: bool
    digest: str
    tokenizer: str
    progress: Progress
    overrides: Overrides = ()


def dumps(state: State) -> bytes:
    """The bytes of a run file."""
    source = state.begun().corpus
    arrays = {
        f"{group}.{name}": array
        for group, packed in (("weights", state.weights), ("optimizer", state.optimizer))
        if packed
        for name, array in tensors.load(packed).items()
    }
    if source.packed:
        arrays["corpus"] = np.frombuffer(source.packed, dtype=np.uint8)
    return seal(to_json(state), arrays)


def to_json(state: State) -> str:
    """All of a state but its tensors and the user's text."""
    source = state.corpus
    run = _Run(
        state.settings.recipe,
        state.settings.to_json(),
        source.name,
        source.language,
        source.builtin,
        source.digest,
        state.tokenizer,
        Progress(**{field.name: getattr(state, field.name) for field in fields(Progress)}),
        source.overrides,
    )
    return json.dumps(asdict(run), separators=(",", ":"))


def seal(run: str, arrays: Arrays) -> bytes:
    """Put the metadata and tensors in one file, with the checksum that reveals damage."""
    metadata = {"format_version": str(FORMAT_VERSION), "run": run, "sha256": _checksum(run, arrays)}
    return tensors.save(dict(arrays), metadata)


def unseal(data: bytes) -> tuple[str, Arrays]:
    """The inverse of `seal`."""
    if len(data) > MAX_BYTES:
        raise LabError("training.file.too_large", limit=MAX_BYTES // 2**20)
    if data[8:9] != b"{":
        raise LabError("training.file.not_a_run")
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        metadata = header.get("__metadata__") or {}
        if "format_version" not in metadata:
            raise LabError("training.file.not_a_run")
        if (version := int(metadata["format_version"])) > FORMAT_VERSION:
            raise LabError("training.file.newer", version=version, known=FORMAT_VERSION)
        run, arrays = metadata["run"], tensors.load(data)
        if version == FORMAT_VERSION and metadata["sha256"] == _checksum(run, arrays):
            return run, arrays
    except LabError:
        raise
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError, SafetensorError):
        pass
    raise LabError("training.file.damaged")


def _checksum(run: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(run.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def parse(data: bytes) -> State:
    """Read a run file that we wrote ourselves: its checksum is checked, and nothing is built."""
    return from_json(*unseal(data))


def from_json(text: str, arrays: Arrays) -> State:
    """The inverse of `to_json`, with whatever of the rest is in `arrays`."""
    from pydantic import TypeAdapter, ValidationError

    try:
        run = TypeAdapter(_Run).validate_json(text)
        packed = arrays["corpus"].tobytes() if "corpus" in arrays else b""
        return State(
            settings=Settings.from_json(run.recipe, run.settings),
            corpus=Source(run.corpus, run.language, run.builtin, run.digest, packed, run.overrides),
            tokenizer=run.tokenizer,
            weights=_group("weights.", arrays),
            optimizer=_group("optimizer.", arrays),
            **vars(run.progress),
        )
    except ValidationError:
        raise LabError("training.file.damaged") from None
    except LabError as error:
        raise LabError("training.file.inconsistent", reason=error.message) from None


def loads(data: bytes) -> State:
    """Read a run file, and check that its parts agree with each other."""
    from pydantic import ValidationError

    from ptm_core.training.runs.checkpoint import check

    state = parse(data)
    try:
        if not consistent(state):
            raise LabError("training.file.history")
        if state.corpus.packed:
            state.corpus.open()
        check(state)
    except ValidationError:
        raise LabError("training.file.damaged") from None
    except LabError as error:
        raise LabError("training.file.inconsistent", reason=error.message) from None
    return state


def _group(prefix: str, arrays: Arrays) -> bytes:
    found = {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
    return tensors.save(found) if found else b""


def consistent(state: State) -> bool:
    """Whether training could have left this history, and every name in it is known."""
    history = state.history
    steps = [point.step for point in history.points]
    names = {name for losses in history.training for name in losses}
    names.update(state.trained, history.unigram, *(point.scores for point in history.points))
    return (
        steps[:1] == [0]
        and steps == sorted(set(steps))
        and steps[-1] <= state.step <= state.settings.steps
        and len(history.training) in (state.step, state.step if state.optimizer else 0)
        and min(state.tokens, state.flops, state.train_seconds, state.parameters) >= 0
        and all(loss_title(name).key in CORE for name in names)
        and all(f"training.left_out.{task}" in CORE for task in state.left_out)
        and (state.corpus.name in CORPORA or not state.corpus.builtin)
    )


def save(state: State, path: str | os.PathLike[str]) -> None:
    """Write a run file. Whatever was at `path` stays until the new file is whole on disk."""
    check_writable(path)
    save_file(path, dumps(state))


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `save` could not use, before any time is spent on training."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise LabError("training.file.not_a_file", path=os.fspath(path))
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise _cannot("write", path, error) from None


def load(path: str | os.PathLike[str]) -> State:
    """Read the run file at `path`."""
    file = Path(path)
    try:
        if file.exists() and not file.is_file():
            raise LabError("training.file.not_a_file", path=os.fspath(path))
        if file.stat().st_size > MAX_BYTES:
            raise LabError("training.file.too_large", limit=MAX_BYTES // 2**20)
        data = file.read_bytes()
    except OSError as error:
        raise _cannot("read", path, error) from None
    return loads(data)


def _cannot(verb: str, path: str | os.PathLike[str], error: OSError) -> LabError:
    reason = error.strerror or type(error).__name__
    return LabError(f"training.file.cannot_{verb}", path=os.fspath(path), reason=reason)
