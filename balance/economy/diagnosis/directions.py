"""Where a cure may lie, for the root of a chain or for waste. Nothing is played here."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from balance import limits
from balance.economy.changes import scaled_output, starting_with
from balance.economy.diagnosis import what_if
from balance.economy.diagnosis.causes import Cause, Waste, cause_of_waste, rival_for
from balance.economy.diagnosis.what_happened import Evidence
from balance.economy.diagnosis.why import Link
from balance.economy.names import ids
from balance.economy.rules import Rules, Unit
from balance.economy.trials import TRIAL_WORK, work_per_run
from balance.fixes.adviser import Direction
from balance.formatting import rounded

# How far past the guess on paper a search may go.
_AMPLE = 8
# No amount is cut to less than this share of itself: that would be to remove it.
_LEAST_SHARE = 0.05
_LEAST_CONSUMED = 0.25
_MAKERS_TRIED = 2
# A search could not trim more parameters than this.
_MOST_ENTRIES = 16
# A loop that has not settled after so many additions uses more than it gives.
_MOST_ADDITIONS = 400


def for_root(evidence: Evidence, root: Link) -> Iterator[Direction]:
    """Likeliest first."""
    rules, building, key = evidence.rules, root.building, root.key
    match root.cause:
        case Cause.PRODUCTION | Cause.UNAFFORDABLE | Cause.THRESHOLD | Cause.RIVAL:
            yield from _for_too_little(evidence, root)
        case Cause.STORAGE | Cause.NO_CONTAINER:
            yield from _more_storage(evidence, key, _wanted_at_once(evidence, root))
            yield from _less_wanted(evidence, root)
        case Cause.DECAY:
            yield from _less_decay(rules, key)
            yield from more_supply(evidence, key)
        case Cause.RUN_ORDER | Cause.LOW_START:
            yield from _more_at_start(rules, {key: what_if.head_start(rules, key)})
        case Cause.STOCK_RAN_OUT | Cause.NO_PRODUCER:
            yield from _a_source(evidence, root)
            yield from _less_wanted(evidence, root)
        case Cause.NOT_BOUGHT:
            makers = ids(rules.standing("makes", key)) if root.want else [building]
            for name in (name for name in makers[:_MAKERS_TRIED] if name not in _upgrades(rules)):
                yield Direction(f"{name}.count", _AMPLE, guess=1)
        case Cause.LOOP:
            yield from _seeds(evidence, key)
            yield from more_supply(evidence, key)
        case Cause.OTHER_RECIPE:
            yield from more_supply(evidence, key)
        case Cause.NO_ROOM:
            yield from _more_users(evidence, key)
            yield from _more_storage(evidence, key, rules.flow(key).supply * rules.setup.ticks)
        case Cause.UNSTAFFED:
            crew = rules.blueprints[building].operators
            fewest, residents = rules.fewest_residents or 0, rules.setup.residents
            spread = residents.middle - residents.min if residents else 0
            yield Direction("residents", evidence.posts + spread, fewest + crew)
            yield Direction(f"{building}.operators", 1)
        case Cause.BREAKDOWN:
            yield Direction("chance.repair_ticks", 1, guess=1)
            risk = max(unit.entry.breakdown.middle for unit in rules.units_of(building))
            yield Direction("chance.breakdown", risk * _LEAST_SHARE)
            yield from more_supply(evidence, key)
        case Cause.NOT_BUILT:
            for unit in evidence.ordered(building):
                yield Direction(unit.order_parameter, 1, guess=1)
            yield Direction(f"{building}.build_time", 0)
        case Cause.ABSENT if building not in _upgrades(rules):
            yield Direction(f"{building}.count", 1, guess=1)


def for_waste(evidence: Evidence, key: str) -> Iterator[Direction]:
    """Storage helps only what comes unevenly or has no place at all."""
    rules, supply = evidence.rules, evidence.supply(key)
    match cause_of_waste(evidence, key):
        case Waste.NO_CONTAINER:
            yield from _more_storage(evidence, key, supply * rules.setup.ticks)
        case Waste.UNEVEN:
            yield from _more_storage(evidence, key, 2 * rules.capacity(key))
        case Waste.SPOILS:
            yield from _less_decay(rules, key)
        case Waste.USERS_HELD_BACK:
            return  # To make less would starve them, once they are served.
    share = max(evidence.value("consumed", key) / rules.setup.ticks, evidence.demand(key)) / supply
    if not share:
        yield from _more_users(evidence, key)
    if not 0 < share < 1:
        return
    for unit in _best_makers(evidence, key):
        count = unit.entry.count.middle
        if count:
            yield Direction(f"{unit.entry.label}.count", 1, math.ceil(count * share))
        name, amount = scaled_output(what_if.making(unit, key)[0], key, 1)
        yield Direction(name, amount * _LEAST_SHARE, rounded(amount * share))


def whole_chain(evidence: Evidence, building: str) -> list[Direction]:
    """The counts that would serve the building on paper, if several entries must grow at once.

    To find them step by step would take many trials.
    """
    extra = _extra_copies(evidence, building)
    if not 1 < len(extra) <= _MOST_ENTRIES:
        return []
    counts = {
        f"{unit.entry.label}.count": math.ceil(unit.entry.count.middle + more)
        for unit, more in extra.items()
    }
    first = next(iter(counts))
    guess = counts.pop(first)
    return [Direction(first, 2 * guess, guess, counts)]


def _extra_copies(evidence: Evidence, building: str) -> dict[Unit, int]:
    """Nearest first. Every user counts at full work, since it takes its fill when it can."""
    extra: dict[Unit, int] = defaultdict(int)
    added: dict[str, float] = defaultdict(float)  # to each key's net flow
    queue = [key for unit in evidence.rules.units_of(building) for key in unit.rates().used]
    seen = set(queue)
    for _ in range(_MOST_ADDITIONS):
        if not queue:
            return extra if sum(extra.values()) <= _most_extra_copies(evidence.rules) else {}
        key = queue.pop(0)
        makers = [unit for unit in evidence.rules.standing("makes", key) if unit.stands]
        nets = {unit: evidence.rules.rates(unit, tick=evidence.setup.ticks).net for unit in makers}
        maker = max(nets, key=lambda unit: nets[unit].get(key, 0), default=None)
        if maker is None or nets[maker].get(key, 0) <= 0:
            continue
        supply, demand = evidence.on_paper(key)
        more = max(math.ceil((demand - supply - added[key]) / nets[maker][key] - 1e-6), 0)
        if more:
            extra[maker] += more
            for other, amount in nets[maker].items():
                added[other] += more * amount
        inputs = [other for other, amount in nets[maker].items() if amount < 0]
        queue += [other for other in inputs if other not in queue and (more or other not in seen)]
        seen.update(inputs)
    return {}


def more_supply(evidence: Evidence, key: str, lacking: float | None = None) -> Iterator[Direction]:
    """More makers, then more from each. `lacking` is for a tick: by default, the unmet demand."""
    if lacking is None:
        lacking = evidence.demand(key) - evidence.supply(key)
    for unit in _best_makers(evidence, key):
        each, count = _net_output(evidence, unit, key), unit.entry.count.middle
        if each > 0 and count:  # None stands of what only the player buys.
            yield _more_copies(evidence.rules, unit, lacking / each)
        if made := max(count, 1) * evidence.output(unit, key):
            growth = max(lacking / made, 0.1)
            name, amount = scaled_output(what_if.making(unit, key)[0], key, 1)
            end = amount * (1 + _AMPLE * max(growth, 0.5))
            yield Direction(name, end, rounded(amount * (1 + growth)))


def _for_too_little(evidence: Evidence, root: Link) -> Iterator[Direction]:
    rules, key = evidence.rules, root.key
    level = _wanted_at_once(evidence, root)
    if root.cause is Cause.THRESHOLD or not evidence.makers(key):
        run = evidence.demand(key) * rules.setup.ticks
        yield from _more_at_start(rules, {key: max(level, run)})
    if root.is_price:
        # As much again is no more than a place to begin.
        yield from more_supply(evidence, key, evidence.supply(key) / 2)
    else:
        yield from more_supply(evidence, key)
    yield from _less_wanted(evidence, root)
    if root.cause is Cause.RIVAL:
        yield from _less_taken(evidence, rival_for(evidence, root.building, key), key)


def _best_makers(evidence: Evidence, key: str) -> list[Unit]:
    makers = [u for u in evidence.rules.standing("makes", key) if u.id not in evidence.unbought]
    # One that stands free adds no order that must be paid for.
    ranked = sorted(makers, key=lambda u: (not u.stands, -_net_output(evidence, u, key)))
    return ranked[:_MAKERS_TRIED]


def _net_output(evidence: Evidence, unit: Unit, key: str) -> float:
    return evidence.output(unit, key) - unit.rates().used.get(key, 0)


def _more_copies(rules: Rules, unit: Unit, extra: float) -> Direction:
    count, guess = unit.entry.count.middle, max(1, math.ceil(extra - 1e-6))
    most = min(_AMPLE * guess, _most_extra_copies(rules))
    return Direction(f"{unit.entry.label}.count", count + most, count + guess)


def _most_extra_copies(rules: Rules) -> int:
    """No more than can be played in the time of a few trials."""
    playable = max(TRIAL_WORK, work_per_run(rules.setup)) // rules.setup.ticks
    return min(max(playable, 1), limits.INSTANCES)


def _more_users(evidence: Evidence, key: str) -> Iterator[Direction]:
    rules = evidence.rules
    for unit in rules.standing("takes", key)[:_MAKERS_TRIED]:
        yield _more_copies(rules, unit, unit.entry.count.middle)
    for name in _absent(rules, ids(rules.in_data("takes", key))):
        yield Direction(f"{name}.count", _AMPLE, guess=1)


def _wanted_at_once(evidence: Evidence, root: Link) -> float:
    blueprint = evidence.rules.blueprints[root.building]
    if root.is_price:
        return blueprint.price[root.key]
    return max(unit.needs.get(root.key, 0) for unit in evidence.rules.units_of(root.building))


def _more_storage(evidence: Evidence, key: str, size: float) -> Iterator[Direction]:
    rules = evidence.rules
    if key not in rules.setup.pools:
        return
    capacity, demand = rules.capacity(key), rules.flow(key).demand
    extra = max(size, demand) - capacity
    extra = extra if extra > 0 else capacity
    containers = (u for u in rules.standing("stores", key) if not u.level and key not in u.makes)
    if store := next(containers, None):
        yield _more_copies(rules, store, extra / store.blueprint.stores[key])
    base, most = rules.base_capacity(key), max(_AMPLE * extra, demand * rules.setup.ticks)
    yield Direction(f"capacity.{key}", base + most, rounded(base + extra, 6))


def _less_decay(rules: Rules, key: str) -> Iterator[Direction]:
    yield Direction(f"decay.{key}", rules.setup.decay[key] * _LEAST_SHARE)


def _less_wanted(evidence: Evidence, root: Link) -> Iterator[Direction]:
    """A lower price or threshold; and last of all, that the building takes less."""
    building, key = root.building, root.key
    blueprint = evidence.rules.blueprints[building]
    if root.is_price:
        least = blueprint.price[key] * _LEAST_SHARE
        yield Direction(blueprint.parameter("price", key), least)
        return
    if evidence.is_threshold(building, key) and (recipe := evidence.easiest(building, key)):
        least = recipe.thresholds[key] * _LEAST_SHARE
        yield Direction(recipe.parameter("thresholds", key), least)
    yield from _less_taken(evidence, building, key)


def _less_taken(evidence: Evidence, building: str, key: str) -> Iterator[Direction]:
    blueprint, recipe = evidence.rules.blueprints[building], evidence.easiest(building, key)
    if recipe and key in recipe.inputs:
        least = recipe.inputs[key] * _LEAST_CONSUMED
        yield Direction(recipe.parameter("inputs", key), least)
    if key in blueprint.upkeep:
        least = blueprint.upkeep[key] * _LEAST_CONSUMED
        yield Direction(blueprint.parameter("upkeep", key), least)


def _a_source(evidence: Evidence, root: Link) -> Iterator[Direction]:
    rules, key = evidence.rules, root.key
    for name in _absent(rules, ids(rules.in_data("makes", key))):
        each = evidence.output(rules.unit(name), key)
        guess = max(1, math.ceil(evidence.demand(key) / each - 1e-6)) if each else 1
        yield Direction(f"{name}.count", _AMPLE * guess, guess)
    prices = (u.entry.count.max * u.blueprint.price[key] for u in rules.standing("costs", key))
    level = evidence.demand(key) * rules.setup.ticks + sum(prices)
    yield from _more_at_start(rules, {key: max(level, _wanted_at_once(evidence, root))})


def _seeds(evidence: Evidence, key: str) -> Iterator[Direction]:
    """What the least starved maker lacks for a first turn; then what all in the loop lack."""
    rules, loop = evidence.rules, evidence.loops.get(key)
    in_loop = [other for other, each in evidence.loops.items() if each == loop] or [key]
    lacking = {name: evidence.missing(name, k) for k in in_loop for name in evidence.makers(k)}
    starved = [name for name in lacking if lacking[name]]
    first = sorted((n for n in evidence.makers(key) if n in starved), key=lambda n: len(lacking[n]))
    for makers in (first[:1], starved * (len(starved) > 1)):
        wants = (evidence.need(name, k) for name in makers for k in lacking[name])
        if seed := {want.key: rules.start(want.key) + want.level for want in wants}:
            yield from _more_at_start(rules, seed)


def _more_at_start(rules: Rules, levels: Mapping[str, float]) -> Iterator[Direction]:
    """With the room to hold it. The first key is searched, and the others are ample."""
    key = next(iter(levels))
    ample = {k: math.ceil(_AMPLE * max(level, rules.start(k))) for k, level in levels.items()}
    also = dict(starting_with(rules, ample) or {})
    if end := also.pop(f"start.{key}", 0):
        yield Direction(f"start.{key}", end, rounded(levels[key], 6), also)


def _absent(rules: Rules, buildings: list[str]) -> list[str]:
    upgrades = _upgrades(rules)
    absent = [name for name in buildings if not rules.units_of(name) and name not in upgrades]
    return absent[:_MAKERS_TRIED]


def _upgrades(rules: Rules) -> set[str | None]:
    return {building.upgrade_target for building in rules.setup.catalogue.buildings.values()}
