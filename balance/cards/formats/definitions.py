"""One definition checked and made into a card, a matter or a reaction, with names as written."""

from typing import Any

from balance.cards.formats.contents import Definition
from balance.cards.formats.records import (
    CardRecord,
    MatterRecord,
    ReactionRecord,
    spelling,
)
from balance.cards.spec import Card, Matter, Reaction
from balance.errors import DataError
from balance.files.records import validate

Item = Card | Matter | Reaction


def read_card(definition: Definition) -> tuple[Card, str]:
    """The card, and the id that the definition gives itself."""
    record = validate(CardRecord, definition.raw, definition.file, definition.place)
    card_id = _id(definition, record.id)
    card = Card(
        id=card_id,
        name=record.name or card_id,
        type=record.type,
        category=record.category,
        count=record.count,
        effects=tuple(dict.fromkeys(record.effects)),
        pic=record.pic,
        fields=definition.raw,
        file=definition.file,
    )
    return card, record.id


def read_matter(definition: Definition) -> tuple[Matter, str]:
    """The matter, and the id that the definition gives itself."""
    record = validate(MatterRecord, definition.raw, definition.file, definition.place)
    matter_id = _id(definition, record.id)
    matter = Matter(
        id=matter_id,
        name=record.formula or record.name or matter_id,
        formula=record.formula,
        composition=record.composition,
        state=record.state,
        solubility=record.solubility,
        categories=record.categories,
        declares_damage="damage_type" in record.model_fields_set,
        declared_damage=record.damage_type,
        corrosion_strength=record.corrosion_strength,
        is_illegal_attack=record.is_illegal_attack,
        is_harmless_gas=record.is_harmless_gas,
        is_generated_water=record.is_generated_water,
        special=record.special,
        fields=definition.raw,
        file=definition.file,
    )
    return matter, record.id


def read_reaction(definition: Definition) -> tuple[Reaction, str]:
    """The reaction, and the id that the definition gives itself."""
    record = validate(ReactionRecord, definition.raw, definition.file, definition.place)
    reaction = Reaction(
        id=_id(definition, record.id),
        reactants=record.reactants,
        products=record.products,
        conditions=tuple(dict.fromkeys(record.conditions)),
        priority=record.priority,
        fields=definition.raw,
        file=definition.file,
    )
    return reaction, record.id


def written(item: Item, name: str) -> Any:
    """A field as its definition has it, or None."""
    return item.fields.get(spelling(item.fields, name))


def _id(definition: Definition, own_id: str) -> str:
    # The game's client keeps a definition under its key in the list.
    if found := definition.listed_id.strip() or own_id:
        return found
    fix = 'Give it one, as "id": "card-h".'
    raise DataError("has no id", file=definition.file, place=definition.place, fix=fix)
