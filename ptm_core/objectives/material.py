"""Built-in examples for schemes that need more than one text. Each can be replaced."""

from ptm_core.errors import LabError
from ptm_core.messages import Language, Message
from ptm_core.objectives.markers import marked_pairs
from ptm_core.objectives.scheme import Need, Scheme
from ptm_core.text import read
from ptm_core.text.characters import is_blank
from ptm_core.text.document import Document, Passage


def example_text(scheme: Scheme, language: Language) -> str | None:
    """What `scheme` reads in place of a plain text; None if a plain text will do."""
    if scheme.needs in (None, "other"):
        return None
    turns = f".{scheme.values().get('turns', 'QRQ')}" if scheme.needs == "dialogue" else ""
    return Message(f"material.{scheme.needs}{turns}").text(language)


def other_text(scheme: Scheme, language: Language) -> str | None:
    """The unrelated text that `scheme` takes wrong answers from; None if it takes none."""
    if scheme.needs in (None, "markers"):
        return None
    return Message(f"material.unrelated.{scheme.needs}").text(language)


def suits(need: Need | None, passage: Passage) -> bool:
    """Whether the passage itself is the material needed."""
    if need == "dialogue":
        return len(passage.split("line")) >= 2
    if need == "search":
        return len(passage.split("line")) == 3
    return need != "markers" or bool(marked_pairs(passage))


def gather(
    scheme: Scheme, passage: Passage, other: str | None
) -> tuple[Passage, list[Document], list[Message]]:
    """The passage to read, the unrelated documents, and notes that say where they came from.

    The passage is the user's if it suits the scheme, else a built-in one.
    """
    language, tokenizer, notes = passage.document.language, passage.document.tokenizer, []
    if not suits(scheme.needs, passage) and (example := example_text(scheme, language)):
        passage = read(example, tokenizer).passage()
        notes.append(Message(f"material.supplied.{scheme.needs}"))
    elif scheme.needs in ("dialogue", "search"):
        notes.append(Message(f"material.read_as.{scheme.needs}"))
    built_in = other_text(scheme, language)
    if built_in is None:
        return passage, [], notes
    if other is None:
        notes.append(Message("material.supplied.other"))
    elif is_blank(other):
        raise LabError("objectives.other_document")
    return passage, [read(built_in if other is None else other, tokenizer)], notes
