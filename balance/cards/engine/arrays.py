"""The shapes in which kernels take their data: records, and lists of unequal lengths."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from balance.cards.engine.compiling import slicing
from balance.montecarlo.compiling import helper

Ints = NDArray[np.int64]
Lists = NDArray[np.int64]  # made by `pack`, read by `row`
Record = Any  # one element of a structured array; a kernel reads its fields as attributes
Records = Any

NONE = -1


def record(*whole_numbers: str, **others: Any) -> np.dtype[np.void]:
    """The type of a record. Python reads its fields as attributes too, as a kernel does."""
    fields = [*((name, np.int64) for name in whole_numbers), *others.items()]
    assert not any(hasattr(np.record, name) for name, _ in fields), "a method would hide a field"
    return np.dtype((np.record, np.dtype(fields, align=True)))


def pack(lists: Sequence[Sequence[int]]) -> Lists:
    """Many lists in one array: where each starts, then all their items."""
    starts = accumulate(map(len, lists), initial=len(lists) + 1)
    return np.fromiter(chain(starts, *lists), np.int64)


@slicing
def row(lists: Lists, index: int) -> Ints:
    """One of the packed lists."""
    return lists[lists[index] : lists[index + 1]]


@helper
def length(lists: Lists, index: int) -> int:
    return lists[index + 1] - lists[index]


@helper
def includes(lists: Lists, index: int, item: int) -> bool:
    found = False
    for listed in row(lists, index):
        found |= listed == item
    return found


@helper
def copy_into(target: Records, source: Records, count: int) -> None:
    """Copy the first `count` elements. A slice assignment would allocate."""
    for at in range(count):
        target[at] = source[at]


@helper
def first_from(ascending: Ints, item: int) -> int:
    """The first place that holds `item` or more. Numba's `searchsorted` is slow to compile."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ascending[middle] < item else (low, middle)
    return low
