"""`Economy`: the front of everything in this package.

Analyses are imported where they are called, so that loading a game pays for none of them.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import networkx as nx
import pandas as pd

from balance import limits
from balance.economy import tables
from balance.economy.formats import BuildingSource, read_catalogue
from balance.economy.parameters import (
    InData,
    Place,
    apply_changes,
    changed_building,
    find_parameters,
)
from balance.economy.rules import Rules
from balance.economy.scenario import BotName, Scenario, read_scenario
from balance.economy.setup import Setup, resolve
from balance.economy.spec import Building, Catalogue
from balance.errors import DataError
from balance.files.reading import Settings
from balance.files.settings import find_settings, origin_of
from balance.findings import Finding, findings_table
from balance.fixes.harm import with_checked_changes
from balance.formatting import counted
from balance.model import Model, Parameter
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.progress import Progress
from balance.montecarlo.runner import require_whole
from balance.montecarlo.simulation import Simulation
from balance.targets import Bounds
from balance.tiers import Tier

if TYPE_CHECKING:
    from balance.economy.audit.reach import Survey
    from balance.economy.planning.book import RecipeBook
    from balance.economy.planning.plans import Request
    from balance.economy.result import EconomyResult
    from balance.economy.strategy.answers import Strategy
    from balance.economy.strategy.timeline import BestPlan


def load_economy(
    path: BuildingSource, scenario: Settings | None = None, *, mapping: Settings | None = None
) -> "Economy":
    """Load buildings from a file, a folder, a Unity project, a DataFrame or parsed JSON.

    `scenario` and `mapping` are each a TOML file or a dict; by default, the `scenario.toml` and
    the `mapping.toml` beside the data.
    """
    catalogue = read_catalogue(path, mapping=mapping)
    scenario, origin = find_settings(scenario, Economy.settings_name, path)
    return Economy(catalogue, read_scenario(scenario)[0], settings_origin=origin)


@dataclass(frozen=True, repr=False)
class Economy(Model["EconomyResult"]):
    """A game's buildings and the scenario in which they are played."""

    kind = "economy"
    settings_name = "scenario.toml"

    catalogue: Catalogue
    scenario: Scenario

    def __post_init__(self) -> None:
        _ = self.setup  # A scenario that does not fit the data is refused now.

    @cached_property
    def setup(self) -> Setup:
        """The scenario with its defaults filled in."""
        return resolve(self.catalogue, self.scenario, str(self.settings_file or "scenario"))

    @cached_property
    def rules(self) -> Rules:
        """The table that the engine and every analysis read."""
        return Rules(self.setup)

    @property
    def name(self) -> str:
        return self.catalogue.name

    @property
    def contents(self) -> str:
        buildings, keys = len(self.catalogue.buildings), len(self.catalogue.keys)
        return f"{counted(buildings, 'building')} and {counted(keys, 'resource')}"

    @property
    def source(self) -> str:
        return str(self.catalogue.source or "")

    @property
    def settings(self) -> dict[str, Any]:
        return self.scenario.as_written()

    @property
    def targets(self) -> Mapping[str, Bounds]:
        return dict(self.scenario.targets)

    @property
    def assumptions(self) -> list[str]:
        return list(self.setup.assumptions)

    @property
    def buildings(self) -> pd.DataFrame:
        """By building: its name, category, build time, upgrade target, operators and file."""
        return tables.buildings_table(self.catalogue)

    @property
    def effects(self) -> pd.DataFrame:
        """One row for each effect: `building, operation, key, amount`, and its recipe's timing."""
        return tables.effects_table(self.catalogue)

    @property
    def resources(self) -> pd.DataFrame:
        """By key: whether it is a `pool`, and whether it is `supplied`."""
        return tables.resources_table(self.setup)

    def with_scenario(self, scenario: Settings | None = None, **changes: Any) -> Self:
        """The same buildings in another scenario: a TOML file or a dict, which stands alone.

        Keywords change settings and keep the rest: `with_scenario(order="fill_first")`.
        """
        settings, origin = self.scenario, self.settings_origin
        if scenario is not None:
            settings, origin = read_scenario(scenario)[0], origin_of(scenario)
        if changes:
            settings = settings.changed(changes)
        return replace(self, scenario=settings, settings_origin=origin)

    def played_by(self, plan: Iterable[str] | None = None, *, bot: BotName | None = None) -> Self:
        """The same game with a player who follows this plan, or who is this bot."""
        return replace(self, scenario=self.scenario.played_by(plan, bot=bot))

    def extend(self, source: BuildingSource, *, mapping: Settings | None = None) -> Self:
        """A new model with more buildings. Where `[[build]]` is given, their count is 0."""
        return replace(self, catalogue=read_catalogue(source, self.catalogue, mapping))

    def graph(self) -> nx.DiGraph:
        """Buildings and keys, with an edge attribute for each operation."""
        return tables.economy_graph(self.rules)

    @cached_property
    def book(self) -> "RecipeBook":
        """What the recipes alone say: the role and depth of `.resources`, and the `.loops`."""
        from balance.economy.planning.book import RecipeBook

        return RecipeBook(self.rules, self.scenario)

    @property
    def is_recipe_book(self) -> bool:
        """Whether it has many recipes, and no scenario that makes a colony of them."""
        return self.book.stands_alone

    def budget(self) -> pd.DataFrame:
        """By key, with every building running: `supply, demand, net, ticks_to_empty`."""
        from balance.economy.planning.budget import budget

        return budget(self.rules)

    def upgrades(self) -> pd.DataFrame:
        """By building: what its upgrade costs, what it gains, and when it has paid for itself."""
        from balance.economy.planning.upgrades import upgrades

        return upgrades(self.rules)

    def ratios(
        self,
        wanted: Mapping[str, float],
        using: Iterable[str] | None = None,
        supplied: Iterable[str] = (),
        *,
        minimize: Mapping[str, float] | None = None,
        limits: Mapping[str, float] | None = None,
        without: Iterable[str] = (),
    ) -> pd.DataFrame:
        """How many of each building give these net amounts a tick: `count` and `whole`.

        It takes the least raw input, then the fewest buildings. `minimize` gives weights to the
        resources that are to be spared first, and `limits` the most of each in a tick.
        """
        from balance.economy.planning.ratios import ratios

        return ratios(self.rules, wanted, self._request(using, supplied, minimize, limits, without))

    def most(
        self,
        key: str,
        limits: Mapping[str, float],
        *,
        using: Iterable[str] | None = None,
        supplied: Iterable[str] = (),
        without: Iterable[str] = (),
    ) -> pd.DataFrame:
        """As `ratios`, for the most of `key` that the limits yield: see `attrs["output"]`."""
        from balance.economy.planning.ratios import most

        return most(self.rules, key, self._request(using, supplied, None, limits, without))

    def unit_costs(
        self,
        keys: Iterable[str] | None = None,
        *,
        using: Iterable[str] | None = None,
        supplied: Iterable[str] = (),
        minimize: Mapping[str, float] | None = None,
        without: Iterable[str] = (),
    ) -> pd.DataFrame:
        """By key: the `building_ticks` and each raw material in one unit, by its best plan."""
        from balance.economy.planning.costs import unit_costs

        return unit_costs(self.rules, keys, self._request(using, supplied, minimize, None, without))

    def sized_for(
        self,
        wanted: Mapping[str, float],
        using: Iterable[str] | None = None,
        supplied: Iterable[str] = (),
        *,
        minimize: Mapping[str, float] | None = None,
        limits: Mapping[str, float] | None = None,
        without: Iterable[str] = (),
    ) -> Self:
        """The plan of `ratios` as a colony with whole counts, which delivers when played."""
        from balance.economy.planning.sizing import sized_for

        request = self._request(using, supplied, minimize, limits, without)
        return self.with_scenario(sized_for(self.rules, wanted, request))

    def best_plan(
        self,
        goal: str | None = None,
        seed: int = 0,
        *,
        budget: int | None = None,
        without: Iterable[str] = (),
        progress: Progress = True,
    ) -> "BestPlan":
        """The purchases that reach a goal soonest; by default, the last goal.

        `budget` is in simulations. `without` names buildings that it may not buy.
        """
        return self._strategy(seed).best_plan(goal, budget, without, progress)

    def building_values(
        self, goal: str | None = None, seed: int = 0, *, progress: Progress = True
    ) -> pd.DataFrame:
        """By building: how many the best plan `bought`, and the `delay` of the best without it."""
        return self._strategy(seed).building_values(goal, progress)

    def pacing(self, seed: int = 0, *, progress: Progress = True) -> pd.DataFrame:
        """As `result.goals`, by goal and by player: `best`, `greedy` and `random`."""
        return self._strategy(seed).pacing(progress)

    def walls(
        self, player: str | None = None, seed: int = 0, *, progress: Progress = True
    ) -> pd.DataFrame:
        """As `result.walls`, for one of those players; by default its own, or else `greedy`."""
        return self._strategy(seed).result(player, progress).walls

    def strategy_findings(self, seed: int = 0, *, progress: Progress = True) -> pd.DataFrame:
        """What searches show: late goals, walls, and buildings that are too good or too poor."""
        from balance.economy.strategy.findings import strategy_findings

        strategy = self._strategy(seed)
        if strategy.findings is None:
            strategy.findings = list(strategy_findings(strategy, progress))
        return findings_table(strategy.findings)

    def _strategy(self, seed: int) -> "Strategy":
        from balance.economy.strategy.answers import Strategy

        require_whole("seed", seed, 0, limits.SEED)
        if seed not in self._strategies:
            self._strategies[seed] = Strategy(self, seed)
        return self._strategies[seed]

    @cached_property
    def _strategies(self) -> dict[int, "Strategy"]:
        return {}

    def _request(self, *choices: Any) -> "Request":
        from balance.economy.planning.plans import read_request

        return read_request(self.rules, self.scenario.supplied or (), *choices)

    def _find_parameters(self) -> Iterable[tuple[str, Parameter, Place]]:
        return find_parameters(self.rules, self.scenario)

    def _with_values(self, places: Mapping[Place, float]) -> dict[str, Any]:
        catalogue, scenario = apply_changes(self.catalogue, self.scenario, places)
        return {"catalogue": catalogue, "scenario": scenario}

    def facts(self) -> Mapping[str, object]:
        return dict(tables.facts(self.setup, self.scenario))

    def levers(self, metrics: Iterable[str] = (), *, near: bool = False) -> list[str]:
        from balance.economy.diagnosis.levers import levers

        return levers(self.rules, self._parameters, list(metrics))  # type: ignore[arg-type]

    def _tier(self, place: Place, rises: bool) -> Tier:
        from balance.economy.diagnosis.levers import tier_of

        return tier_of(self.rules, place, rises)

    @property
    def outcomes(self) -> Mapping[str, str]:
        from balance.economy.planning.costs import outcomes

        return outcomes(self.rules)

    def unit_cost_changes(self, earlier: Self) -> list[tuple[str, str, float, float]]:
        from balance.economy.planning.costs import unit_cost_changes

        before, after = (
            (each.rules, each._request(None, (), None, None, ())) for each in (earlier, self)
        )
        return unit_cost_changes(*before, *after)

    def prepare(self, *, detail: bool = True, **options: Any) -> Simulation:
        from balance.economy.engine.simulation import ColonySimulation

        if options:
            raise DataError(f"an economy's simulation has no option {next(iter(options))!r}")
        return ColonySimulation(self.rules, detail=detail)

    def result(self, estimate: Estimate) -> "EconomyResult":
        from balance.economy.result import EconomyResult

        return EconomyResult(self, estimate)

    @cached_property
    def _survey(self) -> "Survey":
        from balance.economy.audit.reach import Survey

        return Survey(self.rules, self.scenario)

    def _audit(self) -> Iterable[Finding]:
        from balance.economy.audit import audit

        return audit(self._survey, self.book)

    def _with_checked_changes(self, findings: Iterable[Finding]) -> Iterable[Finding]:
        return with_checked_changes(self, findings)

    def recheck(self, codes: Collection[str] = ()) -> list[Finding]:
        from balance.economy.audit import recheck

        return recheck(self._survey, codes)

    def _reachable(self) -> Iterable[tuple[Hashable, str]]:
        from balance.economy.audit import reachable

        return reachable(self._survey)

    def _unwritable(self, changes: Mapping[str, float]) -> Mapping[str, str]:
        from balance.economy.formats.export import unwritable

        buildings: dict[str, Building] = {}
        tick = self.scenario.time_per_tick or 1.0
        for name, value in changes.items():
            if isinstance(place := self._parameters[name][1], InData):
                before = buildings.get(place.building) or self.catalogue.buildings[place.building]
                buildings[place.building] = changed_building(before, place, value, tick)
        faults = unwritable(self.catalogue, buildings.values())
        return {
            fault.place: f"{fault.cause.rstrip('.')}." for fault in faults if fault.place in changes
        }

    def _export_data(self, folder: Path) -> None:
        from balance.economy.formats.export import export_catalogue

        export_catalogue(self.catalogue, folder)

    def _read_settings(self, file: Path) -> dict[str, Any]:
        return read_scenario(file)[0].as_written()

    def template(self) -> str:
        from balance.economy.formats.template import scenario_template

        return scenario_template(self.setup)
