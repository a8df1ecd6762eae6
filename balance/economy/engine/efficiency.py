"""What a turn gives: amount x base x labour x tech x environment x spread, rounded once."""

import numpy as np

from balance.economy.engine.arithmetic import Precise, draw_factor, times
from balance.economy.engine.lanes import first_lanes
from balance.economy.engine.layout import Colony, Row
from balance.montecarlo.jit import helper

# Above the error of a precise product, so that an exact half is never taken for less.
_NUDGE = 2.0**-98
_ROUNDING = 2.0**-51


@helper
def set_tech(unit: Row, instance: Row, lane: int, run: np.uint64, tech: Precise) -> None:
    scale = times(draw_factor(instance.efficiency, run), tech)
    if unit.operated:
        scale = times(scale, draw_factor(instance.skill, run))
    unit.scale[lane], unit.scale_rest[lane] = scale
    unit.rated = False


@helper
def rate_outputs(colony: Colony, tick: int) -> None:
    """Work out the outputs anew wherever tech or the environment has changed."""
    batch = colony.batch[0]
    if batch.rated:
        return
    lanes, batch.rated = batch.lanes, True
    for unit in colony.units:
        instance = colony.instances[unit.instance]
        cycle = instance.environment
        length = np.int64(cycle.stop) - cycle.start
        batch.rated &= length == 1
        if unit.rated and length == 1:
            continue
        now = colony.environments[cycle.start + (tick - 1) % length]
        before = colony.environments[cycle.start + (tick - 2) % length]
        if unit.rated and now.factor == before.factor:
            continue
        unit.rated = True
        alike = _alike(unit, instance, lanes)
        for row in range(unit.outputs.start, unit.outputs.stop):
            output = colony.outputs[row]
            amount = times((output.amount, output.amount_rest), (now.factor, now.rest))
            for lane in range(1 if alike else lanes):
                exact = times(amount, (unit.scale[lane], unit.scale_rest[lane]))
                _rate(output, lane, exact, instance.spread[lane])
            output.small = alike and _rate_small(output)
            if alike and not output.small:
                for lane in first_lanes(lanes):
                    output.whole[lane] = output.whole[0]
                    output.offset[lane], output.width[lane] = output.offset[0], output.width[0]


@helper
def _alike(unit: Row, instance: Row, lanes: int) -> bool:
    differs = False
    for lane in range(lanes):
        differs |= (unit.scale[lane] != unit.scale[0]) | (
            unit.scale_rest[lane] != unit.scale_rest[0]
        )
        differs |= instance.spread[lane] != instance.spread[0]
    return not differs


@helper
def _rate(output: Row, lane: int, exact: Precise, spread: float) -> None:
    """Only the part that varies passes through a float, so no millionth of the rest is lost."""
    rough, rest = exact
    whole, reach = np.floor(rough), rough * spread
    # Rounding halves up is rounding down after adding a half.
    least = rough - whole + (rest + rough * _NUDGE) + 0.5 - reach
    output.whole[lane] = max(int(whole) + int(np.floor(least)), 0)
    output.width[lane] = reach * 2.0**-31
    output.offset[lane] = least - np.floor(least) + reach


@helper
def _rate_small(output: Row) -> bool:
    """Put the first lane's output in 32 bits, if it fits and its swing is whole millionths."""
    swing = output.width[0] * 2.0**32
    if output.whole[0] + swing >= 2**31 - 2 or abs(swing - np.rint(swing)) > swing * _ROUNDING:
        return False
    output.swing = int(np.rint(swing))
    output.middle = (output.whole[0] << 32) + int(output.offset[0] * 2.0**32)
    return True
