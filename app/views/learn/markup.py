"""What the course's views share: their style, and a teacher's words made safe to show."""

import html
import re
from functools import cache
from pathlib import Path

import streamlit as st
from markdown_it import MarkdownIt

# No images and no HTML: a page loads nothing from another site.
_MARKDOWN = MarkdownIt("zero").enable(["emphasis", "backticks", "list", "link", "escape"])


@cache
def _css() -> str:
    return Path(__file__).with_name("learn.css").read_text(encoding="utf-8")


def style() -> None:
    st.html(f"<style>{_css()}</style>")


def literal(words: str) -> str:
    """For a widget's label, which Streamlit reads as Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(words.split()))


def prose(words: str, kind: str = "", *, lead: str = "") -> None:
    """Paragraphs of simple Markdown, the first after a `lead` in bold."""
    body = _MARKDOWN.render(words)
    if lead:
        bold = f"<b class='lead'>{html.escape(lead)}</b> "
        body = f"<p>{bold}{body[3:]}" if body.startswith("<p>") else bold + body
    st.html(f'<div class="ptm-prose {kind}">{body}</div>')
