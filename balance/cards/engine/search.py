"""The `search` bot: it tries greedy's best moves in matches that it imagines.

It guesses the hidden cards from how many of each it cannot see, so it cannot peek.
"""

import numpy as np

from balance.cards.engine.arrays import Record, copy_into
from balance.cards.engine.bots import best_scored, decision_luck, greedy_move, move_lot
from balance.cards.engine.compiling import inlined, step
from balance.cards.engine.game import MULLIGAN, Game
from balance.cards.engine.moves import list_moves
from balance.cards.engine.offers import damage_due
from balance.cards.engine.piles import CARD_MASK, draw, shuffle_in
from balance.cards.engine.state import Match, are_allies
from balance.cards.engine.turns import make_move, next_turn
from balance.cards.engine.zones import copy_zone
from balance.montecarlo.streams import derive

CANDIDATES = 4
GUESSES = 16
# A candidate that is not ahead after this many guesses gets no more.
_EARLY_GUESSES = 4

# An imagined match is valued in these units. A later candidate must lead by the margin, on average.
_STILL_IN, _HEALTH, _DAMAGE_DUE, _CARD, _MARGIN = 30, 10, 7, 2, 1
_STRUCK_OFF = -(2**62)


@inlined
def search_move(game: Game, match: Match, imagined: Match) -> Record:
    """The candidate that does best over the same guesses, tried in greedy's order."""
    best, best_early, best_total = greedy_move(game, match), _STRUCK_OFF, _STRUCK_OFF
    luck = decision_luck(match)
    for _ in range(CANDIDATES if match.now.moves > 1 else 0):
        move = match.moves[best_scored(game, match)]
        if move.score == _STRUCK_OFF:
            break
        _strike_off(game, match, move)
        if move.action == MULLIGAN and not move.count:
            continue
        early = total = 0
        for guess in range(GUESSES):
            _imagine(game, match, imagined, derive(luck, guess))
            total += _roll_out(game, imagined, move)
            if guess < _EARLY_GUESSES:
                early = total
            if guess + 1 == _EARLY_GUESSES and early <= best_early:
                break
        if early > best_early and total > best_total + _MARGIN * GUESSES:
            best, best_early, best_total = move, early, total
    return best


@step
def _strike_off(game: Game, match: Match, move: Record) -> None:
    """Rule out a move, wherever it is listed."""
    lot = move_lot(game, move, match.now.luck)
    for at in range(match.now.moves):
        if move_lot(game, match.moves[at], match.now.luck) == lot:
            match.moves[at].score = _STRUCK_OFF


@step
def _imagine(game: Game, match: Match, imagined: Match, luck: np.uint64) -> None:
    """Copy what the seat can see, and deal all other cards anew."""
    now, seats, cards = imagined.now, len(game.seats), len(game.cards)
    now.round, now.seat, now.used = match.now.round, match.now.seat, match.now.used
    now.luck, now.finished, now.deck, now.shuffles, now.decisions = luck, 0, 0, 0, 0
    unseen = imagined.zones.discard
    for card in range(cards):
        unseen[card] = 0
        for seat in range(seats):
            is_own = seat == now.seat
            imagined.hands[seat, card] = match.hands[seat, card] if is_own else 0
            unseen[card] += 0 if is_own else match.hands[seat, card]
    for at in range(match.now.deck):
        unseen[match.deck[at] & CARD_MASK] += 1
    for card in range(cards):
        shuffle_in(game, imagined, card, unseen[card])
    now.shuffles += 1
    copy_into(imagined.zones.discard, match.zones.discard, cards)
    for seat in range(seats):
        copy_zone(match.zones, seat, imagined.zones, seat)
        held = imagined.zones.fill[seat].cards = match.zones.fill[seat].cards
        copy_into(imagined.zones.held[seat], match.zones.held[seat], held)
        imagined.players[seat] = match.players[seat]
        if seat != now.seat:
            imagined.players[seat].hand = 0
            draw(game, imagined, seat, match.players[seat].hand)


@inlined
def _roll_out(game: Game, imagined: Match, move: Record) -> int:
    """Make a move, let greedy play on for a turn a seat, and value the outcome."""
    seat, turns = imagined.now.seat, 0
    while True:
        if make_move(game, imagined, move):
            next_turn(game, imagined)
            turns += 1
        if imagined.now.finished or turns == len(game.seats):
            return _value(game, imagined, seat)
        list_moves(game, imagined)
        move = greedy_move(game, imagined)


@step
def _value(game: Game, match: Match, seat: int) -> int:
    value = 0
    for other in range(len(game.seats)):
        player = match.players[other]
        if player.health:
            due = min(damage_due(game, match, other)[1], player.health + 1)
            standing = _STILL_IN + _HEALTH * player.health - _DAMAGE_DUE * due + _CARD * player.hand
            value += standing if are_allies(game, seat, other) else -standing
    return value
