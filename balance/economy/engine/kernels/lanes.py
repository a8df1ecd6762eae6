"""What makes a loop over lanes compile to vector instructions."""

from collections.abc import Callable
from typing import Any, Literal, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from balance.economy.engine.kernels.tables import CACHE_LINE, LANES, Row, Table
from balance.montecarlo.compiling import Function, helper
from balance.montecarlo.jit import kernel

Lanes = int | tuple[int]
"""The first so many lanes, side by side; or one alone, for which a step has no loop at all."""

signed = cast(Callable[[Any], int], np.int64)
"""For an index that may meet -1, or for whose type a helper is not to be compiled once more."""

Needed = Literal[True] | None
"""Whether a game needs some rules. With None, they are not compiled."""

_STEP = 8


def batch_kernel(function: Function) -> Function:
    """A kernel over tables that Python allocated, so it need not count references to them."""
    return kernel(function, allocates=False)


def sweep(function: Function) -> Function:
    """A helper that loops over lanes. Its rows must all differ, which spares a test of overlap."""
    return helper(function, apart=True, inline=True)


@helper
def each(lanes: Lanes) -> range | tuple[int]:
    """The lanes to loop over, in whole steps of eight, so that no vector loop leaves a remainder.

    In the lanes beyond those that are played nothing is active, so nothing happens.
    """
    if isinstance(lanes, tuple):
        return lanes
    return range(np.uint64(0), np.uint64(((lanes - 1) & (LANES - _STEP)) + _STEP))


@helper
def first_lanes(count: int) -> range:
    """Lanes to loop over. Their bounds are spelled out, or the compiler would not vectorise."""
    return range(np.uint64(0), min(np.uint64(count), np.uint64(LANES)))


@helper
def flag(holds: bool) -> int:
    """0 or -1, all bits set: `amount & flag` is the amount or nothing; `count -= flag` counts."""
    return -1 if holds else 0


@helper
def rows(span: Row) -> range:
    """The rows of a span. An index without a sign needs no test for counting from the end."""
    return range(np.uint64(span.start), np.uint64(span.stop))


def prefetch(memory: Row | Table) -> None:
    """Start to load all the lanes of a field, or else the start of a row or of an array.

    It changes no result. Tables that outgrow the processor's cache are played far faster for it.
    """


@type_callable(prefetch)
def _type_of_prefetch(context: Any) -> Any:
    return lambda memory: types.void


@lower_builtin(prefetch, types.Any)
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (kind,), (address,) = signature.args, arguments
    if isinstance(kind, types.Array):
        address = context.make_array(kind)(context, builder, address).data
    size = kind.nitems * kind.dtype.bitwidth // 8 if isinstance(kind, types.NestedArray) else 1
    start = builder.bitcast(address, cgutils.voidptr_t)
    for offset in range(0, size, CACHE_LINE):
        # To write, to keep close, data.
        values = [builder.gep(start, [cgutils.intp_t(offset)]), *map(cgutils.int32_t, (0, 2, 1))]
        hint = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch"), values)
    return context.get_dummy_value()
