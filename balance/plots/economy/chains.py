"""The production chain: buildings, recipes and resources as a graph, and its picture."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

import networkx as nx
from matplotlib.axes import Axes

from balance.economy.planning.book import origins
from balance.economy.rules import Recipe, Unit
from balance.formatting import counted, listing, number, percent
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading
from balance.plots.drawing.network import WIDE, draw_network, require_radius
from balance.plots.drawing.text import MISSED, SMALL, fitted, told_apart, width_of
from balance.plots.graphs import FLOW, Graph, GraphLink, GraphNode
from balance.plots.pictures import WIDTH
from balance.plots.tidy import Tidy, drawn_from
from balance.result import Result

if TYPE_CHECKING:
    from balance.economy.result import EconomyResult

Id = tuple[str, ...]  # ("key", key), ("building", id) or ("recipe", id, name)

_LONGEST_NAME = 1.8  # inches
_MOST_LAYERS = 20
_MOST_IN_FOCUS = 30
_RATES = f"Means are shown. {MISSED}: time short. Lost: inflow wasted."
_NOTICEABLE = 0.01
# Boxes are as narrow as their longest word allows, since a chain is short of width.
_NARROW, _BROAD = 0.62, 0.95
_BUILDING_FACTS = {"shortage": "penurie_rate", "working": "uptime", "idle (full)": "idle_rate"}
_KEY_FACTS = {"made a tick": "made_per_tick", "used a tick": "used_per_tick", "dry": "dry_rate"}
_POOL_FACTS = {"full": "saturation_rate", "wasted": "waste_rate"}


def _links(data: object) -> Tidy:
    return replace(chain_graph(data).table(), caption="Every link, for one building")


@drawn_from(_links)
def chain(
    data: object,
    focus: str | None = None,
    *,
    radius: int = 1,
    ax: Axes | None = None,
    baseline: object = None,
) -> Axes:
    """Buildings and resources in layers, from maker to user. A result marks the shortages.

    `focus` is a building or a resource: only what lies within `radius` buildings upstream and
    downstream of it is drawn. A colony too large to read gets a focus chosen for it.
    """
    economy = inputs.economy(data)
    require_radius(radius)
    whole, subtitle = chain_graph(data, focus, baseline=baseline), ""
    graph = whole.plain()
    if focus is None and _too_large(graph):
        subtitle = (
            f"{counted(len(graph.nodes), 'node')} are too many to read, so this is one part. "
        )
        steady = whole if baseline is None else chain_graph(baseline).part(whole.nodes)
        graph = replace(whole, focus=steady.likely_focus()).plain()
    if graph.focus is not None:
        graph, left_out = _neighbourhood(graph, radius)
        subtitle += f"{counted(left_out, 'more neighbour')} not drawn." if left_out else ""

    frame = Frame(ax, WIDTH if graph.focus else WIDE)
    names = fitted([node.text for node in graph.nodes.values()], _LONGEST_NAME, SMALL)
    nodes = {
        id: graph.nodes[id]._replace(text=name) for id, name in zip(graph.nodes, names, strict=True)
    }
    title = "The production chain" + (f" around {nodes[graph.focus].text}" if graph.focus else "")
    played = isinstance(data, Result)
    footnote = (
        inputs.footnote(inputs.economy_result(data), _RATES)
        if played
        else f"{economy.name}: from the data alone."
    )
    heading = Heading(title, subtitle, footnote)
    if not nodes:
        return frame.say(heading, "This scenario has no buildings.")
    return draw_network(frame, heading, replace(graph, nodes=nodes), gap=0.17, may_turn=True)


def _joined(graph: Graph) -> nx.DiGraph:
    joined = nx.DiGraph()
    joined.add_nodes_from(graph.nodes)
    joined.add_edges_from(link[:2] for link in graph.links)
    return joined


def _too_large(graph: Graph) -> bool:
    if not graph.is_small:
        return True
    return bool(nx.dag_longest_path_length(nx.condensation(_joined(graph))) >= _MOST_LAYERS)


def _neighbourhood(graph: Graph, radius: int) -> tuple[Graph, int]:
    """The nearest nodes upstream and downstream of the focus, and how many did not fit."""
    joined, steps = _joined(graph), min(2 * radius, len(graph.nodes))
    # A building's recipes are as near as the building itself.
    own: list[Hashable] = [
        link.head for link in graph.links if link.role == "runs" and link.tail == graph.focus
    ]
    kept, near = set(), set()
    for side in (joined.reverse(copy=False), joined):
        layers = islice(nx.bfs_layers(side, [graph.focus, *own]), steps + 1)
        reached = [node for layer in layers for node in layer]
        kept.update(reached[: _MOST_IN_FOCUS // 2 + 1 + len(own)])
        near.update(reached)
    kept.update([link.tail for link in graph.links if link.role == "runs" and link.head in kept])
    return graph.part(kept), len(near - kept)


@dataclass(frozen=True)
class _Troubles:
    """A building's shortage or a pool's waste, how often a building lacked what, and idle time."""

    nodes: Mapping[Id, float] = field(default_factory=dict)
    shortages: Mapping[tuple[str, str], float] = field(default_factory=dict)
    idle: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, result: "EconomyResult | None") -> "_Troubles":
        if result is None:
            return cls()
        wasted = result.resources.loc[result.resources["pool"], "waste_rate"]
        nodes: dict[Id, float] = {("key", id): rate for id, rate in wasted.items()}
        nodes |= {("building", id): rate for id, rate in result.buildings["penurie_rate"].items()}
        shortages = result.shortages[["building", "key", "rate"]].itertuples(index=False)
        noticed = {(id, key): rate for id, key, rate in shortages if rate >= _NOTICEABLE}
        return cls(nodes, noticed, result.buildings["idle_rate"].to_dict())


def chain_graph(data: object, focus: str | None = None, *, baseline: object = None) -> Graph:
    """The scenario's buildings and their resources, from maker to user.

    A building with several recipes has a node for each. `focus` is a building or a resource, by
    id or name; a graph too large to read gets one chosen for it.
    """
    if focus is None and baseline is None:
        return _plain_chain(data)
    return _Chain(data, baseline).graph(focus)


@inputs.shared
def _plain_chain(data: object) -> Graph:
    return _Chain(data, None).graph(None)


class _Chain:
    def __init__(self, data: object, baseline: object) -> None:
        self.rules = rules = inputs.economy(data).rules
        self.result: EconomyResult | None = None
        self.baseline: EconomyResult | None = None
        if isinstance(data, Result):
            self.result, self.baseline = inputs.economy_results(data, baseline)
        self.now, self.before = _Troubles.of(self.result), _Troubles.of(self.baseline)
        self.names = told_apart({id: each.data.name for id, each in rules.blueprints.items()})
        self._recipes = cache(self._recipes_of)

    def graph(self, focus: str | None) -> Graph:
        centre = None if focus is None else self._find(focus)
        standing = {*self.rules.setup.buildings, *(centre[1:] if centre else ())}
        buildings = [id for id in self.rules.blueprints if id in standing]
        links = [link for building in buildings for link in self._links(building)]
        nodes = dict(node for building in buildings for node in self._steps(building))
        ends = (end for link in links for end in link[:2])
        keys = dict.fromkeys(each for each in (*ends, centre) if each and each not in nodes)
        routes = self._routes(buildings)
        nodes |= {id: self._resource(id, routes) for id in keys}  # type: ignore[misc,arg-type]
        return Graph(nodes, links, {"step": "building", "thing": "resource"}, self._facts, centre)

    def _find(self, focus: str) -> Id:
        keys = self.rules.setup.catalogue.keys
        names = {key: key for key in keys}
        names |= {id: each.data.name for id, each in self.rules.blueprints.items()}
        id = inputs.find(focus, names, "building or resource")
        return "building" if id in self.rules.blueprints else "key", id

    def _recipes_of(self, building: str) -> dict[Recipe, list[Unit]]:
        """Those that any of its entries runs, each with the entries that do."""
        units = list(self.rules.units_of(building)) or [self.rules.unit(building)]
        recipes = dict.fromkeys(recipe for unit in units for recipe in unit.recipes)
        return {each: [unit for unit in units if each in unit.recipes] for each in recipes}

    def _step(self, recipe: Recipe) -> Id:
        several = len(self._recipes(recipe.building)) > 1
        return (
            ("recipe", recipe.building, recipe.name) if several else ("building", recipe.building)
        )

    def _links(self, building: str) -> Iterator[GraphLink]:
        blueprint, node = self.rules.blueprints[building], ("building", building)

        def need(key: str, head: Id, role: str, amount: str) -> GraphLink:
            return GraphLink(
                ("key", key), head, role, amount, self.now.shortages.get((building, key), 0)
            )

        for recipe, units in self._recipes(building).items():
            step = self._step(recipe)
            if step != node:
                yield GraphLink(node, step, "runs")
            for key, level in recipe.thresholds.items():
                if level > recipe.inputs.get(key, 0):
                    yield need(key, step, "must be there", number(level))
            for key, amount in recipe.inputs.items():
                yield need(
                    key, step, FLOW, _per_tick(amount * u.cycles_per_tick(recipe) for u in units)
                )
            made = [self.rules.rates(unit, (recipe,)).made for unit in units]
            for key in recipe.outputs:
                rate = _per_tick(each.get(key, 0) for each in made)
                yield GraphLink(step, ("key", key), FLOW, rate + _chances(recipe, key))
        for key, amount in blueprint.upkeep.items():
            yield need(key, node, "upkeep", _per_tick([amount]))
        for key, share in blueprint.boosts.items():
            yield GraphLink(node, ("key", key), "boosts", f"+{percent(share)}")
        for key, amount in blueprint.stores.items():
            # Where it also makes the resource, one arrow is enough.
            made_here = any(key in recipe.outputs for recipe in blueprint.recipes)
            yield GraphLink(node, ("key", key), "stores", number(amount), minor=made_here)
        for key, amount in blueprint.price.items():
            yield GraphLink(("key", key), node, "build cost", number(amount), minor=True)

    def _steps(self, building: str) -> Iterator[tuple[Id, GraphNode]]:
        blueprint, recipes, id = (
            self.rules.blueprints[building],
            self._recipes(building),
            ("building", building),
        )
        details = [f"crew of {blueprint.operators}"] * (blueprint.operators > 1)
        details += [
            f"{'+' if position else 'costs'} {number(amount)} {key}"
            for position, (key, amount) in enumerate(blueprint.price.items())
        ]
        via = [("key", key) for key in blueprint.upkeep]
        for recipe, units in recipes.items():
            needs, cycle = [("key", key) for key in recipe.needs], _cycle(recipe, units)
            if len(recipes) == 1:
                via, details = via + needs, cycle + details
            else:
                name = f"{self.names[building]}: {recipe.name or 'unnamed recipe'}"
                node = GraphNode(name, "step", cycle, via=[*needs, id], width=_width(name))
                yield self._step(recipe), node
        name, short = self.names[building], self.now.nodes.get(id, 0) >= _NOTICEABLE
        note = f"{MISSED} {self._note(id)}" if short else self._note(id)
        if not note and (idle := self.now.idle.get(building, 0)) >= _NOTICEABLE:
            note = f"idle {idle * 100:.0f} %"
        yield (
            id,
            GraphNode(name, "step", details, note, troubled=short, via=via, width=_width(name)),
        )

    def _routes(self, buildings: list[str]) -> dict[str, Recipe | None]:
        """For each resource, the last recipe of the shortest way to it; in a dead loop, any."""
        recipes = [recipe for building in buildings for recipe in self._recipes(building)]
        makers = {key: recipe for recipe in reversed(recipes) for key in recipe.outputs}
        setup = self.rules.setup
        given = [key for key in setup.catalogue.keys if key not in makers or key in setup.supplied]
        found = origins(self.rules, recipes, given)
        return {**makers, **{key: origin.recipe for key, origin in found.items()}}

    def _resource(self, id: Id, routes: Mapping[str, Recipe | None]) -> GraphNode:
        key, decay = id[1], self.rules.setup.decay.get(id[1])
        details = [f"{percent(decay)} spoils a tick"] if decay else []
        via = [self._step(recipe)] if (recipe := routes.get(key)) else []
        return GraphNode(key, "thing", details, self._note(id, " lost"), via=via, width=_width(key))

    def _note(self, id: Id, suffix: str = "") -> str | None:
        if id not in self.now.nodes:
            return None
        rate, was = self.now.nodes[id], self.before.nodes.get(id, 0)  # NaN where there is none
        if self.before.nodes and abs(rate - was) >= _NOTICEABLE:
            return f"{was * 100:.0f}→{rate * 100:.0f} %"
        return f"{rate * 100:.0f} %{suffix}" if rate >= _NOTICEABLE else ""

    def _facts(self, id: Id) -> list[str]:
        kind, name = id[:2]
        if kind == "key":
            pool = name in self.rules.setup.pools
            facts = ["supplied: never runs out"] * (name in self.rules.setup.supplied)
            facts += [f"capacity: {number(self.rules.capacity(name))}"] * pool
            return facts + self._measured(name, _KEY_FACTS | (_POOL_FACTS if pool else {}))
        blueprint, units = self.rules.blueprints[name], self.rules.units_of(name)
        if kind == "recipe":
            way = "beside the others" if blueprint.data.parallel else "if no earlier one can"
            return [f"a recipe, run {way}"]
        copies = sum(unit.entry.count.middle for unit in units)
        facts = [f"copies: {number(copies)}; the amounts below are for one"] * bool(self.result)
        facts += [f"crew: {blueprint.operators}"] * (blueprint.operators == 1)
        return facts + self._measured(name, _BUILDING_FACTS)

    def _measured(self, subject: str, columns: Mapping[str, str]) -> list[str]:
        facts = []
        for title, column in columns.items():
            now, was = (
                _described(each, f"{column}.{subject}") for each in (self.result, self.baseline)
            )
            facts += [f"{title}: {now}" + f", was {was}" * (was not in ("", now))] * bool(now)
        return facts


def _described(result: Result | None, metric: str) -> str:
    known = result is not None and metric in result.estimate.simulation.metrics.positions
    return result.describe(metric) if result and known else ""


def _per_tick(amounts: Iterable[float]) -> str:
    """Entries of one building may differ, as in their speed."""
    return f"{' or '.join(dict.fromkeys(map(number, amounts)))} a tick"


def _chances(recipe: Recipe, key: str) -> str:
    draws = [draw for draw in recipe.draws if draw.key == key and draw.probability < 1]
    told = (f"{number(draw.amount)} in {percent(draw.probability)} of cycles" for draw in draws)
    return f" ({listing(told)})" if draws else ""


def _cycle(recipe: Recipe, units: list[Unit]) -> list[str]:
    ticks = list(dict.fromkeys(number(unit.cycle_ticks(recipe)) for unit in units))
    return [] if ticks == ["1"] else [f"{' or '.join(ticks)} ticks a cycle"]


def _width(name: str) -> float:
    return min(max([_NARROW, *(width_of(word, SMALL) for word in name.split())]), _BROAD)
