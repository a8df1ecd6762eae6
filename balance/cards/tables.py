"""A card game's data as DataFrames and as flat facts, and the tables of its analyses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

import pandas as pd

from balance.cards.rules import Rules
from balance.cards.rules.damage import damage_points, damage_type
from balance.cards.spec import Card, CardSet, Matter, Named, Reaction
from balance.formatting import spelt_out

_INTERNAL = ("id", "fields", "names", "declares_damage", "declared_damage", "unedited")
_NO_FACTS = ("count", "priority", "corrosion_strength", "is_illegal_attack", "file")


def table(
    rows: Iterable[Sequence[Any]], columns: Mapping[str, Any], index: str | None = None
) -> pd.DataFrame:
    """A DataFrame that keeps its `columns`, which map names to types, even when it is empty.

    With `index`, each row begins with its label.
    """
    types = {index: str, **columns} if index else columns
    values = list(zip(*rows, strict=True)) or [()] * len(types)
    series = {
        name: pd.Series(list(column), dtype=kind)
        for (name, kind), column in zip(types.items(), values, strict=True)
    }
    frame = pd.DataFrame(series)
    return frame.set_index(index) if index else frame


def cards_table(cards: CardSet) -> pd.DataFrame:
    return _definitions(Card, cards.as_listed("card"))


def matters_table(cards: CardSet, rules: Rules) -> pd.DataFrame:
    listed = cards.as_listed("matter")
    frame, matters = _definitions(Matter, listed), listed.values()
    kinds = [damage_type(matter, rules) for matter in matters]
    frame["damage_type"] = pd.Series(kinds, frame.index, dtype=object)  # harmless stays None
    frame["damage"] = [damage_points(matter, rules) for matter in matters]
    return frame


def reactions_table(cards: CardSet) -> pd.DataFrame:
    return _definitions(Reaction, cards.as_listed("reaction"))


def facts(cards: CardSet, rules: Rules) -> Iterator[tuple[str, object]]:
    """All that shapes a match and is not a parameter."""
    groups: dict[str, Mapping[str, Any]] = {
        "card": cards.cards,
        "matter": cards.matters,
        "reaction": cards.every_reaction,
    }
    for kind, definitions in groups.items():
        for name, definition in definitions.items():
            for trait in _traits(type(definition)):
                if trait not in _NO_FACTS:
                    value = getattr(definition, trait)
                    text = ", ".join(value) if isinstance(value, tuple) else value
                    yield f"{name}.{trait} ({kind})" if trait == "name" else f"{name}.{trait}", text
    yield "rules.teams", spelt_out(rules.teams)
    yield "rules.start", ", ".join(rules.start or ())
    yield "rules.conditions", ", ".join(rules.conditions or ())
    yield "rules.priority", rules.priority
    yield "rules.draw_at", rules.draw_at
    for seat, switches in rules.as_written().get("actions", {}).items():
        if isinstance(switches, Mapping):
            yield f"rules.actions.{seat}", spelt_out(switches)


def _traits(kind: type) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in _INTERNAL]


def _definitions(kind: type, definitions: Mapping[str, Any]) -> pd.DataFrame:
    """Our reading of the format's fields, and then the fields that we do not know."""
    columns = _traits(kind)
    rows = []
    for definition in definitions.values():
        known = ((column, getattr(definition, column)) for column in columns)
        lists = {name: list(value) if isinstance(value, tuple) else value for name, value in known}
        own = {"name": definition.own_name} if isinstance(definition, Named) else {}
        rows.append({**definition.fields, **lists, **own})
    unknown = dict.fromkeys(name for row in rows for name in row if name not in (*columns, "id"))
    return pd.DataFrame(rows, pd.Index(list(definitions), name="id"), [*columns, *unknown])
