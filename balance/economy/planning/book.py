"""What the recipes alone say: raw materials, chains, loops, and what cannot be made.

No count of buildings enters into it, so it is what can be told of a recipe book.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, product
from typing import NamedTuple

import networkx as nx
import pandas as pd

from balance.display import summary_html
from balance.economy.planning.planner import ProductionPlanner
from balance.economy.planning.plans import Request
from balance.economy.rules import Recipe, Rules
from balance.economy.scenario import Scenario
from balance.findings import Finding
from balance.formatting import counted, listing

# With fewer, one of each building is a fair guess at the game, and its shortages are news.
LEAST_RECIPES = 30

RAW, EXTRACTED, INTERMEDIATE, END, UNMADE = (
    "raw material",
    "extracted",
    "intermediate",
    "end product",
    "cannot be made",
)


class Derivation(NamedTuple):
    """The shortest way to a resource: so many recipes in a row, and the last of them."""

    depth: int
    recipe: Recipe | None


def origins(rules: Rules, recipes: Iterable[Recipe], given: Iterable[str]) -> dict[str, Derivation]:
    """All that these recipes can make from what is given, the shallowest first."""
    lacking = {each: set(rules.blueprints[each.building].needs(each)) for each in recipes}
    waiting = defaultdict(list)
    for recipe, needs in lacking.items():
        for key in needs:
            waiting[key].append(recipe)
    found = {key: Derivation(0, None) for key in given}
    for recipe in (recipe for recipe, needs in lacking.items() if not needs):
        found |= {key: Derivation(0, recipe) for key in recipe.outputs if key not in found}
    fresh = deque(found)
    while fresh:
        key = fresh.popleft()
        for recipe in waiting[key]:
            lacking[recipe].remove(key)
            if not lacking[recipe]:
                new = [each for each in recipe.outputs if each not in found]
                found |= dict.fromkeys(new, Derivation(found[key].depth + 1, recipe))
                fresh += new
    return found


@dataclass(frozen=True, repr=False, eq=False)
class RecipeBook:
    """The recipes of every building in the data: `resources` and `loops`."""

    rules: Rules
    scenario: Scenario

    @cached_property
    def stands_alone(self) -> bool:
        """Whether many recipes turn one thing into another, with no [[build]], target or goal."""
        if self.scenario.build is not None or self.scenario.targets or self.rules.is_interactive:
            return False
        recipes = (recipe for unit in self.rules.units for recipe in unit.recipes)
        return sum(bool(recipe.inputs and recipe.outputs) for recipe in recipes) >= LEAST_RECIPES

    @cached_property
    def resources(self) -> pd.DataFrame:
        """By resource: `role, depth, made_by, used_by, raw_materials, waits_for`.

        `depth` and `raw_materials` are those of its shortest chain. `waits_for` holds the root
        causes of what cannot be made.
        """
        keys = [key for key in self.rules.setup.catalogue.keys if self._is_in_a_recipe(key)]
        found = self._origins
        columns = {
            "role": list(map(self._role, keys)),
            "depth": pd.array(
                [found[key].depth if key in found else None for key in keys], "Int64"
            ),
            "made_by": [len(self._makers[key]) for key in keys],
            "used_by": [len(self._users[key]) for key in keys],
            "raw_materials": [sorted(self._raw_materials.get(key, ())) for key in keys],
            "waits_for": [self._root_causes.get(key, []) for key in keys],
        }
        return pd.DataFrame(columns, pd.Index(keys, name="key"))

    @cached_property
    def loops(self) -> pd.DataFrame:
        """The shortest loop through each resource that has one: `resources, recipes, starts`.

        Each recipe turns a resource into the next. A loop `starts` if raw materials set it going.
        """
        flows = self._flows()
        rows = [
            (
                keys,
                [flows.edges[pair]["recipe"] for pair in pairwise([*keys, keys[0]])],
                all(key in self._origins for key in keys),
            )
            for keys in _shortest_loops(flows)
        ]
        return pd.DataFrame(rows, columns=["resources", "recipes", "starts"])

    def with_role(self, *roles: str) -> list[str]:
        return list(self.resources.index[self.resources["role"].isin(roles)])

    @property
    def flagship(self) -> str | None:
        """A product to take as an example: the one made from the most raw materials."""
        made = [key for key, origin in self._origins.items() if origin.recipe]
        return max(made[::-1], key=lambda key: len(self._raw_materials[key]), default=None)

    @property
    def headline(self) -> str:
        """What the recipes come to, in a sentence."""
        raw, made = len(self.with_role(RAW, EXTRACTED)), len(self.with_role(INTERMEDIATE, END))
        deepest = max((origin.depth for origin in self._origins.values()), default=0)
        unmade = len(self.with_role(UNMADE))
        return (
            f"{counted(len(self._recipes), 'recipe')} make {counted(made, 'resource')} from "
            f"{counted(raw, 'raw material')}, in chains of up to {counted(deepest, 'step')}"
            + f"; {counted(unmade, 'other')} cannot be made" * bool(unmade)
            + "."
        )

    @property
    def verdict(self) -> str:
        """It stands in the place of a verdict of play."""
        return f"A recipe book, not a colony: {self.headline}"

    def note(self) -> Finding:
        """Why no shortage is told, and what to do instead."""
        return Finding(
            "info",
            "recipe-book",
            self.rules.setup.catalogue.name,
            "This is a recipe book, not a colony.",
            reason=f"{self.headline} No [[build]] says how many of each building stand, and the "
            "shortages of one of each would mean nothing.",
            fix="Size a factory with `ratios` or `sized_for`, or with `balance report SOURCE "
            "--want RESOURCE=RATE`; or list a colony under [[build]].",
        )

    def findings(self) -> Iterator[Finding]:
        """The note, and each root cause of what cannot be made."""
        yield self.note()
        for keys in self._roots:
            names = listing(keys)
            others = [key for key, roots in self._root_causes.items() if keys[0] in roots]
            others = [key for key in others if key not in keys]
            looped = bool(self._makers[keys[0]])
            reason = (
                "Every recipe that would make it needs the output of the same loop."
                if looped
                else "No recipe makes it, and it is not under `supplied`."
            )
            yield Finding(
                "warning",
                "cannot-be-made",
                listing(keys, 3),
                f"{names} cannot be made from raw materials.",
                reason=reason + f" {listing(others)} cannot be made either." * bool(others),
                fix="If it is a raw material, list it with the others under `supplied`. If not, "
                + "put a first stock in [start], or " * looped
                + "add a recipe for it.",
            )

    def __repr__(self) -> str:
        return f"<RecipeBook: {self.headline}>"

    def _repr_html_(self) -> str:
        tables = {"Resources": self.resources, "Loops": self.loops}
        return summary_html("The recipes alone", self.headline, tables=tables)

    @cached_property
    def _recipes(self) -> list[Recipe]:
        return [recipe for each in self.rules.blueprints.values() for recipe in each.recipes]

    def _needs(self, recipe: Recipe) -> Mapping[str, float]:
        return self.rules.blueprints[recipe.building].needs(recipe)

    @cached_property
    def _makers(self) -> Mapping[str, list[Recipe]]:
        return _by_key((key, each) for each in self._recipes for key in each.outputs)

    @cached_property
    def _users(self) -> Mapping[str, list[Recipe]]:
        return _by_key((key, each) for each in self._recipes for key in self._needs(each))

    def _is_in_a_recipe(self, key: str) -> bool:
        return bool(self._makers[key] or self._users[key])

    @cached_property
    def _origins(self) -> dict[str, Derivation]:
        """Unless the scenario lists what is supplied, raw materials are those of a plan."""
        setup = self.rules.setup
        given = {key for key in setup.catalogue.keys if self.rules.start(key)} | setup.supplied
        if self.scenario.supplied is None:
            planner = ProductionPlanner(self.rules, Request(free=setup.supplied))
            given.update(filter(planner.is_raw, setup.catalogue.keys))
        return origins(self.rules, self._recipes, filter(given.__contains__, setup.catalogue.keys))

    @cached_property
    def _raw_materials(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for key, (depth, recipe) in self._origins.items():
            needs = self._needs(recipe) if recipe and depth else ()
            found[key] = set().union(*(found[need] or {need} for need in needs))
        return found

    def _role(self, key: str) -> str:
        if key not in self._origins:
            return UNMADE
        depth, recipe = self._origins[key]
        if not depth:
            return EXTRACTED if recipe else RAW
        return INTERMEDIATE if self._users[key] else END

    def _flows(self) -> nx.DiGraph:
        """From each resource to those that it helps to make, with the first `recipe` that does."""
        flows = nx.DiGraph()
        for recipe in self._recipes:
            pairs = product(self._needs(recipe), recipe.outputs)
            flows.add_edges_from(
                [each for each in pairs if not flows.has_edge(*each)], recipe=recipe.label
            )
        return flows

    @cached_property
    def _stuck(self) -> nx.DiGraph:
        flows = self._flows()
        return flows.subgraph(flows.nodes - self._origins.keys()).copy()

    @cached_property
    def _roots(self) -> list[list[str]]:
        """The loops and lone resources that cannot be made, and that wait for nothing else."""
        parts = nx.condensation(self._stuck)
        first = (parts.nodes[part]["members"] for part in parts if not parts.in_degree(part))
        return sorted(map(sorted, first))

    @cached_property
    def _root_causes(self) -> dict[str, list[str]]:
        causes: dict[str, list[str]] = defaultdict(list)
        for keys in self._roots:
            for key in sorted({keys[0], *nx.descendants(self._stuck, keys[0])}):
                causes[key] += keys
        return dict(causes)


def _by_key(pairs: Iterable[tuple[str, Recipe]]) -> Mapping[str, list[Recipe]]:
    found = defaultdict(list)
    for key, recipe in pairs:
        found[key].append(recipe)
    return found


def _shortest_loops(flows: nx.DiGraph) -> list[list[str]]:
    """Each once, the shortest first. A book may have millions of longer ones."""
    tangle = {key: part for part in nx.strongly_connected_components(flows) for key in part}
    loops: dict[frozenset[str], list[str]] = {}
    for key in flows:
        if ends := tangle[key].intersection(flows.pred[key]):
            reached = chain([key], (head for _, head in nx.bfs_edges(flows, key)))
            loop = nx.shortest_path(flows, key, next(filter(ends.__contains__, reached)))
            loops.setdefault(frozenset(loop), loop)
    return sorted(loops.values(), key=len)
