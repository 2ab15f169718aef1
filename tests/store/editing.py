"""JSON as someone might have edited it."""

import json

from hypothesis import strategies as some

VALUES = some.recursive(
    some.none() | some.booleans() | some.integers() | some.floats() | some.text(),
    lambda inner: some.lists(inner, max_size=3) | some.dictionaries(some.text(), inner, max_size=3),
    max_leaves=4,
)


@some.composite
def with_one_value_replaced(draw, text):
    node = whole = json.loads(text)
    while True:
        key = draw(some.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (node[key] and isinstance(node[key], dict | list) and draw(some.integers(0, 4))):
            break
        node = node[key]
    node[key] = draw(VALUES)
    return whole
