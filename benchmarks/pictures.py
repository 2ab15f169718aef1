"""The server's CPU time for a picture, beside a release's: ``python -m benchmarks.pictures``.

Both servers run at once and are asked in turns. Target: at most half of the release's time.
The floor is a page of one button and one line, with this app's Streamlit settings.
"""

import argparse
import asyncio
import random
import secrets
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

from app.address import link
from benchmarks.driver import ROOT, server_at, serving, serving_release
from benchmarks.load import TEXT, address, cpu
from benchmarks.pages import bare_subject
from benchmarks.tab import Tab, open_tab

MOST_RATIO = 0.5
ACTIONS = {
    "open /objectives": ("objectives", ""),
    "open /masks": ("masks", ""),
    "a slider on /masks": (link("masks", text=TEXT), "Tokens"),
    "Re-roll on /": (link("home", text=TEXT), "Re-roll"),
    "Re-roll on /objectives": (link("objectives", text=TEXT), "Re-roll"),
}


async def seconds(site: str, tab: Tab, action: tuple[str, str], repeats: int) -> float:
    (place, label), rng = action, random.Random(0)
    opened = await tab.go(place if label else address(place, rng))
    server = server_at(site)
    before = cpu(server)
    for count in range(repeats):
        if label in opened.sliders:
            page = await tab.go(press=opened.sliders[label], to=(tokens := 8 + count % 8))
            if not any(f" {tokens**2} " in words for words in page.words):  # its count of pairs
                raise RuntimeError("The slider did not move")
        else:
            page = await (
                tab.go(press=opened.buttons[label]) if label else tab.go(address(place, rng))
            )
        if page.errors:
            raise RuntimeError(page.errors[0])
    return (cpu(server) - before) / repeats


async def compare(ours: str, release: str, bare: str, rounds: int, repeats: int) -> bool:
    async with AsyncExitStack() as stack:
        tabs = {
            site: await stack.enter_async_context(open_tab(site, secrets.token_urlsafe(32)))
            for site in (ours, release, bare)
        }
        met = True
        print(f"{'':24}{'here':>10}{'release':>10}{'ratio':>8}")
        for name, action in ACTIONS.items():
            spent = Counter[str]()
            for turn in range(rounds + 1):
                for site in (ours, release):
                    taken = await seconds(site, tabs[site], action, repeats)
                    spent[site] += round(1e6 * taken / rounds) * bool(turn)  # the first warms up
            ratio = spent[ours] / spent[release]
            met &= ratio <= MOST_RATIO
            print(f"{name:24}{spent[ours] / 1e3:7.1f} ms{spent[release] / 1e3:7.1f} ms{ratio:8.2f}")
        floor = await seconds(bare, tabs[bare], ("/", "Re-roll"), rounds * repeats)
        print(f"{'the floor':24}{1000 * floor:7.1f} ms")
        return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default="a94b42b", help="a commit of this repository")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=25)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as made:
        folder = Path(made)
        shutil.copytree(ROOT / "app" / ".streamlit", folder / ".streamlit")
        with (
            serving() as ours,
            serving_release(options.release) as release,
            serving(bare_subject(folder).command) as bare,
        ):
            met = asyncio.run(compare(ours, release, bare, options.rounds, options.repeats))
    print(f"Target ({MOST_RATIO} of the release's): {'met' if met else 'MISSED'}")
    sys.exit(not met)


if __name__ == "__main__":
    main()
