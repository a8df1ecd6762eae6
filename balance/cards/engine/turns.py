"""The course of a match: the deal, settlement, the draw, the next turn and the end."""

import numpy as np

from balance.cards.engine.actions import act
from balance.cards.engine.arrays import NONE, Record
from balance.cards.engine.events import Event
from balance.cards.engine.game import END_TURN, FIRST_PHASE, SECOND_PHASE, Game
from balance.cards.engine.piles import draw, shuffle_in
from balance.cards.engine.state import Match, are_allies, has_force, note
from balance.cards.engine.zones import (
    discard_conditions,
    discard_loose_cards,
    instances,
    remove_matter,
)
from balance.montecarlo.compiling import helper


@helper
def deal(game: Game, match: Match, luck: np.uint64) -> None:
    """Clear the table, shuffle and deal. This is round 0; `next_turn` begins the first."""
    now = match.now
    now.luck, now.seat = luck, len(game.seats) - 1
    now.in_round = now.finished = now.deck = now.shuffles = now.decisions = now.logged = 0
    for at in range(len(match.counts)):
        match.counts[at] = 0
    for seat in range(len(game.seats)):
        _discard_everything(match, seat)
        match.players[seat].health = game.seats[seat].health
    for card in range(len(game.cards)):
        match.zones.discard[card] = match.last_noted[0, card] = match.last_noted[1, card] = 0
        shuffle_in(game, match, card, game.cards[card].copies)
    now.shuffles += 1
    for seat in range(len(game.seats)):
        draw(game, match, seat, game.seats[seat].deal)
        for card in range(len(game.cards)):
            if match.hands[seat, card]:
                note(match, Event.DEALT, seat, seat * len(game.cards) + card, 1)


@helper
def make_move(game: Game, match: Match, move: Record) -> bool:
    """Make a listed move. True if it ended the turn, so that `next_turn` is due."""
    match.now.decisions += 1
    if move.action != END_TURN:
        act(game, match, move)
        return False
    seat = match.now.seat
    note(match, Event.ACTED, seat, END_TURN, 1)
    for card in range(len(game.cards)):
        if match.hands[seat, card]:
            note(match, Event.IDLED, seat, card, match.hands[seat, card])
    _settle(game, match, seat)
    if match.players[seat].health and not game.rules.draws_at_start:
        draw(game, match, seat, turn_draw(game, match))
    return True


@helper
def is_last_of_round(match: Match) -> bool:
    """Whether no later seat is still in."""
    later = 0
    for seat in range(match.now.seat + 1, len(match.players)):
        later += match.players[seat].health
    return later == 0


@helper
def next_turn(game: Game, match: Match) -> None:
    """Pass to the next seat that is still in, unless the match is over or its rounds are up."""
    now = match.now
    if now.finished:
        return
    if is_last_of_round(match):
        if now.in_round == game.rules.max_rounds:
            now.finished = True
            note(match, Event.TIMED_OUT, now.seat, 0, 1)
            return
        now.in_round, now.seat = now.in_round + 1, NONE
        note(match, Event.ROUND_BEGAN, NONE, 0, 1)
    now.seat, now.used, now.attacks = now.seat + 1, 0, 0
    while not match.players[now.seat].health:
        now.seat += 1
    if game.rules.draws_at_start:
        draw(game, match, now.seat, turn_draw(game, match))


@helper
def turn_draw(game: Game, match: Match) -> int:
    seat = game.seats[match.now.seat]
    return seat.first_draw if match.now.in_round == 1 else seat.draw


@helper
def _settle(game: Game, match: Match, seat: int) -> None:
    zones, player = match.zones, match.players[seat]
    for phase in range(FIRST_PHASE, SECOND_PHASE + 1):
        for instance in instances(zones, seat):
            matter = game.matters[instance.matter]
            if matter.phase == phase and matter.points and has_force(game, match, seat, instance):
                lost = min(matter.points, player.health)
                player.health -= lost
                note(match, Event.DAMAGED, seat, instance.matter, lost)
                note(match, Event.CREDITED, seat, instance.source, lost)
                if not player.health:
                    _put_out(game, match, seat, instance.source)
                    return
    at = 0
    while at < zones.fill[seat].matters:
        instance = zones.instances[seat, at]
        instance.settlements_left -= 1
        if instance.settlements_left:
            at += 1
        else:
            note(match, Event.EXPIRED, seat, instance.matter, 1)
            remove_matter(zones, seat, at)
    discard_loose_cards(zones, seat)


@helper
def _put_out(game: Game, match: Match, seat: int, source: int) -> None:
    note(match, Event.KILLED, seat, source, 1)
    _discard_everything(match, seat)
    seats, survivor = len(game.seats), _last_team_left(game, match)
    match.now.finished = survivor != NONE
    for step_on in range(seats):
        other = (source + step_on) % seats
        if survivor != NONE:
            if are_allies(game, other, survivor):
                note(match, Event.WON, other, other, 1)
        elif match.players[other].health and are_allies(game, other, source):
            draw(game, match, other, game.rules.kill_draw)


@helper
def _last_team_left(game: Game, match: Match) -> int:
    """One of its seats, or NONE while enemies remain."""
    survivor = NONE
    for seat in range(len(game.seats)):
        if match.players[seat].health:
            if survivor != NONE and not are_allies(game, seat, survivor):
                return NONE
            survivor = seat
    return survivor


@helper
def _discard_everything(match: Match, seat: int) -> None:
    zones, player = match.zones, match.players[seat]
    for card in range(len(zones.discard)):
        zones.discard[card] += match.hands[seat, card] + (card == player.opened)
        match.hands[seat, card] = 0
    player.hand, player.opened = 0, NONE
    while zones.fill[seat].matters:
        remove_matter(zones, seat, zones.fill[seat].matters - 1)
    discard_loose_cards(zones, seat)
    discard_conditions(zones, seat)
