"""Where a checkpoint's files are: a folder of the host's, or the hub client's cache."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from safetensors import SafetensorError, safe_open

from ptm_core.errors import LabError
from ptm_core.text import hub

T = TypeVar("T")

# Older repositories have only a pickle, which is read as weights alone and never run.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.txt")


def is_folder(model: str) -> bool:
    """Folders are kept as absolute paths, so that none is ever taken for a hub name."""
    return Path(model).is_absolute()


def short_name(model: str) -> str:
    """What a message calls a model: it may reach a visitor, so a folder goes by its last part."""
    return Path(model).name if is_folder(model) else model


def unreadable(model: str, folder: Path, cause: Exception) -> hub.HostError:
    reason = (str(cause).strip() or type(cause).__name__).splitlines()[0][:160]
    where = f"{folder}: {reason}"
    return hub.HostError("pretrained.unreadable", model=short_name(model), where=where)


def _layouts(model: str) -> Iterator[hub.Files]:
    for vocabulary in _VOCABULARIES:
        for weights in WEIGHTS:
            yield hub.Files(model, ("config.json", vocabulary, weights))


def folder_of(model: str) -> Path | None:
    """The folder that holds all of the model's files. Never touches the network."""
    if is_folder(model):
        return Path(model)
    return next(filter(None, map(hub.cached, _layouts(model))), None)


def weights_of(model: str) -> Path:
    """The file of the model's weights. A safetensors file that was cut short is refused unread."""
    if (folder := folder_of(model)) is None:
        raise LabError("pretrained.not_downloaded", model=model)
    found = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if found is None or not (folder / "config.json").is_file():
        raise hub.HostError("pretrained.not_a_model_folder", model=short_name(model), where=folder)
    if found.suffix == ".safetensors":
        try:
            safe_open(found, "np")
        except (OSError, SafetensorError) as error:
            raise unreadable(model, folder, error) from error
    return found


def _first_that_exists(model: str, act: Callable[[hub.Files], T]) -> T:
    *others, last = _layouts(model)
    for files in others:
        try:
            return act(files)
        except hub.HubError as error:
            if error.reason != "missing":
                raise
    return act(last)


def download_size(model: str) -> int:
    """Bytes still to fetch. Raises `HubError` rather than wait for a slow hub."""
    return 0 if folder_of(model) else _first_that_exists(model, hub.size)


def download(
    model: str, progress: Callable[[int, int], None] | None = None, *, retry: bool = False
) -> Path:
    """Fetch the model unless it is here. `progress` is told the bytes done and the total."""
    return folder_of(model) or _first_that_exists(
        model, lambda files: hub.download(files, progress, retry=retry)
    )
