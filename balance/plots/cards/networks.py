"""Reactions as graphs: the whole network, a neighbourhood, and a route."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from balance.cards.analysis.reachability import Reachability
from balance.cards.analysis.reachability.closure import spread
from balance.cards.names import card_name, find_matters
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import by_product, by_reactant
from balance.cards.rules.supply import Supply
from balance.cards.spec import CardSet
from balance.formatting import counted
from balance.plots import inputs
from balance.plots.drawing.frame import Frame, Heading
from balance.plots.drawing.network import WIDE, draw_network, require_radius
from balance.plots.drawing.rows import row_limit
from balance.plots.drawing.text import MISSED, told_apart
from balance.plots.graphs import Graph, GraphLink, GraphNode, Kind
from balance.plots.pictures import WIDTH
from balance.plots.tidy import Tidy, drawn_from
from balance.result import Result

Id = tuple[str, str]  # "matter", "reaction" or "cards", and an id; cards have their matter's
# With its side of the focus: -1 upstream, 0, 1 downstream. What lies on both sides is drawn
# twice, so that every arrow points to the right.
Placed = tuple[int, str, str]

_KINDS: dict[Kind, str] = {"source": "cards", "thing": "matter", "step": "reaction"}
_USUAL_REACTIONS = 40
_PLAYED = {
    "matter": {"built a match": "built", "damage a match": "damage"},
    "reaction": {"share of matches": "fire_rate", "times a match": "fired"},
}


def reachability_of(data: object) -> Reachability:
    """A reachability, given as itself, by a game or by a result."""
    return data if isinstance(data, Reachability) else inputs.card_game(data).reachability()


def hand_text(cards: CardSet, spent: Iterable[str]) -> str:
    """'C + 4 H'."""
    counts = Counter(card_name(cards, card) for card in spent)
    return " + ".join(f"{count} {card}" if count > 1 else card for card, count in counts.items())


def reaction_network(data: object, focus: str | None = None) -> Graph:
    """Every matter and reaction, those that can fire first."""
    web = _web(data)
    matters = [("matter", id) for id in web.matters]
    built = [("cards", id) for _, id in matters if web.is_built(id)]
    reactions = [("reaction", id) for id in web.in_order(web.reactions)]
    links = [GraphLink(cards, ("matter", cards[1])) for cards in built]
    for step in reactions:
        for side in (-1, 1):
            for matter, count in web.side(step[1], side).items():
                ends = _directed(step, ("matter", matter), side)
                links.append(GraphLink(*ends, amount=f"× {count}" * (count > 1)))
    nodes = {id: web.node(id)._replace(via=web.via(id)) for id in (*built, *matters, *reactions)}
    return Graph(nodes, links, _KINDS, web.facts, None if focus is None else web.find(focus))


def played_facts(result: Result, id: Id) -> list[str]:
    """What the matches add to the facts of a node."""
    columns = _PLAYED.get(id[0], {}).items()
    return [f"{title}: {result.describe(f'{column}.{id[1]}')}" for title, column in columns]


class _Web:
    """A reachability, looked up by id."""

    def __init__(self, data: object) -> None:
        self.reach = reach = reachability_of(data)
        self.cards = reach.card_set
        self.matters = {row.Index: row for row in reach.matters.itertuples()}
        self.reactions = {row.Index: row for row in reach.reactions.itertuples()}
        self.names = told_apart(reach.matters["name"].to_dict())
        reactions = self.cards.reactions.values()
        self._beside = {-1: by_product(reactions), 1: by_reactant(reactions)}

    def find(self, focus: str | None) -> Id | None:
        """A matter or a reaction, by id or name; by default, the matter in most reactions."""
        if focus is None:
            uses = {id: len({*self.beside(id, -1), *self.beside(id, 1)}) for id in self.matters}
            return ("matter", max(uses, key=uses.__getitem__)) if any(uses.values()) else None
        matters, reactions = self.reach.matters["name"], self.reach.reactions["name"]
        if focus not in (*matters.index, *matters) and focus in (*reactions.index, *reactions):
            return "reaction", inputs.find(focus, reactions, "reaction")
        return "matter", inputs.find(focus, matters, "matter")

    def in_order(self, reactions: Iterable[str]) -> list[str]:
        """Those that can fire, the shallowest first; then the shadowed; then the blocked."""

        def rank(id: str) -> tuple[bool, bool, int]:
            row = self.reactions[id]
            return not row.reachable, bool(row.shadowed_by), row.depth if row.reachable else 0

        return sorted(reactions, key=rank)

    def beside(self, matter: str, side: int) -> list[str]:
        """The reactions that yield it (-1), or that use it (1)."""
        return [reaction.id for reaction in self._beside[side].get(matter, ())]

    def side(self, id: str, side: int) -> dict[str, int]:
        """A reaction's reactants (-1) or products (1), where the data defines them."""
        reaction = self.cards.reactions[id]
        matters = reaction.products if side > 0 else reaction.reactants
        return {matter: matters.count(matter) for matter in matters if matter in self.matters}

    def is_built(self, matter: str) -> bool:
        return bool(self.cards.cards and self.cards.matters[matter].composition)

    @cached_property
    def _start(self) -> frozenset[str]:
        return frozenset(self.reach.start)

    def node(self, id: Id) -> GraphNode:
        kind, name = id
        if kind == "cards":
            hand = hand_text(self.cards, self.cards.matters[name].composition)
            return GraphNode(hand, "source", blocked=name not in self._start, width=1.25)
        row = (self.matters if kind == "matter" else self.reactions)[name]
        blocked = not row.reachable
        note = f"{MISSED} blocked" if blocked else None
        if kind == "matter":
            note = note or f"depth {row.depth}"
            return GraphNode(self.names[name], "thing", (), note, blocked=blocked)
        note = note or ("shadowed" if row.shadowed_by else None)
        return GraphNode(row.name, "step", (), note, blocked=blocked, width=2.0)

    def via(self, id: Id) -> list[Id]:
        """What comes just before a node on its route."""
        kind, matter = id
        if kind != "matter":
            return [("matter", each) for each in self.side(id[1], -1)] if kind == "reaction" else []
        if matter in self._start:
            return [("cards", matter)] * self.is_built(matter)
        return [("reaction", self._makers[matter])] if matter in self._makers else []

    @cached_property
    def _makers(self) -> dict[str, str]:
        """The reaction that yields each matter soonest; a shadowed one only if no other does."""
        supply = Supply(self.reach.start, self.reach.conditions, None)
        open_ = [each for id, each in self.cards.reactions.items() if self.reactions[id].reachable]
        firing = [each for each in open_ if not self.reactions[each.id].shadowed_by]
        makers: dict[str, str] = {}
        for reactions in (firing, open_):
            for reaction in spread(self.cards, reactions, supply, makers):
                makers |= {each: reaction.id for each in reaction.products if each not in makers}
        return makers

    def status(self, id: Id) -> str:
        row = (self.matters if id[0] == "matter" else self.reactions)[id[1]]
        if not row.reachable:
            return f"Blocked: {row.reason}"
        if id[0] == "reaction" and row.shadowed_by:
            return f"{self.reactions[row.shadowed_by].name} always fires first."
        return f"It lies at depth {row.depth}."

    def facts(self, id: Id) -> list[str]:
        kind, name = id
        if kind == "cards":
            return [f"The cards that build {self.names[name]}."]
        facts = [self.status(id)]
        if kind == "matter":
            harm = damage_type(self.cards.matters[name], self.reach.rules)
            makers, users = (len(self.beside(name, side)) for side in (-1, 1))
            facts += [f"reactions: {makers:,} yield it, {users:,} use it"]
            facts += [f"{harm.lower()} damage"] if harm else []
        return facts


_web = inputs.shared(_Web)


def _directed(near: Hashable, far: Hashable, side: int) -> tuple[Any, Any]:
    return (near, far) if side > 0 else (far, near)


def _walk(
    web: _Web, centre: Id, side: int, radius: int, most: int
) -> tuple[list[GraphLink], list[str]]:
    """The links on one side, taking `most` reactions at each step; and all the reactions met."""
    links: list[GraphLink] = []
    met: dict[str, Placed] = {}

    def beyond(step: Placed) -> list[Placed]:
        matters = [(side, "matter", matter) for matter in web.side(step[2], side)]
        links.extend(GraphLink(*_directed(step, matter, side)) for matter in matters)
        return matters

    frontier: list[Placed] = [(0, *centre)]
    if centre[0] == "reaction":
        met[centre[1]], frontier, radius = frontier[0], beyond(frontier[0]), radius - 1
    for _ in range(min(radius, max(1, len(web.reactions)))):
        frontier = list(dict.fromkeys(frontier))
        built = [each for each in frontier if side < 0 and web.is_built(each[2])]
        links += [GraphLink((side, "cards", matter[2]), matter) for matter in built]
        found = {id: each for each in frontier for id in web.beside(each[2], side) if id not in met}
        met |= found
        frontier = []
        for id in web.in_order(found)[:most]:
            links.append(GraphLink(*_directed(found[id], (side, "reaction", id), side)))
            frontier += beyond((side, "reaction", id))
    return list(dict.fromkeys(links)), list(met)


def neighbours(data: object, focus: str | None = None, radius: int = 1) -> Tidy:
    """The table of `reaction_graph`."""
    web, rows = _web(data), {}
    centre = web.find(focus)
    for side, word in {-1: "leads to it", 1: "follows from it"}.items() if centre else ():
        assert centre is not None
        if side < 0 and centre[0] == "matter" and web.is_built(centre[1]):
            rows[side, ""] = web.node(("cards", centre[1])).text, "cards that build it", ""
        for id in web.in_order(_walk(web, centre, side, radius, len(web.reactions))[1]):
            rows[side, id] = web.reactions[id].name, word, web.status(("reaction", id))
    table = pd.DataFrame(list(rows.values()), columns=["step", "side", "state"])
    return Tidy("Every reaction around it", table)


@drawn_from(neighbours)
def reaction_graph(
    data: object,
    focus: str | None = None,
    radius: int = 1,
    *,
    ax: Axes | None = None,
    rows: int | None = None,
) -> Axes:
    """The cards and reactions that yield a matter and those that use it, `radius` reactions deep.

    `focus` is a matter or a reaction, by id or name; by default, the matter in most reactions.
    `rows` reactions are drawn at each step, those that can fire first.
    """
    web = _web(data)
    require_radius(radius)
    centre, frame = web.find(focus), Frame(ax, WIDE if radius > 1 else WIDTH)
    if centre is None:
        return frame.say(Heading("Reactions"), "This game has no reactions.")
    most = row_limit(frame, rows, max(4, _USUAL_REACTIONS // radius), 0.3)
    walks = [_walk(web, centre, side, radius, most) for side in (-1, 1)]
    links = [link for each, _ in walks for link in each]
    placed: list[Any] = [(0, *centre), *(end for link in links for end in link[:2])]
    nodes = {id: web.node(id[1:]) for id in dict.fromkeys(placed)}
    if radius > 1:
        nodes = {id: node._replace(width=min(node.width, 1.3)) for id, node in nodes.items()}
    drawn = {id for _, kind, id in nodes if kind == "reaction"}
    left_out = len({id for _, met in walks for id in met} - drawn)
    remarks = [
        "It is the matter in most reactions." * (focus is None),
        web.status(centre),
        f"{counted(left_out, 'more reaction')} not drawn; see its table." * bool(left_out),
        "No reaction yields it or uses it." * (not drawn),
    ]
    title = f"What leads to {nodes[placed[0]].text}, and what follows from it"
    heading = Heading(title, " ".join(filter(None, remarks)), f"{web.cards.name}: exact.")
    return draw_network(frame, heading, Graph(nodes, links, _KINDS, focus=placed[0]))


def _route_steps(
    game: object,
    matter: str,
    start: Iterable[str] | None = None,
    conditions: Iterable[str] | None = None,
    kept: bool = False,
) -> Tidy:
    steps = inputs.card_game(game).cheapest_route(matter, start, conditions, kept=kept)
    data = steps[["name", "action", "times", "cards"]].reset_index().astype({"step": str})
    return Tidy("Every step of the route", data)


@drawn_from(_route_steps)
def route(
    game: object,
    matter: str,
    *,
    start: Iterable[str] | None = None,
    conditions: Iterable[str] | None = None,
    kept: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The cheapest route to a matter, from the cards on the left to the matter on the right.

    The options are those of `game.cheapest_route`. A blocked matter is a `DataError`.
    """
    model = inputs.card_game(game)
    cards, steps = model.card_set, model.cheapest_route(matter, start, conditions, kept=kept)
    (target,) = find_matters(cards, [matter])
    frame = Frame(ax, WIDE if len(steps) > 5 else WIDTH)
    names = told_apart({id: each.name for id, each in cards.matters.items()})
    spent = int(steps["cards"].sum())
    reactions = int(steps.loc[steps["action"] == "react", "times"].sum())
    heading = Heading(
        f"The cheapest route to {names[target]}",
        f"It takes {counted(spent, 'card')} and {counted(reactions, 'reaction')}.",
        f"{cards.name}: exact; fewest cards first, then fewest steps.",
    )
    return draw_network(frame, heading, _route_graph(cards, names, steps, target), gap=0.2)


def _route_graph(
    cards: CardSet, names: Mapping[str, str], steps: pd.DataFrame, target: str
) -> Graph:
    """A node for each step, and one for each of its outputs that the route goes on to use."""
    used = {target, *(matter for needed in steps["inputs"] for matter in needed)}
    nodes: dict[Any, GraphNode] = {}
    links: list[GraphLink] = []
    latest: dict[str, tuple[int, str]] = {}
    for step in steps.itertuples():
        if step.action != "start":
            note = f"{step.times} times" if step.times > 1 else None
            node = GraphNode(step.name, "step", note=note, width=1.25)
            hand = node._replace(text=hand_text(cards, step.spent), kind="source")
            nodes[step.Index] = node if step.action == "react" else hand
            links += [GraphLink(latest[each], step.Index) for each in dict.fromkeys(step.inputs)]
        for matter in filter(used.__contains__, dict.fromkeys(step.outputs)):
            latest[matter] = step.Index, matter
            nodes[latest[matter]] = GraphNode(names[matter], "thing")
            links += [GraphLink(step.Index, latest[matter])] * (step.action != "start")
    return Graph(nodes, links, _KINDS, focus=latest[target])
