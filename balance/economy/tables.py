"""An economy's data as DataFrames, as a graph, and as flat facts."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import networkx as nx
import pandas as pd

from balance.economy.rules import ROLES, Rules, Unit
from balance.economy.rules.units import highest
from balance.economy.scenario import Scenario
from balance.economy.setup import Setup
from balance.economy.spec import MEANINGS, RECIPE_OPERATIONS, Building, Catalogue, Effect
from balance.formatting import spelt_out

_TRAITS = (
    *("name", "category", "build_time", "upgrade_target"),
    *("requires_operator", "operators", "parallel"),
    *("cost_growth", "requires", "limit"),
)
_FACTS = ("name", "category", "upgrade_target", "parallel", "requires")
_BUILD_PARAMETERS = ("count", "at", "upgrade_at", "efficiency", "speed")


def buildings_table(catalogue: Catalogue) -> pd.DataFrame:
    columns = [*_TRAITS, "description", "file"]
    rows = [
        {**building.extra, **{column: getattr(building, column) for column in columns}}
        for building in catalogue.buildings.values()
    ]
    extra = dict.fromkeys(name for row in rows for name in row if name not in columns)
    index = pd.Index(list(catalogue.buildings), name="building")
    return pd.DataFrame(rows, index, [*columns, *extra])


def effects_table(catalogue: Catalogue) -> pd.DataFrame:
    """`cycle_time` is NaN for a cycle of one tick, and for what belongs to no recipe."""
    rows = [
        (
            *(building.id, effect.operation, effect.key, effect.amount, effect.label),
            *(effect.recipe, _cycle_time(building, effect), effect.probability),
        )
        for building in catalogue.buildings.values()
        for effect in building.effects
    ]
    columns = ["building", "operation", "key", "amount", "label"]
    table = pd.DataFrame(rows, columns=[*columns, "recipe", "cycle_time", "probability"])
    return table.astype(dict.fromkeys(("amount", "cycle_time", "probability"), float))


def _cycle_time(building: Building, effect: Effect) -> float | None:
    in_recipe = effect.operation in RECIPE_OPERATIONS
    return building.cycle_times.get(effect.recipe) if in_recipe else None


def resources_table(setup: Setup) -> pd.DataFrame:
    keys = setup.catalogue.keys
    columns = {
        "pool": [key in setup.pools for key in keys],
        "supplied": [key in setup.supplied for key in keys],
    }
    return pd.DataFrame(columns, pd.Index(keys, name="key"), dtype=bool)


def facts(setup: Setup, scenario: Scenario) -> Iterator[tuple[str, object]]:
    """All that shapes a run and is not a parameter, or not told in full by one."""
    for building in setup.catalogue.buildings.values():
        for trait in _FACTS:
            yield f"{building.id}.{trait}", getattr(building, trait)
        if len(building.recipes) > 1:
            yield f"{building.id}.recipe order", building.recipes
        # A parameter tells of the first chance output of a key, and of the sum of the amounts.
        draws = Counter(
            (each.recipe, each.key) for each in building.effects if each.probability < 1
        )
        if any(count > 1 for count in draws.values()):
            chances = (each.probability for each in building.effects if each.probability < 1)
            yield f"{building.id}.probabilities", tuple(chances)
    yield "ticks", setup.ticks
    yield "order", setup.order
    yield "time_per_tick", setup.time_per_tick
    yield "idle_when_full", scenario.idle_when_full
    yield "supplied", ", ".join(sorted(setup.supplied))
    yield "pools", ", ".join(sorted(setup.pools))
    yield "listed order", tuple(entry.label for entry in setup.entries if entry.count.max)

    written = scenario.as_written()
    tables = {table: written.get(table, {}) for table in ("start", "capacity", "chance")}
    for table, settings in {**tables, "colony": {"residents": written.get("residents")}}.items():
        for name, value in settings.items():
            if isinstance(value, dict):
                yield f"{table}.{name} range", spelt_out(value)
    for entry, build in zip(setup.entries, written.get("build", ()), strict=False):
        for name, value in build.items():
            if name not in ("id", *_BUILD_PARAMETERS):
                yield f"{entry.label}.{name}", spelt_out(value)
            elif "min" in str(value) and name != "id":
                yield f"{entry.label}.{name} range", spelt_out(value)
    for position, event in enumerate(written.get("event", ()), 1):
        yield f"event {position}", spelt_out(_without_numbers(event))
    for goal in written.get("goal", ()):
        yield f"goal {goal.pop('id')}", spelt_out(_without_numbers(goal))
    if len(setup.goals) > 1:
        yield "goal order", tuple(setup.goals)
    for name, value in written.get("player", {}).items():
        if not isinstance(value, int):
            yield f"player.{name}" + " range" * isinstance(value, dict), spelt_out(value)


def _without_numbers(written: Any) -> Any:
    """The numbers of an event or a goal are parameters. The ends of a range are not."""
    if isinstance(written, dict) and written.keys() != {"min", "max"}:
        return {name: _without_numbers(inner) for name, inner in written.items()}
    return "…" if type(written) in (int, float) else written


def economy_graph(rules: Rules) -> nx.DiGraph:
    """A bipartite graph of `("building", id)` and `("key", id)` nodes.

    An edge has one attribute for each operation between its ends, holding the amount over all
    recipes. `add`, `keep` and `boost` run from the building to the key, and the others the other
    way. Where a tick moves another amount than `add` or `sup`, `made_per_tick` or `used_per_tick`
    is the mean rate at speed 1, in the recipe where it is highest. An upgrade or a prerequisite
    would join two buildings, so they are the node attributes `upgrade_target` and `requires`.
    """
    setup = rules.setup
    graph = nx.DiGraph(name=setup.catalogue.name)
    counts = dict.fromkeys(setup.catalogue.buildings, 0.0)
    for entry in setup.entries:
        counts[entry.levels[0]] += entry.count.middle
    for building in setup.catalogue.buildings.values():
        graph.add_node(
            ("building", building.id),
            kind="building",
            bipartite=0,
            name=building.name,
            category=building.category,
            count=counts[building.id],
            build_time=float(building.build_time),
            requires_operator=building.requires_operator,
            operators=building.operators,
            parallel=building.parallel,
            recipes=", ".join(filter(None, building.recipes)),
            upgrade_target=building.upgrade_target or "",
            requires=", ".join(building.requires),
            cost_growth=float(building.cost_growth),
            for_sale=building.id in setup.for_sale,
            **({} if building.limit is None else {"limit": building.limit}),
        )
    for key in setup.catalogue.keys:
        graph.add_node(
            ("key", key),
            kind="key",
            bipartite=1,
            name=key,
            pool=key in setup.pools,
            supplied=key in setup.supplied,
        )
    for name in setup.catalogue.buildings:
        _add_edges(graph, rules.unit(name))
    return graph


def _add_edges(graph: nx.DiGraph, unit: Unit) -> None:
    building, data = ("building", unit.id), unit.blueprint.data
    for operation, meaning in MEANINGS.items():
        for key, amount in data.amounts(operation).items():
            ends = building, ("key", key)
            graph.add_edge(*(ends if meaning.gives else ends[::-1]), **{operation: amount})
    rates = [unit.rates(mode) for mode in unit.modes]
    for key, rate in highest(each.made for each in rates).items():
        if rate != data.amounts(ROLES["outputs"]).get(key):
            graph.add_edge(building, ("key", key), made_per_tick=rate)
    for key, rate in highest(each.used for each in rates).items():
        if rate != data.amounts(ROLES["inputs"]).get(key):
            graph.add_edge(("key", key), building, used_per_tick=rate)
