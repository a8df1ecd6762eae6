"""What a game loses with each card, condition, matter or reaction taken out.

All knockouts are found in one go. A reaction rests on all that any of its reactants rests on, and
a matter only on what every way to it rests on. These sets shrink as more ways are found.
"""

from collections import defaultdict, deque
from collections.abc import Mapping

import pandas as pd

from balance.cards.analysis.reachability.closure import Closure, closure, copies_lacking
from balance.cards.names import Thing, equation
from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import by_reactant
from balance.cards.rules.supply import NameList, Supply, cards_of, shortfall, supply_of
from balance.cards.spec import CardSet, Reaction
from balance.cards.tables import table

RestsOn = dict[str, set[Thing]]  # by id: the things without any one of which it is lost

_COLUMNS = {
    **dict.fromkeys(("kind", "name"), str),
    **dict.fromkeys(("matters", "attacks", "reactions"), int),
    **dict.fromkeys(("lost_matters", "lost_reactions"), object),
}


def knockouts(
    cards: CardSet, rules: Rules, start: NameList = None, conditions: NameList = None
) -> pd.DataFrame:
    """One row for each card, supplied condition, and reachable matter and reaction, by id.

    `matters`, `attacks` (the damaging ones among them) and `reactions` count what can no longer be
    reached without it, itself aside. A matter goes with every reaction that uses or yields it. The
    greatest losses come first.
    """
    reached = closure(cards, supply_of(cards, rules, start, conditions))
    of_matters, of_reactions = _dependence(cards, reached)
    lost_matters = _resting_on("matter", of_matters)
    lost_reactions = _resting_on("reaction", of_reactions)
    names = {("card", id): card.name for id, card in cards.cards.items() if card.copies}
    conditions_in_use = sorted(thing for thing in lost_reactions if thing[0] == "condition")
    names |= {thing: thing[1] for thing in conditions_in_use}
    names |= {("matter", id): m.name for id, m in cards.matters.items() if id in reached.matters}
    for id, reaction in cards.reactions.items():
        if id in reached.reactions:
            names["reaction", id] = equation(cards, reaction)
    damaging = {id for id, matter in cards.matters.items() if damage_type(matter, rules)}
    rows = []
    for (kind, id), name in names.items():
        matters, reactions = lost_matters.get((kind, id), ()), lost_reactions.get((kind, id), ())
        counts = len(matters), len(damaging.intersection(matters)), len(reactions)
        rows.append((id, kind, name, *counts, tuple(matters), tuple(reactions)))
    losses = table(rows, _COLUMNS, index="id")
    return losses.sort_values(["matters", "reactions"], ascending=False, kind="stable")


def _resting_on(kind: str, rests_on: RestsOn) -> Mapping[Thing, list[str]]:
    """The ids of a kind that rest on each other thing, in order."""
    lost = defaultdict(list)
    for id in sorted(rests_on):
        for thing in rests_on[id] - {(kind, id)}:
            lost[thing].append(id)
    return lost


def _dependence(cards: CardSet, reached: Closure) -> tuple[RestsOn, RestsOn]:
    """What each reachable matter rests on, and what each reachable reaction does."""
    supply, live = reached.supply, [cards.reactions[id] for id in reached.reactions]
    built = {
        id: {("card", card) for card in cards.matters[id].composition if supply.copies}
        for id in supply.matters
    }
    matters, yielded, reactions = RestsOn(built), RestsOn(), RestsOn()
    supplied, users = _supplied(cards, supply), by_reactant(live)
    queue, queued = deque(live), set(reached.reactions)
    while queue:
        queued.remove((reaction := queue.popleft()).id)
        if not all(map(matters.__contains__, reaction.reactants)):
            continue
        needs = {("matter", id) for id in reaction.reactants + reaction.products}.union(
            [("reaction", reaction.id)],
            *map(matters.__getitem__, reaction.reactants),
            *map(supplied.__getitem__, reaction.conditions),
        )
        if _is_tight(cards, reaction, supply):
            if copies_lacking(cards, reaction, supply.copies, yielded):
                continue
            needs |= _sparing_copies(cards, reaction, supply, yielded)
        reactions[reaction.id] = needs
        for product in reaction.products:
            if product not in yielded or not yielded[product] <= needs:
                for known in (yielded, matters):
                    known[product] = known[product] & needs if product in known else needs
                for user in users[product]:
                    if user.id not in queued:
                        queued.add(user.id)
                        queue.append(user)
    return matters, reactions


def _supplied(cards: CardSet, supply: Supply) -> RestsOn:
    """A condition rests on a card if no other supplies it."""
    rests_on = {}
    for condition in supply.conditions:
        givers = [id for id, c in cards.cards.items() if c.copies and condition in c.effects]
        rests_on[condition] = {("condition", condition)}
        if supply.conditions_on_cards and len(givers) == 1:
            rests_on[condition].add(("card", givers[0]))
    return rests_on


def _is_tight(cards: CardSet, reaction: Reaction, supply: Supply) -> bool:
    """Whether the deck builds some of its reactants one at a time, but not all those at once."""
    built = [matter for matter in reaction.reactants if matter in supply.at_hand]
    copies = supply.copies
    return len(built) > 1 and copies is not None and bool(shortfall(cards_of(cards, built), copies))


def _sparing_copies(
    cards: CardSet, reaction: Reaction, supply: Supply, yielded: RestsOn
) -> set[Thing]:
    """Without any of these, more of its reactants would have to be built than the deck allows."""
    ways = {id: yielded[id] for id in reaction.reactants if id in yielded}
    return {
        thing
        for thing in set[Thing]().union(*ways.values())
        if copies_lacking(
            cards, reaction, supply.copies, [id for id in ways if thing not in ways[id]]
        )
    }
