"""A file as a tree of plain values, each of which knows its place and how to be rewritten."""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from balance.errors import DataError
from balance.files.numbers import MULTIPLES, NumberStyle, readings
from balance.files.reading import Span
from balance.formatting import rounded

Steps = tuple[str | int, ...]
"""The names and list positions that lead from the top of a tree to one value."""

REMOVED = object()
"""Written as a value, it takes a field, an item or a row out of its file."""

NO_PLACE = "the file has no place for it"

_ID_FIELDS = ("id", "facilityId", "key", "name")
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1", "x", "✓", "oui", "vrai", "是"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0", "non", "faux", "否"), False),
}
_LARGEST = 1e300
_FAILED_FORMULA = re.compile(r"#(REF!|N/A|NAME\?|NOM\?|VALUE!|VALEUR!|DIV/0!|NUM!)")


class Tree:
    """Dicts, lists, text and numbers. Each kind of file has a subclass, which can edit it."""

    format = ""  # as a user would call it
    part = ""  # the name of its sheet, if the file has several
    is_list_of_records = False  # as a table is; else the whole file is one record
    style = NumberStyle((), "")  # of the numbers that are written as text

    def __init__(self, root: Any, file: str) -> None:
        self.root = root
        self.file = file
        self.needed: set[Path] = set()  # other files, without which this one would not load
        self.used: set[Steps] = set()  # the values that were read, and all that hold them

    @property
    def top(self) -> "Node":
        return Node(self, (), self.root)

    def records(self) -> list["Node"]:
        """Each row or object, or else the whole file."""
        return self.top.items() if self.is_list_of_records else [self.top]

    def place(self, steps: Steps) -> str:
        """Where a value is, for a message: its path, and the id of the record that holds it."""
        path, node, name = "$", self.top, ""
        for step in steps:
            fields = node.value if type(node.value) is dict else {}
            ids = (fields[each] for each in _ID_FIELDS if isinstance(fields.get(each), str))
            name = name or next(ids, "")
            path += f".{step}" if str(step).isidentifier() else f"[{step!r:.80}]"
            node = node.child(step)
        return f"{path} (in {name!r:.80})" if name else path

    def number(self, steps: Steps, value: Any) -> Any:
        """The number that a value stands for, or else the value. May raise `ValueError`."""
        return self.style.read(value)

    def address(self, steps: Steps) -> Hashable:
        """Equal for values that are written once, as merged cells and YAML aliases are."""
        return self.file, steps

    def followers(self, steps: Steps) -> Mapping[Hashable, str]:
        """The values that are computed from this one: their places, by address."""
        return {}

    def refusal(self, steps: Steps, value: Any) -> str:
        """Why `value` cannot be written there, as the end of 'because…'; else nothing.

        The last step may name a field that is absent or, for a new record, a position past the end.
        """
        return "it is not in a file of the game"

    def edit(self, original: bytes, edits: Mapping[Steps, Any]) -> bytes:
        """The file's content with these values, none of which is refused, and no other change."""
        raise NotImplementedError


class Document(Tree):
    """A tree in which any value can be replaced, and any object can take a new field."""

    def refusal(self, steps: Steps, value: Any) -> str:
        holder = self.top
        for step in steps[:-1]:
            holder = holder.child(step)
        is_field = isinstance(holder.value, dict) and isinstance(steps[-1], str)
        is_record = isinstance(holder.value, list) and isinstance(value, dict)
        has_place = not steps or is_field or is_record or holder.child(steps[-1]).present
        return "" if has_place else NO_PLACE


class Reference(dict[str, Any]):
    """Reads as the object at `steps` of `tree`, which may be another file; as text, it is `name`.

    References may form cycles, so whatever walks a whole tree stops at them.
    """

    name: str
    tree: Tree
    steps: Steps


class Typed(float):
    """A number that remembers how it was typed, since `007` and `1.10` may be ids."""

    text: str

    @classmethod
    def of(cls, value: float, text: str) -> Self:
        typed = cls(value)
        typed.text = text
        return typed


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value that is there but cannot be known. Reading it is an error."""

    cause: str
    fix: str = ""


@dataclass(eq=False, slots=True)
class Node:
    """A value in its tree. The value of a field that is absent is `None`."""

    tree: Tree
    steps: Steps
    value: Any
    within: tuple[str, Span] | None = None  # for a part of a text: that text, and where in it

    @property
    def present(self) -> bool:
        return self.value is not None and self.value != ""

    @property
    def place(self) -> str:
        return self.tree.place(self.steps)

    @property
    def address(self) -> Hashable:
        return self.tree.address(self.steps), self.within and self.within[1]

    def error(self, cause: str, fix: str = "") -> DataError:
        return DataError(cause, file=self.tree.file, place=self.place, fix=fix)

    def child(self, step: str | int) -> "Node":
        """A field or an item, whether or not it is there."""
        value: Any = self.value
        if type(value) is dict:
            return Node(self.tree, (*self.steps, step), value.get(step))
        if isinstance(value, Unreadable):
            return self  # and so is all that it may hold
        home = value if isinstance(value, Reference) else self
        try:
            inner = None if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            inner = None
        return Node(home.tree, (*home.steps, step), inner)

    def part(self, span: Span) -> "Node":
        """A stretch of its text, such as the 5 of `5 min`, which can be rewritten on its own."""
        whole, (offset, _) = self.within or (self.value, (0, 0))
        within = whole, (offset + span[0], offset + span[1])
        return Node(self.tree, self.steps, self.value[slice(*span)], within)

    def children(self) -> Iterator["Node"]:
        if isinstance(self.value, list):
            return (Node(self.tree, (*self.steps, at), item) for at, item in enumerate(self.value))
        return map(self.child, self.value if isinstance(self.value, dict) else ())

    def items(self) -> list["Node"]:
        """The items of a list, for which one item may stand."""
        if isinstance(self.value, list):
            return list(self.children())
        return [self] if self.present else []

    def field(self, *names: str) -> "Node":
        """The first of these fields that is there, in any letter case; else the first, absent."""
        written = spellings(self.value)
        for name in names:
            spelt = written.get(name.casefold(), ())
            if len(spelt) > 1:
                raise self.error(f"the field {name!r} is given twice", "Keep one of them.")
            if spelt:
                return self.child(spelt[0])
        return self.child(names[0])

    def text(self) -> str:
        """The value as a name or a sentence; nothing if it is absent."""
        value = self._read()
        if type(value) is str:
            return composed(value)
        if isinstance(value, Reference):
            return value.name
        if isinstance(value, dict | list):
            raise self.error(f"should be a name, not {self._kind()}")
        return composed(as_text(value))

    def number(self, *, percent: bool = False) -> float:
        """The value as a finite number. `2k` is 2,000 and, with `percent`, `10%` is 0.1."""
        value, factor = self._read(), 1.0
        if type(value) in (int, float) and abs(value) < _LARGEST:
            return float(value)
        if not self.present:
            raise self.error("is missing")
        if isinstance(value, date | time):
            raise self.error("is a date or a time", "Make it a number, and type it again.")
        if percent and isinstance(value, str) and value.rstrip().endswith(("%", "％")):
            value, factor = value.rstrip()[:-1], 0.01
        elif isinstance(value, str) and value[-1] in MULTIPLES and readings(value[:-1]):
            value, factor = value[:-1], MULTIPLES[value[-1]]
        try:
            value = self.tree.number(self.steps, value)
        except ValueError as error:
            raise self.error(str(error)) from None
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self.error(f"should be a finite number, not {self._kind()}")
        if not abs(value) < _LARGEST:
            raise self.error("should be a finite number")
        return float(value) if factor == 1 else rounded(value * factor, 15)

    def flag(self) -> bool:
        """The value as yes or no."""
        if (flag := _FLAGS.get(self.text().strip().casefold() or "no")) is None:
            raise self.error(f"should be true or false, not {self._kind()}")
        return flag

    def _read(self) -> Any:
        value, steps, used = self.value, self.steps, self.tree.used
        while value is not None and steps not in used:
            used.add(steps)
            steps = steps[:-1]
        if type(value) is Unreadable:
            raise self.error(value.cause, value.fix)
        if type(value) is str and "#" in value and _FAILED_FORMULA.fullmatch(value):
            raise self.error(f"its formula gives {value}", "Fix the formula.")
        return value

    def _kind(self) -> str:
        if isinstance(self.value, dict | list):
            return "a list" if isinstance(self.value, list) else "an object"
        return "true or false" if isinstance(self.value, bool) else f"{as_text(self.value)!r:.60}"


def spellings(value: Any) -> Mapping[str, list[str]]:
    """The names of an object's fields, by their lower-case form."""
    return _spellings(tuple(value)) if isinstance(value, dict) else {}


@lru_cache(maxsize=1024)  # Most objects of a file have the same names.
def _spellings(names: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(str(name).strip().casefold(), []).append(name)
    return found


def as_text(value: Any) -> str:
    """A value as it shows. Spreadsheets and pandas hold the id 7 as 7.0."""
    if isinstance(value, Typed):
        return value.text
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def composed(text: str) -> str:
    """Text as it is typed on any keyboard: macOS may store é as two signs, and the web has NBSP."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def plain(values: Any) -> Any:
    """Values from memory as a file would hold them: dicts and lists, and None for NaN."""
    if isinstance(values, Mapping):
        return {str(name): plain(value) for name, value in values.items()}
    if isinstance(values, list | tuple):
        return [plain(value) for value in values]
    if hasattr(values, "tolist"):
        return plain(values.tolist())
    return None if isinstance(values, float) and math.isnan(values) else values


def folded(title: str) -> str:
    """A name without its letter case, accents, spaces and signs."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", title).casefold())
