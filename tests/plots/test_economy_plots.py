import numpy as np
import pytest
from pytest import approx

import balance
from balance import plots
from balance.plots.drawing.layout import layered
from balance.plots.tidy import brief
from tests.plots.reading import by_row, draw, ends, extents, lines, texts, words


def test_penurie_gives_the_rate_the_missing_key_and_the_target(village):
    ax = draw(plots.penurie_rates, village)
    assert texts(ax, "row") == ["Taverne", "Puits", "风车", "Lampe"]
    assert ends(ax) == [0.5, 0, 0, 0]
    assert by_row(ax, "missing") == {"Taverne": "eau"}
    assert by_row(ax, "target") == {"Taverne": "✗ at most 10 %"}
    assert extents(ax, "targets")[:, 0] == approx([0.1])
    assert not len(extents(ax, "intervals"))
    assert "deterministic" in words(ax)


def test_whiskers_are_the_intervals_of_the_result(colony):
    ax = draw(plots.penurie_rates, colony, rows=100)
    table = colony.buildings.set_index("name").loc[texts(ax, "row")]
    assert table["penurie_rate"].is_monotonic_decreasing
    assert extents(ax, "intervals")[:, :2] == approx(table[["low", "high"]].to_numpy())
    assert "60 runs, seed 0" in words(ax)


def test_the_rest_are_summed_up_in_one_row(town):
    ax = draw(plots.penurie_rates, town, rows=3)
    assert texts(ax, "row") == ["B1", "B2", "B3", "397 others"]
    assert ends(ax) == approx([0.995, 0.99, 0.985])
    assert extents(ax, "rest")[0, :2] == approx([0, 0.98])
    assert by_row(ax, "penurie")["397 others"] == "0 % to 98 %"


def test_rows_of_zero_are_summed_up_early(town):
    plenty = town.model.replace({f"P{n}.add.k{n}": 200 for n in range(7, 201)})
    ax = draw(plots.penurie_rates, plenty)
    assert list(by_row(ax, "penurie").items())[5:] == [("B6", "97 %"), ("394 others", "all 0 %")]


def test_a_building_with_a_target_keeps_its_row(town):
    model = town.model.with_scenario(targets={"penurie_rate.B199": {"max": 0.5}})
    assert texts(draw(plots.penurie_rates, model, rows=2), "row") == ["B1", "B199", "398 others"]


def test_rows_keep_the_order_of_the_baseline(village):
    changed = village.replace({"WELL.add.eau": 2, "MILL.add.power": 0})
    ax = draw(plots.penurie_rates, changed, baseline=village)
    assert texts(ax, "row") == ["Taverne", "Puits", "风车", "Lampe"]
    assert ends(ax) == [0, 0, 0, 1]
    assert ends(ax, "baseline") == [0.5, 0, 0, 0]
    assert by_row(ax, "target") == {"Taverne": "✓ at most 10 %"}


def test_a_row_that_turns_bad_is_not_lost_among_the_rest(town):
    ax = draw(plots.penurie_rates, town.model.replace({"P200.count": 0}), baseline=town, rows=2)
    assert texts(ax, "row")[:2] == ["B1", "B200"]


def test_pools_that_waste_most_come_first(village):
    result = village.simulate(progress=False)
    ax, pools = draw(plots.pool_saturation, result), result.resources.loc[["power", "eau"]]
    assert texts(ax, "row") == ["power", "eau"]
    assert ends(ax) == [1, 0]
    assert lines(ax, "marks")[0][:, 0] == approx(pools["waste_rate"].to_numpy())
    assert by_row(ax, "wasted") == {"power": "79.2 %", "eau": "0 %"}
    assert by_row(ax, "dry") == {"power": "0 %", "eau": "50 %"}
    assert by_row(ax, "mean fill") == {"power": "80 %", "eau": "5 %"}


def test_a_cured_shortage_keeps_its_row_beside_the_baseline(village):
    cured = village.replace({"WELL.add.eau": 2})
    assert "No building ever lacked a resource" in words(draw(plots.shortage_causes, cured))
    ax = draw(plots.shortage_causes, cured, baseline=village)
    assert texts(ax, "row") == ["Taverne lacks eau"]
    assert (ends(ax), ends(ax, "baseline")) == ([0], [0.5])


def test_nothing_to_show_is_a_sentence(town, village):
    assert "has no pool" in words(draw(plots.pool_saturation, town))
    assert "No construction or upgrade" in words(draw(plots.readiness, village))


def test_a_colony_with_no_buildings_is_said_to_have_none(village):
    counts = {f"{id}.count": 0 for id in village.buildings.index}
    result = village.replace(counts).simulate(progress=False)
    for plot in (plots.penurie_rates, plots.state_shares, plots.state_timeline):
        assert "No building" in words(draw(plot, result))
    assert "no buildings" in words(draw(plots.chain, result))


def test_levels_have_their_band_and_capacity(colony):
    ax, water = draw(plots.pool_levels, colony, "eau"), colony.timeline.query("key == 'eau'")
    assert texts(ax, "lane") == ["eau"]
    assert lines(ax, "level")[0] == approx(water[["tick", "p50"]].to_numpy())
    assert lines(ax, "capacity")[0][:, 1] == approx(water["capacity"].to_numpy())
    assert extents(ax, "band")[0, 2:] == approx([water["p05"].min(), water["p95"].max()])


def test_a_run_is_drawn_as_it_was_played(outpost):
    ax = draw(plots.run_levels, outpost, 7, ["Metal", "Power"])
    assert texts(ax, "lane") == ["Metal", "Power"]
    metal = outpost.levels(7).query("key == 'Metal'")
    assert lines(ax, "level")[0] == approx(metal[["tick", "level"]].to_numpy())
    assert len(lines(ax, "capacity")) == 1
    assert "run 7 of seed 0" in words(ax)


def test_state_shares_fill_each_row(village):
    ax = draw(plots.state_shares, village)
    assert texts(ax, "row")[0] == "Taverne"
    assert extents(ax, "ok")[0, :2] == approx([0, 0.5])
    assert extents(ax, "penurie")[0, :2] == approx([0.5, 1])
    assert by_row(ax, "most lost to") == {"Taverne": "shortage 50 %"}
    assert texts(ax, "key") == ["working", "shortage"]


def test_the_timeline_covers_every_tick_of_the_replay(outpost):
    ax, replay = draw(plots.state_timeline, outpost, 3, rows=100), outpost.replay(3)
    for role, ticks in {
        "ok": replay["status"] == "ok",
        "penurie": replay["status"] == "penurie",
        "construction": replay["state"] == "UnderConstruction",
        "paused": replay["state"] == "Paused",
    }.items():
        assert np.diff(extents(ax, role)[:, :2]).sum() == ticks.sum() > 0
    assert len(set(texts(ax, "row"))) == len(replay.groupby(["entry", "copy"]))


def test_readiness_runs_from_the_order_to_the_median(outpost):
    ax, orders = draw(plots.readiness, outpost, rows=100), outpost.orders
    ready = orders[np.isfinite(orders["median"])]
    assert sorted(map(list, extents(ax, "median")[:, :2])) == sorted(
        ready[["ordered", "median"]].to_numpy().tolist()
    )
    assert texts(ax, "half by").count("✗ never") == len(orders) - len(ready) > 0


def test_the_chain_runs_left_to_right_and_marks_the_shortage(village):
    ax = draw(plots.chain, village.simulate(progress=False))
    x = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert x["Puits"] < x["eau"] < x["Taverne"] == x["✗ 50 %"]
    assert texts(ax, "note") == ["✗ 50 %", "79 % lost"]
    assert texts(draw(plots.chain, village), "note") == []


def test_a_chain_too_long_for_its_width_runs_downwards_and_stays_legible(colony):
    nodes = [
        text for text in draw(plots.chain, colony, width=9.2).texts if text.get_gid() == "node"
    ]
    y = {text.get_text(): text.get_position()[1] for text in nodes}
    assert y["energie"] > y["eau"] > y["biere"]
    assert min(text.get_fontsize() for text in nodes) >= 8


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((0.0002, 0.0001, 0.0009), "< 0.1 %"),
        ((0, 0, 0.0004), "0 % (< 0.1 %)"),
        ((0.0008, 0.0004, 0.0012), "0.08 ± 0.04 %"),
        ((0.41, 0.3956, 0.4244), "41.0 ± 1.5 %"),
        ((0.41, 0.389, 0.431), "41 ± 3 %"),
    ],
)
def test_a_brief_interval_is_never_narrower_than_the_true_one(values, text):
    assert brief(*values, share=True) == text


def test_new_numbers_cost_no_new_layout(village):
    draw(plots.chain, village.simulate(progress=False))
    misses = layered.cache_info().misses
    ax = draw(plots.chain, village.replace({"WELL.add.eau": 1.5}).simulate(progress=False))
    assert "✗ 25 %" in texts(ax, "note")
    assert layered.cache_info().misses == misses


def test_a_focus_is_named_by_id_or_by_name(village):
    for focus in ("TAVERN", "Taverne", "eau"):
        assert set(texts(draw(plots.chain, village, focus), "node")) == {"Puits", "eau", "Taverne"}


def test_a_large_chain_gets_a_focus_and_says_so(town):
    ax = draw(plots.chain, town)
    assert ax.get_title() == "The production chain around B1"
    assert "600 nodes are too many" in words(ax)


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (plots.chain, {"focus": "Tavern"}, "Did you mean"),
        (plots.chain, {"radius": 0}, "radius should be"),
        (plots.pool_levels, {"key": "Eau"}, "Did you mean 'eau'"),
        (plots.penurie_rates, {"rows": 0}, "rows should be"),
        (plots.penurie_rates, {"baseline": "x"}, "not for a str"),
        (plots.state_timeline, {"run": -1}, "no run -1"),
    ],
)
def test_bad_options_are_named(village, plot, options, message):
    with pytest.raises(balance.DataError, match=message):
        draw(plot, village, **options)
