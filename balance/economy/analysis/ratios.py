"""How many of each building a steady output takes, by linear programming."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linprog

from balance import limits
from balance.economy.analysis.matrix import net_matrix
from balance.economy.analysis.plan import Plan, in_words, net_amounts
from balance.economy.setup import Setup
from balance.economy.spec import Building
from balance.errors import DataError, Faults, suggest
from balance.formatting import listing

Floats = NDArray[np.float64]

_NOISE = 1e-9


def ratios(
    setup: Setup,
    wanted: Mapping[str, float],
    using: Iterable[str] | None = None,
    supplied: Iterable[str] = (),
) -> pd.DataFrame:
    """By building: the `count` that nets `wanted` per tick, and that count rounded up, `whole`.

    Of all the ways, it is the one with the least surplus, and then the fewest buildings, each at
    efficiency 1. Raw materials are free: `supplied`, what the scenario supplies, and what no
    building makes. With `using` and no `supplied`, so is whatever those buildings do not make.
    `attrs["inputs"]` and `attrs["surplus"]` hold the raw materials and the leftovers per tick.
    """
    plan = Plan(setup)
    chosen, given = None if using is None else _names(using), _names(supplied)
    _check(plan, wanted, chosen or [], given)
    wanted = {key: float(amount) for key, amount in wanted.items()}
    free = (set(given) | setup.supplied) - set(wanted)
    names = _useful(plan, wanted, free) if chosen is None else chosen
    buildings = [plan.types[name] for name in names]

    made = _made_by(buildings if chosen is not None and not given else plan.types.values())
    touched = dict.fromkeys([*wanted, *(key for each in buildings for key in net_amounts(each))])
    keys = [key for key in touched if key in wanted or (key in made and key not in free)]
    scale = max(wanted.values(), default=0.0)
    if not scale:
        return _table(plan, {}, wanted)
    matrix = net_matrix(buildings, keys)
    demand = np.array([wanted.get(key, 0.0) / scale for key in keys])
    counts = _least_surplus_then_fewest(matrix, demand)
    if counts is None:
        raise _impossible(plan, buildings, keys, matrix, demand, wanted)
    needed = counts > _NOISE * counts.max()
    found = {name: counts[at] * scale for at, name in enumerate(names) if needed[at]}
    return _table(plan, found, wanted)


def whole_count(count: float) -> int:
    """Rounded up, forgiving the error of amounts that were written to six decimals."""
    return max(1, math.ceil(count - min(max(count, 1.0) * 1e-6, 1e-3)))


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _check(plan: Plan, wanted: object, using: Sequence[str], supplied: Sequence[str]) -> None:
    if not isinstance(wanted, Mapping | pd.Series):
        raise DataError("ratios takes the net amounts wanted per tick", fix='Write {"key": 10}.')
    keys = plan.setup.catalogue.keys
    with Faults() as faults:
        for key in (*wanted.keys(), *supplied):
            if key not in keys:
                faults.add(f"the data has no key {key!r}", fix=suggest(key, keys))
        for name in using:
            if name not in plan.types:
                faults.add(f"the data has no building {name!r}", fix=suggest(name, plan.types))
        for key, amount in wanted.items():
            if not isinstance(amount, Real) or not 0 <= float(amount) <= limits.AMOUNT:
                cause = f"should be a number from 0 to {limits.AMOUNT:,}, not {amount!r}"
                faults.add(cause, place=str(key))


def _made_by(buildings: Iterable[Building]) -> set[str]:
    return {key for each in buildings for key, amount in each.amounts("add").items() if amount}


def _useful(plan: Plan, wanted: Iterable[str], free: set[str]) -> list[str]:
    """The buildings that lead to a wanted key, or that use up a by-product and make nothing.

    Any other would only turn a surplus into a smaller number of something unwanted.
    """
    useful: set[str] = set()
    seen = set(free)
    waiting = [name for key in wanted for name in plan.in_data("add", key)]
    while waiting:
        if (name := waiting.pop()) in useful:
            continue
        useful.add(name)
        building = plan.types[name]
        for key in building.amounts("sup").keys() - seen:
            seen.add(key)
            waiting += plan.in_data("add", key)
        if len(building.amounts("add")) > 1:
            users = (user for key in building.amounts("add") for user in plan.in_data("sup", key))
            waiting += [user for user in users if not plan.types[user].amounts("add")]
    return [name for name in plan.types if name in useful]


def _least_surplus_then_fewest(matrix: sparse.csr_array, demand: Floats) -> Floats | None:
    keys, buildings = matrix.shape
    balance = sparse.hstack([matrix, -sparse.eye_array(keys)])
    is_surplus = np.arange(buildings + keys) >= buildings
    leanest = linprog(is_surplus.astype(float), A_eq=balance, b_eq=demand)
    if not leanest.success:
        return None
    # Whatever has a reduced cost would add surplus. Barring it needs no tolerance on the total.
    bounds = [(0, 0 if cost > _NOISE else None) for cost in leanest.lower.marginals]
    fewest = linprog((~is_surplus).astype(float), A_eq=balance, b_eq=demand, bounds=bounds)
    return (fewest if fewest.success else leanest).x[:buildings]


def _impossible(
    plan: Plan,
    buildings: Sequence[Building],
    keys: Sequence[str],
    matrix: sparse.csr_array,
    demand: Floats,
    wanted: Mapping[str, float],
) -> DataError:
    """Names the keys that would have to come from outside: unmade ones, else those of a loop."""
    made = _made_by(buildings)
    unmade = {key for key in keys if key not in made}
    lacking = (
        _imports(keys, matrix, demand, unmade)
        or _imports(keys, matrix, demand, unmade | (set(keys) - set(wanted)))
        or _imports(keys, matrix, demand, set(keys))
        or list(wanted)
    )
    start = f"no mix of buildings nets {in_words(wanted)} per tick"
    if missing := [key for key in lacking if key in unmade]:
        makers = dict.fromkeys(name for key in missing for name in plan.in_data("add", key))
        if not makers:
            cause = f"{start}: no building makes {listing(missing)}"
            return DataError(cause, fix="Ask for a key that some building adds.")
        cause = f"{start}: none of the buildings in `using` makes {listing(missing)}"
        return DataError(cause, fix=f"Add {listing(makers)} to `using`, or supply what is lacking.")
    cause = f"{start}: making {listing(lacking)} uses up at least as much as it gives"
    return DataError(cause, fix="Raise an output of that loop, or list an input in `supplied`.")


def _imports(
    keys: Sequence[str], matrix: sparse.csr_array, demand: Floats, allowed: set[str]
) -> list[str]:
    buildings = matrix.shape[1]
    least = linprog(
        [0] * buildings + [1] * len(keys),
        A_ub=-sparse.hstack([matrix, sparse.eye_array(len(keys))]),
        b_ub=-demand,
        bounds=[(0, None)] * buildings + [(0, None if key in allowed else 0) for key in keys],
    )
    if not least.success:
        return []
    return [key for key, amount in zip(keys, least.x[buildings:], strict=True) if amount > _NOISE]


def _table(plan: Plan, counts: Mapping[str, float], wanted: Mapping[str, float]) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "count": np.array([float(f"{count:.12g}") for count in counts.values()]),
            "whole": np.array([whole_count(count) for count in counts.values()], dtype=np.int64),
            "name": [plan.types[name].name for name in counts],
        },
        index=pd.Index(list(counts), name="building"),
    )
    left = {key: -amount for key, amount in wanted.items()}
    for name, count in counts.items():
        for key, amount in net_amounts(plan.types[name]).items():
            left[key] = left.get(key, 0.0) + float(count) * amount
    left = {key: round(amount, 6) for key, amount in left.items()}
    table.attrs["inputs"] = {key: -amount for key, amount in left.items() if amount < 0}
    table.attrs["surplus"] = {key: amount for key, amount in left.items() if amount > 0}
    return table
