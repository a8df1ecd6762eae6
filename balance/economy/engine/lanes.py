"""What makes a loop over lanes compile to vector instructions."""

from typing import Any, cast

import numba
import numpy as np
from numba.core.compiler import Compiler

from balance.economy.engine.layout import LANES, Row
from balance.montecarlo.jit import Function, helper

# Lanes side by side, or one alone, for which a step compiles to plain code without a loop.
Lanes = range | tuple[int]


class _NoOverlap(Compiler):
    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


def lane_step(function: Function) -> Function:
    """Compile a helper whose rows are all different ones, so no loop first tests for overlap."""
    options = getattr(helper(function), "targetoptions", {})
    return cast(Function, numba.jit(pipeline_class=_NoOverlap, **options)(function))


def inlined(function: Function) -> Function:
    """Compile a function into its callers early, so that it shares what `lane_step` knows."""
    return cast(Function, numba.njit(inline="always")(function))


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
