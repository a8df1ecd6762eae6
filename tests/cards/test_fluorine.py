"""A card that is too strong at any count is tuned through its matters."""

from pathlib import Path

import balance
from tests.cards.analysis.games import chemistry

EXPANSION = Path(__file__).parents[1] / "cases" / "faults" / "fluorine" / "expansion.json"
LIFT = "win_lift.card-f"


def test_tune_weakens_its_matters_and_breaks_nothing(tmp_path):
    game = chemistry().extend(EXPANSION)
    before = game.simulate(4000, seed=1)
    assert before.summary.at[LIFT, "low"] > 0.05
    tuning = balance.tune(game, {LIFT: {"max": 0.05}})
    own = {id for id, matter in game.card_set.matters.items() if "card-f" in matter.needs}
    assert tuning.met
    assert tuning.changes
    assert {name.rpartition(".")[0] for name in tuning.changes} <= own
    tuned = balance.load(tuning.model.export(tmp_path / "tuned"))
    after = tuned.simulate(8000, seed=1)
    assert after.summary.at[LIFT, "mean"] < 0.05
    assert after.targets["met"][before.targets.index[before.targets["met"]]].all()
    assert set(tuned.findings["code"]) <= set(game.findings["code"])
