"""The numbers of an economy that can be changed: their names, and where each one lives."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from balance import limits
from balance.economy.scenario import NEVER, Range, Scenario, read_scenario
from balance.economy.setup import DEFAULT_REPAIR_TICKS, Entry, Setup, builds
from balance.economy.spec import OPERATIONS, Building, Catalogue, Operation
from balance.model import Parameter, around

_MEANINGS = {
    "check": "{} required",
    "sup": "{} used per tick",
    "add": "{} made per tick",
    "keep": "{} stored",
    "cost": "cost in {}",
}


class InData(NamedTuple):
    """An amount of a building or, without an operation, its build time."""

    building: str
    operation: Operation | None = None
    key: str = ""


class InBuild(NamedTuple):
    """A setting of the `[[build]]` at `position`, or of one that is yet to be listed."""

    building: str
    position: int | None
    setting: str
    level: int = 0


class InScenario(NamedTuple):
    """A setting in a table of the scenario or, without a table, at its top."""

    table: str | None
    setting: str


Place = InData | InBuild | InScenario
Found = Iterator[tuple[str, Parameter, Place]]


def find_parameters(setup: Setup, scenario: Scenario) -> Found:
    """Each parameter's name, its bounds and its place. Whatever is written as a range is one."""
    written = scenario.as_written()
    for name, parameter, place in _parameters(setup, scenario):
        if isinstance(setting := _written_at(written, place), Mapping):
            parameter = replace(parameter, drawn=(setting["min"], setting["max"]))
        yield name, parameter, place


def _written_at(written: Mapping[str, Any], place: Place) -> Any:
    if isinstance(place, InScenario):
        return (written.get(place.table, {}) if place.table else written).get(place.setting)
    if isinstance(place, InData) or place.position is None or "build" not in written:
        return None
    setting = written["build"][place.position].get(place.setting)
    return setting[place.level] if isinstance(setting, list) else setting


def _parameters(setup: Setup, scenario: Scenario) -> Found:
    listed: dict[str, list[tuple[int, Entry]]] = {}
    for position, entry in enumerate(setup.entries):
        listed.setdefault(entry.levels[0], []).append((position, entry))
    for building in setup.catalogue.buildings.values():
        for slot, listing in listed.get(building.id) or [(None, None)]:  # type: ignore[list-item]
            yield from _of_entry(building, slot, listing, setup.ticks)
        yield from _of_building(building)
    yield from _of_keys(setup)
    yield from _of_colony(setup, scenario)


def apply_changes(
    catalogue: Catalogue, scenario: Scenario, changes: Mapping[Place, Any]
) -> tuple[Catalogue, Scenario]:
    """The data and the scenario with a new value in each of these places."""
    buildings = dict(catalogue.buildings)
    written = scenario.as_written()
    added: dict[str, dict[str, Any]] = {}
    if any(isinstance(place, InBuild) for place in changes):
        written.setdefault("build", [{"id": build.id} for build in builds(catalogue, scenario)])
    for place, value in changes.items():
        if isinstance(place, InData):
            buildings[place.building] = _changed_building(buildings[place.building], place, value)
        elif isinstance(place, InScenario):
            (written.setdefault(place.table, {}) if place.table else written)[place.setting] = value
        elif place.position is None:
            new_build = added.setdefault(place.building, {"id": place.building, "count": 0})
            new_build[place.setting] = value
        elif place.setting == "upgrade_at":
            written["build"][place.position]["upgrade_at"][place.level] = value
        else:
            written["build"][place.position][place.setting] = value
    if added:
        written["build"] += added.values()
    return replace(catalogue, buildings=buildings), read_scenario(written)[0]


def _changed_building(building: Building, place: InData, value: float) -> Building:
    if place.operation is None:
        return replace(building, build_time=value)
    if building.amounts(place.operation)[place.key] == value:
        return building
    # Where several lines share a key, the first takes the whole amount.
    amounts = iter([value])
    effects = (
        replace(effect, amount=next(amounts, 0))
        if (effect.operation, effect.key) == (place.operation, place.key)
        else effect
        for effect in building.effects
    )
    return replace(building, effects=tuple(effects))


def _of_building(building: Building) -> Found:
    for operation in OPERATIONS:
        for key, amount in building.amounts(operation).items():
            label = f"{building.name}: {_MEANINGS[operation].format(key)}"
            place = InData(building.id, operation, key)
            yield f"{building.id}.{operation}.{key}", _amount(amount, label), place
    build_time = _amount(building.build_time, f"{building.name}: build time", least_top=10)
    yield f"{building.id}.build_time", build_time, InData(building.id)


def _of_entry(building: Building, position: int | None, entry: Entry | None, ticks: int) -> Found:
    name = entry.label if entry else building.id
    title = building.name + name.removeprefix(building.id)

    def place(setting: str, level: int = 0) -> InBuild:
        return InBuild(building.id, position, setting, level)

    count = _middle(entry.count) if entry else 0
    span = around(count, least_top=5)
    yield f"{name}.count", _count(count, span, f"{title}: count", limits.INSTANCES), place("count")
    at = _count(_middle(entry.at if entry else None), (1, ticks), f"{title}: ordered in tick")
    yield f"{name}.at", at, place("at")
    for level, tick in enumerate(entry.upgrade_at if entry else ()):
        upgrade_at = _count(tick.middle, (1, ticks), f"{title}: upgrade {level + 1} from tick")
        yield f"{name}.upgrade_at.{level + 1}", upgrade_at, place("upgrade_at", level)
    factor = entry.efficiency.middle if entry else 1.0
    efficiency = Parameter(
        factor, 0, 10**6, around(factor), luck=True, label=f"{title}: efficiency"
    )
    yield f"{name}.efficiency", efficiency, place("efficiency")


def _of_keys(setup: Setup) -> Found:
    largest: dict[str, float] = {}
    for building in setup.catalogue.buildings.values():
        for effect in building.effects:
            # A flow is felt over some ten ticks; any other amount is a level already.
            level = effect.amount * (10 if effect.operation in ("sup", "add") else 2)
            largest[effect.key] = max(level, largest.get(effect.key, 1.0))
    for key, top in largest.items():
        start = math.nan if key in setup.supplied else _middle(setup.start.get(key), 0.0)
        yield f"start.{key}", _amount(start, f"{key} at the start", top), InScenario("start", key)
        capacity = _middle(setup.capacity.get(key), 0.0 if key in setup.pools else math.nan)
        parameter = _amount(capacity, f"Base capacity for {key}", top)
        yield f"capacity.{key}", parameter, InScenario("capacity", key)


def _of_colony(setup: Setup, scenario: Scenario) -> Found:
    chance = scenario.chance
    breakdown, spread = _middle(chance.breakdown, 0.0), _middle(chance.output_spread, 0.0)
    skill, repair = _middle(chance.skill, 1.0), _middle(chance.repair_ticks, DEFAULT_REPAIR_TICKS)
    repair_span = (1, setup.ticks) if repair == NEVER else around(repair, least_top=10, low=1)
    chances = {
        "breakdown": Parameter(
            breakdown, 0, 1, around(min(breakdown, 1 / 3), 0.05), label="Chance of a breakdown"
        ),
        "repair_ticks": replace(_count(repair, repair_span, "Ticks to repair"), low=1),
        "output_spread": Parameter(spread, 0, 1, (0, 1), label="Spread of output"),
        "skill": Parameter(skill, 0, 10**6, around(skill), label="Skill of operators"),
    }
    for name, parameter in chances.items():
        yield f"chance.{name}", replace(parameter, luck=True), InScenario("chance", name)
    residents = _middle(setup.residents)
    span = (0, max(setup.posts + 1, 0 if math.isnan(residents) else math.ceil(residents)))
    yield "residents", _count(residents, span, "Residents"), InScenario(None, "residents")


def _middle(drawn: Range[Any] | None, otherwise: float = math.nan) -> float:
    return otherwise if drawn is None else drawn.middle


def _amount(value: float, label: str, least_top: float = 0.0) -> Parameter:
    whole = float(least_top if math.isnan(value) else value).is_integer()
    low, top = around(value, least_top or (0 if value else 10))
    span = low, min(math.ceil(top) if whole else top, limits.AMOUNT)
    return Parameter(value, 0, limits.AMOUNT, span, whole=whole, label=label)


def _count(value: float, span: tuple[float, float], label: str, most: int = 10**9) -> Parameter:
    # A half middle goes up, so that a value of 0 always means none.
    value = value if math.isnan(value) else math.ceil(value)
    span = span[0], min(math.ceil(span[1]), most)
    return Parameter(value, 0, most, span, whole=True, counted=True, label=label)
