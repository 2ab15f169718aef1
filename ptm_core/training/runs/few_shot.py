"""GPT-3's test (section 2.4): solved examples go in the prompt, and no weight changes."""

from dataclasses import replace
from statistics import fmean

from numpy.random import default_rng

from ptm_core.corpora import Probe, Split
from ptm_core.training.history import FewShot
from ptm_core.training.trained import Trained

QUESTIONS = 60


def few_shot(model: Trained, prompts: Split[Probe], most: int) -> tuple[FewShot, ...]:
    """Accuracy with none, one and `most` examples, on the same held-out questions.

    A count of examples that does not fit in the model's context is left out.
    """
    questions, results = prompts.held_out[:QUESTIONS], []
    if not (questions and prompts.train):
        return ()
    gap = " " if model.language == "en" else ""
    chance = fmean(1 / max(len(question.options), 1) for question in questions)
    for shots in sorted({0, 1, most}):
        rng, asked = default_rng(shots), []
        for question in questions:
            others = [shot.text for shot in prompts.train if shot.answer != question.answer]
            lead = "".join(others[k] + gap for k in rng.permutation(len(others))[:shots])
            start, end = question.start + len(lead), question.end + len(lead)
            asked.append(replace(question, text=lead + question.text, start=start, end=end))
        longest = max(len(model.tokenizer.encode(probe.text[: probe.end])[0]) for probe in asked)
        if longest <= model.max_tokens or model.network.config.memory:
            results.append(FewShot(shots, fmean(completes(model, p) for p in asked), chance))
    return tuple(results)


def completes(model: Trained, probe: Probe) -> bool:
    """Are the model's likeliest tokens exactly the probe's answer, the answer being hidden?"""
    ids, offsets = model.tokenizer.encode(probe.text)
    blanks = [at for at, (a, b) in enumerate(offsets) if b > probe.start and a < probe.end]
    return all(int(model.logits_at(ids, blanks, at).argmax()) == ids[at] for at in blanks)
