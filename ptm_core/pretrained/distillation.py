"""A teacher and its student on one blank (Hinton et al. 2015; Sanh et al. 2019, section 2)."""

import time
from dataclasses import dataclass

import numpy as np

from ptm_core.errors import LabError
from ptm_core.inference.answers import likeliest, softmax
from ptm_core.inference.engine import Floats
from ptm_core.inference.filling import tokenize_with_blanks
from ptm_core.inference.inputs import spelled
from ptm_core.messages import Message
from ptm_core.pretrained.judge import Judge, question
from ptm_core.settings import Setting

SHOWN = 8
TRIALS = 3


@dataclass(frozen=True, eq=False)
class TimedLogits:
    logits: Floats  # (vocabulary,)
    parameters: int
    seconds: float  # the quickest of a few passes over this text, on this machine


@dataclass(frozen=True, eq=False)
class Distilled:
    teacher: TimedLogits
    student: TimedLogits
    shown: dict[int, str]
    """The teacher's likeliest tokens and the student's best, in the teacher's order."""
    notes: tuple[Message, ...]

    def distributions(self, temperature: float) -> tuple[Floats, Floats]:
        Setting(1.0, 0.05, 100).read("temperature", temperature)
        return softmax(self.teacher.logits, temperature), softmax(self.student.logits, temperature)

    def shares(self, temperature: float) -> tuple[Floats, Floats]:
        """The distributions over the shown tokens alone.

        Over the whole vocabulary, a higher temperature lowers every likely token: it also lifts
        thirty thousand unlikely ones.
        """
        teacher, student = (p[list(self.shown)] for p in self.distributions(temperature))
        return teacher / teacher.sum(), student / student.sum()

    def divergence(self, temperature: float) -> float:
        """KL(teacher || student) in nats: the distillation loss, less the teacher's entropy."""
        p, q = (np.maximum(d, 1e-38).astype(np.float64) for d in self.distributions(temperature))
        return max(float((p * np.log(p / q)).sum()), 0.0)


@question(keep=64)
def distil(teacher: Judge, student: Judge, text: str) -> Distilled:
    """Both models' logits for the first blank. Any temperature can then be tried at no cost."""
    engines = teacher.open("mlm"), student.open("mlm")
    encoded, other = (tokenize_with_blanks(engine, text) for engine in engines)
    if not np.array_equal(encoded.framed(), other.framed()):
        raise LabError("pretrained.not_a_student")
    outputs = []
    for engine in engines:
        seconds = []
        for _ in range(TRIALS):
            start = time.perf_counter()
            logits = engine.masked(encoded.framed()[None], encoded.blanks[:1] + 1)[0, 0]
            seconds.append(time.perf_counter() - start)
        outputs.append(TimedLogits(logits, engine.parameters, min(seconds)))
    first, second = (output.logits for output in outputs)
    ids = {*likeliest(first, SHOWN).tolist(), *likeliest(second, 2).tolist()}
    shown = {i: spelled(encoded.tokenizer, i) for i in sorted(ids, key=lambda i: -first[i])}
    notes = encoded.notes + (Message("pretrained.first_only"),) * (len(encoded.blanks) > 1)
    return Distilled(outputs[0], outputs[1], shown, notes)
