"""A game's buildings, whichever format they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Final, Literal, NamedTuple

from balance.findings import Finding

Operation = Literal["check", "sup", "add", "keep", "cost", "upkeep", "boost"]
Role = Literal["thresholds", "inputs", "outputs", "stores", "price", "upkeep", "boosts"]
CONSUME: Final = "sup"
PRODUCE: Final = "add"


class Meaning(NamedTuple):
    """What readers, parameters and the graph know of an operation. The engine gives it its rule."""

    role: Role  # what the rules call its amounts
    words: str  # for the label of its parameter
    measure: Literal["flow", "level", "share"]  # a flow comes again in each tick or cycle
    gives: bool = False  # it goes from the building to the key
    counts: bool = True  # it counts the key in or out, or gives it room; so the key may be a pool
    in_recipe: bool = False  # or else it belongs to the building, whatever that runs


MEANINGS: dict[Operation, Meaning] = {
    "check": Meaning("thresholds", "{key} required", "level", counts=False, in_recipe=True),
    CONSUME: Meaning("inputs", "{key} used per {period}", "flow", in_recipe=True),
    PRODUCE: Meaning("outputs", "{key} made per {period}", "flow", gives=True, in_recipe=True),
    "keep": Meaning("stores", "{key} stored", "level", gives=True),
    "cost": Meaning("price", "cost in {key}", "level"),
    "upkeep": Meaning("upkeep", "upkeep in {key}", "flow"),
    "boost": Meaning("boosts", "boost to {key}", "share", gives=True, counts=False),
}
OPERATIONS = tuple(MEANINGS)
RECIPE_OPERATIONS = tuple(each for each in MEANINGS if MEANINGS[each].in_recipe)
SHARE_OPERATIONS = tuple(each for each in MEANINGS if MEANINGS[each].measure == "share")

MILLION = 1_000_000


@lru_cache(maxsize=4096)
def millionths(amount: float) -> int:
    """An amount as it was written, to the nearest millionth, halves up."""
    if float(amount).is_integer():
        return int(amount) * MILLION
    return int((Decimal(repr(float(amount))) * MILLION).to_integral_value(ROUND_HALF_UP))


@dataclass(frozen=True)
class Effect:
    """One line of a building. `stock` says that the source marks its key as a stock."""

    operation: Operation
    key: str
    amount: float
    stock: bool = True
    label: str = ""
    recipe: str = ""  # the effects that name none form a recipe too
    probability: float = 1.0  # of an `add`, in each cycle


@dataclass(frozen=True)
class Building:
    """A type of building or facility."""

    id: str
    name: str
    effects: tuple[Effect, ...] = ()
    category: str = ""
    description: str = ""
    build_time: float = 0.0
    upgrade_target: str | None = None
    operators: int = 0
    cycle_times: Mapping[str, float] = field(default_factory=dict)  # by recipe; absent: one tick
    parallel: bool = False
    cost_growth: float = 1.0
    requires: tuple[str, ...] = ()
    limit: int | None = None
    extra: Mapping[str, object] = field(default_factory=dict, compare=False)
    file: str = field(default="", compare=False)
    format: str = field(default="", compare=False)  # "effects", "facility" or "table"

    @property
    def requires_operator(self) -> bool:
        return self.operators > 0

    @cached_property
    def recipes(self) -> tuple[str, ...]:
        """The names of its recipes, in data order. The unnamed one is ""."""
        named = (each.recipe for each in self.effects if each.operation in RECIPE_OPERATIONS)
        return tuple(dict.fromkeys((*named, *self.cycle_times)))

    def amounts(self, operation: Operation, recipe: str | None = None) -> Mapping[str, float]:
        """By key: the highest threshold for `check`, and the sum for the other operations.

        They are those of one recipe or, if none is given, of all together.
        """
        return self._amounts.get((operation, recipe), {})

    @cached_property
    def derived(self) -> dict[str, Any]:
        """What others work out from it alone. Variants of a game share most of their buildings."""
        return {}

    @cached_property
    def _amounts(self) -> dict[tuple[Operation, str | None], dict[str, float]]:
        exact: dict[tuple[Operation, str | None], dict[str, int]] = {}
        for effect in self.effects:
            amount = millionths(effect.amount)
            for recipe in (effect.recipe, None):
                by_key = exact.setdefault((effect.operation, recipe), {})
                earlier = by_key.get(effect.key, 0)
                by_key[effect.key] = (
                    max(earlier, amount) if effect.operation == "check" else earlier + amount
                )
        return {
            group: {key: amount / MILLION for key, amount in by_key.items()}
            for group, by_key in exact.items()
        }


@dataclass(frozen=True, eq=False)
class DataOrigin:
    """A source on disk, the mapping that was given for it, and the buildings that it held."""

    source: Path
    mapping: Path | Mapping[str, Any] | None
    buildings: tuple[Building, ...]


@dataclass(frozen=True)
class Catalogue:
    """All the buildings of a game, by id and in data order. Every upgrade chain ends."""

    name: str
    buildings: Mapping[str, Building]
    source: Path | None = field(default=None, compare=False)
    findings: tuple[Finding, ...] = field(default=(), compare=False)  # noticed while reading
    origin: DataOrigin | None = field(default=None, compare=False, repr=False)  # to write back

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Every key, in the order in which the data first names it."""
        effects = (effect for each in self.buildings.values() for effect in each.effects)
        return tuple(dict.fromkeys(effect.key for effect in effects))

    @cached_property
    def stocks(self) -> frozenset[str]:
        """The keys without a cap, unless a scenario gives them one."""
        effects = [effect for each in self.buildings.values() for effect in each.effects]
        moved = {effect.key for effect in effects if MEANINGS[effect.operation].counts}
        return frozenset(
            effect.key for effect in effects if effect.stock or effect.key not in moved
        )

    @cached_property
    def upgraded_from(self) -> Mapping[str, tuple[str, ...]]:
        """For each building that is an upgrade, those that upgrade to it."""
        sources: dict[str, tuple[str, ...]] = {}
        for building in self.buildings.values():
            if target := building.upgrade_target:
                sources[target] = (*sources.get(target, ()), building.id)
        return sources

    def chain(self, building: str) -> tuple[str, ...]:
        """A building and all that it upgrades to, in order."""
        levels = [building]
        while target := self.buildings[levels[-1]].upgrade_target:
            levels.append(target)
        return tuple(levels)
