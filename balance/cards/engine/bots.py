"""The `random` and `greedy` bots. Each gives the place of a listed move, whatever their order."""

import numpy as np

from balance.cards.engine.arrays import NONE, Record, length
from balance.cards.engine.game import (
    ASSIST,
    ATTACK,
    COMPLETE,
    COVERT,
    CRYSTALLISE,
    DISPEL,
    END_TURN,
    EXTRACT,
    HEAL,
    MULLIGAN,
    OPEN,
    OXYGEN,
    Game,
)
from balance.cards.engine.lookahead import list_sequels, may_lead_on
from balance.cards.engine.moves import add_card
from balance.cards.engine.state import Match, note_reliance
from balance.cards.engine.turns import turn_draw
from balance.cards.engine.zones import SEATS
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import below, derive

# Greedy weighs health against cards in these units. A card costs its worth, and a little more.
HEALTH, DEADLY, CARD = 200, 600, 6
PREPARED = 50  # for a play that prepares another, to one who likes that twice as much as usual
# Whatever gains health on balance goes first. Then the hand is tidied, in this order.
GAINFUL, TIDY_MULLIGAN, TIDY_OXYGEN, TIDY_OPEN, TIDY_DISPEL, TIDY_COVERT = (
    6000,
    *range(5000, 0, -1000),
)
POINTLESS = -1
USUAL = 100  # a taste that is neither weak nor strong

# Shuffles take the first indices under a match's luck, and the bots one that they never reach.
_BOT_LUCK = 2**40


@helper
def decision_luck(match: Match) -> np.uint64:
    """The random bits of the decision at hand, which say nothing of any shuffle."""
    return derive(derive(match.now.luck, _BOT_LUCK), match.now.decisions)


@helper
def move_lot(game: Game, move: Record, luck: np.uint64) -> np.uint64:
    """A move's lot in a draw among moves. It depends on ids, not on the order of the list."""
    key = game.matters[move.matter].key if move.matter != NONE else np.uint64(0)
    for at in range(move.count):
        key += game.cards[move.cards[at]].key
    return derive(derive(luck, move.action * SEATS + move.target), key)


@helper
def best_scored(game: Game, match: Match) -> int:
    """The position of the move with the highest score. Equals draw lots."""
    moves, best = match.moves, 0
    for at in range(1, match.now.moves):
        if moves[at].score > moves[best].score:
            best = at
        elif moves[at].score == moves[best].score:
            luck = decision_luck(match)
            if move_lot(game, moves[at], luck) > move_lot(game, moves[best], luck):
                best = at
    return best


@helper
def random_move(game: Game, match: Match) -> int:
    """Any legal move, ending the turn included, with equal chances."""
    for at in range(match.now.moves):
        move = match.moves[at]
        move.score, move.count = 0, 0 if move.action == MULLIGAN else move.count
    chosen = best_scored(game, match)
    move = match.moves[chosen]
    if move.action == MULLIGAN:
        luck, held = decision_luck(match), match.players[match.now.seat].hand
        for picked in range(1 + below(luck, min(game.rules.mulligan, held))):
            position, card = below(derive(luck, picked), held - picked), 0
            while position >= _kept(match, move, card):
                position -= _kept(match, move, card)
                card += 1
            add_card(move, card)
    return chosen


@helper
def greedy_move(game: Game, match: Match) -> int:
    """The move that gains the most, by itself or with the best play that it makes possible."""
    for at in range(match.now.moves):
        match.moves[at].score = _score(game, match, match.moves[at])
    return best_scored(game, match)


@helper
def _score(game: Game, match: Match, move: Record) -> int:
    if move.action == END_TURN:
        return 0
    if move.action == MULLIGAN:
        _pick_dead_cards(game, match, move)
        return TIDY_MULLIGAN if move.count else POINTLESS
    gain, setting_up = _net_gain(game, match, move), game.seats[match.now.seat].setting_up
    if move.action in (ATTACK, COVERT, ASSIST) and may_lead_on(game, match, move):
        gain += _sequel_gain(game, match, move) * min(setting_up, USUAL) // USUAL
    if setting_up > USUAL and _prepares(game, move):
        gain += PREPARED * (setting_up - USUAL) // USUAL
    return GAINFUL + gain if gain > 0 else _tidying_score(game, match, move)


@helper
def _sequel_gain(game: Game, match: Match, move: Record) -> int:
    listed, best = match.now.moves, 0
    list_sequels(game, match, move)
    for at in range(listed, match.now.moves):
        if match.moves[at].action == ASSIST:
            best = max(best, _net_gain(game, match, match.moves[at]))
    match.now.moves = listed
    note_reliance(match, (best > 0) << ASSIST)
    return best


@helper
def _prepares(game: Game, move: Record) -> bool:
    """Whether it leaves something that a later turn could build on."""
    if move.action == COVERT:
        return move.harm >= 0 and length(game.partners, move.matter) > 0
    return move.action == OPEN and game.cards[move.cards[0]].worth > 0


@helper
def _net_gain(game: Game, match: Match, move: Record) -> int:
    spent, worth = _cards_spent(game, match, move)
    price = (CARD * spent + worth) * game.seats[match.now.seat].hoarding // USUAL
    return _gain(game, match, move) - price


@helper
def _gain(game: Game, match: Match, move: Record) -> int:
    tastes, harm = game.seats[match.now.seat], HEALTH * move.harm + DEADLY * move.lethal
    if move.action in (ATTACK, COVERT, ASSIST, COMPLETE):
        # Of two enemies, the weaker is the better target.
        return harm * tastes.attack // USUAL - min(match.players[move.target].health, HEALTH // 10)
    averted = (HEALTH if move.action == HEAL else -harm) * tastes.defence // USUAL
    if move.action == EXTRACT:
        return averted + 2 * CARD * game.matters[move.matter].cards
    return averted


@helper
def _cards_spent(game: Game, match: Match, move: Record) -> tuple[int, int]:
    """How many cards leave the hand, and their worth."""
    spent, worth = move.count, 0
    for at in range(move.count):
        worth += game.cards[move.cards[at]].worth
    if move.matter != NONE and move.action not in (CRYSTALLISE, EXTRACT):
        built = game.matters[move.matter]
        spent, worth = spent + built.cards, worth + built.worth
    if move.action in (COMPLETE, DISPEL):
        spent, worth = spent - 1, worth - game.cards[match.players[move.target].opened].worth
    return spent, worth


@helper
def _tidying_score(game: Game, match: Match, move: Record) -> int:
    """For a move that gains no health, but may make way for better cards."""
    spent, worth = _cards_spent(game, match, move)
    if move.action == OXYGEN:
        return TIDY_OXYGEN if game.rules.oxygen_draw >= spent else POINTLESS
    surplus = _surplus(game, match)
    if move.action == OPEN and surplus > 0 and game.seats[match.now.seat].setting_up:
        # The card still serves for an attack, but no longer for a combination.
        return POINTLESS if game.cards[move.cards[0]].is_part else TIDY_OPEN + worth
    if move.action == DISPEL and spent <= surplus + 1:
        return TIDY_DISPEL - worth
    if move.action == COVERT and move.harm >= 0 and spent <= surplus:
        return TIDY_COVERT - worth if worth <= spent * game.average_worth else POINTLESS
    return POINTLESS


@helper
def _surplus(game: Game, match: Match) -> int:
    """The cards of the next draw that the hand has no room for. A hoarder admits to fewer."""
    seat = game.seats[match.now.seat]
    coming = seat.draw if game.rules.draws_at_start else turn_draw(game, match)
    surplus = match.players[match.now.seat].hand + coming - game.rules.hand_size
    return surplus + 1 - (seat.hoarding + USUAL // 2) // USUAL


@helper
def _pick_dead_cards(game: Game, match: Match, move: Record) -> None:
    """The least promising cards: those below the deck's average, or any from a crowded hand."""
    is_crowded = _surplus(game, match) > 0
    while move.count < min(game.rules.mulligan, match.players[match.now.seat].hand):
        worst, least = NONE, 0
        for card in match.in_hand[: match.now.in_hand]:
            copies = _kept(match, move, card)
            if copies:
                worth = game.cards[card].worth // copies
                if worst == NONE or worth < least:
                    worst, least = card, worth
        if least >= game.average_worth and not is_crowded:
            return
        add_card(move, worst)


@helper
def _kept(match: Match, move: Record, card: int) -> int:
    """The copies in hand that a mulligan has not picked yet."""
    copies = match.hands[match.now.seat, card]
    for at in range(move.count):
        copies -= move.cards[at] == card
    return copies
