"""The `search` bot: it tries a shortlist of moves in matches that it imagines.

It guesses the hidden cards from how many of each it cannot see, so it cannot peek. It is a kernel
of its own, and so is compiled only when it plays.
"""

from typing import NamedTuple

import numpy as np

from balance.cards.engine.arrays import NONE, Ints, Record, Records, copy_into, row
from balance.cards.engine.bots import (
    GAINFUL,
    POINTLESS,
    best_scored,
    decision_luck,
    greedy_move,
    move_lot,
)
from balance.cards.engine.game import CRYSTALLISE, EXTRACT, MULLIGAN, OXYGEN, Game
from balance.cards.engine.lookahead import (
    Sequences,
    best_sequence,
    new_sequences,
    nth_play,
    sequence_length,
)
from balance.cards.engine.moves import add_card, damage_due, list_moves
from balance.cards.engine.state import (
    CARD_MASK,
    MOVE,
    Match,
    are_allies,
    draw,
    new_match,
    shuffle_in,
    turn_deck_over,
)
from balance.cards.engine.turns import make_move, next_turn
from balance.cards.engine.zones import copy_held_cards, copy_zone
from balance.montecarlo.compiling import by_reference, helper
from balance.montecarlo.jit import kernel
from balance.montecarlo.streams import derive

GUESSES = 24
CANDIDATES = 8
_SEQUENCES = 512
# The rest of the shortlist is kept for two mulligans, oxygen and a sequence.
_GAINFUL_CANDIDATES = 3

# A seat's standing is reckoned in these units.
_STILL_IN, _HEALTH, _DAMAGE_DUE, _DEADLY, _CARD = 300, 100, 75, 70, 35
# An imagined match is worth from -_WON to _WON, and half of that with a lead of _CLEAR_LEAD.
_WON, _CLEAR_LEAD = 1000, 400
# What another move must gain over greedy's, in all the guesses together.
_EVIDENCE = 200
# Greedy's price for a card only breaks ties.
_PER_WORTH = 0.001


class Thoughts(NamedTuple):
    """Room for what the bot imagines."""

    imagined: Match
    shortlist: Records  # a move's `parent` is the end of the sequence that it begins, or 0
    tree: Sequences


def new_thoughts(game: Game) -> Thoughts:
    return Thoughts(new_match(game), np.zeros(CANDIDATES, MOVE), new_sequences(_SEQUENCES))


@kernel
def search_move(tables: Game, state: Match, room: Thoughts) -> None:
    """Put in place of greedy's chosen move the candidate that does best over the same guesses."""
    game, match, thoughts = by_reference(tables), by_reference(state), by_reference(room)
    luck, best, best_total = decision_luck(match), 0, 0
    candidates = _fill_shortlist(game, match, thoughts)
    for at in range(candidates if candidates > 1 else 0):
        total = 0 if at else _EVIDENCE
        for guess in range(GUESSES):
            _imagine(game, match, thoughts.imagined, derive(luck, guess))
            total += _roll_out(game, thoughts, thoughts.shortlist[at])
        if at == 0 or total > best_total:
            best, best_total = at, total
    match.moves[match.now.chosen] = thoughts.shortlist[best]


@helper
def _fill_shortlist(game: Game, match: Match, thoughts: Thoughts) -> int:
    """List greedy's move, its next best gainful ones, the exchanges and the best sequence.

    Greedy exchanges cards last. Doing so first often pays, as the new ones may make a better play.
    """
    shortlist, move, count = thoughts.shortlist, match.moves[match.now.chosen], 0
    while count == 0 or (move.score > GAINFUL and count < _GAINFUL_CANDIDATES):
        count = _add_candidate(game, shortlist, count, move)
        move.score = POINTLESS
        move = match.moves[best_scored(game, match)]
    for at in range(match.now.moves):
        move = match.moves[at]
        if move.action == MULLIGAN:
            count = _add_candidate(game, shortlist, count, move)
            spare = thoughts.imagined.hands[0]
            copy_into(spare, match.hands[match.now.seat], len(spare))
            _set_aside(game, spare, shortlist[0])
            _pick_least_missed(game, spare, len(match.deck), move)
        if move.action in (MULLIGAN, OXYGEN):
            count = _add_candidate(game, shortlist, count, move)
    last = _plan(game, match, thoughts)
    if last:
        count = min(count, CANDIDATES - 1)
        shortlist[count] = thoughts.tree.plays[nth_play(thoughts.tree, last, 0)]
        shortlist[count].parent = last
        count += 1
    return count


@helper
def _plan(game: Game, match: Match, thoughts: Thoughts) -> int:
    """The end, in the tree, of the best sequence of several plays on the weakest enemy; or 0."""
    imagined, weakest, least = thoughts.imagined, NONE, 0
    for seat in range(len(game.seats)):
        left = match.players[seat].health - damage_due(game, match, seat)[0]
        is_enemy = match.players[seat].health > 0 and not are_allies(game, match.now.seat, seat)
        if is_enemy and (weakest == NONE or left < least):
            weakest, least = seat, left
    _imagine(game, match, imagined, decision_luck(match))
    imagined.now.moves = 0
    last = best_sequence(game, imagined, weakest, thoughts.tree)[0]
    return last if sequence_length(thoughts.tree, last) > 1 else 0


@helper
def _add_candidate(game: Game, shortlist: Records, count: int, move: Record) -> int:
    """Add a move unless it is there already or does nothing, and return the new count."""
    if count == CANDIDATES or (move.action == MULLIGAN and not move.count):
        return count
    lot = move_lot(game, move, np.uint64(0))
    for at in range(count):
        if move_lot(game, shortlist[at], np.uint64(0)) == lot:
            return count
    shortlist[count] = move
    shortlist[count].parent = 0
    return count + 1


@helper
def _imagine(game: Game, match: Match, imagined: Match, luck: np.uint64) -> None:
    """Copy what the seat can see, and deal all other cards anew."""
    now, seats, cards = imagined.now, len(game.seats), len(game.cards)
    now.in_round, now.seat, now.used = match.now.in_round, match.now.seat, match.now.used
    now.attacks = match.now.attacks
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


@helper
def _roll_out(game: Game, thoughts: Thoughts, move: Record) -> int:
    """Make a move, or the sequence that it begins, and let greedy play on for a round.

    The match is valued twice: after one's own turn, which holds little luck, and after the replies.
    """
    imagined, tree, last = thoughts.imagined, thoughts.tree, move.parent
    seat, turns, value, made = imagined.now.seat, 0, 0, 0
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
        made += 1
        if made < sequence_length(tree, last):
            move = tree.plays[nth_play(tree, last, made)]
        else:
            list_moves(game, imagined)
            move = imagined.moves[greedy_move(game, imagined)]


@helper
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


@helper
def _set_aside(game: Game, hand: Ints, move: Record) -> None:
    """Take from a copy of the hand the cards that a move would spend."""
    for at in range(0 if move.action == MULLIGAN else move.count):
        hand[move.cards[at]] -= 1
    if move.matter != NONE and move.action not in (CRYSTALLISE, EXTRACT):
        for card in row(game.chemistry.composition, move.matter):
            hand[card] = max(hand[card] - 1, 0)  # an opened card is not in the hand


@helper
def _pick_least_missed(game: Game, hand: Ints, deck: int, mulligan: Record) -> None:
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


@helper
def _promise(game: Game, hand: Ints, seen: float) -> float:
    """The harm of every prospect, by the rough chance that this share of the deck completes it."""
    total = 0.0
    for prospect in range(len(game.prospect_harms)):
        chance = 1.0
        for card in row(game.prospects, prospect):
            hand[card] -= 1
            if hand[card] < 0:
                chance *= min(seen * game.cards[card].copies / -hand[card], 1.0)
        for card in row(game.prospects, prospect):
            hand[card] += 1
        total += chance * game.prospect_harms[prospect]
    return total
