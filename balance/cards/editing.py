"""The changes that a designer makes to definitions: a matter's harm, and taking things out."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

from balance.cards.names import Thing, condition_names, find_conditions, find_matters
from balance.cards.rules import Rules, read_rules
from balance.cards.rules.damage import category_table, damage_type
from balance.cards.spec import CardSet, DamageType, Matter

T = TypeVar("T")

# From the mildest up, under the default rules: a poison stays for two settlements.
HARMS: tuple[DamageType | None, ...] = (None, "GENERAL", "CORROSION", "POISONING")


class Trait(NamedTuple):
    """A field of a matter, as a whole number from 0 to `most`."""

    label: str
    most: int
    read: Callable[[Matter, Rules], int]
    write: Callable[[Matter, Rules, int], Matter]


def _with_harm(matter: Matter, rules: Rules, level: int) -> Matter:
    """Categories of another harm go, so that the data says one thing however a game reads it."""
    harm, harm_of = HARMS[level], category_table(rules)
    kept = [each for each in matter.categories if harm_of.get(each.casefold()) in (None, harm)]
    return replace(matter, declares_damage=True, declared_damage=harm, categories=tuple(kept))


TRAITS = {
    "damage_type": Trait(
        "damage type (0 harmless, 1 general, 2 corrosion, 3 poisoning)",
        len(HARMS) - 1,
        lambda matter, rules: HARMS.index(damage_type(matter, rules)),
        _with_harm,
    ),
    "corrosion_strength": Trait(
        "strong corrosion",
        1,
        lambda matter, _: int(matter.is_strong),
        lambda matter, _, on: replace(matter, corrosion_strength="strong" if on else "weak"),
    ),
    "is_illegal_attack": Trait(
        "illegal as an attack",
        1,
        lambda matter, _: int(matter.is_illegal_attack),
        lambda matter, _, on: replace(matter, is_illegal_attack=bool(on)),
    ),
}


def with_trait(matter: Matter, rules: Rules, name: str, value: int) -> Matter:
    """The matter with one of its `TRAITS` changed. Changed back, it is as it was written."""
    values = {each: trait.read(matter, rules) for each, trait in TRAITS.items()} | {name: value}
    edited = original = matter.unedited or matter
    for each, trait in TRAITS.items():
        if trait.read(original, rules) != values[each]:
            edited = replace(trait.write(edited, rules, values[each]), unedited=original)
    return edited


def without(cards: CardSet, things: Iterable[Thing]) -> CardSet:
    """The set without these things, the matters made of those cards, and those matters' reactions.

    A reaction that only needs a card's condition stays, since another card may come to supply it.
    """
    gone = set(things)
    gone |= {
        ("matter", id)
        for id, matter in cards.matters.items()
        if any(("card", card) in gone for card in matter.needs)
    }
    gone |= {
        ("reaction", id)
        for id, reaction in cards.every_reaction.items()
        if any(("matter", each) in gone for each in reaction.reactants + reaction.products)
    }

    def rest(kind: str, by_id: Mapping[str, T]) -> dict[str, T]:
        return {id: each for id, each in by_id.items() if (kind, id) not in gone}

    ids = {id for _, id in gone}
    return replace(
        cards,
        cards=rest("card", cards.cards),
        matters=rest("matter", cards.matters),
        reactions=rest("reaction", cards.reactions),
        switched_off=rest("reaction", cards.switched_off),
        aliases={kind: rest(kind, names) for kind, names in cards.aliases.items()},
        findings=tuple(each for each in cards.findings if each.subject not in ids),
    )


def rules_within(rules: Rules, before: CardSet, after: CardSet, lost: Collection[str]) -> Rules:
    """The rules without their targets on the `lost` metrics, nor a start that only `before` has."""
    written = rules.as_written()
    if rules.targets:
        written["targets"] = {
            metric: bounds for metric, bounds in written["targets"].items() if metric not in lost
        }
    if rules.start:
        written["start"] = [
            name for name in rules.start if find_matters(before, name)[0] in after.matters
        ]
    if rules.conditions:
        known = condition_names(after)
        written["conditions"] = [
            name for name in rules.conditions if find_conditions(before, name)[0] in known
        ]
    return read_rules(written)[0]
