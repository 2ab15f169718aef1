"""The reader's language, and the words of the pages in it."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from app import roundtrip
from ptm_core.messages import CORE, LANGUAGES, Catalogue, Language, Message

CATALOGUE = Catalogue((Path(__file__).parent / "locales", *CORE.folders))
# Each run has its own thread. Asking the session for every word would cost a tenth of the run.
_settled: ContextVar[Language | None] = ContextVar("language", default=None)


def language() -> Language:
    chosen: Language = _settled.get() or st.session_state.get("language", "en")
    return chosen


def settle_language() -> None:
    """Take the language from the address, else the session, else the browser."""
    if roundtrip.address_behind():
        pass  # the message repeats an old address
    elif st.query_params.get("lang") in LANGUAGES:
        st.session_state["language"] = st.query_params["lang"]
    elif "language" not in st.session_state:
        chinese = (st.context.locale or "").lower().startswith("zh")
        st.session_state["language"] = "zh" if chinese else "en"
    elif st.session_state.get("language_chosen"):
        st.query_params["lang"] = st.session_state["language"]  # so that a reload keeps it
    if "lang" in st.query_params:
        st.session_state["language_chosen"] = True
    _settled.set(st.session_state["language"])


def choose_language(chosen: Language) -> None:
    st.session_state.update(language=chosen, language_chosen=True)
    _settled.set(chosen)


def t(key: str, /, **values: object) -> str:
    return CATALOGUE.text(key, language(), **values)


def say(label: str | Message) -> str:
    return label if isinstance(label, str) else t(label.key, **label.values)


def has(key: str) -> bool:
    return key in CATALOGUE
