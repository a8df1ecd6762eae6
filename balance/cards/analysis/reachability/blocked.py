"""Everything that cannot be reached: where its blockage begins, and the least that frees it."""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import networkx as nx
import pandas as pd

from balance import limits
from balance.cards.analysis.reachability.closure import Reasons
from balance.cards.names import Thing, card_name, matter_name, name_of
from balance.cards.rules import Rules
from balance.cards.rules.firing import by_reactant
from balance.cards.rules.supply import (
    NameList,
    cards_of,
    deck_copies,
    fits_in_hand,
    hand_needed,
    shortfall,
)
from balance.cards.spec import CardSet, Matter, Reaction
from balance.cards.tables import table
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
    cards: CardSet, rules: Rules, start: NameList = None, conditions: NameList = None
) -> pd.DataFrame:
    """One row for each blocked matter and reaction, by id.

    `reason` looks one step back, `chain` leads on to the `root`, and `root_cause` is what is wrong
    there. `fix` is the smallest cure in words. It is `game.replace(change)` and, where a new card
    is needed, `game.extend(expansion)`; each is None when it has no part in the cure.
    """
    reasons = Reasons(cards, rules, start, conditions)
    roots, repairs = Roots(reasons), _Repairs(reasons)
    causes = {root: _root_cause(reasons, roots, root) for root in roots.behind}
    rows = []
    for thing in roots.blocked:
        (kind, id), root = thing, roots.root[thing]
        if repair := repairs.smallest(thing):
            cure = _in_words(cards, rules, repair), _change(repair), _expansion(repair)
        else:
            cure = _beyond_the_deck(reasons, root), None, None
        traced = _chain(roots, thing), root[1], causes[root]
        rows.append((id, kind, name_of(cards, thing), reasons.of(thing), *traced, *cure))
    return table(rows, _COLUMNS, index="id")


class Roots:
    """The nearest root of everything blocked.

    A root is blocked for a reason of its own, or stands for a circle of matters that each wait
    for another.
    """

    def __init__(self, reasons: Reasons) -> None:
        self._reasons = reasons
        cards, reached = reasons.cards, reasons.reached
        self._users = by_reactant(reasons.blocked_reactions)
        self.blocked: list[Thing] = [
            *[("matter", id) for id in cards.matters if id not in reached.matters],
            *[("reaction", id) for id in cards.reactions if id not in reached.reactions],
        ]
        self.root: dict[Thing, Thing] = {}
        self.waits_for: dict[Thing, Thing] = {}  # the next thing on the way to the root
        self.behind: dict[Thing, list[Thing]] = {}  # what each root holds up
        self._follow(filter(self._has_own_cause, self.blocked))
        self.circles = self._circles()  # the matters of each circle, by its root
        self._follow(self.circles)

    def _has_own_cause(self, thing: Thing) -> bool:
        (kind, id), reasons = thing, self._reasons
        if kind == "matter":
            return id not in reasons.makers or bool(reasons.copies_wanted(thing))
        reaction = reasons.cards.reactions[id]
        return (
            not reasons.cards.is_sound(reaction)
            or bool(reasons.absent_conditions(reaction))
            or not reasons.absent_reactants(reaction)
        )

    def _held_up_by(self, thing: Thing) -> list[Thing]:
        (kind, id), cards = thing, self._reasons.cards
        if kind == "matter":
            return [("reaction", reaction.id) for reaction in self._users.get(id, ())]
        reaction, reachable = cards.reactions[id], self._reasons.reached.matters
        products = reaction.products if cards.is_sound(reaction) else ()
        return [("matter", product) for product in products if product not in reachable]

    def _follow(self, roots: Iterable[Thing]) -> None:
        queue = deque(roots)
        for root in queue:
            self.root[root], self.behind[root] = root, []
        while queue:
            thing = queue.popleft()
            for later in self._held_up_by(thing):
                if later not in self.root:
                    self.root[later], self.waits_for[later] = self.root[thing], thing
                    self.behind[self.root[thing]].append(later)
                    queue.append(later)

    def _circles(self) -> dict[Thing, list[str]]:
        """What is left has no root upstream, so it begins at groups that nothing leads into."""
        left = [thing for thing in self.blocked if thing not in self.root]
        edges = [(thing, later) for thing in left for later in self._held_up_by(thing)]
        groups = nx.condensation(nx.DiGraph([edge for edge in edges if edge[1] not in self.root]))
        circles = sorted(
            sorted(id for kind, id in groups.nodes[group]["members"] if kind == "matter")
            for group, ways_in in groups.in_degree
            if not ways_in
        )
        return {("matter", matters[0]): matters for matters in circles}


def _chain(roots: Roots, thing: Thing) -> tuple[str, ...]:
    """The ids from the thing to its root. A long chain has '…' in place of its later links."""
    chain = [thing[1]]
    while thing in roots.waits_for:
        if len(chain) == _LONGEST_CHAIN:
            return (*chain[:-1], "…", roots.root[thing][1])
        thing = roots.waits_for[thing]
        chain.append(thing[1])
    return tuple(chain)


def _root_cause(reasons: Reasons, roots: Roots, root: Thing) -> str:
    if root in roots.circles:
        names = listing(matter_name(reasons.cards, matter) for matter in roots.circles[root])
        source = "one another" if len(roots.circles[root]) > 1 else "itself"
        return f"{names} can be made only from {source}."
    return f"{name_of(reasons.cards, root)}: {reasons.of(root)}"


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


def _beyond_the_deck(reasons: Reasons, root: Thing) -> str:
    (kind, id), cards = root, reasons.cards
    if kind == "matter":
        cure = f"Begin with a way to build or yield {matter_name(cards, id)}."
    elif not cards.is_sound(reaction := cards.reactions[id]):
        cure = f"Correct the definition of {id}."
    elif not reasons.supply.conditions_on_cards and (absent := reasons.absent_conditions(reaction)):
        cure = f"Add {listing(absent)} to the given conditions."
    else:
        cure = "Something else that it needs can be neither built nor yielded."
    return f"No change to the deck frees it. {cure}"


class _Repairs:
    """Works repairs forward from the roots. A repair only adds, so merging two loses nothing."""

    def __init__(self, reasons: Reasons) -> None:
        self._reasons, self._cards, self._reached = reasons, reasons.cards, reasons.reached
        self._copies = deck_copies(self._cards)
        self._to_yield = {matter: [NO_CHANGE] for matter in self._reached.first_maker}
        self._to_fire: dict[str, list[Repair]] = {}
        self._propagate(reasons.blocked_reactions)

    def smallest(self, thing: Thing) -> Repair | None:
        """The repair for a blocked thing, or None if no change to the deck or the hand frees it."""
        kind, id = thing
        found = self._to_fire.get(id, [])
        if kind == "matter":
            found = self._best(self._to_yield.get(id, []) + self._to_build(self._cards.matters[id]))
        return next(iter(found), None)

    def _propagate(self, blocked: list[Reaction]) -> None:
        users = by_reactant(blocked)
        queue, queued = deque(blocked), {each.id for each in blocked}
        while queue:
            reaction = queue.popleft()
            queued.remove(reaction.id)
            repairs = self._to_fire[reaction.id] = self._for_reaction(reaction)
            for product in reaction.products:
                if (known := self._to_yield.get(product, [])) == [NO_CHANGE]:
                    continue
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
            if matter in self._reached.first_maker:
                continue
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
        if not self._reached.supply.conditions_on_cards:
            return []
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
