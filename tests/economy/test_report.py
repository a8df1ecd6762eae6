"""What a colony's report leaves out."""

import balance
from tests.economy.sketch import building, economy

MINE = building("MINE", add={"ore": 1}, build_time=2)


def drawn(game, folder):
    return balance.report(game, folder / "report.html").read_text(encoding="utf-8")


def test_a_colony_of_stocks_has_no_saturation_plot(tmp_path):
    assert "pool_saturation" in drawn(economy(MINE, capacity={"ore": 500}), tmp_path)
    assert "pool_saturation" not in drawn(economy(MINE), tmp_path)


def test_a_run_too_long_to_replay_still_gets_its_report(tmp_path):
    game = economy(MINE, build=[{"id": "MINE", "at": 1, "count": 11}])
    assert "state_timeline" in drawn(game, tmp_path)
    assert "state_timeline" not in drawn(game.with_scenario(ticks=1_000_000), tmp_path)
