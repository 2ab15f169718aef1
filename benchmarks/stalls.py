"""What a classmate waits beside the heaviest requests: ``python -m benchmarks.stalls``.

While one visitor's request runs, another asks in turn for a picture and for a BERT fill-in on new
text. Target: the longest of each takes at most 1 s. The baseline has nobody beside them.
"""

import asyncio
import os
import random
import secrets
import sys
import tempfile
import time
from collections.abc import Awaitable
from contextlib import closing
from pathlib import Path

from app.address import link
from benchmarks import load
from benchmarks.driver import server_at, serving
from benchmarks.tab import Tab, open_tab
from ptm_core.corpora.decoding import MAX_BYTES
from ptm_core.pretrained import JUDGES
from ptm_core.serving.hosting import class_threads
from ptm_core.serving.store import Database, Item, Store
from ptm_core.serving.store.visitors import FILE_NAME, STORE_MB
from ptm_core.text import MAX_CHARACTERS

MOST_SECONDS = 1.0
_SENTENCE = "The old ferry left the harbor at dawn with forty people on board. "
_PAGE = _SENTENCE * 36  # about 500 tokens
_GUESS = "the very old and slow ferry from the north harbor of town"  # 12 tokens
_CHINESE = ("清晨，那艘旧渡轮载着四十名乘客离开了哈尔滨的码头。" * 900)[:MAX_CHARACTERS]
HEAVY = {
    "1,000 draws of MacBERT, in Chinese": link(
        "objectives", view="tally", scheme="macbert", text=_CHINESE
    ),
    "four tokenizers on the longest text": link("tokenizers", text=_CHINESE),
    "three blanks in 500 tokens": link(
        "predict", view="independence", **{"text-new-york": f"{_PAGE}It was [MASK] [MASK] [MASK]."}
    ),
    "a guess of 12 tokens": link(
        "predict", view="fill", judges="bert", text=f"{_PAGE}It was [MASK].", guess=_GUESS
    ),
    "T5 with 12 blanks": link(
        "predict", view="fill", judges="t5", text=(_SENTENCE * 2 + "It was [MASK]. ") * 12
    ),
    "generation from the longest text": link(
        "predict",
        view="prompting",
        mode="generate",
        prompt=(_SENTENCE * 400)[:MAX_CHARACTERS],
        tokens=80,
    ),
    "reading 20 MB of Markdown": link("train", view="data"),
}


def _markdown() -> Item:
    section = "## Day {0}\n\nThe *ferry* left at dawn with {0} people. It was **cold**.\n\n"
    text = "".join(map(section.format, range(300_000))).encode()[: MAX_BYTES - 1000]
    tags = {"name": "log.md", "labelled": False, "pasted": False, "choices": {}}
    return Item("1", "upload", "", tags, "finished", text)


async def beside(name: str, request: Awaitable[object], tab: Tab, rng: random.Random) -> bool:
    began, heavy = time.monotonic(), asyncio.ensure_future(request)
    longest = {"objectives": 0.0, "fresh prediction": 0.0}
    while not heavy.done():
        for kind, before in longest.items():
            asked = time.monotonic()
            page = await tab.go(load.address(kind, rng))
            assert page.pictures and not page.errors, page.errors
            longest[kind] = max(before, time.monotonic() - asked)
            await asyncio.sleep(0.2)
    assert not getattr(heavy.result(), "errors", None), heavy.result()
    picture, prediction = longest.values()
    print(f"{name:36}{time.monotonic() - began:7.1f} s{picture:8.2f} s{prediction:10.2f} s")
    return max(picture, prediction) <= MOST_SECONDS


async def measure(site: str, uploader: str) -> bool:
    rng = random.Random(0)
    async with open_tab(site, secrets.token_urlsafe(32)) as classmate:
        for warming in ("fresh prediction", "objectives") * 9:
            await classmate.go(load.address(warming, rng))
        await load.at_rest(server_at(site))
        print(f"{'':36}{'it took':>9}{'picture':>10}{'prediction':>12}")
        met = [await beside("nobody", asyncio.sleep(5), classmate, rng)]
        for name, address in HEAVY.items():
            token = uploader if address.startswith("/train") else secrets.token_urlsafe(32)
            async with open_tab(site, token) as tab:
                met.append(await beside(name, tab.go(address), classmate, rng))
    return all(met)


def main() -> None:
    if missing := [name for name in ("bert", "gpt2", "t5") if not JUDGES[name].ready()]:
        sys.exit(f"Run `ptm-lab download {' '.join(missing)}` first.")
    uploader = secrets.token_urlsafe(32)
    env = {"PTM_LAB_WARM": "1", "PTM_LAB_THREADS": class_threads(), **os.environ}
    with tempfile.TemporaryDirectory() as folder:
        with closing(Database(Path(folder) / FILE_NAME, STORE_MB)) as db:
            Store(db).put(uploader, _markdown())
        with serving(env=env, store=Path(folder)) as site:
            met = asyncio.run(measure(site, uploader))
    print(f"Target ({MOST_SECONDS:g} s): {'met' if met else 'MISSED'}")
    sys.exit(not met)


if __name__ == "__main__":
    main()
