import numpy as np
import pytest

from balance.economy.engine.kernels import bands
from balance.montecarlo.runner import refine
from tests.economy.engine.colonies import economy, facility, simulate

MINE = facility("Mine", {"ore": 10})
SHARES = {"p05": 0.05, "p50": 0.5, "p95": 0.95}


@pytest.mark.parametrize(
    "scenario",
    [
        {"chance": {"output_spread": 0.5}},
        {"chance": {"output_spread": 0.001}, "start": {"ore": 1e9}},
        {"chance": {"breakdown": 0.02, "repair_ticks": "never"}},
        {"chance": {"output_spread": 0.5}, "capacity": {"ore": 510}},
        {"start": {"ore": {"min": 0, "max": 1e12}}},
        {"event": [{"tick": 5, "probability": 0.08, "add": {"ore": 1e6}}]},
        {
            "chance": {"output_spread": 0.5},
            "event": [{"tick": 5, "probability": 0.02, "add": {"ore": 1e6}}],
        },
    ],
)
@pytest.mark.parametrize(("fine", "error"), [(True, 0.03), (False, 0.05)])
def test_bands_are_near_the_exact_percentiles(scenario, fine, error, monkeypatch):
    if not fine:
        monkeypatch.setattr(bands, "_MOST_FINE_HISTOGRAMS", 0)
    model = economy(MINE, ticks=50, **scenario)
    simulation = model.prepare(detail=False)
    finals = simulation.play(0, 0, 2000, {})[0, :, simulation.metrics.positions["final.ore"]]
    last = model.simulate(2000, progress=False).timeline.iloc[-1]
    exact = np.quantile(finals, list(SHARES.values()), method="inverted_cdf")
    found = last[list(SHARES)].to_numpy(float)
    assert found == pytest.approx(exact, abs=error * (exact[2] - exact[0]))
    assert finals.min() <= found.min() <= found.max() <= finals.max()
    assert last["mean"] == pytest.approx(finals.mean(), rel=1e-12)


def test_bands_are_exact_where_all_runs_agree():
    well = facility("Well", {"water": 0.1})
    build = [{"id": "Mine", "output_spread": 0.1}, {"id": "Well"}]
    timeline = simulate(MINE, well, runs=77, ticks=20, build=build).timeline
    water = timeline[timeline["key"] == "water"]
    for column in ("mean", *SHARES):
        assert list(water[column]) == [tick / 10 for tick in range(1, 21)]


def test_the_largest_levels_do_not_overflow_in_a_million_runs():
    level, batches = 9 * 10**18 - 1, 2**20 // 32
    levels = np.full((batches, 1, 1, 32), level)
    bins = np.zeros((1, 1, bands.bins_for(1).size, 3), np.int64)
    bands.add_levels(levels, 2**20, bands.place_bins(np.zeros((1, 1, 32), np.int64)), bins)
    assert (bands.of_bins(bins, 2**20, [0.5]) == float(level)).all()


def test_a_long_run_is_sampled_from_its_first_tick_to_its_last():
    timeline = simulate(MINE, ticks=50_000).timeline
    assert len(timeline) == bands.MOST_SAMPLES
    assert list(timeline["tick"].iloc[[0, -1]]) == [1, 50_000]
    assert (timeline["mean"] == 10 * timeline["tick"]).all()


@pytest.mark.parametrize(("keys", "ticks"), [(60, 1000), (200, 365), (5, 1825)])
def test_an_ordinary_game_has_every_tick(keys, ticks):
    assert list(bands.sampled_ticks(ticks, keys, False)) == list(range(1, ticks + 1))


def test_the_bands_of_a_few_runs_are_their_very_levels():
    result = simulate(MINE, runs=5, ticks=20, chance={"output_spread": 0.5})
    levels = np.sort([result.levels(run)["level"] for run in range(5)], axis=0)
    assert np.array_equal(result.timeline[list(SHARES)].T, levels[[0, 2, 4]])
    assert list(result.timeline["mean"]) == pytest.approx(levels.mean(axis=0), rel=1e-12)


@pytest.mark.parametrize("first_runs", [1, 8, 9, 40])
def test_bands_are_the_same_if_runs_are_added_later(first_runs):
    model = economy(MINE, ticks=20, chance={"output_spread": 0.5})
    begun = model.simulate(first_runs, seed=3, progress=False)
    expected = model.simulate(100, seed=3, progress=False).timeline
    assert model.result(refine(begun.estimate, 100)).timeline.equals(expected)
