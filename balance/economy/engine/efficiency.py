"""What a turn gives: amount x base x labour x tech x environment x spread, rounded once."""

import numpy as np

from balance.economy.engine.arithmetic import Precise, draw_factor, times
from balance.economy.engine.layout import Colony, Row
from balance.montecarlo.jit import helper

# Above the error of a precise product, so that an exact half is never taken for less.
_NUDGE = 2.0**-98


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
    lanes = colony.batch[0].lanes
    for unit in colony.units:
        instance = colony.instances[unit.instance]
        cycle = instance.environment
        length = np.int64(cycle.stop) - cycle.start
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
            output.alike = alike
            amount = times((output.amount, output.amount_rest), (now.factor, now.rest))
            for lane in range(1 if alike else lanes):
                exact = times(amount, (unit.scale[lane], unit.scale_rest[lane]))
                _rate(output, lane, exact, instance.spread[lane])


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
