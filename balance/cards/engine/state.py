"""The state of one match."""

from typing import NamedTuple

import numpy as np

from balance import limits
from balance.cards.engine.arrays import Ints, Record, Records, record
from balance.cards.engine.events import LOGGED, Event, event_sizes
from balance.cards.engine.game import END_TURN, Game
from balance.cards.engine.zones import Zones, holds_cards, new_zones
from balance.montecarlo.compiling import helper

PLAYER = record("health", "hand", "opened")  # `hand` counts cards; `opened` is a card or NONE
NOW = record(
    *("in_round", "seat", "finished", "used"),  # `used`: a bit for each action taken this turn
    *("deck", "shuffles", "decisions", "moves", "buildable", "logged", "played"),  # counts
    *("attacks", "kept_attacks"),  # made this turn
    "reacted",  # reactions fired in trials, over all matches: a measure of the work done
    "chosen",  # the place of the next move in the list, or NONE
    "pauses",  # whether the kernel returns before every move
    luck="u8",
)
MOVE = record(
    *("action", "target", "matter"),
    "count",  # of `cards`: those that it spends beside the matter's
    "harm",  # how much it changes the damage still to come in the target's zone
    "lethal",  # 1 if it makes the target's next settlement deadly, -1 if it averts that
    "reacts",  # whether a play fires any reaction
    *("score", "parent"),  # for a bot's own use
    cards=(np.int64, (limits.HAND,)),
)


class Match(NamedTuple):
    now: Record
    players: Records
    hands: Ints  # (seats, cards): copies held
    deck: Ints  # tickets, in no order: see `piles`
    zones: Zones
    moves: Records  # the legal ones, as last listed
    buildable: Ints  # the matters that the hand builds, as last listed
    supposed: Ints  # room for those of a hand that is only supposed
    kept_hand: Ints  # the hand as it really is meanwhile
    last_noted: Ints  # (2, cards): the latest turn in which each was held, and was usable
    counts: Ints  # of each event, by subject
    first_count: Ints  # by event: where its counts start
    log: Records  # the first events, as many as fit


def first_counts(game: Game) -> Ints:
    """Where each event's counts start, and lastly their number."""
    sizes = event_sizes(
        len(game.seats), len(game.cards), len(game.matters), len(game.chemistry.rank), END_TURN + 1
    )
    return np.cumsum([0, *sizes], dtype=np.int64)


def new_match(game: Game, log_room: int = 0) -> Match:
    """Room for any match of this game. None is under way."""
    seats, cards, matters = len(game.seats), len(game.cards), len(game.matters)
    deck, first_count = int(game.cards["copies"].sum()), first_counts(game)
    now = np.zeros(1, NOW)[0]
    now.finished = True
    return Match(
        now=now,
        players=np.zeros(seats, PLAYER),
        hands=np.zeros((seats, cards), np.int64),
        deck=np.zeros(deck, np.int64),
        zones=new_zones(cards, matters, deck, limits.ZONE),
        moves=np.empty(_most_moves(game), MOVE),
        buildable=np.empty(matters, np.int64),
        supposed=np.empty(matters, np.int64),
        kept_hand=np.zeros(cards, np.int64),
        last_noted=np.zeros((2, cards), np.int64),
        counts=np.zeros(first_count[-1], np.int64),
        first_count=first_count,
        log=np.empty(log_room, LOGGED),
    )


def _most_moves(game: Game) -> int:
    matters, hand = len(game.matters), game.rules.hand_size
    # Each matter bare and with each reaction's conditions; those conditions alone.
    plays = matters + 2 * len(game.conditioned)
    # Plays, then complete or dispel or heal, then open; for oneself also oxygen and the tricks.
    for_each_seat = plays + 2 * matters + hand
    listed = len(game.seats) * for_each_seat + matters + 2 * min(matters, limits.ZONE) * hand + 2
    return listed + plays  # and the sequels of one play


@helper
def note(match: Match, event: Event, seat: int, subject: int, amount: int) -> None:
    """Count an event, and log it if there is room."""
    match.counts[match.first_count[event.value] + subject] += amount
    now = match.now
    if now.logged < len(match.log):
        entry = match.log[now.logged]
        entry.in_round, entry.turn, entry.event = now.in_round, now.seat, event.value
        entry.seat, entry.subject, entry.amount = seat, subject, amount
    now.logged += 1


@helper
def note_once(match: Match, event: Event, subject: int) -> None:
    """Count an event once a match, and leave it out of the log."""
    match.counts[match.first_count[event.value] + subject] = 1


@helper
def are_allies(game: Game, seat: int, other: int) -> bool:
    """A seat is its own ally."""
    return game.seats[seat].team == game.seats[other].team


@helper
def has_force(game: Game, match: Match, zone: int, instance: Record) -> bool:
    """Whether a matter in a zone deals its damage, which may need it to hold a card."""
    return game.rules.cardless_products_damage or holds_cards(match.zones, zone, instance.serial)
