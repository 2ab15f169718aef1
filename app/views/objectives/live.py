"""Real models on /objectives: BERT's guesses, and ELECTRA's generator. Torch loads on first use."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

import streamlit as st

from app import draw, models
from app.address import Address
from app.language import t
from ptm_core.figures import Chip, Row, TokenFigure
from ptm_core.figures.guesses import guess_label, percent
from ptm_core.objectives import Example, Sampler
from ptm_core.pretrained import generator_for, guess_targets
from ptm_core.pretrained.on_examples import GENERATORS, GUESSERS, Guessed
from ptm_core.text import Passage


@contextmanager
def working(slow: bool = True) -> Iterator[None]:
    with st.spinner(t("schemeviews.guess.working")) if slow else nullcontext():
        yield


def generator(passage: Passage) -> Sampler | None:
    return generator_for(passage.document.language, models.shared_judges())


def offer_generator(at: Address, passage: Passage) -> None:
    with draw.fold(t("schemeviews.real_generator")):
        if models.offer(at, models.shared_judges()[GENERATORS[passage.document.language][0]]):
            st.rerun()


def guesses(at: Address, example: Example) -> Guessed | None:
    """BERT's guesses; None while its download is on offer, or if nothing is hidden."""
    judge = models.shared_judges()[GUESSERS[example.document.language]]
    with draw.guard():
        if models.offer(at, judge):
            with working():
                return guess_targets(example, judge)
    return None


def beside_the_truth(figure: TokenFigure, guessed: Guessed | None) -> TokenFigure:
    """With a last row for the text's columns: each guess beneath the token that it is for."""
    if guessed is None:
        return figure
    columns = {chip.pick: column for column, chip in figure.rows[0].placed()}
    chips = [
        Chip(
            guess_label(row.guesses[0]),
            "good" if row.correct else "bad",
            under=f"{row.guesses[0].p:.0%}",
            column=columns[row.origin],
        )
        for row in sorted(guessed.rows, key=lambda row: row.origin)
    ]
    row = Row(t("figures.rows.guess"), chips, guessed.judge.title, follows=True)
    end = len(figure.blocks()[0])
    # Rows after it move down by one, and so do the pointers to them.
    later = [
        replace(each, chips=[_pointing_past(chip, end) for chip in each.chips])
        for each in figure.rows[end:]
    ]
    return replace(figure, rows=[*figure.rows[:end], row, *later])


def _pointing_past(chip: Chip, row: int) -> Chip:
    return replace(chip, sees=chip.sees and [(r + (r >= row), j) for r, j in chip.sees])


def table(at: Address, guessed: Guessed) -> None:
    truth, best, chance, rank = (
        t(f"schemeviews.guess.{name}") for name in ("truth", "best", "chance", "rank")
    )
    rows = [
        {
            truth: row.truth,
            best: "  ·  ".join(f"{guess_label(guess)} {percent(guess.p)}" for guess in row.guesses),
            chance: percent(row.p_truth) if row.rank else None,
            rank: row.rank or t("pretrained.not_one_token"),
        }
        for row in guessed.rows
    ]
    draw.table(at, rows, "guesses")
    draw.notes([t("schemeviews.guess.by", model=guessed.judge.title), *guessed.notes])
