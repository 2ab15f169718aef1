"""MacBERT: masked language modelling as correction, with no [MASK]."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from numpy.random import Generator

from ptm_core.messages import Language, Message
from ptm_core.objectives import selectors
from ptm_core.objectives.corrupters import Shares, overwrite, random_tokens
from ptm_core.objectives.example import Action, Example
from ptm_core.objectives.packing import Packed, ints, positions_in
from ptm_core.objectives.scheme import Draw, TokenTask
from ptm_core.settings import setting
from ptm_core.text import detect_language
from ptm_core.text.document import Passage
from ptm_core.text.similar import similar_groups, similar_words
from ptm_core.text.tokenizer import Tokenizer

ByLength = dict[int, list[tuple[int, ...]]]
NGRAM_WEIGHTS = (0.4, 0.3, 0.2, 0.1)


@dataclass(frozen=True)
class MacBert(Shares, TokenTask):
    """15% of words, in runs of 1 to 4, become a similar word (80%), a random one or stay.

    The paper takes neighbours from word2vec and does not say what becomes of one of another
    length. Ours come from a list, and must have as many tokens as the word that they replace.

    A word without one gets a random word. That is rare with word2vec and common with our list, so
    an example made to be looked at selects among the listed words (`Draw.listed_words`). Training
    selects among all, or the model would never learn to predict the others.
    """

    kind = "cloze"
    main_share = "similar_share"
    unit = "word"
    similar_share: float = setting(0.8, 0, 1, step=0.05)
    rate: float = setting(0.15, 0, 1, step=0.05)

    def corrupt(self, packed: Packed, draw: Draw) -> Example:
        rng, words = draw.rng, packed.units("word")
        packed = packed.noted(Message("objectives.similar_list"))
        if draw.chosen is None:
            quota, candidates = selectors.budget(self.rate, len(words)), words
            if draw.listed_words:
                listed = [word for word in words if _similar(packed.passage(word))]
                key = "objectives.listed_words" if listed else "objectives.no_listed_word"
                packed = packed.noted(Message(key, listed=len(listed), words=len(words)))
                candidates = listed or words
            spans = selectors.ngrams(candidates, quota, NGRAM_WEIGHTS, rng, count_units=True)
        else:
            spans = selectors.chosen(packed, draw.chosen, "word")
        positions = positions_in(spans)
        inside = set(positions.tolist())
        selected = [packed.passage(word) for word in words if word[0] in inside]
        ids: list[int] = []
        actions: list[int] = []
        drawn = self.actions(Action.SIMILAR, len(selected), rng)
        for word, wanted in zip(selected, drawn.tolist(), strict=True):
            spelling, action = _replacement(word, Action(wanted), rng)
            ids += spelling
            actions += [action] * len(word)
        stream = overwrite(packed.stream, positions, ints(ids), ints(actions))
        return packed.example(packed.token_targets("mlm", positions), stream=stream, spans=spans)


def _replacement(word: Passage, action: Action, rng: Generator) -> tuple[Sequence[int], Action]:
    if action is Action.UNCHANGED:
        return word.ids.tolist(), action
    if action is Action.SIMILAR and (options := _similar(word)):
        return options[int(rng.integers(len(options)))], action
    if options := _any_word(word.document.tokenizer, *_language_and_lead(word)).get(len(word), []):
        return options[int(rng.integers(len(options)))], Action.RANDOM
    return random_tokens(word.document, len(word), rng).tolist(), Action.RANDOM


def _similar(word: Passage) -> list[tuple[int, ...]]:
    """The token ids of each listed word that can take this one's place."""
    language, lead = _language_and_lead(word)
    similar = _spellings(word.document.tokenizer, similar_words(word.text, language), lead)
    return [ids for ids in similar.get(len(word), ()) if list(ids) != word.ids.tolist()]


def _language_and_lead(word: Passage) -> tuple[Language, str]:
    """The lead is the space before an English word, which byte-level vocabularies spell too."""
    language = detect_language(word.text) if word.text.isalpha() else word.document.language
    return language, " " if language == "en" and word.start > 0 else ""


@lru_cache(maxsize=4096)
def _spellings(tokenizer: Tokenizer, words: tuple[str, ...], lead: str) -> ByLength:
    """The words that the vocabulary can spell, by their number of tokens."""
    by_length = defaultdict(list)
    for word in words:
        ids = tuple(tokenizer.encode(lead + word)[0].tolist())
        if tokenizer.specials.unknown not in ids:
            by_length[len(ids)].append(ids)
    return dict(by_length)


@lru_cache(maxsize=16)
def _any_word(tokenizer: Tokenizer, language: Language, lead: str) -> ByLength:
    return _spellings(tokenizer, tuple(similar_groups(language)), lead)
