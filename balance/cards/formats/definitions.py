"""One definition checked and made into a card, a matter or a reaction, with names as written."""

from collections.abc import Callable
from typing import Any

from balance.cards.formats.contents import Definition
from balance.cards.formats.records import (
    CardRecord,
    MatterRecord,
    ReactionRecord,
    spelling,
)
from balance.cards.names import with_english
from balance.cards.spec import Card, Matter, Reaction
from balance.errors import DataError
from balance.files.records import validate

Item = Card | Matter | Reaction


def read_card(definition: Definition) -> tuple[Card, str]:
    """The card, and the id that the definition gives itself."""
    record = validate(CardRecord, definition.raw, definition.file, definition.place)
    card_id = id_of(definition)
    card = Card(
        id=card_id,
        **_naming(record.name or card_id, record, definition),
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
    matter_id = id_of(definition)
    matter = Matter(
        id=matter_id,
        **_naming(record.formula or record.name or matter_id, record, definition),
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
        id=id_of(definition),
        reactants=record.reactants,
        products=record.products,
        conditions=tuple(dict.fromkeys(record.conditions)),
        priority=record.priority,
        fields=definition.raw,
        file=definition.file,
    )
    return reaction, record.id


def _naming(own: str, record: CardRecord | MatterRecord, definition: Definition) -> dict[str, Any]:
    locales = definition.raw.get(spelling(definition.raw, "name"))
    names = (own, record.name, record.name_en, *(locales.values() if type(locales) is dict else ()))
    given = tuple(dict.fromkeys(name for name in names if name and isinstance(name, str)))
    return {"name": with_english(own, record.name_en), "names": given}


READERS: dict[str, Callable[[Definition], tuple[Item, str]]] = {
    "card": read_card,
    "matter": read_matter,
    "reaction": read_reaction,
}


def written(item: Item, name: str) -> Any:
    """A field as its definition has it, or None."""
    return item.fields.get(spelling(item.fields, name))


def id_of(definition: Definition) -> str:
    """The game's client keeps a definition under its key in the list."""
    own_id = definition.raw.get(spelling(definition.raw, "id"))
    if found := definition.listed_id.strip() or ("" if own_id is None else str(own_id).strip()):
        return found
    fix = "Give it one, such as card-h."
    raise DataError("has no id", file=definition.file, place=definition.place, fix=fix)
