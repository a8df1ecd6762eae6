"""The course of a match: the deal, what each action does, settlement, the next turn and the end."""

import numpy as np

from balance.cards.engine.arrays import NONE, Record, row
from balance.cards.engine.game import (
    ATTACKING,
    COMPLETE,
    CRYSTALLISE,
    DEFEND,
    DISPEL,
    END_TURN,
    EXTRACT,
    FIRST_PHASE,
    HEAL,
    MULLIGAN,
    OPEN,
    OXYGEN,
    SECOND_PHASE,
    Game,
)
from balance.cards.engine.reactions import react
from balance.cards.engine.state import (
    Match,
    MatchEvent,
    are_allies,
    draw,
    give_up,
    has_force,
    note,
    note_reliance,
    shuffle_in,
    take,
)
from balance.cards.engine.zones import (
    TRIAL,
    add_condition,
    add_held_card,
    add_matter,
    copy_zone,
    discard_conditions,
    discard_loose_cards,
    held_cards,
    instances,
    oldest,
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
                note(match, MatchEvent.DEALT, seat, seat * len(game.cards) + card, 1)


@helper
def make_move(game: Game, match: Match, move: Record) -> bool:
    """Make a listed move. True if it ended the turn, so that `next_turn` is due."""
    match.now.decisions += 1
    if move.action != END_TURN:
        act(game, match, move)
        return False
    seat = match.now.seat
    note(match, MatchEvent.ACTED, seat, END_TURN, 1)
    for card in range(len(game.cards)):
        if match.hands[seat, card]:
            note(match, MatchEvent.IDLED, seat, card, match.hands[seat, card])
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
            note(match, MatchEvent.TIMED_OUT, now.seat, 0, 1)
            return
        now.in_round, now.seat = now.in_round + 1, NONE
        note(match, MatchEvent.ROUND_BEGAN, NONE, 0, 1)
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
                note(match, MatchEvent.DAMAGED, seat, instance.matter, lost)
                note(match, MatchEvent.CREDITED, seat, instance.source, lost)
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
            note(match, MatchEvent.EXPIRED, seat, instance.matter, 1)
            remove_matter(zones, seat, at)
    discard_loose_cards(zones, seat)


@helper
def _put_out(game: Game, match: Match, seat: int, source: int) -> None:
    note(match, MatchEvent.KILLED, seat, source, 1)
    _discard_everything(match, seat)
    seats, survivor = len(game.seats), _last_team_left(game, match)
    match.now.finished = survivor != NONE
    for step_on in range(seats):
        other = (source + step_on) % seats
        if survivor != NONE:
            if are_allies(game, other, survivor):
                note(match, MatchEvent.WON, other, other, 1)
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


@helper
def act(game: Game, match: Match, move: Record) -> None:
    """Take an action. Each spends a card, and only two a turn draw any, so every turn ends."""
    action, seat = move.action, match.now.seat
    note(match, MatchEvent.ACTED, move.target, action, 1)
    note_reliance(match, 1 << action)
    match.now.used |= 1 << action
    match.now.attacks += ATTACKING >> action & 1
    if action == OPEN:
        match.players[move.target].opened = move.cards[0]
        give_up(match, match.players[move.target].opened, MatchEvent.PLAYED)
    elif action == MULLIGAN:
        _discard_listed(match, move, MatchEvent.RETURNED)
        draw(game, match, seat, move.count)
    elif action in (CRYSTALLISE, EXTRACT):
        _discard_listed(match, move, MatchEvent.PLAYED)
        _clear(game, match, move.matter, action == EXTRACT)
    elif action in (DISPEL, HEAL, OXYGEN):
        _build(game, match, move, NONE)
        match.players[move.target].health += action == HEAL
        draw(game, match, seat, game.rules.oxygen_draw if action == OXYGEN else 0)
    else:
        _play(game, match, move)


@helper
def _discard_listed(match: Match, move: Record, why: MatchEvent) -> None:
    for at in range(move.count):
        card = move.cards[at]
        give_up(match, card, why)
        match.zones.discard[card] += 1


@helper
def _build(game: Game, match: Match, move: Record, holder: int) -> None:
    """Spend a matter's cards: to an instance in the target's zone or, with NONE, for good."""
    note(match, MatchEvent.BUILT, match.now.seat, move.matter, 1)
    target = match.players[move.target]
    for card in row(game.chemistry.composition, move.matter):
        if move.action in (COMPLETE, DISPEL) and card == target.opened:
            target.opened = NONE
        else:
            give_up(match, card, MatchEvent.PLAYED)
        if holder == NONE:
            match.zones.discard[card] += 1
        else:
            add_held_card(match.zones, move.target, card, holder)


@helper
def _play(game: Game, match: Match, move: Record) -> None:
    zones, zone = match.zones, move.target
    copy_zone(zones, zone, zones, TRIAL)
    if move.matter != NONE:
        lasts = game.chemistry.lasts[move.matter]
        _build(game, match, move, add_matter(zones, zone, move.matter, match.now.seat, lasts))
    for at in range(move.count):
        card = move.cards[at]
        give_up(match, card, MatchEvent.PLAYED)
        add_condition(zones, zone, card)
    for at in range(react(game.chemistry, zones, zone, move.action == DEFEND)):
        note(match, MatchEvent.FIRED, zone, zones.fired[at], 1)
    if game.rules.discard_unused_conditions:
        discard_conditions(zones, zone)
    _note_changes(game, match, move)


@helper
def _note_changes(game: Game, match: Match, move: Record) -> None:
    """Note the damaging matters that came and went. The trial zone shows what was there."""
    zones, zone = match.zones, move.target
    for instance in instances(zones, zone):
        if instance.serial >= zones.fill[TRIAL].next_serial and game.matters[instance.matter].phase:
            note(match, MatchEvent.LANDED, zone, instance.matter, 1)
    if move.action == DEFEND:
        for before in instances(zones, TRIAL):
            remains = False
            for instance in instances(zones, zone):
                remains |= instance.serial == before.serial
            if game.matters[before.matter].phase and not remains:
                note(match, MatchEvent.DEFENDED, zone, before.matter, 1)


@helper
def _clear(game: Game, match: Match, matter: int, into_hand: bool) -> None:
    """Remove a matter from one's own zone. Cards that do not go into the hand are discarded."""
    zones, seat = match.zones, match.now.seat
    note(match, MatchEvent.CLEARED, seat, matter, 1)
    remove_matter(zones, seat, oldest(zones, seat, matter))
    for card in range(len(game.cards) if into_hand else 0):
        for held in held_cards(zones, seat):
            has_room = match.players[seat].hand < game.rules.hand_size
            if held.holder == NONE and held.card == card and has_room:
                take(match, seat, card)
                zones.discard[card] -= 1  # it is discarded with the rest, just below
    discard_loose_cards(zones, seat)
