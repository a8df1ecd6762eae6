"""A card game's data as DataFrames, as flat facts and as a graph."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import networkx as nx
import pandas as pd

from balance.cards.names import Thing, equation
from balance.cards.rules import Rules
from balance.cards.rules.assumptions import SETTINGS, value_of
from balance.cards.rules.damage import damage_points, damage_type
from balance.cards.spec import Card, CardSet, Matter, Named, Reaction
from balance.formatting import spelt_out

_INTERNAL = ("id", "fields", "names", "declares_damage", "declared_damage", "unedited")
_STEPS = ("reaction", "build", "supply")
_NO_FACTS = ("count", "priority", "corrosion_strength", "is_illegal_attack", "file")


def table(
    rows: Iterable[Sequence[Any]], columns: Mapping[str, Any], index: str | None = None
) -> pd.DataFrame:
    """A DataFrame that keeps its `columns`, which map names to types, even when it is empty.

    With `index`, each row begins with its label.
    """
    types = {index: str, **columns} if index else columns
    values = list(zip(*rows, strict=True)) or [()] * len(types)
    series = {
        name: pd.Series(list(column), dtype=kind)
        for (name, kind), column in zip(types.items(), values, strict=True)
    }
    frame = pd.DataFrame(series)
    return frame.set_index(index) if index else frame


def cards_table(cards: CardSet) -> pd.DataFrame:
    return _definitions(Card, cards.as_listed("card"))


def matters_table(cards: CardSet, rules: Rules) -> pd.DataFrame:
    listed = cards.as_listed("matter")
    frame, matters = _definitions(Matter, listed), listed.values()
    kinds = [damage_type(matter, rules) for matter in matters]
    frame["damage_type"] = pd.Series(kinds, frame.index, dtype=object)  # harmless stays None
    frame["damage"] = [damage_points(matter, rules) for matter in matters]
    return frame


def reactions_table(cards: CardSet) -> pd.DataFrame:
    return _definitions(Reaction, cards.as_listed("reaction"))


def facts(cards: CardSet, rules: Rules) -> Iterator[tuple[str, object]]:
    """All that shapes a match and is not a parameter."""
    groups: dict[str, Mapping[str, Any]] = {
        "card": cards.cards,
        "matter": cards.matters,
        "reaction": cards.every_reaction,
    }
    for kind, definitions in groups.items():
        for name, definition in definitions.items():
            for trait in _traits(type(definition)):
                if trait not in _NO_FACTS:
                    value = getattr(definition, trait)
                    text = ", ".join(value) if isinstance(value, tuple) else value
                    yield f"{name}.{trait} ({kind})" if trait == "name" else f"{name}.{trait}", text
    yield "rules.teams", spelt_out(rules.teams)
    yield "rules.start", ", ".join(rules.start or ())
    yield "rules.conditions", ", ".join(rules.conditions or ())
    for name in SETTINGS:
        if isinstance(word := value_of(rules, name), str):
            yield f"rules.{name}", word
    for seat, switches in rules.as_written().get("actions", {}).items():
        if isinstance(switches, Mapping):
            yield f"rules.actions.{seat}", spelt_out(switches)


def _traits(kind: type) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in _INTERNAL]


def _definitions(kind: type, definitions: Mapping[str, Any]) -> pd.DataFrame:
    """Our reading of the format's fields, and then the fields that we do not know."""
    columns = _traits(kind)
    rows = []
    for definition in definitions.values():
        known = ((column, getattr(definition, column)) for column in columns)
        lists = {name: list(value) if isinstance(value, tuple) else value for name, value in known}
        own = {"name": definition.own_name} if isinstance(definition, Named) else {}
        rows.append({**definition.fields, **lists, **own})
    unknown = dict.fromkeys(name for row in rows for name in row if name not in (*columns, "id"))
    return pd.DataFrame(rows, pd.Index(list(definitions), name="id"), [*columns, *unknown])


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


def _add(graph: nx.DiGraph, kind: str, id: str, name: str, **attributes: object) -> Thing:
    common = {"kind": kind, "name": name, "bipartite": int(kind in _STEPS), "defined": True}
    graph.add_node((kind, id), **(common | attributes))
    return kind, id


def _link(
    graph: nx.DiGraph, step: Thing, role: str, kind: str, ids: Iterable[str], *, out: bool = False
) -> None:
    for id, count in Counter(ids).items():
        thing = (kind, id)
        if thing not in graph:
            _add(graph, kind, id, id, defined=kind == "condition")
        graph.add_edge(*((step, thing) if out else (thing, step)), **{role: count})
