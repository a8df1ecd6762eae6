"""A hint to the processor, for tables that outgrow its cache."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

# The arguments of `llvm.prefetch` after the address: to write, to keep close, data.
_HOW = (1, 3, 1)


@intrinsic
def prefetch(typing_context: Any, view: Any) -> Any:
    """Start to fetch the first element of an array. It changes no result, and never faults."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(view)(context, builder, arguments[0]).data
        values = [builder.bitcast(data, cgutils.voidptr_t), *map(cgutils.int32_t, _HOW)]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), values)

    return types.void(view), generate
