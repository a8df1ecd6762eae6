"""The kernel that plays whole matches, from the rules' steps: list the moves, make one, go on."""

import numpy as np

from balance.cards.engine.arrays import NONE, Ints, copy_into, row
from balance.cards.engine.bots import greedy_move, random_move
from balance.cards.engine.game import (
    COMPLETE,
    CRYSTALLISE,
    DISPEL,
    EXTRACT,
    GREEDY,
    OPEN,
    RANDOM,
    Game,
)
from balance.cards.engine.moves import list_moves
from balance.cards.engine.state import CARD_MASK, Match, MatchEvent
from balance.cards.engine.turns import deal, is_last_of_round, make_move, next_turn
from balance.cards.engine.zones import SEATS, held_cards
from balance.montecarlo.compiling import by_reference, helper
from balance.montecarlo.jit import kernel
from balance.montecarlo.streams import derive

PLACES = ("deck", "hand", "reaction", "element", "discard")
DECK, HAND, REACTION, ELEMENT, DISCARD = range(len(PLACES))


@kernel
def play_matches(
    tables: Game,
    state: Match,
    seed: np.uint64,
    runs: Ints,
    counts: Ints,
    places: Ints,
    latest: Ints,
) -> bool:
    """Play each of `runs`. A row of `counts` receives its first counts, as many as fit.

    False means a pause before a move of a bot that is not compiled here. The moves are listed and
    `now.chosen` is greedy's: change it, and call again to go on.

    `places` (rounds, cards, places, 2) gains each round's change in the copies that lie in each
    place, and in their square; it may have no rounds. `latest` (2, cards, places) is scratch.
    """
    game, match = by_reference(tables), by_reference(state)
    now = match.now
    while now.played < len(counts):
        if now.finished:
            deal(game, match, derive(seed, runs[now.played]))
            turn_is_over = True
        else:
            turn_is_over = now.chosen != NONE and make_move(game, match, match.moves[now.chosen])
        if turn_is_over:
            if len(places) and (now.finished or is_last_of_round(match)):
                _tally_places(game, match, places, latest)
            next_turn(game, match)
        if now.finished:
            copy_into(counts[now.played], match.counts, counts.shape[1])
            now.played += 1
        else:
            list_moves(game, match)
            if counts.shape[1] == len(match.counts):
                _note_usable_cards(game, match)
            # Greedy looks for every bot, since its second plays count as possible too.
            now.chosen = greedy_move(game, match)
            bot = game.seats[now.seat].bot
            if bot == RANDOM:
                now.chosen = random_move(game, match)
            if bot > GREEDY or now.pauses:
                return False
    return True


@helper
def _note_usable_cards(game: Game, match: Match) -> None:
    for card in match.in_hand[: match.now.in_hand]:
        _note_once_a_turn(match, MatchEvent.HELD, card)
    for move in match.moves[: match.now.moves]:
        for at in range(0 if move.action == OPEN else move.count):
            _note_once_a_turn(match, MatchEvent.USABLE, move.cards[at])
        if move.matter != NONE and move.action not in (CRYSTALLISE, EXTRACT):
            opened = (
                match.players[move.target].opened if move.action in (COMPLETE, DISPEL) else NONE
            )
            for card in row(game.chemistry.composition, move.matter):
                if card == opened:
                    opened = NONE
                else:
                    _note_once_a_turn(match, MatchEvent.USABLE, card)


@helper
def _note_once_a_turn(match: Match, event: MatchEvent, card: int) -> None:
    turn, noted = match.now.in_round * SEATS + match.now.seat, event.value - MatchEvent.HELD.value
    match.counts[match.first_count[event.value] + card] += match.last_noted[noted, card] != turn
    match.last_noted[noted, card] = turn


@helper
def _tally_places(game: Game, match: Match, places: Ints, latest: Ints) -> None:
    """Changes are tallied, so that a finished match keeps its last state at no cost."""
    before, after, this_round = latest[0], latest[1], match.now.in_round
    _count_places(game, match, after)
    for card in range(len(game.cards)):
        for place in range(DISCARD + 1):
            old, new = before[card, place] if this_round else 0, after[card, place]
            places[this_round, card, place, 0] += new - old
            places[this_round, card, place, 1] += new * new - old * old
            before[card, place] = new


@helper
def _count_places(game: Game, match: Match, copies: Ints) -> None:
    for card in range(len(game.cards)):
        copies[card, HAND] = copies[card, REACTION] = copies[card, ELEMENT] = 0
        copies[card, DECK], copies[card, DISCARD] = 0, match.zones.discard[card]
        for seat in range(len(game.seats)):
            copies[card, HAND] += match.hands[seat, card]
            copies[card, REACTION] += match.zones.conditions[seat, card]
    for at in range(match.now.deck):
        copies[match.deck[at] & CARD_MASK, DECK] += 1
    for seat in range(len(game.seats)):
        for held in held_cards(match.zones, seat):
            copies[held.card, REACTION] += 1
        if match.players[seat].opened != NONE:
            copies[match.players[seat].opened, ELEMENT] += 1
