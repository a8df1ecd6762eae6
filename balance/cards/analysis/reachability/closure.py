"""Everything that follows from a supply, when a reaction needs all its reactants."""

from collections import deque
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass

from balance.cards.rules.firing import by_reactant, sound_reactions
from balance.cards.rules.supply import Supply, cards_of, shortfall
from balance.cards.spec import CardSet, Reaction


@dataclass(frozen=True)
class Closure:
    """The reachable matters and reactions, each with its depth."""

    supply: Supply
    matters: Mapping[str, int]
    reactions: Mapping[str, int]
    first_maker: Mapping[str, str]  # for each matter that a reachable reaction yields


def copies_lacking(
    cards: CardSet, reaction: Reaction, yielded: Collection[str], copies: Mapping[str, int] | None
) -> dict[str, int]:
    """The copies that the reactants need together, for each card of which the deck has fewer.

    A product may hold fewer cards than its composition, so `yielded` reactants do not count.
    """
    built = [matter for matter in reaction.reactants if matter not in yielded]
    return shortfall(cards_of(cards, built), copies) if built and copies is not None else {}


def spread(
    cards: CardSet, reactions: Iterable[Reaction], supply: Supply, yielded: Container[str] = ()
) -> list[Reaction]:
    """Those of `reactions` that can fire, breadth first, in time linear in their number.

    `yielded` are matters that other reactions are already known to yield.
    """
    usable = [each for each in reactions if supply.conditions.issuperset(each.conditions)]
    named = {matter for each in usable for matter in each.reactants + each.products}
    made = {matter for matter in named if matter in yielded}
    present = made | (named & supply.at_hand)
    missing = {each.id: len(set(each.reactants) - present) for each in usable}
    users = by_reactant(usable)
    ready = deque(each for each in usable if not missing[each.id])
    fired: dict[str, Reaction] = {}
    while ready:
        reaction = ready.popleft()
        if reaction.id in fired or copies_lacking(cards, reaction, made, supply.copies):
            continue
        fired[reaction.id] = reaction
        for product in reaction.products:
            if product in made:
                continue
            made.add(product)
            # A matter that could be built already may now free a reaction short of copies.
            for user in users.get(product, ()):
                missing[user.id] -= product not in present
                if not missing[user.id]:
                    ready.append(user)
    return list(fired.values())


def closure(cards: CardSet, supply: Supply) -> Closure:
    """What can be reached from the supply, and at what depth."""
    fired = spread(cards, sound_reactions(cards), supply)
    first_maker = {product: each.id for each in reversed(fired) for product in each.products}
    if supply.copies is not None:
        # A reaction that waited for copies came late; depths follow the reactants alone.
        fired = spread(cards, fired, Supply(supply.matters, supply.conditions, None))
    matters = dict.fromkeys(supply.matters, 0)
    reactions = {}
    for reaction in fired:
        depth = reactions[reaction.id] = 1 + max([matters[each] for each in reaction.reactants])
        for product in reaction.products:
            matters.setdefault(product, depth)
    return Closure(supply, matters, reactions, first_maker)
