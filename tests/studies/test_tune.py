import itertools
import math
import random
from dataclasses import dataclass, replace
from threading import Event

import numpy as np
import pytest

from balance import DataError
from balance.studies import tune
from tests.studies.toy import Toy, real, shop_model, whole


def exact(function, **specs):
    return Toy(lambda values, luck: function(**values), specs, exact=True)


def cost(model, changes):
    old = model.parameters
    distance = sum(abs(new - old[name]) / (abs(old[name]) or 1) for name, new in changes.items())
    return len(changes), round(distance, 9)


def cheapest(model, function, low, high):
    """Plain exhaustive search: the least cost, and every change that has it."""
    specs = model.parameter_specs
    answers = {}
    for point in itertools.product(*(range(spec.low, spec.high + 1) for spec in specs.values())):
        values = dict(zip(specs, point, strict=True))
        if low <= function(**values)["y"] <= high:
            changes = {name: new for name, new in values.items() if new != specs[name].value}
            answers.setdefault(cost(model, changes), []).append(changes)
    return answers[min(answers)] if answers else []


CASES = {
    "one lever": (lambda a, b, c: {"y": 3 * a + 2 * b + c}, 30, math.inf),
    "narrow window": (lambda a, b, c: {"y": 7 * a + 5 * b + 3 * c}, 53, 53),
    "hump": (lambda a, b, c: {"y": 50 - (a - 5) ** 2 - (b - 4) ** 2}, 50, math.inf),
    "two together": (lambda a, b, c: {"y": min(a, b) + c / 100}, 5, math.inf),
    "three together": (lambda a, b, c: {"y": min(a, b, c)}, 5, math.inf),
    "needle": (lambda a, b, c: {"y": (a, b, c) == (6, 0, 1)}, 1, 1),
    "wrong way first": (lambda a, b, c: {"y": 9 if a == 0 else a / 2}, 5, math.inf),
    "impossible": (lambda a, b, c: {"y": a + b + c}, 99, math.inf),
}


def check_against_exhaustive_search(function, low, high):
    model = exact(function, a=whole(2, 0, 6), b=whole(3, 0, 6), c=whole(4, 0, 5))
    target = {"min": low} | ({"max": high} if high < math.inf else {})
    tuning = tune(model, {"y": target}, vary=["a", "b", "c"], workers=1)
    expected = cheapest(model, function, low, high)
    assert tuning.met == bool(expected)
    assert not expected or tuning.changes in expected
    assert tuning.exhaustive or (tuning.met and not tuning.changes)


@pytest.mark.parametrize("case", CASES)
def test_small_cases_equal_exhaustive_search(case):
    check_against_exhaustive_search(*CASES[case])


@pytest.mark.parametrize("seed", range(6))
def test_random_tables_equal_exhaustive_search(seed):
    table = np.random.default_rng(seed).random((7, 7, 6))
    least = 1 - random.Random(seed).choice([0.01, 0.03, 0.1])
    check_against_exhaustive_search(lambda a, b, c: {"y": table[a, b, c]}, least, 1)


def test_fewer_parameters_beat_a_shorter_distance():
    model = exact(lambda a, b: {"y": a * b}, a=whole(10, 0, 1000), b=whole(20, 0, 25))
    tuning = tune(model, {"y": {"min": 2000}})
    assert tuning.changes == {"a": 100}
    assert isinstance(tuning.changes["a"], int)
    assert tuning.model.parameters["a"] == 100
    assert model.parameters["a"] == 10


@pytest.mark.parametrize(
    ("start", "target", "expected"),
    [
        (5.0, {"min": 7.34}, 8),
        (5.0, {"min": 7.34, "max": 7.9}, 7.4),
        (5.0, {"min": 3.1412, "max": 3.1428}, 3.142),
        (5.0, {"min": 5.027}, 5.03),
        (0.0, {"min": 0.27}, 0.3),
    ],
)
def test_values_are_as_round_as_the_targets_allow(start, target, expected):
    tuning = tune(exact(lambda x: {"y": x}, x=real(start)), {"y": target})
    assert tuning.changes == {"x": expected}


def test_levers_are_picked_from_many_and_named():
    specs = {f"p{index}": whole(50, 0, 150) for index in range(40)}

    def game(**p):
        return {"first": p["p3"] + p["p7"] / 10, "second": min(p["p11"], p["p30"] + 10)}

    tuning = tune(exact(game, **specs), {"first": {"min": 70}, "second": {"min": 80}})
    assert tuning.changes == {"p3": 65, "p11": 80, "p30": 70}
    assert set(tuning.changes) < set(tuning.levers)
    assert "Picked and tried 40 levers" in " ".join(tuning.details)


def test_a_bottleneck_of_three_fractions_is_found():
    specs = {name: real(2.0) for name in "abcdef"}
    tuning = tune(exact(lambda a, c, e, **_: {"y": min(a, c, e)}, **specs), {"y": {"min": 7}})
    assert tuning.changes == {"a": 7, "c": 7, "e": 7}


def test_nothing_changes_when_the_targets_hold():
    tuning = tune(shop_model({"output": {"min": 10}}))
    assert (tuning.met, tuning.changes, tuning.simulations) == (True, {}, 1)
    assert tuning.verdict == "The targets are already met."


def test_removing_the_thing_measured_is_no_cure():
    tuning = tune(shop_model(), {"per_mine": {"max": 1}}, vary={"mines": (0, 5)}, runs=50)
    assert not tuning.met
    assert tuning.changes == {}
    assert tuning.nearest == {"per_mine": 4}


def test_a_refused_candidate_is_skipped():
    def game(a):
        if a in (4, 10):
            raise DataError("not that")
        return {"y": a}

    assert tune(exact(game, a=whole(1)), {"y": {"min": 4}}, vary=["a"]).changes == {"a": 5}


def test_conflicting_targets_are_named():
    model = exact(lambda a: {"food": a, "power": 10 - a, "calm": 1}, a=whole(2))
    tuning = tune(model, {"food": {"min": 7}, "power": {"min": 7}, "calm": {"min": 1}})
    assert not tuning.met
    assert tuning.conflicts in ({"food": ["power"]}, {"power": ["food"]})
    assert "conflicts with" in tuning._repr_html_()


def test_bounds_need_not_hold_the_present_value():
    model = exact(lambda a: {"y": a}, a=whole(1))
    assert tune(model, {"y": {"min": 2}}, vary={"a": range(5, 9)}).changes == {"a": 5}


def test_answers_hold_on_fresh_luck():
    for seed in range(12):
        tuning = tune(shop_model(), {"failure_rate": {"max": 0.1}}, ["risk"], seed, runs=500)
        assert tuning.met
        assert 0.05 <= tuning.changes["risk"] < 0.1


def test_bad_luck_does_not_add_a_parameter():
    def duel(values, luck):
        # `decor` changes nothing but the luck, as a card's count may.
        return {"win_rate": luck(values["decor"]) < 0.525 + 0.2 * values["lead"]}

    model = Toy(duel, {"lead": whole(1, 0, 1), "decor": whole(20, 0, 40)})
    answers = [tune(model, {"win_rate": {"max": 0.55}}, seed=seed).changes for seed in range(20)]
    assert answers == [{"lead": 0}] * 20


def test_an_amount_is_taken_away_only_if_vary_allows_it():
    model = exact(lambda food: {"hunger": food}, food=real(4.0))
    assert not tune(model, {"hunger": {"max": 0}}).met
    assert tune(model, {"hunger": {"max": 0}}, vary={"food": (0, 4)}).changes == {"food": 0}


def test_a_rare_event_that_few_runs_hide_is_not_passed():
    tuning = tune(shop_model(), {"failure_rate": {"max": 0.01}}, {"risk": (0.001, 1)})
    assert tuning.met
    assert tuning.changes["risk"] < 0.01


def test_the_search_never_sees_the_confirming_seed():
    played = []

    def lucky(values, luck):
        if luck.count > 1:
            played.append((luck.seed, values["a"]))
        return {"y": values["a"] * (luck.seed == 7) + 0 * luck("y")}

    tuning = tune(Toy(lucky, {"a": whole(1)}), {"y": {"min": 5}}, seed=7, runs=50, workers=1)
    assert tuning.changes == {"a": 5}
    assert tuning.found and not tuning.met
    assert "On fresh luck" in tuning.verdict
    seeds = [seed for seed, _ in played]
    confirming = played[seeds.index(tuning.confirmation_seed) :]
    assert set(confirming) == {(tuning.confirmation_seed, 1), (tuning.confirmation_seed, 5)}


@pytest.mark.parametrize("budget", [1, 2, 7, 30])
def test_the_budget_is_kept_and_counted(budget):
    tried = set()

    def game(a, b):
        tried.add((a, b))
        return {"y": a + b}

    tuning = tune(exact(game, a=real(1.0), b=real(1.0)), {"y": {"min": 99}}, budget=budget)
    assert tuning.simulations == len(tried) == budget
    assert "budget ran out" in " ".join(tuning.details)


def test_the_same_seed_gives_the_same_answer_on_any_workers():
    model = shop_model({"output": {"min": 45}, "failure_rate": {"max": 0.2}})
    one, other = (tune(model, runs=200, workers=workers) for workers in (1, 3))
    assert one.met
    assert (one.changes, one.runs_played) == (other.changes, other.runs_played)
    assert one.table.equals(other.table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"targets": {}}, "no targets"),
        ({"targets": {"outptu": {"min": 1}}}, "Did you mean 'output'"),
        ({"vary": ["mine"]}, "Did you mean 'mines'"),
        ({"vary": {"mines": (5, 1)}}, "not a pair of bounds"),
        ({"vary": {"mines": 5}}, "not a pair of bounds"),
        ({"vary": {"mines": (1.2, 1.8)}}, "whole numbers"),
        ({"vary": []}, "names no parameter"),
        ({"budget": 0}, "budget must be"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(DataError, match=message):
        tune(shop_model({"output": {"min": 20}}), **arguments)


@pytest.mark.parametrize(("least", "changed"), [(15, {"mines"}), (25, {"mines", "skill"})])
def test_luck_is_changed_only_when_no_design_is_enough(least, changed):
    def mining(values, luck):
        return {"output": values["mines"] * values["skill"] * 10}

    specs = {"skill": replace(real(1.0, 0, 1.6), luck=True), "mines": whole(1, high=2)}
    tuning = tune(Toy(mining, specs, {"output": {"min": least}}, exact=True))
    assert tuning.met
    assert set(tuning.changes) == changed


def test_the_games_own_met_targets_are_kept_and_its_missed_ones_are_not_chased():
    def game(a, b):
        return {"y": a + b / 2, "calm": 10 - a, "far": 0}

    model = replace(
        exact(game, a=whole(2), b=whole(2)), wanted={"calm": {"min": 8}, "far": {"min": 1}}
    )
    tuning = tune(model, {"y": {"min": 5}})
    assert (tuning.met, tuning.changes, tuning.kept) == (True, {"b": 6}, ["calm"])
    assert tune(model, {"y": {"min": 5}, "calm": {"min": 1}}).changes == {"a": 4}
    hopeless = tune(model, {"y": {"min": 9}})
    assert not hopeless.met and hopeless.table.loc["calm", "met"]


def test_a_kept_target_that_is_barely_met_asks_for_no_change_of_its_own():
    model = shop_model({"failure_rate": {"max": 0.31}})
    for seed in range(5):
        assert set(tune(model, {"output": {"min": 15}}, seed=seed, runs=200).changes) < {
            "mines",
            "ore",
        }


@dataclass(frozen=True, repr=False, eq=False)
class Fragile(Toy):
    def _reachable(self):
        return [("tower", "the tower")] * (self.specs["a"].value < 3)


def test_a_change_that_blocks_something_is_rejected_and_named():
    def game(values, luck):
        return {"y": values["a"] + values["b"] / 2}

    model = Fragile(game, {"a": whole(2), "b": whole(2)}, {"y": {"min": 5}}, exact=True)
    assert tune(model).changes == {"b": 6}
    forced = tune(model, vary=["a"])
    assert (forced.met, forced.changes) == (False, {})
    assert "a 2 → 4 met the targets, but it blocks the tower." in forced.details


def test_a_search_that_is_stopped_gives_what_it_has():
    stop, played = Event(), []

    def count(done):
        played.append(done)
        if sum(played) >= 3:
            stop.set()

    model = exact(lambda a, b: {"y": a + b}, a=real(1.0), b=real(1.0))
    tuning = tune(model, {"y": {"min": 99}}, progress=count, stop=stop)
    assert tuning.stopped and "stopped" in tuning.verdict
    assert tuning.simulations == sum(played) == 5
    assert not tune(model, {"y": {"min": 5}}, stop=stop).changes
