"""The two-way questions: does B follow A, are they in order, and which tokens were replaced?"""

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import Detected, PairVerdict, TokenVerdict
from ptm_core.inference.engine import Engine, Task
from ptm_core.inference.inputs import tokenize
from ptm_core.messages import Message
from ptm_core.text.tokenizer import Ints


def pack_pair(engine: Engine, first: str, second: str) -> tuple[Ints, Ints, tuple[Message, ...]]:
    """Ids and segments of [CLS] A [SEP] B [SEP], and notes. A cut keeps the text at the join."""
    if not first.strip() or not second.strip():
        raise LabError("pretrained.two_texts")
    a, b = tokenize(engine.tokenizer, first), tokenize(engine.tokenizer, second)
    max_tokens = engine.limit - 3
    a = a.cut(max(max_tokens // 2, max_tokens - len(b)), keep_end=True)
    b = b.cut(max_tokens - len(a))
    ids = np.concatenate([a.framed(), b.framed()[1:]])
    segments = np.repeat([0, 1], [len(a) + 2, len(b) + 1])
    notes = tuple(
        Message("pretrained.in_sentence", sentence=name, note=note)
        for name, encoded in (("A", a), ("B", b))
        for note in encoded.notes
    )
    return ids, segments, notes


def classify_pair(engine: Engine, task: Task, first: str, second: str) -> PairVerdict:
    ids, segments, notes = pack_pair(engine, first, second)
    return PairVerdict(engine.pair(task, ids, segments), notes)


def find_replaced(engine: Engine, text: str) -> Detected:
    encoded = tokenize(engine.tokenizer, text)
    if len(encoded.blanks):
        raise LabError("pretrained.no_mask_for_rtd")
    encoded = encoded.cut(engine.limit - 2)
    probabilities = engine.replaced(encoded.framed())[1:-1].tolist()
    unknown = (encoded.ids == engine.tokenizer.specials.unknown).tolist()
    tokens = []
    for i, (start, end) in enumerate(encoded.offsets.tolist()):
        start = end - len(text[start:end].lstrip())  # some vocabularies count the space before
        tokens.append(TokenVerdict(text[start:end], start, end, probabilities[i], unknown[i]))
    return Detected(tuple(tokens), encoded.notes)
