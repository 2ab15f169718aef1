"""Inside a layer: where the norm goes, and how position enters the scores."""

from collections.abc import Callable

from app import controls, draw
from app.address import Address
from app.views.architecture import common
from app.views.architecture.common import say
from ptm_core.figures.architecture.canvas import Sketch

MOST_TOKENS = 12


def _step(at: Address, view: str, *names: str) -> str:
    return names[common.stepper(at, [say(f"{view}.steps.{name}") for name in names])]


def blocks(at: Address) -> None:
    from ptm_core.figures.architecture.blocks import blocks_figure, scores_figure

    tokens = common.tokens(common.passage(at, "two", MOST_TOKENS))
    with common.steps_and_controls():
        step = _step(at, "blocks", "blocks", "scores", "weights")
        with controls.bar(at):
            layers, seed = common.depth(at, 6), controls.seed(at)
    if step == "blocks":
        call = common.show(at, blocks_figure, tokens, layers, seed)
    else:
        call = common.show(at, scores_figure, tokens, layers, step == "weights", seed)
    draw.caption(say(f"blocks.{step}"))
    common.footer(at, call, recipe="realformer", experiment="norm-placement")


def positions(at: Address) -> None:
    from ptm_core.figures.architecture import positions as figures

    parts = common.segments(common.document(at, "two").passage(), MOST_TOKENS)
    tokens = [token for part in parts for token in common.tokens(part)]
    with common.steps_and_controls():
        step = _step(at, "positions", "compare", "buckets", "terms")
        with controls.bar(at):
            if step == "compare":
                shift = controls.slider(at, "shift", say("positions.shift"), 0, 0, 20, width=150)
                arguments: tuple[object, ...] = (tokens, shift, controls.seed(at))
            elif step == "buckets":
                most = figures.FARTHEST
                offset = controls.slider(
                    at, "offset", say("positions.offset"), -20, -most, most, width=280
                )
                arguments = (offset, controls.toggle(at, "decoder", say("positions.decoder")))
            else:
                xlnet = controls.toggle(at, "segments", say("positions.segments"), True)
                segments = [int(i >= len(parts[0])) for i in range(len(tokens))]
                family = "xlnet" if xlnet else "transformer-xl"
                arguments = (tokens, family, segments, controls.seed(at))
    functions: dict[str, Callable[..., Sketch]] = {
        "compare": figures.positions_figure,
        "buckets": figures.buckets_figure,
        "terms": figures.terms_figure,
    }
    call = common.show(at, functions[step], *arguments)
    draw.caption(say(f"positions.{step}"))
    common.footer(at, call, recipe="t5" if step == "buckets" else "transformer-xl")


def deberta(at: Address) -> None:
    from ptm_core.figures.architecture.positions import entry_figure, terms_figure

    tokens = common.tokens(common.passage(at, "two", MOST_TOKENS))
    with common.steps_and_controls():
        step = _step(at, "deberta", "terms", "entry")
        with controls.bar(at):
            layers = common.depth(at, 4) if step == "entry" else 0
            seed = controls.seed(at)
    if step == "terms":
        call = common.show(at, terms_figure, tokens, "deberta", None, seed)
    else:
        call = common.show(at, entry_figure, tokens, layers, seed)
    draw.caption(say(f"deberta.{step}"))
    common.footer(at, call, recipe="deberta")
