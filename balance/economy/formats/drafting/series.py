"""Levels that are kept field by field: `cost: [10, 20, 40]` beside `output: [1, 2, 3]`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from balance.economy.formats.drafting import words
from balance.economy.formats.drafting.processes import Process, read_process
from balance.economy.formats.drafting.shapes import MOSTLY, Shape

_MOST_LEVELS = 30


class _Level(Shape):
    """A record as it is at one level: each series in it reads as its item for that level."""

    def __init__(self, whole: Shape, index: int, parent: Shape | None) -> None:
        super().__init__(whole.samples, whole.name, whole.step, parent)
        self._whole, self._index = whole, index

    @cached_property
    def fields(self) -> dict[str, Shape]:
        """Only those that differ by level."""
        found: dict[str, Shape] = {}
        for name, each in self._whole.fields.items():
            if _is_a_series(each):
                long_enough = (one for one in each.samples if len(one.value) > self._index)
                items = (replace(one, value=one.value[self._index]) for one in long_enough)
                found[name] = Shape(items, name, f"{each.step}[{self._index}]", self)
            elif each.kind == "object" and any(map(_is_a_series, each.fields.values())):
                found[name] = _Level(each, self._index, self)
        return found


def levels_in_series(own: Process, context: str) -> list[Process]:
    """A process for each level, if the record has several series, and they are of one length."""
    series = list(_series(own.shape))
    lengths: dict[object, set[int]] = {}
    for each in series:
        for sample, owner in zip(each.samples, each.owners(own.shape), strict=True):
            lengths.setdefault(owner, set()).update([len(sample.value)] if sample.value else [])
    if len(series) < 2 or own.names("add", "flow") or any(len(n) > 1 for n in lengths.values()):
        return []
    count = min(max(max(each, default=0) for each in lengths.values()), _MOST_LEVELS)
    views = (_Level(own.shape, index, own.shape.parent) for index in range(count))
    levels = [level for view in views if (level := read_process(view, context)).amounts]
    for level in levels:
        level.settings.pop("id", None)
    if levels:
        if not any(level.names("cost") for level in levels):
            own.guesses.append("Lists of numbers are taken as levels, though none has a price.")
        own.amounts = [each for each in own.amounts if each.holder not in series]
    return levels


def _series(record: Shape) -> Iterator[Shape]:
    for each in record.fields.values():
        inner = each.fields.values() if each.kind == "object" else [each]
        if words.operation(each.name) or words.TIME(each.name):
            yield from filter(_is_a_series, inner)


def _is_a_series(shape: Shape) -> bool:
    """A list of numbers, or of tables that all have the same resources."""
    items = shape.items
    if not all(isinstance(each.value, list) for each in shape.samples) or len(items) <= len(shape):
        return False
    is_full = len(items.entries) >= MOSTLY * len(items) * len(items.fields)
    is_table = items.entries.kind == "number" and not any(map(words.AMOUNT, items.fields))
    return items.kind == "number" or (items.kind == "object" and is_table and is_full)
