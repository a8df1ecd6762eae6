"""The shape of a reaction network: its hubs, dead ends, loops and competing reactions."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import reduce
from itertools import islice, product
from operator import or_
from typing import NamedTuple

import networkx as nx
import pandas as pd

from balance.cards.analysis.reachability.closure import closure
from balance.cards.engine.reactor import reactor_of
from balance.cards.names import equation, matter_name
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import (
    Side,
    by_product,
    by_reactant,
    in_firing_order,
    shadows,
    sound_reactions,
)
from balance.cards.rules.supply import NameList, supply_of
from balance.cards.spec import CardSet, Matter, Reaction
from balance.cards.tables import table

RELATIONS = ("shadowed", "same reactants", "shared reactant")  # closest first
# A group of up to this many reactions is also tried with all its reactants at once.
_SMALL_GROUP = 12
# The links that one search for a lap follows. With no limit, time outgrows the network.
_LAP_SEARCH = 128

Links = dict[str, dict[str, Reaction]]  # from matter to matter, by a reaction


def hubs(cards: CardSet, rules: Rules) -> pd.DataFrame:
    """By matter, busiest first: the `reactions` that it is in, and their `share` of all.

    `used_by` and `made_by` count reactions, and `partners` the matters that it reacts with.
    """
    reactions = sound_reactions(cards)
    users, makers = by_reactant(reactions), by_product(reactions)
    reachable = closure(cards, supply_of(cards, rules)).matters
    rows = []
    for id, matter in cards.matters.items():
        if involved := len({each.id for each in users[id] + makers[id]}):
            partners = {other for each in users[id] for other in each.reactants} - {id}
            counts = involved, len(users[id]), len(makers[id]), len(partners)
            rows.append((id, matter.name, *counts, involved / len(reactions), id in reachable))
    whole = dict.fromkeys(("reactions", "used_by", "made_by", "partners"), int)
    busy = table(rows, {"name": str, **whole, "share": float, "reachable": bool}, index="id")
    return busy.sort_values("reactions", ascending=False, kind="stable")


def dead_ends(
    cards: CardSet, rules: Rules, start: NameList = None, conditions: NameList = None
) -> pd.DataFrame:
    """By id, the reachable matters that no reaction which can fire uses.

    `use` is "damage", "heal", or empty for those that do nothing at all, which come first.
    """
    reached = closure(cards, supply_of(cards, rules, start, conditions))
    shadowed = shadows(cards, rules, by_cards=reached.supply.conditions_on_cards)
    live = [cards.reactions[id] for id in reached.reactions if id not in shadowed]
    users, makers = by_reactant(live), by_product(live)
    rows = [
        (id, matter.name, reached.matters[id], len(makers[id]), _use(matter, rules))
        for id, matter in cards.matters.items()
        if id in reached.matters and id not in users
    ]
    ends = table(rows, {"name": str, "depth": int, "made_by": int, "use": str}, index="id")
    return ends.sort_values("use", kind="stable")


def _use(matter: Matter, rules: Rules) -> str:
    if damage_type(matter, rules):
        return "damage"
    return "heal" if matter.heals else ""


def loops(cards: CardSet, rules: Rules) -> pd.DataFrame:
    """One row for each set of `reactions` that the engine was seen to fire up to its cap.

    `zone` is the smallest set of matters found to start it, as `game.react(zone)` shows, and
    `reachable` says whether the deck allows all of its reactions.
    """
    reachable = closure(cards, supply_of(cards, rules)).reactions
    rows = []
    for zone, fired in _capped_zones(cards, rules):
        start = " + ".join(matter_name(cards, matter) for matter in zone)
        equations = tuple(equation(cards, cards.reactions[id]) for id in fired)
        rows.append((fired, zone, start, equations, all(id in reachable for id in fired)))
    columns = {"reactions": object, "zone": object, "name": str, "equations": object}
    return table(rows, {**columns, "reachable": bool})


def _capped_zones(cards: CardSet, rules: Rules) -> Iterator[tuple[Side, tuple[str, ...]]]:
    # A condition card fires one reaction, so no loop can live on reactions that need one.
    shadowed = shadows(cards, rules)
    free = [each for each in sound_reactions(cards) if not (each.conditions or each.id in shadowed)]
    if not (zones := _candidate_zones(free)):
        return
    reactor, seen = reactor_of(cards, rules), set()
    capped = {
        zone: end for zone, end in zip(zones, reactor.react_all(zones), strict=True) if end.capped
    }
    # Going on from the cap leaves out the reactions that only lead into the loop.
    again = reactor.react_all([end.zone for end in capped.values()])
    for (zone, first), later in zip(capped.items(), again, strict=True):
        fired = tuple(dict.fromkeys((later if later.capped else first).fired))
        if frozenset(fired) not in seen:
            seen.add(frozenset(fired))
            yield zone, fired


class Contest(NamedTuple):
    """A reaction, and the closest of the `rivals` that go before it and share a reactant."""

    loser: Reaction
    winner: Reaction
    relation: str
    rivals: int


def contests(cards: CardSet, rules: Rules) -> list[Contest]:
    """One for each reaction that can lose a reactant to another, closest first."""
    shadowed = shadows(cards, rules)
    order = in_firing_order(sound_reactions(cards), rules)
    first_with: dict[Side, Reaction] = {}
    earlier_users: dict[str, int] = defaultdict(int)  # a bit for each place in the order
    found = []
    for rank, reaction in enumerate(order):
        rivals = reduce(or_, [earlier_users[matter] for matter in reaction.reactants])
        alike = first_with.setdefault(tuple(sorted(reaction.reactants)), reaction)
        for matter in reaction.reactants:
            earlier_users[matter] |= 1 << rank
        if reaction.id in shadowed:
            winner, relation = cards.reactions[shadowed[reaction.id]], "shadowed"
        elif alike is not reaction:
            winner, relation = alike, "same reactants"
        elif rivals:
            winner, relation = order[(rivals & -rivals).bit_length() - 1], "shared reactant"
        else:
            continue
        found.append(Contest(reaction, winner, relation, rivals.bit_count()))
    return sorted(found, key=lambda each: (RELATIONS.index(each.relation), -each.rivals))


def competitions(cards: CardSet, rules: Rules) -> pd.DataFrame:
    """By id, each reaction that can lose a reactant to one of its `rivals`, which go before it.

    `winner` is the closest rival. The `relation` is "shadowed" (it always loses), "same reactants"
    (conditions decide) or "shared reactant". In a `tie` the priorities are equal, and the ids
    alone settle the order.
    """
    rows = []
    for loser, winner, relation, rivals in contests(cards, rules):
        shared = tuple(each for each in dict.fromkeys(loser.reactants) if each in winner.reactants)
        names = equation(cards, loser), relation, winner.id, equation(cards, winner)
        rows.append((loser.id, *names, shared, loser.priority == winner.priority, rivals))
    texts = dict.fromkeys(("equation", "relation", "winner", "winner_equation"), str)
    return table(rows, {**texts, "shared": object, "tie": bool, "rivals": int}, index="id")


def _candidate_zones(reactions: list[Reaction]) -> list[Side]:
    """Zones that a cycle might keep going, smallest first: reactants, and what one lap takes."""
    links = {pair: each for each in reactions for pair in product(each.reactants, each.products)}
    graph = nx.DiGraph(list(links))
    components = enumerate(nx.strongly_connected_components(graph))
    group_of = {matter: group for group, matters in components for matter in matters}
    onward: Links = defaultdict(dict)
    back: Links = defaultdict(dict)
    for one, other in graph.edges:
        if group_of[one] == group_of[other]:
            onward[one][other] = back[other][one] = links[one, other]
    zones, members = set(), defaultdict(list)
    for reaction in reactions:
        groups = {group_of[matter] for matter in reaction.reactants}
        for made in (each for each in reaction.products if group_of[each] in groups):
            members[group_of[made]].append(reaction)
            zones.add(tuple(sorted(reaction.reactants)))
            zones.add(_needed([reaction, *_way_back(made, reaction, onward, back)]))
    for group in members.values():
        if len({each.id for each in group}) <= _SMALL_GROUP:
            zones.add(tuple(sorted({matter for each in group for matter in each.reactants})))
    return sorted(zones, key=lambda zone: (len(zone), zone))


def _way_back(made: str, reaction: Reaction, onward: Links, back: Links) -> list[Reaction]:
    """Few reactions that lead from a product to a reactant of its own, if a short search has any.

    It goes out from both ends, and notes from where it came to each matter.
    """
    ends: tuple[dict[str, str | None], ...] = {made: None}, dict.fromkeys(reaction.reactants)
    queues = [deque(seen) for seen in ends]
    met, links_left = (made if made in ends[1] else None), _LAP_SEARCH
    while met is None and all(queues) and links_left > 0:
        side = len(ends[1]) < len(ends[0])
        seen, queue = ends[side], queues[side]
        links = (onward, back)[side][matter := queue.popleft()]
        if common := links.keys() & ends[not side].keys():
            seen.setdefault(met := min(common), matter)
            break
        for other in islice(links, links_left):
            if other not in seen:
                seen[other] = matter
                queue.append(other)
        links_left -= len(links)

    def way_to(matter: str, came: dict[str, str | None], links: Links) -> list[Reaction]:
        before = came[matter]
        return [] if before is None else [*way_to(before, came, links), links[before][matter]]

    return [] if met is None else way_to(met, ends[0], onward) + way_to(met, ends[1], back)[::-1]


def _needed(lap: list[Reaction]) -> Side:
    """The least that must be in a zone for these reactions to fire one after another."""
    needed, zone = list[str](), list[str]()
    for reaction in lap:
        for matter in reaction.reactants:
            if matter in zone:
                zone.remove(matter)
            else:
                needed.append(matter)
        zone += reaction.products
    return tuple(sorted(needed))
