"""The kernels that play a batch: `begin`, then `play_ticks`, before `books` closes it."""

import numpy as np

from balance.economy.engine.kernels.arithmetic import draw_factor, draw_whole
from balance.economy.engine.kernels.bands import add_halves
from balance.economy.engine.kernels.efficiency import rate_outputs, set_tech, shift_boosts
from balance.economy.engine.kernels.events import fire_events
from balance.economy.engine.kernels.goods import bring_back, pour
from balance.economy.engine.kernels.lanes import Lanes, Needed, batch_kernel, first_lanes
from balance.economy.engine.kernels.lifecycle import live, roll, settle, staff
from balance.economy.engine.kernels.market import Market, close_tick, open_market
from balance.economy.engine.kernels.outlook import Mind
from balance.economy.engine.kernels.player import move
from balance.economy.engine.kernels.tables import (
    NO_TICK,
    OPERATIONAL,
    UNLIMITED,
    Colony,
    Row,
    Table,
)
from balance.economy.engine.kernels.turns import close_turns, open_turns, shuffle, take_turns
from balance.montecarlo.compiling import by_reference, helper
from balance.montecarlo.streams import derive


@batch_kernel
def begin(colony: Colony, market: Market | None, seed: np.uint64, runs: Table) -> None:
    """Put a fresh colony in the state before tick 1, a run in each lane."""
    batch, keys, instances = colony.batch[0], colony.keys, colony.instances
    batch.lanes = len(runs)
    for lane in range(len(runs)):
        run = derive(derive(seed, 0), runs[lane])
        batch.stream[lane] = run
        batch.residents[lane] = draw_whole(batch.start_residents, run)
        batch.restaff[lane] = 1
        batch.lane_bit[lane] = 1 << lane
        for event in colony.events:
            event.due[lane] = draw_whole(event.first, run)
        for key in keys:
            key.capacity[lane] = draw_whole(key.own_capacity, run) if key.pool else UNLIMITED
        for position in range(len(instances)):
            life = colony.lives[position, lane]
            _place(instances[position], life, colony.units, batch, lane)
            if life.state == OPERATIONAL:
                unit = colony.units[life.unit]
                bring_back(unit, lane, 1, colony.keeps, keys)
                shift_boosts(batch, unit, lane, 1.0, 1, colony.boosts, keys)
        for key in keys:
            start = draw_whole(key.start, run)
            pour(key, lane, start)
            key.cut[lane] = start - key.level[lane]
    if market is not None:
        open_market(by_reference(colony), by_reference(market))


@helper
def _place(instance: Row, life: Row, units: Table, batch: Row, lane: int) -> None:
    """Draw what one instance is in this run, and stand it up unless it has to be ordered."""
    run = batch.stream[lane]
    exists = instance.number < draw_whole(instance.count, run)
    instance.risk[lane] = int(np.ceil(draw_factor(instance.breakdown, run)[0] * 2.0**31)) - 1
    instance.spread[lane] = draw_factor(instance.output_spread, run)[0]
    for row in range(instance.units.start, instance.units.stop):
        unit = units[row]
        unit.ordered[lane] = exists and unit.order >= 0 and draw_whole(unit.due, run) <= batch.ticks
        set_tech(unit, instance, lane, run, (1.0, 0.0))

    first = units[instance.units.start]
    life.unit = life.booked_unit = instance.units.start
    life.until, life.since = NO_TICK, 1
    instance.wake[lane] = draw_whole(first.due, run) if exists else NO_TICK
    if exists and first.order < 0:
        life.phase = life.state = OPERATIONAL
        first.active[lane] = -1
        first.active_lanes += 1


@batch_kernel
def play_ticks(
    colony: Colony,
    market: Market | None,
    mind: Mind | None,
    lanes: Lanes,
    timed: Needed,
    shuffled: Needed,
    first: int,
    last: int,
    sampled: Table,
    levels: Table,
    capacities: Table,
) -> None:
    """Play from tick `first` to tick `last`.

    The end of each `sampled` tick is written to `levels`, of shape (samples, used keys, lanes),
    and its pools are added to `capacities`, of shape (samples, used keys, 2). The rules of
    an argument that is None are left out of the compiled code.
    """
    game, shop, player = by_reference(colony), by_reference(market), by_reference(mind)
    _play(game, shop, player, lanes, timed, shuffled, first, last, (sampled, levels, capacities))


@helper
def _play(
    colony: Colony,
    market: Market | None,
    mind: Mind | None,
    lanes: Lanes,
    timed: Needed,
    shuffled: Needed,
    first: int,
    last: int,
    samples: tuple[Table, Table, Table],
) -> None:
    sampled, levels, capacities = samples
    batch, sample = colony.batch[0], 0
    for tick in range(first, last + 1):
        fire_events(colony, market, tick)
        pending = roll(colony, lanes, tick)
        live(colony, market, pending, tick)
        has_bought = False
        if market is not None:
            has_bought = move(colony, market, mind, tick)
        if batch.staffed or has_bought:  # which also lists the places that a purchase changed
            pending = staff(colony, pending)
        settle(colony, pending, tick)

        rate_outputs(colony, tick)
        open_turns(colony.keys, lanes)
        if shuffled is None:
            take_turns(colony, lanes, timed, tick)
        else:
            for lane in first_lanes(batch.lanes):
                stream = derive(batch.stream[lane], tick)
                shuffle(colony.turns, stream)
                take_turns(colony, (lane,), timed, tick)
        if market is not None:
            close_tick(market, colony.keys, batch.lanes, tick)
        close_turns(colony.keys, lanes)

        if sample < len(sampled) and sampled[sample] == tick:
            _sample(colony.keys, lanes, levels[sample], capacities[sample])
            sample += 1
        if market is not None:  # noqa: SIM102 - the compiler drops only a whole branch
            if market.shop[0].playing <= 0:
                return


@helper
def _sample(keys: Table, lanes: Lanes, levels: Table, capacities: Table) -> None:
    position = 0
    for key in keys:
        if key.used:
            for lane in first_lanes(levels.shape[1]):
                levels[position, lane] = key.level[lane]
            if key.pool:
                add_halves(key.capacity, lanes, capacities[position])
            position += 1
