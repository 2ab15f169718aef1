"""How many visitors are on the pages, and whether they have to wait for them."""

import math
from collections.abc import Callable

from cachetools import TTLCache

PRESENT_SECONDS = 10.0
LARGE = 60
"""Fewer visitors than this cannot fill a server by clicking."""
FULL_SECONDS = 2.0
"""The server counts as full for so long after a page was kept waiting."""


class Crowd:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._waited = clock, -math.inf
        self._present: TTLCache[str, None] = TTLCache(1000, PRESENT_SECONDS, clock)

    def __len__(self) -> int:
        return len(self._present)

    def add(self, visitor: str) -> None:
        self._present[visitor] = None

    def kept_waiting(self) -> None:
        """A page has had to queue. This needs no lock."""
        self._waited = self._clock()

    def fills_the_server(self) -> bool:
        return len(self) > LARGE and self._clock() - self._waited < FULL_SECONDS
