"""A fitted head: one row of weights on top of a frozen checkpoint, kept in a small file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from ptm_core.errors import LabError
from ptm_core.inference.engine import Floats
from ptm_core.messages import LANGUAGES, Language
from ptm_core.pretrained.files import short_name
from ptm_core.pretrained.judge import HeldOutScore
from ptm_core.text.hub import HostError

FORMAT = 2
"""An order head of format 1 reads one order of a pair, and no head of that format is calibrated."""


@dataclass(frozen=True, eq=False)
class FittedHead:
    """Logistic regression. Its task, and its figure on the test documents, are in `score`."""

    model: str
    language: Language
    weight: Floats  # (features,)
    bias: float
    score: HeldOutScore
    fitted_on: int
    """Examples, counted as in `score`."""
    everyday: HeldOutScore | None = None
    """An order head's figure on pairs in which the second sentence leans on the first."""
    adapters: Mapping[str, Floats] = field(default_factory=dict)
    """The weights of low-rank adapters in the checkpoint's blocks, if it has any."""
    format: int = FORMAT

    def logits(self, features: Floats) -> Floats:
        if features.shape[-1] != len(self.weight):
            raise LabError("pretrained.head_does_not_fit", model=short_name(self.model))
        return features @ self.weight + np.float32(self.bias)

    def probabilities(self, features: Floats) -> Floats:
        probabilities: Floats = np.exp(-np.logaddexp(0, -self.logits(features)))
        return probabilities

    def to_bytes(self) -> bytes:
        about = asdict(self)
        del about["weight"], about["adapters"]
        return save({"weight": self.weight, **self.adapters}, {"head": json.dumps(about)})


def read_head(file: Path) -> FittedHead:
    refusal = HostError("pretrained.not_a_head", file=file.name, where=file)
    try:
        with safe_open(file, "np") as opened:
            about = json.loads(opened.metadata()["head"])
        tensors = load_file(file)
        scores = {
            key: HeldOutScore(**about[key]) for key in ("score", "everyday") if about.get(key)
        }
        head = FittedHead(**about | scores | {"weight": tensors.pop("weight"), "adapters": tensors})
        known = about["format"] in (1, FORMAT) and head.score.task in ("sop", "rtd")
    except (OSError, SafetensorError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise refusal from error
    if not known or head.language not in LANGUAGES:
        raise refusal
    return head
