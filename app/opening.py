"""The draw that a view opens on: a real one, chosen because it shows its scheme's rule plainly.

Chance often shows the exception: a comma is selected, or ELECTRA samples the original token. So a
view whose address gives no seed takes the first seed without such a draw, and shows that seed in
its box. No scheme is bent: a seed that is given, Re-roll and the tallies draw as they always do.
Seeds are judged at the scheme's usual settings, so that moving a slider never changes the seed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import streamlit as st

from app import controls
from app.address import Address
from ptm_core.errors import LabError
from ptm_core.objectives import SCHEMES, Action, Example, Sampler, corrupt
from ptm_core.objectives.studies import selected_tokens
from ptm_core.text import Passage

SEEDS = range(100)  # if each has an exception, the first with the fewest is taken
# Each try with a real generator is a pass of a model, and a good one mostly samples the original.
SAMPLED_SEEDS, MOST_SAMPLED_SEEDS = 6, 30  # after the first, one replaced token will do
ENOUGH = 3  # selected tokens that follow the rule; a long text keeps its usual few that do not

_NOT_MASKED = (Action.RANDOM, Action.UNCHANGED, Action.INSERTED)
_ON_SPANS = ("albert", "spanbert", "t5", "bart", "bart-infill", "glm", "ul2")
_SHUFFLING = ("bart", "bart-permute", "bart-rotate", "t5-deshuffle", "ernie2-reorder")
# The label that shows what the task is about. In other tasks, any label does.
_TELLING_LABEL = {
    "nsp": "random",
    "sop": "swapped",
    "ernie2-distance": "same-document",
    "ernie2-token-doc": "yes",
    "ernie2-relevance": "clicked",
}


def exceptions(name: str, example: Example, chosen: bool = False) -> Iterator[str]:
    """The ways in which a draw hides its scheme's rule. A selection that was `chosen` has none."""
    if SCHEMES[name].selects and not chosen:
        yield from _of_selection(name, example)
    yield from _of_replacement(example)
    origins = [origin for origin in example.encoder.origins.tolist() if origin >= 0]
    if name in _SHUFFLING and origins == sorted(origins):
        yield "not_shuffled"
    first = example.targets[0]
    if name == "xlnet" and len(first) > 1 and (np.diff(first.positions) > 0).all():
        yield "left_to_right"
    if name in _TELLING_LABEL and first.classes.index(_TELLING_LABEL[name]) not in first.labels:
        yield "plain_label"
    yield from _of_later(name, example)


def _of_later(name: str, example: Example) -> Iterator[str]:
    """The ways in which a scheme from after 2020 looks like its parent, or is hard to read."""
    origins = example.targets[0].origins
    if name == "fim" and example.drawn["layout"] != "psm":
        yield from ("not_psm", "like_parent")
    if name == "fim" and min(map(len, example.parts.values()), default=0) < 2:
        yield from ("short_part", "too_little")
    if example.uncut is not None and len(set(example.uncut.tolist())) < len(example.uncut):
        yield "split_token"
    if name == "glm" and (np.diff(origins[origins >= 0]) > 0).all():
        yield "left_to_right"
    if name == "ul2" and (example.drawn["denoiser"] != "X" or len(example.spans) < 2):
        yield "like_parent"
    if name == "diffusion" and not 0.35 < float(example.drawn["rate"]) < 0.65:
        yield "like_parent"


def _of_selection(name: str, example: Example) -> Iterator[str]:
    document, unit = example.document, SCHEMES[name].unit
    tokens = selected_tokens(example)
    if not tokens:
        yield from (
            "nothing",
            "too_little",
            "like_bert",
            "few_words",
        )  # the worst that a draw can do
    stream = (example.generator or example).encoder
    pairs = zip(stream.origins.tolist(), stream.actions.tolist(), strict=True)
    masked = tokens - {origin for origin, action in pairs if action in _NOT_MASKED}
    if _too_few(sum(any(map(str.isalnum, document.typed(k))) for k in masked), len(tokens)):
        yield "few_words"
    if (boundary := example.head("sbo")) is not None and not len(boundary):
        yield "no_boundary"  # every span is at an edge of the text
    if name in _ON_SPANS:
        words = document.starts("word")
        if not any(words[start + 1 : stop].any() for start, stop in example.spans):
            yield "too_little"
    if unit != "token" and name not in (*_ON_SPANS, "macbert"):  # its idea is the replacement
        inside = ~document.starts(unit)
        if inside.any() and not inside[list(tokens)].any():  # BERT could have drawn it
            yield from ("too_little", "like_bert")


def _of_replacement(example: Example) -> Iterator[str]:
    actions = (example.generator or example).encoder.actions.tolist()
    selected = sum(action > Action.SPECIAL for action in actions)
    odd = sum(action in _NOT_MASKED for action in actions)
    if odd and 4 * odd >= selected:
        yield "not_masked"
    if example.generator and _too_few(int(example.targets[0].labels.sum()), selected):
        yield "sampled_the_original"
        if not example.targets[0].labels.any():
            yield "nothing_replaced"


def _too_few(following_the_rule: int, selected: int) -> bool:
    return following_the_rule < min(selected, ENOUGH)


@dataclass(frozen=True)
class _Search:
    passage: Passage
    chosen: Sequence[int] | None
    settings: Mapping[str, object] | None
    seeds: Sequence[int]

    def count(self, name: str, seed: int, sampler: Sampler | None = None) -> int:
        """How many exceptions one draw has."""
        scheme = SCHEMES[name].configured(self.settings) if self.settings else SCHEMES[name]
        try:
            example = corrupt(scheme, self.passage, seed=seed, chosen=self.chosen, sampler=sampler)
        except LabError:  # the view says why, whatever the seed
            return 0
        return len(set(exceptions(name, example, self.chosen is not None)))

    def key(self, names: Sequence[str]) -> str:
        """All that the result depends on."""
        document, passage = self.passage.document, self.passage
        units = [passage.starts(SCHEMES[name].unit).tobytes() for name in names]
        read = (document.text, document.tokenizer.name, passage.start, units)
        return repr((names, read, self.chosen, self.settings, self.seeds))


@st.cache_data(max_entries=256, show_spinner=False)
def _plainest(key: str, _names: Sequence[str], _search: _Search) -> int:
    best, fewest, order = 0, np.inf, list(_names)
    for seed in _search.seeds:
        count = 0
        for name in order:
            count += _search.count(name, seed)
            if count >= fewest:
                order = [name, *(other for other in order if other != name)]  # it is hard to please
                break
        else:
            best, fewest = seed, count
            if not count:
                break
    return best


def first_seed(
    names: Sequence[str],
    passage: Passage,
    chosen: Sequence[int] | None = None,
    sampler: Sampler | None = None,
    *,
    settings: Mapping[str, object] | None = None,
    seeds: Sequence[int] = SEEDS,
) -> int:
    """The first seed at which these schemes, together, show the fewest exceptions."""
    search = _Search(passage, chosen, settings, seeds)
    plainest = _plainest(search.key(names), names, search)
    if sampler is None:
        return plainest
    (name,) = names
    least, counts = search.count(name, plainest), {}
    alike = (seed for seed in seeds[seeds.index(plainest) :] if search.count(name, seed) <= least)
    for seed in islice(alike, MOST_SAMPLED_SEEDS):
        counts[seed] = search.count(name, seed, sampler)
        if min(counts.values()) <= least + (len(counts) >= SAMPLED_SEEDS):
            break
    return min(counts, key=counts.__getitem__)


def first(
    at: Address,
    names: Sequence[str],
    passage: Passage,
    chosen: Sequence[int] | None = None,
    sampler: Sampler | None = None,
    **search: Any,
) -> int:
    """`first_seed`, unless the address has a seed and so spares the search."""
    given = at.get("seed") is not None
    return 0 if given else first_seed(names, passage, chosen, sampler, **search)


def seed_box(at: Address, opens_on: int) -> int:
    """Share keeps the seed in use, even if it is the opening one."""
    value = controls.seed_box(at, opens_on)
    at.used["seed"] = str(value)
    return value


def seed(
    at: Address,
    names: Sequence[str],
    passage: Passage,
    chosen: Sequence[int] | None = None,
    sampler: Sampler | None = None,
    **search: Any,
) -> int:
    """The seed's box and Re-roll, opening on `first_seed`."""
    opens_on = first(at, names, passage, chosen, sampler, **search)
    value = seed_box(at, opens_on)
    controls.reroll(at, first=opens_on)
    return value
