"""A `[[build]]` at one of its levels: which recipes it runs, how fast, and at what rates."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from balance.economy.rules.recipes import Amounts, Blueprint, Recipe, work_in_tick
from balance.economy.rules.triggers import Trigger
from balance.economy.setup import Entry

Line = tuple[Recipe, ...]
"""The recipes that a line tries, in order. One without any just works."""

Mode = tuple[Recipe, ...]
"""A steady way to run a building: one recipe on each line that has any."""


class Rates(NamedTuple):
    """By key, the mean amounts in a tick."""

    made: Amounts
    used: Amounts  # inputs and upkeep

    @property
    def net(self) -> dict[str, float]:
        """Made less used, without the keys that come out even."""
        made, used = self
        return {
            key: made.get(key, 0.0) - used.get(key, 0.0)
            for key in {**made, **used}
            if not math.isclose(made.get(key, 0.0), used.get(key, 0.0), rel_tol=1e-12)
        }


class Unit:
    """Each copy of an entry is one of its units at a time, and upgrades to the next."""

    def __init__(
        self,
        entry: Entry,
        level: int,  # 0 for the entry's own building
        blueprint: Blueprint,
        order: Trigger | None = None,  # its `at` or `upgrade_at`
        is_for_sale: bool = False,  # a purchase may bring a copy to this level
    ) -> None:
        self.entry, self.level, self.blueprint, self.id = entry, level, blueprint, blueprint.id
        self.order, self.is_for_sale = order, is_for_sale
        self.is_paid = is_for_sale or order is not None
        self.recipes = self._chosen_recipes() if entry.recipes else blueprint.recipes
        # The work that each line does in a tick, in the unit of `Recipe.work`.
        self.pace = work_in_tick(entry.speed, blueprint.time_per_tick)
        self.is_timed = self._is_timed()

    def _chosen_recipes(self) -> tuple[Recipe, ...]:
        """Those that the entry chose, in its order; all, if this level has none of them."""
        own = {recipe.name: recipe for recipe in self.blueprint.recipes}
        chosen = tuple(own[name] for name in self.entry.recipes if name in own)
        return chosen or self.blueprint.recipes

    def _is_timed(self) -> bool:
        """False if each turn is the same all-or-nothing step: one sure cycle, or upkeep alone."""
        if len(self.recipes) != 1:
            return bool(self.recipes)
        (recipe,) = self.recipes
        return recipe.work != self.pace or not recipe.is_sure or bool(self.blueprint.upkeep)

    @property
    def stands(self) -> bool:
        """Whether some copy may stand at the start, unpaid."""
        return not (self.level or self.order) and self.entry.count.max > 0

    @property
    def order_parameter(self) -> str:
        """The name of the parameter for the tick of its order."""
        label = self.entry.label
        return f"{label}.upgrade_at.{self.level}" if self.level else f"{label}.at"

    @property
    def lines(self) -> tuple[Line, ...]:
        """Never empty."""
        if self.blueprint.data.parallel and self.recipes:
            return tuple((recipe,) for recipe in self.recipes)
        return (self.recipes,)

    @cached_property
    def modes(self) -> tuple[Mode, ...]:
        """Never empty. The first is what it does when it lacks nothing."""
        if len(self.lines) == len(self.recipes) or not self.recipes:
            return (self.recipes,)
        return tuple((recipe,) for recipe in self.recipes)

    def cycles_per_tick(self, recipe: Recipe) -> float:
        return self.pace / max(recipe.work, 1)

    def cycle_ticks(self, recipe: Recipe) -> float:
        """How long a cycle lasts; infinite at speed 0."""
        return recipe.work / self.pace if self.pace else math.inf

    @cached_property
    def efficiency(self) -> float:
        """Base x labour x environment, each at its mean."""
        entry = self.entry
        labour = entry.skill.middle if self.blueprint.operators else 1.0
        return entry.efficiency.middle * labour * fmean(entry.environment)

    @cached_property
    def best_efficiency(self) -> float:
        """Base x labour x environment x spread, each at its highest."""
        entry = self.entry
        labour = entry.skill.max if self.blueprint.operators else 1.0
        luck = max(entry.environment) * (1 + entry.output_spread.max)
        return entry.efficiency.max * labour * luck

    def rates(self, mode: Mode | None = None) -> Rates:
        """Of one active copy that lacks nothing. `Rules.rates` adds tech and boosts."""
        made: dict[str, float] = defaultdict(float)
        used: dict[str, float] = defaultdict(float, self.blueprint.upkeep)
        for recipe in self.modes[0] if mode is None else mode:
            cycles = self.cycles_per_tick(recipe)
            for key, amount in recipe.outputs.items():
                made[key] += amount * cycles * self.efficiency
            for key, amount in recipe.inputs.items():
                used[key] += amount * cycles
        return Rates(dict(made), dict(used))

    @cached_property
    def needs(self) -> Amounts:
        """Each key that it may miss in a turn, with the highest level that any recipe asks for."""
        return highest(map(self.blueprint.needs, self.recipes or (None,)))

    @cached_property
    def takes(self) -> tuple[str, ...]:
        """The keys that its turns may use up, as inputs or as upkeep."""
        inputs = (key for recipe in self.recipes for key in recipe.inputs)
        return tuple(dict.fromkeys((*inputs, *self.blueprint.upkeep)))

    @cached_property
    def makes(self) -> tuple[str, ...]:
        """The keys that any of its recipes may make."""
        return tuple(dict.fromkeys(key for recipe in self.recipes for key in recipe.outputs))


def highest(alternatives: Iterable[Amounts]) -> dict[str, float]:
    """By key, the largest of these amounts."""
    most: dict[str, float] = {}
    for amounts in alternatives:
        for key, amount in amounts.items():
            if key not in most or amount > most[key]:
                most[key] = amount
    return most
