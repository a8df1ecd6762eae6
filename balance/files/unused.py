"""The fields of records that hold numbers and that nothing has read."""

import re
from collections.abc import Iterable
from typing import Any

from balance.files.tables.table import SheetTable, is_number
from balance.files.tree import Node, Reference, Steps, Tree

Pattern = tuple[Any, ...]
"""The kind of a record, and the names that lead to a value in it, without positions in lists."""

# As in `5 s`, `+2 Wood, 1 Stone` and `Wood x2`, but not in a sentence.
_AMOUNT = re.compile(r"[-+$€]?\d[\d.,]* ?[^\W\d]*( ?[,;+/].*)?|\w+( x|[×*:] ?)\d[\d.]*([,;，].*)?")
# A number under one of these only names its record.
_LABELS = ("id", "uid", "index")


def unused_numbers(records: Iterable[Node]) -> dict[str, str]:
    """Their names, each with a file. Of an object in which nothing was read, only its own name.

    A field that was read in other records, but not in one of another shape, goes by its place.
    """
    used: set[Pattern] = set()
    unused: dict[Pattern, Node] = {}
    visited: set[tuple[Tree, Steps]] = set()

    def visit(node: Node, pattern: Pattern) -> None:
        home = node.value if isinstance(node.value, Reference) else node
        if home.steps not in home.tree.used and len(pattern) > 1:
            if pattern not in unused and _holds_number(node.value):
                unused[pattern] = node
            return
        used.add(pattern)
        if isinstance(node.value, dict | list) and (home.tree, home.steps) not in visited:
            visited.add((home.tree, home.steps))
            is_object = isinstance(inner := node.value, dict)
            for step, value in inner.items() if isinstance(inner, dict) else enumerate(inner):
                if type(value) is not str or any(map(str.isdigit, value[:40])):
                    visit(node.child(step), (*pattern, step) if is_object else pattern)

    trees = []
    for record in records:
        trees.append(record.tree)
        kind = record.tree if isinstance(record.tree, SheetTable) else record.steps[:-1]
        visit(record, (kind,))
    unused = {each: n for each, n in unused.items() if str(each[-1]).casefold() not in _LABELS}
    names = {n.place if each in used else each[-1]: n.tree.file for each, n in unused.items()}
    for table in dict.fromkeys(tree for tree in trees if isinstance(tree, SheetTable)):
        names |= dict.fromkeys(table.untitled_numbers(), table.file)
    return names


def _holds_number(value: object) -> bool:
    """One that is not 0, which would make no difference."""
    if isinstance(value, Reference):
        return False
    if isinstance(value, dict | list):
        return any(map(_holds_number, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str) and not is_number(value):
        return bool(_AMOUNT.fullmatch(value))
    return is_number(value) and value not in (0, "0")
