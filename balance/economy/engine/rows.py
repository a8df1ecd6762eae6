"""Tools that fill the kernels' tables: by columns where rows are many, and else row by row."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from balance.economy.engine.kernels.tables import (
    CACHE_LINE,
    FACTOR,
    SPAN,
    UNLIMITED,
    WHOLE,
    Table,
    narrowed,
    row_types,
    with_attributes,
)
from balance.economy.scenario import Range
from balance.economy.spec import millionths
from balance.montecarlo.streams import label_key

Name = TypeVar("Name", bound=Hashable)
Span = tuple[int, int]
Fields = dict[str, Any]
"""A value for each field of one row."""
Columns = dict[str, Table]
"""For some fields of a table, their value in each row."""
Purpose = Callable[[int], Sequence[str | int]]
"""From the position of a range, the names by which its luck is keyed."""


class Tables:
    """How to make the tables of a `Colony`, a `Market` or a `Mind` afresh.

    A table has as many rows as its `columns`, unless it has a shape. All other fields are 0.
    """

    def __init__(
        self, group: type, columns: Mapping[str, Columns], shapes: Mapping[str, tuple[int, ...]]
    ) -> None:
        self._rows, self._columns = row_types(group), columns
        lengths = {name: (len(next(iter(each.values()))),) for name, each in columns.items()}
        self._shapes = dict.fromkeys(self._rows, (0,)) | lengths | dict(shapes)

    @property
    def bytes(self) -> int:
        return sum(math.prod(self._shapes[name]) * row.itemsize for name, row in self._rows.items())

    def allocate(self, *axes: int, narrow: bool = False) -> dict[str, Table]:
        """With more `axes` in front. `narrow`: of one lane."""
        rows = [narrowed(row) if narrow else row for row in self._rows.values()]
        shapes = [(*axes, *self._shapes[name]) for name in self._rows]
        tables = dict(zip(self._rows, _zeros(shapes, rows), strict=True))
        for name, columns in self._columns.items():
            for field, column in columns.items() if tables[name].size else ():
                tables[name][field] = column
        return {name: with_attributes(table) for name, table in tables.items()}


def _zeros(shapes: list[tuple[int, ...]], rows: list[np.dtype[Any]]) -> Iterator[Table]:
    """Tables that each start on a cache line. In one block, large ones get large pages."""
    sizes = [math.prod(shape) * row.itemsize for shape, row in zip(shapes, rows, strict=True)]
    memory = np.zeros(sum(sizes) + CACHE_LINE * len(sizes), np.uint8)
    address, start = memory.ctypes.data, 0
    for shape, row, size in zip(shapes, rows, sizes, strict=True):
        start += -(address + start) % CACHE_LINE
        yield np.ndarray(shape, row, memory, start)
        start += size


class Rows(defaultdict[str, list[Fields]]):
    """By table, its rows so far. A field that a row leaves out is 0."""

    def __init__(self) -> None:
        super().__init__(list)

    def add(self, table: str, rows: Iterable[Fields]) -> Span:
        listed = self[table]
        start = len(listed)
        listed += rows
        return start, len(listed)

    def columns(self, group: type) -> dict[str, Columns]:
        types = row_types(group)
        return {name: _columns(rows, types[name]) for name, rows in self.items() if rows}


def _columns(rows: list[Fields], row: np.dtype[Any]) -> Columns:
    fields = {field for each in rows for field in each}
    blanks = {field: np.zeros((), row[field]).tolist() for field in fields}
    return {
        field: np.array([each.get(field, blank) for each in rows], row[field].base)
        for field, blank in blanks.items()
    }


class Nest(NamedTuple):
    """Rows that each belong to a row of another table, as needs belong to units."""

    owners: Table  # for each row, that of its owner; they never fall
    items: Table  # its position among the items of all the groups
    places: Table  # and among those of its own group
    owner_count: int

    @classmethod
    def of(cls, sizes: Iterable[int], groups: Table | None = None) -> "Nest":
        """There are groups of items with these `sizes`. Each owner gets a row for each item of
        the group that `groups` gives it; by default, each group has one owner.
        """
        counts = np.fromiter(sizes, np.int64)
        firsts = counts.cumsum() - counts
        if groups is not None:
            counts, firsts = counts[groups], firsts[groups]
        owners = np.arange(len(counts)).repeat(counts)
        places = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        return cls(owners, firsts[owners] + places, places, len(counts))

    def where(self, kept: Table) -> "Nest":
        """The rows of the items that are `kept`."""
        rows = kept[self.items]
        return Nest(self.owners[rows], self.items[rows], self.places[rows], self.owner_count)

    def column(self, by_item: Any, kind: Any = None) -> Table:
        """For each row, the value of its item."""
        return np.asarray(by_item, kind).take(self.items)

    def any(self, flags: Table) -> Table:
        """For each owner, whether any of its rows is flagged."""
        return np.bincount(self.owners, flags, self.owner_count) > 0

    @property
    def spans(self) -> Table:
        """For each owner, its rows."""
        counts = np.bincount(self.owners, minlength=self.owner_count)
        stops = counts.cumsum()
        return as_spans(stops - counts, stops)


def as_spans(starts: Any, stops: Any) -> Table:
    spans = np.empty(len(starts), SPAN)
    spans["start"], spans["stop"] = starts, stops
    return spans


class Draws:
    """Makes columns of ranges, from which each run draws, and notes whether chance has any say."""

    def __init__(self) -> None:
        self.has_chance = False

    def wholes(self, ranges: Sequence[Range[Any]], purpose: Purpose) -> Table:
        column, low, high = self._keyed(WHOLE, ranges, purpose)
        column["low"], column["high"] = low, high
        return column

    def amounts(self, ranges: Sequence[Range[Any]], purpose: Purpose) -> Table:
        column, low, high = self._keyed(WHOLE, ranges, purpose)
        column["low"], column["high"] = in_millionths(low), in_millionths(high)
        return column

    def factors(self, ranges: Sequence[Range[Any]], purpose: Purpose) -> Table:
        column, low, high = self._keyed(FACTOR, ranges, purpose)
        column["low"], column["high"], column["rest"] = low, high, list(map(rest_of, low))
        column["rest"][column["low"] != column["high"]] = 0
        return column

    def _keyed(
        self, row: np.dtype[Any], ranges: Sequence[Range[Any]], purpose: Purpose
    ) -> tuple[Table, list[Any], list[Any]]:
        column = np.zeros(len(ranges), row)
        low, high = [each.min for each in ranges], [each.max for each in ranges]
        if low != high:
            self.has_chance = True
            drawn = [position for position, each in enumerate(ranges) if not each.fixed]
            column["stream"][drawn] = [label_key(*purpose(position)) for position in drawn]
        return column, low, high


def positions(names: Iterable[Name], start: int = 0) -> dict[Name, int]:
    return {name: position for position, name in enumerate(names, start)}


def in_millionths(amounts: Iterable[float]) -> Table:
    return np.fromiter(map(_clamped, amounts), np.int64)


@lru_cache(maxsize=4096)
def _clamped(amount: float) -> int:
    """A need beyond 64 bits is as far out of reach as the largest that fits."""
    return min(millionths(amount), UNLIMITED)


@lru_cache(maxsize=4096)
def rest_of(factor: float) -> float:
    """What a float lacks of the decimal that was written."""
    return float(Decimal(repr(factor)) - Decimal(factor))
