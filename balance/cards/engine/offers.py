"""The list of legal moves: adding to it, and what a move would do to its target's zone."""

from balance.cards.engine.arrays import Record
from balance.cards.engine.events import Event
from balance.cards.engine.game import ATTACKING, Game
from balance.cards.engine.state import Match, has_force, note_once
from balance.cards.engine.zones import TRIAL, instances
from balance.montecarlo.compiling import helper


@helper
def allows(game: Game, match: Match, action: int) -> bool:
    """Whether the rules let the seat whose turn it is take an action."""
    now, allowed = match.now, game.seats[match.now.seat].allowed
    if now.attacks >= game.rules.max_attacks or now.in_round < game.rules.first_attack_round:
        allowed &= ~ATTACKING
    return allowed >> action & 1 == 1


@helper
def offer(match: Match, action: int, target: int, matter: int) -> Record:
    """Add a move to the list, and return it for its details to be filled in."""
    move = match.moves[match.now.moves]
    move.action, move.target, move.matter = action, target, matter
    move.count = move.harm = move.lethal = move.reacts = 0
    match.now.moves += 1
    return move


@helper
def add_card(move: Record, card: int) -> None:
    move.cards[move.count] = card
    move.count += 1


@helper
def record_outcome(game: Game, match: Match, move: Record) -> None:
    """Tell the bots how the trial zone, where the move was tried, differs from the target's."""
    next_before, all_before = damage_due(game, match, move.target)
    next_after, all_after = damage_due(game, match, TRIAL)
    health = match.players[move.target].health
    move.harm = all_after - all_before
    move.lethal = int(next_after >= health) - int(next_before >= health)


@helper
def damage_due(game: Game, match: Match, zone: int) -> tuple[int, int]:
    """What a zone's matters would deal at its next settlement, and in all."""
    at_next = in_all = 0
    for instance in instances(match.zones, zone):
        if has_force(game, match, zone, instance):
            points = game.matters[instance.matter].points
            at_next += points
            in_all += points * instance.settlements_left
    return at_next, in_all


@helper
def note_possible(match: Match, fired: int) -> None:
    """Note the reactions of the latest trial, which was of a legal move."""
    for at in range(fired):
        note_once(match, Event.POSSIBLE, match.zones.fired[at])
