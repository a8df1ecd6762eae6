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
is_word = re.compile(r"[A-Za-z][\w-]*", re.ASCII).fullmatch
"""Such a text holds no number, so it is all one whether it was read."""
# A number under one of these only names its record.
_LABELS = ("id", "uid", "index")


def unused_numbers(records: Iterable[Node]) -> dict[str, str]:
    """Their names, each with a file. Of an object in which nothing was read, only its own name.

    A field that was read in other records, but not in one of another shape, goes by its place.
    """
    tally, trees = _Tally(), []
    for record in records:
        trees.append(record.tree)
        kind = record.tree if isinstance(record.tree, SheetTable) else record.steps[:-1]
        tally.enter(record, (kind,))
    names = {
        node.place if pattern[-1] in tally.used[pattern[:-1]] else pattern[-1]: node.tree.file
        for pattern, node in tally.unused.items()
        if str(pattern[-1]).casefold() not in _LABELS
    }
    for table in dict.fromkeys(tree for tree in trees if isinstance(tree, SheetTable)):
        names |= dict.fromkeys(table.untitled_numbers(), table.file)
    return names


class _Tally:
    """It passes every value of a game, so it makes nodes only of those that it reports."""

    def __init__(self) -> None:
        self.used: dict[Pattern, set[str | int]] = defaultdict(set)  # the fields, by their holder
        self.unused: dict[Pattern, Node] = {}
        self._visited: set[tuple[Tree, Steps]] = set()

    def enter(self, node: Node, pattern: Pattern) -> None:
        """A record, or what a reference leads to. Either may be met twice."""
        home = node.value if isinstance(node.value, Reference) else node
        if isinstance(node.value, _HOLDERS) and (home.tree, home.steps) not in self._visited:
            self._visited.add((home.tree, home.steps))
            self._visit(home.tree, home.steps, node.value, pattern)

    def _visit(self, tree: Tree, steps: Steps, holder: Any, pattern: Pattern) -> None:
        is_object, used = isinstance(holder, dict), self.used[pattern]
        for step, value in holder.items() if is_object else enumerate(holder):
            if type(value) is str and is_word(value):
                continue
            own, place = (*pattern, step) if is_object else pattern, (*steps, step)
            if isinstance(value, Reference):
                if value.steps in value.tree.used or len(own) == 1:
                    used.add(step)
                    self.enter(Node(tree, place, value), own)
            elif place in tree.used or len(own) == 1:
                used.add(step)
                if isinstance(value, _HOLDERS):
                    self._visit(tree, place, value, own)
            elif own not in self.unused and _holds_number(value):
                self.unused[own] = Node(tree, place, value)


def _holds_number(value: object) -> bool:
    """One that is not 0, which would make no difference."""
    if isinstance(value, Reference):
        return False
    if isinstance(value, dict | list):
        return any(map(_holds_number, value.values() if isinstance(value, dict) else value))
    if isinstance(value, str) and not is_number(value):
        return bool(_AMOUNT.fullmatch(value))
    return is_number(value) and value not in (0, "0")
