"""Where a judge's questions run and its weights are kept: here, unless a server says otherwise."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from ptm_core.pretrained import files

if TYPE_CHECKING:
    from ptm_core.pretrained.engines import HubEngine

_loading = threading.Lock()  # two loads at once leave the output layer untied


def load_engine(model: str) -> "HubEngine":
    """Read a downloaded checkpoint into memory."""
    folder, name = files.weights_of(model).parent, files.short_name(model)
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    with _loading:
        from ptm_core.pretrained.checkpoint import load
        from ptm_core.pretrained.engines import engine_for
        from ptm_core.text.hub_tokenizer import HubTokenizer

        return engine_for(load(name, folder), HubTokenizer(folder, name))


@lru_cache(maxsize=6)
def cached_engine(model: str) -> "HubEngine":
    return load_engine(model)


def _call(question: partial[Any], keep: int) -> Any:
    return question()


@dataclass(frozen=True)
class Backend:
    """By default, each question is computed when it is asked, in the thread that asks."""

    engine: Callable[[str], "HubEngine"] = cached_engine
    answer: Callable[[partial[Any], int], Any] = _call
    """Is given a question, and how many answers of its kind are worth keeping."""
