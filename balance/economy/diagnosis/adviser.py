"""What the search for fixes needs to know of a colony."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, cast

from balance.economy.changes import with_entries
from balance.economy.diagnosis import directions, what_if
from balance.economy.diagnosis.causes import Cause, main_trouble
from balance.economy.diagnosis.sentences import statement
from balance.economy.diagnosis.symptoms import final_demand, symptom_behind, waste_behind
from balance.economy.diagnosis.what_happened import Evidence
from balance.economy.diagnosis.why import Link, trace
from balance.economy.engine.simulation import ColonySimulation
from balance.economy.names import recipes_called
from balance.economy.rules import Rules
from balance.economy.rules.triggers import SetResidents
from balance.economy.scenario import exactly
from balance.economy.setup import Setup
from balance.economy.trials import effort, milliseconds_per_run
from balance.findings import Finding
from balance.fixes.adviser import Adviser, Direction, Effort
from balance.formatting import exact
from balance.model import Model
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.simulation import Simulation
from balance.problems import Aim, Rewrite

_YIELDS = ("produced", "made_per_tick", "final")
_TOO_FEW = (Cause.PRODUCTION, Cause.RIVAL, Cause.LOOP)
_AT_FULL_WORK = 0.9
_EXPERIMENTS_IN_A_STEP = 4


class ColonyAdviser(Adviser):
    """It follows a missed aim upstream to its root, and proposes changes there."""

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.estimate)

    def effort(self) -> Effort:
        return effort(self._evidence.setup, self.estimate.runs)

    def to_run(self, simulation: Simulation) -> float:
        return milliseconds_per_run(cast(ColonySimulation, simulation).setup)

    def guards(self) -> Iterable[Aim]:
        return final_demand(self._evidence)

    def directions(self, game: Model[Any], played: Estimate, aim: Aim) -> Iterator[Direction]:
        evidence = Evidence(played)
        if played is not self.estimate:
            evidence.reruns.left = min(evidence.reruns.left, _EXPERIMENTS_IN_A_STEP)
        column, _, subject = aim.metric.partition(".")
        if symptom := symptom_behind(evidence, aim.metric, aim.bounds):
            yield from _upstream(evidence, symptom.building, symptom.trouble, symptom.key)
        elif key := waste_behind(evidence, aim.metric, aim.bounds):
            yield from directions.for_waste(evidence, key)
        elif column in _YIELDS and aim.gap(played) < 0 and evidence.makers(subject):
            ticks = 1 if column == "made_per_tick" else evidence.setup.ticks
            maker = evidence.makers(subject)[0]
            trouble = main_trouble(evidence, maker)
            if trouble and evidence.value("uptime", maker) < _AT_FULL_WORK:
                yield from _upstream(evidence, maker, trouble)
            yield from directions.more_supply(evidence, subject, -aim.gap(played) / ticks)
        else:
            yield from super().directions(game, played, aim)

    def change_text(self, name: str, value: float) -> str:
        rules, before = self._evidence.rules, self.model.parameter_specs[name].value
        owner, _, setting = name.rpartition(".")
        table, _, key = name.partition(".")
        if setting == "count" and (owner in rules.chains or owner in rules.blueprints):
            building = rules.chains[owner][0].id if owner in rules.chains else owner
            title = self._evidence.names.title(building) + owner.removeprefix(building)
            way = "fewer " if value < before else "more " if before else ""
            count = abs(value - before)
            return f"build {exact(count)} {way}{'copies of ' * (count != 1)}{title}"
        if table == "start" and key in rules.setup.catalogue.keys:
            return f"start with {exact(value)} {key}"
        if table == "capacity" and key in rules.setup.pools:
            text = f"set the [capacity] of {key} to {exact(value)}"
            kept = round(rules.capacity(key) - before, 6)
            return text + f" (its containers add {exact(kept)})" * bool(kept)
        return super().change_text(name, value)

    def outcome_text(self, metric: str, value: str) -> str:
        if not value:
            return super().outcome_text(metric, value)
        return statement(self._evidence.names, metric, value)

    def tidied(self, finding: Finding) -> Finding:
        return self._evidence.names.tidied(finding)


def rewrite_for(evidence: Evidence, root: Link) -> Rewrite | None:
    """A change of the scenario that takes this root away, where no parameter can say it."""
    rules, key = evidence.rules, root.key
    title, units = evidence.names.title(root.building), rules.units_of(root.building)
    match root.cause:
        case Cause.RUN_ORDER:
            how = "list" if rules.setup.order == "listed" else "set order to listed, and list"
            makers = evidence.names.titles(evidence.makers(key))
            words = f"{how} {makers} before the buildings that use {key}"
            setup = what_if.makers_first(rules, key)
        case Cause.OTHER_RECIPE:
            words, setup = _own_copy(evidence, root.building, key)
        case Cause.NO_ROOM:
            words = f"let {title} waste its {key}, with idle_when_full = false"
            wasteful = (replace(unit.entry, idle_when_full=False) for unit in units)
            setup = with_entries(rules.setup, wasteful)
        case Cause.PAUSED:
            words, setup = f"drop the pause of {title}", what_if.spared(rules, "pause", units)
        case Cause.UNSTAFFED if _people_leave(rules):
            words = f"keep residents at {evidence.posts:,} or more, in the events too"
            setup = what_if.full_staff(rules, key)
        case Cause.BREAKDOWN if not evidence.breaks_alike:
            words = f"set repair_ticks to 1 for {title}"
            quick = (replace(unit.entry, repair_ticks=exactly(1)) for unit in units)
            setup = with_entries(rules.setup, quick)
        case _:
            return None
    return Rewrite(words, partial(ColonySimulation, Rules(setup), detail=False))


def _upstream(
    evidence: Evidence, building: str, trouble: Cause, key: str = ""
) -> Iterator[Direction]:
    """The root's directions; then, for an order that waits on the way there, a lower price."""
    chain = trace(evidence, building, trouble, key)
    if trouble is Cause.UPSTREAM and chain and chain[-1].cause in _TOO_FEW:
        yield from directions.whole_chain(evidence, building)
    unpaid = [link for link in chain[:-1] if link.cause is Cause.UNAFFORDABLE]
    for link in (*chain[-1:], *unpaid[:1]):
        yield from directions.for_root(evidence, link)


def _people_leave(rules: Rules) -> bool:
    start = rules.setup.residents.min if rules.setup.residents else rules.posts
    return any(each.residents.min < start for _, each in rules.actions(SetResidents))


def _own_copy(evidence: Evidence, building: str, key: str) -> tuple[str, Setup]:
    setup = evidence.setup
    unit = next(each for each in evidence.rules.units_of(building) if key in each.makes)
    name = what_if.making(unit, key)[0].name
    entry = replace(unit.entry, label=f"{unit.entry.label}#{name}", recipes=(name,), most_bought=0)
    entries = list(setup.entries)
    entries.insert(entries.index(unit.entry), replace(entry, count=exactly(1)))
    words = (
        f"list one more {evidence.names.title(building)} before it, which runs only its "
        f"{recipes_called([name])}"
    )
    return words, replace(setup, entries=tuple(entries))
