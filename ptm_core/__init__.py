"""PTM Lab: how language models are pretrained, as code that can be read, drawn and trained.

`__all__` is the public API. Each name is imported when first used, so that drawing an example
never waits for torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ptm_core import _moved  # noqa: F401

if TYPE_CHECKING:
    from ptm_core.corpora import CORPORA, load_corpus
    from ptm_core.course.worksheet import make_worksheets
    from ptm_core.errors import LabError
    from ptm_core.experiments import EXPERIMENTS, run_experiment
    from ptm_core.figures import example_figure, mask_figure, to_svg
    from ptm_core.masks import MASKS, make_mask
    from ptm_core.objectives import SCHEMES, Example, corrupt
    from ptm_core.pretrained import JUDGES, predict
    from ptm_core.recipes import RECIPES
    from ptm_core.text import get_tokenizer, read
    from ptm_core.training import load, restore, save, train

__all__ = [
    "CORPORA",
    "EXPERIMENTS",
    "JUDGES",
    "MASKS",
    "RECIPES",
    "SCHEMES",
    "Example",
    "LabError",
    "corrupt",
    "example_figure",
    "get_tokenizer",
    "load",
    "load_corpus",
    "make_mask",
    "make_worksheets",
    "mask_figure",
    "predict",
    "read",
    "restore",
    "run_experiment",
    "save",
    "to_svg",
    "train",
]

_HOMES = {
    "errors": ("LabError",),
    "text": ("read", "get_tokenizer"),
    "corpora": ("CORPORA", "load_corpus"),
    "masks": ("MASKS", "make_mask"),
    "objectives": ("SCHEMES", "Example", "corrupt"),
    "recipes": ("RECIPES",),
    "training": ("train", "restore", "save", "load"),
    "pretrained": ("JUDGES", "predict"),
    "experiments": ("EXPERIMENTS", "run_experiment"),
    "figures": ("example_figure", "mask_figure", "to_svg"),
    "course.worksheet": ("make_worksheets",),
}


def __getattr__(name: str) -> object:
    for package, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{package}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
