"""What the bots think of each card, reckoned from the game's data before a match."""

from collections.abc import Iterable

from balance.cards.damage import damage_points, settlements
from balance.cards.rules import Rules
from balance.cards.spec import CardSet, Matter
from balance.cards.supply import attacks_alone

BEST_WORTH = 20
_CONDITION_WORTH = 3
_TRICKS = frozenset({"CRYSTALLIZE", "EXTRACT"})
# Chances are whole numbers of this unit, so that they are the same on every machine.
_CERTAIN = 10**9


def card_worths(cards: CardSet, rules: Rules, buildable: Iterable[str]) -> dict[str, int]:
    """From 0 to `BEST_WORTH`: the harm that a card can expect to be part of, against the best."""
    promise = dict.fromkeys(cards.cards, 0)
    deck = cards.deck_size
    for matter in map(cards.matters.__getitem__, buildable):
        if attacks_alone(matter, rules):
            harm = damage_points(matter, rules) * settlements(matter, rules)
            for held in matter.needs:
                promise[held] += harm * _chance_of_the_rest(cards, deck, rules, matter, held)
    best = max(*promise.values(), 1)
    worths = {card: BEST_WORTH * value // best for card, value in promise.items()}
    for card in cards.cards.values():
        if _TRICKS.intersection(map(str.upper, card.effects)):
            worths[card.id] = BEST_WORTH
        elif card.effects:
            worths[card.id] = max(worths[card.id], _CONDITION_WORTH)
    return worths


def _chance_of_the_rest(cards: CardSet, deck: int, rules: Rules, matter: Matter, held: str) -> int:
    """Roughly, that half a hand brings the matter's other cards."""
    chance = _CERTAIN
    for card, needed in matter.needs.items():
        seen = min(cards.cards[card].copies * rules.hand_size, 2 * deck)
        for copy in range(1, needed + 1 - (card == held)):
            chance = chance * seen // (2 * deck * copy)
    return chance
