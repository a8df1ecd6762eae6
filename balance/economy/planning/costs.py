"""What a unit of each key takes, and the recipes that are never the best way to make anything."""

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from balance.economy.planning.planner import ProductionPlanner
from balance.economy.planning.plans import total
from balance.economy.planning.program import Program
from balance.economy.planning.ratios import tidy
from balance.economy.planning.requests import Request, read_names
from balance.economy.planning.ways import Way, Ways
from balance.economy.rules import Rules
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.units import highest

BUILDING_TICKS = "building_ticks"
# A gain below this share is the rounding of the data.
_NEGLIGIBLE = 1e-4
# Ways judged x ways in the data: a second or two. A larger book is judged from its top.
_MOST_PAIRS = 150_000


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


class Outdone(NamedTuple):
    """A way, the ways that make all that it makes for less, and the share that they save."""

    way: Way
    by: list[Way]
    savings: Mapping[str, float]  # by key, or `BUILDING_TICKS`


def outdone(rules: Rules) -> Iterator[Outdone]:
    """The ways whose output others make with no more of any material or of building time.

    That holds whatever each material is worth. Levels of an upgrade chain are no free choice,
    and a building that stores or boosts has other uses, so neither is judged.
    """
    ways = Ways.in_data(rules)
    only_makers = _only_makers(ways, rules.setup.supplied)
    targets = {each.data.upgrade_target for each in rules.blueprints.values()}

    def is_judged(way: Way) -> bool:
        blueprint = way.unit.blueprint
        has_uses = blueprint.stores or blueprint.boosts or blueprint.data.upgrade_target
        contested = way.gives and all(len(ways.makers[key]) > 1 for key in way.gives)
        return bool(contested and not has_uses and way.building not in targets)

    for way in islice(filter(is_judged, ways.all), _MOST_PAIRS // max(len(ways.all), 1)):
        materials, time, suppliers = _traced(way, only_makers)
        if not materials.keys().isdisjoint(way.gives):
            continue  # It unpacks what another has packed.
        rivals = Ways(
            each
            for each in ways.leading_to(way.gives, materials).all
            if each in suppliers or (each.building not in targets and _can_stand_in(each, way))
        )
        if rivals.from_scratch(materials).issuperset(way.gives):
            yield from _cheaper(way, rivals.all, {**materials, BUILDING_TICKS: time})


def _only_makers(ways: Ways, supplied: Container[str]) -> dict[str, Way]:
    """For each key that comes from one plain recipe, outside any loop: that recipe."""
    looped = {
        key
        for loop in nx.strongly_connected_components(ways.graph)
        if len(loop) > 1
        for key in loop
    }
    return {
        key: maker
        for key, (maker, *others) in ways.makers.items()
        if not (
            others or maker.extracts or len(maker.gives) > 1 or key in looped or key in supplied
        )
    }


def _traced(way: Way, only_makers: Mapping[str, Way]) -> tuple[dict[str, float], float, set[Way]]:
    """What a tick of it takes, traced back as far as there is only one way to make a thing."""
    materials, time, passed = dict(way.takes), 1.0, set[Way]()
    while makers := {key: only_makers[key] for key in materials if key in only_makers}:
        counts = {maker: materials.pop(key) / maker.gives[key] for key, maker in makers.items()}
        materials = total([(materials, 1), *((maker.takes, n) for maker, n in counts.items())])
        time += sum(counts.values())
        passed.update(counts)
    return materials, time, passed


def _can_stand_in(rival: Way, way: Way) -> bool:
    """Whether it is no harder to build, to staff or to unlock, and brings in no other material."""
    if rival is way or (rival.extracts and not rival.gives.keys() <= way.gives.keys()):
        return False

    def demands(each: Way) -> dict[object, float]:
        blueprint = each.unit.blueprint
        thresholds = highest(recipe.thresholds for recipe in each.mode)
        return {
            **{("price", key): amount for key, amount in blueprint.price.items()},
            **{("threshold", key): amount for key, amount in thresholds.items()},
            **dict.fromkeys(blueprint.data.requires, 1),
            ("operators",): blueprint.operators,
            ("build ticks",): blueprint.build_ticks,
        }

    own = demands(way)
    is_capped = rival.unit.blueprint.data.limit is not None
    return not is_capped and all(most <= own.get(name, 0) for name, most in demands(rival).items())


def _cheaper(way: Way, rivals: list[Way], budget: Amounts) -> Iterator[Outdone]:
    columns = [{**rival.rates.net, BUILDING_TICKS: -1.0} for rival in rivals]
    shares = np.array(
        [[-column.get(key, 0) / most for key, most in budget.items()] for column in columns]
    )
    program = Program(columns, total([(way.gives, 1), (budget, -1)]))
    found = program.cheapest([np.maximum(shares, 0).sum(axis=1)], np.ones(len(rivals), dtype=bool))
    if found is not None:
        saved = dict(zip(budget, np.minimum(1 - found @ shares, 1), strict=True))
        if savings := {key: share for key, share in saved.items() if share > _NEGLIGIBLE}:
            yield Outdone(
                way, [rival for rival, n in zip(rivals, found, strict=True) if n], savings
            )
