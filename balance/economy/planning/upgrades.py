"""Whether each upgrade pays for itself, and when."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from balance.economy.names import in_words
from balance.economy.planning.plans import total
from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Mode, Rules, Unit
from balance.economy.rules.bounds import least_price
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.units import highest
from balance.formatting import listing

IN_KIND = "in kind"
BUILDING_TIME = "valued in building time"
NO_GAIN = "gains nothing"

_PRICE_ROUNDS = 300


class Upgrade(NamedTuple):
    """One step of a chain. `payback` is infinite for never, and NaN if the data cannot tell."""

    building: str
    target: str
    cost: Mapping[str, float]
    time: int
    lost: Mapping[str, float]
    net_gain: Mapping[str, float]
    payback: float
    basis: str


def upgrades(rules: Rules) -> pd.DataFrame:
    """By building that has an upgrade: `target, cost, time, lost, net_gain, payback, basis`.

    `time` is in ticks, and `lost` is the net output forgone in that time. `payback` is how many
    ticks the new level must work to win back the cost and that loss: infinite if it never does,
    NaN if the data cannot tell. `basis` says how it was judged:

    - "in kind": each key spent comes back in that same key, and the slowest one counts;
    - "valued in building time": a key is worth the building-ticks that making one unit takes.

    Of several entries that take the upgrade, or several recipes, the quickest to pay counts.
    """
    steps = [
        step._asdict()
        | {
            "cost": in_words(step.cost),
            "lost": in_words(step.lost),
            "net_gain": in_words(step.net_gain, signed=True),
        }
        for step in appraise(rules)
    ]
    table = pd.DataFrame(steps, columns=list(Upgrade._fields)).set_index("building")
    return table.astype({"time": int, "payback": float})


def appraise(rules: Rules) -> list[Upgrade]:
    """Every upgrade in the data."""
    steps = {
        name: target
        for name, blueprint in rules.blueprints.items()
        if (target := blueprint.data.upgrade_target)
    }
    prices = building_time_prices(rules) if steps else {}
    appraised = (
        [each for old, new in _sites(rules, *step) for each in _appraisals(rules, old, new, prices)]
        for step in steps.items()
    )
    return [min(alternatives, key=_slowness) for alternatives in appraised]


def _slowness(step: Upgrade) -> tuple[bool, bool, float]:
    return math.isinf(step.payback), math.isnan(step.payback), step.payback


def _sites(rules: Rules, building: str, target: str) -> list[tuple[Unit, Unit]]:
    """Before and after: in the entries that take the upgrade, or else in those that could."""
    standing = rules.units_of(building)
    chains = (rules.chains[unit.entry.label] for unit in standing)
    taken = [(old, new) for chain in chains for old, new in pairwise(chain) if old.id == building]
    possible = [(unit, rules.unit(target, unit.entry)) for unit in standing]
    return taken or possible or [(rules.unit(building), rules.unit(target))]


def _appraisals(rules: Rules, old: Unit, new: Unit, prices: Amounts) -> Iterator[Upgrade]:
    """For what each level runs first, and for each recipe that both have."""
    cost, time = least_price(rules, new), new.blueprint.build_ticks
    later = {tuple(recipe.name for recipe in mode): mode for mode in new.modes}
    shared = [(mode, later.get(tuple(recipe.name for recipe in mode))) for mode in old.modes]
    for was, becomes in [(old.modes[0], new.modes[0]), *shared]:
        if becomes is None:
            continue
        before = _worth(rules, old, was, old, new)
        gain = _difference(_worth(rules, new, becomes, old, new), before)
        lost = total([(before, time)])
        payback, basis = _payback(total([(cost, 1), (lost, 1)]), gain, prices)
        if payback == math.inf and (benefit := _unpriced_benefit(rules, old, new)):
            payback, basis = math.nan, benefit
        yield Upgrade(old.id, new.id, cost, time, lost, gain, payback, basis)


def _worth(rules: Rules, unit: Unit, mode: Mode, old: Unit, new: Unit) -> Amounts:
    """What one copy adds to the colony's net, with what its boosts do for the other buildings."""
    tick = new.order.when.first.min if new.order else 1
    tech, (made, used) = rules.tech(unit.id, tick), unit.rates(mode)
    # The colony's sums count each copy at its first level. This one is taken out of them.
    first = rules.chains[old.entry.label][0] if old in rules.units_of(old.id) else None
    own = rules.rates(first, tick=tick).made if first else {}
    gives = {}
    for key in {**made, **unit.blueprint.boosts}:
        others = (rules.flow(key, tick=tick).supply - own.get(key, 0)) / rules.boost(key)
        boost = unit.blueprint.boosts.get(key, 0.0)
        factor = rules.boost(key) - (first.blueprint.boosts.get(key, 0) if first else 0) + boost
        gives[key] = made.get(key, 0.0) * tech * factor + max(others, 0) * boost
    return _difference(gives, used)


def _difference(more: Amounts, less: Amounts) -> dict[str, float]:
    changes = total([(more, 1), (less, -1)])
    return {key: rounded for key, change in changes.items() if (rounded := round(change, 9))}


def _payback(
    outlay: Mapping[str, float], gain: Mapping[str, float], prices: Mapping[str, float]
) -> tuple[float, str]:
    if not any(change > 0 for change in gain.values()):
        return math.inf, NO_GAIN
    owed = {key: amount for key, amount in outlay.items() if amount > 0}
    if min(gain.values()) > 0 and owed.keys() <= gain.keys():
        return max((amount / gain[key] for key, amount in owed.items()), default=0.0), IN_KIND
    if unpriced := [key for key in {**owed, **gain} if key not in prices]:
        return math.nan, f"no building gives a value to {listing(unpriced)}"
    earned, spent = (
        sum(amount * prices.get(key, 0.0) for key, amount in amounts.items())
        for amounts in (gain, outlay)
    )
    return (max(spent, 0.0) / earned if earned > 1e-9 else math.inf), BUILDING_TIME


def _unpriced_benefit(rules: Rules, old: Unit, new: Unit) -> str:
    def rises(more: Amounts, less: Amounts) -> bool:
        return any(change > 0 for change in _difference(more, less).values())

    thresholds = (highest(recipe.thresholds for recipe in unit.recipes) for unit in (old, new))
    was, becomes = old.blueprint, new.blueprint
    if new.id in rules.asked_for:
        return "is a prerequisite or a goal, which has no price"
    if rises(becomes.stores, was.stores):
        return "adds storage, which has no price"
    if rises(*thresholds):
        return "lowers a threshold, which has no price"
    if becomes.operators < was.operators:
        return "frees an operator, which has no price"
    if len(new.modes) > 1 and {each.name for each in new.recipes} - {
        each.name for each in old.recipes
    }:
        return "adds a recipe, which has no price"
    if any(not rules.flow(key).supply for key in becomes.boosts.keys() - set(new.makes)):
        return "boosts what the scenario does not make"
    if not (old.makes or new.makes or was.stores or was.boosts or becomes.boosts):
        return "has no output, so its use is not in the data"
    return ""


def building_time_prices(rules: Rules) -> dict[str, float]:
    """The building-ticks that one unit of each key takes, inputs included, by its cheapest maker.

    Upgrades set a price only for keys that no first level makes, since they are what is judged.
    A key that nothing makes has no price, and is free as an input.
    """
    targets = {blueprint.data.upgrade_target for blueprint in rules.blueprints.values()}
    makers = {
        key: [way for way in ways if way.building not in targets] or ways
        for key, ways in Ways.in_data(rules).makers.items()
    }
    prices = dict.fromkeys(makers, 0.0)
    unsettled: set[str] = set()
    for _ in range(_PRICE_ROUNDS):
        earlier = dict(prices)
        for key, ways in makers.items():
            prices[key] = min(_effort(way, prices) / way.gives[key] for way in ways)
        unsettled = {key for key in prices if not prices[key] <= earlier[key] * (1 + 1e-9) < 1e100}
        if not unsettled:
            break
    # A loop that uses more than it returns has no price: there it rises without end.
    return {key: price for key, price in prices.items() if key not in unsettled}


def _effort(way: Way, prices: Amounts) -> float:
    return 1 + sum(amount * prices.get(key, 0.0) for key, amount in way.takes.items())
