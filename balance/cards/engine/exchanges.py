"""The mulligan that `search` thinks up: the cards that help least towards this hand's attacks."""

from balance.cards.engine.arrays import NONE, Ints, Record, row
from balance.cards.engine.compiling import step
from balance.cards.engine.game import CRYSTALLISE, EXTRACT, MULLIGAN, Game
from balance.cards.engine.offers import add_card

# Greedy's price for a card only breaks ties.
_PER_WORTH = 0.001


@step
def set_aside(game: Game, hand: Ints, move: Record) -> None:
    """Take from a copy of the hand the cards that a move would spend."""
    for at in range(0 if move.action == MULLIGAN else move.count):
        hand[move.cards[at]] -= 1
    if move.matter != NONE and move.action not in (CRYSTALLISE, EXTRACT):
        for card in row(game.chemistry.composition, move.matter):
            hand[card] = max(hand[card] - 1, 0)  # an opened card is not in the hand


@step
def pick_least_missed(game: Game, hand: Ints, deck: int, mulligan: Record) -> None:
    """Fill a mulligan from a copy of the hand. Cards that clear one's own zone are kept."""
    mulligan.count, seen = 0, game.rules.mulligan / deck
    while mulligan.count < game.rules.mulligan:
        least_missed, most_left = NONE, 0.0
        for card in range(len(hand)):
            if hand[card] and not (game.cards[card].crystallises or game.cards[card].extracts):
                hand[card] -= 1
                left = _promise(game, hand, seen) - _PER_WORTH * game.cards[card].worth
                hand[card] += 1
                if least_missed == NONE or left > most_left:
                    least_missed, most_left = card, left
        if least_missed == NONE:
            break
        hand[least_missed] -= 1
        add_card(mulligan, least_missed)


@step
def _promise(game: Game, hand: Ints, seen: float) -> float:
    """The harm of every attack, by the rough chance that this share of the deck completes it."""
    total = 0.0
    for matter in game.attacks:
        chance = 1.0
        for card in row(game.chemistry.composition, matter):
            hand[card] -= 1
            if hand[card] < 0:
                chance *= min(seen * game.cards[card].copies / -hand[card], 1.0)
        for card in row(game.chemistry.composition, matter):
            hand[card] += 1
        total += chance * game.matters[matter].points * game.chemistry.lasts[matter]
    return total
