"""Whether a judge can read a text at all. One that cannot still outputs numbers, which mislead."""

import unicodedata

from ptm_core.inference.engine import Task
from ptm_core.inference.inputs import BLANKS, language_of, listed
from ptm_core.messages import CORE, Message
from ptm_core.pretrained.judge import Judge, question
from ptm_core.pretrained.tiny import RunJudge, TinyJudge, story_question
from ptm_core.text.characters import HAN_RUN

FOREIGN = 0.2
"""The largest share of a text's letters that may be neither Latin nor Chinese."""


def unreadable(judge: Judge, task: Task, *texts: str) -> Message | None:
    """Why `judge` cannot read these texts, or None if it can.

    It cannot if they are in another language or script, or if it has no token for more of their
    words than `judge.unknown_share`. Punctuation and emoji are not words.
    """
    letters = [c for c in BLANKS.sub("", "".join(texts)) if c.isalpha()]
    other_script = sum(not _latin_or_chinese(c) for c in letters) > FOREIGN * len(letters)
    if letters and (other_script or language_of(*texts) != judge.language):
        spoken = Message(f"pretrained.languages.{judge.language}")
        return Message("pretrained.declines.language", judge=judge.title, language=spoken)
    if task == "next":  # it never reads beyond the first blank
        texts = tuple(BLANKS.split(text)[0] for text in texts)
    return _unknown_words(judge, task, "\n".join(BLANKS.sub(" ", text) for text in texts))


def _latin_or_chinese(letter: str) -> bool:
    return (
        letter.isascii() or bool(HAN_RUN.match(letter)) or "LATIN" in unicodedata.name(letter, "")
    )


@question(keep=2048)
def _unknown_words(judge: Judge, task: Task, text: str) -> Message | None:
    tokenizer = judge.open(task).tokenizer
    ids, offsets = tokenizer.encode(text)
    typed = (text[start:end].strip() for start, end in offsets.tolist())
    words = [(w, i) for w, i in zip(typed, ids.tolist(), strict=True) if any(map(str.isalnum, w))]
    unknown = [word for word, i in words if i == tokenizer.specials.unknown]
    if len(unknown) <= judge.unknown_share * len(words):
        return None
    key = "vocabulary" if judge.unknown_share else "stories"
    return Message(f"pretrained.declines.{key}", judge=judge.title, words=listed(unknown, 6))


def readable_text(judge: Judge) -> str:
    """A text that `judge` can read, to offer in place of a text that it cannot."""
    if isinstance(judge, TinyJudge) and judge.knows_only_stories:
        return story_question(judge.language).text
    if isinstance(judge, RunJudge) and (watched := judge.state.watch):
        return watched
    return CORE.text("judges.examples.pair", judge.language)
