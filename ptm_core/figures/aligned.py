"""Several examples of one text, a row each, in columns beneath the clean tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from ptm_core.figures.examples import (
    covered,
    example_figure,
    input_chips,
    text_chips,
    tone_meanings,
    variant,
)
from ptm_core.figures.figure import Label
from ptm_core.figures.tokens import Chip, Row, TokenFigure
from ptm_core.messages import Message
from ptm_core.objectives.example import NOWHERE, Action, Example
from ptm_core.objectives.studies import selected_tokens
from ptm_core.text.document import Passage


def aligned_figure(
    examples: Mapping[Label, Example] | Mapping[str, Example],
    passage: Passage,
    seed: int | None = None,
    *,
    title: Label = "",
    notes: Mapping[str, Label] | None = None,
) -> TokenFigure:
    """What became of each token in each example, and whether it is predicted.

    Special tokens, such as [CLS], have no column and are left out, but for UL2's mode token.
    `notes` go beneath the rows' labels.
    """
    text = text_chips(passage)
    rows = [Row(Message("figures.rows.text"), text)]
    for label, example in examples.items():
        note = variant(example) or (notes or {}).get(str(label), "")
        draw = _turn_chips if "middle" in example.parts else _chips
        rows.append(Row(label, draw(example, passage, text, len(rows)), note))
    if any(map(_has_mode, examples.values())):  # its column, -1, becomes the first
        rows = [
            replace(row, chips=[replace(chip, column=at + 1) for at, chip in row.placed()])
            for row in rows
        ]
    meanings = tone_meanings(examples.values())
    return TokenFigure(rows, title, aligned=True, seed=seed, meanings=meanings)


def seq2seq_figure(
    examples: Mapping[str, Example], passage: Passage, seed: int | None = None
) -> TokenFigure:
    """Encoder-decoder examples: the encoders' inputs aligned, then each decoder and its targets."""
    text, *encoders = aligned_figure(examples, passage).rows
    rows = [text]
    for row in encoders:
        chips = [replace(chip, scored=False, sees=None) for chip in row.chips]
        rows.append(Row(row.label, chips, Message("figures.rows.encoder"), follows=True))
    for encoder, (name, example) in enumerate(examples.items(), 1):
        *_, decoder, targets = example_figure(example).rows
        source = [(encoder, k) for k in range(len(rows[encoder].chips))]
        chips = [
            replace(chip, sees=source + [(len(rows), j) for j in range(k + 1)])
            for k, chip in enumerate(targets.chips)
        ]
        rows += [Row(name, decoder.chips, decoder.label), Row("", chips, targets.label, True)]
    return TokenFigure(rows, seed=seed)


def _has_mode(example: Example) -> bool:
    return "denoiser" in example.drawn


def _turn_chips(example: Example, passage: Passage, text: Sequence[Chip], row: int) -> list[Chip]:
    """FIM's text in its own order, numbered as it is read. A token that was cut has two turns."""
    read = [example.given(o) for o in example.encoder.origins.tolist() if o != NOWHERE]
    order = [index - passage.start for index, _ in groupby(read)]
    middle = {example.given(o) - passage.start for o in selected_tokens(example)}
    turns: dict[int, list[int]] = {k: [] for k in range(len(text))}
    for turn, k in enumerate(order, 1):
        turns[k].append(turn)
    return [
        Chip(
            chip.text,
            "veiled",
            under=Message("figures.parts.middle") if k in middle else chip.under,
            over=", ".join(map(str, turns[k])),
            joined=chip.joined,
            sees=[(row, j) for j in order[: turns[k][0] - 1]] if turns[k] else None,
            scored=True,
        )
        for k, chip in enumerate(text)
    ]


def _chips(example: Example, passage: Passage, text: Sequence[Chip], row: int) -> list[Chip]:
    inputs, ranges = input_chips(example), covered(example, passage)
    if ranges is None:
        actions = example.encoder.actions
        return [chip for at, chip in enumerate(inputs) if actions[at] != Action.SPECIAL]
    # By the first token that each stands for: its input position, if it has one, and its chip.
    cells: dict[int, tuple[int | None, Chip]] = {}
    if _has_mode(example):
        cells[passage.start - 1] = (0, inputs[0])
    cells |= {index: (None, chip) for index, chip in enumerate(text, passage.start)}
    for at, tokens in enumerate(ranges):
        if tokens and tokens.start in cells:
            cells[tokens.start] = (at, inputs[at])
            for index in tokens[1:]:
                cells.pop(index, None)
    inserted = {  # having no column, each is written above the token after it, or the last
        min(tokens.start, passage.stop - 1): f"+{chip.text}"
        for chip, tokens in zip(inputs, ranges, strict=True)
        if chip.tone == "inserted"
    }
    shown = {at: (row, k) for k, (at, _) in enumerate(cells.values()) if at is not None}
    contexts, turns, chips = _contexts(example), _turns(example), []
    for index, (place, chip) in cells.items():
        tokens = range(index, index + 1) if place is None else ranges[place]
        context = contexts.get(index) if tokens else None
        veiled = index in turns and chip.tone == "plain"
        chips.append(
            Chip(
                chip.text,
                "veiled" if veiled else "deleted" if place is None else chip.tone,
                under=_typed(passage, tokens) if chip.tone == "sentinel" else chip.under,
                over=turns.get(index) or " ".join(inserted[k] for k in tokens if k in inserted),
                joined=chip.joined,
                sees=None if context is None else [shown[j] for j in context if j in shown],
                column=index - passage.start,
                span=len(tokens) or 1,
                scored=context is not None,
            )
        )
    return chips


def _typed(passage: Passage, tokens: range) -> str:
    offsets = passage.document.offsets
    return passage.document.text[offsets[tokens[0], 0] : offsets[tokens[-1], 1]].strip()


def _turns(example: Example) -> dict[int, str]:
    """For the tokens that only attention hides, each one's turn; for GLM's blanks, each span's."""
    targets = example.head("lm") or example.head("plm")
    origins = [] if targets is None else targets.origins[targets.origins != NOWHERE].tolist()
    if "b" in example.parts:
        origins = [origin for origin in origins if origin in dict(example.spans)]
    return {origin: str(turn) for turn, origin in enumerate(origins, 1)}


def _contexts(example: Example) -> dict[int, list[int]]:
    """For each token that is predicted, the input positions that its first prediction sees."""
    contexts: dict[int, list[int]] = {}
    for targets in example.targets:
        seen = example.contexts(targets, list(range(len(targets))))
        for origin, (context, _) in zip(targets.origins.tolist(), seen, strict=True):
            if origin != NOWHERE:
                contexts.setdefault(origin, context)
    return contexts
