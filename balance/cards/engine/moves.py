"""The legal moves of the seat whose turn it is. They follow from its hand and what is public."""

from balance.cards.engine.arrays import NONE, Ints, includes
from balance.cards.engine.compiling import lowest_bit
from balance.cards.engine.game import (
    COMPLETE,
    CRYSTALLISE,
    DISPEL,
    END_TURN,
    EXTRACT,
    HEAL,
    MULLIGAN,
    OPEN,
    OXYGEN,
    WORD_BITS,
    Game,
)
from balance.cards.engine.offers import add_card, allows, note_possible, offer, record_outcome
from balance.cards.engine.plays import offer_plays, run_trial
from balance.cards.engine.state import Match, are_allies
from balance.cards.engine.zones import (
    TRIAL,
    copy_held_cards,
    copy_zone,
    oldest,
    remove_matter,
    room_left,
)
from balance.montecarlo.compiling import helper


@helper
def list_moves(game: Game, match: Match) -> None:
    """Fill `match.moves`. Ending the turn comes first; a move may be listed more than once.

    A mulligan is listed without cards, for whoever chooses it to add them.
    """
    seat = match.now.seat
    match.now.moves = 0
    offer(match, END_TURN, seat, NONE)
    if not match.players[seat].hand:
        return
    buildable = match.now.buildable = list_buildable(game, match, match.buildable)
    for target in range(len(game.seats)):
        if match.players[target].health:
            offer_plays(game, match, target, match.buildable[:buildable])
            if are_allies(game, seat, target):
                _offer_heals(game, match, target, buildable)
    _offer_exchanges(game, match, buildable)
    _offer_tricks(game, match)
    for target in range(len(game.seats)):
        if match.players[target].opened != NONE:
            _offer_completions(game, match, target)
        elif match.players[target].health and not are_allies(game, seat, target):
            _offer_openings(game, match, target)


@helper
def list_buildable(game: Game, match: Match, matters: Ints) -> int:
    """List the matters that the hand can build, and count them."""
    hand, count = match.hands[match.now.seat], 0
    cards, out_of_reach = game.cards, game.out_of_reach
    for word in range(len(game.buildable)):
        bits = game.buildable[word]
        for card in range(len(hand)):
            bits &= ~out_of_reach[cards[card].first_row + hand[card], word]
        while bits:
            bit = lowest_bit(bits)
            matters[count] = word * WORD_BITS + bit
            bits &= bits - 1
            count += 1
    return count


@helper
def _offer_heals(game: Game, match: Match, target: int, buildable: int) -> None:
    is_hurt = match.players[target].health < game.seats[target].health
    if allows(game, match, HEAL) and (is_hurt or game.rules.heal_above_start):
        for at in range(buildable):
            if game.matters[match.buildable[at]].heals:
                offer(match, HEAL, target, match.buildable[at])


@helper
def _offer_exchanges(game: Game, match: Match, buildable: int) -> None:
    """Mulligan and oxygen, which are each allowed once a turn."""
    now = match.now
    if allows(game, match, MULLIGAN) and game.rules.mulligan and not now.used >> MULLIGAN & 1:
        offer(match, MULLIGAN, now.seat, NONE)
    if allows(game, match, OXYGEN) and not now.used >> OXYGEN & 1:
        for at in range(buildable):
            if game.matters[match.buildable[at]].is_oxygen:
                offer(match, OXYGEN, now.seat, match.buildable[at])


@helper
def _offer_tricks(game: Game, match: Match) -> None:
    seat = match.now.seat
    for card in range(len(game.cards) if match.zones.fill[seat].matters else 0):
        if match.hands[seat, card]:
            if game.cards[card].crystallises and allows(game, match, CRYSTALLISE):
                _offer_removals(game, match, CRYSTALLISE, card)
            if game.cards[card].extracts and allows(game, match, EXTRACT):
                _offer_removals(game, match, EXTRACT, card)


@helper
def _offer_removals(game: Game, match: Match, action: int, card: int) -> None:
    zones, seat = match.zones, match.now.seat
    for at in range(zones.fill[seat].matters):
        matter = zones.instances[seat, at].matter
        fits = action == EXTRACT or game.matters[matter].is_soluble != 0
        if fits and oldest(zones, seat, matter) == at:
            move = offer(match, action, seat, matter)
            add_card(move, card)
            copy_zone(zones, seat, zones, TRIAL)
            copy_held_cards(zones, seat, zones, TRIAL)
            remove_matter(zones, TRIAL, at)
            record_outcome(game, match, move)


@helper
def _offer_openings(game: Game, match: Match, target: int) -> None:
    for card in range(len(game.cards) if allows(game, match, OPEN) else 0):
        if match.hands[match.now.seat, card] and game.cards[card].is_atom:
            add_card(offer(match, OPEN, target, NONE), card)


@helper
def _offer_completions(game: Game, match: Match, target: int) -> None:
    """Complete an enemy's opened card, or dispel one's own, with at least one card of the hand."""
    seat, opened = match.now.seat, match.players[target].opened
    action = DISPEL if target == seat else COMPLETE
    if not allows(game, match, action):
        return
    if action == COMPLETE and (
        are_allies(game, seat, target) or not room_left(match.zones, target)
    ):
        return
    match.hands[seat, opened] += 1
    buildable = list_buildable(game, match, match.supposed)
    match.hands[seat, opened] -= 1
    for matter in match.supposed[:buildable]:
        built = game.matters[matter]
        if built.phase and built.cards > 1 and includes(game.chemistry.composition, matter, opened):
            if action == DISPEL:
                offer(match, DISPEL, target, matter)
            elif built.attacks_alone:
                note_possible(match, run_trial(game, match, target, matter, 0))
                record_outcome(game, match, offer(match, COMPLETE, target, matter))
