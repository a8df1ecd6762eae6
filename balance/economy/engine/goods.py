"""What a turn moves: inputs out of their keys, and outputs into theirs or into its own hands.

Each step acts in the lanes that `batch.ok` flags. Flags stand in for conditions, so that no
loop over lanes branches.
"""

import numpy as np

from balance.economy.engine.lanes import Lanes, each, flag, rows
from balance.economy.engine.layout import Row, Table
from balance.montecarlo.jit import helper


@helper
def take(batch: Row, amount: int, key: Row, lanes: Lanes) -> None:
    for lane in each(lanes):
        key.level[lane] -= amount & batch.ok[lane]
    if key.supplied:
        for lane in each(lanes):
            key.level[lane] = max(key.level[lane], 0)


@helper
def make(batch: Row, output: Row, instance: Row, key: Row, lanes: Lanes) -> None:
    """Make one output. If it may be held, it is, until `deliver` finds room for it."""
    holds = output.in_hand = output.holds
    if output.small:
        middle, swing = output.middle, np.int64(output.swing)
        for lane in each(lanes):
            amount = np.uint32((middle + swing * instance.luck[lane]) >> 32)
            _credit(output, holds, key, lane, np.uint32(amount & np.uint32(batch.ok[lane])))
    else:
        for lane in each(lanes):
            varying = int(output.offset[lane] + output.width[lane] * instance.luck[lane])
            _credit(output, holds, key, lane, (output.whole[lane] + varying) & batch.ok[lane])


@helper
def _credit(output: Row, holds: bool, key: Row, lane: int, amount: int | np.uint32) -> None:
    key.produced[lane] += amount
    if holds:
        output.held[lane] += amount
    else:
        offered, capacity = key.level[lane] + amount, key.capacity[lane]
        key.level[lane] = capacity if offered >= capacity else offered
        key.full[lane] |= flag(offered >= capacity)


@helper
def deliver(batch: Row, span: Row, outputs: Table, keys: Table, lanes: Lanes) -> None:
    """In the lanes that are `awake`, hand over what fits, and flag those that are `blocked`."""
    for lane in each(lanes):
        batch.blocked[lane] = 0
    for row in rows(span):
        output = outputs[row]
        if output.in_hand:
            _deliver(batch, output, keys[output.key], lanes)


@helper
def _deliver(batch: Row, output: Row, key: Row, lanes: Lanes) -> None:
    left = 0
    for lane in each(lanes):
        held, room = output.held[lane] & batch.awake[lane], key.capacity[lane] - key.level[lane]
        moved = room if held >= room else held
        key.level[lane] += moved
        output.held[lane] -= moved
        key.full[lane] |= flag(held >= room)
        batch.blocked[lane] |= flag(held > room)
        left |= output.held[lane]
    # A step on one lane knows nothing of the others.
    output.in_hand = left != 0 or isinstance(lanes, tuple)
