"""The numbers of a card game that can be changed: their names, and where each one lives."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from balance import limits
from balance.cards.editing import TRAITS, with_trait
from balance.cards.names import equation
from balance.cards.rules import ACTIONS, Damage, Lasts, Rules, read_rules
from balance.cards.spec import CardSet
from balance.files.reading import merged
from balance.model import Parameter, around

# The least, the most, the top of a slider, and the label.
_NUMBERS = {
    "players": (2, 4, 4, "Players"),
    "hand_size": (1, limits.HAND, 12, "Hand size"),
    "first_seat_deal": (0, limits.HAND, 0, "Cards dealt to the first seat"),
    "draw": (0, limits.HAND, 8, "Cards drawn each turn"),
    "first_round_draw": (0, limits.HAND, 8, "Cards drawn in the first round"),
    "health": (1, limits.HEALTH, 15, "Health"),
    "mulligan": (0, limits.HAND, 8, "Cards in a mulligan"),
    "oxygen_draw": (0, limits.HAND, 6, "Cards drawn for O2"),
    "kill_draw": (0, limits.HAND, 6, "Cards drawn for a kill"),
    "max_rounds": (1, limits.ROUNDS, 100, "Rounds before a timeout"),
    "max_attacks": (1, limits.HAND, limits.HAND, "Attacks in a turn, at most"),
    "first_attack_round": (1, limits.ROUNDS, 5, "First round with attacks"),
}
# The most either way, and the label.
_OF_SEAT = {
    "extra_health": (limits.HEALTH, "extra health"),
    "extra_draw": (limits.HAND, "extra cards drawn each turn"),
}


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
    for path, parameter in rule_parameters(rules):
        yield ".".join(("rules", *path)), parameter, Place("rules", path)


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
    changed = replace(
        cards,
        cards=deck,
        matters=matters,
        reactions={id: each for id, each in reactions.items() if exists[id]},
        switched_off={id: each for id, each in reactions.items() if not exists[id]},
    )
    limits.refuse_above(limits.DECK, changed.deck_size, "cards in the deck")
    return changed, read_rules(written)[0]


def rule_parameters(rules: Rules) -> Iterator[tuple[tuple[str, ...], Parameter]]:
    """The parameters among the settings, each with its path."""
    for name, (least, most, top, label) in _NUMBERS.items():
        value = getattr(rules, name)
        if name == "first_seat_deal":
            value, top = rules.deals[0], rules.hand_size
        yield (name,), _whole(value, least, most, (least, max(top, value)), label)
    for number, seat in enumerate(rules.seats, 1):
        for name, (most, label) in _OF_SEAT.items():
            value, label = getattr(seat, name), f"Seat {number}: {label}"
            span = min(value, -3), max(value, 3)
            yield (f"seat{number}", name), _whole(value, -most, most, span, label)
    for name in Damage.model_fields:
        value, label = getattr(rules.damage, name), f"Damage of {_words(name)}"
        yield ("damage", name), _whole(value, 0, 1000, around(value, 4), label)
    for name in Lasts.model_fields:
        value, label = getattr(rules.lasts, name), f"Settlements that {_words(name)} lasts"
        yield ("lasts", name), _whole(value, 1, 100, (1, max(value, 4)), label)
    for name in ACTIONS:
        yield ("actions", name), _switch(getattr(rules.actions, name), f"{name} is allowed")
    for name, setting in Rules.model_fields.items():
        if setting.annotation is bool:
            yield (name,), _switch(getattr(rules, name), _words(name))


def _words(name: str) -> str:
    return name.lower().replace("_", " ")


def _whole(value: int, least: int, most: int, span: tuple[float, float], label: str) -> Parameter:
    span = span[0], min(math.ceil(span[1]), most)
    return Parameter(value, least, most, span, whole=True, counted=True, label=label)


def _switch(on: bool, label: str) -> Parameter:
    return _whole(int(on), 0, 1, (0, 1), label.capitalize())
