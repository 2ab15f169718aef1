"""A trained generator, as the sampler of the `electra` scheme."""

from dataclasses import dataclass, field

import numpy as np
import torch

from ptm_core.messages import Message
from ptm_core.objectives import Example
from ptm_core.text.tokenizer import Ints
from ptm_core.training.losses import sample
from ptm_core.training.trained import Trained


@dataclass(frozen=True)
class GeneratorSampler:
    """Has its own random generator, so that the masks stay those of the training step."""

    model: Trained
    rng: torch.Generator = field(default_factory=lambda: torch.Generator().manual_seed(0))

    @property
    def label(self) -> Message:
        return Message("training.sampled_by_generator", step=self.model.state.step)

    def sample(self, masked: Example, rng: np.random.Generator) -> Ints:
        return sample(self.model.logits(masked)["mlm"], self.rng).numpy()
