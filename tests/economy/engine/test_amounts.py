import numba
import pytest
from hypothesis import given, settings, strategies

from balance import DataError
from balance.economy.engine.kernels.arithmetic import share_of
from balance.economy.replay import steps
from tests.economy.engine.colonies import container, economy, facility, simulate


def produced_millionths(amount, **build):
    model = economy(facility("Mine", {"ore": amount}), ticks=1, build=[{"id": "Mine", **build}])
    batch = model.prepare().start(0, 0)
    next(steps(batch, 1))
    colony = batch.colony
    return colony.keys["produced"][0, 0]


@pytest.mark.parametrize(
    ("amount", "build", "expected"),
    [
        (0.000005, {"efficiency": 0.5}, 3),
        (0.35, {"efficiency": 0.1}, 35_000),
        (0.000035, {"efficiency": 0.1}, 4),
        (0.000045, {"efficiency": 0.7}, 32),
        (0.00005, {"efficiency": 0.7, "environment": [0.7]}, 25),
        (0.000001, {"efficiency": 0.499999999999}, 0),
        (3000, {"efficiency": 1 / 3}, 1_000_000_000),
        (999_999_999_999, {}, 999_999_999_999_000_000),
        (999_999_999_999, {"efficiency": 1.000001}, 1_000_000_999_998_999_999),
        (999_999_999_999, {"efficiency": 0.0000005}, 500_000_000_000),
    ],
)
def test_output_is_exact_as_the_decimals_were_written(amount, build, expected):
    assert produced_millionths(amount, **build) == expected


@numba.njit
def compiled_share(level, keep, capacity):
    return share_of(level, keep, capacity)


@settings(max_examples=500)
@given(strategies.randoms(use_true_random=True))
def test_a_share_is_the_exact_floor_at_any_size(draw):
    capacity = draw.randint(1, min(2 ** draw.randint(1, 63), 9 * 10**18))
    level, keep = (draw.choice([capacity, draw.randint(0, capacity)]) for _ in range(2))
    assert compiled_share(level, keep, capacity) == level * keep // capacity


def test_a_vast_container_parks_its_share():
    result = simulate(
        container("Big", "gas", 10**12),
        container("Small", "gas", 5 * 10**11),
        ticks=2,
        start={"gas": 9 * 10**11},
        event=[{"tick": 2, "pause": ["Small"]}],
    )
    assert list(result.resources.loc["gas", ["final", "parked"]]) == [6e11, 3e11]


@pytest.mark.parametrize(
    ("building", "scenario"),
    [
        (facility("Mine", {"ore": 1e11}), {}),
        (facility("Mine", takes={"ore": 1e11}), {"supplied": ["ore"]}),
        (facility("Mine", {"ore": 1e6}), {"event": [{"tick": 5, "tech": {"Mine": 1e6}}]}),
        (facility("Mine", {"ore": 1}), {"event": [{"every": 1, "add": {"ore": 1e11}}]}),
        (container("Mine", "ore", 1e12), {"build": [{"id": "Mine", "count": 10}]}),
    ],
)
def test_amounts_that_could_overflow_are_refused_by_key(building, scenario):
    with pytest.raises(DataError, match="ore could overflow"):
        simulate(building, **scenario)


def test_a_colony_too_large_for_memory_is_refused():
    hub = facility("Hub", {f"key{number}": 1 for number in range(100)})
    with pytest.raises(DataError, match="GB of memory"):
        simulate(hub, build=[{"id": "Hub", "count": 100_000}])


def test_a_supplied_key_is_drawn_down_to_nothing_and_never_missed():
    result = simulate(
        facility("Forge", takes={"ore": 4}), ticks=5, start={"ore": 6}, supplied=["ore"]
    )
    assert list(result.resources.loc["ore", ["consumed", "final", "dry_rate"]]) == [20, 0, 0]
