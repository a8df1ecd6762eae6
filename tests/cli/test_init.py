"""From a game's own files to its numbers, through `balance init`."""

import shutil
from pathlib import Path

import pytest
import yaml

import balance

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def game(tmp_path):
    source = CASES / "shapes" / "tables-by-resource"
    return shutil.copytree(source, tmp_path / "game", ignore=lambda *_: ["mapping.toml"])


def test_the_mapping_comes_first_and_then_the_scenario(run, game):
    status, printed = run("check", game)
    assert (status, "`balance init`" in printed) == (2, True)
    status, printed = run("init", game)
    assert (status, "seconds: the cycle time" in printed) == (0, True)
    assert "takes 2 log and 1 water; makes 4 plank; in a cycle of 5" in printed
    mapping = (game / "mapping.toml").read_text()
    assert run("init", game)[0] == 0
    assert "sawmill" in (game / "scenario.toml").read_text()
    assert run("init", game, "--draft")[0] == 0
    assert (
        (game / "mapping.draft.toml").read_text() == (game / "mapping.toml").read_text() == mapping
    )
    status, printed = run("init", game, "--draft")
    assert (status, "already exists" in printed) == (2, True)


def test_an_unsure_draft_is_not_used_until_it_is_saved(run, game):
    data = game / "game.json"
    data.write_text(data.read_text().replace("inputs", "ein").replace("outputs", "aus"))
    status, printed = run("init", game)
    assert (status, "This draft is unsure" in printed) == (0, True)
    assert run("check", game)[0] == 2
    (game / "mapping.draft.toml").rename(game / "mapping.toml")
    assert list(balance.load(game).catalogue.buildings) == ["forester", "sawmill"]


def test_a_faulty_mapping_is_reported_and_not_drafted_again(run, game):
    (game / "mapping.toml").write_text('[[buildings]]\neach = "$.nothing[*]"')
    assert run("init", game)[0] == 2
    assert not (game / "mapping.draft.toml").exists()


def test_tune_writes_beside_assets(run, tmp_path):
    project = shutil.copytree(CASES / "faults" / "unity-tune", tmp_path / "project")
    before = sorted((project / "Assets").rglob("*"))
    assert run("tune", project / "Assets" / "Data", "--runs", 2)[0] == 0
    assert sorted((project / "Assets").rglob("*")) == before
    assert balance.load(project / "Data-tuned").catalogue.keys == ("Food",)


def initialised(run, source, tmp_path):
    copy = shutil.copy if source.is_file() else shutil.copytree
    game = Path(copy(source, tmp_path / source.name))
    assert run("init", game)[0] == 0
    return game


def test_factorio(run, outside, tmp_path):
    game = initialised(run, outside / "factorio" / "vanilla-1.1.110.json", tmp_path)
    economy = balance.load_economy(game, {"time_per_tick": 60})
    counts = economy.ratios({"electronic-circuit": 240})["count"]
    assert (counts["copper-cable"], counts["electronic-circuit"]) == pytest.approx((3, 2))
    oil = ["advanced-oil-processing", "heavy-oil-cracking", "light-oil-cracking"]
    counts = economy.ratios({"petroleum-gas": 23_400}, using=oil)["count"]
    assert list(counts[oil]) == pytest.approx([20, 5, 17])
    kinds = ("automation", "logistic", "military", "chemical", "production", "utility")
    packs = [f"{kind}-science-pack" for kind in kinds]
    counts = economy.ratios(dict.fromkeys(packs, 60))["count"]
    assert list(counts[packs]) == pytest.approx([5, 6, 5, 12, 7, 7])
    uranium = economy.catalogue.buildings["uranium-processing"].effects
    assert [each.probability for each in uranium if each.key == "uranium-235"] == pytest.approx(
        [0.007]
    )


def test_satisfactory(run, outside, tmp_path):
    game = initialised(run, outside / "satisfactory", tmp_path)
    economy = balance.load_economy(game, {"time_per_tick": 60})
    recipes = economy.catalogue.buildings
    usual = [name for name in recipes if not name.startswith("alt-")]
    plan = economy.ratios({"iron-plate": 20}, using=usual, supplied=["iron-ore"])
    assert len(recipes) == 272
    assert dict(plan["count"]) == pytest.approx({"iron-ingot": 1, "iron-plate": 1})
    assert plan.attrs["inputs"] == pytest.approx({"iron-ore": 30})
    plan = economy.ratios(
        {"plastic": 90}, supplied=["crude-oil", "water"], minimize={"crude-oil": 1}
    )
    assert plan.attrs["inputs"]["crude-oil"] == pytest.approx(30)


def test_unknown_horizons(run, outside, tmp_path):
    game = initialised(run, outside / "unknown-horizons", tmp_path)
    draft = game / "mapping.draft.toml"
    assert (
        "UNSURE: Left out, though it may change the game: cost" in draft.read_text()
    )  # its running cost
    draft.rename(game / "mapping.toml")
    economy = balance.load_economy(game)
    buildings = economy.catalogue.buildings
    lumberjack = buildings["BUILDINGS.LUMBERJACK"]
    assert (len(buildings), lumberjack.cycle_times) == (63, {"BOARDS": 15})
    assert (lumberjack.amounts("sup"), lumberjack.amounts("add")) == (
        {"RES.TREES": 2},
        {"RES.BOARDS": 1},
    )
    assert set(buildings["BUILDINGS.FARM"].cycle_times.values()) == {1}
    for path in game.rglob("*.yaml"):
        record = yaml.safe_load(path.read_text())
        parts = (
            part
            for each in record.get("components") or ()
            if isinstance(each, dict)
            for part in each.values()
        )
        lines = [
            line for part in parts for line in (part or {}).get("productionlines", {}).values()
        ]
        flows = [
            pair
            for line in lines
            for side in ("consumes", "produces")
            for pair in line.get(side) or ()
        ]
        effects = (each for each in buildings[record["id"]].effects if each.operation != "cost")
        signed = [
            [each.key, each.amount * (1 if each.operation == "add" else -1)] for each in effects
        ]
        assert sorted(signed) == sorted(pair for pair in flows if pair[1])
    changed = economy.replace({"BUILDINGS.LUMBERJACK.BOARDS.sup.RES.TREES": 3})
    file = Path("buildings", "lumberjackcamp.yaml")
    wanted = (game / file).read_text().replace("[RES.TREES, -2]", "[RES.TREES, -3]")
    assert (changed.export(tmp_path / "out") / file).read_text() == wanted
