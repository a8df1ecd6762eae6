"""Where each rule comes from, and which of ours a result rests on."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

from balance.cards.names import condition_names
from balance.cards.rules.damage import CATEGORIES, category_table, damage_type
from balance.cards.rules.settings import Damage, Declared, Lasts, Rules, Switches, declarations
from balance.cards.rules.start import guess_start
from balance.cards.spec import CardSet, Matter
from balance.formatting import counted, listing

SETTINGS: Mapping[str, Declared] = {
    table + name: declared
    for table, shape in (
        ("", Rules),
        ("damage.", Damage),
        ("lasts.", Lasts),
        ("actions.", Switches),
    )
    for name, declared in declarations(shape)
}
"""Every setting by its dotted name, but for `categories`, `targets` and those of one seat."""

ASSUMED = {name: rule for name, rule in SETTINGS.items() if rule.source == "assumed"}

FORMAT_CATEGORIES = frozenset({"insoluble_salt_base", "cyanide", "strong_acid", "corrosive"})
"""The categories whose damage follows from the format's examples; the others are our reading."""

# All that bears on a game with no cards, which has no matches.
_OUTSIDE_A_MATCH = ("priority", "null_damage_is_harmless")

_WITHOUT_A_SWITCH = (
    "Reactions fire one at a time, on the oldest matters; of equal priorities, the smallest id "
    "goes first. No setting changes this.",
    "A turn's actions come before the settlement of the player's own zone, and an element zone "
    "holds one card at a time. No setting changes this.",
    "No one negates a defender's condition: the rulebook allows it, but the data has no card "
    "for it.",
    "No one defends by breaking an equation or by taking reactants back, which the rulebook also "
    "allows.",
)


def assumptions(cards: CardSet, rules: Rules) -> list[str]:
    """A sentence for each of our readings that is in force and that the user has not set."""
    settings = [
        f"{name} = {as_toml(value_of(rules, name))}: {rule.meaning}."
        for name, rule in ASSUMED.items()
        if not is_set(rules, name) and (cards.cards or name in _OUTSIDE_A_MATCH)
    ]
    fixed = _WITHOUT_A_SWITCH if cards.cards else _WITHOUT_A_SWITCH[:1]
    return [*assumed_start(cards, rules), *settings, *_category_readings(cards, rules), *fixed]


def assumed_start(
    cards: CardSet, rules: Rules, start: object = None, conditions: object = None
) -> Iterator[str]:
    """Where a game with no cards begins, as far as neither the rules nor a call say so."""
    if cards.cards:
        return
    if start is None and rules.start is None and cards.matters:
        guess = guess_start(cards)
        yield (
            f"With no cards to go by, we begin from {counted(len(guess.matters), 'matter')}, "
            f"{guess.chosen_as}. That is a guess: set start = [...] in rules.toml."
        )
    if conditions is None and rules.conditions is None and (names := condition_names(cards)):
        yield f"Every condition is supplied: {listing(names)}. Set conditions = [...] for fewer."


def value_of(rules: Rules, name: str) -> Any:
    """The value in force of a setting."""
    if name == "first_seat_deal" and rules.first_seat_deal is None:
        return rules.hand_size
    table, _, key = name.rpartition(".")
    return getattr(getattr(rules, table) if table else rules, key)


def is_set(rules: Rules, name: str) -> bool:
    """Whether the user gave a setting, even if at its default."""
    table, _, key = name.rpartition(".")
    return key in (getattr(rules, table) if table else rules).model_fields_set


def assumed_categories(matter: Matter, rules: Rules) -> list[str]:
    """The categories of a matter that make it damaging by our reading alone."""
    if matter.declared_damage or not damage_type(matter, rules):
        return []
    settled = FORMAT_CATEGORIES | {name.casefold() for name in rules.categories}
    damage = category_table(rules)
    names = map(str.casefold, matter.categories)
    return [name for name in names if damage.get(name) and name not in settled]


def as_toml(value: Any) -> str:
    """A value as it is typed in the rules file."""
    return tomlkit.item(value).as_string()


def _category_readings(cards: CardSet, rules: Rules) -> Iterator[str]:
    given = {name.casefold() for name in rules.categories}
    deciding = {
        category.casefold()
        for matter in cards.matters.values()
        if not matter.declared_damage
        and not (matter.declares_damage and rules.null_damage_is_harmless)
        for category in matter.categories
    }
    ours = sorted(deciding - FORMAT_CATEGORIES - given)
    for category in ours:
        if damage := CATEGORIES.get(category):
            yield f'categories.{category} = "{damage}": our reading of school chemistry.'
    if harmless := [category for category in ours if not CATEGORIES.get(category)]:
        yield f"Unless [categories] says otherwise, these do no damage: {listing(harmless, 20)}."
