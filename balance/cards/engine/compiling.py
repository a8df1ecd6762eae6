"""What lets many small steps share a large state without slowing the compiler or the match."""

from typing import Any, cast

import numba
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    overload,
    register_model,
    type_callable,
)

from balance.montecarlo.jit import Function

_STEP_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def step(function: Function) -> Function:
    """Like a `helper`, but compiled once, and not again for each constant that it is given."""
    overload(function, jit_options=_STEP_OPTIONS, strict=False)(lambda *arguments: function)
    return function


def inlined(function: Function) -> Function:
    """A step that is compiled as part of its caller.

    Only such a step may return part of an array. It also suits a step with one caller and many
    steps below it, because Numba optimises all of those again for each function above them.
    """
    return cast(Function, numba.njit(inline="always")(function))


class _Reference(types.Type):
    """The address of a named tuple. Its fields read as those of the tuple itself."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target

    def field(self, name: str) -> Any:
        found = self.target[self.target.fields.index(name)]
        return _Reference(found) if isinstance(found, types.BaseNamedTuple) else found


register_model(_Reference)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.field(name)


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    whole = builder.bitcast(address, context.get_value_type(reference.target).as_pointer())
    field = cgutils.gep_inbounds(builder, whole, 0, reference.target.fields.index(name))
    if isinstance(reference.field(name), _Reference):
        return builder.bitcast(field, cgutils.voidptr_t)
    value = builder.load(field)
    if context.enable_nrt:
        context.nrt.incref(builder, reference.field(name), value)
    return value


def by_reference(tables: Any) -> Any:
    """A kernel's argument, a named tuple, as one pointer that is valid until the kernel returns.

    Numba otherwise copies seven words for each array of the tuple into every call.
    """
    return tables


@type_callable(by_reference)
def _type_of_address(context: Any) -> Any:
    return lambda tables: _Reference(tables)


@lower_builtin(by_reference, types.BaseNamedTuple)
def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


overload(lowest_bit, strict=False)(lambda _: lambda bits: trailing_zeros(bits))
