"""Widgets tied to the address. Each reads its parameter, writes it back, and returns its value."""

import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from app import draw, roundtrip
from app.address import PAGES, Address, parse, streamlit_page
from app.language import has, language, t
from ptm_core.errors import LabError
from ptm_core.settings import Configurable, Setting, Value, half_width
from ptm_core.text import MAX_CHARACTERS

N = TypeVar("N", int, float)
Resets = Collection[str] | Callable[[Any], Mapping[str, object]]
"""The parameters that a change drops; or a function from the new value to others' new values."""

MOST_SEED = 2**31 - 1
_LONGEST_SLIDER = 600  # stops; a wider range is typed instead


def bound(
    at: Address, name: str, value: object, store: Callable[[Any], None], shape: object = None
) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and hand what the user enters to `store`.

    `shape` is its range or its labels, if they can change: the browser then builds a new widget.
    """
    # A selectbox remembers its label, not its value, so each language has its own widgets.
    key = at.key(f"{name}/{language()}/bound/{zlib.crc32(repr(shape).encode()):x}")
    return {"key": key, "on_change": roundtrip.hold(key, value, store)}


def _public(
    at: Address, name: str, value: object, resets: Resets = (), shape: object = None
) -> dict[str, Any]:
    def store(new: object) -> None:
        others = resets(new) if callable(resets) else dict.fromkeys(resets)
        at.set(**{**others, name: new})

    return bound(at, name, value, store, shape)


def _explain(at: Address, name: str, label: str, value: object, *, quote: bool = True) -> None:
    """Say so, beside the control, if another control or the text has made its value unfit."""
    if name in at.memory.dropped:
        old = at.memory.dropped[name][:40]
        key = "shell.unfit.value" if quote else "shell.unfit.choice"
        at.remarks.append(t(key, label=label, old=old, new=value))
        _remark(at)


def _remark(at: Address) -> None:
    while at.remarks and not at.out_of_sight:
        draw.remark(at.remarks.pop(0))


def unfold_switch(at: Address) -> None:
    """Brings back the bars that a bare view hides."""
    st.toggle(t("shell.controls"), key=at.key("unfolded"))


@contextmanager
def bar(at: Address, *, beside_text: bool = False) -> Iterator[DeltaGenerator]:
    """One wrapping row of controls, folded away in a bare view.

    With `beside_text` they join the text box's row, if there is one.
    """
    at.bars += 1
    if beside_text and at.text_bar:
        with at.text_bar:
            yield at.text_bar
        return
    folded = at.display == "bare" and not st.session_state.get(at.key("unfolded"))
    key = f"ptm-{'folded' if folded else 'bar'}{at.key(str(at.bars))}"
    row = st.container(key=key, horizontal=True, vertical_alignment="bottom")
    with row:
        yield row


def _wide(at: Address, width: int) -> int:
    """Widths are in pixels, and a presenter's type is larger."""
    return round(1.45 * width) if at.display in ("presenter", "slide") else width


@contextmanager
def more(at: Address) -> Iterator[None]:
    """Room within the bar for controls that are seldom needed. One to a bar.

    While it is closed, this module's controls give their values and draw nothing.
    """
    if at.display == "slide":  # it shows the controls that it names, wherever they stand
        yield
        return
    key = at.key(f"more/{at.bars}")
    popover = st.popover(t("shell.more"), icon=":material/tune:", key=key, on_change="rerun")
    at.out_of_sight = not popover.open
    try:
        with popover:
            yield
    finally:
        at.out_of_sight = False
    _remark(at)


def choice(
    at: Address,
    name: str,
    label: str,
    options: Mapping[str, str],
    default: str | None = None,
    *,
    buttons: bool = False,
    labelled: bool = True,
    width: int = 220,
    resets: Collection[str] = (),
    help: str | None = None,
) -> str:
    """One of `options`, which maps stable names to labels. A change drops those in `resets`.

    Choices that explain themselves need not be `labelled`; a screen reader still has the label.
    """
    value = at.choice(name, options, default)
    if not at.out_of_sight:
        shared = _public(at, name, value, resets, dict(options))
        shared.update(format_func=options.get, help=help)
        shared["label_visibility"] = "visible" if labelled else "collapsed"
        if buttons:
            st.segmented_control(label, list(options), required=True, size="large", **shared)
        else:
            st.selectbox(label, list(options), width=_wide(at, width), **shared)
    _explain(at, name, label, options[value], quote=False)
    return value


def several(
    at: Address,
    name: str,
    label: str,
    options: Mapping[str, str],
    default: Sequence[str] = (),
    *,
    most: int | None = None,
    width: int = 420,
    help: str | None = None,
) -> list[str]:
    values = at.choices(name, options, default)[:most]
    if not at.out_of_sight:
        st.multiselect(
            label,
            list(options),
            format_func=options.__getitem__,
            max_selections=most,
            placeholder=t("shell.choose"),
            width=_wide(at, width),
            help=help,
            **_public(at, name, values, shape=(dict(options), most)),
        )
    _explain(at, name, label, ", ".join(options[value] for value in values), quote=False)
    return values


def slider(
    at: Address,
    name: str,
    label: str,
    default: N,
    low: N,
    high: N,
    step: N | None = None,
    *,
    width: int = 170,
    resets: Resets = (),
    help: str | None = None,
) -> N:
    """Whole numbers if `default` is one. With only one value to offer, nothing is drawn."""
    kind, value = type(default), _within(at, name, default, low, high)
    if low < high and not at.out_of_sight:
        st.slider(
            label,
            kind(low),
            kind(high),
            step=None if step is None else kind(step),
            format=None if round(value, 2) == value else "%.3g",
            width=_wide(at, width),
            help=help,
            **_public(at, name, value, resets, (low, high, step)),
        )
    _explain(at, name, label, value)
    return value


def _within(at: Address, name: str, default: N, low: N, high: N) -> N:
    """The parameter, of the default's type. A range that has shrunk takes the default with it."""
    inside = type(default)(min(max(default, low), high))
    return cast("N", at.read(name, Setting(inside, low, high)))


def number(
    at: Address,
    name: str,
    label: str,
    default: N,
    low: N,
    high: N,
    step: N | None = None,
    *,
    width: int = 130,
    resets: Resets = (),
    help: str | None = None,
) -> N:
    kind, value = type(default), _within(at, name, default, low, high)
    if not at.out_of_sight:
        st.number_input(
            label,
            kind(low),
            kind(high),
            step=None if step is None else kind(step),
            format="%g" if kind is float else None,
            width=_wide(at, width),
            help=help,
            **_public(at, name, value, resets, (low, high, step)),
        )
    _explain(at, name, label, value)
    return value


def toggle(
    at: Address, name: str, label: str, default: bool = False, *, help: str | None = None
) -> bool:
    value = at.flag(name, default)
    if not at.out_of_sight:
        st.toggle(label, help=help, **_public(at, name, value))
    return value


def entry(
    at: Address,
    name: str,
    label: str,
    default: str = "",
    *,
    width: int = 220,
    help: str | None = None,
) -> str:
    """A short value that is typed, and belongs in the address. Clearing it gives the default."""
    value = default if name in at.ignored else half_width(at.get(name) or default)

    def store(new: str) -> None:
        at.set(**{name: half_width(new).strip() or None})

    if not at.out_of_sight:
        st.text_input(label, width=_wide(at, width), help=help, **bound(at, name, value, store))
    _explain(at, name, label, value)
    return value


def writing(
    at: Address,
    name: str,
    label: str,
    default: str = "",
    *,
    lines: int = 1,
    help: str | None = None,
) -> str:
    """The user's own words. Too many are refused, and stay in the box."""
    value = at.text(name, default)
    if not at.out_of_sight:
        shared = bound(at, name, value, lambda new: at.set_text(name, new))
        if lines == 1:
            st.text_input(label, help=help, **shared)
        else:
            st.text_area(label, height=48 + 22 * lines, help=help, **shared)
    return within_limit(value)


def within_limit(written: str) -> str:
    if len(written) > MAX_CHARACTERS:
        raise LabError("text.too_long", length=len(written), limit=MAX_CHARACTERS)
    return written


def seed(at: Address, *, first: int = 0, resets: Collection[str] = ()) -> int:
    """The seed, and the one button that changes the draw. The button drops `resets`."""
    value = seed_box(at, first)
    reroll(at, first=first, resets=resets)
    return value


def seed_box(at: Address, first: int = 0) -> int:
    return number(at, "seed", t("shell.seed"), first, 0, MOST_SEED, width=90)


def reroll(at: Address, *, first: int = 0, resets: Collection[str] = ()) -> None:
    def add_one() -> None:
        last = at.integer("seed", first, 0, MOST_SEED)  # a second press may precede the next run
        at.set(seed=(last + 1) % (MOST_SEED + 1), **dict.fromkeys(resets))
        st.session_state["rolled"] = at.key(at.view)

    st.button(
        t("shell.reroll"),
        key=at.key("reroll"),
        icon=":material/casino:",
        type="primary",
        on_click=add_one,
    )


def next_seed(at: Address, seed: int) -> int | None:
    """What Re-roll would give, for someone who has pressed it here and so may well again."""
    rolled = st.session_state.get("rolled") == at.key(at.view)
    return (seed + 1) % (MOST_SEED + 1) if rolled else None


def stepper(at: Address, labels: Sequence[str], name: str = "step", default: int = 0) -> int:
    """Steps to walk through, by the arrow keys too. Returns an index; the address counts from 1."""
    step = at.integer(name, default + 1, 1, len(labels))

    def move(by: int) -> None:
        to = at.integer(name, default + 1, 1, len(labels)) + by
        at.set(**{name: min(max(to, 1), len(labels))})

    def arrow(word: str, key: str, by: int) -> None:
        if at.embedded:  # Back, Next and their keys belong to the lesson or the deck
            return
        st.button(
            word,
            key=at.key(f"{name}/{key}"),
            disabled=not 1 <= step + by <= len(labels),
            size="medium",
            shortcut=key,
            on_click=lambda: move(by),
        )

    with st.container(horizontal=True, vertical_alignment="center"):
        arrow(t("shell.back"), "Left", -1)
        st.segmented_control(
            t("shell.step"),
            range(1, len(labels) + 1),
            required=True,
            format_func=lambda count: f"{count}\N{EN SPACE}{labels[count - 1]}".strip(),
            label_visibility="collapsed",
            **_public(at, name, step, shape=list(labels)),
        )
        arrow(t("shell.next"), "Right", 1)
    return step - 1


def settings(
    at: Address,
    configurable: Configurable,
    labels: str = "schemes.settings",
    *,
    only: Collection[str] | None = None,
    prefix: str = "",
) -> dict[str, Value]:
    """A control for each setting, labelled `labels`.NAME. Returns those that were changed."""
    specs = {n: spec for n, spec in configurable.settings().items() if only is None or n in only}
    usual, in_use = configurable.values(), configurable
    with suppress(LabError):  # the view meets the same fault, and says what it is
        given = {name: at.get(prefix + name) for name in specs}
        in_use = configurable.configured({n: v for n, v in given.items() if v is not None})
    current = in_use.values()

    def giving_way(name: str, new: object) -> dict[str, object]:
        """One setting can move another, as two shares do that would add up to more than one."""
        try:
            moved = in_use.configured({name: new}).values()
        except LabError:
            return {}
        return {prefix + other: value for other, value in moved.items() if value != current[other]}

    values = {
        name: _control(
            at,
            prefix + name,
            f"{labels}.{name}",
            replace(spec, default=usual[name]),
            current[name],
            partial(giving_way, name),
        )
        for name, spec in specs.items()
    }
    return {name: value for name, value in values.items() if value != usual[name]}


def _control(
    at: Address, name: str, key: str, spec: Setting, default: Value, moves: Resets
) -> Value:
    """Its kind follows from `spec` alone, so that it stays the same as its value changes."""
    label, help = t(key), t(f"{key}.help") if has(f"{key}.help") else None
    if isinstance(default, bool):
        return toggle(at, name, label, default, help=help)
    if isinstance(default, str):
        if not spec.choices:
            return entry(at, name, label, default, help=help)
        options = {c: t(f"{key}.{c}") if has(f"{key}.{c}") else c for c in spec.choices}
        return choice(at, name, label, options, default, help=help)
    step = spec.step or (1 if isinstance(default, int) else 0.01)
    fits = (spec.high - spec.low) / step <= _LONGEST_SLIDER and not 0 < float(spec.default) < step
    control = slider if fits else number
    return control(at, name, label, default, spec.low, spec.high, step, resets=moves, help=help)


def go(label: str, address: str, *, icon: str | None = None) -> None:
    """A link to another view that keeps the session, and with it the text and the language."""
    page, parameters = parse(address)
    if page in PAGES:
        icon = ":material/arrow_forward:" if icon is None else icon or None  # "" for none
        st.page_link(
            streamlit_page(page, language()), label=label, icon=icon, query_params=parameters
        )
