"""What a cycle makes: amount x efficiency x spread x (1 + boosts), rounded once."""

import numpy as np

from balance.economy.engine.kernels.arithmetic import Precise, draw_factor, over, plus, times
from balance.economy.engine.kernels.lanes import Lanes, each, first_lanes, rows
from balance.economy.engine.kernels.tables import Colony, Row, Table
from balance.economy.spec import MILLION
from balance.montecarlo.compiling import helper

# Above the error of a precise product, so that an exact half is never taken for less.
_NUDGE = 2.0**-98
_ROUNDING = 2.0**-51


@helper
def set_tech(unit: Row, instance: Row, lane: int, run: np.uint64, tech: Precise) -> None:
    scale = times(draw_factor(instance.efficiency, run), tech)
    if unit.operators:
        scale = times(scale, draw_factor(instance.skill, run))
    unit.scale[lane], unit.scale_rest[lane] = scale
    unit.rated = False


@helper
def shift_boosts(
    batch: Row, unit: Row, lane: int, sign: float, tick: int, boosts: Table, keys: Table
) -> None:
    """Add the boosts of a unit that starts, or with a `sign` of -1 take them away."""
    for row in rows(unit.boosts):
        key = keys[boosts[row].key]
        key.boost[lane] += sign * boosts[row].amount
        key.boosted_in, batch.rated = tick, False


@helper
def rate_outputs(colony: Colony, tick: int) -> None:
    """Work out the outputs anew wherever tech, a boost or the environment has changed."""
    batch = colony.batch[0]
    if batch.rated:
        return
    batch.rated = True
    for instance in colony.instances:
        if instance.vacant:
            continue
        cycle = instance.environment
        length = np.int64(cycle.stop) - cycle.start
        batch.rated &= length == 1
        now = colony.environments[cycle.start + (tick - 1) % length]
        turned = now.factor != instance.now.factor
        instance.now.factor, instance.now.rest = now.factor, now.rest
        for position in rows(instance.units):
            unit = colony.units[position]
            stale, unit.rated = turned or not unit.rated, True
            for row in rows(unit.outputs):
                output = colony.outputs[row]
                key = colony.keys[output.key]
                if (stale or key.boosted_in == tick) and not unit.seasonal:
                    _rate_lanes(output, unit, instance, key, batch.lanes)


@helper
def _rate_lanes(output: Row, unit: Row, instance: Row, key: Row, lanes: int) -> None:
    differs = False
    for lane in range(lanes):
        differs |= unit.scale[lane] != unit.scale[0]
        differs |= unit.scale_rest[lane] != unit.scale_rest[0]
        differs |= instance.spread[lane] != instance.spread[0]
        differs |= key.boost[lane] != key.boost[0]
    for lane in range(lanes if differs else 1):
        exact = _exact(output, unit, key, lane, (instance.now.factor, instance.now.rest))
        _rate(output, lane, exact, instance.spread[lane])
    output.small = not differs and _rate_small(output)
    if not differs and not output.small:
        for lane in first_lanes(lanes):
            output.whole[lane] = output.whole[0]
            output.offset[lane], output.width[lane] = output.offset[0], output.width[0]


@helper
def expose(flags: Table, line: Row, most: int, instance: Row, lanes: Lanes) -> None:
    """Weigh this tick's environment by the work that the flagged lanes are about to do.

    That is the least of the time in hand and the work to do: one is `most`, one on the clock.
    """
    for lane in each(lanes):
        work = float(min(most, abs(line.clock[lane])) & flags[lane])
        weighed = times((work, 0.0), (instance.now.factor, instance.now.rest))
        exposure = plus((line.exposure[lane], line.exposure_rest[lane]), weighed)
        line.exposure[lane], line.exposure_rest[lane] = exposure


@helper
def rate_cycle(
    batch: Row,
    unit: Row,
    instance: Row,
    line: Row,
    recipe: Row,
    outputs: Table,
    keys: Table,
    lanes: Lanes,
) -> None:
    """Work out the outputs of the cycles that end in the `ok` lanes, at their mean environment."""
    for lane in each(lanes):
        if batch.ok[lane]:
            mean = over((line.exposure[lane], line.exposure_rest[lane]), float(recipe.work))
            line.exposure[lane] = line.exposure_rest[lane] = 0.0
            for row in rows(recipe.outputs):
                output = outputs[row]
                exact = _exact(output, unit, keys[output.key], lane, mean)
                _rate(output, lane, exact, instance.spread[lane])


@helper
def _exact(output: Row, unit: Row, key: Row, lane: int, environment: Precise) -> Precise:
    amount = times((output.amount, output.amount_rest), environment)
    amount = times(amount, (unit.scale[lane], unit.scale_rest[lane]))
    if key.boost[lane]:
        return times(amount, over((MILLION + key.boost[lane], 0.0), float(MILLION)))
    return amount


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
