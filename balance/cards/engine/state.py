"""The state of one match: what it takes note of, and how cards move between deck and hands.

A shuffle gives each card a ticket keyed by the shuffle, the card's id and the copy, and the lowest
ticket is drawn first. So a change to the deck leaves the order of all other cards as it was.
"""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from balance import limits
from balance.cards.engine.arrays import Ints, Record, Records, record
from balance.cards.engine.game import END_TURN, Game
from balance.cards.engine.zones import Zones, holds_cards, new_zones
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import derive

# `seat` is the one to whom it happens; `turn` is the one whose turn it is.
LOGGED = record("in_round", "turn", "event", "seat", "subject", "amount")


class MatchEvent(IntEnum):
    """Metrics are counts of these, and a replay is their log. The subject of each is beside it."""

    # These two are a match's outcome, which is all that many experiments need.
    WON = 0  # seat
    RELIED = 1  # seat; not a count, but a bit for each action without which it might play otherwise
    DEALT = auto()  # seat * cards + card, once however many copies
    DRAWN = auto()  # card
    PLAYED = auto()  # card
    RETURNED = auto()  # card, in a mulligan
    IDLED = auto()  # card, still in hand after its holder's last action of the turn
    ACTED = auto()  # action; its seat is the target
    BUILT = auto()  # matter
    LANDED = auto()  # damaging matter, newly in a zone when an action ends
    DEFENDED = auto()  # damaging matter
    CLEARED = auto()  # matter, crystallised or extracted
    FIRED = auto()  # reaction
    DAMAGED = auto()  # matter; the amount is the health lost
    EXPIRED = auto()  # matter
    CREDITED = auto()  # seat, for damage
    KILLED = auto()  # seat that has the credit
    SHUFFLED = auto()
    ROUND_BEGAN = auto()
    TIMED_OUT = auto()
    # These are counted, and not logged.
    POSSIBLE = auto()  # reaction that a legal move, or a play and its sequel, would have fired
    HELD = auto()  # card, once a turn
    USABLE = auto()  # card that a legal move would have played, other than by opening; once a turn


PLAYER = record("health", "hand", "opened")  # `hand` counts cards; `opened` is a card or NONE
NOW = record(
    *("in_round", "seat", "finished", "used"),  # `used`: a bit for each action taken this turn
    *("deck", "shuffles", "decisions", "moves", "logged", "played"),  # counts
    *("in_hand", "buildable"),  # the lengths of these lists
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
    "due",  # the damage at the target's next settlement, after a play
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
    in_hand: Ints  # the kinds of card in the hand, likewise
    buildable: Ints  # the matters that the hand builds, likewise
    supposed: Ints  # room for those of a hand that is only supposed
    kept_hand: Ints  # the hand as it really is meanwhile
    last_noted: Ints  # (2, cards): the latest turn in which each was held, and was usable
    counts: Ints  # of each event, by subject
    first_count: Ints  # by event: where its counts start
    log: Records  # the first events, as many as fit


def first_counts(game: Game) -> Ints:
    """Where each event's counts start, and lastly their number."""
    seats, cards, event = len(game.seats), len(game.cards), MatchEvent
    sizes = {event.DEALT: seats * cards, event.ACTED: END_TURN + 1}
    sizes |= dict.fromkeys((event.WON, event.RELIED, event.CREDITED, event.KILLED), seats)
    sizes |= dict.fromkeys((event.DRAWN, event.PLAYED, event.RETURNED, event.IDLED), cards)
    sizes |= dict.fromkeys((event.HELD, event.USABLE), cards)
    sizes |= dict.fromkeys((event.BUILT, event.LANDED, event.DEFENDED), len(game.matters))
    sizes |= dict.fromkeys((event.CLEARED, event.DAMAGED, event.EXPIRED), len(game.matters))
    sizes |= dict.fromkeys((event.FIRED, event.POSSIBLE), len(game.chemistry.order))
    return np.cumsum([0, *(sizes.get(each, 1) for each in event)], dtype=np.int64)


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
        zones=new_zones(cards, matters, len(game.chemistry.order), deck, limits.ZONE),
        moves=np.empty(_most_moves(game), MOVE),
        in_hand=np.empty(cards + 1, np.int64),
        buildable=np.empty(matters, np.int64),
        supposed=np.empty(matters, np.int64),
        kept_hand=np.zeros(cards, np.int64),
        last_noted=np.zeros((2, cards), np.int64),
        counts=np.zeros(first_count[-1], np.int64),
        first_count=first_count,
        log=np.empty(log_room, LOGGED),
    )


def _most_moves(game: Game) -> int:
    matters, hand = len(game.matters), int(game.rules.hand_size)
    # Each matter bare and with each reaction's conditions; those conditions alone.
    plays = matters + 2 * len(game.conditioned)
    # Plays, then complete or dispel or heal, then open; for oneself also oxygen and the tricks.
    for_each_seat = plays + 2 * matters + hand
    listed = len(game.seats) * for_each_seat + matters + 2 * min(matters, limits.ZONE) * hand + 2
    return listed + plays  # and the sequels of one play


@helper
def note(match: Match, event: MatchEvent, seat: int, subject: int, amount: int) -> None:
    """Count an event, and log it if there is room."""
    match.counts[match.first_count[event.value] + subject] += amount
    now = match.now
    if now.logged < len(match.log):
        entry = match.log[now.logged]
        entry.in_round, entry.turn, entry.event = now.in_round, now.seat, event.value
        entry.seat, entry.subject, entry.amount = seat, subject, amount
    now.logged += 1


@helper
def note_once(match: Match, event: MatchEvent, subject: int) -> None:
    """Count an event once a match, and leave it out of the log."""
    match.counts[match.first_count[event.value] + subject] = 1


@helper
def note_reliance(match: Match, actions: int) -> None:
    """Note that these actions, a bit for each, have had a part in a choice of the seat."""
    match.counts[match.first_count[MatchEvent.RELIED.value] + match.now.seat] |= actions


@helper
def list_hand(match: Match) -> None:
    """List the kinds of card in the hand, which are far fewer than those of the deck."""
    hand, kinds = match.hands[match.now.seat], 0
    for card in range(len(hand)):
        match.in_hand[kinds] = card
        kinds += hand[card] > 0
    match.now.in_hand = kinds


@helper
def are_allies(game: Game, seat: int, other: int) -> bool:
    """A seat is its own ally."""
    return game.seats[seat].team == game.seats[other].team


@helper
def has_force(game: Game, match: Match, zone: int, instance: Record) -> bool:
    """Whether a matter in a zone deals its damage, which may need it to hold a card."""
    return game.rules.cardless_products_damage or holds_cards(match.zones, zone, instance.serial)


# A ticket's lowest bits hold its card.
CARD_MASK = 2**16 - 1


@helper
def shuffle_in(game: Game, match: Match, card: int, copies: int) -> None:
    """Put copies of a card into the deck, as part of the shuffle under way."""
    now = match.now
    key = derive(derive(now.luck, now.shuffles), game.cards[card].key)
    for copy in range(copies):
        match.deck[now.deck] = np.int64(derive(key, copy) >> np.uint64(1)) & ~CARD_MASK | card
        now.deck += 1


@helper
def draw(game: Game, match: Match, seat: int, wanted: int) -> None:
    """Draw up to the hand limit, and while the deck or the discard pile has cards."""
    for _ in range(min(wanted, game.rules.hand_size - match.players[seat].hand)):
        if not match.now.deck:
            _reshuffle(game, match, seat)
        if not match.now.deck:
            return
        take(match, seat, _top_card(match))


@helper
def turn_deck_over(match: Match) -> None:
    """Reverse the order in which the deck is drawn."""
    for at in range(match.now.deck):
        match.deck[at] ^= 2**63 - 1 - CARD_MASK


@helper
def take(match: Match, seat: int, card: int) -> None:
    match.hands[seat, card] += 1
    match.players[seat].hand += 1
    note(match, MatchEvent.DRAWN, seat, card, 1)


@helper
def give_up(match: Match, card: int, why: MatchEvent) -> None:
    """Take a card from the hand of the seat whose turn it is."""
    seat = match.now.seat
    match.hands[seat, card] -= 1
    match.players[seat].hand -= 1
    note(match, why, seat, card, 1)


@helper
def _reshuffle(game: Game, match: Match, seat: int) -> None:
    discard = match.zones.discard
    for card in range(len(discard)):
        shuffle_in(game, match, card, discard[card])
        discard[card] = 0
    if match.now.deck:
        match.now.shuffles += 1
        note(match, MatchEvent.SHUFFLED, seat, 0, 1)


@helper
def _top_card(match: Match) -> int:
    deck, size = match.deck, match.now.deck
    top, lowest = 0, deck[0]
    for at in range(size):
        lowest = min(lowest, deck[at])
    while deck[top] != lowest:
        top += 1
    deck[top] = deck[size - 1]
    match.now.deck -= 1
    return lowest & CARD_MASK
