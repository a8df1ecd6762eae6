"""What every check of one audit shares."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from balance import limits
from balance.economy.audit.reach import Reach
from balance.economy.names import Names
from balance.economy.rules import Rules, Unit
from balance.economy.scenario import exactly
from balance.formatting import whole_if_possible


class Survey:
    """A table of rules, the words for it, and what could ever happen in it."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self.setup, self.names = rules, rules.setup, Names(rules)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.rules)

    def file(self, units: Iterable[Unit]) -> str:
        """Where the first of them is defined."""
        return next((unit.blueprint.data.file for unit in units), "")

    def starting_with(self, levels: Mapping[str, float]) -> dict[str, float] | None:
        """The changes that give every run at least these levels before tick 1."""
        changes = {}
        for key, level in levels.items():
            start = self.setup.start.get(key, exactly(0.0))
            if level > start.min:
                changes[f"start.{key}"] = level + start.middle - start.min
            if key in self.setup.pools and (lacking := level - self._least_room(key)) > 0:
                changes[f"capacity.{key}"] = self.rules.base_capacity(key) + lacking
        return as_changes(changes)

    def _least_room(self, key: str) -> float:
        standing = (unit for unit in self.rules.standing("stores", key) if unit.order is None)
        kept = sum(unit.entry.count.min * unit.blueprint.stores[key] for unit in standing)
        return self.setup.capacity.get(key, exactly(0.0)).min + kept


def as_changes(amounts: Mapping[str, float]) -> dict[str, float] | None:
    """Amounts as a designer would type them; None if `replace` would refuse one."""
    if not amounts or max(amounts.values()) > limits.AMOUNT:
        return None
    return {name: whole_if_possible(round(amount, 6)) for name, amount in amounts.items()}
