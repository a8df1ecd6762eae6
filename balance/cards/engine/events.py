"""What a match takes note of. Metrics are counts of these events, and a replay is their log."""

from enum import IntEnum

from balance.cards.engine.arrays import record

# `seat` is the one to whom it happens; `turn` is the one whose turn it is.
LOGGED = record("in_round", "turn", "event", "seat", "subject", "amount")


class Event(IntEnum):
    """The subject of each is given beside it."""

    DEALT = 0  # seat * cards + card, once however many copies
    DRAWN = 1  # card
    PLAYED = 2  # card
    RETURNED = 3  # card, in a mulligan
    IDLED = 4  # card, still in hand after its holder's last action of the turn
    ACTED = 5  # action; its seat is the target
    BUILT = 6  # matter
    LANDED = 7  # damaging matter, newly in a zone when an action ends
    DEFENDED = 8  # damaging matter
    CLEARED = 9  # matter, crystallised or extracted
    FIRED = 10  # reaction
    DAMAGED = 11  # matter; the amount is the health lost
    EXPIRED = 12  # matter
    CREDITED = 13  # seat, for damage
    KILLED = 14  # seat that has the credit
    WON = 15  # seat
    SHUFFLED = 16
    ROUND_BEGAN = 17
    TIMED_OUT = 18
    # These are counted, and not logged.
    POSSIBLE = 19  # reaction that a legal move, or a play and its sequel, would have fired
    HELD = 20  # card, once a turn
    USABLE = 21  # card that a legal move would have played, other than by opening; once a turn


def event_sizes(seats: int, cards: int, matters: int, reactions: int, moves: int) -> list[int]:
    """How many subjects each event has."""
    sizes = {Event.DEALT: seats * cards, Event.ACTED: moves, Event.FIRED: reactions}
    sizes |= dict.fromkeys((Event.DRAWN, Event.PLAYED, Event.RETURNED, Event.IDLED), cards)
    sizes |= dict.fromkeys((Event.BUILT, Event.LANDED, Event.DEFENDED, Event.CLEARED), matters)
    sizes |= dict.fromkeys((Event.DAMAGED, Event.EXPIRED), matters)
    sizes |= {Event.POSSIBLE: reactions, Event.HELD: cards, Event.USABLE: cards}
    sizes |= dict.fromkeys((Event.CREDITED, Event.KILLED, Event.WON), seats)
    return [sizes.get(event, 1) for event in Event]
