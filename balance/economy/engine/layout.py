"""The tables that the kernels work on.

A batch of runs is played side by side, one in each lane, so that a rule is a short loop without
branches, which the compiler turns into vector instructions. A row holds what the plan fixed,
then what changes, with a value for each lane. Amounts are whole millionths.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import config
from numpy.typing import NDArray

Row = Any
Table = NDArray[Any]

LANES = 32
CACHE_LINE = 64
NO_TICK = 2**31 - 1
UNLIMITED = 2**63 - 1

ABSENT, WAITING, CONSTRUCTION, UPGRADING, OPERATIONAL, PAUSED, DAMAGED = range(7)
STATE_NAMES = ("", "Waiting", "UnderConstruction", "Upgrading", "Operational", "Paused", "Damaged")

ADD, TECH, RESIDENTS, PAUSE, RESUME, DAMAGE = range(6)


def with_attributes(table: Table) -> Table:
    """Kernels read the fields of a row as attributes, which plain Python must be told to allow."""
    return table.view(np.recarray) if config.DISABLE_JIT else table


def _row(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def _wide_row(**fields: Any) -> np.dtype[Any]:
    """A row with lanes, which start on a cache line."""
    offsets, size = [], 0
    for kind in map(np.dtype, fields.values()):
        size += -size % (CACHE_LINE if kind.shape else kind.alignment)
        offsets.append(size)
        size += kind.itemsize
    size += -size % CACHE_LINE
    return np.dtype(
        {"names": [*fields], "formats": [*fields.values()], "offsets": offsets, "itemsize": size},
        align=True,
    )


_AMOUNTS, _COUNTS, _REALS = (np.int64, LANES), (np.int32, LANES), (np.float64, LANES)
_ROW = np.uint32  # an index without a sign needs no test for counting from the end
_FLAGS = _COUNTS  # 0, or all bits set, which is -1

# Values drawn once per run. `rest` is what a float lacks of the decimal that was written.
WHOLE = _row(stream=np.uint64, low=np.int64, high=np.int64)
FACTOR = _row(stream=np.uint64, low=float, high=float, rest=float)
SPAN = _row(start=_ROW, stop=_ROW)
SHARE = _row(parts=np.int64, whole=np.int64)
ENVIRONMENT = _row(factor=float, rest=float)

BATCH = _wide_row(
    ticks=np.int64,
    shuffled=bool,
    staffed=bool,  # operators may run short
    start_residents=WHOLE,
    lanes=np.int64,
    rated=bool,  # no output can have changed since the last tick
    stream=(np.uint64, LANES),
    dice=(np.uint32, LANES),  # this tick's draw, which each instance turns into its own
    lane_bit=(np.uint32, LANES),
    residents=_AMOUNTS,
    restaff=_COUNTS,
    # Of the unit whose turn it is.
    trying=_FLAGS,  # it tries to pay
    ok=_FLAGS,  # it has found all that it needs so far
    awake=_FLAGS,  # it may deliver and work
    blocked=_FLAGS,  # it holds output that does not fit
    ended=_FLAGS,  # a cycle has just ended
)

KEY = _wide_row(
    used=bool,
    pool=bool,
    supplied=bool,
    decay=SHARE,
    start=WHOLE,
    own_capacity=WHOLE,
    boosted_in=np.int64,  # the last tick in which `boost` changed
    level=_AMOUNTS,
    capacity=_AMOUNTS,
    produced=_AMOUNTS,
    full=_AMOUNTS,  # a flag as wide as a level: full at some moment of this tick's turns
    dry=_FLAGS,
    dry_ticks=_COUNTS,
    # Summed over the stretch of ticks since the capacity last changed.
    stretch_full=_AMOUNTS,
    stretch_level=_REALS,
    stretch_start=_COUNTS,
    saturated_ticks=_COUNTS,
    capacity_ticks=_COUNTS,
    summed_fill=_REALS,
    summed_capacity=_REALS,
    consumed=_AMOUNTS,
    parked=_AMOUNTS,
    wasted=_AMOUNTS,
    cut=_AMOUNTS,  # the waste from before tick 1
    boost=_REALS,  # the sum of the active boosts, in whole millionths
)

INSTANCE = _wide_row(
    label=np.uint64,
    units=SPAN,
    environment=SPAN,
    now=ENVIRONMENT,  # this tick's
    repair_ticks=WHOLE,
    entry=np.int64,
    number=np.int64,  # of the copy, from 0
    count=WHOLE,
    efficiency=FACTOR,
    skill=FACTOR,
    breakdown=FACTOR,
    output_spread=FACTOR,
    risk=_COUNTS,  # the highest draw of 31 bits that breaks it
    wake=_COUNTS,  # the next tick in which its lifecycle has something to do
    luck=_COUNTS,  # this tick's draw for the spread, from -2**31 to 2**31
    spread=_REALS,
)

# An instance at one level of its upgrade chain. What every turn reads shares one cache line.
UNIT = _wide_row(
    instance=_ROW,
    building=_ROW,
    active_lanes=np.int32,
    timed=bool,  # its cycles are played by `lines`; its turn only pays the upkeep
    holds=bool,  # its turn may end with output that it holds
    seasonal=bool,  # it is timed, and its environment changes
    rated=bool,  # its outputs are up to date with `scale`
    lines=SPAN,
    needs=SPAN,
    outputs=SPAN,
    keeps=SPAN,
    boosts=SPAN,
    priority=np.uint64,  # in a shuffled order
    cycling=bool,  # it has a recipe
    operators=np.int64,
    order=np.int64,  # -1 if it stands at the start
    due=WHOLE,
    build_ticks=np.int64,
    costs=SPAN,
    active=_COUNTS,
    turns=_COUNTS,
    penurie_turns=_COUNTS,
    first_penurie=_COUNTS,
    idle_turns=_COUNTS,
    ordered=_COUNTS,
    ready=_COUNTS,  # the tick in which it was finished, or 0
    scale=_REALS,  # base x labour x tech
    scale_rest=_REALS,
)

# What a turn or an order needs of one key. `column` is its row in `Colony.misses`.
NEED = _wide_row(key=_ROW, threshold=np.int64, amount=np.int64, column=_ROW, missed=_COUNTS)

# Time is in the work of the line.
LINE = _wide_row(
    pace=np.int64,
    holds=bool,
    recipes=SPAN,
    outputs=SPAN,
    lacks=SPAN,
    clock=_AMOUNTS,  # between ticks, minus the work that the cycle under way still needs
    recipe=_COUNTS,  # the row of its latest recipe
    starved=_AMOUNTS,
    first_penurie=_COUNTS,
    exposure=_REALS,  # the cycle's work so far, each part times its tick's environment
    exposure_rest=_REALS,
)
RECIPE = _wide_row(work=np.int64, inputs=SPAN, outputs=SPAN, started=_COUNTS)
INPUT = _row(key=_ROW, threshold=np.int64, amount=np.int64)
# The most that any recipe of a line needs of one key, and the time for which it was missed.
LACK = _wide_row(key=_ROW, threshold=np.int64, column=_ROW, missed=_AMOUNTS)

# A cycle gives `whole + int(offset + width * luck)`. One that is `small`, and the same in all
# lanes, gives `(middle + swing * luck) >> 32`, which is that amount for half the work.
OUTPUT = _wide_row(
    key=_ROW,
    amount=float,
    amount_rest=float,
    probability=float,
    label=np.uint64,
    holds=bool,
    in_hand=bool,  # some lane may hold some of it
    small=bool,
    middle=np.int64,
    swing=np.int32,
    whole=_AMOUNTS,
    offset=_REALS,
    width=_REALS,
    held=_AMOUNTS,
)

# The levels of an instance all park in one row, `vault`.
KEEP = _wide_row(key=_ROW, amount=np.int64, vault=_ROW, parked=_AMOUNTS)

BOOST = _row(key=_ROW, amount=float)

EVENT = _wide_row(
    label=np.uint64, first=WHOLE, every=WHOLE, probability=float, actions=SPAN, due=_COUNTS
)

ACTION = _row(kind=np.int64, key=_ROW, units=SPAN, step=np.int64, amount=WHOLE, factor=FACTOR)

# One instance in one lane.
LIFE = _row(
    phase=np.int32,  # its state, with PAUSED counted as OPERATIONAL
    unit=_ROW,
    until=np.int32,  # when its construction, upgrade or repair ends
    paused=bool,
    unstaffed=bool,
    state=_ROW,  # as the books and the reserves know it
    booked_unit=_ROW,
    since=np.int32,
)

CALL = _row(instance=_ROW, lanes=_ROW)  # a bit for each lane
PLACE = _row(instance=_ROW, lane=_ROW)
TURN = _row(unit=_ROW, priority=np.uint64, bucket=np.int64)

# The books: by building of the catalogue, by order, and by building and key.
ACCOUNT = _row(
    state_ticks=(np.int64, (len(STATE_NAMES), LANES)),
    # In ticks, summed over lines; then averaged over the lines of each instance.
    ok_turns=_REALS,
    penurie_turns=_REALS,
    worked=_REALS,
    starved=_REALS,
    idle=_REALS,
    cycles=_AMOUNTS,
    first_penurie=_AMOUNTS,
    ordered=_AMOUNTS,
    built=_AMOUNTS,
    summed_ready=_AMOUNTS,
)
ORDER = _row(ordered=_AMOUNTS, built=_AMOUNTS)
MISSES = _row(ticks=_REALS)


class Colony(NamedTuple):
    """One batch of runs."""

    batch: Table  # one row
    keys: Table
    instances: Table
    units: Table
    needs: Table
    lines: Table
    recipes: Table
    inputs: Table
    lacks: Table
    outputs: Table
    keeps: Table
    boosts: Table
    environments: Table
    events: Table
    actions: Table
    turns: Table  # in run order
    lives: Table  # (instances, lanes)
    calls: Table  # the instances that this tick must look at
    pending: Table  # the same, lane by lane
    accounts: Table
    orders: Table
    misses: Table


ROWS = {
    "batch": BATCH,
    "keys": KEY,
    "instances": INSTANCE,
    "units": UNIT,
    "needs": NEED,
    "lines": LINE,
    "recipes": RECIPE,
    "inputs": INPUT,
    "lacks": LACK,
    "outputs": OUTPUT,
    "keeps": KEEP,
    "boosts": BOOST,
    "environments": ENVIRONMENT,
    "events": EVENT,
    "actions": ACTION,
    "turns": TURN,
    "lives": LIFE,
    "calls": CALL,
    "pending": PLACE,
    "accounts": ACCOUNT,
    "orders": ORDER,
    "misses": MISSES,
}
