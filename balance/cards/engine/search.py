"""The `search` bot: it tries a shortlist of moves in matches that it imagines.

It guesses the hidden cards from how many of each it cannot see, so it cannot peek.
"""

import numpy as np

from balance.cards.engine.arrays import Ints, Record, copy_into
from balance.cards.engine.bots import (
    GAINFUL,
    POINTLESS,
    best_scored,
    decision_luck,
    greedy_move,
    move_lot,
)
from balance.cards.engine.compiling import inlined, step
from balance.cards.engine.exchanges import pick_least_missed, set_aside
from balance.cards.engine.game import MULLIGAN, OXYGEN, Game
from balance.cards.engine.moves import list_moves
from balance.cards.engine.offers import damage_due
from balance.cards.engine.piles import CARD_MASK, draw, shuffle_in, turn_deck_over
from balance.cards.engine.state import CANDIDATES, Match, are_allies
from balance.cards.engine.turns import make_move, next_turn
from balance.cards.engine.zones import copy_held_cards, copy_zone
from balance.montecarlo.streams import derive

GUESSES = 24
# The rest of the shortlist is kept for oxygen and two mulligans.
_GAINFUL_CANDIDATES = CANDIDATES - 3

# A seat's standing is reckoned in these units.
_STILL_IN, _HEALTH, _DAMAGE_DUE, _DEADLY, _CARD = 300, 100, 75, 70, 35
# An imagined match is worth from -_WON to _WON, and half of that with a lead of _CLEAR_LEAD.
_WON, _CLEAR_LEAD = 1000, 400
# What another move must gain over greedy's, in all the guesses together.
_EVIDENCE = 200


@inlined
def search_move(game: Game, match: Match, imagined: Match, greedy: Record) -> Record:
    """The candidate that does best over the same guesses, given the move that greedy chose."""
    candidates = _fill_shortlist(game, match, greedy, imagined.hands[0])
    luck, best, best_total = decision_luck(match), 0, 0
    for at in range(candidates if candidates > 1 else 0):
        total = 0 if at else _EVIDENCE
        for guess in range(GUESSES):
            _imagine(game, match, imagined, derive(luck, guess))
            total += _roll_out(game, imagined, match.shortlist[at])
        if at == 0 or total > best_total:
            best, best_total = at, total
    return match.shortlist[best]


@step
def _fill_shortlist(game: Game, match: Match, move: Record, spare: Ints) -> int:
    """List greedy's move, its next best gainful ones and the exchanges, and count them.

    Greedy exchanges cards last. Doing so first often pays, as the new ones may make a better play.
    `spare` is scratch, with the shape of a hand.
    """
    count = 0
    while count == 0 or (move.score > GAINFUL and count < _GAINFUL_CANDIDATES):
        count = _add_candidate(game, match, count, move)
        move.score = POINTLESS
        move = match.moves[best_scored(game, match)]
    for at in range(match.now.moves):
        move = match.moves[at]
        if move.action == MULLIGAN:
            count = _add_candidate(game, match, count, move)
            copy_into(spare, match.hands[match.now.seat], len(spare))
            set_aside(game, spare, match.shortlist[0])
            pick_least_missed(game, spare, len(match.deck), move)
        if move.action in (MULLIGAN, OXYGEN):
            count = _add_candidate(game, match, count, move)
    return count


@step
def _add_candidate(game: Game, match: Match, count: int, move: Record) -> int:
    """Add a move unless it is there already or does nothing, and return the new count."""
    if count == CANDIDATES or (move.action == MULLIGAN and not move.count):
        return count
    lot = move_lot(game, move, match.now.luck)
    for at in range(count):
        if move_lot(game, match.shortlist[at], match.now.luck) == lot:
            return count
    match.shortlist[count] = move
    return count + 1


@step
def _imagine(game: Game, match: Match, imagined: Match, luck: np.uint64) -> None:
    """Copy what the seat can see, and deal all other cards anew."""
    now, seats, cards = imagined.now, len(game.seats), len(game.cards)
    now.in_round, now.seat, now.used = match.now.in_round, match.now.seat, match.now.used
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
        copy_held_cards(match.zones, seat, imagined.zones, seat)
        imagined.players[seat] = match.players[seat]
        if seat != now.seat:
            imagined.players[seat].hand = 0
            draw(game, imagined, seat, match.players[seat].hand)


@inlined
def _roll_out(game: Game, imagined: Match, move: Record) -> int:
    """Make a move and let greedy play on for a turn a seat.

    The match is valued twice: after one's own turn, which holds little luck, and after the replies.
    """
    seat, turns, value = imagined.now.seat, 0, 0
    while True:
        if make_move(game, imagined, move):
            if turns == 0:
                value = _value(game, imagined, seat)
                # The others then draw the same cards, however many this seat took.
                turn_deck_over(imagined)
            next_turn(game, imagined)
            turns += 1
        if imagined.now.finished or turns == len(game.seats):
            return value + _value(game, imagined, seat)
        list_moves(game, imagined)
        move = greedy_move(game, imagined)


@step
def _value(game: Game, match: Match, seat: int) -> int:
    """The mean standing of a seat's team against that of the rest. A large lead adds little."""
    ours = theirs = allies = 0
    for other in range(len(game.seats)):
        player, standing = match.players[other], 0
        if player.health:
            at_next, in_all = damage_due(game, match, other)
            standing = _STILL_IN + _HEALTH * player.health + _CARD * player.hand
            standing -= _DAMAGE_DUE * min(in_all, player.health + 1)
            standing -= _DEADLY * (at_next >= player.health)
        if are_allies(game, seat, other):
            ours, allies = ours + standing, allies + 1
        else:
            theirs += standing
    if not ours or not theirs:
        return _WON if ours else -_WON
    lead = ours // allies - theirs // (len(game.seats) - allies)
    return _WON * lead // (_CLEAR_LEAD + abs(lead))
