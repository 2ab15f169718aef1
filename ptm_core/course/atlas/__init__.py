"""The models behind the recipes: where each came from, what it changed, and how large it was."""

from ptm_core.course.atlas.examples import example_of, four_questions, loss_of
from ptm_core.course.atlas.listing import Listing, listing
from ptm_core.course.atlas.models import ASPECTS, KINDS, MODELS, Model, Size, get_model
from ptm_core.course.atlas.traits import Comparison, compare, differences
from ptm_core.course.atlas.tree import family_tree

__all__ = [
    "ASPECTS",
    "KINDS",
    "MODELS",
    "Comparison",
    "Listing",
    "Model",
    "Size",
    "compare",
    "differences",
    "example_of",
    "family_tree",
    "four_questions",
    "get_model",
    "listing",
    "loss_of",
]
