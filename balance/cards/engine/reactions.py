"""The reaction engine: what happens in one zone."""

from balance.cards.engine.arrays import NONE, Ints, includes, length, row
from balance.cards.engine.chemistry import Chemistry
from balance.cards.engine.zones import (
    Zones,
    add_matter,
    discard_condition,
    discard_loose_cards,
    hand_over,
    held_cards,
    instances,
    oldest,
    remove_matter,
    room_left,
)
from balance.montecarlo.compiling import helper


@helper
def react(chemistry: Chemistry, zones: Zones, zone: int, defence: bool) -> int:
    """Fire reactions, one a round, while any can. Lists them in `zones.fired` and counts them."""
    for rounds in range(len(zones.fired)):
        reaction = next_reaction(chemistry, zones, zone)
        if reaction == NONE:
            return rounds
        growth = length(chemistry.products, reaction) - length(chemistry.reactants, reaction)
        if growth > room_left(zones, zone) and not defence:
            return rounds
        _fire(chemistry, zones, zone, reaction, defence)
        zones.fired[rounds] = reaction
    return len(zones.fired)


@helper
def next_reaction(chemistry: Chemistry, zones: Zones, zone: int) -> int:
    """The first in rank of the reactions that can fire, or NONE."""
    best, best_rank, present = NONE, len(chemistry.rank), zones.present[zone]
    companions, anchored = chemistry.companions, chemistry.anchored
    for instance in instances(zones, zone):
        for at in range(anchored[instance.matter], anchored[instance.matter + 1]):
            if not present[companions[at]]:
                continue
            reaction = anchored[at]
            if chemistry.rank[reaction] >= best_rank:
                break
            needs_conditions = length(chemistry.conditions, reaction) > 0
            if needs_conditions and not zones.fill[zone].conditions:
                continue
            if has_reactants(chemistry, zones, zone, reaction) and (
                not needs_conditions
                or choose_conditions(chemistry, zones, reaction, zones.conditions[zone]) != NONE
            ):
                best, best_rank = reaction, chemistry.rank[reaction]
    return best


@helper
def has_reactants(chemistry: Chemistry, zones: Zones, zone: int, reaction: int) -> bool:
    previous, copies = NONE, 0
    for matter in row(chemistry.reactants, reaction):
        copies = copies + 1 if matter == previous else 1
        if zones.present[zone, matter] < copies:
            return False
        previous = matter
    return True


@helper
def choose_conditions(chemistry: Chemistry, zones: Zones, reaction: int, copies: Ints) -> int:
    """Pick cards that supply a reaction's conditions into `zones.chosen`; their number, or NONE.

    For each condition still lacking, the card that supplies most of the reaction's is taken.
    """
    count = 0
    for condition in row(chemistry.conditions, reaction):
        supplied = False
        for at in range(count):
            supplied |= includes(chemistry.effects, zones.chosen[at], condition)
        if not supplied:
            card = _best_supplier(chemistry, reaction, condition, copies)
            if card == NONE:
                return NONE
            zones.chosen[count] = card
            count += 1
    return count


@helper
def _best_supplier(chemistry: Chemistry, reaction: int, condition: int, copies: Ints) -> int:
    best, most = NONE, 0
    for card in row(chemistry.suppliers, condition):
        if copies[card]:
            supplied = 0
            for needed in row(chemistry.conditions, reaction):
                supplied += includes(chemistry.effects, card, needed)
            if supplied > most:
                best, most = card, supplied
    return best


@helper
def _fire(chemistry: Chemistry, zones: Zones, zone: int, reaction: int, defence: bool) -> None:
    for at in range(choose_conditions(chemistry, zones, reaction, zones.conditions[zone])):
        discard_condition(zones, zone, zones.chosen[at], 1)
    first_product = zones.fill[zone].next_serial
    newest, source, ancestor = NONE, NONE, first_product
    for matter in row(chemistry.reactants, reaction):
        at = oldest(zones, zone, matter)
        reactant = zones.instances[zone, at]
        if reactant.serial > newest:
            newest, source = reactant.serial, reactant.source
        ancestor = min(ancestor, reactant.ancestor)
        remove_matter(zones, zone, at)
    if defence:
        discard_loose_cards(zones, zone)
        return
    for matter in row(chemistry.products, reaction):
        serial = add_matter(zones, zone, matter, source, chemistry.lasts[matter])
        zones.instances[zone, zones.fill[zone].matters - 1].ancestor = ancestor
        _take_composition(chemistry, zones, zone, matter, serial)
    hand_over(zones, zone, NONE, first_product)


@helper
def _take_composition(
    chemistry: Chemistry, zones: Zones, zone: int, matter: int, serial: int
) -> None:
    """A product takes the loose cards of its composition, while they last."""
    for card in row(chemistry.composition, matter):
        for held in held_cards(zones, zone):
            if held.holder == NONE and held.card == card:
                held.holder = serial
                break
