"""What a game loses with each card, condition, matter or reaction taken out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import pandas as pd

from balance.cards.analysis.reachability.closure import Closure, closure, spread, tight_reactions
from balance.cards.names import equation
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import by_product, by_reactant
from balance.cards.rules.supply import Names, supply_of
from balance.cards.spec import CardSet
from balance.cards.tables import table

Loss = tuple[set[str], set[str]]  # matters, reactions

_SHORT_LOOK = 32  # reactions
_COLUMNS = {
    **dict.fromkeys(("kind", "name"), str),
    **dict.fromkeys(("matters", "attacks", "reactions"), int),
    **dict.fromkeys(("lost_matters", "lost_reactions"), object),
}


def knockouts(
    cards: CardSet, rules: Rules, start: Names = None, conditions: Names = None
) -> pd.DataFrame:
    """One row for each card, supplied condition, and reachable matter and reaction, by id.

    `matters`, `attacks` (the damaging ones among them) and `reactions` count what can no longer be
    reached without it, itself aside. A matter goes with every reaction that uses or yields it. The
    greatest losses come first.
    """
    reached = closure(cards, supply_of(cards, rules, start, conditions))
    damaging = {id for id, matter in cards.matters.items() if damage_type(matter, rules)}
    rows = []
    for id, kind, name, (matters, reactions) in _losses(cards, reached):
        counts = len(matters), len(matters & damaging), len(reactions)
        rows.append((id, kind, name, *counts, tuple(sorted(matters)), tuple(sorted(reactions))))
    losses = table(rows, _COLUMNS, index="id")
    return losses.sort_values(["matters", "reactions"], ascending=False, kind="stable")


def _losses(cards: CardSet, reached: Closure) -> Iterator[tuple[str, str, str, Loss]]:
    network = _Knockouts(cards, reached)
    deck = [card for card in cards.cards.values() if card.copies]
    suppliers = Counter(effect for card in deck for effect in set(card.effects))
    built = defaultdict(set)
    for id in reached.supply.matters if reached.supply.copies else ():
        for card_id in cards.matters[id].composition:
            built[card_id].add(id)
    for card in deck:
        effects = card.effects if reached.supply.conditions_on_cards else ()
        only_here = {each for each in effects if suppliers[each] == 1}
        yield (
            card.id,
            "card",
            card.name,
            network.without(network.needing(only_here), built[card.id]),
        )
    for condition in sorted(reached.supply.conditions):
        if needing := network.needing({condition}):
            yield condition, "condition", condition, network.without(needing)
    for id, matter in cards.matters.items():
        if id in reached.matters:
            matters, reactions = network.without(network.naming(id))
            yield id, "matter", matter.name, (matters - {id}, reactions)
    for id, reaction in cards.reactions.items():
        if id in reached.reactions:
            matters, reactions = network.without({id})
            yield id, "reaction", equation(cards, reaction), (matters, reactions - {id})


class _Knockouts:
    """Doubts only what was first reached through the missing piece, and tries to reach it again."""

    def __init__(self, cards: CardSet, reached: Closure) -> None:
        self._cards, self._reached = cards, reached
        live = [cards.reactions[id] for id in reached.reactions]
        self._users, self._makers = by_reactant(live), by_product(live)
        self._start, self._tight = reached.supply.at_hand, tight_reactions(cards, reached)
        self._needing = defaultdict(set)
        for reaction in live:
            for condition in reaction.conditions:
                self._needing[condition].add(reaction.id)

    def needing(self, conditions: set[str]) -> set[str]:
        """The reachable reactions that need any of the conditions."""
        return {id for condition in conditions for id in self._needing[condition]}

    def naming(self, matter: str) -> set[str]:
        """The reachable reactions that use or yield a matter."""
        return {each.id for each in self._users[matter] + self._makers[matter]}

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
        definitions = [self._cards.reactions[id] for id in retried - removed]
        named = {id for each in definitions for id in each.reactants}.union(unbuilt)
        yielded = {id for id in named - matters if id in self._reached.first_maker}
        fired = spread(self._cards, definitions, supply, yielded)
        lost = matters.union(unbuilt).difference(yielded, *(each.products for each in fired))
        return lost - supply.at_hand, reactions - {each.id for each in fired}

    def _doubt(self, reactions: set[str], unbuilt: Collection[str]) -> set[str]:
        """Grow `reactions` by all that rest on them. Returns the matters that they first made."""
        matters: set[str] = set()
        pending = list(reactions)
        while pending:
            id = pending.pop()
            for product in self._cards.reactions[id].products:
                is_first = self._reached.first_maker[product] == id
                if not is_first or self._has_other_way(product, reactions):
                    continue
                matters.add(product)
                still_built = product in self._start and product not in unbuilt
                for user in self._users[product]:
                    if user.id not in reactions and (not still_built or user.id in self._tight):
                        reactions.add(user.id)
                        pending.append(user.id)
        return matters

    def _has_other_way(self, matter: str, doubted: set[str]) -> bool:
        """Whether a short look finds a way to yield it that rests on no reaction in doubt."""
        looks = _SHORT_LOOK
        for maker in self._makers[matter][:_SHORT_LOOK]:
            pending = [maker]
            while (
                pending
                and looks
                and not (pending[-1].id in doubted or pending[-1].id in self._tight)
            ):
                looks -= 1
                made = (each for each in pending.pop().reactants if each not in self._start)
                pending += (self._cards.reactions[self._reached.first_maker[each]] for each in made)
            if not pending:
                return True
        return False
