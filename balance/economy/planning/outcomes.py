"""What a colony is for: its goals, its end products, and what a unit of each costs."""

import math
from collections import deque

import pandas as pd

from balance.economy.planning.costs import unit_costs
from balance.economy.planning.requests import Request
from balance.economy.rules import Rules
from balance.economy.spec import Building

# Each takes a plan of its own in both versions.
MOST_COSTED = 100
_ROUNDING = 1e-6


def outcomes(rules: Rules) -> dict[str, str]:
    """By metric, what it is about. What goes to a building that makes nothing is an end product."""
    columns = "reached_tick", "reached_rate"
    goals = [f"{column}.{goal}" for goal in rules.goals for column in columns]
    made = [f"made_per_tick.{key}" for key in rules.end_products]
    used = [f"used_per_tick.{key}" for key in _consumer_goods(rules)]
    return dict.fromkeys(goals, "goal") | dict.fromkeys(made + used, "end product")


def _consumer_goods(rules: Rules) -> list[str]:
    """What the colony makes only for buildings that make nothing."""
    return [
        key
        for key in rules.setup.catalogue.keys
        if rules.standing("makes", key)
        and (users := rules.standing("takes", key))
        and not any(unit.makes for unit in users)
    ]


def unit_cost_changes(
    old: Rules, old_request: Request, new: Rules, new_request: Request
) -> list[tuple[str, str, float, float]]:
    """Product, material, before and after. End products come first, then the nearest to the edit.

    A value is NaN where the product cannot be made.
    """
    keys = _touched(old, new)
    if not keys:
        return []
    before, after = _costs(old, keys, old_request), _costs(new, keys, new_request)
    materials = list(dict.fromkeys([*after.columns[1:], *before.columns[1:], after.columns[0]]))
    before, after = (_with_columns(each, materials) for each in (before, after))
    rows = (
        (key, material, float(before.at[key, material]), float(after.at[key, material]))
        for key in keys
        for material in materials
        if material != key
    )
    return [row for row in rows if _differ(*row[2:])]


def _differ(before: float, after: float) -> bool:
    one, other = (0.0 if math.isnan(each) else each for each in (before, after))
    return not math.isclose(one, other, rel_tol=_ROUNDING)


def _costs(rules: Rules, keys: list[str], request: Request) -> pd.DataFrame:
    known = set(rules.setup.catalogue.keys)
    return unit_costs(rules, [key for key in keys if key in known], request).reindex(keys)


def _with_columns(costs: pd.DataFrame, materials: list[str]) -> pd.DataFrame:
    return costs.reindex(columns=materials, fill_value=0.0).mask(costs.iloc[:, 0].isna(), axis=0)


def _touched(old: Rules, new: Rules) -> list[str]:
    """The products of the buildings whose data differs, and all that is made from those."""
    found: dict[str, bool] = {}  # whether it is an end product
    for rules, other in ((new, old), (old, new)):
        known = other.setup.catalogue.buildings
        edited = (
            name
            for name, each in rules.blueprints.items()
            if not _runs_as(each.data, known.get(name))
        )
        waiting = deque(key for name in edited for key in rules.unit(name).makes)
        seen = set()
        while waiting:
            if (key := waiting.popleft()) not in seen:
                seen.add(key)
                products = [each for unit in rules.in_data("takes", key) for each in unit.makes]
                found.setdefault(key, not products)
                waiting += products
    nearest = list(found)[: MOST_COSTED // 2]
    by_interest = sorted(found, key=lambda key: not found[key])
    chosen = set(list(dict.fromkeys(nearest + by_interest))[:MOST_COSTED])
    return [key for key in by_interest if key in chosen]


def _runs_as(building: Building, other: Building | None) -> bool:
    return other is not None and all(
        getattr(building, field) == getattr(other, field)
        for field in ("effects", "cycle_times", "parallel")
    )
