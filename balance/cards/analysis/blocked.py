"""Everything that cannot be reached, the root of the trouble, and the smallest cure."""

from typing import Any

import pandas as pd

from balance.cards.analysis.closure import closure
from balance.cards.analysis.names import card_name, matter_name
from balance.cards.analysis.reasons import Reasons
from balance.cards.analysis.repairs import Repair, Repairs
from balance.cards.analysis.roots import Item, Roots, name_of
from balance.cards.analysis.supply import Names, supply_of
from balance.cards.analysis.tables import table
from balance.cards.rules import Rules
from balance.cards.spec import CardSet
from balance.formatting import listing

_LONGEST_CHAIN = 12
_COLUMNS = {
    **dict.fromkeys(("kind", "name", "reason"), str),
    "chain": object,
    **dict.fromkeys(("root", "root_cause", "fix"), str),
    **dict.fromkeys(("change", "expansion"), object),
}


def blocked(
    cards: CardSet, rules: Rules, start: Names = None, conditions: Names = None
) -> pd.DataFrame:
    """One row for each blocked matter and reaction, by id.

    `reason` looks one step back, `chain` leads on to the `root`, and `root_cause` is what is wrong
    there. `fix` is the smallest cure in words. It is `game.replace(change)` and, where a new card
    is needed, `game.extend(expansion)`; each is None when it has no part in the cure.
    """
    reasons = Reasons(cards, rules, closure(cards, supply_of(cards, rules, start, conditions)))
    roots, repairs = Roots(reasons), Repairs(reasons)
    rows: list[tuple[object, ...]] = []
    for item in roots.blocked:
        root, repair = roots.root[item], repairs.smallest(item)
        said = (item[0], name_of(cards, item), _reason(reasons, item), _chain(roots, item))
        traced = (root[1], _root_cause(reasons, roots, root))
        if repair is None:
            rows.append((item[1], *said, *traced, _beyond_the_deck(cards, root), None, None))
        else:
            cure = _in_words(cards, rules, repair), _change(repair), _expansion(repair)
            rows.append((item[1], *said, *traced, *cure))
    return table(rows, _COLUMNS, index="id")


def _reason(reasons: Reasons, item: Item) -> str:
    kind, id = item
    if kind == "matter":
        return reasons.of_matter(reasons.cards.matters[id])
    return reasons.of_reaction(reasons.cards.reactions[id])


def _chain(roots: Roots, item: Item) -> tuple[str, ...]:
    """The ids from the item to its root. A long chain has '…' in place of its later links."""
    chain = [item[1]]
    while item in roots.waits_for:
        if len(chain) == _LONGEST_CHAIN:
            return (*chain[:-1], "…", roots.root[item][1])
        item = roots.waits_for[item]
        chain.append(item[1])
    return tuple(chain)


def _root_cause(reasons: Reasons, roots: Roots, root: Item) -> str:
    if root in roots.circles:
        names = listing(matter_name(reasons.cards, matter) for matter in roots.circles[root])
        source = "one another" if len(roots.circles[root]) > 1 else "itself"
        return f"{names} can be made only from {source}."
    return f"{name_of(reasons.cards, root)}: {_reason(reasons, root)}"


def _in_words(cards: CardSet, rules: Rules, repair: Repair) -> str:
    steps = [
        f"raise {card_name(cards, card)} from {cards.cards[card].copies} to {count} in the deck"
        for card, count in repair.counts
    ]
    steps += [f"add a card that supplies {condition}" for condition in repair.conditions]
    if repair.hand_size:
        steps.append(f"raise hand_size from {rules.hand_size} to {repair.hand_size}")
    sentence = listing(steps, len(steps))
    return f"{sentence[0].upper()}{sentence[1:]}."


def _change(repair: Repair) -> dict[str, int] | None:
    change = {f"{card}.count": count for card, count in repair.counts}
    if repair.hand_size:
        change["rules.hand_size"] = repair.hand_size
    return change or None


def _expansion(repair: Repair) -> dict[str, Any] | None:
    new = [
        {"id": f"supplies-{need}", "name": need, "type": "condition", "count": 1, "effects": [need]}
        for need in repair.conditions
    ]
    return {"cards": new} if new else None


def _beyond_the_deck(cards: CardSet, root: Item) -> str:
    kind, id = root
    if kind == "matter":
        cure = f"Begin with a way to build or yield {matter_name(cards, id)}."
    elif cards.is_sound(cards.reactions[id]):
        cure = "Something else that it needs can be neither built nor yielded."
    else:
        cure = f"Mend the definition of {id}."
    return f"No change to the deck frees it. {cure}"
