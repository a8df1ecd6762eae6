"""What the rows of the books stand for, in the game's own ids."""

from dataclasses import dataclass
from typing import NamedTuple

from balance.economy.scenario import Range
from balance.economy.setup import Setup
from balance.economy.spec import Building


class Order(NamedTuple):
    """A construction or an upgrade that a `[[build]]` asks of each of its copies."""

    entry: str
    building: str
    kind: str
    due: Range[int]


@dataclass(frozen=True)
class Subjects:
    """All the buildings and keys of the catalogue, whether the scenario uses them or not."""

    buildings: tuple[str, ...]
    keys: tuple[str, ...]
    used_keys: tuple[str, ...]  # those that the scenario touches
    shortages: tuple[tuple[str, str], ...]  # building, key
    waits: tuple[tuple[str, str], ...]
    orders: tuple[Order, ...]

    @classmethod
    def of(cls, setup: Setup) -> "Subjects":
        buildings, keys = setup.catalogue.buildings, setup.catalogue.keys
        used = {effect.key for name in setup.buildings for effect in buildings[name].effects}
        used.update(setup.start, setup.capacity, *(event.add for event in setup.events))
        return cls(
            buildings=tuple(buildings),
            keys=keys,
            used_keys=tuple(key for key in keys if key in used),
            shortages=tuple((name, key) for name in buildings for key in needed(buildings[name])),
            waits=tuple(
                (name, key) for name in buildings for key in buildings[name].amounts("cost")
            ),
            orders=tuple(
                Order(entry.label, building, "upgrade" if level else "construction", due)
                for entry in setup.entries
                for level, (building, due) in enumerate(
                    zip(entry.levels, (entry.at, *entry.upgrade_at), strict=True)
                )
                if due is not None
            ),
        )


def needed(building: Building) -> dict[str, float]:
    """By key, the level that a turn must find."""
    checks, takes = building.amounts("check"), building.amounts("sup")
    return {key: max(checks.get(key, 0), takes.get(key, 0)) for key in (*checks, *takes)}
