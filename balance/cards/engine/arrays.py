"""The shapes in which kernels take their data: records, lists of unequal lengths, and bits."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, chain
from typing import Any, cast

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload
from numpy.typing import NDArray

from balance.montecarlo.compiling import Function, helper

Ints = NDArray[np.int64]
Lists = NDArray[np.int64]  # made by `pack`, read by `row`
Record = Any  # one element of a structured array; a kernel reads its fields as attributes
Records = Any

NONE = -1
WORD_BITS = 64
SIEVE_WORDS = 4


def slicing(function: Function) -> Function:
    """A helper that is compiled as part of its caller, and so may return part of an array."""
    return cast(Function, numba.njit(inline="always")(function))


def numbered(names: Iterable[str]) -> dict[str, int]:
    """The position of each distinct name."""
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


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


def sieves(lists: Sequence[Collection[int]], words: int = SIEVE_WORDS) -> Ints:
    """For each list, a bit for each item. Others may share it, so only a missing bit is sure."""
    bits = np.zeros((len(lists), words * WORD_BITS), bool)
    rows = np.repeat(np.arange(len(lists)), [len(each) for each in lists])
    bits[rows, np.fromiter(chain(*lists), np.int64) % bits.shape[1]] = True
    return np.packbits(bits, axis=1, bitorder="little").view(np.int64)


@helper
def word_of(item: int) -> int:
    """`item // WORD_BITS`, without the care that a division takes of signs."""
    return item >> 6


@helper
def bit_of(item: int) -> int:
    return np.int64(1) << (item & WORD_BITS - 1)  # type: ignore[return-value]


@helper
def may_include(sieved: Ints, index: int, item: int) -> bool:
    return sieved[index, word_of(item) & SIEVE_WORDS - 1] & bit_of(item) != 0


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


overload(lowest_bit, strict=False)(lambda _: lambda bits: trailing_zeros(bits))
