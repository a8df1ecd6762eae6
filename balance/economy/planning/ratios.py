"""Plans as tables: the buildings for a wanted output, and the most that limited inputs yield."""

import math

import pandas as pd

from balance.economy.planning.planner import ProductionPlanner
from balance.economy.planning.plans import ProductionPlan, Request, Site, read_names, read_wanted
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.errors import DataError
from balance.formatting import listing, rounded

_COLUMNS = {"count": float, "whole": int, "name": str, "recipe": str, "operators": int}


def ratios(rules: Rules, wanted: Amounts, request: Request) -> pd.DataFrame:
    """The plan that nets `wanted` per tick with the least raw input, then the fewest buildings."""
    wanted = read_wanted(rules, wanted)
    return plan_table(
        ProductionPlanner(rules, request).plan(wanted) if wanted else ProductionPlan({}, {}, Site())
    )


def most(rules: Rules, key: str, request: Request) -> pd.DataFrame:
    """The plan that nets the most of a key within the request's limits."""
    read_names([key], rules.setup.catalogue.keys, "resource", "key")
    if not request.limits:
        raise DataError("most needs a limit", fix='Give the most per tick, as {"ore": 30}.')
    planner, one = ProductionPlanner(rules, request), {key: 1.0}
    if (plan := planner.best(one, most=True)) is None:
        # This raises if the key cannot be made at all. Otherwise a limit of 0 allows none.
        ProductionPlanner(rules, request.unlimited()).plan(one)
        return plan_table(ProductionPlan({key: 0.0}, {}, Site()))
    if math.isinf(plan.wanted[key]):
        raw = listing(each for each in (*plan.inputs, *plan.extracted) if each != key) or "nothing"
        makers = listing(way.label for way in plan.counts)
        raise DataError(
            f"the limits put no bound on {key}: it is made from {raw} by {makers}",
            fix="Limit one of those resources too, or name a building in `without`.",
        )
    return plan_table(planner.plan(one, most=True))


def plan_table(plan: ProductionPlan) -> pd.DataFrame:
    """A row for each building and recipe: `count, whole, name, recipe, operators`.

    `attrs` has the amounts per tick: `output`, `inputs` from outside, `extracted` and `surplus`.
    `attrs["speeds"]` has those other than 1 that it took from the scenario.
    `attrs["flows"]` has a record of `building, recipe, key, direction, rate` for each flow.
    """
    rows = [
        (
            tidy(plan.counts.get(way, whole)),
            whole,
            way.unit.blueprint.data.name,
            way.recipe,
            whole * way.unit.blueprint.operators,
        )
        for way, whole in plan.wholes.items()
    ]
    index = pd.Index([way.building for way in plan.wholes], name="building")
    table = pd.DataFrame(rows, index, list(_COLUMNS)).astype(_COLUMNS)
    amounts = {
        "output": plan.wanted,
        "inputs": plan.inputs,
        "extracted": plan.extracted,
        "surplus": plan.surplus,
    }
    for name, by_key in amounts.items():
        table.attrs[name] = {key: tidy(amount) for key, amount in by_key.items()}
    table.attrs["speeds"] = {way.label: way.speed for way in plan.wholes if way.speed != 1}
    table.attrs["flows"] = [
        {"building": way.building, "recipe": way.recipe, "key": key}
        | {"direction": direction, "rate": tidy(rate)}
        for way, (made, used) in plan.flows.items()
        for direction, rates in (("in", used), ("out", made))
        for key, rate in rates.items()
    ]
    return table


def tidy(amount: float) -> float:
    """Without the last digits, which are the solver's."""
    return rounded(amount, 11)
