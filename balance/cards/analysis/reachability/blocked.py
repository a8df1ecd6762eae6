"""Everything that cannot be reached, and the smallest change to the deck that frees it."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from balance import limits
from balance.cards.analysis.reachability.causes import Item, Reasons, Roots, name_of
from balance.cards.analysis.reachability.closure import closure, spread
from balance.cards.analysis.tables import table
from balance.cards.names import card_name, matter_name
from balance.cards.rules import Rules
from balance.cards.rules.firing import by_reactant, sound_reactions
from balance.cards.rules.supply import (
    Names,
    Supply,
    cards_of,
    deck_copies,
    deck_supply,
    fits_in_hand,
    hand_needed,
    shortfall,
    supply_of,
)
from balance.cards.spec import CardSet, Matter, Reaction
from balance.formatting import capitalised, listing

_LONGEST_CHAIN = 12
_COLUMNS = {
    **dict.fromkeys(("kind", "name", "reason"), str),
    "chain": object,
    **dict.fromkeys(("root", "root_cause", "fix"), str),
    **dict.fromkeys(("change", "expansion"), object),
}
# Two needs may share a change, so the cheapest for each is not always the cheapest for both.
# Finding the best is a set cover; keeping this many alternatives makes a miss rare.
_ALTERNATIVES = 12


class Repair(NamedTuple):
    """A change to the game. Its fields are ordered, so that equal repairs compare equal."""

    counts: tuple[tuple[str, int], ...] = ()  # cards and their new counts
    conditions: tuple[str, ...] = ()  # for a new card to supply
    hand_size: int = 0  # 0 leaves it alone

    def merged(self, other: "Repair") -> "Repair":
        """The least repair that makes both."""
        return Repair(
            tuple(dict(sorted(self.counts + other.counts)).items()),
            tuple(sorted({*self.conditions, *other.conditions})),
            max(self.hand_size, other.hand_size),
        )


NO_CHANGE = Repair()


def blocked(
    cards: CardSet, rules: Rules, start: Names = None, conditions: Names = None
) -> pd.DataFrame:
    """One row for each blocked matter and reaction, by id.

    `reason` looks one step back, `chain` leads on to the `root`, and `root_cause` is what is wrong
    there. `fix` is the smallest cure in words. It is `game.replace(change)` and, where a new card
    is needed, `game.extend(expansion)`; each is None when it has no part in the cure.
    """
    reasons = Reasons(cards, rules, closure(cards, supply_of(cards, rules, start, conditions)))
    roots, repairs = Roots(reasons), Repairs(reasons)
    rows: list[tuple[object, ...]] = []
    for item in roots.blocked:
        root, repair = roots.root[item], repairs.smallest(item)
        said = (item[0], name_of(cards, item), _reason(reasons, item), _chain(roots, item))
        traced = (root[1], _root_cause(reasons, roots, root))
        if repair is None:
            rows.append((item[1], *said, *traced, _beyond_the_deck(cards, root), None, None))
        else:
            cure = _in_words(cards, rules, repair), _change(repair), _expansion(repair)
            rows.append((item[1], *said, *traced, *cure))
    return table(rows, _COLUMNS, index="id")


def _reason(reasons: Reasons, item: Item) -> str:
    kind, id = item
    if kind == "matter":
        return reasons.of_matter(reasons.cards.matters[id])
    return reasons.of_reaction(reasons.cards.reactions[id])


def _chain(roots: Roots, item: Item) -> tuple[str, ...]:
    """The ids from the item to its root. A long chain has '…' in place of its later links."""
    chain = [item[1]]
    while item in roots.waits_for:
        if len(chain) == _LONGEST_CHAIN:
            return (*chain[:-1], "…", roots.root[item][1])
        item = roots.waits_for[item]
        chain.append(item[1])
    return tuple(chain)


def _root_cause(reasons: Reasons, roots: Roots, root: Item) -> str:
    if root in roots.circles:
        names = listing(matter_name(reasons.cards, matter) for matter in roots.circles[root])
        source = "one another" if len(roots.circles[root]) > 1 else "itself"
        return f"{names} can be made only from {source}."
    return f"{name_of(reasons.cards, root)}: {_reason(reasons, root)}"


def _in_words(cards: CardSet, rules: Rules, repair: Repair) -> str:
    steps = [
        f"raise {card_name(cards, card)} from {cards.cards[card].copies} to {count} in the deck"
        for card, count in repair.counts
    ]
    steps += [f"add a card that supplies {condition}" for condition in repair.conditions]
    if repair.hand_size:
        steps.append(f"raise hand_size from {rules.hand_size} to {repair.hand_size}")
    sentence = listing(steps, len(steps))
    return f"{capitalised(sentence)}."


def _change(repair: Repair) -> dict[str, int] | None:
    change = {f"{card}.count": count for card, count in repair.counts}
    if repair.hand_size:
        change["rules.hand_size"] = repair.hand_size
    return change or None


def _expansion(repair: Repair) -> dict[str, Any] | None:
    new = [
        {"id": f"supplies-{need}", "name": need, "type": "condition", "count": 1, "effects": [need]}
        for need in repair.conditions
    ]
    return {"cards": new} if new else None


def _beyond_the_deck(cards: CardSet, root: Item) -> str:
    kind, id = root
    if kind == "matter":
        cure = f"Begin with a way to build or yield {matter_name(cards, id)}."
    elif cards.is_sound(cards.reactions[id]):
        cure = "Something else that it needs can be neither built nor yielded."
    else:
        cure = f"Correct the definition of {id}."
    return f"No change to the deck frees it. {cure}"


class Repairs:
    """Works repairs forward from the roots, then checks each by recomputing what is reachable."""

    def __init__(self, reasons: Reasons) -> None:
        self._reasons, self._cards, self._reached = reasons, reasons.cards, reasons.reached
        self._copies = deck_copies(self._cards)
        self._blocked = [
            each for each in sound_reactions(self._cards) if each.id not in self._reached.reactions
        ]
        self._to_yield = {matter: [NO_CHANGE] for matter in self._reached.first_maker}
        self._to_fire: dict[str, list[Repair]] = {}
        self._freed: dict[Repair, set[Item]] = {}
        self._propagate()

    def smallest(self, item: Item) -> Repair | None:
        """The repair for a blocked item, or None if no change to the deck or the hand frees it."""
        kind, id = item
        found = self._to_fire.get(id, [])
        if kind == "matter":
            found = self._best(self._to_yield.get(id, []) + self._to_build(self._cards.matters[id]))
        return next((repair for repair in found if item in self._freed_by(repair)), None)

    def _propagate(self) -> None:
        users = by_reactant(self._blocked)
        queue, queued = deque(self._blocked), {each.id for each in self._blocked}
        while queue:
            reaction = queue.popleft()
            queued.remove(reaction.id)
            repairs = self._to_fire[reaction.id] = self._for_reaction(reaction)
            for product in reaction.products:
                known = self._to_yield.get(product, [])
                better = self._best(known + repairs)
                if list(map(self._cost, better)) != list(map(self._cost, known)):
                    self._to_yield[product] = better
                    waiting = [each for each in users.get(product, ()) if each.id not in queued]
                    queue += waiting
                    queued.update(each.id for each in waiting)

    def _for_reaction(self, reaction: Reaction) -> list[Repair]:
        """Each reactant is either yielded, or built from a deck that holds all those built."""
        partial: list[tuple[Repair, tuple[str, ...]]] = [(NO_CHANGE, ())]
        for matter in dict.fromkeys(reaction.reactants):
            instances = (matter,) * reaction.reactants.count(matter)
            grown = set()
            for so_far, built in partial:
                grown |= {(so_far.merged(each), built) for each in self._to_yield.get(matter, ())}
                for each in self._to_build(self._cards.matters[matter]):
                    together = self._for_copies(cards_of(self._cards, built + instances))
                    grown.add((so_far.merged(each).merged(together), built + instances))
            ranked = sorted(grown, key=lambda way: (self._cost(way[0]), len(way[1]), way))
            partial = ranked[: 4 * _ALTERNATIVES]
        repairs = [repair for repair, _ in partial]
        for condition in self._reasons.absent_conditions(reaction):
            ways = self._to_supply(condition)
            repairs = self._best(repair.merged(way) for repair in repairs for way in ways)
        return self._best(repairs)

    def _to_build(self, matter: Matter) -> list[Repair]:
        if self._reached.supply.copies is None:
            return [NO_CHANGE] if self._reached.matters.get(matter.id) == 0 else []
        if not matter.composition or not matter.needs.keys() <= self._copies.keys():
            return []
        rules = self._reasons.rules
        hand = 0 if fits_in_hand(matter, rules) else hand_needed(matter, rules)
        repair = self._for_copies(matter.needs)._replace(hand_size=hand)
        return [repair] if hand <= limits.HAND else []

    def _for_copies(self, needs: Mapping[str, int]) -> Repair:
        if self._reached.supply.copies is None:
            return NO_CHANGE
        return Repair(tuple(sorted(shortfall(needs, self._copies).items())))

    def _to_supply(self, condition: str) -> list[Repair]:
        left_out = [id for id, card in self._cards.cards.items() if condition in card.effects]
        return [Repair(((card, 1),)) for card in left_out] or [Repair(conditions=(condition,))]

    def _cost(self, repair: Repair) -> tuple[int, int, int]:
        """More copies are a smaller change than a new card, and that than a new hand limit."""
        added = sum(count - self._copies[card] for card, count in repair.counts)
        return repair.hand_size, len(repair.conditions), added

    def _best(self, repairs: Iterable[Repair]) -> list[Repair]:
        kept: list[Repair] = []
        for repair in sorted(set(repairs), key=lambda each: (self._cost(each), each)):
            if len(kept) < _ALTERNATIVES and all(repair.merged(each) != repair for each in kept):
                kept.append(repair)
        return kept

    def _freed_by(self, repair: Repair) -> set[Item]:
        if repair not in self._freed:
            rules, before = self._reasons.rules, self._reached.supply
            rules = rules.model_copy(update={"hand_size": repair.hand_size or rules.hand_size})
            deck = deck_supply(self._cards, rules, self._copies | dict(repair.counts))
            source = before if before.copies is None else deck
            supply = Supply(source.matters, deck.conditions.union(repair.conditions), source.copies)
            fired = spread(self._cards, self._blocked, supply, self._reached.first_maker)
            matters = [*supply.matters, *(product for each in fired for product in each.products)]
            self._freed[repair] = {("reaction", each.id) for each in fired}
            self._freed[repair].update(("matter", matter) for matter in matters)
        return self._freed[repair]
