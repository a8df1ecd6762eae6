"""Whether each upgrade pays for itself, and when."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from balance.economy.analysis.plan import Plan, difference, in_words, net_amounts
from balance.economy.setup import Setup
from balance.economy.spec import Building, Operation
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


def upgrades(setup: Setup) -> pd.DataFrame:
    """By building that has an upgrade: `target, cost, time, lost, net_gain, payback, basis`.

    `time` is in ticks, and `lost` is the net output forgone in that time. `payback` is how many
    ticks the new level must work to win back the cost and that loss: infinite if it never does,
    NaN if the data cannot tell. `basis` says how it was judged:

    - "in kind": each key spent comes back in that same key, and the slowest one counts;
    - "valued in building time": a key is worth the building-ticks that making one unit takes.
    """
    steps = [
        step._asdict()
        | {
            "cost": in_words(step.cost),
            "lost": in_words(step.lost),
            "net_gain": in_words(step.net_gain, signed=True),
        }
        for step in appraise(Plan(setup))
    ]
    table = pd.DataFrame(steps, columns=list(Upgrade._fields)).set_index("building")
    return table.astype({"time": int, "payback": float})


def appraise(plan: Plan) -> list[Upgrade]:
    """Every upgrade in the data."""
    steps = [
        (building, plan.types[building.upgrade_target])
        for building in plan.types.values()
        if building.upgrade_target
    ]
    prices = building_time_prices(plan) if steps else {}
    return [_appraise(plan, old, new, prices) for old, new in steps]


def _appraise(plan: Plan, old: Building, new: Building, prices: Mapping[str, float]) -> Upgrade:
    before = _net_at_work(plan, old, old)
    gain = difference(_net_at_work(plan, new, old), before)
    cost, time = new.amounts("cost"), plan.build_ticks(new.id)
    lost = {key: amount * time for key, amount in before.items()} if time else {}
    outlay = difference(cost, {key: -amount for key, amount in lost.items()})

    payback, basis = _payback(outlay, gain, prices)
    if payback == math.inf and (benefit := _unpriced_benefit(old, new)):
        payback, basis = math.nan, benefit
    return Upgrade(old.id, new.id, cost, time, lost, gain, payback, basis)


def _net_at_work(plan: Plan, building: Building, site: Building) -> dict[str, float]:
    """The net of one turn, at the efficiency that the scenario gives the instance upgraded."""
    entries = plan.entries_of(site.id)
    factor = plan.efficiency(entries[0], building.id) if entries else 1.0
    made = {key: amount * factor for key, amount in building.amounts("add").items()}
    return difference(made, building.amounts("sup"))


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


def _unpriced_benefit(old: Building, new: Building) -> str:
    def rises(more: Building, less: Building, operation: Operation) -> bool:
        changes = difference(more.amounts(operation), less.amounts(operation))
        return any(change > 0 for change in changes.values())

    if rises(new, old, "keep"):
        return "adds storage, which has no price"
    if rises(old, new, "check"):
        return "lowers a threshold, which has no price"
    if old.requires_operator and not new.requires_operator:
        return "frees an operator, which has no price"
    if not old.amounts("add") and not new.amounts("add") and not old.amounts("keep"):
        return "has no output, so its use is not in the data"
    return ""


def building_time_prices(plan: Plan) -> dict[str, float]:
    """The building-ticks that one unit of each key takes, inputs included, by its cheapest maker.

    Upgrades set a price only for keys that no first level makes, since they are what is judged.
    A key that nothing makes has no price, and is free as an input.
    """
    targets = {building.upgrade_target for building in plan.types.values()}
    makers: dict[str, list[tuple[bool, dict[str, float]]]] = defaultdict(list)
    for building in plan.types.values():
        net = net_amounts(building)
        for key in (key for key, amount in net.items() if amount > 0):
            makers[key].append((building.id in targets, net))
    recipes = {
        key: [net for is_upgrade, net in found if not is_upgrade] or [net for _, net in found]
        for key, found in makers.items()
    }
    prices = dict.fromkeys(recipes, 0.0)
    unsettled: set[str] = set()
    for _ in range(_PRICE_ROUNDS):
        earlier = dict(prices)
        for key, nets in recipes.items():
            prices[key] = min(_effort(net, prices) / net[key] for net in nets)
        unsettled = {key for key in prices if not prices[key] <= earlier[key] * (1 + 1e-9) < 1e100}
        if not unsettled:
            break
    # A loop that uses more than it returns has no price: there it rises without end.
    return {key: price for key, price in prices.items() if key not in unsettled}


def _effort(net: Mapping[str, float], prices: Mapping[str, float]) -> float:
    return 1 + sum(-amount * prices.get(key, 0.0) for key, amount in net.items() if amount < 0)
