"""What the card kernels need of Numba beyond `montecarlo/compiling.py`."""

from typing import cast

import numba
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload

from balance.montecarlo.compiling import Function


def slicing(function: Function) -> Function:
    """A helper that is compiled as part of its caller, and so may return part of an array."""
    return cast(Function, numba.njit(inline="always")(function))


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


overload(lowest_bit, strict=False)(lambda _: lambda bits: trailing_zeros(bits))
