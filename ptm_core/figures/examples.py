"""A training example as a picture. It is read from the same value that the trainer is fed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from ptm_core.figures.figure import Label, to_svg
from ptm_core.figures.matrix import MatrixFigure, mask_figure
from ptm_core.figures.tokens import Chip, Row, TokenFigure
from ptm_core.masks import EncoderDecoder
from ptm_core.messages import CORE, Language, Message
from ptm_core.objectives.electra import UnigramSampler
from ptm_core.objectives.example import NOWHERE, Action, Example, Stream, Targets
from ptm_core.text.document import Document, Passage

Stage = Literal["select", "replace", "predict"]

_INPUT = 1  # the row of an example's figure that the encoder reads
_LONGEST_LIT = 600  # tokens; what each target sees grows with the square of the length
_REPLACED = (Action.MASKED, Action.RANDOM, Action.SIMILAR, Action.SAMPLED)
_PARTS = {"prefix": "first", "middle": "selected", "suffix": "second", "a": "first", "b": "second"}
_TONES = {action: action.name.lower() for action in Action} | {Action.KEPT: "plain"}
_SELECTED = (*_REPLACED, Action.UNCHANGED)


def _readable(document: Document, index: int) -> str:
    """The characters typed for a token that hides them, as [UNK] and byte pieces do."""
    typed = document.typed(index).strip()
    token = document.tokenizer.token(document.ids.item(index))
    return "" if typed.lower() in token.lower() else typed


def text_chips(passage: Passage) -> list[Chip]:
    """The clean text, with pieces joined into words. Each chip picks its index in the document."""
    document = passage.document
    token, starts = document.tokenizer.token, passage.starts("word").tolist()
    return [
        Chip(token(i), under=_readable(document, at), joined=k > 0 and not starts[k], pick=at)
        for k, (at, i) in enumerate(enumerate(passage.ids.tolist(), passage.start))
    ]


def input_chips(example: Example, stream: Stream | None = None) -> list[Chip]:
    """What the encoder reads, or another of the example's streams, with each original beneath."""
    stream = example.encoder if stream is None else stream
    document = example.document
    token, starts = document.tokenizer.token, document.starts("word")
    ids, actions = stream.ids.tolist(), stream.actions.tolist()
    origins, segments = stream.origins.tolist(), stream.segments.tolist()
    letters = {segment: chr(ord("A") + k) for k, segment in enumerate(sorted(set(segments)))}
    chips = []
    for at, origin in enumerate(origins):
        under = "" if origin == NOWHERE else _readable(document, origin)
        if actions[at] in _REPLACED:
            under = under or token(int(stream.clean[at]))
        opens = segments[at] != segments[at - 1] if at else len(letters) > 1
        follows = at > 0 and origin > 0 and origins[at - 1] == origin - 1  # as it does in the text
        chips.append(
            Chip(
                token(ids[at]),
                _TONES[actions[at]],
                under=under,
                over=letters[segments[at]] if opens else "",
                joined=follows and not starts[origin],
            )
        )
    return chips


def tone_meanings(examples: Iterable[Example]) -> dict[str, Label]:
    """For a legend: samples that no generator made are not said to be a generator's."""
    stand_in = any(UnigramSampler.label in example.notes for example in examples)
    return {"sampled": Message("figures.sampled_by_stand_in")} if stand_in else {}


def _part(example: Example, position: int) -> str:
    return next((name for name, part in example.parts.items() if position in part), "")


def _show_parts(
    example: Example, text: Sequence[Chip], inputs: Sequence[Chip]
) -> tuple[list[Chip], list[Chip]]:
    """Each part of the input under its name. A part that moved has its colour in both rows."""
    text, inputs, origins = [*text], [*inputs], example.encoder.origins.tolist()
    place = {chip.pick: k for k, chip in enumerate(text)}
    for name, part in example.parts.items():
        for at in part:
            if (k := place.get(origins[at])) is not None:
                tone = _PARTS[name] if example.encoder.positions is None else text[k].tone
                text[k], inputs[at] = replace(text[k], tone=tone), replace(inputs[at], tone=tone)
        if part:
            inputs[part[0]] = replace(inputs[part[0]], over=Message(f"figures.parts.{name}"))
    return text, inputs


def _position_rows(example: Example, above: Sequence[Chip]) -> list[Row]:
    """GLM's two positions, beneath each token of the input."""
    stream = example.encoder
    if stream.positions is None or stream.block_positions is None:
        return []
    rows = []
    for name, numbers in (("position", stream.positions), ("block", stream.block_positions)):
        chips = [
            Chip(str(number), _PARTS[_part(example, at)], column=chip.column, span=chip.span)
            for at, (number, chip) in enumerate(zip(numbers.tolist(), above, strict=True))
        ]
        label, note = (Message(f"figures.rows.{name}{end}") for end in ("", "_note"))
        rows.append(Row(label, chips, note, follows=True))
    return rows


def variant(example: Example) -> Label:
    """What chance chose among a scheme's variants, in a few words."""
    for name, value in example.drawn.items():
        key = f"figures.drawn.{name}"
        return Message(key, value=value) if key in CORE else Message(f"{key}.{value}")
    return ""


def _source_passage(example: Example) -> Passage:
    """The part of its document that an example was made from."""
    streams = [stream for stream in (example.encoder, example.decoder) if stream is not None]
    origins = np.concatenate(
        [part.origins for part in streams] + [t.origins for t in example.targets]
    )
    known = origins[origins != NOWHERE].tolist()
    known += [index for start, stop in example.spans for index in (start, stop - 1)]
    return example.document.passage(min(known, default=0), max(known, default=-1) + 1)


def covered(example: Example, passage: Passage) -> list[range] | None:
    """For each input position, the tokens of `passage` that it stands for, which may be none.

    None if the input does not run in step with the text: it is reordered, or holds another text.
    """
    origins, actions = example.encoder.origins.tolist(), example.encoder.actions.tolist()
    after = len(example.parts.get("b", ()))  # GLM's Part B follows the text
    origins, actions = origins[: len(origins) - after], actions[: len(actions) - after]
    own = [origin for origin in origins if origin != NOWHERE]
    pairs = zip(origins, actions, strict=True)
    if own != sorted(set(own)) or "middle" in example.parts or (NOWHERE, Action.KEPT) in pairs:
        return None
    ranges, cursor = [], passage.start
    for at, (origin, action) in enumerate(zip(origins, actions, strict=True)):
        following = next((o for o in origins[at:] if o != NOWHERE), passage.stop)
        if origin != NOWHERE:
            ranges.append(range(origin, origin + 1))
        elif action == Action.SENTINEL:
            ends = (stop for start, stop in example.spans if start == cursor)
            ranges.append(range(cursor, min(next(ends, following), following)))
        else:  # a closing token comes after any text that was dropped
            place = following if at and action == Action.SPECIAL else cursor
            ranges.append(range(place, place))
        cursor = ranges[-1].stop
    return ranges + [range(passage.stop, passage.stop)] * after


def _align_columns(
    text: Sequence[Chip], inputs: Sequence[Chip], ranges: Sequence[range], start: int
) -> tuple[list[Chip], list[Chip]]:
    """Both rows with columns: each input chip beneath the text that it stands for."""
    placed: list[Chip] = []
    extras: list[int] = []  # for each input that stands for no text, the token it comes before
    for chip, tokens in zip(inputs, ranges, strict=True):
        column = tokens.start - start + len(extras)
        placed.append(replace(chip, column=column, span=len(tokens) or 1))
        if not tokens:
            extras.append(tokens.start - start)
    shifts = np.searchsorted(extras, np.arange(len(text)), side="right").tolist()
    return [replace(chip, column=k + shifts[k]) for k, chip in enumerate(text)], placed


def _selected(example: Example) -> set[int]:
    stream = (example.generator or example).encoder
    pairs = zip(stream.origins.tolist(), stream.actions.tolist(), strict=True)
    selected = {origin for origin, action in pairs if action in _SELECTED}
    return selected.union(*(range(start, stop) for start, stop in example.spans))


def _caption(key: str, otherwise: str) -> Label:
    return Message(key) if key in CORE else otherwise


def _target_row(example: Example, targets: Targets, above: Sequence[Chip], decoder_row: int) -> Row:
    """Each label beneath the position whose output is scored against it."""
    chips, order = [], np.argsort(targets.positions, kind="stable").tolist()
    lit = max(len(above), len(example.encoder)) <= _LONGEST_LIT
    contexts = dict(zip(order, example.contexts(targets, order), strict=True)) if lit else {}
    for k in order:
        position, label = int(targets.positions[k]), example.label(targets, k)
        sees = None
        if lit:
            encoder, decoder = contexts[k]
            sees = [(_INPUT, j) for j in encoder] + [(decoder_row, j) for j in decoder]
        column = above[position].column
        chips.append(
            Chip(
                _caption(f"schemes.classes.{label}", label) if targets.classes else label,
                "target",
                over=str(k + 1) if targets.head == "plm" else "",  # XLNet's order of prediction
                under="" if targets.divisor is None else f"× {targets.weight:.2f}",
                sees=sees,
                column=position if column is None else column,
                span=above[position].span,
            )
        )
    head = _caption(f"schemes.heads.{targets.head}", targets.head)
    note = head if targets.divisor is None else Message("figures.weighted", length=targets.divisor)
    return Row(Message("figures.rows.targets"), chips, note, follows=True)


def _with_loss(chips: Sequence[Chip], heads: Sequence[Targets]) -> list[Chip]:
    scored = {position for targets in heads for position in targets.positions.tolist()}
    return [replace(chip, scored=True) if at in scored else chip for at, chip in enumerate(chips)]


def example_figure(
    example: Example,
    seed: int | None = None,
    *,
    title: Label = "",
    stage: Stage = "predict",
    guesses: Mapping[int, str] | None = None,
) -> TokenFigure:
    """The text, the input, and the targets beneath the positions where loss is counted.

    An earlier `stage` leaves out the later rows. `guesses` are a model's, by input position.
    """
    passage, selected = _source_passage(example), _selected(example)
    text = [replace(c, tone="selected") if c.pick in selected else c for c in text_chips(passage)]
    text, inputs = _show_parts(example, text, input_chips(example))
    text = [replace(chip, pick=example.given(at)) for at, chip in enumerate(text, passage.start)]
    ranges = covered(example, passage)
    if ranges is not None:
        text, inputs = _align_columns(text, inputs, ranges, passage.start)
    heads = example.targets if stage == "predict" else ()
    decoded = [t for t in heads if t.head == "seq2seq" and example.decoder is not None]
    encoded = [targets for targets in heads if targets not in decoded]
    rows = [Row(Message("figures.rows.text"), text)]
    if stage != "select":
        name = Message("figures.rows.input" if example.decoder is None else "figures.rows.encoder")
        rows.append(Row(name, _with_loss(inputs, encoded), variant(example), ranges is not None))
    rows += [_target_row(example, targets, inputs, _INPUT) for targets in encoded]
    if stage == "predict":
        rows += _position_rows(example, inputs)
    if guesses and stage == "predict":
        rows.append(_guess_row(example, inputs, guesses))
    if decoded:
        chips, decoder_row = input_chips(example, example.decoder), len(rows)
        rows.append(Row(Message("figures.rows.decoder"), _with_loss(chips, decoded)))
        rows += [_target_row(example, targets, chips, decoder_row) for targets in decoded]
    parts = {_PARTS[name]: Message(f"figures.parts.{name}") for name in example.parts}
    return TokenFigure(rows, title, seed=seed, meanings=tone_meanings([example]) | parts)


def _guess_row(example: Example, inputs: Sequence[Chip], guesses: Mapping[int, str]) -> Row:
    token, chips = example.document.tokenizer.token, []
    for at, guess in sorted(guesses.items()):
        truth = token(int(example.encoder.clean[at]))
        right = guess.lstrip("#▁Ġ").lower() == truth.lstrip("#▁Ġ").lower()
        column = at if inputs[at].column is None else inputs[at].column
        chips.append(Chip(guess, "good" if right else "bad", column=column))
    return Row(Message("figures.rows.guess"), chips, follows=True)


def example_mask_figure(example: Example, title: Label = "") -> MatrixFigure:
    """The attention mask that goes with the example. For XLNet, that of the query stream."""
    token = example.document.tokenizer.token
    tokens = [token(i) for i in example.encoder.ids.tolist()]
    if example.decoder is None:
        return mask_figure(example.query_mask or example.encoder.mask, tokens, title)
    decoder = [token(i) for i in example.decoder.ids.tolist()]
    return mask_figure(EncoderDecoder(len(tokens)), tokens + decoder, title)


def example_svg(
    example: Example, seed: int | None = None, language: Language = "en", *, title: Label = ""
) -> str:
    """What `ptm-lab corrupt --svg` writes, and the Objectives page downloads."""
    return to_svg(example_figure(example, seed, title=title), language)
