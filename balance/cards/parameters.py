"""The numbers of a card game that can be changed: their names, and where each one lives."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from balance import limits
from balance.cards.editing import TRAITS, with_trait
from balance.cards.names import equation
from balance.cards.rules import Rules, read_rules
from balance.cards.rules.assumptions import SETTINGS, value_of
from balance.cards.rules.settings import Seat, declarations
from balance.cards.spec import CardSet
from balance.files.reading import merged
from balance.model import Parameter, around


class Place(NamedTuple):
    """A definition's id and one of its fields, or the path to a setting of the rules."""

    owner: Literal["card", "matter", "reaction", "rules"]
    path: tuple[str, ...]


def find_parameters(cards: CardSet, rules: Rules) -> Iterator[tuple[str, Parameter, Place]]:
    """Each parameter's name, its bounds and its place."""
    for card in cards.cards.values():
        span = around(card.copies * 2 / 3, least_top=8)
        count = _whole(card.copies, 0, limits.DECK, span, f"{card.name}: copies")
        yield f"{card.id}.count", count, Place("card", (card.id, "count"))
    for id, matter in cards.matters.items():
        for name, (label, most, read, _) in TRAITS.items():
            trait = _whole(read(matter, rules), 0, most, (0, most), f"{matter.name}: {label}")
            yield f"{id}.{name}", trait, Place("matter", (id, name))
    priorities = [reaction.priority for reaction in cards.every_reaction.values()]
    span = math.floor(min(priorities, default=0)) - 1, math.ceil(max(priorities, default=0)) + 1
    for id, reaction in cards.every_reaction.items():
        name = equation(cards, reaction)
        whole, label = float(reaction.priority).is_integer(), f"{name}: priority"
        priority = Parameter(reaction.priority, -1e15, 1e15, span, whole=whole, label=label)
        yield f"{id}.priority", priority, Place("reaction", (id, "priority"))
        exists = _whole(int(id in cards.reactions), 0, 1, (0, 1), f"{name}: exists")
        yield f"{id}.exists", exists, Place("reaction", (id, "exists"))
    for name, parameter in _rule_parameters(rules):
        yield f"rules.{name}", parameter, Place("rules", tuple(name.split(".")))


def apply_changes(
    cards: CardSet, rules: Rules, changes: Mapping[Place, float]
) -> tuple[CardSet, Rules]:
    """The data and the rules with a new value in each of these places."""
    written = rules.as_written()
    deck, matters, reactions = dict(cards.cards), dict(cards.matters), dict(cards.every_reaction)
    exists = {id: id in cards.reactions for id in reactions}
    for (owner, (name, *inner)), value in changes.items():
        if owner == "rules":
            written = merged(written, {name: {inner[0]: value} if inner else value})
        elif owner == "matter":
            matters[name] = with_trait(matters[name], rules, inner[0], int(value))
        elif owner == "card":
            # The format lets a count below 0 stand for none, and that is then left as written.
            if value != deck[name].copies:
                deck[name] = replace(deck[name], count=int(value))
        elif inner == ["exists"]:
            exists[name] = bool(value)
        else:
            reactions[name] = replace(reactions[name], priority=value)
    if all(place.owner == "rules" for place in changes):
        return cards, read_rules(written)[0]  # with all that is remembered of these cards
    changed = replace(
        cards,
        cards=deck,
        matters=matters,
        reactions={id: each for id, each in reactions.items() if exists[id]},
        switched_off={id: each for id, each in reactions.items() if not exists[id]},
    )
    limits.refuse_above(limits.DECK, changed.deck_size, "cards in the deck")
    return changed, read_rules(written)[0]


def _rule_parameters(rules: Rules) -> Iterator[tuple[str, Parameter]]:
    """The numbers and switches among the settings, by their dotted names."""
    for name, declared in SETTINGS.items():
        value, top = value_of(rules, name), declared.top
        if name == "first_seat_deal":
            value, top = rules.deals[0], rules.hand_size
        if declared.within:
            span = (declared.within[0], max(top, value)) if top else around(value, 4)
            yield name, _whole(value, *declared.within, span, declared.label)
        elif isinstance(value, bool):
            table, _, key = name.rpartition(".")
            label = f"{key} is allowed" if table == "actions" else key.replace("_", " ")
            yield name, _whole(int(value), 0, 1, (0, 1), label.capitalize())
    for number, seat in enumerate(rules.seats, 1):
        for name, declared in declarations(Seat):
            value, label = getattr(seat, name), f"Seat {number}: {declared.meaning}"
            least, most = declared.within or (0, 1)
            span = max(min(value, -3), least), max(value, 3)
            yield f"seat{number}.{name}", _whole(value, least, most, span, label)


def _whole(value: int, least: int, most: int, span: tuple[float, float], label: str) -> Parameter:
    span = span[0], min(math.ceil(span[1]), most)
    return Parameter(value, least, most, span, whole=True, counted=True, label=label)
