import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import balance
from balance import DataError
from balance.captions import Captions
from balance.cli.commands import app
from balance.display import prose

HOSTILE = "<script>alert(1)</script> $x^ & _酒馆 é"


class Read(HTMLParser):
    """A report as a browser would take it apart."""

    def __init__(self, file):
        super().__init__()
        self.tags, self.plots, self.links, self.words = set(), [], [], []
        self.scripts = []
        self.feed(file.read_text(encoding="utf-8"))
        self.text = " ".join(self.words).replace("\u00a0", " ")
        self.opening = self.text.partition("Balance report")[2][:900]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.scripts += [dict(attrs)["type"]] if tag == "script" else []
        self.plots += [value for name, value in attrs if name == "data-plot"]
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.words.append(data.strip())


@pytest.fixture
def read(tmp_path):
    return lambda subject, **options: Read(
        balance.report(subject, tmp_path / "report.html", **{"runs": 60, **options})
    )


def facility(name, **fields):
    return {"facilityId": name, "dailyOutput": [{"type": "Food", "amount": 1}], **fields}


@pytest.fixture(scope="module")
def colony():
    return balance.load(balance.example("colony"))


def test_a_colony_leads_with_its_verdict_and_the_root_cause(read, colony):
    page = read(colony, seed=7)
    assert "2 of 5 targets missed" in page.opening
    assert all(name in page.opening for name in ("Taverne", "Brasserie", "Pompe à eau"))
    assert {"penurie_rates", "pool_saturation", "pool_levels", "chain"} <= set(page.plots)
    assert "colony --runs 60 --seed 7" in page.text
    assert f"balance {balance.__version__}" in page.text


def test_a_report_works_offline_and_hides_the_authors_folders(read, colony):
    page = read(colony, quick=True)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert not page.tags & {"link", "iframe"}
    assert page.scripts.count("module") == 1
    assert colony.source not in page.text


def test_a_report_lists_the_edits_behind_it(read, colony):
    assert (
        '.replace({"B_POMPE.count": 4})'
        in read(colony.replace({"B_POMPE.count": 4}), quick=True).text
    )


def test_a_colony_without_staff_does_not_look_healthy(read):
    economy = balance.load_economy([facility("Lab", requiresOperator=True)], {"residents": 0})
    assert "unstaffed" in read(economy).opening


def test_an_upgrade_that_is_never_paid_leads(read):
    cost = [{"type": "Food", "amount": 10**6}]
    data = [facility("Farm", upgradeTarget="Ranch"), facility("Ranch", buildCost=cost)]
    page = read(balance.load_economy(data, {"build": [{"id": "Farm", "upgrade_at": [2]}]}))
    assert "Ranch" in page.opening
    assert {"readiness", "state_timeline"} <= set(page.plots)


def test_a_healthy_colony_says_so_with_its_assumptions(read):
    page = read(balance.load_economy([facility("Farm")]))
    assert "No problem found" in page.opening
    assert "Deterministic" in page.opening
    assert "a run lasts 365 ticks" in page.opening


def test_a_card_game_gets_every_answer(read):
    page = read(balance.load(balance.example("chemistry")), runs=40)
    assert "only partly known" in page.text
    assert "No card in the deck supplies LIGHT" in page.text
    assert {"reaction_reachability", "card_frequency", "win_lift", "defences"} <= set(page.plots)
    assert {"seats_by_players", "action_values", "robustness", "route"} <= set(page.plots)


def test_a_game_too_thin_to_play_says_why(read):
    game = balance.load_cards({"cards": [{"id": "a", "count": 1}], "matters": [], "reactions": []})
    page = read(game)
    assert game.unplayable[1:] in page.opening
    assert "card_frequency" in page.plots


def test_names_stay_text(read):
    needs = [{"type": HOSTILE, "amount": 1}]
    data = [facility(HOSTILE, displayName=HOSTILE, dailyConsumption=needs)]
    cards = {
        "name": HOSTILE,
        "cards": [{"id": HOSTILE, "count": 30}],
        "matters": [{"id": HOSTILE, "composition": [HOSTILE], "damage_type": "GENERAL"}],
        "reactions": [],
    }
    for model in (balance.load_economy(data, {"supplied": []}), balance.load_cards(cards)):
        page = read(model, quick=True)
        assert HOSTILE in page.text
        assert set(page.scripts[:-1]) <= {"application/json"}


def test_each_study_has_a_report(read, colony):
    pumps = "B_POMPE.count"
    metric = "penurie_rate.B_TAVERNE"
    studies = {
        "comparison": balance.compare(colony, colony.replace({pumps: 4}), runs=30),
        "sweep": balance.sweep(colony, {pumps: [3, 4]}, runs=30),
        "tornado": balance.sensitivity(colony, metric, parameters=[pumps], runs=30),
        "tuning": balance.tune(colony, {metric: {"max": 0.05}}, {pumps: (3, 5)}, runs=30),
    }
    for plot, study in studies.items():
        page = read(study)
        assert Captions(colony).told(study.verdict, study.metrics.names) in page.opening
        assert "B_" not in page.opening.partition(study.method[1:])[0]
        assert plot in page.plots
        assert pumps in page.text


def test_a_comparison_leads_with_the_targets_and_folds_the_rest(colony, tmp_path):
    edit = {"B_POMPE.add.eau": 20.0005, "B_TAVERNE.sup.biere": 10**6}
    file = balance.report(balance.compare(colony, colony.replace(edit), 30), tmp_path / "edit.html")
    page = file.read_text(encoding="utf-8").partition("<main")[2]
    marks = ["Targets", "Cost of one unit", "Changed data", ">20.0005<"]
    marks += ["need-above-capacity", "<figure"]
    places = [page.index(mark) for mark in [*marks, "<summary>Every metric that moved"]]
    assert places == sorted(places)
    assert 'class="verdict bad"' in page


def test_a_kill_that_the_game_had_before_is_no_new_problem(tmp_path):
    cards = [{"id": "A", "count": 20}, {"id": "B", "count": 10}]
    matters = [{"id": name, "damage_type": "GENERAL"} for name in "AB"]
    before = balance.load_cards({"cards": cards, "matters": matters, "reactions": []})
    after = before.replace({"A.damage_type": 0})
    assert all("one-turn-kill" in set(game.findings["code"]) for game in (before, after))
    file = balance.report(balance.compare(before, after, 10), tmp_path / "edit.html")
    assert "one-turn-kill" not in Read(file).text


def test_the_code_in_a_report_repeats_its_study(read, colony):
    metric, water = "penurie_rate.B_TAVERNE", "B_POMPE.add.eau"
    targets = {metric: {"max": 0.2}}
    for study in (
        balance.compare(colony, colony.replace({water: 21}), 20, 3, independent=True),
        balance.sweep(colony, {water: np.linspace(20, 21, 3)}, 20, 3, targets=targets),
        balance.sensitivity(colony, metric, 20, 3, parameters=water, step=0.3),
        balance.tune(colony, targets, {water: (20, 30.5)}, 3, runs=20),
    ):
        (code,) = (words for words in read(study).words if "balance.load(" in words)
        *loads, call, _ = code.splitlines()
        names = {}
        exec("\n".join(loads), names)
        assert eval(call, names).table.equals(study.table)


def test_a_report_never_replaces_data(tmp_path):
    (file := tmp_path / "game.json").write_text(json.dumps([facility("Farm")]))
    with pytest.raises(DataError, match="is not a report"):
        balance.report(balance.load(file), file)
    assert json.loads(file.read_text()) == [facility("Farm")]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("factorio/buildings.json", "198 buildings"),
        ("paper-chemis/resources", "supplies Ignite"),
        ("reaction-networks/nucleogenesis.json", "1,760 reactions"),
        ("unity/drenayo", "镰刀"),
        ("unity/sunnyvalley", "4 buildings"),
    ],
)
def test_other_peoples_games(read, outside, source, said):
    assert said in read(balance.load(outside / source)).text


def test_a_full_stop_in_a_name_does_not_end_the_headline(tmp_path):
    game = balance.load(Path(__file__).parents[1] / "cases" / "faults" / "full-stop")
    problem = game.simulate(progress=False).problems.iloc[0]
    page = balance.report(game, tmp_path / "report.html").read_text("utf-8")
    assert problem["problem"].startswith("St. Mary Hospital")
    assert f"<strong>{prose(problem['problem'])}</strong>" in page
    assert f'<div class="fix"><p>{prose(problem["fix"])}</p>' in page


def test_the_throughput_comes_early_with_its_interval(read):
    row = {"building": "mine", "operation": "add", "key": "gem", "amount": 6, "cycle_time": 3}
    text = read(balance.load_economy([row | {"probability": 0.5}]), quick=True).text
    assert re.search(r"gem +(1\.0|0\.9)\d* ± 0\.0", text.partition("Shortage rates: time")[0])


def test_a_change_of_count_has_names_and_exact_odds(read):
    game = balance.load(balance.example("chemistry"))
    after = game.replace({"card-cl.count": 0}).with_rules(actions={"seat1": {"defend": False}})
    text = read(balance.compare(game, after, 20)).text.partition("To repeat this")[2]
    told = text.partition("To repeat this")[0]
    assert "Cl: copies" in told
    assert "defend no" in told
    assert "{'" not in told
    assert re.search(r"Cl +0 % +44\.9 %", told)


def test_the_code_of_a_changed_game_runs_from_any_folder(read, tmp_path, monkeypatch):
    (folder := tmp_path / "my game").mkdir()
    (folder / "game.json").write_text(json.dumps([facility("Farm")]))
    (here := tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(here)
    game = balance.load(folder).with_scenario(ticks=7).replace({"Farm.add.Food": 3})
    (code,) = (words for words in read(game).words if "balance.load(" in words)
    exec(code, names := {})
    assert names["model"] == game
    assert str(tmp_path) not in code
    assert (here / "report.html").exists()


def test_a_wanted_rate_is_reported_on_a_factory_sized_for_it(tmp_path):
    (source := tmp_path / "recipes.csv").write_text(
        "building,operation,key,amount\nmine,add,ore,1\nforge,sup,ore,2\nforge,add,iron,1\n"
    )
    command = ["report", str(source), "-o", str(tmp_path / "iron.html"), "--quick", "--want"]
    assert CliRunner().invoke(app, [*command, "iron=3"]).exit_code == 0
    assert {"6 × mine", "3 × forge"} <= set(Read(tmp_path / "iron.html").words)
    assert "cannot be 'iron'" in str(CliRunner().invoke(app, [*command, "iron"]).exception)


def test_a_recipe_book_leads_with_its_data_and_says_how_to_size(read, outside):
    page = read(balance.load(outside / "factorio" / "buildings.json"))
    assert "A recipe book" in page.opening
    assert "iron-ore" in page.opening
    assert page.plots == ["chain", "flow"]
    assert "sized_for" in page.text
