"""A game as the text of one JSON file."""

import json
from collections.abc import Mapping
from typing import Any

from balance.cards.formats.records import CardRecord, Index, MatterRecord, ReactionRecord, spelling
from balance.cards.formats.references import Names, card_names
from balance.cards.formats.single import kind_of
from balance.cards.spec import Card, CardSet, Matter, Reaction


def one_file(cards: CardSet) -> str:
    """JSON text that loads back as an equal set, with unknown fields kept.

    Each definition has a line of its own, so that a change makes a small diff.
    """
    names = card_names(cards.cards, {})
    lists = {
        "cards": [_card(card) for card in cards.as_listed("card").values()],
        "matters": [_matter(matter, names) for matter in cards.as_listed("matter").values()],
        "reactions": [_reaction(reaction) for reaction in cards.as_listed("reaction").values()],
    }
    members = [f"  {_json(key)}: {_json(value)}" for key, value in _head(cards).items()]
    members += [f"  {_json(key)}: {_lines(items)}" for key, items in lists.items()]
    return "{\n" + ",\n".join(members) + "\n}\n"


def _head(cards: CardSet) -> dict[str, Any]:
    head = {key: value for key, value in cards.info.items() if not kind_of(key)}
    if Index.model_validate(head).name != cards.name:
        head = _with(head, name=cards.name)
    return head if cards.assets is None else _with(head, assets=cards.assets)


def _card(card: Card) -> dict[str, Any]:
    fields = _with(card.fields, id=card.id)
    changed = CardRecord.model_validate(fields).count != card.count
    return _with(fields, count=card.count) if changed else fields


def _matter(matter: Matter, names: Names) -> dict[str, Any]:
    """Its composition stays as written, unless a name would no longer mean the same card."""
    fields = _with(matter.fields, id=matter.id)
    as_written = MatterRecord.model_validate(fields).composition
    meant = [names.candidates(name) or [name] for name in as_written]
    if not as_written or meant == [[card_id] for card_id in matter.composition]:
        return fields
    return _with(fields, composition=list(matter.composition))


def _reaction(reaction: Reaction) -> dict[str, Any]:
    """Matters go by id, since one file has no file names."""
    fields = _with(reaction.fields, id=reaction.id)
    record = ReactionRecord.model_validate(fields)
    changes = {
        name: getattr(reaction, name)
        for name in ("reactants", "products", "priority")
        if getattr(reaction, name) != getattr(record, name)
    }
    return _with(fields, **changes)


def _with(fields: Mapping[str, Any], **changes: Any) -> dict[str, Any]:
    """`fields` with new values, each under the key as it was spelt. A new id or name is first."""
    spelt = {spelling(fields, name): value for name, value in changes.items()}
    first = {key: None for key in spelt if key in ("id", "name") and key not in fields}
    return {**first, **fields, **spelt}


def _lines(items: list[dict[str, Any]]) -> str:
    if not items:
        return "[]"
    return "[\n" + ",\n".join(f"    {_json(item)}" for item in items) + "\n  ]"


def _json(value: Any) -> str:
    # Half of a surrogate pair is not UTF-8, but its backslash escape is JSON.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
