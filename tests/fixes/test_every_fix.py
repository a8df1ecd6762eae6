"""Every fix that is offered on generated games is played again, by a check of its own."""

import math
from collections import Counter

import pytest

from balance.cards.analysis.diagnosis import adviser
from balance.montecarlo.runner import play
from tests.fixes.troubled_games import card_game, colony

GAMES = 200


def means(game, runs):
    simulation = game.prepare(detail=False)
    return dict(zip(simulation.metrics.names, play(simulation, runs, workers=1).means, strict=True))


def within(value, bounds):
    return bounds.get("min", -math.inf) <= value <= bounds.get("max", math.inf)


def is_cured(problem, measured, timeouts):
    """A seat's share is of the matches that have a winner. A card may be gone, and a wait too."""

    def value(metric):
        if problem.code != "seat-advantage":
            return measured.get(metric, math.nan)
        return measured[metric] / (1 - measured["timeout_rate"] or math.nan) * (1 - timeouts)

    return all(
        within(
            value(metric),
            {side: end + {"min": -1e-12, "max": 1e-12}[side] for side, end in bounds.items()},
        )
        or (math.isnan(value(metric)) and metric.startswith(("play_rate", "wait_ticks")))
        for metric, bounds in problem.cure.items()
    )


def smaller(game, changes):
    """The move of a fix of one parameter, cut to just under four fifths."""
    [(name, value)] = changes.items()
    before = game.parameter_specs[name]
    move = (value - before.value) * 0.79
    return {
        name: before.value
        + (math.trunc(move) if float(value).is_integer() and before.whole else move)
    }


def spoils(result, measured, with_the_fix):
    """Whether this misses a target that the fix meets, or starves a building that it does not."""
    targets = result.model.targets.items()
    return any(
        bounds.holds(with_the_fix[metric]) and not bounds.holds(measured[metric])
        for metric, bounds in targets
    ) or any(
        value > max(result.estimate.mean(metric), with_the_fix[metric]) + 0.02
        for metric, value in measured.items()
        if metric.startswith(("penurie_rate", "timeout_rate", "win_rate"))
    )


def check_harmless(game, changed, result, measured):
    for metric in result.targets.index[result.targets["met"]]:
        assert game.targets[metric].holds(measured[metric]), metric
    assert changed.errors.keys() <= game.errors.keys()
    assert changed.reachable.keys() >= game.reachable.keys()


def check(game, runs, counts):
    result = game.simulate(runs, progress=False, workers=1)
    timeouts = result.estimate.mean("timeout_rate")
    told = result.symptoms.assign(changes=result.problems["changes"], fix=result.problems["fix"])
    told = list(told[told["severity"] == "warning"].itertuples())
    counts.update(troubled=bool(told), problems=len(told))
    ways = {}
    for problem in told:
        if not problem.changes:
            assert ": then " in problem.fix or problem.fix.startswith(
                ("No ", "An untried", "Check")
            )
            continue
        counts.update(fixed=1)
        changed = game.replace(problem.changes)
        measured = means(changed, runs)
        assert is_cured(problem, measured, timeouts), problem
        check_harmless(game, changed, result, measured)
        if len(problem.changes) == 1:
            less = game.replace(smaller(game, problem.changes))
            with_less = means(less, runs)
            is_enough = is_cured(problem, with_less, timeouts)
            assert not is_enough or spoils(result, with_less, measured), problem
        for name, value in problem.changes.items():
            rises = value > game.parameter_specs[name].value
            assert ways.setdefault(name, rises) == rises, problem
    if sum(bool(problem.changes) for problem in told) > 1:
        changed = game.replace(result.fix.changes)
        measured = means(changed, runs)
        check_harmless(game, changed, result, measured)
        cured = [
            problem.subject
            for problem in told
            if problem.cure and is_cured(problem, measured, timeouts)
        ]
        assert cured == list(result.fix.fixed)
        counts.update(several=1, joined=all(p.subject in cured for p in told if p.changes))


@pytest.mark.parametrize(("make", "runs", "least"), [(colony, 32, 0.7), (card_game, 100, 0.4)])
def test_each_cures_with_little_to_spare_and_does_no_harm(make, runs, least, monkeypatch):
    monkeypatch.setattr(adviser, "_MOST", runs)
    counts, seed = Counter(), 0
    while counts["troubled"] < GAMES:
        game, seed = make(seed), seed + 1
        if not game.unplayable:
            try:
                check(game, runs, counts)
            except AssertionError as error:
                error.add_note(f"{make.__name__}({seed - 1})")
                raise
    print(dict(counts))
    assert counts["fixed"] >= least * counts["problems"]
