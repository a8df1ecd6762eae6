"""Other readings of a game: each assumed rule moved on its own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from balance.cards.assumptions import ASSUMED, FORMAT_CATEGORIES, as_toml, is_set, value_of
from balance.cards.damage import category_table, damage_type
from balance.cards.rules import Rules
from balance.cards.spec import Matter

if TYPE_CHECKING:
    from balance.cards.model import CardGame

_OTHER_WORD = {"highest": "lowest", "lowest": "highest", "start": "end", "end": "start"}


class Variant(NamedTuple):
    """A game and its bots, which differ from a result's in one `rule`."""

    name: str
    rule: str
    game: "CardGame"
    bots: tuple[str, ...]


def rule_variants(game: "CardGame", bots: tuple[str, ...]) -> Iterator[Variant]:
    """Each rule that is still assumed, read otherwise.

    A switch is flipped, a number moved down and up by a third, and a category made harmless.
    """
    readings = {rule: _other_values(game, rule) for rule in ASSUMED if not is_set(game.rules, rule)}
    for matter in game.card_set.matters.values():
        for category in assumed_categories(matter, game.rules):
            readings[f"categories.{category}"] = ["harmless"]
    for rule, values in readings.items():
        table, _, key = rule.rpartition(".")
        for value in values:
            changes: dict[str, Any] = {table: {key: value}} if table else {key: value}
            changed = game.with_rules(**changes)
            if not changed.unplayable:
                yield Variant(f"{rule} = {as_toml(value)}", rule, changed, bots)


def bot_variants(game: "CardGame", bots: tuple[str, ...]) -> Iterator[Variant]:
    """A better bot in every seat."""
    if set(bots) == {"random"}:
        yield Variant("greedy bot", "bots", game, ("greedy",) * len(bots))
    if set(bots) != {"search"}:
        yield Variant("search bot", "bots", game, ("search",) * len(bots))


def assumed_categories(matter: Matter, rules: Rules) -> list[str]:
    """The categories of a matter that make it damaging by our reading alone."""
    if matter.declared_damage or not damage_type(matter, rules):
        return []
    settled = FORMAT_CATEGORIES | {name.casefold() for name in rules.categories}
    damage = category_table(rules)
    names = map(str.casefold, matter.categories)
    return [name for name in names if damage.get(name) and name not in settled]


def _other_values(game: "CardGame", rule: str) -> list[Any]:
    value = value_of(game.rules, rule)
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, str):
        return [_OTHER_WORD[value]]
    step = max(round(value / 3), 1)
    most = game.parameter_specs[f"rules.{rule}"].high
    if rule == "first_seat_deal":
        most = game.rules.hand_size
    # A 0 would not be another reading of a rule, but the lack of it.
    return [other for other in (value - step, value + step) if 1 <= other <= most]
