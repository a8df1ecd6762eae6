"""Plays: a matter and condition cards put into a zone, judged by trying them out there."""

from balance.cards.engine.arrays import NONE, Ints, row
from balance.cards.engine.game import ASSIST, ATTACK, COVERT, DEFEND, Game
from balance.cards.engine.offers import add_card, allows, note_possible, offer, record_outcome
from balance.cards.engine.reactions import choose_conditions, has_reactants, react
from balance.cards.engine.state import Match, are_allies
from balance.cards.engine.zones import (
    TRIAL,
    add_condition,
    add_held_card,
    add_matter,
    copy_held_cards,
    copy_zone,
    instances,
    oldest,
    room_left,
)
from balance.montecarlo.compiling import helper


@helper
def offer_plays(game: Game, match: Match, target: int, matters: Ints) -> None:
    """List the plays into one zone: of these matters, which the hand builds, and of conditions."""
    zones, defence = match.zones, are_allies(game, match.now.seat, target)
    if defence and not _damaging_before(game, match, target, zones.fill[target].next_serial):
        return
    has_conditions = _holds_a_condition(game, match)
    for at in range(len(matters) if room_left(zones, target) else 0):
        matter = matters[at]
        if game.matters[matter].defends or not defence:
            _try_play(game, match, target, matter, 0)
            if has_conditions:
                _suppose_built(game, match, target, matter, 1)
                _try_conditions(game, match, target, matter, matter)
                _suppose_built(game, match, target, matter, -1)
    for at in range(zones.fill[target].matters if has_conditions else 0):
        lying = zones.instances[target, at].matter
        if oldest(zones, target, lying) == at:
            _try_conditions(game, match, target, NONE, lying)


@helper
def run_trial(game: Game, match: Match, target: int, matter: int, conditions: int) -> int:
    """Play on a copy of a zone, with the first `conditions` chosen cards; the reactions fired."""
    zones, seat = match.zones, match.now.seat
    copy_zone(zones, target, zones, TRIAL)
    if not game.rules.cardless_products_damage:
        _bring_cards(game, match, target, matter)
    if matter != NONE:
        add_matter(zones, TRIAL, matter, seat, game.chemistry.lasts[matter])
    for at in range(conditions):
        add_condition(zones, TRIAL, zones.chosen[at])
    fired = react(game.chemistry, zones, TRIAL, are_allies(game, seat, target))
    match.now.reacted += fired
    return fired


@helper
def _bring_cards(game: Game, match: Match, target: int, matter: int) -> None:
    """Give the trial zone the target's cards, and those of the matter that is about to enter."""
    copy_held_cards(match.zones, target, match.zones, TRIAL)
    if matter != NONE:
        for card in row(game.chemistry.composition, matter):
            add_held_card(match.zones, TRIAL, card, match.zones.fill[TRIAL].next_serial)


@helper
def _holds_a_condition(game: Game, match: Match) -> bool:
    held = 0
    for card in range(len(game.cards)):
        held += match.hands[match.now.seat, card] * game.cards[card].is_condition
    return held > 0


@helper
def _suppose_built(game: Game, match: Match, target: int, matter: int, change: int) -> None:
    """Count a matter as in the zone and its cards as gone from the hand; -1 undoes it."""
    match.zones.present[target, matter] += change
    for card in row(game.chemistry.composition, matter):
        match.hands[match.now.seat, card] -= change


@helper
def _try_conditions(game: Game, match: Match, target: int, matter: int, reactant: int) -> None:
    """Try `matter`, or none, with the condition cards of each reaction of `reactant`."""
    hand = match.hands[match.now.seat]
    for reaction in row(game.conditioned, reactant):
        if has_reactants(game.chemistry, match.zones, target, reaction):
            conditions = choose_conditions(game.chemistry, match.zones, reaction, hand)
            if conditions != NONE:
                _try_play(game, match, target, matter, conditions)


@helper
def _try_play(game: Game, match: Match, target: int, matter: int, conditions: int) -> None:
    # Listed first, since the trial overwrites the chosen cards, and struck off if it is illegal.
    move = offer(match, NONE, target, matter)
    for at in range(conditions):
        add_card(move, match.zones.chosen[at])
    fired = run_trial(game, match, target, matter, conditions)
    if are_allies(game, match.now.seat, target):
        move.action = _judge_defence(game, match, target)
    else:
        move.action = _judge_offence(game, match, target, matter, conditions)
    if move.action != NONE and allows(game, match, move.action):
        record_outcome(game, match, move)
        note_possible(match, fired)
        move.reacts = fired > 0
    else:
        match.now.moves -= 1


@helper
def _judge_defence(game: Game, match: Match, target: int) -> int:
    serial = match.zones.fill[target].next_serial
    left = _damaging_before(game, match, TRIAL, serial)
    return DEFEND if left < _damaging_before(game, match, target, serial) else NONE


@helper
def _damaging_before(game: Game, match: Match, zone: int, serial: int) -> int:
    """How many of a zone's damaging matters are older than `serial`."""
    count = 0
    for instance in instances(match.zones, zone):
        count += instance.serial < serial and game.matters[instance.matter].phase > 0
    return count


@helper
def _judge_offence(game: Game, match: Match, target: int, matter: int, conditions: int) -> int:
    first_new = match.zones.fill[target].next_serial
    yields_damage = False
    for instance in instances(match.zones, TRIAL):
        if instance.serial >= first_new and game.matters[instance.matter].phase:
            if instance.ancestor < first_new:
                return ASSIST
            yields_damage |= instance.serial > first_new
    if matter == NONE:
        return NONE
    played = game.matters[matter]
    fill = match.zones.fill
    spent = fill[target].conditions + conditions - fill[TRIAL].conditions
    if played.attacks_alone or (conditions > 0 and spent > 0 and yields_damage):
        return ATTACK
    return NONE if conditions or played.phase else COVERT
