"""The fields of records that hold numbers and that nothing has read."""

from collections.abc import Iterable

from balance.files.tables.table import is_number
from balance.files.tree import Node, Reference, Steps, Tree

Pattern = tuple[str, ...]
"""The names that lead to a value from its record, without the positions in lists."""


def unused_numbers(records: Iterable[Node]) -> list[str]:
    """Their names. Of an object in which nothing was read, only its own name is given."""
    used: set[Pattern] = set()
    unused: dict[Pattern, None] = {}
    visited: set[tuple[Tree, Steps]] = set()

    def visit(node: Node, pattern: Pattern) -> None:
        home = node.value if isinstance(node.value, Reference) else node
        if home.steps not in home.tree.used and pattern:
            if pattern not in unused and _holds_number(node.value):
                unused[pattern] = None
            return
        used.add(pattern)
        if isinstance(node.value, dict | list) and (home.tree, home.steps) not in visited:
            visited.add((home.tree, home.steps))
            for child in node.children():
                step = child.steps[-1]
                visit(child, (*pattern, step) if isinstance(step, str) else pattern)

    for record in records:
        visit(record, ())
    return list(dict.fromkeys(pattern[-1] for pattern in unused if pattern not in used))


def _holds_number(value: object) -> bool:
    """One that is not 0, which would make no difference."""
    if isinstance(value, Reference):
        return False
    if isinstance(value, dict | list):
        return any(map(_holds_number, value.values() if isinstance(value, dict) else value))
    return is_number(value) and value not in (0, "0")
