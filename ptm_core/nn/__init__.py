"""The Transformer that every recipe configures. Read embeddings, attention, transformer, network.

Shapes: B sequences, n tokens, H width, A heads, d = H / A, E embedding width, V vocabulary,
L layers; q queries, k keys and K targets. This package, config and size import no torch.
"""

from ptm_core.nn.config import FAMILIES, Architecture

__all__ = ["FAMILIES", "Architecture"]
