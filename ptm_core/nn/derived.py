"""Networks that are made from another: ELECTRA's generator and DistilBERT's student."""

import re

from ptm_core.nn.network import Network


def generator_for(discriminator: Network, shrink: int = 2, seed: int = 0) -> Network:
    """ELECTRA (section 3.2): as deep, `shrink` times narrower, with the very same embeddings."""
    generator = Network(discriminator.config.generator(shrink), seed)
    generator.encoder.embeddings = discriminator.embeddings
    return generator


def student_of(teacher: Network) -> Network:
    """DistilBERT (section 3): starts as a copy of the teacher's layers 0, 2, 4 and so on."""
    student = Network(teacher.config.student())
    weights = teacher.state_dict()
    student.load_state_dict(
        {
            name: weights[re.sub(r"(?<=layers\.)\d+", lambda n: str(2 * int(n[0])), name)]
            for name in student.state_dict()
        }
    )
    return student
