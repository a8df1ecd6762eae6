"""Which matters do damage, how much, and for how long."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from balance.cards.rules.settings import Rules
from balance.cards.spec import DAMAGE_TYPES, CardSet, DamageType, Matter

# The format names the first four. The rest is our reading of school chemistry.
CATEGORIES: Mapping[str, DamageType | None] = {
    "insoluble_salt_base": "GENERAL",
    "cyanide": "POISONING",
    "strong_acid": "CORROSION",
    "corrosive": "CORROSION",
    "insoluble_salt": "GENERAL",
    "insoluble_base": "GENERAL",
    "toxic": "POISONING",
    "toxic_gas": "POISONING",
    "heavy_metal_salt": "POISONING",
    "strong_base": "CORROSION",
    **dict.fromkeys(("elemental_metal", "metal", "nonmetal_element", "nonmetal")),
    **dict.fromkeys(("oxide", "metal_oxide", "nonmetal_oxide", "weak_acid", "weak_base")),
    **dict.fromkeys(("salt", "soluble_salt", "gas", "inert", "organic", "water")),
}


def category_table(rules: Rules) -> dict[str, DamageType | None]:
    """The damage of each known category, by its name in lower case."""
    return {**CATEGORIES, **{name.casefold(): kind for name, kind in rules.categories.items()}}


def damage_by_categories(matter: Matter, rules: Rules) -> DamageType | None:
    """The earliest to settle among the damage types of its categories."""
    table = category_table(rules) if rules.categories else CATEGORIES
    found = {table.get(category.casefold()) for category in matter.categories}
    return next((kind for kind in DAMAGE_TYPES if kind in found), None)


def damage_type(matter: Matter, rules: Rules) -> DamageType | None:
    """What the definition says, or else what its categories say. None is harmless."""
    if matter.declared_damage or (matter.declares_damage and rules.null_damage_is_harmless):
        return matter.declared_damage
    return damage_by_categories(matter, rules)


def damage_points(matter: Matter, rules: Rules) -> int:
    """The health that it takes at each settlement."""
    kind = damage_type(matter, rules)
    if kind == "CORROSION" and matter.is_strong:
        return rules.damage.strong_corrosion
    return getattr(rules.damage, kind) if kind else 0


def settlements(matter: Matter, rules: Rules) -> int:
    """How many settlements it stays for."""
    if kind := damage_type(matter, rules):
        return getattr(rules.lasts, kind)
    if matter.is_harmless_gas:
        return rules.lasts.harmless_gas
    return rules.lasts.generated_water if matter.is_generated_water else rules.lasts.harmless


class Harm(NamedTuple):
    """The answers of the functions above, for one matter."""

    kind: DamageType | None
    points: int
    lasts: int


def harm_key(rules: Rules) -> Hashable:
    """All the settings that bear on a harm."""
    return rules.damage, rules.lasts, rules.null_damage_is_harmless, *rules.categories.items()


def harms(cards: CardSet, rules: Rules) -> Mapping[str, Harm]:
    """Of every matter."""

    def of(matter: Matter) -> Harm:
        kind = damage_type(matter, rules)
        return Harm(kind, damage_points(matter, rules) if kind else 0, settlements(matter, rules))

    key = "harms", harm_key(rules)
    return cards.remembered(key, lambda: {id: of(each) for id, each in cards.matters.items()})
