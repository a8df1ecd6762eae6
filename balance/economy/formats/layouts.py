"""The layouts that need no mapping, as each field has a fixed name: effect JSON and facilities.

The long table and Unity's facilities are read by the same steps, with `FieldNames` of their own.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from balance.economy.formats import quantities
from balance.economy.formats.assembly import (
    BUILDING_FIELDS,
    EffectLine,
    Part,
    Statement,
    read_operation,
)
from balance.economy.spec import (
    CONSUME,
    OPERATIONS,
    PRODUCE,
    SHARE_OPERATIONS,
    Building,
    Effect,
    Operation,
)
from balance.errors import Faults
from balance.files.tree import Node, spellings
from balance.files.unused import is_word
from balance.formatting import whole_if_possible

STOCK_TARGET = "prod_ressource"
POPULATION_LABEL = "POP"
CATEGORIES = ("Energy", "Agriculture", "Habitat", "Research", "Production", "Decoration")
AMOUNT_LISTS: tuple[Operation, ...] = ("cost", CONSUME, PRODUCE)
"""A facility has a list for each of these operations, and may have one for the optional ones."""
RULE_FIELDS = (*AMOUNT_LISTS, "build_time", "upgrade_target", "requires_operator")

_OPTIONAL_LISTS: tuple[Operation, ...] = ("upkeep", "boost")
_LISTS = (*AMOUNT_LISTS, *_OPTIONAL_LISTS)
_OPTIONS = ("parallel", "operators", "requires", "limit")
_SHAPES_KEPT = 1024
# Unity's JsonUtility writes an enum as its number.
_CATEGORY_SPELLINGS = {
    spelling: name
    for number, name in enumerate(CATEGORIES)
    for spelling in (str(number), name.casefold())
}


class FieldNames:
    """What a layout calls each of our fields, in any letter case. The first name is written."""

    def __init__(self, *same: str, **others: str) -> None:
        self.spellings = {name: [name] for name in same}
        self.spellings |= {name: theirs.split() for name, theirs in others.items()}
        self._shapes: dict[tuple[str, ...], dict[str, str]] = {}

    def __getitem__(self, ours: str) -> str:
        return self.spellings[ours][0]

    def find(self, record: Node) -> "Fields":
        """The names are looked up once for all the records that have the same ones."""
        if not isinstance(record.value, dict):
            raise record.error("should be a table of names and values")
        if (shape := self._shapes.get(written := tuple(record.value))) is None:
            found = ((ours, self.written(record, ours)) for ours in self.spellings)
            shape = {ours: theirs for ours, theirs in found if theirs}
            if len(self._shapes) < _SHAPES_KEPT:
                self._shapes[written] = shape
        return Fields(record, self, shape)

    def written(self, record: Node, ours: str) -> str:
        """The name under which a record has one of our fields; else nothing."""
        name = str(record.field(*self.spellings[ours]).steps[-1])
        return name if name in record.value else ""

    def vacancy(self, record: Node, ours: str) -> Node:
        return record.child(self[ours])


@dataclass(slots=True)
class Fields:
    """The fields of a record, by our names. One that it lacks is absent, in the place for it."""

    record: Node
    names: FieldNames
    given: Mapping[str, str | Node]  # the name in the record, or a node that stands for the field

    def __getitem__(self, name: str) -> Node:
        if type(given := self.given.get(name)) is str:
            return self.record.child(given)
        return given if isinstance(given, Node) else self.names.vacancy(self.record, name)

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def text(self, name: str) -> str:
        """Most are plain words, which need no node. But in a table, a formula may give one."""
        if (given := self.given.get(name)) is None:
            return ""
        value: Any = self.record.value[given] if type(given) is str else None
        is_plain = type(value) is str and is_word(value) and self.record.tree.format != "table"
        return value if is_plain else self[name].text()

    def vacancy(self, name: str) -> Node | None:
        return self[name] if name in self.names.spellings else None

    def with_nodes(self, nodes: Mapping[str, Node]) -> "Fields":
        return Fields(self.record, self.names, {**self.given, **nodes})

    def with_values(self, **values: Any) -> "Fields":
        """These fields read as other values, and keep their places."""
        places = ((name, self[name]) for name in values)
        return self.with_nodes({name: Node(at.tree, at.steps, values[name]) for name, at in places})

    def statement(self, building: str, parts: list[Part], format: str) -> Statement:
        nodes = {name: self[name] for name in self.given if name in BUILDING_FIELDS}
        return Statement(building, self.record, nodes, parts, self.vacancy, True, format)


_OF_ANY_LINE = {"probability": "probability", "cycle_time": "cycle_time cycleTime"}
EFFECT_BUILDING = FieldNames(
    "id",
    *_OPTIONS,
    name="nom",
    effects="effets",
    cost_growth="cost_growth costGrowth",
    cycle_time="cycle_time cycleTime",
)
EFFECT = FieldNames(
    "operation", "recipe", key="cible", label="type_objet", amount="valeur", **_OF_ANY_LINE
)
FACILITY = FieldNames(
    *("description", "category", *_OPTIONAL_LISTS, *_OPTIONS),
    id="facilityId",
    name="displayName",
    **{"cost": "buildCost", CONSUME: "dailyConsumption", PRODUCE: "dailyOutput"},
    build_time="buildTime",
    upgrade_target="upgradeTarget",
    requires_operator="requiresOperator",
    cost_growth="costGrowth cost_growth",
    cycle_time="cycleTime cycle_time",
)
AMOUNT = FieldNames("amount", "recipe", key="type", **_OF_ANY_LINE)


def effect_building(record: Node) -> Statement:
    """`{id, nom, effets}` as a building."""
    fields = EFFECT_BUILDING.find(record)
    with Faults() as faults:
        statement = _statement(fields, "effects", faults)
        statement.extra = _others(fields, ("effects",), faults)
        faults.map(
            lambda item: _add_effect(statement, EFFECT.find(item)), fields["effects"].items()
        )
    return statement


def json_facility(record: Node) -> Statement:
    fields = FACILITY.find(record)
    with Faults() as faults:
        extra = _others(fields, RULE_FIELDS, faults)
        statement = facility(fields, AMOUNT.find, faults)
    statement.extra = extra
    return statement


def facility(fields: Fields, find: Callable[[Node], Fields | None], faults: Faults) -> Statement:
    """Its effects are in the order cost, consumption, output. `find` may pass over an amount."""
    if category := _CATEGORY_SPELLINGS.get(fields.text("category").strip().casefold()):
        fields = fields.with_values(category=category)
    statement = _statement(fields, "facility", faults)
    items = [
        (operation, item)
        for operation in _LISTS
        if operation in fields
        # A game may have a plain number under one of the newer names.
        if operation in AMOUNT_LISTS or isinstance(fields[operation].value, dict | list)
        for item in fields[operation].items()
    ]

    def add(listed: tuple[Operation, Node]) -> None:
        if (item := find(listed[1])) is not None:
            _add(statement, read_line(item, listed[0]), item)

    faults.map(add, items)
    return statement


def read_line(item: Fields, operation: Operation | None = None) -> EffectLine:
    """One effect. It names its operation itself, unless that is given."""
    word: Any = operation or item.text("operation")
    key, amount = item.text("key"), item["amount"]
    if not (word and key and amount.present):
        needed = ("key", "amount") if operation else ("operation", "key", "amount")
        with Faults() as faults:
            faults.map(_required, (item[name] for name in needed if not item[name].present))
    word = word if word in OPERATIONS else read_operation(item["operation"])
    chance = quantities.chance(item["probability"]) if "probability" in item.given else None
    quantity = quantities.amount(amount, share=word in SHARE_OPERATIONS)
    return EffectLine(word, key, quantity, chance, item.vacancy)


def _statement(fields: Fields, format: str, faults: Faults) -> Statement:
    """A record with no id takes the name that it stands under."""
    steps, own, time = fields.record.steps, fields["id"], fields["cycle_time"]
    stands_under = steps[-1] if steps and own.value is None else None
    ids = [stands_under] if isinstance(stands_under, str) else faults.map(_required, [own])
    by_recipe = time.children() if isinstance(time.value, dict) else ()
    parts = [Part(str(each.steps[-1]), [], each) for each in by_recipe] or [Part("", [], time)]
    return fields.statement("".join(ids), parts, format)


def _others(fields: Fields, checked: Iterable[str], faults: Faults) -> dict[str, Any]:
    """The game's own fields. None of them may be nearly one of those that are `checked`."""
    record = fields.record
    if len(record.value) == len(fields.given):
        return {}
    for written, meant in misspelt(record.value, (fields.names[name] for name in checked)):
        with faults.caught():
            raise record.error(f"has a field {written!r}", f"Did you mean {meant!r}?")
    known = fields.given.values()
    return {name: value for name, value in record.value.items() if name not in known}


def _add_effect(statement: Statement, item: Fields) -> None:
    line, label = read_line(item), item.text("label")
    if line.key.strip().casefold() != STOCK_TARGET:
        line.stock, line.label = label.strip().upper() == POPULATION_LABEL, label
    elif label:
        line.key = label
    else:
        raise item.record.error(f"with the cible {STOCK_TARGET}, type_objet must name the resource")
    _add(statement, line, item)


def _add(statement: Statement, line: EffectLine, item: Fields) -> None:
    """A line joins the one before it, unless it has another recipe, or either has a time."""
    recipe, last = item.text("recipe"), statement.parts[-1]
    is_timed = "cycle_time" in item.given and item["cycle_time"].present
    if last.lines and last.recipe == recipe and not (is_timed or last.is_timed):
        last.lines.append(line)
    else:
        time = item["cycle_time"] if is_timed or recipe else None
        statement.parts.append(Part(recipe, [line], time))


def _required(node: Node) -> str:
    if not node.present:
        raise node.error("is missing")
    return node.text()


def as_effect_record(building: Building) -> dict[str, Any]:
    """The inverse of `effect_building`."""

    def line(effect: Effect) -> dict[str, Any]:
        key, label = effect.key, effect.label
        if effect.stock and not label:
            key, label = STOCK_TARGET, effect.key
        return _as_item(effect, EFFECT, key=key, label=label, operation=effect.operation)

    effects = list(map(line, building.effects))
    values = {"id": building.id, "name": building.name, "effects": effects, **_options(building)}
    return _named(values, EFFECT_BUILDING) | dict(building.extra)


def as_facility_record(building: Building) -> dict[str, Any]:
    """The inverse of `json_facility`."""
    values = {name: getattr(building, name) for name in ("id", "name", "description", "category")}
    for operation in _LISTS:
        effects = [each for each in building.effects if each.operation == operation]
        if effects or operation in AMOUNT_LISTS:
            values[operation] = [_as_item(each, AMOUNT, key=each.key) for each in effects]
    values["build_time"] = whole_if_possible(building.build_time)
    values["upgrade_target"] = building.upgrade_target
    values["requires_operator"] = building.requires_operator
    values.update(each for each in _options(building).items() if each != ("operators", 1))
    return _named(values, FACILITY) | dict(building.extra)


def _as_item(effect: Effect, names: FieldNames, **first: str) -> dict[str, Any]:
    optional = {"recipe": effect.recipe, "probability": effect.probability}
    optional = {name: value for name, value in optional.items() if value not in ("", 1)}
    return _named({**first, "amount": whole_if_possible(effect.amount), **optional}, names)


def _options(building: Building) -> dict[str, Any]:
    """The fields that both layouts have, where they differ from their defaults."""
    blank = Building("", "")
    options = {name: getattr(building, name) for name in (*_OPTIONS, "cost_growth")}
    options = {name: value for name, value in options.items() if value != getattr(blank, name)}
    if times := {name: whole_if_possible(time) for name, time in building.cycle_times.items()}:
        options["cycle_time"] = times[""] if building.recipes == ("",) else times
    return options


def _named(values: Mapping[str, Any], names: FieldNames) -> dict[str, Any]:
    return {names[ours]: value for ours, value in values.items()}


def misspelt(raw: Any, fields: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each key that is nearly one of the `fields` that `raw` lacks, with that field.

    These fields are optional, so a slip would otherwise load as a building that does less.
    """
    written = spellings(raw)
    for name in fields:
        if name.casefold() not in written:
            yield from ((written[key][-1], name) for key in written if _is_near(key, name))


@lru_cache(maxsize=4096)
def _is_near(key: str, name: str) -> bool:
    if key.replace("_", "").replace(" ", "") == name.casefold():
        return True
    return bool(get_close_matches(key[:100], [name.casefold()], cutoff=0.82))
