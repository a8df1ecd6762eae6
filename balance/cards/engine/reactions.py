"""The reaction engine: matters and reactions as tables, and what they make happen in one zone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from balance.cards.engine.arrays import (
    NONE,
    WORD_BITS,
    Ints,
    Lists,
    bit_of,
    includes,
    length,
    lowest_bit,
    may_include,
    numbered,
    pack,
    row,
    sieves,
    word_of,
)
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
from balance.cards.names import condition_names
from balance.cards.rules import Rules
from balance.cards.rules.damage import harms
from balance.cards.rules.firing import in_firing_order
from balance.cards.spec import CardSet, Reaction
from balance.montecarlo.compiling import helper

# A zone is searched whole if that is quicker than to look through the reactions of a product.
_REACTIONS_OF_A_MATTER = 4


class Filed(NamedTuple):
    """Reactions by one of their reactants."""

    ranks: Lists
    companions: Lists  # another reactant of each, if it has one: a quick test


class Chemistry(NamedTuple):
    """Cards, matters and reactions are numbered in data order."""

    lasts: Ints  # by matter
    composition: Lists  # by matter: its cards
    order: Ints  # the reactions by rank: of those that can fire, the first does
    users: Filed  # under each of their reactants
    anchored: Filed  # under their rarest reactant, which keeps the lists of water and acids short
    reactants: Lists  # by reaction, sorted
    products: Lists  # by reaction
    conditions: Lists  # by reaction
    effects: Lists  # by card: the conditions that it supplies
    suppliers: Lists  # by condition: its cards, those with the fewest effects first
    # Quick tests, as most plays fire nothing.
    decays: Ints  # by matter: whether it reacts alone, with no condition
    meets: Ints  # by matter: a sieve of those that it reacts with, with no condition
    needed: Ints  # by reaction: a sieve of its conditions, in one word
    supplied: Ints  # by card: likewise


def tabulate_chemistry(cards: CardSet, rules: Rules) -> Chemistry:
    tables = cards.remembered(("chemistry", rules.priority), lambda: _tabulate(cards, rules))
    lasts = [harm.lasts for harm in harms(cards, rules).values()]
    return tables._replace(lasts=np.array(lasts, np.int64))


def _tabulate(cards: CardSet, rules: Rules) -> Chemistry:
    """All but how long matters last."""
    card_number, matter_number = numbered(cards.cards), numbered(cards.matters)
    condition_number = numbered(condition_names(cards))
    matters = cards.matters.values()
    # An unsound reaction keeps its number, and has no reactant by which to be found.
    reactions = [
        reaction if cards.is_sound(reaction) else Reaction(reaction.id)
        for reaction in cards.reactions.values()
    ]
    reactants = [sorted(matter_number[name] for name in each.reactants) for each in reactions]
    reaction_number = numbered(cards.reactions)
    order = [reaction_number[each.id] for each in in_firing_order(reactions, rules)]
    uses = Counter(matter for listed in reactants for matter in listed)
    rarest_first = [sorted(set(reactants[each]), key=uses.__getitem__) for each in order]
    conditions = [[condition_number[name] for name in each.conditions] for each in reactions]
    unaided = [listed for listed, needed in zip(reactants, conditions, strict=True) if not needed]
    meets: list[list[int]] = [[] for _ in matters]
    for one, other in (pair for listed in unaided for pair in permutations(listed, 2)):
        meets[one].append(other)
    decaying = [listed[0] for listed in unaided if len(listed) == 1]
    return Chemistry(
        lasts=np.empty(0, np.int64),
        composition=pack(
            [[card_number[c] for c in each.composition if c in card_number] for each in matters]
        ),
        order=np.array(order, np.int64),
        users=_filed(rarest_first, len(matters), None),
        anchored=_filed(rarest_first, len(matters), 1),
        reactants=pack(reactants),
        products=pack([[matter_number[name] for name in each.products] for each in reactions]),
        conditions=pack(conditions),
        decays=np.isin(range(len(matters)), decaying).astype(np.int64),
        meets=sieves(meets),
        needed=sieves(conditions, 1).ravel(),
        **tabulate_effects(cards, [card.effects for card in cards.cards.values()]),
    )


def _filed(by_rank: list[list[int]], matters: int, under: int | None) -> Filed:
    """Each reaction under so many of its first reactants, or under all."""
    ranks: list[list[int]] = [[] for _ in range(matters)]
    companions: list[list[int]] = [[] for _ in range(matters)]
    for rank, reactants in enumerate(by_rank):
        for at, matter in enumerate(reactants[:under]):
            ranks[matter].append(rank)
            companions[matter].append(reactants[at - 1])
    return Filed(pack(ranks), pack(companions))


def tabulate_effects(cards: CardSet, by_card: Iterable[Sequence[str]]) -> dict[str, Ints]:
    """The tables of `Chemistry` that say which cards supply which conditions."""
    number = numbered(condition_names(cards))
    effects = [[number[name] for name in dict.fromkeys(names)] for names in by_card]
    suppliers: list[list[int]] = [[] for _ in number]
    for card in sorted(range(len(effects)), key=lambda card: len(effects[card])):
        for condition in effects[card]:
            suppliers[condition].append(card)
    supplied = sieves(effects, 1).ravel()
    return {"effects": pack(effects), "suppliers": pack(suppliers), "supplied": supplied}


@helper
def react(chemistry: Chemistry, zones: Zones, zone: int, defence: bool) -> int:
    """Fire reactions, one a round, while any can. Lists them in `zones.fired` and counts them."""
    waiting, rounds, cut_short = zones.waiting, 0, False
    word = _wake_all(chemistry, zones, zone)  # none before it has a bit
    while word < len(waiting):
        if cut_short or not waiting[word]:
            waiting[word] = 0
            word += 1
            continue
        reaction = chemistry.order[word * WORD_BITS + lowest_bit(waiting[word])]
        if not _can_fire(chemistry, zones, zone, reaction):
            waiting[word] &= waiting[word] - 1
            continue
        growth = length(chemistry.products, reaction) - length(chemistry.reactants, reaction)
        cut_short = rounds == len(zones.fired) or (growth > room_left(zones, zone) and not defence)
        if not cut_short:
            _fire(chemistry, zones, zone, reaction, defence)
            zones.fired[rounds] = reaction
            rounds += 1
            if not defence:
                word = min(word, _wake_products(chemistry, zones, zone, reaction))
    zones.fill[zone].cut_short = cut_short
    return rounds


@helper
def may_react(chemistry: Chemistry, zones: Zones, zone: int, matter: int) -> bool:
    """False if it is sure that nothing would fire, were the matter added to the zone."""
    found = zones.fill[zone].cut_short | zones.fill[zone].conditions | chemistry.decays[matter]
    for instance in instances(zones, zone):
        found |= may_include(chemistry.meets, matter, instance.matter)
    return found != 0


@helper
def _wake_all(chemistry: Chemistry, zones: Zones, zone: int) -> int:
    word = len(zones.waiting)
    for instance in instances(zones, zone):
        word = min(word, _wake(chemistry.anchored, zones, zone, instance.matter))
    return word


@helper
def _wake_products(chemistry: Chemistry, zones: Zones, zone: int, reaction: int) -> int:
    """Only what has just been made can let a reaction fire that could not before."""
    word, whole_zone = len(zones.waiting), _REACTIONS_OF_A_MATTER * zones.fill[zone].matters
    for matter in row(chemistry.products, reaction):
        if length(chemistry.users.ranks, matter) > whole_zone:
            return _wake_all(chemistry, zones, zone)
        word = min(word, _wake(chemistry.users, zones, zone, matter))
    return word


@helper
def _wake(filed: Filed, zones: Zones, zone: int, matter: int) -> int:
    """Mark a matter's likely reactions as `waiting`, and give the first word that this touches."""
    present, waiting, first = zones.present[zone], zones.waiting, len(zones.waiting)
    ranks, companions = filed.ranks, filed.companions
    for at in range(ranks[matter], ranks[matter + 1]):
        if present[companions[at]]:
            word = word_of(ranks[at])
            waiting[word] |= bit_of(ranks[at])
            first = min(first, word)
    return first


@helper
def _can_fire(chemistry: Chemistry, zones: Zones, zone: int, reaction: int) -> bool:
    if not chemistry.needed[reaction]:
        return has_reactants(chemistry, zones, zone, reaction)
    return (
        zones.fill[zone].conditions > 0
        and has_reactants(chemistry, zones, zone, reaction)
        and choose_conditions(chemistry, zones, reaction, zones.conditions[zone]) != NONE
    )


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
        if zones.fill[zone].cards:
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
