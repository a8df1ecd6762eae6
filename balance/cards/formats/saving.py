"""A game as the records that would load as it, in one JSON file or in a workbook."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from balance.cards.formats.assembly import Aliases, card_names, matter_names
from balance.cards.formats.cells import COUNTED, field_cell
from balance.cards.formats.fields import (
    RECORDS,
    IndexRecord,
    field_of,
    spelling,
    stated,
    unknown_fields,
)
from balance.cards.formats.layouts import KINDS, kind_of_key
from balance.cards.formats.sheets import INDEX_HEADER
from balance.cards.formats.sources import read_card_set
from balance.cards.spec import CardSet, Definition, Matter
from balance.errors import DataError, Source
from balance.files.paths import user_path
from balance.files.tables import OTHER_SHEETS, TABLE_SUFFIXES
from balance.files.tables.saving import save_tables
from balance.files.tree import plain
from balance.files.writing import write_file
from balance.formatting import listing

# These make a definition's names, which no edit changes.
_NAMING = ("id", "name", "name_en")


def save_card_set(cards: CardSet, path: Source, *, overwrite: bool) -> Path:
    """Write a workbook if the name ends in `.xlsx`, and else one JSON file."""
    suffix = user_path(path).suffix.lower()
    if suffix != ".xlsx" and suffix in (*TABLE_SUFFIXES, *OTHER_SHEETS) and suffix != ".txt":
        fix = "Choose a name that ends in .xlsx or .json."
        raise DataError(f"a game is not saved as {suffix}", file=path, fix=fix)
    content = _workbook(cards, path) if suffix == ".xlsx" else one_file(cards)
    return write_file(path, content, overwrite=overwrite)


def one_file(cards: CardSet) -> str:
    """JSON text that loads back as an equal set, with unknown fields kept.

    Each definition has a line of its own, so that a change makes a small diff.
    """
    members = [f"  {_json(key)}: {_json(value)}" for key, value in _head(cards).items()]
    members += [f'  "{kind}s": {_lines(own.values())}' for kind, own in as_records(cards).items()]
    return "{\n" + ",\n".join(members) + "\n}\n"


def as_records(
    cards: CardSet,
    aliases: Mapping[str, Aliases] | None = None,
    only: Collection[str] | None = None,
) -> dict[str, dict[str, dict[str, Any]]]:
    """By kind and id: each definition as written, but for what would not load as the game has it.

    `aliases` are the other names, such as file names, that references may go on using.
    """
    aliases = aliases or {}
    by_card = card_names(cards.cards, aliases.get("card", {}))
    by_matter = matter_names(cards.matters, aliases.get("matter", {}))

    def means(name: str, written: Any, item: Definition) -> bool:
        if name not in COUNTED:
            return bool(written == getattr(item, name))
        if name == "composition" and not written and item.id in cards.cards:
            written = (item.id,)
        names = by_card if name == "composition" else by_matter
        return [*map(names.candidates, written)] == [[each] for each in getattr(item, name)]

    def record(kind: str, item: Definition) -> dict[str, Any]:
        fields, written = _with(item.fields, id=item.id), stated(kind, item.fields)
        damage = ("damage_type" in written, written.pop("damage_type", None))
        stale = [n for n in written if n not in _NAMING and not means(n, written[n], item)]
        fields = _with(fields, **{name: plain(getattr(item, name)) for name in stale})
        if isinstance(item, Matter) and damage != (item.declares_damage, item.declared_damage):
            fields[key := spelling(fields, "damage_type")] = item.declared_damage
            if not item.declares_damage:
                del fields[key]
        return fields

    return {
        kind: {
            key: record(kind, item)
            for key, item in cards.as_listed(kind).items()
            if only is None or key in only
        }
        for kind in KINDS
    }


def differences(wanted: CardSet, found: CardSet) -> list[str]:
    """The ids of the definitions in which two sets differ."""
    pairs = ((wanted.as_listed(kind), found.as_listed(kind)) for kind in KINDS)
    return [key for one, two in pairs for key in one | two if one.get(key) != two.get(key)]


def _with(fields: Mapping[str, Any], **changes: Any) -> dict[str, Any]:
    """`fields` with new values, each under the key as it was spelt. A new id or name is first."""
    spelt = {spelling(fields, name): value for name, value in changes.items()}
    first = {key: None for key in spelt if key in ("id", "name") and key not in fields}
    return {**first, **fields, **spelt}


def _head(cards: CardSet) -> dict[str, Any]:
    head = {key: value for key, value in cards.info.items() if not kind_of_key(key)}
    if IndexRecord.model_validate(head).name != cards.name:
        head = _with(head, name=cards.name)
    return head if cards.assets is None else _with(head, assets=cards.assets)


def _workbook(cards: CardSet, path: Source) -> bytes:
    tables = {f"{kind}s": _table(kind, own) for kind, own in as_records(cards).items()}
    facts = [(name, _cell(value)) for name, value in _head(cards).items()]
    tables["game"] = pd.DataFrame(facts, columns=list(INDEX_HEADER))
    fix = "Save the game as JSON."
    with TemporaryDirectory() as folder:
        file = save_tables(tables, Path(folder, "game.xlsx"))
        try:
            wrong = differences(cards, read_card_set(file))
        except DataError as error:
            cause, _, place, _ = error.faults[0]
            cause = f"a workbook cannot hold this game ({cause})"
            raise DataError(cause, file=path, place=place, fix=fix) from None
        if wrong:
            raise DataError(f"a workbook cannot hold {listing(wrong)} exactly", file=path, fix=fix)
        return file.read_bytes()


def _table(kind: str, records: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    ours, rows = RECORDS[kind].model_fields, []
    for key, record in records.items():
        values = stated(kind, record)
        if kind != "reaction" and not values.get("formula"):
            values["name"] = values["name"] or key
        row = {name: field_cell(name, value) for name, value in values.items()}
        row |= {name: _cell(value) for name, value in unknown_fields(kind, record).items()}
        if isinstance(locales := field_of(record, "name"), dict) and kind != "reaction":
            row |= {f"name in {locale}": _cell(name) for locale, name in locales.items()}
        rows.append(row)
    titles = dict.fromkeys((*ours, *(title for row in rows for title in row)))
    return pd.DataFrame(rows, columns=list(titles), dtype=object)


def _cell(value: Any) -> Any:
    return _json(value) if isinstance(value, dict | list) else value


def _lines(items: Iterable[Mapping[str, Any]]) -> str:
    lines = ",\n".join(f"    {_json(item)}" for item in items)
    return f"[\n{lines}\n  ]" if lines else "[]"


def _json(value: Any) -> str:
    # Half of a surrogate pair is not UTF-8, but its backslash escape is JSON.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
