"""The kernel that plays whole matches."""

import numpy as np

from balance.cards.engine.arrays import NONE, Ints, Record, copy_into
from balance.cards.engine.bots import greedy_move, random_move
from balance.cards.engine.compiling import by_reference, inlined, step
from balance.cards.engine.game import GREEDY, RANDOM, Game
from balance.cards.engine.moves import list_moves
from balance.cards.engine.piles import CARD_MASK
from balance.cards.engine.search import search_move
from balance.cards.engine.state import Match
from balance.cards.engine.turns import deal, is_last_of_round, make_move, next_turn
from balance.cards.engine.zones import held_cards
from balance.montecarlo.jit import kernel
from balance.montecarlo.streams import derive

PLACES = ("deck", "hand", "reaction", "element", "discard")
DECK, HAND, REACTION, ELEMENT, DISCARD = range(len(PLACES))


@kernel
def play_matches(
    tables: Game,
    state: Match,
    imagination: Match,
    seed: np.uint64,
    first_run: int,
    counts: Ints,
    places: Ints,
    latest: Ints,
) -> None:
    """Play a match for each row of `counts`, which receives the counts of its events.

    `places` (rounds, cards, places, 2) gains each round's change in the copies that lie in each
    place, and in their square; it may have no rounds. `latest` (2, cards, places) is scratch.
    """
    game, match, imagined = by_reference(tables), by_reference(state), by_reference(imagination)
    for run in range(len(counts)):
        deal(game, match, derive(seed, first_run + run))
        while not match.now.finished:
            if len(places) and is_last_of_round(match):
                _tally_places(game, match, places, latest)
            next_turn(game, match)
            turn_is_over = match.now.finished != 0
            while not turn_is_over:
                list_moves(game, match)
                turn_is_over = make_move(game, match, choose_move(game, match, imagined))
        if len(places):
            _tally_places(game, match, places, latest)
        copy_into(counts[run], match.counts, len(match.counts))


@inlined
def choose_move(game: Game, match: Match, imagined: Match) -> Record:
    """The listed move that the seat's bot makes."""
    bot = game.seats[match.now.seat].bot
    if bot == RANDOM:
        return random_move(game, match)
    move = greedy_move(game, match)
    return move if bot == GREEDY else search_move(game, match, imagined, move)


@step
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


@step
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
