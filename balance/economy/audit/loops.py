"""Loops that cannot start, and loops that give more than they take."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

import networkx as nx
import numpy as np
from scipy import sparse

from balance.economy.audit.reach import Step, Survey, levels_for, live_recipes
from balance.economy.changes import as_changes, scaled_output, starting_with
from balance.economy.names import ids, in_words
from balance.economy.planning.program import as_matrix
from balance.economy.rules import Rates, Recipe, Rules, Unit, bounds
from balance.economy.spec import MILLION
from balance.findings import Finding
from balance.formatting import listing, number
from balance.problems import Changes

# A smaller share of a loop's flow is the rounding of amounts to six decimals.
_LEAST_GAIN = 1e-5
_LOOPS_PER_TANGLE = 5
_WAITS_SHOWN = 6

Job = tuple[Unit, Recipe]


def loops_that_cannot_start(survey: Survey) -> Iterable[Finding]:
    """Recipes that wait for one another's output, or for their own."""
    rules, names = survey.rules, survey.names
    waits = {
        (unit, recipe): _awaited(survey, unit, recipe)
        for unit in rules.units
        for recipe in live_recipes(rules, unit)
        if Step(unit, recipe) not in survey.reach.taken
    }
    makers = Counter(key for _, recipe in waits for key in recipe.outputs)
    for jobs, keys in _tangles(waits):
        inside = Counter(key for _, recipe in jobs for key in recipe.outputs)
        # A loop that something outside it would feed is not the cause.
        if all(makers[key] > inside[key] for key in keys):
            continue
        waiting = {job: sorted(waits[job] & keys) for job in jobs}
        told = list(
            dict.fromkeys(
                f"{names.recipe(recipe)} waits for {listing(lacking)}"
                for (_, recipe), lacking in waiting.items()
            )
        )
        shown = "; ".join(told[:_WAITS_SHOWN] + ["and so on"] * (len(told) > _WAITS_SHOWN))
        first = _best_to_start({job: waits[job] for job in jobs})
        needed = _to_start(rules, *first)
        seed = {key: needed[key] for key in sorted(waits[first])}
        units = [unit for unit, _ in jobs]
        yield Finding(
            "warning",
            "loop-cannot-start",
            listing(ids(units), 3),
            f"The loop of {names.titles(units)} cannot start, as it needs its own output.",
            survey.setup.file or survey.file(units),
            reason=f"In it, {shown}.",
            fix=f"Put at least {in_words(seed)} in [start], for a first cycle of "
            f"{names.recipe(first[1])}. Or add a producer outside the loop, or list a raw "
            "material in `supplied`.",
            changes=starting_with(rules, seed),
        )


def _steps_to(rules: Rules, unit: Unit, recipe: Recipe) -> Iterator[Step]:
    yield from map(Step, rules.chains[unit.entry.label][: unit.level + 1])
    yield Step(unit, recipe)


def _awaited(survey: Survey, unit: Unit, recipe: Recipe) -> set[str]:
    """The keys that nothing ever makes, and of which too little is given for this recipe."""
    reach = survey.reach
    return {
        key
        for step in _steps_to(survey.rules, unit, recipe)
        for key, level in levels_for(survey.rules, step).items()
        if key not in reach.made and reach.gathered(key) < level <= reach.room(key)
    }


def _to_start(rules: Rules, unit: Unit, recipe: Recipe) -> Mapping[str, float]:
    """Its prices, its needs, and its upkeep until a first cycle has ended."""
    total: dict[str, float] = dict(unit.blueprint.needs(recipe))
    later_ticks = math.ceil(min(unit.cycle_ticks(recipe), rules.setup.ticks)) - 1
    for key, upkeep in unit.blueprint.upkeep.items():
        total[key] += upkeep * later_ticks
    for level in rules.chains[unit.entry.label][: unit.level + 1]:
        for key, price in levels_for(rules, Step(level)).items():
            total[key] = total.get(key, 0) + price
    return total


def _best_to_start(waiting: Mapping[Job, Collection[str]]) -> Job:
    """The one that lacks the fewest keys, and whose output the most others wait for."""
    awaited = Counter(key for keys in waiting.values() for key in keys)

    def rank(job: Job) -> tuple[int, int]:
        return len(waiting[job]), -sum(awaited[key] for key in job[1].outputs)

    return min(waiting, key=rank)


def something_from_nothing(survey: Survey) -> Iterable[Finding]:
    """Mixes of recipes that return all their inputs and more, at the scenario's rates.

    A recipe with no input is a source, such as a mine, and is no part of any loop.
    """
    rules, names = survey.rules, survey.names
    inputs = {job: job[1].inputs.keys() for job in _converters(rules)}
    for jobs, _ in _tangles(inputs):
        rates = {job: _lasting_rates(rules, *job) for job in jobs}
        for _ in range(_LOOPS_PER_TANGLE):
            mix, gains = _free_gain(rates)
            if not gains:
                break
            parts = (f"{number(count)} × {names.recipe(job[1])}" for job, count in mix.items())
            units = [unit for unit, _ in mix]
            yield Finding(
                "warning",
                "something-from-nothing",
                listing(ids(units), 3),
                f"The loop of {names.titles(units)} makes something from nothing.",
                survey.file(units),
                reason=f"Once it runs, a tick of {listing(parts)} gives back every input and "
                f"{in_words(gains)} more.",
                fix="Unless such growth is meant, lower an output or add an input from outside "
                "the loop.",
                changes=_without_gain(mix, rates, gains),
            )
            told = {recipe for _, recipe in mix}
            rates = {job: each for job, each in rates.items() if job[1] not in told}


def _converters(rules: Rules) -> Iterator[Job]:
    """The recipes with an input that could run, as the scenario has them or else by default."""
    rooms = {key: bounds.most_capacity(rules, key) for key in rules.setup.catalogue.keys}
    for name in rules.blueprints:
        standing = rules.units_of(name)
        for unit in standing or [rules.unit(name)]:
            for recipe in live_recipes(rules, unit):
                levels = levels_for(rules, Step(unit, recipe))
                fits = not standing or all(levels[key] <= rooms[key] for key in levels)
                if recipe.inputs and fits:
                    yield unit, recipe


def _lasting_rates(rules: Rules, unit: Unit, recipe: Recipe) -> Rates:
    """As they are when the run ends, less what spoils while an output waits for a tick."""
    made, used = rules.rates(unit, (recipe,), upgraded=True, tick=rules.setup.ticks)
    return Rates({key: made[key] * (1 - rules.setup.decay.get(key, 0)) for key in made}, used)


def _tangles(inputs: Mapping[Job, Collection[str]]) -> list[tuple[list[Job], set[str]]]:
    """The jobs and keys of each set of loops that run into one another, in the order given."""
    jobs = list(inputs)
    graph = nx.DiGraph()
    for position, job in enumerate(jobs):
        graph.add_edges_from((key, position) for key in inputs[job])
        graph.add_edges_from((position, key) for key in job[1].outputs)
    tangles = sorted(
        (sorted(node for node in nodes if isinstance(node, int)), nodes)
        for nodes in nx.strongly_connected_components(graph)
        if len(nodes) > 1
    )
    return [([jobs[at] for at in places], nodes - set(places)) for places, nodes in tangles]


def _free_gain(rates: Mapping[Job, Rates]) -> tuple[dict[Job, float], dict[str, float]]:
    """The counts of the most gainful mix that loses no key, and what it gains."""
    from scipy.optimize import linprog  # slow to import, and most games have no loop

    nets = [each.net for each in rates.values()]
    keys = list(dict.fromkeys(key for net in nets for key in net))
    if not keys:
        return {}, {}
    matrix = as_matrix(nets, keys).tocsr()
    scaled = sparse.diags_array(1 / abs(matrix).max(axis=1).toarray().ravel()) @ matrix
    best = linprog(
        -scaled.sum(axis=0),
        A_ub=sparse.vstack([-scaled, np.ones((1, len(nets)))]),
        b_ub=[0] * len(keys) + [1],
    )
    if not best.success or best.x.max() <= 0:
        return {}, {}
    counts = np.where(best.x > 1e-9, best.x, 0)
    counts /= counts[counts > 0].min()
    gains, flows = matrix @ counts, abs(matrix) @ counts
    # The solver forgives a loss that is small beside the largest amount of its key.
    if (gains < -_LEAST_GAIN * flows).any():
        return {}, {}
    return (
        {job: counts[at] for at, job in enumerate(rates) if counts[at]},
        {key: gains[at] for at, key in enumerate(keys) if gains[at] > _LEAST_GAIN * flows[at]},
    )


def _without_gain(
    mix: Mapping[Job, float], rates: Mapping[Job, Rates], gains: Mapping[str, float]
) -> Changes | None:
    """The outputs at which this mix only gives back its inputs."""
    changes = {}
    for key, gain in gains.items():
        made = sum(count * rates[job].made.get(key, 0) for job, count in mix.items())
        for _, recipe in (job for job in mix if key in job[1].outputs):
            name, amount = scaled_output(recipe, key, max(1 - gain / made, 0))
            changes[name] = math.floor(round(amount * MILLION, 3)) / MILLION
    return as_changes(changes)
