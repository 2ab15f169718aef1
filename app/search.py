"""One search over terms, models, lessons, slides and views. Nothing is read until somebody asks."""

import html
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import streamlit as st

from app import controls, draw
from app.address import PAGES, Address, link
from app.course import reference
from app.course.decks import load_decks, slide_address
from app.course.lessons import load_lessons
from app.course.tables import NOTHING, Text
from app.language import CATALOGUE, has, language, t
from app.matching import ALSO_CALLED, LONGEST_QUERY, MENTIONED, Query, Wording
from app.page import views
from app.views.learn.markup import literal
from ptm_core.course.atlas import MODELS
from ptm_core.masks import MASKS
from ptm_core.messages import LANGUAGES
from ptm_core.objectives import SCHEMES

MOST_OF_A_KIND = 3
_SYNONYM_COST = 2.5  # what a synonym names comes after what the query names, and before mentions
_MOST_SYNONYMS = 2  # a query that fits more terms than this is no name for any of them


@dataclass(frozen=True)
class Entry:
    kind: str
    title: Text
    about: Text
    address: Text
    wording: Wording


def _both(key: str) -> Text:
    return {each: CATALOGUE.text(key, each) if has(key) else "" for each in LANGUAGES}


def _entry(kind: str, title: Text, about: Text, address: str, *also: str) -> Entry:
    wording = Wording(list(title.values()), also, about.values())
    return Entry(kind, title, about, dict.fromkeys(LANGUAGES, address), wording)


def _under(page: str, key: str) -> Text:
    above, own = _both(f"shell.pages.{page}"), _both(key)
    return {each: f"{above[each]} › {own[each]}" for each in LANGUAGES}


def _views() -> Iterator[Entry]:
    for page in PAGES:
        for name, view in views(page).items():
            about, also = (_both(f"search.views.{page}.{name}.{key}") for key in ("about", "also"))
            address = link(page, view=name)
            yield _entry("view", _under(page, view.title), about, address, *also.values())
    for name in SCHEMES:
        title, about = (
            _under("objectives", f"schemes.{name}.title"),
            _both(f"schemes.{name}.summary"),
        )
        yield _entry("view", title, about, link("objectives", scheme=name), name)
    for name in MASKS:
        key = f"figures.masks.{name}"
        title, about = _under("masks", f"{key}.title"), _both(f"{key}.caption")
        yield _entry("view", title, about, link("masks", mask=name), name)


@cache
def _built_in() -> tuple[Entry, ...]:
    terms = (Entry("term", e.name, e.means, e.view, e.wording) for e in reference.glossary())
    models = (
        _entry(
            "model",
            _both(model.title.key),
            _both(model.says("problem").key),
            link("models", view="card", model=name),
            *_both(model.says("idea").key).values(),
            *(title for s in model.schemes for title in _both(f"schemes.{s}.title").values()),
        )
        for name, model in MODELS.items()
    )
    return (*terms, *models, *_views())


def _course() -> Iterator[Entry]:
    """Read each time, as a teacher may have edited a file."""
    for name, lesson in load_lessons().lessons.items():
        steps = [title for step in lesson.steps for title in step.title.values()]
        said = [words for step in lesson.steps for words in step.explain.values()]
        wording = Wording(
            [*lesson.title.values()], [name, *steps], [*lesson.summary.values(), *said]
        )
        address = dict.fromkeys(LANGUAGES, link("learn", view="lessons", lesson=name))
        yield Entry("lesson", lesson.title, lesson.summary, address, wording)
    for name, deck in load_decks().decks.items():
        yield _entry("slide", deck.title, NOTHING, slide_address(name), name)
        for number, slide in enumerate(deck.slides, 1):
            wording = Wording([], slide.title.values(), slide.say.values())
            address = dict.fromkeys(LANGUAGES, slide_address(name, number))
            yield Entry("slide", slide.title, deck.title, address, wording)


def _synonyms(query: Query) -> list[Query]:
    """The other names of the glossary's term, if the query is a name for one."""
    found = [(term.wording.distance(query), term) for term in reference.glossary()]
    nearest = min((far for far, _ in found if far is not None), default=MENTIONED)
    terms = [term for far, term in found if far == nearest <= ALSO_CALLED]
    if len(terms) > _MOST_SYNONYMS:
        return []
    # Spaces part a term's other Chinese names, but the English ones run together.
    others = [name for term in terms for name in term.also["zh"].split() if not name.isascii()]
    return [Query.of(name) for name in (*others, *(n for e in terms for n in e.wording.names))]


def find(typed: str) -> list[Entry]:
    """What the query or its synonyms find, the nearest first."""
    query = Query.of(typed)
    queries = [(query, 0.0), *((synonym, _SYNONYM_COST) for synonym in _synonyms(query))]
    found = []
    for entry in (*_built_in(), *_course()):
        distances = ((entry.wording.distance(each), extra) for each, extra in queries)
        if near := [far + extra for far, extra in distances if far is not None]:
            found.append((min(near), entry))
    return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]


def panel(at: Address) -> None:
    """The box and its results. In a dialog, typing runs this alone, and not the view beneath."""
    with st.container(key="ptm-search", gap="xsmall"):
        typed = st.text_input(
            t("search.label"),
            key=at.key("query"),
            placeholder=t("search.placeholder"),
            label_visibility="collapsed",
            icon=":material/search:",
            max_chars=LONGEST_QUERY,
            autocomplete="off",
            live=True,
        )
        if not typed.strip():
            draw.caption(t("search.hint"))
        elif found := find(typed):
            for kind in dict.fromkeys(entry.kind for entry in found):
                _results(kind, [entry for entry in found if entry.kind == kind])
        else:
            draw.note(t("search.none"))


def _results(kind: str, entries: list[Entry]) -> None:
    shown = entries[:MOST_OF_A_KIND]
    heading = t(f"search.kinds.{kind}")
    if len(shown) < len(entries):
        heading = t("search.nearest", kind=heading, shown=len(shown), total=len(entries))
    with st.container(gap=None):
        st.html(f'<h2 class="ptm-kind">{html.escape(heading)}</h2>')
        for entry in shown:
            title, about = (
                literal(each[language()].replace("`", "")) for each in (entry.title, entry.about)
            )
            controls.go(f"**{title}** {about}", entry.address[language()])
