"""After the last tick: what the instances counted, summed by building, by order and by key."""

from balance.economy.engine.kernels.arithmetic import draw_whole
from balance.economy.engine.kernels.goods import end_stretch
from balance.economy.engine.kernels.lanes import batch_kernel, rows
from balance.economy.engine.kernels.tables import NO_TICK, OPERATIONAL, ORDERED, Colony, Row, Table
from balance.montecarlo.compiling import by_reference, helper


@batch_kernel
def close_books(colony: Colony) -> None:
    batch, keys, misses = colony.batch[0], colony.keys, colony.misses
    lanes, tables = range(batch.lanes), by_reference(colony)
    for account in colony.accounts:
        for lane in lanes:
            account.first_penurie[lane] = NO_TICK
    for position in range(len(colony.instances)):
        for lane in lanes:
            life = colony.lives[position, lane]
            unit = colony.units[life.unit]
            life.spent[life.state] += batch.ticks + 1 - life.since
            book_life(life, unit, colony.accounts, lane)
            # What an earlier level held was lost in the upgrade, and so counts as waste.
            for row in rows(unit.outputs):
                if colony.outputs[row].holds:
                    keys[colony.outputs[row].key].parked[lane] += colony.outputs[row].held[lane]
    for unit in colony.units:
        account = colony.accounts[unit.building]
        for lane in lanes:
            _book_turns(unit, account, lane, colony.needs, keys, misses)
            if unit.timed:
                _book_lines(unit, account, lane, tables)
            account.ordered[lane] += unit.ordered[lane] > 0
            account.built[lane] += unit.ready[lane] > 0
            account.summed_ready[lane] += unit.ready[lane]
            if unit.ordered[lane] == ORDERED:
                _book_order(unit, colony.orders[unit.order], lane, colony.costs, misses)
    for keep in colony.keeps:
        for lane in lanes:
            keys[keep.key].parked[lane] += keep.parked[lane]
    for key in keys:
        for lane in lanes:
            _book_key(key, batch, lane)


@helper
def book_life(life: Row, unit: Row, accounts: Table, lane: int) -> None:
    """Hand the time that an instance has spent at one level over to that level and its building."""
    unit.turns[lane] += life.spent[OPERATIONAL]
    for state in range(len(life.spent)):
        accounts[unit.building].state_ticks[state, lane] += life.spent[state]
        life.spent[state] = 0


@helper
def _paid_turns(unit: Row, lane: int) -> int:
    return unit.turns[lane] - unit.penurie_turns[lane] - unit.idle_turns[lane]


@helper
def _book_turns(
    unit: Row, account: Row, lane: int, needs: Table, keys: Table, misses: Table
) -> None:
    """A turn that could not pay starved every line for the whole tick."""
    lines = max(len(rows(unit.lines)), 1)
    ok, penurie = _paid_turns(unit, lane), unit.penurie_turns[lane]
    account.penurie_turns[lane] += float(penurie) * lines
    account.starved[lane] += penurie
    if penurie:
        account.first_penurie[lane] = min(account.first_penurie[lane], unit.first_penurie[lane])
    if not unit.timed:
        account.ok_turns[lane] += ok
        account.worked[lane] += ok
        account.idle[lane] += unit.idle_turns[lane]
        account.cycles[lane] += ok * unit.cycling
    for row in rows(unit.needs):
        need = needs[row]
        keys[need.key].consumed[lane] += need.amount * ok
        misses[need.column].ticks[lane] += float(need.missed[lane]) * lines


@helper
def _book_lines(unit: Row, account: Row, lane: int, colony: Colony) -> None:
    """A line worked all the cycles that it started, but for what the last one still needs."""
    worked = starved = idle = 0.0
    for position in rows(unit.lines):
        line = colony.lines[position]
        work = line.clock[lane]
        account.cycles[lane] -= work < 0
        for row in rows(line.recipes):
            recipe, started = colony.recipes[row], colony.recipes[row].started[lane]
            work += recipe.work * started
            account.cycles[lane] += started
            for need in colony.inputs[recipe.inputs.start : recipe.inputs.stop]:
                colony.keys[need.key].consumed[lane] += need.amount * started
        worked += work / line.pace
        starved += line.starved[lane] / line.pace
        idle += (line.pace * _paid_turns(unit, lane) - work - line.starved[lane]) / line.pace
        if line.starved[lane]:
            account.first_penurie[lane] = min(account.first_penurie[lane], line.first_penurie[lane])
        for lack in colony.lacks[line.lacks.start : line.lacks.stop]:
            colony.misses[lack.column].ticks[lane] += lack.missed[lane] / line.pace
    count = len(rows(unit.lines))
    account.ok_turns[lane] += worked
    account.penurie_turns[lane] += starved
    account.worked[lane] += worked / count
    account.starved[lane] += starved / count
    account.idle[lane] += idle / count


@helper
def _book_order(unit: Row, order: Row, lane: int, costs: Table, misses: Table) -> None:
    order.ordered[lane] += 1
    order.built[lane] += unit.ready[lane] > 0
    for row in rows(unit.costs):
        misses[costs[row].column].ticks[lane] += costs[row].missed[lane]


@helper
def _book_key(key: Row, batch: Row, lane: int) -> None:
    """What entered a pool, and neither left it nor is there, was wasted. A stock only spoils."""
    end_stretch(key, lane, batch.ticks + 1)
    if key.pool:
        entered = draw_whole(key.start, batch.stream[lane]) + key.produced[lane]
        key.wasted[lane] = entered - key.consumed[lane] - key.level[lane] - key.parked[lane]
