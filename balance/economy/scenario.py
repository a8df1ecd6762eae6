"""The scenario file as written, and its faults. `setup` fills in what it leaves out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from balance import limits
from balance.economy.spec import PRODUCE, Catalogue
from balance.errors import Faults, suggest
from balance.files.reading import Settings, merged, read_settings
from balance.files.records import Amount, Many, Name, Number, Setting, Whole, Word, validate
from balance.targets import Targets

T = TypeVar("T", bound=float)

Count = Annotated[Whole, Field(ge=0, le=limits.INSTANCES)]
Residents = Annotated[Whole, Field(ge=0, le=10**9)]
Tick = Annotated[Whole, Field(ge=0, le=10**9)]
Duration = Annotated[Whole, Field(ge=1, le=10**9)]
Share = Annotated[Number, Field(ge=0, le=1)]
Factor = Annotated[Number, Field(ge=0, le=10**6)]
SignedAmount = Annotated[Number, Field(ge=-limits.AMOUNT, le=limits.AMOUNT)]
Order = Literal["listed", "fill_first", "shuffled"]
BotName = Literal["random", "greedy"]

Steps = tuple[Any, ...]
"""The way to a setting, as `("build", 2, "count")`."""

_MINDS = ("plan", "bot")


class Range(Setting, Generic[T]):
    """A value drawn uniformly once per run. A plain number is a range with one value."""

    min: T
    max: T

    @model_validator(mode="wrap")
    @classmethod
    def _from_number(cls, raw: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(raw, Range):
            raw = {"min": raw.min, "max": raw.max}
        if not isinstance(raw, Mapping):
            # Checked alone first, so that a bad number is one fault and not two.
            value = cls._one_value().validate_python(raw)
            raw = {"min": value, "max": value}
        drawn = handler(raw)
        if drawn.min > drawn.max:
            raise ValueError("min is above max")
        return drawn

    @classmethod
    def _one_value(cls) -> TypeAdapter[Any]:
        if cls not in _VALUE_ADAPTERS:
            _VALUE_ADAPTERS[cls] = TypeAdapter(cls.model_fields["min"].rebuild_annotation())
        return _VALUE_ADAPTERS[cls]

    @model_serializer
    def _as_written(self) -> Any:
        return self.min if self.fixed else {"min": self.min, "max": self.max}

    def __reduce__(self) -> tuple[Any, ...]:
        # A parametrised class has no name to be pickled by.
        return between, (self.min, self.max)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Range) and (self.min, self.max) == (other.min, other.max)

    def __hash__(self) -> int:
        return hash((self.min, self.max))

    @property
    def fixed(self) -> bool:
        return self.min == self.max

    @property
    def middle(self) -> float:
        return (self.min + self.max) / 2


_VALUE_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


@lru_cache(maxsize=4096, typed=True)
def between(low: T, high: T) -> Range[T]:
    """A range of values that are known to be good."""
    return Range.model_construct(min=low, max=high)


def exactly(value: T) -> Range[T]:
    """The range with one value."""
    return between(value, value)


class Chance(Setting):
    """`[chance]`. None means left out."""

    breakdown: Range[Share] | None = None
    repair_ticks: Range[Duration] | None = None
    output_spread: Range[Share] | None = None
    skill: Range[Factor] | None = None

    @field_validator("repair_ticks", mode="wrap")
    @classmethod
    def _never(cls, raw: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        return handler(NEVER if isinstance(raw, str) and raw.strip().lower() == "never" else raw)


NEVER = 10**9
"""The `repair_ticks` that "never" stands for: longer than any run."""


class Build(Chance):
    """One `[[build]]`, which may override any of `[chance]`."""

    id: Name
    count: Range[Count] = exactly(1)
    at: Range[Tick] | None = None
    upgrade_at: Many[Range[Tick]] = ()
    efficiency: Range[Factor] = exactly(1.0)
    environment: Many[Factor] = ()
    speed: Factor = 1.0
    recipes: Many[Name] = ()
    idle_when_full: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _inline_chance(cls, raw: Any) -> Any:
        if isinstance(raw, Mapping) and isinstance(raw.get("chance"), Mapping):
            return {**raw["chance"], **{key: raw[key] for key in raw if key != "chance"}}
        return raw


class Conditions(Setting):
    """What events and goals may ask for. All that are given must hold."""

    at_least: dict[str, Amount] = Field(default_factory=dict)
    below: dict[str, Amount] = Field(default_factory=dict)
    built: dict[str, Count] = Field(default_factory=dict)
    short: Many[Name] = ()

    @property
    def has_conditions(self) -> bool:
        return bool(self.at_least or self.below or self.built or self.short)

    def numbers(self) -> Iterator[tuple[tuple[str, ...], Any]]:
        """Each number or range that was written, with its path, as `("below", "Power")`."""
        for name, value in self:
            if isinstance(value, dict):
                yield from (((name, subject), number) for subject, number in value.items())
            elif name in self.model_fields_set and isinstance(value, Range | float):
                yield (name,), value


class Goal(Conditions):
    """One `[[goal]]`. It only observes."""

    id: Name

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not self.has_conditions:
            raise ValueError("a goal needs `at_least`, `below`, `built` or `short`")
        return self


class Event(Conditions):
    """One `[[event]]`. Without `tick`, it is first due in tick `every`, or else in every tick."""

    id: Name | None = None
    once: bool = False
    buy: Name | None = None
    tick: Range[Duration] | None = None
    every: Range[Duration] | None = None
    probability: Share = 1.0
    add: dict[str, Range[SignedAmount]] = Field(default_factory=dict)
    tech: dict[str, Range[Factor]] = Field(default_factory=dict)
    residents: Range[Residents] | None = None
    pause: Many[Name] = ()
    resume: Many[Name] = ()
    damage: Many[Name] = ()

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if self.tick is None and self.every is None and not self.has_conditions:
            raise ValueError(
                "an event needs `tick` or `every` (every = 1 for each tick), or a condition"
            )
        return self


class PlayerSettings(Setting):
    """`[player]`, who follows a plan or is a bot."""

    plan: Many[Name] | None = None
    bot: Word[BotName] | None = None
    may_buy: Many[Name] | None = None
    every: Range[Duration] = exactly(1)

    @model_validator(mode="after")
    def _has_one_mind(self) -> Self:
        if (self.plan is None) == (self.bot is None):
            raise ValueError('a player needs either a `plan` or a `bot` ("greedy" or "random")')
        return self


class Scenario(Setting):
    """A colony to play. None means left out."""

    ticks: Annotated[Whole, Field(ge=1, le=limits.TICKS)] | None = None
    order: Word[Order] | None = None
    residents: Range[Residents] | None = None
    supplied: Many[Name] | None = None
    time_per_tick: Annotated[Number, Field(gt=0)] | None = None
    idle_when_full: bool = False
    start: dict[str, Range[Amount]] = Field(default_factory=dict)
    capacity: dict[str, Range[Amount]] = Field(default_factory=dict)
    decay: dict[str, Share] = Field(default_factory=dict)
    chance: Chance = Chance()
    build: Many[Build] | None = None
    event: Many[Event] = ()
    goal: Many[Goal] = ()
    player: PlayerSettings | None = None
    targets: Targets = Field(default_factory=dict)

    @property
    def has_purchases(self) -> bool:
        return self.player is not None or any(event.buy for event in self.event)

    def changed(self, changes: Mapping[str, Any]) -> "Scenario":
        """With these settings laid over its own. A plan replaces a bot, and a bot a plan."""
        written, player = self.as_written(), changes.get("player")
        if isinstance(player, Mapping) and any(player.get(each) is not None for each in _MINDS):
            written = merged(written, {"player": dict.fromkeys(_MINDS)})
        return read_scenario(merged(written, changes))[0]

    def value_at(self, steps: Steps) -> Any:
        """None if there is no such setting."""
        found: Any = self
        for step in steps:
            if found is None or step is None:
                return None
            found = found[step] if isinstance(found, tuple) else _fields(found).get(step)
        return found

    def with_values(self, values: Mapping[Steps, Any]) -> "Scenario":
        """With these settings changed. Only the tables that hold them are read again."""
        names = dict.fromkeys(steps[0] for steps in values)
        written = {name: _opened(getattr(self, name)) for name in names}
        for (name, *steps), value in values.items():
            holder, last = written, name
            for depth, step in enumerate(steps):
                if depth:
                    holder[last] = _opened(holder[last])
                holder, last = holder[last], step
            holder[last] = value
        read = validate(Scenario, written, "scenario")
        return self.model_copy(update={name: getattr(read, name) for name in names})

    def played_by(
        self, plan: Iterable[str] | None = None, *, bot: BotName | None = None
    ) -> "Scenario":
        """With this plan or bot. A player that is there keeps its `every` and `may_buy`."""
        kept = self.as_written().get("player", {})
        mind = {"plan": plan if plan is None or isinstance(plan, str) else list(plan), "bot": bot}
        return self.model_copy(update={"player": validate(PlayerSettings, kept | mind, "player")})

    def as_written(self) -> dict[str, Any]:
        """The settings that were given, as plain values that load back equal."""
        written = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        for table in (written.get("chance", {}), *written.get("build", ())):
            if table.get("repair_ticks") == NEVER:
                table["repair_ticks"] = "never"
        return written


def _fields(table: Setting | dict[str, Any]) -> dict[str, Any]:
    return table if isinstance(table, dict) else vars(table)


def _opened(setting: Any) -> Any:
    """A copy that can be edited, of a table or a list of settings."""
    if isinstance(setting, Setting):
        return {name: getattr(setting, name) for name in setting.model_fields_set}
    if isinstance(setting, tuple):
        return list(setting)
    return dict(setting) if isinstance(setting, dict) else setting


def event_names(events: Iterable[Event]) -> list[str]:
    """Each event's id, or else its place, as `event2`."""
    return [event.id or f"event{place}" for place, event in enumerate(events, 1)]


def read_scenario(settings: Settings) -> tuple[Scenario, str]:
    """A scenario from a TOML file or a dict, and what to call its source in messages."""
    raw, file = read_settings(settings, "scenario")
    return validate(Scenario, raw, file), file


def check_scenario(catalogue: Catalogue, scenario: Scenario, file: str) -> None:
    """Raise a `DataError` with every name that the data lacks, and every id that is used twice."""
    buildings, keys = catalogue.buildings.keys(), set(catalogue.keys)
    groups = {building.category for building in catalogue.buildings.values()} - {""} | buildings

    with Faults(file) as faults:

        def require(names: Iterable[str], known: Iterable[str], what: str, place: str) -> None:
            for name in names:
                if name not in known:
                    cause = f"the data has no {what} {name!r}"
                    faults.add(cause, place=place, fix=suggest(name, known))

        def require_conditions(asker: Conditions, place: str) -> None:
            require((*asker.at_least, *asker.below, *asker.short), keys, "resource", place)
            require(asker.built, buildings, "building", place)

        require(scenario.start, keys, "resource", "start")
        require(scenario.capacity, keys, "resource", "capacity")
        require(scenario.decay, keys, "resource", "decay")
        require(scenario.supplied or (), keys, "resource", "supplied")
        for position, build in enumerate(scenario.build or (), 1):
            require([build.id], buildings, "building", f"build {position}")
            if build.id in buildings and (build.upgrade_at or build.recipes):
                _check_build(catalogue, build, f"build {position}", faults)
        for position, event in enumerate(scenario.event, 1):
            place = f"event {position}"
            require(event.add, keys, "resource", place)
            require(event.tech, groups, "category or building", place)
            require((*event.pause, *event.resume, *event.damage), buildings, "building", place)
            require(filter(None, [event.buy]), buildings, "building", place)
            require_conditions(event, place)
        for position, goal in enumerate(scenario.goal, 1):
            require_conditions(goal, f"goal {position}")
        if player := scenario.player:
            require(dict.fromkeys(player.plan or ()), buildings, "building", "player, plan")
            require(player.may_buy or (), buildings, "building", "player, may_buy")
        _check_ids(catalogue, scenario, faults)


def _check_build(catalogue: Catalogue, build: Build, place: str, faults: Faults) -> None:
    chain = catalogue.chain(build.id)
    if len(build.upgrade_at) >= len(chain):
        cause = f"lists {len(build.upgrade_at)} upgrades, but {build.id} has {len(chain) - 1}"
        faults.add(cause, place=f"{place}, upgrade_at")
    known = [name for level in chain for name in catalogue.buildings[level].recipes if name]
    for name in build.recipes:
        if name not in known:
            fix = suggest(name, known) if known else "Its data names no recipe: leave this out."
            faults.add(f"{build.id} has no recipe {name!r}", place=f"{place}, recipes", fix=fix)


def _check_ids(catalogue: Catalogue, scenario: Scenario, faults: Faults) -> None:
    """Ids begin the names of parameters, so each must lead to one number."""
    names, fix = event_names(scenario.event), "Give it another id."
    for kind, ids in (("event", names), ("goal", [goal.id for goal in scenario.goal])):
        for name in (name for name, count in Counter(ids).items() if count > 1):
            faults.add(f"two {kind}s have the id {name!r}", place=kind, fix=fix)
    taken = {(goal.id, *path) for goal in scenario.goal for path, _ in goal.numbers()}
    if scenario.player:
        taken.add(("player", "every"))
    for position, (name, event) in enumerate(zip(names, scenario.event, strict=True), 1):
        if event.id in catalogue.buildings:
            taken |= {
                (name, PRODUCE, key) for key in catalogue.buildings[name].amounts(PRODUCE, "")
            }
        for path in sorted(taken & {(name, *path) for path, _ in event.numbers()}):
            cause = f"{'.'.join(path)} would name two numbers"
            faults.add(cause, place=f"event {position}", fix=fix)
