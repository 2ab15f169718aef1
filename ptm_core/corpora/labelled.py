"""The user's labelled table to a task: one text and a class, or two texts and a class."""

import re
import unicodedata
from collections import Counter
from random import Random

from ptm_core.corpora.corpus import Labelled, Reading, Split, Task
from ptm_core.corpora.files import notes_on
from ptm_core.corpora.markup import cell_text
from ptm_core.corpora.prose import tidy
from ptm_core.corpora.records import contents
from ptm_core.corpora.tables import TEXT_NAMES, Table, find_column, text_columns
from ptm_core.errors import LabError
from ptm_core.messages import Message

FEWEST_EXAMPLES, MOST_CLASSES, HELD_OUT_SHARE = 10, 50, 0.2
_LABEL_NAMES = r"(?i)(gold_)?(labels?|class|category|target|sentiment|y)|标签|類別|类别|分类|情感"
_PAIR_NAMES = r"(?i)(.*[^a-z])?b|.*\D[2二]|#2 .*|hypothesis|second|question"


def read_labelled(
    data: bytes | str,
    name: str = "labels.csv",
    *,
    seed: int = 0,
    encoding: str | None = None,
    column: str | None = None,
    second_column: str | None = None,
    label_column: str | None = None,
) -> Task:
    """A task of shape "sentence" or "pair", with a fifth of each class held out.

    Columns that are not named are worked out. An empty `second_column` says there is none.
    """
    found, read = contents(data, name, encoding, "table", left_out := Counter[str]())
    table = {} if isinstance(found, str) else found
    named = (each and find_column(table, each) for each in (column, second_column, label_column))
    first, second, label, doubts = _columns(table, *named)
    spelled, examples = _spellings(table[label]), dict[tuple[str, str], Labelled]()
    for place, cell in enumerate(table[label]):
        one, other = (cell_text(table[n][place], left_out) if n else "" for n in (first, second))
        if not (one and spelled[cell]):
            left_out["incomplete"] += 1
        elif earlier := examples.get((one, other)):
            left_out["repeats" if earlier.label == spelled[cell] else "conflicts"] += 1
        else:
            examples[one, other] = Labelled(one, other, spelled[cell])
            left_out["no_second"] += bool(second and not other)
    sizes = Counter(example.label for example in examples.values())
    if len(examples) < FEWEST_EXAMPLES:
        raise LabError("corpora.few_examples", count=len(examples), least=FEWEST_EXAMPLES)
    if not 2 <= len(sizes) <= min(MOST_CLASSES, len(examples) // 2):
        raise LabError("corpora.bad_classes", name=label, count=len(sizes), most=MOST_CLASSES)
    merged = [f"{cell} → {name}" for cell, name in spelled.items() if cell != name]
    rare = [name for name, n in sizes.items() if n < max(2, max(sizes.values()) / 50)]
    for key, names in (("corpora.note.spelling", merged), ("corpora.doubt.rare", rare)):
        doubts += [Message(key, names=", ".join(names)[:200])] if names else []
    notes = (*read.notes, *doubts, *notes_on([one for one, _ in examples], left_out))
    read = Reading(read.encoding, "lines", tuple(table), first, second, label, notes)
    split = _split(list(examples.values()), sizes, Random(seed))
    return Task("pair" if second else "sentence", tuple(sorted(sizes)), split, read)


def _columns(table: Table, *named: str | None) -> tuple[str, str | None, str, list[Message]]:
    """The columns of the text, the second text and the label, and what is in doubt about them."""
    (first, second, label), doubts, amounts = named, [], text_columns(table)
    names, rows = [n for n in table if n not in named], len(next(iter(table.values())))
    if not (label := label or next((n for n in names if re.fullmatch(_LABEL_NAMES, n)), None)):
        values = {name: len({*table[name]} - {""}) for name in reversed(names)}
        few = [n for n, count in values.items() if 2 <= count <= min(rows // 2, 2 * MOST_CLASSES)]
        if len(table) < 2 or not few:
            raise LabError("corpora.no_label_column", known=", ".join(table)[:200])
        label, *others = sorted(few, key=lambda n: (10 * table[n].count("") // rows, values[n]))
        doubts += [Message("corpora.doubt.label", name=label, other=n) for n in others[:1]]
    free = [name for name in amounts if name not in (label, first, second)]
    if not (text := first or (free and free.pop(0))):
        raise LabError("corpora.no_text_column", known=", ".join(table)[:200])
    if second is None and free and (share := amounts[free[0]] / amounts.get(text, 1)) > 0.1:
        other = free[0]  # a pair if they are named as one, or else are full and alike in size
        paired = re.fullmatch(_PAIR_NAMES, text) or re.fullmatch(_PAIR_NAMES, other)
        full = 3 * len(set(table[other])) > rows > 50 * table[other].count("")
        if paired or (full and share > 0.4 and not TEXT_NAMES.fullmatch(text)):
            text, second = (text, other) if first else (n for n in table if n in (text, other))
        doubt = "corpora.doubt.pair" if second else "corpora.doubt.single"
        doubts += [] if paired else [Message(doubt, name=text, other=second or other)]
    if len({label, text, second}) < 3:
        raise LabError("corpora.same_column")
    return text, second or None, label, doubts


def _spellings(cells: list[str]) -> dict[str, str]:
    """Each cell's class: "Bad", "bad." and "ｂａｄ", or "1" and "1.0", take the commonest form."""
    usual, spelled = dict[str, str](), {}
    for cell, _ in Counter(cells).most_common():
        label = re.sub(r"^(-?\d+)[.,]0+$", r"\1", tidy(cell))
        key = unicodedata.normalize("NFKC", label).casefold().replace("−", "-")
        spelled[cell] = usual.setdefault(key.strip(".,;!。、'\"‘’“” ") or key, label)
    return spelled


def _split(examples: list[Labelled], sizes: Counter[str], rng: Random) -> Split[Labelled]:
    wanted = {label: max(round(HELD_OUT_SHARE * n), n > 1) for label, n in sizes.items()}
    train, held_out = list[Labelled](), list[Labelled]()
    for example in rng.sample(examples, len(examples)):
        wanted[example.label] -= 1
        (held_out if wanted[example.label] >= 0 else train).append(example)
    rng.shuffle(train)
    rng.shuffle(held_out)
    return Split(tuple(train), tuple(held_out))
