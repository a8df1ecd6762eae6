"""Steps 3 and 4 of a tick: who gets operators, and what follows a change of state."""

from balance.economy.engine.efficiency import shift_boosts
from balance.economy.engine.layout import OPERATIONAL, PAUSED, Colony, Row
from balance.economy.engine.reserves import bring_back, park
from balance.montecarlo.compiling import helper


@helper
def _state(life: Row) -> int:
    if life.phase == OPERATIONAL and (life.paused or life.unstaffed):
        return PAUSED
    return life.phase


@helper
def _has_changed(life: Row) -> bool:
    return _state(life) != life.state or life.unit != life.booked_unit


@helper
def staff(colony: Colony, count: int) -> int:
    """Hand out the residents anew in each lane where something changed.

    As that may change any instance, the pending places are replaced. Returns their count.
    """
    batch, pending = colony.batch[0], colony.pending
    for place in pending[:count]:
        batch.restaff[place.lane] |= _has_changed(colony.lives[place.instance, place.lane])
    count = 0
    for lane in range(batch.lanes):
        if not batch.restaff[lane]:
            continue
        batch.restaff[lane] = 0
        free = batch.residents[lane]
        for position in range(len(colony.instances)):
            life = colony.lives[position, lane]
            asks = life.phase == OPERATIONAL and not life.paused
            crew = colony.units[life.unit].operators if asks else 0
            life.unstaffed = crew > free
            free -= 0 if life.unstaffed else crew
            if _has_changed(life):
                pending[count].instance, pending[count].lane = position, lane
                count += 1
    return count


@helper
def settle(colony: Colony, count: int, tick: int) -> None:
    """Stop all the pending units that are no longer active, then start those that now are."""
    batch = colony.batch[0]
    for place in colony.pending[:count]:
        lane, life = place.lane, colony.lives[place.instance, place.lane]
        if life.state == OPERATIONAL and _has_changed(life):
            unit = colony.units[life.booked_unit]
            unit.active[lane] = 0
            unit.active_lanes -= 1
            park(unit, lane, tick, colony.keeps, colony.keys)
            shift_boosts(batch, unit, lane, -1.0, tick, colony.boosts, colony.keys)
    for place in colony.pending[:count]:
        lane, life = place.lane, colony.lives[place.instance, place.lane]
        if not _has_changed(life):
            continue
        account = colony.accounts[colony.units[life.booked_unit].building]
        account.state_ticks[life.state, lane] += tick - life.since
        life.state, life.booked_unit, life.since = _state(life), life.unit, tick
        if life.state == OPERATIONAL:
            unit = colony.units[life.unit]
            unit.active[lane] = -1
            unit.active_lanes += 1
            bring_back(unit, lane, tick, colony.keeps, colony.keys)
            shift_boosts(batch, unit, lane, 1.0, tick, colony.boosts, colony.keys)
