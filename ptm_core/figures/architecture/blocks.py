"""Post-LN, Pre-LN and RealFormer."""

from collections.abc import Sequence

from ptm_core.figures.architecture.canvas import (
    ATTENTION,
    FFN,
    LIT,
    NORM,
    PLAIN,
    Canvas,
    Sketch,
    largest,
    sign_legend,
    words,
)
from ptm_core.figures.architecture.probes import attentions, numbered, untrained
from ptm_core.figures.palette import INK, MUTED, VIOLET, Style
from ptm_core.nn import Architecture
from ptm_core.nn.network import Inputs


def blocks_figure(tokens: Sequence[str], layers: int = 6, seed: int = 0) -> Sketch:
    """The three blocks, each beside the root mean square of its states, layer by layer."""
    nets = {
        "post": untrained("bert", seed, layers=layers),
        "pre": untrained("bert", seed, layers=layers, norm_placement="pre"),
        "realformer": untrained("realformer", seed, layers=layers),
    }
    sizes = {
        name: [float(h.square().mean().sqrt()) for h in net(Inputs(numbered(tokens))).layers[1:]]
        for name, net in nets.items()
    }
    most = max(map(max, sizes.values()))

    def paint(c: Canvas) -> None:
        for k, (name, net) in enumerate(nets.items()):
            x = 405 * k
            c.heading(x, words(f"blocks.{name}.title"), words(f"blocks.{name}.rule"))
            _block(c, x + 42, net.config)
            c.text(x + 262, 68, words("blocks.size"), 13, MUTED)
            pitch = min(40, 270 / layers)
            for depth, size in enumerate(sizes[name]):
                y = 350 - pitch * (depth + 1)
                c.text(x + 276, y + pitch / 2 + 4, str(depth + 1), 13, MUTED, "end")
                c.rect(x + 281, y + pitch / 2 - 7, 54 * size / most, 14, Style(MUTED, MUTED))
                c.text(x + 285 + 54 * size / most, y + pitch / 2 + 4, f"{size:.2f}", 13)

    legend = [
        (Style(INK, INK), words("blocks.path")),
        (Style(VIOLET, VIOLET), words("blocks.scores")),
    ]
    return Sketch(paint, words("blocks.title"), legend, sizes, seed)


def _block(c: Canvas, path: float, config: Architecture) -> None:
    """The residual path runs straight up; each sublayer is a branch off it."""
    pre, branch = config.norm_placement == "pre", path + 106
    c.arrow((path, 356), (path, 48), colour=INK, width=4)
    for bottom, name, style in [(344, "attention", ATTENTION), (204, "ffn", FFN)]:
        top = bottom - (102 if pre else 66)
        join = top - 16
        c.arrow((path, bottom), (branch, bottom), (branch, top + 40))
        c.box(branch - 58, top, 116, 40, words(name), style)
        c.arrow((branch, top), (branch, join), (path + 12, join))
        c.dot(path, join, PLAIN, 12, "+")
        x, y = (branch, bottom - 42) if pre else (path, join - 48)
        c.box(x - 42, y, 84, 28, words("norm"), NORM)
        if config.residual_scores and name == "attention":
            side, edge = branch + 88, branch + 58
            c.arrow((side, 356), (side, top + 30), (edge, top + 30), colour=VIOLET, width=3)
            c.arrow((edge, top + 10), (side, top + 10), (side, 48), colour=VIOLET, width=3)


def scores_figure(
    tokens: Sequence[str], layers: int = 6, weights: bool = False, seed: int = 0
) -> Sketch:
    """RealFormer's first head: each layer's own scores, and the sum that it hands on."""
    net = untrained("realformer", seed, layers=layers)
    own, total = [], []
    for trace in attentions(net(Inputs(numbered(tokens)), trace=True)):
        content = trace.terms["content"]
        own.append((content.softmax(-1) if weights else content)[0, 0].numpy())
        total.append((trace.weights if weights else trace.scores)[0, 0].numpy())
    kind = "weights" if weights else "scores"
    most = min(1, 3 / len(tokens)) if weights else largest(*own, *total)

    def paint(c: Canvas) -> None:
        side = min(150, 1010 / layers - 24)
        lower, cell = side + 62, side / len(tokens)
        for y, name in [(26, "own"), (lower, "total")]:
            title, under = (words(f"scores.{kind}.{name}.{line}") for line in ("title", "rule"))
            c.heading(0, title, under, y + side / 2)
        for depth in range(layers):
            x, first = 215 + (side + 24) * depth, depth == 0
            c.text(x + side / 2, 16, words("layer", number=depth + 1), anchor="middle", bold=True)
            c.heat(x, 26, own[depth], tokens, cell, most, rows=first, heads=False)
            c.heat(x, lower, total[depth], tokens, cell, most, rows=first, heads=False)
            if not weights:
                c.arrow((x + side / 2, side + 30), (x + side / 2, lower - 4), width=2)
            if not first:
                y = lower + side / 2
                c.arrow((x - 23, y), (x - 2, y), colour=VIOLET, width=3)

    signed = sign_legend(f"−{most:.2g}", f"+{most:.2g}")
    legend = [(PLAIN, "0"), (LIT, f"≥ {most:.2g}")] if weights else signed
    return Sketch(paint, words("scores.title"), legend, {"own": own, "total": total}, seed)
