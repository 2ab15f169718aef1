"""Rerun only what changed: a control reruns its view, and Re-roll only the picture."""

from collections.abc import Callable
from functools import wraps

import streamlit as st

from app import draw, roundtrip, visitor
from app.address import Address
from app.language import settle_language

DAILY = 24 * 3600
"""Streamlit runs a page again on reconnecting only if it has a timer, so each has a daily one.

After a restart or a closed lid the session is new, and knows none of the page's controls. It
would drop the first click, put the stored text over a newly typed one, and ignore a fragment.
"""


@st.fragment(run_every=DAILY)
def run_on_reconnecting() -> None:
    """The timer of a page that has no other fragment to carry it."""


def begin(page: str) -> Address:
    """Every run starts here, whether of a page or of a part of one."""
    at = Address.of_page(page)
    roundtrip.begin()
    return at


def alone(
    at: Address,
    part: Callable[[Address], None],
    around: Callable[[Address], object],
    run_every: float | None = None,
) -> None:
    """Draw `part`. Its controls rerun it alone, or the whole page if `around` has changed."""
    before = around(at)
    after: list[object] = []

    @st.fragment(run_every=run_every)
    def fragment() -> None:
        if not after:
            part(at)
            after.append(around(at))
            return
        settle_language()
        visitor.arrive()
        if not around(now := begin(at.page)) == before == after[0]:
            st.rerun()
        part(now)

    fragment()


def polling(seconds: float | None) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Decorates a panel that draws itself again every so many `seconds`, if any are given."""

    def decorate(draw_panel: Callable[[], None]) -> Callable[[], None]:
        @st.fragment(run_every=seconds)
        @wraps(draw_panel)
        def panel() -> None:
            if roundtrip.unannounced():  # the rest of the page must follow its address
                st.rerun()
            draw_panel()

        return panel

    return decorate


def of_seed(at: Address, rest: Callable[[], None]) -> None:
    """Draw the `rest` of a view, which reads the seed and has Re-roll. Nothing may follow it."""
    if at.embedded:
        rest()
        return

    def all_but_the_seed(now: Address) -> object:
        memory = now.memory
        others = {name: value for name, value in now.public.items() if name != "seed"}
        return (
            others,
            dict(now.private),
            id(memory),
            dict(memory.dropped),
            memory.typed & at.ignored,
        )

    def part(_now: Address) -> None:
        with draw.guard():
            rest()
        roundtrip.end()

    alone(at, part, all_but_the_seed)
