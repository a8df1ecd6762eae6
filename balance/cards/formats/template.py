"""The commented rules file that `balance init` writes."""

from collections.abc import Iterator
from typing import Any

import tomlkit

from balance.cards.rules import Rules
from balance.cards.rules.assumptions import FORMAT_CATEGORIES, SETTINGS, as_toml, is_set, value_of
from balance.cards.rules.damage import CATEGORIES
from balance.formatting import capitalised

_HEADER = """\
# The rules of a match. A setting behind a # shows its default.
#
# In brackets is where a rule comes from: the data format, the rulebook, the game's client, or
# "assumed" for our own reading. Results list an assumed rule until you set it here, so remove
# the # from those that you know, even when the value is right.
"""

_SEAT_EXAMPLE = """\
# To differ for one seat:
# [actions.seat1]
# mulligan = false
"""

_EXTRAS_EXAMPLE = """\
# A house rule, to give one seat more than the others, or less:
# [seat2]
# extra_health = 1
# extra_draw = 1
"""

_TARGETS_EXAMPLE = """\
# What `balance check` holds the game to, and `balance tune` aims for. For example:
# "win_rate.seat1" = { min = 0.45, max = 0.55 }
# timeout_rate = { max = 0.05 }"""


def rules_template(rules: Rules) -> str:
    """A `rules.toml` that loads as `rules`. What the user has not set is commented out."""
    given = rules.as_written()
    seats = {name: own for name, own in given.get("actions", {}).items() if isinstance(own, dict)}
    extras = {name: own for name, own in given.items() if name.startswith("seat")}
    lines = [
        _HEADER,
        *_start(given),
        *_settings(rules),
        tomlkit.dumps({"actions": seats}) if seats else _SEAT_EXAMPLE,
        tomlkit.dumps(extras) if extras else _EXTRAS_EXAMPLE,
        "[categories]",
        *_categories(given.get("categories", {})),
        "",
        "[targets]",
        *_targets(given.get("targets", {})),
    ]
    return "\n".join(lines) + "\n"


def _start(given: dict[str, Any]) -> Iterator[str]:
    yield "# Where the studies of the reaction network begin, in place of what the deck supplies."
    for name, example in (("start", ["H2", "O2"]), ("conditions", ["HEAT"])):
        yield _line(name, given[name]) if name in given else f"# As in: {_line(name, example)}"
    yield ""


def _settings(rules: Rules) -> Iterator[str]:
    current = ""
    for name, rule in SETTINGS.items():
        table, _, key = name.rpartition(".")
        if table != current:
            yield f"[{table}]"
            current = table
        yield f"# {capitalised(rule.meaning)}. [{rule.source}]"
        yield f"{'' if is_set(rules, name) else '# '}{_line(key, value_of(rules, name))}\n"


def _categories(given: dict[str, str]) -> Iterator[str]:
    yield '# The damage of a category: "GENERAL", "POISONING", "CORROSION" or "harmless".'
    yield from (_line(category, damage) for category, damage in given.items())
    taken = {category.casefold() for category in given}
    for category, damage in CATEGORIES.items():
        if category not in taken:
            source = "format" if category in FORMAT_CATEGORIES else "assumed"
            yield f"# {_line(category, damage or 'harmless')}  # [{source}]"


def _targets(given: dict[str, dict[str, float]]) -> Iterator[str]:
    if not given:
        yield _TARGETS_EXAMPLE
    for metric, bounds in given.items():
        table = tomlkit.inline_table()
        table.update(bounds)
        yield _line(metric, table)


def _line(key: str, value: Any) -> str:
    return f"{tomlkit.key(key).as_string()} = {as_toml(value)}"
