"""What a game loses with each card, condition or reaction taken out."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import pandas as pd

from balance.cards.analysis.reachability.closure import Closure, closure, copies_lacking, spread
from balance.cards.analysis.tables import table
from balance.cards.damage import damage_type
from balance.cards.firing import by_product, by_reactant
from balance.cards.names import equation
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.cards.supply import Names, supply_of

Loss = tuple[set[str], set[str]]  # matters, reactions

_COLUMNS = {
    **dict.fromkeys(("kind", "name"), str),
    **dict.fromkeys(("matters", "attacks", "reactions"), int),
    **dict.fromkeys(("lost_matters", "lost_reactions"), object),
}


def knockouts(
    cards: CardSet, rules: Rules, start: Names = None, conditions: Names = None
) -> pd.DataFrame:
    """One row for each card in the deck, supplied condition and reachable reaction, by id.

    `matters`, `attacks` (the damaging ones among them) and `reactions` count what can no longer be
    reached without it, itself aside. The greatest losses come first.
    """
    reached = closure(cards, supply_of(cards, rules, start, conditions))
    damaging = {id for id, matter in cards.matters.items() if damage_type(matter, rules)}
    rows = []
    for id, kind, name, (matters, reactions) in _losses(cards, reached, conditions is None):
        counts = len(matters), len(matters & damaging), len(reactions)
        rows.append((id, kind, name, *counts, tuple(sorted(matters)), tuple(sorted(reactions))))
    losses = table(rows, _COLUMNS, index="id")
    return losses.sort_values(["matters", "reactions"], ascending=False, kind="stable")


def _losses(
    cards: CardSet, reached: Closure, conditions_from_cards: bool
) -> Iterator[tuple[str, str, str, Loss]]:
    network = _Network(cards, reached)
    deck = [card for card in cards.cards.values() if card.copies]
    suppliers = Counter(effect for card in deck for effect in set(card.effects))
    for card in deck:
        only_here = {
            each for each in card.effects if conditions_from_cards and suppliers[each] == 1
        }
        unbuilt = {id for id in network.built if card.id in cards.matters[id].needs}
        yield card.id, "card", card.name, network.without(network.needing(only_here), unbuilt)
    for condition in sorted(reached.supply.conditions):
        if needing := network.needing({condition}):
            yield condition, "condition", condition, network.without(needing)
    for id, reaction in cards.reactions.items():
        if id in reached.reactions:
            matters, reactions = network.without({id})
            yield id, "reaction", equation(cards, reaction), (matters, reactions - {id})


class _Network:
    """Doubts only what was first reached through the missing piece, and tries to reach it again."""

    def __init__(self, cards: CardSet, reached: Closure) -> None:
        self._cards, self._reached = cards, reached
        self._live = [cards.reactions[id] for id in reached.reactions]
        self._users, self._makers = by_reactant(self._live), by_product(self._live)
        self._start = set(reached.supply.matters)
        copies = reached.supply.copies
        self._tight = {each.id for each in self._live if copies_lacking(cards, each, (), copies)}
        self.built = () if copies is None else reached.supply.matters

    def needing(self, conditions: set[str]) -> set[str]:
        """The reachable reactions that need any of the conditions."""
        return {each.id for each in self._live if conditions.intersection(each.conditions)}

    def without(self, removed: set[str], unbuilt: Collection[str] = ()) -> Loss:
        """What is lost when these reactions are gone and these matters cannot be built."""
        reactions = removed | {each.id for matter in unbuilt for each in self._users[matter]}
        matters = self._doubt(reactions, unbuilt)
        if not matters and not unbuilt:
            return set(), reactions
        supply = self._reached.supply
        if unbuilt:
            supply = replace(supply, matters=tuple(self._start.difference(unbuilt)))
        retried = reactions | {each.id for matter in matters for each in self._makers[matter]}
        yielded = self._reached.first_maker.keys() - matters
        definitions = [self._cards.reactions[id] for id in retried - removed]
        fired = spread(self._cards, definitions, supply, yielded)
        kept = yielded.union(supply.matters, *(each.products for each in fired))
        return matters.union(unbuilt) - kept, reactions - {each.id for each in fired}

    def _doubt(self, reactions: set[str], unbuilt: Collection[str]) -> set[str]:
        """Grow `reactions` by all that rest on them. Returns the matters that they first made."""
        matters: set[str] = set()
        pending = list(reactions)
        while pending:
            id = pending.pop()
            for product in self._cards.reactions[id].products:
                if self._reached.first_maker[product] != id:
                    continue
                matters.add(product)
                still_built = product in self._start and product not in unbuilt
                for user in self._users[product]:
                    if user.id not in reactions and (not still_built or user.id in self._tight):
                        reactions.add(user.id)
                        pending.append(user.id)
        return matters
