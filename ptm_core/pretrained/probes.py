"""Questions with known answers. A file can hold every weight of a head, and the head be noise."""

from ptm_core.inference.engine import Engine, Task
from ptm_core.inference.filling import FILLERS
from ptm_core.inference.verdicts import classify_pair, find_replaced
from ptm_core.messages import Language, Message

# A text with a blank, and the answers of which one must be among the first five guesses.
BLANKS: dict[Language, tuple[tuple[str, tuple[str, ...]], ...]] = {
    "en": (
        ("Thank you very [MASK] for your help.", ("much",)),
        ("She was born in the United [MASK] of America.", ("states",)),
    ),
    "zh": (("一年有十二个[MASK]。", ("月",)), ("北京是中国的首[MASK]。", ("都",))),
}

# Sentences that follow each other, on unrelated subjects.
PAIRS: dict[Language, tuple[tuple[str, str], ...]] = {
    "en": (
        ("Anna Berg was born in Oslo in 1950.", "She later moved to Rome, where she died."),
        ("The army attacked the castle at dawn.", "However, the attack failed."),
        ("Copper is a soft, reddish metal.", "It is also used to make electric wire."),
        ("The band released a first album in 1991.", "A second album followed two years later."),
    ),
    "zh": (
        ("王明一九五零年出生于上海。", "后来他搬到北京，并在那里去世。"),
        ("敌军在黎明时分进攻这座城堡。", "但是，这次进攻失败了。"),
        ("铜是一种柔软的红色金属。", "它也常被用来制造电线。"),
        ("乐队在一九九一年发行了首张专辑。", "两年后，他们又推出了第二张专辑。"),
    ),
}

# A sentence with a gap, the word that belongs there, and one that does not.
REPLACEMENTS: dict[Language, tuple[tuple[str, str, str], ...]] = {
    "en": (
        ("She drank a glass of {} and went to bed.", "water", "roads"),
        ("The capital of France {} Paris.", "is", "of"),
        ("He opened the {} and walked into the room.", "door", "quickly"),
    ),
    "zh": (
        ("她喝了一杯{}就去睡觉了。", "水", "路"),
        ("北京{}中国的首都。", "是", "吃"),
        ("他打开{}走进了房间。", "门", "很"),
    ),
}

MARGIN = 0.2
"""How much likelier, on average, the right case must be than the wrong one."""


def failed_probe(engine: Engine, task: Task, language: Language) -> Message | None:
    """What the engine got wrong, or None if it passes."""
    if task in FILLERS:
        for text, answers in BLANKS[language]:
            found = [guess.token for guess in FILLERS[task](engine, text, "", 5).slots[0]]
            if not {token.lower() for token in found} & set(answers):
                return Message("pretrained.probe.blank", text=text, found=", ".join(found))
        return None
    gaps = _detector_gaps(engine, language) if task == "rtd" else _pair_gaps(engine, task, language)
    # Written so that NaN fails. One miss is allowed, as even a good head is not always right.
    if sum(gaps) / len(gaps) > MARGIN and sum(gap <= 0 for gap in gaps) <= 1:
        return None
    return Message(f"pretrained.probe.{task}")


def _pair_gaps(engine: Engine, task: Task, language: Language) -> list[float]:
    pairs = PAIRS[language]
    wrong = [(b, a) if task == "sop" else (a, pairs[i - 1][1]) for i, (a, b) in enumerate(pairs)]
    return [
        classify_pair(engine, task, *good).p - classify_pair(engine, task, *bad).p
        for good, bad in zip(pairs, wrong, strict=True)
    ]


def _detector_gaps(engine: Engine, language: Language) -> list[float]:
    def suspicion(sentence: str, word: str) -> float:
        tokens = find_replaced(engine, sentence.format(word)).tokens
        return next(token.p for token in tokens if token.end > sentence.index("{"))

    return [suspicion(s, bad) - suspicion(s, good) for s, good, bad in REPLACEMENTS[language]]
