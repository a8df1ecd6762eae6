"""The tables that the kernels work on.

A batch of runs is played side by side, one in each lane, so that a rule is a short loop without
branches, which the compiler turns into vector instructions. A row holds what the layout fixed,
then what changes, with a value for each lane. Amounts are whole millionths.
"""

from functools import cache
from typing import Annotated, Any, NamedTuple, get_type_hints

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

# Why a unit is paid for.
ORDERED, BOUGHT = 1, 2

ADD, TECH, RESIDENTS, PAUSE, RESUME, DAMAGE = range(6)


def with_attributes(table: Table) -> Table:
    """Kernels read the fields of a row as attributes, which plain Python must be told to allow."""
    return table.view(np.recarray) if config.DISABLE_JIT and table.dtype.names else table


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype(list(fields.items()), align=True)


def wide_record(**fields: Any) -> np.dtype[Any]:
    """A row with lanes, which start on a cache line."""
    offsets, size = [], 0
    for kind in map(np.dtype, fields.values()):
        size += -size % (CACHE_LINE if kind.shape else kind.alignment)
        offsets.append(size)
        size += kind.itemsize
    # With an odd number of lines, the same field of each row does not compete for one cache set.
    size = (-(-size // CACHE_LINE) | 1) * CACHE_LINE
    return np.dtype(
        {"names": [*fields], "formats": [*fields.values()], "offsets": offsets, "itemsize": size},
        align=True,
    )


@cache
def narrowed(kind: np.dtype[Any]) -> np.dtype[Any]:
    """The same row with one lane. A lone run of a large colony waits mostly for its memory."""
    fields = {name: kind[name] for name in kind.names or ()}
    return record(
        **{
            name: (field.base, (*field.shape[:-1], 1)) if LANES in field.shape else field
            for name, field in fields.items()
        }
    )


@cache
def row_types(group: type) -> dict[str, np.dtype[Any]]:
    """By table, the row with which a class such as `Colony` annotates it."""
    hints = get_type_hints(group, include_extras=True).items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}


AMOUNTS, COUNTS, REALS = (np.int64, LANES), (np.int32, LANES), (np.float64, LANES)
INDEX = np.uint32  # an index without a sign needs no test for counting from the end
_FLAGS = COUNTS  # 0, or all bits set, which is -1

# Values drawn once per run. `rest` is what a float lacks of the decimal that was written.
WHOLE = record(stream=np.uint64, low=np.int64, high=np.int64)
FACTOR = record(stream=np.uint64, low=float, high=float, rest=float)
SPAN = record(start=INDEX, stop=INDEX)
SHARE = record(parts=np.int64, whole=np.int64)
ENVIRONMENT = record(factor=float, rest=float)

# What every turn touches comes first: the processor loads the first kilobyte two vectors at a time.
BATCH = wide_record(
    # Of the unit whose turn it is.
    trying=_FLAGS,  # it tries to pay
    ok=_FLAGS,  # it has found all that it needs so far
    awake=_FLAGS,  # it may deliver and work
    ended=_FLAGS,  # a cycle has just ended
    lost=AMOUNTS,  # the time for which its line is starved
    dice=(np.uint32, LANES),  # this tick's draw, which each instance turns into its own
    lane_bit=(np.uint32, LANES),
    free=AMOUNTS,  # a flag as wide as a clock: it holds no output
    ticks=np.int64,
    staffed=bool,  # operators may run short
    start_residents=WHOLE,
    lanes=np.int64,
    rated=bool,  # no output can have changed since the last tick
    stream=(np.uint64, LANES),
    residents=AMOUNTS,
    restaff=COUNTS,
)

# Of a pool in one lane, summed over the stretches that have ended and in which it had room.
HISTORY = record(
    ticks_booked=np.int32,  # the stretch under way began after so many
    capacity_ticks=np.int32,
    saturated_ticks=np.int64,
    summed_fill=float,
    summed_capacity=float,
)

KEY = wide_record(
    used=bool,
    pool=bool,
    supplied=bool,
    decay=SHARE,
    boosted_in=np.int64,  # the last tick in which `boost` changed
    dry=_FLAGS,
    level=AMOUNTS,
    capacity=AMOUNTS,
    produced=AMOUNTS,
    full=AMOUNTS,  # a flag as wide as a level: full at some moment of this tick's turns
    dry_ticks=COUNTS,
    # Summed over the stretch of ticks since the capacity last changed.
    stretch_full=AMOUNTS,
    stretch_level=REALS,
    history=(HISTORY, LANES),
    consumed=AMOUNTS,
    parked=AMOUNTS,
    wasted=AMOUNTS,
    cut=AMOUNTS,  # the waste from before tick 1
    start=WHOLE,
    own_capacity=WHOLE,
    boost=REALS,  # the sum of the active boosts, in whole millionths
)

INSTANCE = wide_record(
    label=np.uint64,
    vacant=bool,  # a place for a copy that no run has bought yet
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
    risk=COUNTS,  # the highest draw of 31 bits that breaks it
    wake=COUNTS,  # the next tick in which its lifecycle has something to do
    luck=COUNTS,  # this tick's draw for the spread, from -2**31 to 2**31
    spread=REALS,
)

# An instance at one level of its upgrade chain. What every turn reads shares one cache line.
UNIT = wide_record(
    instance=INDEX,
    building=INDEX,
    active_lanes=np.int32,
    timed=bool,  # its cycles are played by `lines`; its turn only pays the upkeep
    holds=bool,  # its turn may end with output that it holds
    seasonal=bool,  # it is timed, and its environment changes
    draws_luck=bool,  # its outputs have a spread, and its instance is not `watched`
    rated=bool,  # its outputs are up to date with `scale`
    lines=SPAN,
    needs=SPAN,
    outputs=SPAN,
    keeps=SPAN,
    boosts=SPAN,
    kind=INDEX,  # its place in `rules.units`
    cycling=bool,  # it has a recipe
    operators=np.int64,
    order=np.int64,  # -1 if it has no `at` or `upgrade_at`
    due=WHOLE,
    build_ticks=np.int64,
    costs=SPAN,
    active=COUNTS,
    penurie_turns=COUNTS,
    first_penurie=COUNTS,
    idle_turns=COUNTS,
    turns=COUNTS,  # booked when a copy leaves this level, or at the end
    ordered=COUNTS,  # ORDERED, BOUGHT or 0
    ready=COUNTS,  # the tick in which it was finished, or 0
    scale=REALS,  # base x labour x tech
    scale_rest=REALS,
)

# What a turn or an order needs of one key. `column` is its row in `Colony.misses`.
NEED = wide_record(key=INDEX, threshold=np.int64, amount=np.int64, column=INDEX, missed=COUNTS)

# Time is in the work of the line.
LINE = wide_record(
    pace=np.int64,
    holds=bool,
    quick=bool,  # a cycle may end in the tick in which it starts
    recipes=SPAN,
    outputs=SPAN,
    lacks=SPAN,
    clock=AMOUNTS,  # between ticks, minus the work that the cycle under way still needs
    recipe=COUNTS,  # the row of its latest recipe
    starved=AMOUNTS,
    first_penurie=COUNTS,
    exposure=REALS,  # the cycle's work so far, each part times its tick's environment
    exposure_rest=REALS,
)
RECIPE = wide_record(work=np.int64, inputs=SPAN, outputs=SPAN, started=COUNTS)
INPUT = record(key=INDEX, threshold=np.int64, amount=np.int64)
# The most that any recipe of a line needs of one key, and the time for which it was missed.
LACK = wide_record(key=INDEX, threshold=np.int64, column=INDEX, missed=AMOUNTS)

# A cycle gives `whole + int(offset + width * luck)`. One that is `small`, and the same in all
# lanes, gives `(middle + swing * luck) >> 32`, which is that amount for half the work.
OUTPUT = wide_record(
    key=INDEX,
    amount=float,
    amount_rest=float,
    probability=float,
    label=np.uint64,
    holds=bool,
    in_hand=bool,  # some lane may hold some of it
    small=bool,
    middle=np.int64,
    swing=np.int32,
    held=AMOUNTS,
    whole=AMOUNTS,
    offset=REALS,
    width=REALS,
)

# The levels of an instance all park in one row, `vault`.
KEEP = wide_record(key=INDEX, amount=np.int64, vault=INDEX, parked=AMOUNTS)

BOOST = record(key=INDEX, amount=float)

EVENT = wide_record(
    label=np.uint64,
    number=np.int64,  # its place in `rules.events`
    first=WHOLE,
    every=WHOLE,
    probability=float,
    clauses=SPAN,  # in the market
    buys=np.int64,  # a building, or -1
    once=bool,
    actions=SPAN,
    due=COUNTS,
)

ACTION = record(
    kind=np.int64, key=INDEX, units=SPAN, step=np.int64, amount=WHOLE, count=WHOLE, factor=FACTOR
)

# One instance in one lane.
LIFE = record(
    phase=np.int32,  # its state, with PAUSED counted as OPERATIONAL
    unit=INDEX,
    until=np.int32,  # when its construction, upgrade or repair ends
    paused=bool,
    unstaffed=bool,
    bought=bool,  # so it has no orders
    state=INDEX,  # as the books and the reserves know it
    booked_unit=INDEX,
    since=np.int32,
    spent=(np.int32, len(STATE_NAMES)),  # ticks in each state, not yet booked to `booked_unit`
    paid=np.int32,  # the tick; only kept where there is a market
)

WATCHED = record(instance=INDEX)
CALL = record(instance=INDEX, lanes=INDEX)  # a bit for each lane
PLACE = record(instance=INDEX, lane=INDEX)
# To shuffle, row n also has the `label` of the instance of unit n, and its `draw`.
TURN = record(unit=INDEX, bucket=np.int32, priority=np.uint64, label=np.uint64, draw=np.uint64)

# The books: by building of the catalogue, by order, and by building and key.
ACCOUNT = record(
    state_ticks=(np.int64, (len(STATE_NAMES), LANES)),
    # In ticks, summed over lines; then averaged over the lines of each instance.
    ok_turns=REALS,
    penurie_turns=REALS,
    worked=REALS,
    starved=REALS,
    idle=REALS,
    cycles=AMOUNTS,
    first_penurie=AMOUNTS,
    ordered=AMOUNTS,
    built=AMOUNTS,
    summed_ready=AMOUNTS,
)
ORDER = record(ordered=AMOUNTS, built=AMOUNTS)
MISSES = record(ticks=REALS)


class Colony(NamedTuple):
    """One batch of runs."""

    batch: Annotated[Table, BATCH]  # one row
    keys: Annotated[Table, KEY]
    instances: Annotated[Table, INSTANCE]
    units: Annotated[Table, UNIT]
    needs: Annotated[Table, NEED]
    costs: Annotated[Table, NEED]
    lines: Annotated[Table, LINE]
    recipes: Annotated[Table, RECIPE]
    inputs: Annotated[Table, INPUT]
    lacks: Annotated[Table, LACK]
    outputs: Annotated[Table, OUTPUT]
    keeps: Annotated[Table, KEEP]
    boosts: Annotated[Table, BOOST]
    environments: Annotated[Table, ENVIRONMENT]
    events: Annotated[Table, EVENT]
    actions: Annotated[Table, ACTION]
    turns: Annotated[Table, TURN]  # in run order
    lives: Annotated[Table, LIFE]  # (instances, lanes)
    watched: Annotated[
        Table, WATCHED
    ]  # the instances whose lifecycle may ever have something to do
    calls: Annotated[Table, CALL]  # those that this tick must look at
    pending: Annotated[Table, PLACE]  # the same, lane by lane
    accounts: Annotated[Table, ACCOUNT]
    orders: Annotated[Table, ORDER]
    misses: Annotated[Table, MISSES]


def is_narrow(colony: Colony) -> bool:
    return colony.batch.dtype.itemsize < BATCH.itemsize
