"""What enters BERT, and the four heads that fine-tuning puts on top of it."""

from collections.abc import Sequence

import torch

from ptm_core.figures.architecture.canvas import (
    ATTENTION,
    FFN,
    PLAIN,
    POSITION,
    SPECIAL,
    Array,
    Canvas,
    Sketch,
    columns,
    largest,
    sign_legend,
    words,
)
from ptm_core.figures.architecture.probes import numbered, untrained
from ptm_core.figures.figure import Label
from ptm_core.figures.palette import LINE, MUTED, TONES, Style
from ptm_core.nn.heads import Answer, Classifier
from ptm_core.nn.network import Inputs
from ptm_core.nn.published import PUBLISHED
from ptm_core.nn.size import parameters
from ptm_core.objectives.packing import Packed, pack
from ptm_core.text.document import Passage, Unit

_SEGMENTS = (TONES["first"], TONES["second"])
_LEFT = 170
_HEAD_ROWS = {"output": 24, "head": 98, "states": 164, "body": 230, "input": 308}  # each one's y


def _tokens_and_segments(packed: Packed) -> tuple[list[str], list[int]]:
    token = packed.document.tokenizer.token
    return [token(i) for i in packed.stream.ids.tolist()], packed.stream.segments.tolist()


def two_segments(passage: Passage, limit: int | None = None) -> list[Passage]:
    """The first sentence and the rest, if there is any, in `limit` tokens together.

    As in BERT, the longer one is shortened first, so a long first sentence leaves room for B.
    """
    first = passage.split("sentence")[0]
    rest = passage.cut(len(first), len(passage))
    room = limit or len(passage)
    first = first.cut(0, max(room - len(rest), (room + 1) // 2))
    return [part for part in (first, rest.cut(0, room - len(first))) if len(part)]


def embeddings_figure(
    passage: Passage, family: str = "bert", seed: int = 0, limit: int | None = None
) -> Sketch:
    """Every number of the vectors that are summed. The first sentence is segment A."""
    packed = pack(two_segments(passage, limit), passage.document)
    tokens, segments = _tokens_and_segments(packed)
    net = untrained(family, seed, width=8, embedding=4 if family == "albert" else 0)
    sides = torch.tensor([segments])  # in a dialogue, each segment has its own speaker
    output = net(Inputs(numbered(tokens), segments=sides, roles=sides), trace=True)
    assert output.trace is not None
    vectors = {name: part[0].numpy() for name, part in output.trace.embeddings.items()}
    parts, most = list(vectors), largest(*vectors.values())
    vectors["sum"] = net.embeddings.norm(sum(output.trace.embeddings.values()))[0].numpy()
    if net.config.embedding:
        vectors["widened"] = output.layers[0][0].numpy()

    def entry(name: str, i: int) -> tuple[Label, Style]:
        segment = segments[i]
        entries: dict[str, tuple[Label, Style]] = {
            "token": (tokens[i], PLAIN if i in packed.ordinary else SPECIAL),
            "segment": ("AB"[segment], _SEGMENTS[segment]),
            "role": (words(f"embeddings.roles.{segment}"), _SEGMENTS[segment]),
            "task": ("0", FFN),
            "position": (str(i), POSITION),
        }
        return entries[name]

    def paint(c: Canvas) -> None:
        places, y = columns(tokens, _LEFT, least=58), 0
        for row, (name, values) in enumerate(vectors.items()):
            summed = name in parts
            if name == "sum":
                c.line((0, y - 6), (sum(places[-1]), y - 6), colour=MUTED)
                y += 8
            sign = "+" if summed else "=" if name == "sum" else "→"
            c.text(0, y + 26, sign if row else "", 24)
            c.heading(26, words(f"embeddings.{name}.title"), words(f"embeddings.{name}.by"), y + 16)
            for i, (x, width) in enumerate(places):
                if summed:
                    c.box(x, y, width, 28, *entry(name, i))
                scale = most if summed else largest(values)
                _vector(c, x + width / 2, y + (32 if summed else 6), values[i], scale)
            y += 78 if summed else 56

    legend = sign_legend(words("negative"), words("positive"))
    facts = {"tokens": tokens, "segments": segments, "vectors": vectors}
    return Sketch(paint, words("embeddings.title"), legend, facts, seed)


def _vector(c: Canvas, middle: float, y: float, values: Array, most: float) -> None:
    with c.hint("  ".join(f"{value:+.2f}" for value in values)):
        for k, value in enumerate(values):
            c.cell(middle + 7 * (k - len(values) / 2), y, 7, 26, value / most)


def heads_figure(
    task: str, passages: Sequence[Passage], classes: int = 3, frozen: bool = False
) -> Sketch:
    """BERT's figure 4. `task` is pair, single, answer (question, then passage) or tagging."""
    packed = pack(passages, passages[0].document)
    tokens, segments = _tokens_and_segments(packed)
    net, base = untrained("bert", 0), PUBLISHED["bert-base"].config
    states = net(Inputs(numbered(tokens), segments=torch.tensor([segments]))).states
    if task == "answer":
        read = [i for i in packed.ordinary.tolist() if segments[i]]
        logits = torch.cat(Answer(net.config)(states[:, read]))
    elif task == "tagging":  # where a word begins; in Chinese, every character is tagged
        unit: Unit = "token" if packed.document.language == "zh" else "word"
        read = [start for start, _ in packed.units(unit)]
        logits = Classifier(net.config, classes)(states[0, read])
    else:
        read = [0]
        logits = Classifier(net.config, classes)(net.pool(states[0, read]))
    head = Answer(base) if task == "answer" else Classifier(base, classes)
    new = sum(weight.numel() for weight in head.parameters())
    outputs, kept = 2 if task == "answer" else classes, parameters(base).total
    layer = words("heads.linear", width=base.width, outputs=outputs)
    count = words("heads.new", count=new)
    pretrained = SPECIAL if frozen else ATTENTION

    def paint(c: Canvas) -> None:
        places = columns(tokens, 110)
        middles = [x + width / 2 for x, width in places]
        for name, y in _HEAD_ROWS.items():
            c.text(0, y, words(f"heads.rows.{name}"), bold=True)
        for i, (x, width) in enumerate(places):
            c.box(x, 288, width, 30, tokens[i], _SEGMENTS[segments[i]])
            c.arrow((middles[i], 288), (middles[i], 256))
            c.arrow((middles[i], 196), (middles[i], 172), colour=MUTED if i in read else LINE)
            c.dot(middles[i], 159, ATTENTION if i in read else SPECIAL, 13, "h")
        body = words(f"heads.{'frozen' if frozen else 'tuned'}", count=kept)
        width = max(420, sum(places[-1]) - 110)
        c.box(110, 196, width, 60, "BERT-base", pretrained, body)
        if task in ("pair", "single"):
            c.arrow((middles[0], 146), (middles[0], 118))
            c.box(110, 68, 190, 50, words("heads.pooler"), pretrained, "tanh(W h + b)")
            c.arrow((300, 93), (340, 93))
            c.box(340, 68, 240, 50, layer, FFN, count)
            c.arrow((460, 68), (460, 36))
            for k in range(classes):
                label = words("heads.class", number=k + 1)
                c.box(460 + 76 * (k - classes / 2) + 2, 6, 72, 28, label, TONES["target"])
            return
        left, right = places[read[0]][0], sum(places[read[-1]])
        c.box(left, 68, max(240, right - left), 50, layer, FFN, count)
        for i in read:
            x, width = places[i]
            c.arrow((middles[i], 146), (middles[i], 118))
            c.arrow((middles[i], 68), (middles[i], 50 if task == "answer" else 36))
            for y, name in [(0, "start"), (26, "end")] if task == "answer" else [(10, "tag")]:
                c.box(x, y, width, 24, words(f"heads.{name}"), TONES["target"])

    legend = [(_SEGMENTS[k], words(f"heads.segment.{task}.{k}")) for k in range(len(passages))]
    legend += [(ATTENTION, words("heads.pretrained")), (FFN, words("heads.random"))]
    facts = {"read": read, "shape": tuple(logits.shape), "new": new, "kept": kept}
    return Sketch(paint, words(f"heads.titles.{task}"), legend, facts)
