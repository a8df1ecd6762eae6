"""What if one possible cause of a shortage were taken away?

Each experiment takes the table of rules and the scarce key, and gives a setup. `Reruns` plays it.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal, cast
from weakref import WeakKeyDictionary

from balance.economy import trials
from balance.economy.changes import with_entries, with_more_capacity
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.rules import ROLES, Recipe, Rules, Unit, bounds, run_order
from balance.economy.scenario import exactly
from balance.economy.setup import Entry, Setup
from balance.economy.spec import Building
from balance.errors import DataError
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.runner import play

Experiment = Callable[[Rules, str], Setup]
_Asked = tuple[Experiment, str]

_BASELINES: WeakKeyDictionary[Estimate, Estimate] = WeakKeyDictionary()
_PLAYED: WeakKeyDictionary[Estimate, dict[_Asked, Estimate | None]] = WeakKeyDictionary()


class Reruns:
    """Short plays of a colony, changed, on the luck of its result. `left` more may be asked for.

    Questions on the same result share their experiments. One that an earlier question has played
    still counts against `left`, so that an answer does not depend on what was asked before.
    """

    def __init__(self, estimate: Estimate) -> None:
        self.rules = cast(ColonySimulation, estimate.simulation).rules
        self.runs = trials.trial_runs(self.rules.setup, estimate.runs)
        self.left = trials.affordable_trials(self.rules.setup)
        self._estimate, self._played = estimate, _PLAYED.setdefault(estimate, {})
        self._counted: set[_Asked] = set()

    def play(self, setup: Setup, runs: int | None = None) -> Estimate | None:
        """None if the change takes the colony past a limit."""
        self.left -= 1
        try:
            return trials.play_trials([setup], runs or self.runs, self._estimate.seed)[0]
        except DataError:
            return None

    @property
    def baseline(self) -> Estimate:
        """The unchanged colony, over the same runs."""
        if self.runs == self._estimate.runs:
            return self._estimate
        if self._estimate not in _BASELINES:
            simulation = ColonySimulation(self.rules, detail=False)
            _BASELINES[self._estimate] = play(simulation, self.runs, self._estimate.seed)
        return _BASELINES[self._estimate]

    def relief(self, experiment: Experiment, key: str, metric: str) -> float:
        """The share of `metric` that goes in this experiment on a scarce `key`; NaN if untried."""
        asked = experiment, "" if experiment is full_staff else key
        if asked not in self._counted:
            if self.left <= 0:
                return math.nan
            self._counted.add(asked)
            if asked in self._played:
                self.left -= 1
            else:
                self._played[asked] = self.play(experiment(self.rules, key))
        rerun = self._played[asked]
        before = self.baseline.mean(metric)
        after = math.nan if rerun is None else rerun.mean(metric)
        return 1 - after / before if before > 0 and after >= 0 else 0.0

    def outcome(self, experiment: Experiment, key: str) -> Estimate | None:
        """The runs of an experiment whose `relief` has been asked for."""
        return self._played.get((experiment, key))


def boundless_storage(rules: Rules, key: str) -> Setup:
    return with_more_capacity(rules.setup, key, bounds.most_gathered(rules, key))


def no_decay(rules: Rules, key: str) -> Setup:
    return replace(rules.setup, decay={**rules.setup.decay, key: 0.0})


def full_staff(rules: Rules, key: str) -> Setup:
    """With operators for every post, from start to end, whatever the key."""
    events = tuple(event.model_copy(update={"residents": None}) for event in rules.setup.events)
    return replace(rules.setup, residents=None, events=events)


def no_pause(rules: Rules, key: str) -> Setup:
    return spared(rules, "pause", suppliers(rules, key))


def no_breakdown(rules: Rules, key: str) -> Setup:
    units = suppliers(rules, key)
    sound = (replace(unit.entry, breakdown=exactly(0.0)) for unit in units)
    return with_entries(spared(rules, "damage", units), sound)


@dataclass(frozen=True)
class AllBuilt:
    """Each entry stands from the start, at the last of its levels that supplies the key."""

    but: str = ""  # a building whose entries stay as they are

    def __call__(self, rules: Rules, key: str) -> Setup:
        finished = (
            _standing_as(unit)
            for unit in sorted(suppliers(rules, key), key=lambda unit: unit.level)
            if self.but not in unit.entry.levels and unit.id in unit.entry.listed_levels
        )
        return with_entries(rules.setup, finished)


def _standing_as(unit: Unit) -> Entry:
    """Purchases may still upgrade it, but add no copies to what has become an upgrade."""
    entry = unit.entry
    later = entry.levels[unit.level + 1 :] if entry.levels != entry.listed_levels else ()
    bought = 0 if unit.level else entry.most_bought
    return replace(entry, levels=(unit.id, *later), at=None, upgrade_at=(), most_bought=bought)


@dataclass(frozen=True)
class Abstaining:
    """This building takes none of the key, and otherwise works as before."""

    building: str

    def __call__(self, rules: Rules, key: str) -> Setup:
        catalogue, taking = rules.setup.catalogue, (ROLES["inputs"], ROLES["upkeep"])
        rival = catalogue.buildings[self.building]
        effects = tuple(
            replace(effect, amount=0)
            if effect.key == key and effect.operation in taking
            else effect
            for effect in rival.effects
        )
        buildings = {**catalogue.buildings, self.building: replace(rival, effects=effects)}
        return replace(rules.setup, catalogue=replace(catalogue, buildings=buildings))


def with_head_start(rules: Rules, key: str) -> Setup:
    start = {**rules.setup.start, key: exactly(head_start(rules, key))}
    return replace(rules.setup, start=start)


def makers_first(rules: Rules, key: str) -> Setup:
    setup = rules.setup
    makers = {unit.entry.label for unit in rules.standing("makes", key)}
    users = {unit.entry.label for unit in rules.standing("needs", key)} - makers
    entries = run_order(setup)
    # Only the makers move, and no further up than the first user: their own suppliers stay ahead.
    first_user = next((at for at, entry in enumerate(entries) if entry.label in users), 0)
    rest = sorted(entries[first_user:], key=lambda entry: entry.label not in makers)
    return replace(setup, entries=(*entries[:first_user], *rest), order="listed")


def makers_fed(rules: Rules, key: str) -> Setup:
    """The recipes that make the key need nothing, except the key itself, and have no rival."""
    catalogue = rules.setup.catalogue
    fed = {unit.id: _fed(unit, key) for unit in rules.standing("makes", key)}
    return replace(
        rules.setup, catalogue=replace(catalogue, buildings={**catalogue.buildings, **fed})
    )


def by_products_dumped(rules: Rules, key: str) -> Setup:
    """The key's makers never wait for room for anything else."""
    setup = rules.setup
    others = {made for unit in rules.standing("makes", key) for made in unit.makes} - {key}
    for other in sorted(others & setup.pools):
        setup = with_more_capacity(setup, other, bounds.most_gathered(rules, other))
    return setup


def suppliers(rules: Rules, key: str) -> list[Unit]:
    """The units that make, store or boost the key."""
    found = (rules.standing("makes", key), rules.standing("stores", key))
    return list(dict.fromkeys((*found[0], *found[1], *rules.standing("boosts", key))))


def making(unit: Unit, key: str) -> tuple[Recipe, ...]:
    """Those of its recipes that make the key."""
    return tuple(recipe for recipe in unit.recipes if key in recipe.outputs)


def head_start(rules: Rules, key: str) -> float:
    """A starting level that lasts until the makers have been through a night and a cycle."""
    waits = (
        len(unit.entry.environment) + math.ceil(unit.cycle_ticks(recipe)) - 1
        for unit in rules.standing("makes", key)
        for recipe in making(unit, key)
        if unit.pace
    )
    drawn = rules.flow(key).demand * max(waits, default=1)
    batches = sum(u.entry.count.middle * u.needs[key] for u in rules.standing("takes", key))
    return round(min(rules.start(key) + max(drawn, batches), bounds.most_capacity(rules, key)), 6)


def spared(rules: Rules, action: Literal["pause", "damage"], units: Iterable[Unit]) -> Setup:
    """With these units struck from the events' `pause` or `damage`, at all their levels."""
    levels = {level for unit in units for level in unit.entry.levels}
    events = tuple(
        event.model_copy(
            update={action: tuple(name for name in getattr(event, action) if name not in levels)}
        )
        for event in rules.setup.events
    )
    return replace(rules.setup, events=events)


def _fed(unit: Unit, key: str) -> Building:
    building = unit.blueprint.data
    kept = {recipe.name for recipe in unit.blueprint.recipes if key in recipe.outputs}
    rivals = set() if building.parallel else set(building.recipes) - kept
    needs, outputs = (ROLES["inputs"], ROLES["thresholds"]), (ROLES["outputs"],)
    effects = []
    for effect in building.effects:
        if effect.operation in (*needs, *outputs) and effect.recipe in rivals:
            continue
        is_need = effect.operation in needs and effect.recipe in kept
        is_met = (is_need or effect.operation == ROLES["upkeep"]) and effect.key != key
        effects.append(replace(effect, amount=0) if is_met else effect)
    times = {name: time for name, time in building.cycle_times.items() if name not in rivals}
    return replace(building, effects=tuple(effects), cycle_times=times)
