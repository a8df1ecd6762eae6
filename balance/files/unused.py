"""The fields of records that hold numbers and that nothing has read."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from balance.files.tables.table import SheetTable, is_number
from balance.files.tree import Node, Reference, Steps, Tree

Pattern = tuple[Any, ...]
"""The kind of a record, and the names that lead to a value in it, without positions in lists."""

# As in `5 s`, `+2 Wood, 1 Stone` and `Wood x2`, but not in a sentence.
_AMOUNT = re.compile(r"[-+$€]?\d[\d.,]* ?[^\W\d]*( ?[,;+/].*)?|\w+( x|[×*:] ?)\d[\d.]*([,;，].*)?")
_HOLDERS = (dict, list)
# A number under one of these only names its record.
_LABELS = ("id", "uid", "index")


def unused_numbers(records: Iterable[Node]) -> dict[str, str]:
    """Their names, each with a file. Of an object in which nothing was read, only its own name.

    A field that was read in other records, but not in one of another shape, goes by its place.
    """
    walk, trees = _Walk(), []
    for record in records:
        trees.append(record.tree)
        kind = record.tree if isinstance(record.tree, SheetTable) else record.steps[:-1]
        home = record.value if isinstance(record.value, Reference) else record
        walk.visit(home.tree, home.steps, record.value, (kind,))
    names = {
        node.place if pattern[-1] in walk.used[pattern[:-1]] else pattern[-1]: node.tree.file
        for pattern, node in walk.unused.items()
        if str(pattern[-1]).casefold() not in _LABELS
    }
    for table in dict.fromkeys(tree for tree in trees if isinstance(tree, SheetTable)):
        names |= dict.fromkeys(table.untitled_numbers(), table.file)
    return names


class _Walk:
    """It passes every value of a game, so it makes nodes only of those that it reports."""

    def __init__(self) -> None:
        self.used: dict[Pattern, set[str | int]] = defaultdict(set)  # the fields, by their holder
        self.unused: dict[Pattern, Node] = {}
        self._visited: set[tuple[Tree, Steps]] = set()

    def visit(self, tree: Tree, steps: Steps, holder: Any, pattern: Pattern) -> None:
        if not isinstance(holder, _HOLDERS) or (tree, steps) in self._visited:
            return
        self._visited.add((tree, steps))
        is_object, used = isinstance(holder, dict), self.used[pattern]
        for step, value in holder.items() if is_object else enumerate(holder):
            home, place = tree, (*steps, step)
            if (is_holder := isinstance(value, _HOLDERS)) and isinstance(value, Reference):
                home, place = value.tree, value.steps
            if place in home.used or not (is_object or pattern[1:]):
                used.add(step)
                if is_holder:
                    self.visit(home, place, value, (*pattern, step) if is_object else pattern)
                continue
            own = (*pattern, step) if is_object else pattern
            if own not in self.unused and _holds_number(value):
                self.unused[own] = Node(home, place, value)


def _holds_number(value: object) -> bool:
    """One that is not 0, which would make no difference."""
    if isinstance(value, Reference):
        return False
    if isinstance(value, dict | list):
        return any(map(_holds_number, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str) and not is_number(value):
        return bool(_AMOUNT.fullmatch(value))
    return is_number(value) and value not in (0, "0")
