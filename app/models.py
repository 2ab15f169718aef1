"""Where pages get their judges, see which are ready, and offer to download the rest."""

import os
from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from app import draw, fragments
from app.address import Address
from app.language import say, t
from app.visitor import backend
from ptm_core.pretrained import Judge, all_judges
from ptm_core.pretrained.files import is_folder
from ptm_core.pretrained.registry import OPTIONAL
from ptm_core.serving.downloads import Download, download_of
from ptm_core.serving.hosting import LOOPBACK
from ptm_core.settings import Setting

POLL_SECONDS = 0.4


def judges() -> dict[str, Judge]:
    """Every judge that this visitor may question, best first. An address only picks among them."""
    from app.runs import own_judges  # it is slow to import, and most pages never ask

    return shared_judges() | own_judges()


def shared_judges() -> dict[str, Judge]:
    """The judges that every visitor has."""
    own = backend()
    return {name: replace(judge, backend=own) for name, judge in all_judges().items()}


def downloads_allowed() -> bool:
    """On one's own machine, yes. On a server that others reach, only if the host says so."""
    name = "PTM_LAB_DOWNLOADS"
    if given := os.environ.get(name):
        return bool(Setting(False).read(name, given))
    return st.get_option("server.address") in LOOPBACK


def obtainable(judge: Judge) -> bool:
    """Is it worth offering? Not an optional model that cannot be had: the app does without."""
    return all(
        model not in OPTIONAL or (downloads_allowed() and not download_of(model).fault)
        for model in judge.missing()
    )


def offer(at: Address, *wanted: Judge, name: str = "offer") -> bool:
    """True if the judges are ready. If not, offers what they lack, with its size and progress.

    `name` tells apart two offers in one view.
    """
    missing = list(dict.fromkeys(model for judge in wanted for model in judge.missing()))
    if not missing:
        return True
    if not downloads_allowed():
        draw.note(t("predict.models.ask_host", models=" ".join(missing)), "warning")
        return False
    downloads = [download_of(model) for model in missing]
    for each in downloads:
        each.measure()
    busy = [each for each in downloads if each.busy]
    key = at.key(f"{name}/{'+'.join(missing)}")

    @fragments.polling(POLL_SECONDS if busy else None)
    def panel() -> None:
        if not all(each.busy for each in busy):
            st.rerun()
        _panel(downloads, key)

    panel()
    return False


def _megabytes(count: int) -> str:
    return f"{max(count / 1e6, 1 if count else 0):,.0f}"


def _panel(downloads: Sequence[Download], key: str) -> None:
    downloads = [each for each in downloads if not each.refused] or downloads
    models = t("predict.models.comma").join(each.model for each in downloads)
    total = sum(each.total or 0 for each in downloads)
    sized = "" if all(each.total for each in downloads) else "_unsized"
    if any(each.downloading for each in downloads):
        done = sum(each.done for each in downloads)
        sizes = {"done": _megabytes(done), "total": _megabytes(total)}
        draw.caption(t(f"predict.models.fetching{sized}", models=models, **sizes))
        st.progress(min(done / (total or 1), 1.0))
    elif any(each.busy for each in downloads):
        draw.note(t("predict.models.asking", models=models))
    else:
        fault = next((each.fault for each in downloads if each.fault), None)
        with st.container(horizontal=True, vertical_alignment="center"):
            if fault:
                label = t("predict.models.retry")
                draw.note(t("predict.models.failed", fault=fault.message), "warning")
            else:
                label = t(f"predict.models.download{sized}", size=_megabytes(total))
                draw.note(t("predict.models.needed", models=models))
            if st.button(label, key=key, type="primary", icon=":material/download:"):
                for each in downloads:
                    each.download()
                st.rerun()


def readiness(at: Address) -> None:
    """Every judge with its state, provenance and held-out figure, and an offer of the rest."""
    name, model, task, standing, state = (
        t(f"predict.models.columns.{column}")
        for column in ("judge", "model", "task", "standing", "state")
    )
    known = judges().values()
    rows = [
        {
            name: say(judge.title),
            state: t("predict.models.ready" if judge.ready() else "predict.models.missing"),
            task: t(f"pretrained.tasks.{each}"),
            standing: judge.credentials(each),
            model: shown_model(judge),
        }
        for judge in known
        for each in judge.tasks
    ]
    lacking = [judge for judge in known if not judge.ready()]
    draw.caption(t("predict.models.count", ready=len(known) - len(lacking), total=len(known)))
    draw.table(at, rows, "models")
    for judge in {judge.missing(): judge for judge in lacking}.values():
        offer(at, judge, name="readiness")


def shown_model(judge: Judge) -> str:
    """Visitors are not told where on the server a folder is."""
    return t("predict.models.folder") if is_folder(judge.model) else judge.model
