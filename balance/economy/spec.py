"""A game's buildings, whichever format they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from pathlib import Path
from typing import Literal

from balance.findings import Finding

Operation = Literal["check", "sup", "add", "keep", "cost"]
OPERATIONS: tuple[Operation, ...] = ("check", "sup", "add", "keep", "cost")

MILLION = 1_000_000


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
    requires_operator: bool = False
    extra: Mapping[str, object] = field(default_factory=dict, compare=False)
    file: str = field(default="", compare=False)
    format: str = field(default="", compare=False)  # "effects", "facility" or "table"

    def amounts(self, operation: Operation) -> Mapping[str, float]:
        """By key: the highest threshold for `check`, and the sum for the other operations."""
        return self._amounts[operation]

    @cached_property
    def _amounts(self) -> dict[Operation, dict[str, float]]:
        exact: dict[Operation, dict[str, int]] = {operation: {} for operation in OPERATIONS}
        for effect in self.effects:
            by_key, amount = exact[effect.operation], millionths(effect.amount)
            earlier = by_key.get(effect.key, 0)
            by_key[effect.key] = (
                max(earlier, amount) if effect.operation == "check" else earlier + amount
            )
        return {
            operation: {key: amount / MILLION for key, amount in by_key.items()}
            for operation, by_key in exact.items()
        }


@dataclass(frozen=True)
class Catalogue:
    """All the buildings of a game, by id and in data order. Every upgrade chain ends."""

    name: str
    buildings: Mapping[str, Building]
    source: Path | None = field(default=None, compare=False)
    findings: tuple[Finding, ...] = field(default=(), compare=False)  # noticed while reading
    fingerprint: str = field(default="", compare=False)  # of what `source` held when it was read

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Every key, in the order in which the data first names it."""
        effects = (effect for each in self.buildings.values() for effect in each.effects)
        return tuple(dict.fromkeys(effect.key for effect in effects))

    @cached_property
    def stocks(self) -> frozenset[str]:
        """The keys without a cap, unless a scenario gives them one."""
        effects = [effect for each in self.buildings.values() for effect in each.effects]
        moved = {effect.key for effect in effects if effect.operation != "check"}
        return frozenset(
            effect.key for effect in effects if effect.stock or effect.key not in moved
        )

    def chain(self, building: str) -> tuple[str, ...]:
        """A building and all that it upgrades to, in order."""
        levels = [building]
        while target := self.buildings[levels[-1]].upgrade_target:
            levels.append(target)
        return tuple(levels)
