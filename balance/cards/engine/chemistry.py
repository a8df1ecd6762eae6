"""Matters and reactions as tables of numbers: all that the reaction engine reads."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from balance.cards.engine.arrays import Ints, Lists, pack
from balance.cards.names import condition_names
from balance.cards.rules import Rules
from balance.cards.rules.damage import settlements
from balance.cards.rules.firing import in_firing_order
from balance.cards.spec import CardSet, Reaction


class Chemistry(NamedTuple):
    """Cards, matters and reactions are numbered in data order."""

    lasts: Ints  # by matter
    composition: Lists  # by matter: its cards
    anchored: Lists  # by matter: the reactions whose rarest reactant it is, by rank
    companions: Lists  # likewise, another reactant of each if it has one: a quick test
    rank: Ints  # by reaction: of those that can fire, the lowest does
    reactants: Lists  # by reaction, sorted
    products: Lists  # by reaction
    conditions: Lists  # by reaction
    effects: Lists  # by card: the conditions that it supplies
    suppliers: Lists  # by condition: its cards, those with the fewest effects first


def numbered(names: Iterable[str]) -> dict[str, int]:
    """The position of each distinct name."""
    return {name: number for number, name in enumerate(dict.fromkeys(names))}


def tabulate_chemistry(
    cards: CardSet, rules: Rules, more_cards: Sequence[Sequence[str]] = ()
) -> Chemistry:
    """The tables of a game. `more_cards` are the effects of cards to number after its own."""
    key = "chemistry", rules.priority, *map(tuple, more_cards)
    tables = cards.remembered(key, lambda: _tabulate(cards, rules, more_cards))
    lasts = [settlements(matter, rules) for matter in cards.matters.values()]
    return tables._replace(lasts=np.array(lasts, np.int64))


def _tabulate(cards: CardSet, rules: Rules, more_cards: Sequence[Sequence[str]]) -> Chemistry:
    """All but how long matters last."""
    card_number, matter_number = numbered(cards.cards), numbered(cards.matters)
    condition_number = numbered(condition_names(cards))
    matters = cards.matters.values()
    # An unsound reaction keeps its number, and has no reactant by which to be found.
    reactions = [
        reaction if cards.is_sound(reaction) else Reaction(reaction.id)
        for reaction in cards.reactions.values()
    ]
    reactants = [sorted(matter_number[name] for name in each.reactants) for each in reactions]
    effects = [
        [condition_number[name] for name in dict.fromkeys(names)]
        for names in (*(card.effects for card in cards.cards.values()), *more_cards)
    ]
    reaction_number = numbered(cards.reactions)
    order = [reaction_number[each.id] for each in in_firing_order(reactions, rules)]
    anchored = _anchored(reactants, order, len(matters))
    return Chemistry(
        lasts=np.empty(0, np.int64),
        composition=pack(
            [[card_number[c] for c in each.composition if c in card_number] for each in matters]
        ),
        anchored=pack(anchored),
        companions=pack(
            [
                [next((other for other in reactants[each] if other != own), own) for each in listed]
                for own, listed in enumerate(anchored)
            ]
        ),
        rank=np.argsort(order).astype(np.int64),
        reactants=pack(reactants),
        products=pack([[matter_number[name] for name in each.products] for each in reactions]),
        conditions=pack([[condition_number[c] for c in each.conditions] for each in reactions]),
        effects=pack(effects),
        suppliers=pack(_suppliers(effects, len(condition_number))),
    )


def _anchored(reactants: list[list[int]], order: list[int], matters: int) -> list[list[int]]:
    """Filing a reaction under its rarest reactant keeps the lists of water and acids short."""
    uses = Counter(matter for listed in reactants for matter in listed)
    anchored: list[list[int]] = [[] for _ in range(matters)]
    for reaction in order:
        if reactants[reaction]:
            anchored[min(reactants[reaction], key=uses.__getitem__)].append(reaction)
    return anchored


def _suppliers(effects: list[list[int]], conditions: int) -> list[list[int]]:
    suppliers: list[list[int]] = [[] for _ in range(conditions)]
    for card in sorted(range(len(effects)), key=lambda card: len(effects[card])):
        for condition in effects[card]:
            suppliers[condition].append(card)
    return suppliers
