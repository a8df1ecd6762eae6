"""The reaction zones and the discard pile, and how things enter and leave them."""

from typing import NamedTuple

import numpy as np

from balance.cards.engine.arrays import NONE, WORD_BITS, Ints, Records, copy_into, record, slicing
from balance.cards.spec import REACTION_ROUNDS
from balance.montecarlo.compiling import helper

SEATS = 4
# After the seats' zones comes one in which plays are tried out. Its cards are make-believe.
TRIAL = SEATS
KEPT = TRIAL + 1  # a seat's zone as it really is, while plays on it are supposed

# `serial` counts up as matters enter a zone; `ancestor` is the least serial that it was made from.
INSTANCE = record("matter", "source", "settlements_left", "serial", "ancestor")
HELD = record("card", "holder")  # the holder is a serial
# A zone is `cut_short` if a limit stopped its reactions while one could still fire.
FILL = record("matters", "cards", "conditions", "next_serial", "cut_short")


class Zones(NamedTuple):
    fill: Records  # (zones,): how much of the next three is in use
    instances: Records  # (zones, room): oldest first
    held: Records  # (zones, deck): the cards that the instances hold
    conditions: Ints  # (zones, cards): copies of each condition card
    present: Ints  # (zones, matters): instances of each matter
    discard: Ints  # (cards,)
    fired: Ints  # (rounds,): the reactions of the engine's latest run
    chosen: Ints  # (cards,): the latest choice of condition cards
    waiting: Ints  # during a run: a bit for each reaction that may be able to fire, by rank


def new_zones(cards: int, matters: int, reactions: int, deck: int, room: int) -> Zones:
    """Empty zones, each with room for `room` matters."""
    zones = KEPT + 1
    return Zones(
        fill=np.zeros(zones, FILL),
        instances=np.empty((zones, room), INSTANCE),
        held=np.empty((zones, deck), HELD),
        conditions=np.zeros((zones, cards), np.int64),
        present=np.zeros((zones, matters), np.int64),
        discard=np.zeros(cards, np.int64),
        fired=np.zeros(REACTION_ROUNDS, np.int64),
        chosen=np.zeros(cards, np.int64),
        waiting=np.zeros(reactions // WORD_BITS + 1, np.int64),
    )


@slicing
def instances(zones: Zones, zone: int) -> Records:
    return zones.instances[zone, : zones.fill[zone].matters]


@slicing
def held_cards(zones: Zones, zone: int) -> Records:
    return zones.held[zone, : zones.fill[zone].cards]


@helper
def room_left(zones: Zones, zone: int) -> int:
    return zones.instances.shape[1] - zones.fill[zone].matters


@helper
def oldest(zones: Zones, zone: int, matter: int) -> int:
    """The position of the oldest instance of a matter."""
    for at in range(zones.fill[zone].matters):
        if zones.instances[zone, at].matter == matter:
            return at
    return NONE


@helper
def add_matter(zones: Zones, zone: int, matter: int, source: int, lasts: int) -> int:
    """Put in an instance that holds no cards yet, and return its serial."""
    fill = zones.fill[zone]
    instance = zones.instances[zone, fill.matters]
    instance.matter, instance.source, instance.settlements_left = matter, source, lasts
    instance.serial = instance.ancestor = fill.next_serial
    zones.present[zone, matter] += 1
    fill.matters += 1
    fill.next_serial += 1
    return instance.serial


@helper
def add_held_card(zones: Zones, zone: int, card: int, holder: int) -> None:
    held = zones.held[zone, zones.fill[zone].cards]
    held.card, held.holder = card, holder
    zones.fill[zone].cards += 1


@helper
def add_condition(zones: Zones, zone: int, card: int) -> None:
    zones.conditions[zone, card] += 1
    zones.fill[zone].conditions += 1


@helper
def remove_matter(zones: Zones, zone: int, at: int) -> None:
    """Take out an instance. Its cards lie loose in the zone until they are passed on."""
    hand_over(zones, zone, zones.instances[zone, at].serial, NONE)
    zones.present[zone, zones.instances[zone, at].matter] -= 1
    zones.fill[zone].matters -= 1
    for later in range(at, zones.fill[zone].matters):
        zones.instances[zone, later] = zones.instances[zone, later + 1]


@helper
def hand_over(zones: Zones, zone: int, holder: int, new_holder: int) -> None:
    for held in held_cards(zones, zone):
        if held.holder == holder:
            held.holder = new_holder


@helper
def discard_loose_cards(zones: Zones, zone: int) -> None:
    kept = 0
    for held in held_cards(zones, zone):
        if held.holder == NONE:
            zones.discard[held.card] += zone != TRIAL
        else:
            zones.held[zone, kept] = held
            kept += 1
    zones.fill[zone].cards = kept


@helper
def discard_condition(zones: Zones, zone: int, card: int, copies: int) -> None:
    zones.conditions[zone, card] -= copies
    zones.fill[zone].conditions -= copies
    if zone != TRIAL:
        zones.discard[card] += copies


@helper
def discard_conditions(zones: Zones, zone: int) -> None:
    if zones.fill[zone].conditions:
        for card in range(len(zones.discard)):
            discard_condition(zones, zone, card, zones.conditions[zone, card])


@helper
def copy_zone(source: Zones, zone: int, target: Zones, copy: int) -> None:
    """Make zone `copy` of `target` like `zone` of `source`, but for the cards that matters hold."""
    for instance in instances(target, copy):
        target.present[copy, instance.matter] = 0
    for at in range(source.fill[zone].matters):
        target.instances[copy, at] = source.instances[zone, at]
        target.present[copy, source.instances[zone, at].matter] += 1
    if source.fill[zone].conditions or target.fill[copy].conditions:
        copy_into(target.conditions[copy], source.conditions[zone], len(source.discard))
    target.fill[copy] = source.fill[zone]
    target.fill[copy].cards = 0


@helper
def copy_held_cards(source: Zones, zone: int, target: Zones, copy: int) -> None:
    """What `copy_zone` leaves out."""
    target.fill[copy].cards = source.fill[zone].cards
    copy_into(target.held[copy], source.held[zone], source.fill[zone].cards)


@helper
def holds_cards(zones: Zones, zone: int, serial: int) -> bool:
    found = False
    for held in held_cards(zones, zone):
        found |= held.holder == serial
    return found
