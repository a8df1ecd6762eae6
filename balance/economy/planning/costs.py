"""What a colony is for, what a unit of each resource takes, and how an edit changes that."""

import math
from collections.abc import Iterable
from itertools import chain, product

import networkx as nx
import pandas as pd

from balance.economy.planning.planner import ProductionPlanner
from balance.economy.planning.plans import Request, read_names, total
from balance.economy.planning.ratios import tidy
from balance.economy.rules import Rules
from balance.economy.spec import Building

BUILDING_TICKS = "building_ticks"
# Each takes a plan of its own in both versions.
MOST_COSTED = 40
_ROUNDING = 1e-6


def unit_costs(rules: Rules, keys: Iterable[str] | None, request: Request) -> pd.DataFrame:
    """By key: the `building_ticks` in one unit, then a column for each raw material.

    Each row is the plan for that key alone, so its by-products earn nothing. It is NaN for a key
    that cannot be made. Boosts are left out, since they depend on how much is made.
    """
    known, planner = rules.setup.catalogue.keys, ProductionPlanner(rules, request)
    names = list(known) if keys is None else read_names(keys, known, "resource", "keys")
    times, raw = {}, {}
    for key in names:
        if planner.is_raw(key):
            times[key], raw[key] = 0.0, {key: 1.0}
        elif plan := planner.best({key: 1.0}):
            times[key] = sum(plan.counts.values())
            raw[key] = total([(plan.inputs, 1), (plan.extracted, 1)])
    used = {key for amounts in raw.values() for key in amounts}
    materials = [key for key in known if key in used]
    rows = [[times[key], *(raw[key].get(each, 0.0) for each in materials)] for key in times]
    table = pd.DataFrame(rows, list(times), [BUILDING_TICKS, *materials], dtype=float)
    return table.map(tidy).reindex(pd.Index(names, name="key"))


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
    """Product, material, before and after, starting with the products that were edited.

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
    """What the edited buildings make; then the end products, and all else, made from that."""
    edited: list[str] = []
    onward = nx.DiGraph()
    for rules, other in ((new, old), (old, new)):
        known = other.setup.catalogue.buildings
        for name, blueprint in rules.blueprints.items():
            for recipe in blueprint.recipes:
                onward.add_nodes_from(recipe.outputs)
                onward.add_edges_from(product([*recipe.inputs, *blueprint.upkeep], recipe.outputs))
            if not _runs_as(blueprint.data, known.get(name)):
                edited += rules.unit(name).makes
    layers = list(nx.bfs_layers(onward, list(dict.fromkeys(edited))))
    further = sorted(chain(*layers[1:]), key=lambda key: bool(onward.out_degree(key)))
    return list(dict.fromkeys([*edited, *further]))[:MOST_COSTED]


def _runs_as(building: Building, other: Building | None) -> bool:
    return other is not None and all(
        getattr(building, field) == getattr(other, field)
        for field in ("effects", "cycle_times", "parallel")
    )
