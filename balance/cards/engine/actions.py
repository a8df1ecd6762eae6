"""What each action does. The move is one that `list_moves` gave."""

from balance.cards.engine.arrays import NONE, Record, row
from balance.cards.engine.events import Event
from balance.cards.engine.game import (
    ATTACKING,
    COMPLETE,
    CRYSTALLISE,
    DEFEND,
    DISPEL,
    EXTRACT,
    HEAL,
    MULLIGAN,
    OPEN,
    OXYGEN,
    Game,
)
from balance.cards.engine.piles import draw, give_up, take
from balance.cards.engine.reactions import react
from balance.cards.engine.state import Match, note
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
def act(game: Game, match: Match, move: Record) -> None:
    """Take an action. Each spends a card, and only two a turn draw any, so every turn ends."""
    action, seat = move.action, match.now.seat
    note(match, Event.ACTED, move.target, action, 1)
    match.now.used |= 1 << action
    match.now.attacks += ATTACKING >> action & 1
    if action == OPEN:
        match.players[move.target].opened = move.cards[0]
        give_up(match, match.players[move.target].opened, Event.PLAYED)
    elif action == MULLIGAN:
        _discard_listed(match, move, Event.RETURNED)
        draw(game, match, seat, move.count)
    elif action in (CRYSTALLISE, EXTRACT):
        _discard_listed(match, move, Event.PLAYED)
        _clear(game, match, move.matter, action == EXTRACT)
    elif action in (DISPEL, HEAL, OXYGEN):
        _build(game, match, move, NONE)
        match.players[move.target].health += action == HEAL
        draw(game, match, seat, game.rules.oxygen_draw if action == OXYGEN else 0)
    else:
        _play(game, match, move)


@helper
def _discard_listed(match: Match, move: Record, why: Event) -> None:
    for at in range(move.count):
        card = move.cards[at]
        give_up(match, card, why)
        match.zones.discard[card] += 1


@helper
def _build(game: Game, match: Match, move: Record, holder: int) -> None:
    """Spend a matter's cards: to an instance in the target's zone or, with NONE, for good."""
    note(match, Event.BUILT, match.now.seat, move.matter, 1)
    target = match.players[move.target]
    for card in row(game.chemistry.composition, move.matter):
        if move.action in (COMPLETE, DISPEL) and card == target.opened:
            target.opened = NONE
        else:
            give_up(match, card, Event.PLAYED)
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
        give_up(match, card, Event.PLAYED)
        add_condition(zones, zone, card)
    for at in range(react(game.chemistry, zones, zone, move.action == DEFEND)):
        note(match, Event.FIRED, zone, zones.fired[at], 1)
    if game.rules.discard_unused_conditions:
        discard_conditions(zones, zone)
    _note_changes(game, match, move)


@helper
def _note_changes(game: Game, match: Match, move: Record) -> None:
    """Note the damaging matters that came and went. The trial zone shows what was there."""
    zones, zone = match.zones, move.target
    for instance in instances(zones, zone):
        if instance.serial >= zones.fill[TRIAL].next_serial and game.matters[instance.matter].phase:
            note(match, Event.LANDED, zone, instance.matter, 1)
    if move.action == DEFEND:
        for before in instances(zones, TRIAL):
            remains = False
            for instance in instances(zones, zone):
                remains |= instance.serial == before.serial
            if game.matters[before.matter].phase and not remains:
                note(match, Event.DEFENDED, zone, before.matter, 1)


@helper
def _clear(game: Game, match: Match, matter: int, into_hand: bool) -> None:
    """Remove a matter from one's own zone. Cards that do not go into the hand are discarded."""
    zones, seat = match.zones, match.now.seat
    note(match, Event.CLEARED, seat, matter, 1)
    remove_matter(zones, seat, oldest(zones, seat, matter))
    for card in range(len(game.cards) if into_hand else 0):
        for held in held_cards(zones, seat):
            has_room = match.players[seat].hand < game.rules.hand_size
            if held.holder == NONE and held.card == card and has_room:
                take(match, seat, card)
                zones.discard[card] -= 1  # it is discarded with the rest, just below
    discard_loose_cards(zones, seat)
