"""All that follows from a supply, when a reaction needs all its reactants; and why not the rest."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from balance.cards.names import Thing, card_name, equations, matter_name
from balance.cards.rules import Rules
from balance.cards.rules.firing import by_product, sound_reactions
from balance.cards.rules.supply import (
    NameList,
    Supply,
    cards_of,
    fits_in_hand,
    shortfall,
    supply_of,
)
from balance.cards.spec import CardSet, Matter, Reaction
from balance.formatting import listing


@dataclass(frozen=True, eq=False)
class Closure:
    """The reachable matters and reactions, each with its depth."""

    supply: Supply
    matters: Mapping[str, int]
    reactions: Mapping[str, int]
    first_maker: Mapping[str, str]  # for each matter that a reachable reaction yields


def closure(cards: CardSet, supply: Supply) -> Closure:
    """What can be reached from the supply, and at what depth. Most analyses begin here."""
    copies = None if supply.copies is None else tuple(supply.copies.items())
    key = "closure", supply.matters, supply.conditions, copies, supply.conditions_on_cards
    return cards.remembered(key, lambda: _closure(cards, supply))


def _closure(cards: CardSet, supply: Supply) -> Closure:
    fired = spread(cards, sound_reactions(cards), supply)
    first_maker = {product: each.id for each in reversed(fired) for product in each.products}
    if supply.copies is not None:
        # A reaction that waited for copies came late; depths follow the reactants alone.
        fired = spread(cards, fired, replace(supply, copies=None))
    matters = dict.fromkeys(supply.matters, 0)
    reactions = {}
    for reaction in fired:
        depth = reactions[reaction.id] = 1 + max(map(matters.__getitem__, reaction.reactants))
        for product in reaction.products:
            matters.setdefault(product, depth)
    return Closure(supply, matters, reactions, first_maker)


def spread(
    cards: CardSet, reactions: Iterable[Reaction], supply: Supply, yielded: Container[str] = ()
) -> list[Reaction]:
    """Those of `reactions` that can fire, breadth first, in time linear in their number.

    `yielded` are matters that other reactions are already known to yield.
    """
    at_hand, made, users = supply.at_hand, set(), defaultdict(list)
    missing: dict[str, int] = {}
    ready: deque[Reaction] = deque()
    for reaction in reactions:
        if supply.conditions.issuperset(reaction.conditions):
            absent = 0
            for matter in set(reaction.reactants):
                if matter in yielded:
                    made.add(matter)
                else:
                    users[matter].append(reaction)
                    absent += matter not in at_hand
            missing[reaction.id] = absent
            if not absent:
                ready.append(reaction)
    fired: dict[str, Reaction] = {}
    while ready:
        reaction = ready.popleft()
        if reaction.id in fired or copies_lacking(cards, reaction, supply.copies, made):
            continue
        fired[reaction.id] = reaction
        for product in reaction.products:
            made.add(product)
            # A matter that could be built already may now free a reaction short of copies.
            for user in users.pop(product, ()):
                missing[user.id] -= product not in at_hand
                if not missing[user.id]:
                    ready.append(user)
    return list(fired.values())


def copies_lacking(
    cards: CardSet,
    reaction: Reaction,
    copies: Mapping[str, int] | None,
    yielded: Container[str] = (),
) -> dict[str, int]:
    """The copies that the reactants need together, for each card of which the deck has fewer.

    A product may hold fewer cards than its composition, so `yielded` reactants do not count.
    """
    if copies is None:
        return {}
    built = [matter for matter in reaction.reactants if matter not in yielded]
    return shortfall(cards_of(cards, built), copies) if built else {}


class Reasons:
    """What a game's closure leaves out, and why, looking one step back."""

    def __init__(
        self, cards: CardSet, rules: Rules, start: NameList = None, conditions: NameList = None
    ) -> None:
        self.cards, self.rules = cards, rules
        self.supply = supply_of(cards, rules, start, conditions)
        self.reached = closure(cards, self.supply)

    @cached_property
    def makers(self) -> Mapping[str, list[Reaction]]:
        """The reactions that yield each blocked matter. They are all blocked."""
        return by_product(self.blocked_reactions)

    @cached_property
    def blocked_reactions(self) -> list[Reaction]:
        """Those whose definitions are sound."""
        fired = self.reached.reactions
        return [each for each in sound_reactions(self.cards) if each.id not in fired]

    def of(self, thing: Thing) -> str:
        """Why a matter is neither built nor yielded, or all that a reaction lacks."""
        kind, id = thing
        if kind == "reaction":
            return self._of_reaction(self.cards.reactions[id])
        unmade = "no reaction yields it"
        if makers := self.makers.get(id):
            blocked = equations(self.cards, makers, 2)
            unmade = f"every reaction that yields it is blocked ({blocked})"
        return f"{self._unbuilt(self.cards.matters[id])}, and {unmade}."

    def unsupplied(self, condition: str) -> str:
        """Why a condition is absent."""
        if not self.supply.conditions_on_cards:
            return f"{condition} is not among the given conditions."
        return f"No card in the deck supplies {condition}."

    def absent_conditions(self, reaction: Reaction) -> list[str]:
        """Its conditions that nothing supplies."""
        return [each for each in reaction.conditions if each not in self.supply.conditions]

    def absent_reactants(self, reaction: Reaction) -> list[str]:
        """Its reactants that are blocked."""
        reachable = self.reached.matters
        return [each for each in dict.fromkeys(reaction.reactants) if each not in reachable]

    def copies_wanted(self, thing: Thing) -> dict[str, int]:
        """The copies that would bring a matter, or a reaction's reactants, if the deck had them."""
        (kind, id), cards, copies = thing, self.cards, self.supply.copies
        if kind == "matter":
            matter = cards.matters[id]
            could_be_built = copies and fits_in_hand(matter, self.rules)
            return shortfall(matter.needs, copies or {}) if could_be_built else {}
        reaction = cards.reactions[id]
        if not cards.is_sound(reaction) or self.absent_reactants(reaction):
            return {}
        return copies_lacking(cards, reaction, copies, self.reached.first_maker)

    def _of_reaction(self, reaction: Reaction) -> str:
        if not self.cards.is_sound(reaction):
            return self._unsound(reaction)
        sentences = [self.unsupplied(each) for each in self.absent_conditions(reaction)]
        if absent := self.absent_reactants(reaction):
            names = listing([matter_name(self.cards, matter) for matter in absent])
            sentences.append(f"It needs {names}, which cannot be reached.")
        elif lacking := self.copies_wanted(("reaction", reaction.id)):
            sentences.append(f"Together its reactants take {self._too_few(lacking)}.")
        return " ".join(sentences)

    def _unbuilt(self, matter: Matter) -> str:
        copies = self.supply.copies
        if copies is None:
            return "It is not among the starting matters"
        if not matter.composition:
            return "It has no composition"
        if unknown := [card for card in matter.needs if card not in copies]:
            return f"Its composition names {listing(map(repr, unknown))}, which is not a card"
        causes = []
        if lacking := shortfall(matter.needs, copies):
            causes.append(self._too_few(lacking))
        if not fits_in_hand(matter, self.rules):
            causes.append(f"{len(matter.composition)} cards (a hand holds {self.rules.hand_size})")
        return f"It takes {' and '.join(causes)}"

    def _too_few(self, lacking: Mapping[str, int]) -> str:
        return listing(
            f"{count} {card_name(self.cards, card)} "
            f"(the deck has {self.cards.cards[card].copies or 'none'})"
            for card, count in lacking.items()
        )

    def _unsound(self, reaction: Reaction) -> str:
        if not reaction.reactants or not reaction.products:
            return f"It has no {'products' if reaction.reactants else 'reactants'}."
        named = dict.fromkeys((*reaction.reactants, *reaction.products))
        unknown = [repr(matter) for matter in named if matter not in self.cards.matters]
        return f"It names {listing(unknown)}, which no matter is called."
