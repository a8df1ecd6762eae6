"""What every check of one audit shares."""

from collections.abc import Iterable
from functools import cached_property

from balance.economy.audit.reach import Reach
from balance.economy.names import Names
from balance.economy.rules import Rules, Unit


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
