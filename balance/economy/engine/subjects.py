"""What the rows of the books stand for, in the game's own ids."""

from dataclasses import dataclass
from typing import NamedTuple

from balance.economy.rules import Rules
from balance.economy.rules.triggers import Buy
from balance.economy.scenario import Range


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
    def of(cls, rules: Rules) -> "Subjects":
        setup, blueprints = rules.setup, rules.blueprints
        used = {effect.key for name in setup.buildings for effect in blueprints[name].data.effects}
        used.update(setup.start, setup.capacity, *(event.add for event in setup.events))
        asked = (*rules.goals.values(), *(event.when.clauses for event in rules.events))
        used.update(each.subject for clauses in asked for each in clauses if each.kind != "built")
        return cls(
            buildings=tuple(blueprints),
            keys=setup.catalogue.keys,
            used_keys=tuple(key for key in setup.catalogue.keys if key in used),
            shortages=tuple(
                (name, key)
                for name, blueprint in blueprints.items()
                for key in blueprint.keys("thresholds", "inputs", "upkeep")
            ),
            waits=tuple(
                (name, key) for name in blueprints for key in blueprints[name].keys("price")
            ),
            orders=tuple(
                Order(*action, order.when.first)
                for order in rules.orders
                for action in order.actions
                if isinstance(action, Buy)
            ),
        )
