"""Where each rule comes from, and which of ours a result rests on."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

import tomlkit

from balance import limits
from balance.cards.names import condition_names
from balance.cards.rules.damage import CATEGORIES, category_table, damage_type
from balance.cards.rules.settings import Rules
from balance.cards.rules.start import guess_start
from balance.cards.spec import CardSet, Matter
from balance.formatting import counted, listing

Origin = Literal["format", "rulebook", "client", "assumed", "house rule"]


class RuleSetting(NamedTuple):
    """One setting of the rules file. Its `meaning` is a phrase, without a full stop."""

    source: Origin
    meaning: str


def _ours(meaning: str) -> RuleSetting:
    return RuleSetting("assumed", meaning)


SETTINGS: Mapping[str, RuleSetting] = {
    "players": RuleSetting("client", "the number of seats, from 2 to 4"),
    "teams": RuleSetting("rulebook", "who plays together, as [[1, 3], [2, 4]]; empty for no teams"),
    "hand_size": RuleSetting("client", "the cards dealt, and the most that a hand holds"),
    "draw": RuleSetting("client", "the cards drawn each turn"),
    "first_round_draw": RuleSetting("client", "the cards that the first two seats draw in round 1"),
    "first_seat_deal": _ours("the cards dealt to the first seat"),
    "health": RuleSetting("client", "the health that each player starts with"),
    "mulligan": _ours("the most cards that one mulligan exchanges"),
    "oxygen_draw": _ours("the cards drawn for a discarded O2"),
    "kill_draw": _ours("the cards that a team's players each draw for putting someone out"),
    "max_rounds": _ours("the rounds after which a match is a timeout, won by no one"),
    "max_attacks": RuleSetting(
        "house rule", f"the most attacks, assists and completions in a turn; {limits.HAND} for any"
    ),
    "first_attack_round": RuleSetting("house rule", "the first round in which those are allowed"),
    "priority": _ours("which priority fires first when several reactions could"),
    "draw_at": _ours("whether a player draws at the start of the turn or at its end"),
    "null_damage_is_harmless": _ours("whether a damage_type of null overrides the categories"),
    "cardless_products_damage": _ours("whether a product that holds no cards does damage"),
    "discard_unused_conditions": _ours("whether a condition card that no reaction used is lost"),
    "heal_above_start": _ours("whether healing can go above the starting health"),
    "damage.GENERAL": _ours("the health that a GENERAL matter takes at each settlement"),
    "damage.POISONING": _ours("the health that a POISONING matter takes at each settlement"),
    "damage.CORROSION": _ours("the health that a CORROSION matter takes at each settlement"),
    "damage.strong_corrosion": _ours("the health that strong corrosion takes at each settlement"),
    "lasts.GENERAL": _ours("the settlements that a GENERAL matter stays for"),
    "lasts.POISONING": _ours("the settlements that a POISONING matter stays for"),
    "lasts.CORROSION": _ours("the settlements that a CORROSION matter stays for"),
    "lasts.harmless": _ours("the settlements that a harmless matter stays for"),
    "lasts.harmless_gas": _ours("the settlements that a harmless gas stays for"),
    "lasts.generated_water": _ours("the settlements that generated water stays for"),
    "actions.attack": RuleSetting("rulebook", "playing a damaging matter on an enemy"),
    "actions.covert": RuleSetting("rulebook", "playing a harmless matter on an enemy"),
    "actions.assist": RuleSetting("rulebook", "making what lies before an enemy react into harm"),
    "actions.defend": RuleSetting(
        "rulebook", "reacting a damaging matter away, for oneself or an ally"
    ),
    "actions.open": RuleSetting("rulebook", "laying an atom card in an enemy's element zone"),
    "actions.complete": RuleSetting("rulebook", "building an attack on an enemy's opened card"),
    "actions.dispel": RuleSetting("rulebook", "building on one's own opened card to be rid of it"),
    "actions.heal": _ours('gaining 1 health from a matter with "heal" in its special'),
    "actions.mulligan": _ours("exchanging cards of the hand, once a turn"),
    "actions.oxygen": _ours("discarding an O2 for new cards, once a turn"),
    "actions.crystallise": _ours("clearing a soluble matter from one's zone with CRYSTALLIZE"),
    "actions.extract": _ours("taking a matter's cards from one's zone to hand with EXTRACT"),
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
