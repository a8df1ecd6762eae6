"""The numbers of an economy that can be changed: their names, and where each one lives."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from balance import limits
from balance.economy.rules import ROLES, Blueprint, Rules
from balance.economy.scenario import (
    NEVER,
    Build,
    Conditions,
    Range,
    Scenario,
    Steps,
    event_names,
    exactly,
)
from balance.economy.setup import DEFAULT_REPAIR_TICKS, Entry, Setup, builds, resolve
from balance.economy.spec import (
    MEANINGS,
    MILLION,
    RECIPE_OPERATIONS,
    Building,
    Catalogue,
    Effect,
    Operation,
)
from balance.model import Parameter, around

_IN_LISTS = {
    "tick": "first due in tick",
    "every": "ticks between two times",
    "probability": "chance",
    "add": "{} gained",
    "tech": "tech factor of {}",
    "residents": "residents",
    "at_least": "{} at least",
    "below": "{} below",
    "built": "{} built",
}


class InData(NamedTuple):
    """A number of a building: of one of its effects, of a recipe, or its own."""

    building: str
    operation: Operation | None = None
    key: str = ""
    recipe: str = ""
    field: Literal[
        "amount", "probability", "cycle_time", "build_time", "operators", "cost_growth", "limit"
    ] = "amount"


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


class InList(NamedTuple):
    """A number of the `[[event]]` or the `[[goal]]` at `position`."""

    table: Literal["event", "goal"]
    position: int
    path: tuple[str, ...]


Place = InData | InBuild | InScenario | InList
PlacedParameters = Iterator[tuple[str, Parameter, Place]]


def find_parameters(rules: Rules, scenario: Scenario) -> PlacedParameters:
    """Each parameter's name, its bounds and its place. Whatever is written as a range is one."""
    for name, parameter, place in _parameters(rules, scenario):
        setting = None if isinstance(place, InData) else scenario.value_at(_path(place))
        if isinstance(setting, Range) and not setting.fixed:
            parameter = replace(parameter, drawn=(setting.min, setting.max))
        yield name, parameter, place


def _path(place: InBuild | InScenario | InList) -> Steps:
    if isinstance(place, InScenario):
        return (place.table, place.setting) if place.table else (place.setting,)
    if isinstance(place, InList):
        return place.table, place.position, *place.path
    level = (place.level,) if place.setting == "upgrade_at" else ()
    return "build", place.position, place.setting, *level


def _parameters(rules: Rules, scenario: Scenario) -> PlacedParameters:
    setup = rules.setup
    listed: dict[str, list[tuple[int, Entry]]] = {}
    for position, entry in enumerate(setup.entries[: len(builds(setup.catalogue, scenario))]):
        listed.setdefault(entry.levels[0], []).append((position, entry))
    for building in setup.catalogue.buildings.values():
        for slot, listing in listed.get(building.id) or [(None, None)]:  # type: ignore[list-item]
            yield from _of_entry(building, slot, listing, setup.ticks)
        # Variants of a game share most of their buildings.
        if (memo := f"parameters {setup.time_per_tick}") not in building.derived:
            building.derived[memo] = list(_of_building(rules.blueprints[building.id]))
        yield from building.derived[memo]
    yield from _of_keys(setup)
    yield from _of_colony(rules, scenario)
    for position, name in enumerate(event_names(scenario.event)):
        title = scenario.event[position].id or f"Event {position + 1}"
        yield from _of_list(
            setup, scenario.event[position], InList("event", position, ()), name, title
        )
    for position, goal in enumerate(scenario.goal):
        yield from _of_list(setup, goal, InList("goal", position, ()), goal.id, f"Goal {goal.id}")


def apply_changes(
    catalogue: Catalogue, scenario: Scenario, changes: Mapping[Place, Any]
) -> tuple[Catalogue, Scenario]:
    """The data and the scenario with a new value in each of these places."""
    buildings, tick = dict(catalogue.buildings), scenario.time_per_tick or 1.0
    scenario, added = _listing(catalogue, scenario, [p for p in changes if isinstance(p, InBuild)])
    values = {}
    for place, value in changes.items():
        if isinstance(place, InData):
            buildings[place.building] = changed_building(
                buildings[place.building], place, value, tick
            )
        elif isinstance(place, InBuild) and place.position is None:
            values[_path(place._replace(position=added[place.building]))] = value
        else:
            values[_path(place)] = value
    if any(isinstance(place, InData) for place in changes):
        catalogue = replace(catalogue, buildings=buildings)
    return catalogue, scenario.with_values(values)


def _listing(
    catalogue: Catalogue, scenario: Scenario, places: list[InBuild]
) -> tuple[Scenario, dict[str, int]]:
    """The scenario with a `[[build]]` for each of these places, and where the new ones are."""
    if not places:
        return scenario, {}
    listed = builds(catalogue, scenario)
    unlisted = dict.fromkeys(place.building for place in places if place.position is None)
    new = (Build(id=name, count=exactly(0)) for name in unlisted)
    update: dict[str, Any] = {"build": (*listed, *new)}
    if scenario.build is None and scenario.has_purchases and scenario.supplied is None:
        # Listing the buildings would make their costs supplied by default.
        update["supplied"] = tuple(sorted(resolve(catalogue, scenario).supplied))
    added = {name: position for position, name in enumerate(unlisted, len(listed))}
    return scenario.model_copy(update=update), added


def changed_building(building: Building, place: InData, value: float, tick: float) -> Building:
    if value == _value_in(building, place, tick):
        return building
    if place.field == "cycle_time":
        return replace(building, cycle_times={**building.cycle_times, place.recipe: value})
    if place.operation is None:
        number: Any = int(value) if place.field in ("operators", "limit") else value
        return replace(building, **{place.field: number})
    found = _effects_at(building, place)
    if place.field == "probability":
        changed = {at: replace(effect, probability=value) for at, effect in found.items()}
    else:
        amounts = zip(found.items(), _shared_out(value, list(found.values())), strict=True)
        changed = {at: replace(effect, amount=amount) for (at, effect), amount in amounts}
    effects = (changed.get(at, effect) for at, effect in enumerate(building.effects))
    return replace(building, effects=tuple(effects))


def _shared_out(total: float, effects: list[Effect]) -> list[float]:
    """Of several effects on one key, the first takes it all, unless each has a draw of its own."""
    before = sum(effect.amount for effect in effects)
    if len(effects) > 1 and before and any(effect.probability < 1 for effect in effects):
        others = [round(total * effect.amount / before, 6) for effect in effects[1:]]
        return [max(round(total - sum(others), 6), 0), *others]
    return [total] + [0] * (len(effects) - 1)


def _effects_at(building: Building, place: InData) -> dict[int, Effect]:
    """By position. A probability is that of the first chance output, or else of the sure ones."""
    found = {
        at: effect
        for at, effect in enumerate(building.effects)
        if (effect.operation, effect.key) == (place.operation, place.key)
        and (effect.recipe == place.recipe or effect.operation not in RECIPE_OPERATIONS)
    }
    by_chance = [at for at, effect in found.items() if effect.probability < 1]
    if place.field == "probability" and by_chance:
        return {by_chance[0]: found[by_chance[0]]}
    return found


def _value_in(building: Building, place: InData, time_per_tick: float) -> float:
    if place.field == "cycle_time":
        return building.cycle_times.get(place.recipe, time_per_tick)
    if place.field == "probability":
        return next(iter(_effects_at(building, place).values())).probability
    if place.operation is None:
        value = getattr(building, place.field)
        return math.nan if value is None else float(value)
    recipe = place.recipe if place.operation in RECIPE_OPERATIONS else None
    return building.amounts(place.operation, recipe)[place.key]


def _of_building(blueprint: Blueprint) -> PlacedParameters:
    building = blueprint.data
    for recipe in building.recipes:
        yield from _of_recipe(blueprint, recipe)
    for operation, meaning in MEANINGS.items():
        for key, amount in () if meaning.in_recipe else building.amounts(operation).items():
            parameter = _amount(amount, f"{building.name}: {meaning.words.format(key=key)}")
            if meaning.measure == "share":
                parameter = replace(parameter, span=around(amount), whole=False)
            yield f"{building.id}.{operation}.{key}", parameter, InData(building.id, operation, key)
    build_time = _amount(building.build_time, f"{building.name}: build time", least_top=10)
    yield f"{building.id}.build_time", build_time, InData(building.id, field="build_time")
    crew = building.operators
    operators = _count(crew, around(crew, least_top=3), f"{building.name}: operators")
    yield f"{building.id}.operators", operators, InData(building.id, field="operators")
    if blueprint.keys("price") or building.limit is not None:
        yield from _of_purchases(building)


def _of_purchases(building: Building) -> PlacedParameters:
    growth, label = building.cost_growth, f"{building.name}: growth of the price"
    span = min(growth, 1), max(round(1 + 3 * (growth - 1), 6), 1.5)
    parameter = Parameter(growth, 1 / MILLION, limits.AMOUNT, span, label=label)
    yield f"{building.id}.cost_growth", parameter, InData(building.id, field="cost_growth")
    most = math.nan if building.limit is None else building.limit
    parameter = _count(most, around(most, least_top=10), f"{building.name}: most that are owned")
    yield f"{building.id}.limit", parameter, InData(building.id, field="limit")


def _of_recipe(blueprint: Blueprint, recipe: str) -> PlacedParameters:
    building = blueprint.data
    name, title = building.id, building.name
    if recipe:
        name, title = f"{name}.{recipe}", f"{title}, {recipe}"
    period = "cycle" if recipe in building.cycle_times else "tick"
    for operation in RECIPE_OPERATIONS:
        for key, amount in building.amounts(operation, recipe).items():
            label = f"{title}: {MEANINGS[operation].words.format(key=key, period=period)}"
            place = InData(building.id, operation, key, recipe)
            yield f"{name}.{operation}.{key}", _amount(amount, label), place
    for key in building.amounts(ROLES["outputs"], recipe):
        place = InData(building.id, ROLES["outputs"], key, recipe, "probability")
        chance = _value_in(building, place, blueprint.time_per_tick)
        parameter = Parameter(chance, 0, 1, (0, 1), label=f"{title}: chance of {key}")
        yield f"{name}.probability.{key}", parameter, place
    place = InData(building.id, recipe=recipe, field="cycle_time")
    time = _value_in(building, place, blueprint.time_per_tick)
    least = min(time, 1 / MILLION)
    span = around(time, least_top=0, low=max(round(time / 4, 6), least))
    parameter = Parameter(time, least, limits.AMOUNT, span, label=f"{title}: cycle time")
    yield f"{name}.cycle_time", parameter, place


def _of_entry(
    building: Building, position: int | None, entry: Entry | None, ticks: int
) -> PlacedParameters:
    name = entry.label if entry else building.id
    title = building.name + name.removeprefix(building.id)

    def place(setting: str, level: int = 0) -> InBuild:
        return InBuild(building.id, position, setting, level)

    count = _middle(entry.count) if entry else 0
    span = around(count, least_top=5)
    yield f"{name}.count", _count(count, span, f"{title}: count", limits.INSTANCES), place("count")
    at = _count(_middle(entry.at if entry else None), (1, ticks), f"{title}: due at tick")
    yield f"{name}.at", at, place("at")
    for level, tick in enumerate(entry.upgrade_at if entry else ()):
        upgrade_at = _count(tick.middle, (1, ticks), f"{title}: upgrade {level + 1} from tick")
        yield f"{name}.upgrade_at.{level + 1}", upgrade_at, place("upgrade_at", level)
    factor = entry.efficiency.middle if entry else 1.0
    efficiency = Parameter(
        factor, 0, 10**6, around(factor), luck=True, label=f"{title}: efficiency"
    )
    yield f"{name}.efficiency", efficiency, place("efficiency")
    pace = entry.speed if entry else 1.0
    speed = Parameter(pace, 0, 10**6, around(pace), label=f"{title}: speed")
    yield f"{name}.speed", speed, place("speed")


def _of_keys(setup: Setup) -> PlacedParameters:
    largest: dict[str, float] = {}
    for building in setup.catalogue.buildings.values():
        for effect in building.effects:
            # A flow is felt over some ten ticks; any other amount is a level already.
            level = effect.amount * (10 if MEANINGS[effect.operation].measure == "flow" else 2)
            largest[effect.key] = max(level, largest.get(effect.key, 1.0))
    for key, top in largest.items():
        start = math.nan if key in setup.supplied else _middle(setup.start.get(key), 0.0)
        yield f"start.{key}", _amount(start, f"{key} at the start", top), InScenario("start", key)
        capacity = _middle(setup.capacity.get(key), 0.0 if key in setup.pools else math.nan)
        parameter = _amount(capacity, f"Base capacity for {key}", top)
        yield f"capacity.{key}", parameter, InScenario("capacity", key)
        share = setup.decay.get(key, 0.0)
        span = around(min(share, 1 / 3), least_top=max(share, 0.1))
        decay = Parameter(share, 0, 1, span, label=f"Share of {key} that spoils per tick")
        yield f"decay.{key}", decay, InScenario("decay", key)


def _of_colony(rules: Rules, scenario: Scenario) -> PlacedParameters:
    setup, chance = rules.setup, scenario.chance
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
    span = (0, max(rules.posts + 1, 0 if math.isnan(residents) else math.ceil(residents)))
    yield "residents", _count(residents, span, "Residents"), InScenario(None, "residents")
    if player := setup.player:
        every = _interval(player.every.middle, "Ticks between the player's moves")
        yield "player.every", replace(every, luck=True), InScenario("player", "every")


def _of_list(
    setup: Setup, record: Conditions, place: InList, name: str, title: str
) -> PlacedParameters:
    for path, written in record.numbers():
        value = written.middle if isinstance(written, Range) else written
        label = f"{title}: {_IN_LISTS[path[0]].format(path[-1])}"
        match path[0]:
            case "tick":
                parameter = replace(_count(value, (1, max(setup.ticks, value)), label), low=1)
            case "every":
                parameter = _interval(value, label)
            case "probability":
                parameter = Parameter(value, 0, 1, (0, 1), luck=True, label=label)
            case "tech":
                parameter = Parameter(value, 0, 10**6, around(value), label=label)
            case "residents":
                parameter = _count(value, around(value, least_top=5), label)
            case "built":
                parameter = _count(value, around(value, least_top=5), label, limits.INSTANCES)
            case "add":
                size = _amount(abs(value), label)
                span = (-size.span[1], 0) if value < 0 else size.span
                parameter = replace(size, value=value, low=-size.high, span=span)
            case _:
                parameter = _amount(value, label)
        yield ".".join((name, *path)), parameter, place._replace(path=path)


def _interval(ticks: float, label: str) -> Parameter:
    return replace(_count(ticks, around(ticks, least_top=10, low=1), label), low=1)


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
