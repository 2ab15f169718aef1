"""The lines that define a symbol, found by parsing its file: nothing is imported."""

import ast
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


@dataclass(frozen=True)
class Listing:
    path: str  # as "ptm_core/masks.py"
    first: int
    last: int
    code: str


@cache
def listing(symbol: str) -> Listing:
    """A class, function or method of ptm_core, named as in ``nn.transformer:Stack.forward``."""
    module, _, names = symbol.partition(":")
    file = _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")
    source = file.read_text(encoding="utf-8")
    body = ast.parse(source).body
    for name in names.split("."):
        defined = {n.name: n for n in body if isinstance(n, ast.ClassDef | ast.FunctionDef)}
        node = defined[name]
        body = node.body
    first = min(part.lineno for part in (node, *node.decorator_list))
    lines = source.splitlines()[first - 1 : node.end_lineno]
    path = file.relative_to(_PACKAGE.parent).as_posix()
    return Listing(path, first, first + len(lines) - 1, textwrap.dedent("\n".join(lines)))
