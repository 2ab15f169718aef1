"""Documents to examples: every masking and corruption scheme. No torch.

A scheme is composed of a packer (`packing`, `pairs`), a selector (`selectors`) and a corrupter
(`corrupters`). Start at `cloze.Bert`.
"""

from ptm_core.objectives.drawing import corrupt
from ptm_core.objectives.example import NOWHERE, Action, Example, Stream, Targets
from ptm_core.objectives.registry import SCHEMES, make_scheme
from ptm_core.objectives.scheme import Draw, Head, Joint, Sampler, Scheme, SentenceTask, TokenTask

__all__ = [
    "NOWHERE",
    "SCHEMES",
    "Action",
    "Draw",
    "Example",
    "Head",
    "Joint",
    "Sampler",
    "Scheme",
    "SentenceTask",
    "Stream",
    "Targets",
    "TokenTask",
    "corrupt",
    "make_scheme",
]
