"""A survey of data: all the values that one path reaches, taken together."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from balance.economy.formats.drafting import words
from balance.files.mapping import path_to
from balance.files.tree import Reference, Unreadable, as_text
from balance.files.unity import AssetReference

_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d+)?")
_MOST_VALUES = 20_000
MOSTLY = 0.8


@dataclass(frozen=True, eq=False)
class Sample:
    """One value, with its key or index in its parent."""

    value: Any
    key: Any = None
    parent: "Sample | None" = None


class Shape:
    """What `step` reaches from each value of `parent`. `name` is that of the nearest field.

    Its length is the number of its values. To go through it is to go through its fields.
    """

    def __init__(
        self, samples: Iterable[Sample], name: str, step: str = "", parent: "Shape | None" = None
    ) -> None:
        present = (each for each in samples if each.value is not None and each.value != "")
        self.samples = list(islice(present, _MOST_VALUES))
        self.name, self.step, self.parent = name, step, parent

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator["Shape"]:
        return iter(self.fields.values())

    def says(self, *ideas: words.Idea) -> bool:
        """Whether its name has a word for one of these ideas."""
        return any(idea(self.name) for idea in ideas)

    def is_only(self, *ideas: words.Idea) -> bool:
        """Whether all the words of its name are for one of these ideas."""
        return any(idea.alone(self.name) for idea in ideas)

    @property
    def operation(self) -> str | None:
        return words.operation(self.name)

    @property
    def subject(self) -> str:
        return words.subject(self.name)

    @cached_property
    def fields(self) -> dict[str, "Shape"]:
        found: dict[str, list[Sample]] = {}
        for each in self.entries.samples:
            found.setdefault(str(each.key), []).append(each)
        return {name: Shape(found[name], name, step_to(name), self) for name in found}

    @cached_property
    def entries(self) -> "Shape":
        """The values of the objects here, whatever their keys."""
        inner = (
            Sample(value, key, each)
            for each in self.samples
            if isinstance(each.value, Mapping)
            for key, value in own_items(each.value)
        )
        return Shape(inner, self.name, ".*", self)

    @cached_property
    def items(self) -> "Shape":
        inner = (
            Sample(value, index, each)
            for each in self.samples
            if isinstance(each.value, list)
            for index, value in enumerate(each.value)
        )
        return Shape(inner, self.name, "[*]", self)

    @property
    def single(self) -> "Shape":
        """The items if the values are lists, and else the values."""
        return self.items if self.kind == "list" else self

    def column(self, index: int) -> "Shape":
        found = (each for each in self.items.samples if each.key == index)
        return Shape(found, self.name, f"[{index}]", self)

    @cached_property
    def kind(self) -> str:
        """What nearly all the values are: number, text, reference, object or list; or mixed."""
        kinds = Counter(kind_of(each.value) for each in self.samples if each.value not in ([], {}))
        if kinds.keys() == {"text", "number"}:  # names with some digits, or numbers with a slip
            return "text" if kinds["text"] > kinds["number"] else "number"
        kind, count = kinds.most_common(1)[0] if kinds else ("", 0)
        return kind if count >= MOSTLY * kinds.total() else "mixed"

    @cached_property
    def numbers(self) -> list[float]:
        values = (each.value for each in self.samples if kind_of(each.value) == "number")
        return [float(str(value).replace(",", ".")) for value in values]

    @property
    def is_whole(self) -> bool:
        return all(number.is_integer() for number in self.numbers)

    @property
    def has_numbers(self) -> bool:
        """Other than 0, here or further in; but not beyond a reference."""
        inner = (each for each in (self.items, self.entries) if each)
        is_open = not any(isinstance(each.value, Reference) for each in self.samples)
        return any(self.numbers) or (is_open and any(each.has_numbers for each in inner))

    @cached_property
    def names(self) -> list[str]:
        """The values as they read when they are used as names."""
        return [name for each in self.samples if (name := name_of(each.value))]

    @cached_property
    def keys(self) -> list[str]:
        return [str(each.key) for each in self.samples]

    @cached_property
    def repeated(self) -> "Shape | None":
        """The items of a list, or the values of an object whose keys are data, not field names."""
        if self.kind == "list":
            return self.items
        return self.entries if self.kind == "object" and self._is_table() else None

    def _is_table(self) -> bool:
        entries, names = self.entries, list(self.fields)
        if entries.kind not in ("object", "list") or "m_Name" in names:
            return False
        if len(names) <= 12 and sum(map(_is_a_known_field, self)) >= max(1, len(names) / 3):
            return False
        if len(self) > 3 and len(entries) >= MOSTLY * len(self) * len(names):
            return False  # every object has the same keys
        signatures = [each for sample in entries.samples if (each := signature(sample.value))]
        seen = Counter(name for each in signatures for name in each)
        core = {name for name, count in seen.items() if count > len(signatures) / 2}
        alike = [len(each & core) / len(each | core) for each in signatures]
        least = 0.75 if entries.kind == "list" else 0.3
        return bool(core) and sum(alike) >= least * len(alike)

    def path_from(self, ancestor: "Shape | None") -> str:
        return "$" + "".join(each.step for each in reversed(self.up_to(ancestor)))

    def up_to(self, ancestor: "Shape | None") -> list["Shape"]:
        """This shape and those around it, without `ancestor`."""
        if self is ancestor:
            return []
        return [self, *self.parent.up_to(ancestor)] if self.parent is not None else [self]

    def owners(self, ancestor: "Shape") -> set[Sample]:
        """The values of `ancestor` that hold a value here."""
        return {owner for _, owner in self.within(ancestor)}

    def within(self, ancestor: "Shape") -> Iterator[tuple[Sample, Sample]]:
        """Each value here, with the value of `ancestor` that it is in."""
        steps = len(self.up_to(ancestor))
        for sample in self.samples:
            owner = sample
            for _ in range(steps):
                owner = owner.parent or owner
            yield sample, owner


def own_items(value: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    return ((name, inner) for name, inner in value.items() if name != "m_Script")


def signature(value: Any) -> frozenset[str]:
    """The field names of an object, or those of the objects in a list."""
    objects = value[:20] if isinstance(value, list) else [value]
    mappings = (each for each in objects if isinstance(each, Mapping))
    return frozenset(str(name) for each in mappings for name, _ in own_items(each))


def kind_of(value: Any) -> str:
    if isinstance(value, Reference):
        return "reference"
    if isinstance(value, Mapping | list):
        return "list" if isinstance(value, list) else "object"
    if isinstance(value, bool | Unreadable):
        return "flag" if isinstance(value, bool) else "unreadable"
    is_number = isinstance(value, int | float) or _NUMBER.fullmatch(str(value))
    return "number" if is_number else "text"


def name_of(value: Any) -> str:
    if isinstance(value, AssetReference):
        return value.label
    return "" if isinstance(value, Mapping | list | Unreadable) else as_text(value)


def step_to(name: str) -> str:
    return path_to(name).removeprefix("$")


def _is_a_known_field(field: Shape) -> bool:
    ideas = words.INPUT, words.OUTPUT, words.COST, words.NEED, words.PRODUCTION, words.UPKEEP
    are_things = field.is_only(words.BUILDINGS) or field.says(words.RESOURCE)
    is_plural = are_things and field.name.endswith("s")
    return is_plural or (field.is_only(*ideas) and not field.name.isdecimal())
