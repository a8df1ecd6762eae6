"""One building in the effect format, and one facility, to and from JSON."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from balance.economy.formats import quantities
from balance.economy.formats.assembly import Draft, EffectLine, Part, read_operation
from balance.economy.spec import CONSUME, PRODUCE, Building, Effect, Operation
from balance.errors import Faults
from balance.files.tree import Node
from balance.formatting import whole_if_possible

STOCK_TARGET = "prod_ressource"
POPULATION_LABEL = "POP"
CATEGORIES = ("Energy", "Agriculture", "Habitat", "Research", "Production", "Decoration")
AMOUNT_LISTS: Mapping[str, Operation] = {
    "buildCost": "cost",
    "dailyConsumption": CONSUME,
    "dailyOutput": PRODUCE,
}
RULE_FIELDS = (*AMOUNT_LISTS, "buildTime", "upgradeTarget", "requiresOperator")
FACILITY_FIELDS = ("facilityId", "displayName", "description", "category", *RULE_FIELDS)

_LISTS: Mapping[str, Operation] = {**AMOUNT_LISTS, "upkeep": "upkeep", "boost": "boost"}
# Our name for each field, and its spellings. The first is the one that is written.
_OF_BOTH = {name: (name,) for name in ("parallel", "operators", "requires", "limit")}
_OF_A_BUILDING = {"name": ("nom",), **_OF_BOTH, "cost_growth": ("cost_growth", "costGrowth")}
_OF_A_FACILITY = {
    "name": ("displayName",),
    "description": ("description",),
    "category": ("category",),
    "build_time": ("buildTime",),
    "upgrade_target": ("upgradeTarget",),
    "requires_operator": ("requiresOperator",),
    **_OF_BOTH,
    "cost_growth": ("costGrowth", "cost_growth"),
}
_CYCLE_TIME = ("cycle_time", "cycleTime")
# Unity's JsonUtility writes an enum as its number.
_CATEGORY_SPELLINGS = {
    spelling: name
    for number, name in enumerate(CATEGORIES)
    for spelling in (str(number), name.casefold())
}


def effect_building(record: Node) -> Draft:
    """`{id, nom, effets}` as a building."""
    with Faults() as faults:
        draft = _draft(record, "id", _OF_A_BUILDING, ("effets",), _CYCLE_TIME, faults)
        for item in record.field("effets").items():
            with faults.caught():
                draft.parts.append(_effect(item))
    return replace(draft, format="effects")


def facility(record: Node) -> Draft:
    """A facility as a building, whose effects are in the order cost, consumption, output."""
    with Faults() as faults:
        draft = _draft(record, "facilityId", _OF_A_FACILITY, _LISTS, _CYCLE_TIME[::-1], faults)
        for name, operation in _LISTS.items():
            # A game may have a plain number under one of the newer names.
            is_ours = name in AMOUNT_LISTS or isinstance(record.field(name).value, dict | list)
            for item in record.field(name).items() if is_ours else ():
                with faults.caught():
                    key = _required(_object(item).field("type"))
                    draft.parts.append(_part(item, operation, key, item.field("amount")))
        category = draft.fields["category"]
        if name := _CATEGORY_SPELLINGS.get(category.text().strip().casefold(), ""):
            draft.fields["category"] = replace(category, value=name)
    return replace(draft, format="facility")


def _draft(
    record: Node,
    id_field: str,
    fields: Mapping[str, tuple[str, ...]],
    lists: Iterable[str],
    cycle_time: tuple[str, ...],
    faults: Faults,
) -> Draft:
    """A record with no id takes the name that it stands under."""
    own = _object(record).field(id_field)
    draft = Draft("", record, is_continued=True)
    with faults.caught():
        stands_under = record.steps[-1] if record.steps and own.value is None else None
        draft.id = stands_under if isinstance(stands_under, str) else _required(own)
    near = ("effets",) if id_field == "id" else RULE_FIELDS
    for written, meant in misspelt(record.value, near):
        with faults.caught():
            raise record.error(f"has a field {written!r}", f"Did you mean {meant!r}?")
    draft.fields = {name: record.field(*spelt) for name, spelt in fields.items()}
    time = record.field(*cycle_time)
    by_recipe = time.children() if isinstance(time.value, dict) else ()
    draft.parts = [Part(str(each.steps[-1]), cycle_time=each) for each in by_recipe]
    draft.parts = draft.parts or [Part("", cycle_time=time)]
    known = {own.steps[-1], time.steps[-1], *(node.steps[-1] for node in draft.fields.values())}
    known |= {record.field(name).steps[-1] for name in lists}
    draft.extra = {name: value for name, value in record.value.items() if name not in known}
    return draft


def _effect(item: Node) -> Part:
    _object(item)
    with Faults() as faults:
        with faults.caught():
            operation = read_operation(item.field("operation"))
        with faults.caught():
            key, label = _required(item.field("cible")), item.field("type_objet").text()
        with faults.caught():
            item.field("valeur").number(percent=True)
    stock = label.strip().upper() == POPULATION_LABEL
    if key.strip().casefold() == STOCK_TARGET:
        if not label:
            raise item.error(f"with the cible {STOCK_TARGET}, type_objet must name the resource")
        key, label, stock = label, "", True
    part = _part(item, operation, key, item.field("valeur"))
    part.lines[0].stock, part.lines[0].label = stock, label
    return part


def _part(item: Node, operation: Operation, key: str, amount: Node) -> Part:
    if not amount.present:
        raise amount.error("is missing")
    quantity = quantities.amount(amount, share=operation == "boost")
    line = EffectLine(operation, key, quantity, quantities.chance(item.field("probability")))
    recipe, time = item.field("recipe").text(), item.field(*_CYCLE_TIME)
    return Part(recipe, [line], time if time.present or recipe else None)


def _object(node: Node) -> Node:
    if not isinstance(node.value, dict):
        raise node.error("should be a table of names and values")
    return node


def _required(node: Node) -> str:
    if not node.present:
        raise node.error("is missing")
    return node.text()


def as_effect_record(building: Building) -> dict[str, Any]:
    """The inverse of `effect_building`."""

    def line(effect: Effect) -> dict[str, Any]:
        cible, label = effect.key, effect.label
        if effect.stock and not label:
            cible, label = STOCK_TARGET, effect.key
        known = {"cible": cible, "type_objet": label, "operation": effect.operation}
        return {**known, "valeur": whole_if_possible(effect.amount), **_of_effect(effect)}

    record = {"id": building.id, "nom": building.name, "effets": list(map(line, building.effects))}
    return {**record, **_options(building, _OF_A_BUILDING, "cycle_time"), **building.extra}


def as_facility_record(building: Building) -> dict[str, Any]:
    """The inverse of `facility`."""
    lists = {
        name: [
            {"type": effect.key, "amount": whole_if_possible(effect.amount), **_of_effect(effect)}
            for effect in building.effects
            if effect.operation == operation
        ]
        for name, operation in _LISTS.items()
    }
    options = _options(building, _OF_A_FACILITY, "cycleTime")
    return {
        "facilityId": building.id,
        "displayName": building.name,
        "description": building.description,
        "category": building.category,
        **{name: items for name, items in lists.items() if items or name in AMOUNT_LISTS},
        "buildTime": whole_if_possible(building.build_time),
        "upgradeTarget": building.upgrade_target,
        "requiresOperator": building.requires_operator,
        **{name: value for name, value in options.items() if (name, value) != ("operators", 1)},
        **building.extra,
    }


def _of_effect(effect: Effect) -> dict[str, Any]:
    values = {"recipe": effect.recipe, "probability": effect.probability}
    return {name: value for name, value in values.items() if value not in ("", 1)}


def _options(
    building: Building, fields: Mapping[str, tuple[str, ...]], cycle_time: str
) -> dict[str, Any]:
    """The fields that both formats have, where they differ from their defaults."""
    blank = Building("", "")
    names = (n for n in (*_OF_BOTH, "cost_growth") if getattr(building, n) != getattr(blank, n))
    options = {fields[name][0]: getattr(building, name) for name in names}
    if times := {name: whole_if_possible(time) for name, time in building.cycle_times.items()}:
        options[cycle_time] = times[""] if building.recipes == ("",) else times
    return options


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
