"""A card game as a bipartite graph: things on one side, the steps that use them on the other."""

from collections import Counter
from collections.abc import Iterable

import networkx as nx

from balance.cards.names import equation
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_type
from balance.cards.spec import CardSet

Node = tuple[str, str]

STEPS = ("reaction", "build", "supply")


def card_graph(cards: CardSet, rules: Rules) -> nx.DiGraph:
    """Nodes are `(kind, id)`, with `kind`, `name` and `bipartite` (0 for things, 1 for steps).

    An edge holds a count under the name of its role:

    - matter -`reactant`-> reaction -`product`-> matter, and condition -`condition`-> reaction;
    - card -`composition`-> build -`product`-> matter, where a build has its matter's id;
    - card -`card`-> supply -`effect`-> condition, where a supply has its card's id.

    A card or matter that is named but not defined has `defined=False`. All attributes are plain
    values, as GraphML needs.
    """
    graph = nx.DiGraph(name=cards.name)
    _add_things(graph, cards, rules)
    for id, card in cards.cards.items():
        if card.effects:
            step = _add(graph, "supply", id, f"play {card.name}")
            _link(graph, step, "card", "card", [id])
            _link(graph, step, "effect", "condition", dict.fromkeys(card.effects).keys(), out=True)
    for id, matter in cards.matters.items():
        if matter.composition:
            step = _add(graph, "build", id, f"build {matter.name}")
            _link(graph, step, "composition", "card", matter.composition)
            _link(graph, step, "product", "matter", [id], out=True)
    for id, reaction in cards.reactions.items():
        name = equation(cards, reaction)
        step = _add(graph, "reaction", id, name, priority=float(reaction.priority))
        _link(graph, step, "reactant", "matter", reaction.reactants)
        _link(graph, step, "condition", "condition", reaction.conditions)
        _link(graph, step, "product", "matter", reaction.products, out=True)
    return graph


def _add_things(graph: nx.DiGraph, cards: CardSet, rules: Rules) -> None:
    for id, card in cards.cards.items():
        _add(graph, "card", id, card.name, type=card.type, copies=card.copies)
    for id, matter in cards.matters.items():
        damage = damage_type(matter, rules) or ""
        _add(graph, "matter", id, matter.name, damage_type=damage, cards=len(matter.composition))


def _add(graph: nx.DiGraph, kind: str, id: str, name: str, **attributes: object) -> Node:
    common = {"kind": kind, "name": name, "bipartite": int(kind in STEPS), "defined": True}
    graph.add_node((kind, id), **(common | attributes))
    return kind, id


def _link(
    graph: nx.DiGraph, step: Node, role: str, kind: str, ids: Iterable[str], *, out: bool = False
) -> None:
    for id, count in Counter(ids).items():
        thing = (kind, id)
        if thing not in graph:
            _add(graph, kind, id, id, defined=kind == "condition")
        graph.add_edge(*((step, thing) if out else (thing, step)), **{role: count})
