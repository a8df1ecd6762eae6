"""Whether the scenario can be played, and whether its length and its order suit the data."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from balance.economy.audit.reach import Step, Survey, most_residents
from balance.economy.engine.bounds import refuse_unplayable, with_first_places
from balance.economy.names import ids
from balance.economy.rules import Unit, bounds, fill_first
from balance.economy.trials import play_trials, trial_runs, work_per_run
from balance.errors import DataError
from balance.findings import Finding, Severity
from balance.formatting import counted, listing, number
from balance.montecarlo.estimate import Estimate

# Instance-ticks in one run. A longer scenario is judged on its beginning.
_MOST_WORK = 20_000_000
_NOTABLE_SHIFT = 0.01
_OTHER_UNIT = "are in another unit, such as seconds, set time_per_tick in the scenario."


def too_large(survey: Survey) -> Iterable[Finding]:
    """Colonies that the engine would refuse to play."""
    try:
        refuse_unplayable(with_first_places(survey.rules))
    except DataError as error:
        for fault in error.faults:
            yield Finding(
                "error",
                "too-large",
                "scenario",
                "This colony cannot be played.",
                fault.file,
                reason=f"It is past a limit, as {fault.cause}.",
                fix=fault.fix,
            )


def nothing_happens(survey: Survey) -> Iterable[Finding]:
    """A colony in which no building can ever make, use or cost anything."""
    rules = survey.rules
    if any(_moves_something(survey, step) for step in survey.reach.taken):
        return
    if not rules.units:
        reason = "The scenario has no building."
        fix = "Give a [[build]] a count above 0."
    elif not any(unit.makes or unit.takes for unit in rules.units):
        reason = "No building in the scenario has an input, an output or an upkeep."
        fix = "Check that `economy.effects` holds the amounts of your data."
    else:
        reason = "No building that has an input or an output can ever work."
        fix = "Give the first building of a chain what it needs, in [start] or in `supplied`."
    problem = "Nothing is ever made or used in this colony."
    file = survey.setup.file
    yield Finding("warning", "nothing-happens", "scenario", problem, file, reason=reason, fix=fix)


def _moves_something(survey: Survey, step: Step) -> bool:
    unit, recipe = step
    if recipe:
        return bool(recipe.inputs) or any(bounds.most_made(survey.rules, unit).values())
    is_staffed = unit.blueprint.operators <= most_residents(survey.rules)
    return bool((unit.is_paid and unit.blueprint.price) or (is_staffed and unit.blueprint.upkeep))


def long_build_times(survey: Survey) -> Iterable[Finding]:
    """Build times above a quarter of the run, which hint at a unit other than ticks."""
    rules, ticks = survey.rules, survey.setup.ticks
    if slow := [each for each in rules.blueprints.values() if 4 * each.build_ticks > ticks]:
        times = (f"{survey.names.title(each.id)} takes {each.build_ticks:,} ticks" for each in slow)
        is_ordered = any(unit.is_paid for each in slow for unit in rules.units_of(each.id))
        yield Finding(
            "warning" if is_ordered else "info",
            "long-build-time",
            listing((each.id for each in slow), 3),
            f"A build time is over a quarter of the run of {counted(ticks, 'tick')}.",
            slow[0].data.file,
            reason=f"{listing(times, 4)}.",
            fix=f"If build times {_OTHER_UNIT}",
        )


def long_cycle_times(survey: Survey) -> Iterable[Finding]:
    """Cycles that outlast the run, and so never make anything."""
    ticks = survey.setup.ticks
    slow = {
        recipe: unit
        for unit in survey.rules.units
        for recipe in unit.recipes
        if recipe.outputs and unit.pace and unit.cycle_ticks(recipe) > ticks
    }
    if slow:
        times = (
            f"{number(unit.cycle_ticks(recipe))} ticks for {survey.names.recipe(recipe)}"
            for recipe, unit in slow.items()
        )
        yield Finding(
            "warning",
            "long-cycle-time",
            listing(ids(slow.values()), 3),
            f"A cycle does not end within the run of {counted(ticks, 'tick')}.",
            survey.file(slow.values()),
            reason=f"It takes {listing(times, 4)}.",
            fix=f"Raise `ticks` or, if cycle times {_OTHER_UNIT}",
        )


def orders_after_the_end(survey: Survey) -> Iterable[Finding]:
    """Orders and upgrades that are never due, and so show in no measure."""
    ticks = survey.setup.ticks
    late: list[Unit] = [
        unit for unit in survey.rules.units if unit.order and unit.order.when.first.min > ticks
    ]
    if late:
        middle = max(ticks // 2, 1)
        yield Finding(
            "info",
            "order-after-the-end",
            listing(ids(late), 3),
            f"The scheduled build of {survey.names.titles(late)} is never due.",
            survey.setup.file,
            reason=f"The run ends before it, in tick {ticks:,}.",
            fix=f"Schedule it earlier, such as in tick {middle:,}, or raise `ticks`.",
            changes={unit.order_parameter: middle for unit in late},
        )


def order_dependence(survey: Survey) -> Iterable[Finding]:
    """Plays `listed` and `fill_first` on the same luck, so any difference is the order's."""
    setup = survey.setup
    if tuple(entry for entry in fill_first(setup) if entry.most_copies) == survey.rules.entries:
        return
    ticks = min(setup.ticks, max(1, _MOST_WORK * setup.ticks // work_per_run(setup)))
    sides = [replace(setup, ticks=ticks, order=order) for order in ("listed", "fill_first")]
    try:
        listed, filled = play_trials(sides, trial_runs(sides[0]), seed=0)
    except DataError:
        return  # `too_large` says why it cannot run.
    penurie = _shifts(listed, filled, "penurie_rate")
    waste = _shifts(listed, filled, "wasted")
    if not penurie and not waste:
        return
    changes = [
        f"{survey.names.title(name)} is short {_both(listed, filled, 'penurie_rate', name)}"
        for name in list(penurie)[:2]
    ] or [
        f"the waste of {key} is {_both(listed, filled, 'wasted', key)}" for key in list(waste)[:2]
    ]
    runs = "play" if listed.simulation.deterministic else counted(listed.runs, "paired run")
    span = f" over the first {ticks:,} ticks" if ticks < setup.ticks else ""
    severity: Severity = "warning" if max(penurie.values(), default=0) >= _NOTABLE_SHIFT else "info"
    yield Finding(
        severity,
        "order-dependent",
        listing(penurie or waste, 3),
        "Results depend on the run order.",
        setup.file,
        reason=f"In {runs}{span}, {'; '.join(changes)}.",
        fix="Set `order` in the scenario to what the game does, or list producers before their "
        "consumers.",
    )


def _shifts(listed: Estimate, filled: Estimate, column: str) -> dict[str, float]:
    """By subject, largest first: how far the column moves."""
    metrics = listed.simulation.metrics
    moved = np.abs(listed.means[metrics.spans[column]] - filled.means[metrics.spans[column]])
    shifts = pd.Series(moved, list(metrics.blocks[column].subjects or ()))
    return shifts[shifts > 1e-9].sort_values(ascending=False, kind="stable").to_dict()


def _both(listed: Estimate, filled: Estimate, column: str, subject: str) -> str:
    first, second = (side.describe(f"{column}.{subject}") for side in (listed, filled))
    time = " of the time" * (column == "penurie_rate")
    return f"{first}{time} with `listed` and {second} with `fill_first`"
