"""What lets many small helpers share a large state without slowing the compiler or the game."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.core import cgutils, ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.rewrites import Rewrite, register_rewrite
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

Function = TypeVar("Function", bound=Callable[..., Any])

_helpers: set[Callable[..., Any]] = set()


class _Unfinished(JITCodeLibrary):
    """The code of a helper, which is optimised and assembled only as part of a kernel.

    Numba would do both for each helper, with all the helpers below it again.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def helper(function: Function, *, apart: bool = False, inline: bool = False) -> Function:
    """Let kernels call a function. It may not allocate arrays, nor index one from its end.

    It is compiled once for the types of its arguments, not again for each constant. Reference
    counting is off: with it, each array passed costs two atomic operations a call. `apart`
    promises that no two of its arguments share any memory.
    """

    @cache
    def compiled(*arguments: Any) -> Any:
        flags, target = Flags(), cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.noalias = False, "numpy", apart
        flags.forceinline = inline
        code = _Unfinished(target.codegen(), function.__name__)
        return compile_extra(
            target.typing_context, target, function, arguments, None, flags, {}, code
        )

    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return compiled(*map(types.unliteral, arguments)).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        callee = compiled(*signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    infer_global(function, types.Function(Typing))
    _helpers.add(function)
    return function


def inlined(function: Function) -> Function:
    """A helper that is merged into its callers, as it is called too often to pay for a call."""
    return helper(function, inline=True)


@register_rewrite("after-inference")
class _UnsignedIndices(Rewrite):
    """In a helper, no index is tested for counting from the end. That test slows tight loops."""

    def __init__(self, state: Any) -> None:
        self._in_helper = state.func_id.func in _helpers

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        if not self._in_helper:
            return False
        for access in (*block.find_exprs("getitem"), *block.find_insts(ir.SetItem)):
            table, index, *value = (signature := calltypes[access]).args
            if isinstance(table, types.Array):
                del calltypes[access]
                calltypes[access] = signature.replace(args=(table, _unsigned(index), *value))
        return False  # The block itself stays as it is.


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.BaseTuple.from_types([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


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

    Numba otherwise copies seven words for each array of the tuple into every call. None stays None.
    """
    return tables


@type_callable(by_reference)
def _type_of_address(context: Any) -> Any:
    return lambda tables: tables if tables == types.none else _Reference(tables)


@lower_builtin(by_reference, types.none)
def _no_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return arguments[0]


@lower_builtin(by_reference, types.BaseNamedTuple)
def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)
