"""What a deck supplies before any reaction: matters built from a hand, and conditions."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

from balance.cards.names import condition_names, find_conditions, find_matters
from balance.cards.rules.damage import damage_type, harm_key
from balance.cards.rules.firing import shadows, sound_reactions
from balance.cards.rules.settings import Rules
from balance.cards.rules.start import guess_start
from balance.cards.spec import CardSet, Matter

NameList = str | Iterable[str] | None

# The sets of cards for a reaction multiply with each of its conditions.
_MOST_COVERS = 256


@dataclass(frozen=True)
class Supply:
    """Where reachability begins."""

    matters: tuple[str, ...]
    conditions: frozenset[str]
    copies: Mapping[str, int] | None  # None when card counts are ignored
    conditions_on_cards: bool = True  # or else they were given

    @cached_property
    def at_hand(self) -> frozenset[str]:
        return frozenset(self.matters)


def deck_copies(cards: CardSet) -> dict[str, int]:
    """The copies of each card in the deck."""
    return {id: card.copies for id, card in cards.cards.items()}


def supply_of(
    cards: CardSet, rules: Rules, start: NameList = None, conditions: NameList = None
) -> Supply:
    """The matters and conditions that are given here, or else in the rules, or else by the deck.

    With no cards at all, the matters are a guess, and every condition is supplied.
    """
    start = rules.start if start is None else start
    conditions = rules.conditions if conditions is None else conditions
    if not cards.cards:
        start = guess_start(cards).matters if start is None else start
        conditions = condition_names(cards) if conditions is None else conditions
    deck = deck_supply(cards, rules)
    return Supply(
        deck.matters if start is None else tuple(find_matters(cards, start)),
        deck.conditions if conditions is None else frozenset(find_conditions(cards, conditions)),
        deck.copies if start is None else None,
        conditions_on_cards=conditions is None,
    )


def deck_supply(cards: CardSet, rules: Rules, copies: Mapping[str, int] | None = None) -> Supply:
    """What the deck supplies to a match, or would with these copies of each card."""
    if copies is None:
        opens = is_allowed("open", rules), is_allowed("complete", rules)
        key = "supply", rules.hand_size, opens, harm_key(rules)
        return cards.remembered(key, lambda: deck_supply(cards, rules, deck_copies(cards)))
    built = tuple(
        id
        for id, matter in cards.matters.items()
        if matter.composition
        and not shortfall(matter.needs, copies)
        and fits_in_hand(matter, rules)
    )
    effects = (effect for id, card in cards.cards.items() if copies[id] for effect in card.effects)
    return Supply(built, frozenset(effects), copies)


def buildable(cards: CardSet, rules: Rules) -> list[Matter]:
    """The matters that a hand from the deck can build."""
    return [cards.matters[id] for id in deck_supply(cards, rules).matters]


def is_allowed(action: str, rules: Rules) -> bool:
    """Whether at least one seat may take the action."""
    return any(rules.actions.allows(action, seat) for seat in range(1, rules.players + 1))


def attacks_alone(matter: Matter, rules: Rules) -> bool:
    """Whether it is a legal attack just as it is. That is all that `is_illegal_attack` bars.

    Any matter attacks with a condition that turns it into a damaging product.
    """
    return damage_type(matter, rules) is not None and not matter.is_illegal_attack


def attacking_matters(cards: CardSet, rules: Rules) -> list[Matter]:
    """The matters with which a hand can attack an empty zone, alone or with condition cards."""
    supply, shadowed = deck_supply(cards, rules), shadows(cards, rules)
    turned = {
        each.reactants[0]
        for each in sound_reactions(cards)
        if len(each.reactants) == 1
        and each.conditions
        and each.id not in shadowed
        and supply.conditions.issuperset(each.conditions)
        and any(damage_type(cards.matters[product], rules) for product in each.products)
    }
    built = map(cards.matters.__getitem__, supply.matters)
    return [matter for matter in built if matter.id in turned or attacks_alone(matter, rules)]


def hand_needed(matter: Matter, rules: Rules) -> int:
    """The smallest hand that builds it. One card of a legal attack can be opened beforehand."""
    in_two_goes = (
        attacks_alone(matter, rules) and is_allowed("open", rules) and is_allowed("complete", rules)
    )
    return len(matter.composition) - in_two_goes


def fits_in_hand(matter: Matter, rules: Rules) -> bool:
    """Whether the hand limit lets it be built."""
    limit = rules.hand_size
    return len(matter.composition) <= limit or hand_needed(matter, rules) <= limit


def shortfall(needs: Mapping[str, int], copies: Mapping[str, int]) -> dict[str, int]:
    """Those of `needs` that the deck has too few copies for."""
    return {card: count for card, count in needs.items() if count > copies.get(card, 0)}


def cards_of(cards: CardSet, matters: Iterable[str]) -> Counter[str]:
    """The cards that it takes to build all these matters at once."""
    return Counter([card for matter in matters for card in cards.matters[matter].composition])


def condition_cards(cards: CardSet, conditions: Collection[str]) -> list[tuple[str, ...]]:
    """Each set of the deck's cards that supplies the conditions with none to spare, least first."""
    wanted = set(conditions)
    gives = {
        id: given
        for id, card in cards.cards.items()
        if card.copies and (given := wanted.intersection(card.effects))
    }

    def supplied(chosen: Iterable[str]) -> set[str]:
        return {condition for card in chosen for condition in gives[card]}

    covers: list[tuple[str, ...]] = [()]
    for condition in sorted(wanted):
        suppliers = [card for card, given in gives.items() if condition in given]
        grown = {
            cover if condition in supplied(cover) else tuple(sorted((*cover, card)))
            for cover in covers
            for card in suppliers
        }
        covers = sorted(grown, key=lambda cover: (len(cover), cover))[:_MOST_COVERS]
    return [
        cover for cover in covers if all(supplied(set(cover) - {card}) != wanted for card in cover)
    ]


def is_oxygen(matter: Matter, cards: CardSet) -> bool:
    """Whether it is O2: by its formula, which may be written O₂, or by its two cards."""
    atoms = [
        cards.cards[card].own_name if card in cards.cards else card for card in matter.composition
    ]
    return normalize("NFKC", matter.own_name) == "O2" or atoms == ["O", "O"]


def is_elemental_metal(matter: Matter, cards: CardSet) -> bool:
    """Whether its categories say so, or it is made of one kind of card, a metal."""
    labels = list(matter.categories)
    if len(matter.needs) == 1 and (card := cards.cards.get(matter.composition[0])):
        labels.append(card.category)
    return any(label.casefold() in ("elemental_metal", "metal") for label in labels)
