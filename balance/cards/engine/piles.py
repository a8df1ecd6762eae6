"""The deck and the hands.

A shuffle gives each card a ticket keyed by the shuffle, the card's id and the copy, and the lowest
ticket is drawn first. So a change to the deck leaves the order of all other cards as it was.
"""

import numpy as np

from balance.cards.engine.events import Event
from balance.cards.engine.game import Game
from balance.cards.engine.state import Match, note
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import derive

# A ticket's lowest bits hold its card.
CARD_MASK = 2**16 - 1


@helper
def shuffle_in(game: Game, match: Match, card: int, copies: int) -> None:
    """Put copies of a card into the deck, as part of the shuffle under way."""
    now = match.now
    key = derive(derive(now.luck, now.shuffles), game.cards[card].key)
    for copy in range(copies):
        match.deck[now.deck] = np.int64(derive(key, copy) >> np.uint64(1)) & ~CARD_MASK | card
        now.deck += 1


@helper
def draw(game: Game, match: Match, seat: int, wanted: int) -> None:
    """Draw up to the hand limit, and while the deck or the discard pile has cards."""
    for _ in range(min(wanted, game.rules.hand_size - match.players[seat].hand)):
        if not match.now.deck:
            _reshuffle(game, match, seat)
        if not match.now.deck:
            return
        take(match, seat, _top_card(match))


@helper
def turn_deck_over(match: Match) -> None:
    """Reverse the order in which the deck is drawn."""
    for at in range(match.now.deck):
        match.deck[at] ^= 2**63 - 1 - CARD_MASK


@helper
def take(match: Match, seat: int, card: int) -> None:
    match.hands[seat, card] += 1
    match.players[seat].hand += 1
    note(match, Event.DRAWN, seat, card, 1)


@helper
def give_up(match: Match, card: int, why: Event) -> None:
    """Take a card from the hand of the seat whose turn it is."""
    seat = match.now.seat
    match.hands[seat, card] -= 1
    match.players[seat].hand -= 1
    note(match, why, seat, card, 1)


@helper
def _reshuffle(game: Game, match: Match, seat: int) -> None:
    discard = match.zones.discard
    for card in range(len(discard)):
        shuffle_in(game, match, card, discard[card])
        discard[card] = 0
    if match.now.deck:
        match.now.shuffles += 1
        note(match, Event.SHUFFLED, seat, 0, 1)


@helper
def _top_card(match: Match) -> int:
    deck, size = match.deck, match.now.deck
    lowest = deck[0]
    for at in range(size):
        lowest = min(lowest, deck[at])
    top = 0
    while deck[top] != lowest:
        top += 1
    deck[top] = deck[size - 1]
    match.now.deck -= 1
    return lowest & CARD_MASK
