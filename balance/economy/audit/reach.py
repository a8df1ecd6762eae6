"""Which units could ever stand, and which recipes could ever start.

It grows outwards from what is there before tick 1, and takes the best of luck at each step, with
nothing ever spent. So it errs towards yes, and a no is certain.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from balance.economy.names import Names
from balance.economy.rules import Recipe, Rules, Unit, bounds
from balance.economy.rules.recipes import Amounts
from balance.economy.rules.triggers import SetResidents
from balance.economy.scenario import Scenario
from balance.economy.setup import resolve
from balance.findings import Finding


class Step(NamedTuple):
    """That a unit starts this recipe or, without one, that it comes to stand."""

    unit: Unit
    recipe: Recipe | None = None


class Reach:
    """The steps that some run may take."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.taken: set[Step] = set()
        self.stuck: dict[Step, dict[str, float]] = {}  # next in line, with the levels that it lacks
        self.locked: dict[Unit, set[str]] = {}  # with the prerequisites that are never built
        self.made: set[str] = set()
        self._dependants: dict[str, list[Unit]] = defaultdict(list)
        self._unbuilt = {unit.id for unit in rules.units}
        self._unstarted = set(self._unbuilt)
        self._waiting: dict[str, list[Step]] = defaultdict(list)
        self._risen: list[tuple[int, str]] = []
        self._queued: set[str] = set()
        self._newly_built: list[str] = []
        for entry in rules.entries:
            self._line_up(Step(rules.chains[entry.label][0]))
        while self._risen or self._newly_built:
            if self._newly_built:
                self._unlock()
            else:
                self._serve(heapq.heappop(self._risen)[1])

    def room(self, key: str) -> float:
        """The most that the key can hold, with the containers that can be had."""
        return bounds.most_capacity(self.rules, key, without=self._unbuilt)

    def gathered(self, key: str) -> float:
        """The most that a whole run can bring in."""
        if key in self.rules.setup.supplied:
            return math.inf
        if key not in self.made:
            return bounds.most_given(self.rules, key)
        return bounds.most_gathered(self.rules, key, without=self._unstarted)

    def _line_up(self, step: Step) -> None:
        if not (step.recipe or step.unit.stands) and self._lock(step.unit):
            return
        if not (levels := levels_for(self.rules, step)):
            self._take(step)
            return
        self.stuck[step] = dict(levels)
        for key in levels:
            self._waiting[key].append(step)
            self._review(key)

    def _lock(self, unit: Unit) -> bool:
        """Whether it must wait for other buildings."""
        requires = unit.blueprint.data.requires
        lacking = {id for id in requires if id in self._unbuilt or not self.rules.units_of(id)}
        if lacking:
            self.locked[unit] = lacking
        for name in lacking:
            self._dependants[name].append(unit)
        return bool(lacking)

    def _unlock(self) -> None:
        """Apart from `_take`, as a long tree of prerequisites would nest too deep."""
        building = self._newly_built.pop()
        for unit in self._dependants.pop(building, ()):
            self.locked[unit].remove(building)
            if not self.locked[unit]:
                del self.locked[unit]
                self._line_up(Step(unit))

    def _review(self, key: str) -> None:
        # A key with many makers is slow to bound, and rises often: it waits for the others.
        if key not in self._queued:
            self._queued.add(key)
            heapq.heappush(self._risen, (len(self.rules.standing("makes", key)), key))

    def _serve(self, key: str) -> None:
        self._queued.remove(key)
        if not (waiting := self._waiting.pop(key, [])):
            return
        ceiling = min(self.room(key), self.gathered(key))
        for step in waiting:
            if self.stuck[step][key] > ceiling:
                self._waiting[key].append(step)
                continue
            del self.stuck[step][key]
            if not self.stuck[step]:
                del self.stuck[step]
                self._take(step)

    def _take(self, step: Step) -> None:
        self.taken.add(step)
        unit, recipe = step
        if recipe:
            self._unstarted.discard(unit.id)
            self.made.update(recipe.outputs)
        else:
            self._unbuilt.discard(unit.id)
            self._newly_built.append(unit.id)
            for following in self.rules.chains[unit.entry.label][unit.level + 1 :][:1]:
                self._line_up(Step(following))
            for startable in live_recipes(self.rules, unit):
                self._line_up(Step(unit, startable))
        # Its other recipes count towards the bound too, once it has started any.
        for key in unit.makes if recipe else unit.blueprint.stores:
            self._review(key)


def levels_for(rules: Rules, step: Step) -> Amounts:
    """What each key must hold at one moment for this step."""
    unit, recipe = step
    if recipe is None:
        return {} if unit.stands else bounds.least_price(rules, unit)
    upkeep = unit.blueprint.upkeep
    # What it makes itself may come in between its upkeep and its cycle.
    return {
        key: max(upkeep.get(key, 0), recipe.needs.get(key, 0)) if key in unit.makes else level
        for key, level in unit.blueprint.needs(recipe).items()
    }


def live_recipes(rules: Rules, unit: Unit) -> Iterator[Recipe]:
    """Those that the unit would start, if it stood and had what they need."""
    if unit.blueprint.operators <= most_residents(rules):
        shut_out = shut_out_by(rules, unit)
        yield from (recipe for recipe in unit.recipes if recipe not in shut_out)


def shut_out_by(rules: Rules, unit: Unit) -> dict[Recipe, Recipe]:
    """Each recipe that never has its turn, with the earlier one that can start whenever it can."""
    found = {}
    for line in (line for line in unit.lines if len(line) > 1):
        earlier: dict[Recipe, Amounts] = {}
        for recipe in line:
            for rival, needs in earlier.items():
                if all(level <= recipe.needs.get(key, 0) for key, level in needs.items()):
                    found[recipe] = rival
                    break
            else:
                earlier[recipe] = _uncertain_needs(rules, recipe)
    return found


def most_residents(rules: Rules) -> float:
    """At the start or after any event."""
    if rules.setup.residents is None:
        return math.inf
    later = (each.residents.max for _, each in rules.actions(SetResidents))
    return max([rules.setup.residents.max, *later])


def _uncertain_needs(rules: Rules, recipe: Recipe) -> Amounts:
    return {
        key: level
        for key, level in recipe.needs.items()
        if key not in rules.setup.supplied and level > bounds.least_level(rules, key)
    }


class Survey:
    """What all the checks share: the rules, the words for them, and what could ever happen."""

    def __init__(self, rules: Rules, scenario: Scenario) -> None:
        self.rules, self.setup, self.names = rules, rules.setup, Names(rules)
        self.scenario = scenario
        self._found: dict[AuditCheck, list[Finding]] = {}

    def found_by(self, check: "AuditCheck") -> list[Finding]:
        """Each check is made once."""
        if check not in self._found:
            self._found[check] = list(map(self.names.tidied, check(self)))
        return self._found[check]

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.rules)

    def in_scenario(self, scenario: Scenario) -> "Survey":
        """Of the same buildings."""
        return Survey(Rules(resolve(self.setup.catalogue, scenario, self.setup.file)), scenario)

    def file(self, units: Iterable[Unit]) -> str:
        """Where the first of them is defined."""
        return next((unit.blueprint.data.file for unit in units), "")


AuditCheck = Callable[[Survey], Iterable[Finding]]
