"""One building in the effect format, and one facility, to and from plain values."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from balance.economy.spec import Building, Effect, Operation
from balance.errors import Faults
from balance.files.records import Amount, Many, Name, Record, Word, validate
from balance.formatting import whole_if_possible

T = TypeVar("T")

STOCK_TARGET = "prod_ressource"
POPULATION_LABEL = "POP"
CATEGORIES = ("Energy", "Agriculture", "Habitat", "Research", "Production", "Decoration")
AMOUNT_LISTS: Mapping[str, Operation] = {
    "buildCost": "cost",
    "dailyConsumption": "sup",
    "dailyOutput": "add",
}
RULE_FIELDS = (*AMOUNT_LISTS, "buildTime", "upgradeTarget", "requiresOperator")
FACILITY_FIELDS = ("facilityId", "displayName", "description", "category", *RULE_FIELDS)


class _EffectRecord(Record):
    cible: Name
    type_objet: str = ""
    operation: Word[Literal["check", "sup", "add", "keep"]]
    valeur: Amount

    @property
    def names_a_stock(self) -> bool:
        return self.cible.strip().casefold() == STOCK_TARGET

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if self.names_a_stock and not self.type_objet:
            raise ValueError(f"with the cible {STOCK_TARGET}, type_objet must name the resource")
        return self

    def effect(self) -> Effect:
        if self.names_a_stock:
            return Effect(self.operation, self.type_objet, self.valeur)
        stock = self.type_objet.strip().upper() == POPULATION_LABEL
        return Effect(self.operation, self.cible, self.valeur, stock, self.type_objet)


class _BuildingRecord(Record):
    id: Name
    nom: str = ""
    effets: Many[_EffectRecord] = ()


class _AmountRecord(Record):
    type: Name
    amount: Amount


class _FacilityRecord(Record):
    id: Name = Field(alias="facilityId")
    name: str = Field("", alias="displayName")
    description: str = ""
    category: str = ""
    cost: Many[_AmountRecord] = Field((), alias="buildCost")
    build_time: Amount = Field(0.0, alias="buildTime")
    sup: Many[_AmountRecord] = Field((), alias="dailyConsumption")
    add: Many[_AmountRecord] = Field((), alias="dailyOutput")
    upgrade_target: str = Field("", alias="upgradeTarget")
    requires_operator: bool = Field(False, alias="requiresOperator")


def _read(shape: type[T], optional: Iterable[str], raw: Any, file: str, place: str) -> T:
    """`raw` as a `shape`. A field that is nearly one of the `optional` ones is a fault too."""
    with Faults(file) as faults:
        for written, meant in misspelt(raw, optional):
            faults.add(f"has a field {written!r}", place=place, fix=f"Did you mean {meant!r}?")
        with faults.caught():
            record = validate(shape, raw, file, place)
    return record


def effect_building(raw: Any, file: str, place: str) -> Building:
    """`{id, nom, effets}` as a building."""
    record = _read(_BuildingRecord, ("effets",), raw, file, place)
    return Building(
        id=record.id,
        name=record.nom or record.id,
        effects=tuple(each.effect() for each in record.effets),
        extra=record.model_extra or {},
        file=file,
        format="effects",
    )


def facility(raw: Any, file: str, place: str) -> Building:
    """A facility as a building, whose effects follow the order of `AMOUNT_LISTS`."""
    record = _read(_FacilityRecord, RULE_FIELDS, raw, file, place)
    return Building(
        id=record.id,
        name=record.name or record.id,
        effects=tuple(
            Effect(operation, each.type, each.amount)
            for operation in AMOUNT_LISTS.values()
            for each in getattr(record, operation)
        ),
        category=_CATEGORY_SPELLINGS.get(record.category.strip().casefold(), record.category),
        description=record.description,
        build_time=record.build_time,
        upgrade_target=record.upgrade_target or None,
        operators=int(record.requires_operator),
        extra=record.model_extra or {},
        file=file,
        format="facility",
    )


# Unity's JsonUtility writes an enum as its number.
_CATEGORY_SPELLINGS = {
    spelling: name
    for number, name in enumerate(CATEGORIES)
    for spelling in (str(number), name.casefold())
}


def as_effect_record(building: Building) -> dict[str, Any]:
    """The inverse of `effect_building`."""

    def line(effect: Effect) -> dict[str, Any]:
        cible, label = effect.key, effect.label
        if effect.stock and not label:
            cible, label = STOCK_TARGET, effect.key
        amount = whole_if_possible(effect.amount)
        return {
            "cible": cible,
            "type_objet": label,
            "operation": effect.operation,
            "valeur": amount,
        }

    effects = [line(effect) for effect in building.effects]
    return {"id": building.id, "nom": building.name, "effets": effects, **building.extra}


def as_facility_record(building: Building) -> dict[str, Any]:
    """The inverse of `facility`."""
    lists = {
        name: [
            {"type": effect.key, "amount": whole_if_possible(effect.amount)}
            for effect in building.effects
            if effect.operation == operation
        ]
        for name, operation in AMOUNT_LISTS.items()
    }
    return {
        "facilityId": building.id,
        "displayName": building.name,
        "description": building.description,
        "category": building.category,
        **lists,
        "buildTime": whole_if_possible(building.build_time),
        "upgradeTarget": building.upgrade_target,
        "requiresOperator": building.requires_operator,
        **building.extra,
    }


def spellings(raw: Any) -> dict[str, Any]:
    """A record's keys as written, by their lower-case form."""
    return {str(key).strip().casefold(): key for key in raw} if isinstance(raw, Mapping) else {}


def misspelt(raw: Any, fields: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each key that is nearly one of the `fields` that `raw` lacks, with that field.

    These fields are optional, so a slip would otherwise load as a building that does less.
    """
    written = spellings(raw)
    for name in fields:
        if name.casefold() not in written:
            yield from ((written[key], name) for key in written if _is_near(key, name))


@lru_cache(maxsize=4096)
def _is_near(key: str, name: str) -> bool:
    if key.replace("_", "").replace(" ", "") == name.casefold():
        return True
    return bool(get_close_matches(key[:100], [name.casefold()], cutoff=0.82))
