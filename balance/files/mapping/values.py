"""The values of a mapping: paths, constants, `~`, numbered names, and lists of these."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from balance.errors import DataError
from balance.files.mapping.jsonpath import JsonPath, json_path
from balance.files.tree import Node, Steps, Tree

NUMBERED = "{n}"

_NAMED = re.compile(r"\$([^\W\d]\w*)(.*)", re.DOTALL)
_NAMES_KEPT = 200


@dataclass(frozen=True)
class Scope:
    """Where a value is read: the current record, and what `$name` stands for."""

    record: Node
    named: Callable[[str, "Scope"], Node | None]  # a lookup
    outer: "Scope | None" = None
    n: str = ""

    def at(self, record: Node) -> "Scope":
        return Scope(record, self.named, self)

    def numbered(self, n: str) -> "Scope":
        return Scope(self.record, self.named, self.outer, n)

    def outwards(self) -> Iterator["Scope"]:
        yield self
        yield from self.outer.outwards() if self.outer else ()


class _Fixed(Tree):
    """Values that can be read, but stand in no place where they could be changed."""

    def __init__(self, file: str, place: Callable[[Steps], str], reason: str) -> None:
        super().__init__(None, file)
        self._place, self._reason = place, reason

    def place(self, steps: Steps) -> str:
        return self._place(steps)

    def refusal(self, steps: Steps, value: Any) -> str:
        return self._reason


class PathValue:
    """A path from the current record, `$.a`, or from a named one, `$machine.a`."""

    def __init__(self, text: str) -> None:
        self.text = text
        named = _NAMED.fullmatch(text)
        self.start, self._path = (named[1], f"${named[2]}") if named else ("", text)
        self.is_numbered = NUMBERED in text
        self.example = self._compiled("1")
        self.tried = self.matched = False
        self.seen: set[str] = set()  # the fields of records in which it did not match

    def find(self, scope: Scope) -> list[Node]:
        start = scope.named(self.start, scope) if self.start else scope.record
        if start is None:
            return []
        path = self._compiled(scope.n) if self.is_numbered else self.example
        nodes = path.find(start) if path else []
        if not self.matched:
            self._note(start, nodes)
        return nodes

    def numbers(self, scope: Scope) -> set[str]:
        """What `{n}` may stand for: the numbers in the names of the record's fields."""
        depth = len(re.findall(r"[.\[]", self._path.partition(NUMBERED)[0]))
        start = scope.named(self.start, scope) if self.start else scope.record
        level, found = [start] if start else [], set()
        for _ in range(depth):
            level = [child for node in level for child in node.children()]
            found |= {n for node in level for n in re.findall("[0-9]+", str(node.steps[-1]))}
        return found

    def _compiled(self, n: str) -> Any:
        try:
            return json_path(self._path.replace(NUMBERED, n))
        except DataError:
            if n == "1":
                raise
            return None  # as `$[{n}]` with no number

    def _note(self, start: Node, nodes: Sequence[Node]) -> None:
        """An empty list, an empty field and an empty column all show that the path is right."""
        self.tried = True
        path: JsonPath = self.example
        self.matched = any(node.value is not None for node in nodes)
        if not self.matched and isinstance(start.value, dict | list):
            fields = [*getattr(start.tree, "titles", ()), *_fields(start)]
            holder = re.fullmatch(r"(.+)(\[\*\]|\.\*)", path.text)
            empty = holder and not holder[1].endswith(".") and json_path(holder[1]).find(start)
            self.matched = any(node.value in ([], {}, "") for node in empty or ()) or (
                path.is_singular
                and len(nodes) == 1
                and nodes[0].steps[:-1] == start.steps
                and nodes[0].steps[-1] in fields
            )
            if len(self.seen) < _NAMES_KEPT:
                self.seen.update(fields, *map(_fields, start.children()))


class Value:
    """What a mapping gives for one field. Of a list, the first that is present counts."""

    def __init__(self, written: Any, file: str, place: str) -> None:
        self.file, self.place = file, place
        choices = written if isinstance(written, list | tuple) else [written]
        self._choices = [self._choice(each) for each in choices if each is not None]
        self.paths = [each for each in self._choices if isinstance(each, PathValue)]

    def __bool__(self) -> bool:
        return bool(self._choices)

    @property
    def is_constant(self) -> bool:
        return all(isinstance(each, Node) for each in self._choices)

    @property
    def is_singular(self) -> bool:
        """Whether it can never give several values."""
        return all(path.example.is_singular for path in self.paths)

    def nodes(self, scope: Scope) -> list[Node]:
        """All that it gives. If nothing is present, a place where a value could be added."""
        vacant: list[Node] = []
        for choice in self._choices:
            if isinstance(choice, Node):
                # A number that is set later belongs in the record, not in the mapping.
                home = vacant[0] if len(vacant) == 1 else choice
                return [Node(home.tree, home.steps, choice.value)]
            nodes = choice.find(scope) if choice else _own_name(scope.record)
            if any(node.present for node in nodes):
                return nodes
            vacant = vacant or nodes
        return vacant

    def node(self, scope: Scope) -> Node | None:
        """Its one value, which may be absent; `None` if there is not even a place for one."""
        nodes = self.nodes(scope)
        present = [node for node in nodes if node.present] or nodes
        if len(present) > 1 and present[0].present:
            cause = f"{self.place} of the mapping finds {len(present)} values here, not one"
            raise scope.record.error(cause, "Make its path pick one, as [0] does.")
        return present[0] if present else None

    def text(self, scope: Scope) -> str:
        node = self.node(scope)
        return node.text() if node else ""

    def _choice(self, written: Any) -> PathValue | Node | None:
        """`None` stands for the record's own name."""
        if not isinstance(written, str | int | float):
            cause = "should be a path, a constant or a list of these"
            raise DataError(cause, file=self.file, place=self.place)
        if written == "~":
            return None
        if not (isinstance(written, str) and written.startswith("$")):
            reason = f"it is a constant of the mapping ({self.place})"
            return Node(_Fixed(self.file, lambda _: self.place, reason), (), written)
        try:
            return PathValue(written)
        except DataError as error:
            cause, _, _, fix = error.faults[0]
            raise DataError(cause, file=self.file, place=self.place, fix=fix) from None


def numbered_scopes(values: Sequence[Value], scope: Scope) -> list[Scope]:
    """One scope for each number that `{n}` may stand for, the first with none: `input, input2`."""
    paths = [path for value in values for path in value.paths if path.is_numbered]
    if not paths:
        return [scope]
    numbers = {n for path in paths for n in path.numbers(scope)}
    return [scope.numbered(n) for n in ("", *sorted(numbers, key=lambda n: (len(n), n)))]


def _own_name(record: Node) -> list[Node]:
    names = _Fixed(record.tree.file, record.tree.place, "it is the name of a field")
    return [Node(names, record.steps, record.steps[-1])] if record.steps else []


def _fields(node: Node) -> list[str]:
    return [name for name, _ in node.value.items()] if isinstance(node.value, dict) else []
