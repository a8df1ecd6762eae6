import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import balance
from tests.widgets.games import shop


def effect(operation, amount):
    return {"cible": "bière", "type_objet": "x", "operation": operation, "valeur": amount}


@pytest.fixture
def game(tmp_path, monkeypatch):
    """A brewery that serves one of two inns."""
    monkeypatch.chdir(tmp_path)
    folder = Path("酒馆 game")
    folder.mkdir()
    data = [
        {"id": "BREW", "effets": [effect("keep", 100), effect("add", 10)]},
        {"id": "INN", "effets": [effect("sup", 10)]},
    ]
    (folder / "buildings.json").write_text(json.dumps(data), encoding="utf-8")
    (folder / "scenario.toml").write_text(
        'build = [{id = "BREW"}, {id = "INN", count = 2}]  # thirsty\n'
        '[targets]\n"penurie_rate.INN" = {max = 0.05}\n'
    )
    return folder


def test_report_writes_one_file(run, game):
    status, printed = run("report", game)
    assert status == 0
    assert "The target is missed" in printed
    assert [file.name for file in Path("reports").iterdir()] == ["酒馆-game.html"]


def test_demo_reports_on_each_bundled_game(run, tmp_path):
    assert run("demo", "-o", tmp_path, "--runs", 10)[0] == 0
    pages = {file.stem: file.read_text(encoding="utf-8") for file in tmp_path.iterdir()}
    assert sorted(pages) == ["chemistry", "colony", "harbour", "outpost"]
    assert "No good plan buys Bathhouse" in pages["harbour"]


def test_plan_prints_a_timeline_and_fails_if_no_plan_reaches_the_goal(run, game):
    harbour = balance.example("harbour")
    status, printed = run("plan", harbour, "market", "--budget", 300)
    assert status == 0 and "Market hall" in printed and "Goal: market" in printed
    status, printed = run("plan", harbour, "market", "--budget", 300, "--without", "quarry")
    assert status == 1 and "No plan without Quarry" in printed
    status, printed = run("plan", game)
    assert status == 2 and "has no goal" in printed


def test_check_fails_on_a_missed_target(run, game):
    status, printed = run("check", game)
    assert status == 1
    assert "missed: penurie_rate.INN is 50 %; wanted at most 5 %" in printed
    document = json.loads(run("check", game, "--json")[1])
    assert document["ok"] is False
    assert document["targets"][0]["mean"] == 0.5


def test_check_passes_a_sound_game_and_fails_on_an_error(run, game):
    (game / "scenario.toml").unlink()
    assert run("check", game)[0] == 0
    (game / "feast.json").write_text(json.dumps({"id": "FEAST", "effets": [effect("sup", 500)]}))
    status, printed = run("check", game)
    assert status == 1
    assert "error [need-above-capacity]" in printed


def test_targets_of_a_game_that_cannot_be_played_are_missed(run, tmp_path):
    thin = {"cards": [{"id": "a", "count": 1}], "matters": [], "reactions": []}
    (tmp_path / "thin.json").write_text(json.dumps(thin))
    (tmp_path / "rules.toml").write_text("[targets]\nrounds = {max = 9}")
    status, printed = run("check", tmp_path / "thin.json", "--json")
    assert status == 1
    assert json.loads(printed)["targets"][0]["mean"] is None


def test_tune_writes_beside_the_original_and_compare_sees_the_change(run, game):
    before = {file: file.read_bytes() for file in game.iterdir()}
    status, printed = run("tune", game, "--vary", "BREW.count=1:4")
    assert (status, "BREW.count 1 → 2" in printed) == (0, True)
    assert {file: file.read_bytes() for file in game.iterdir()} == before
    tuned = Path(f"{game}-tuned")
    assert "# thirsty" in (tuned / "scenario.toml").read_text(encoding="utf-8")
    assert run("check", tuned)[0] == 0
    assert "1 of 1 target now met" in run("compare", game, tuned, "-o", "edit.html")[1]
    assert "BREW.count" in Path("edit.html").read_text(encoding="utf-8")
    assert run("tune", game)[0] == 2, "the tuned folder exists by now"


def test_tune_fails_and_writes_nothing_when_no_change_is_enough(run, game):
    assert run("tune", game, "--vary", "BREW.add.bière=1:12", "-o", "out")[0] == 1
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["colony", "outpost", "chemistry"])
def test_init_writes_settings_that_load(run, name, tmp_path):
    file = tmp_path / "settings.toml"
    assert run("init", balance.example(name), "-o", file)[0] == 0
    assert balance.load(balance.example(name), file).unplayable is None


def test_init_writes_beside_the_data_and_never_over(run, game):
    status, printed = run("init", game)
    assert (status, "already exists" in printed) == (2, True)
    (game / "scenario.toml").unlink()
    assert run("init", game)[0] == 0
    assert "BREW" in (game / "scenario.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["report", "check", "tune", "init"])
def test_bad_input_is_one_message_and_status_2(run, game, command):
    (game / "buildings.json").write_text('[{"id": "BREW", "effets": [')
    status, printed = run(command, game)
    assert status == 2
    assert printed.startswith("balance: ")
    assert "buildings.json: line 1, column 28: the JSON is cut short" in printed


@pytest.mark.parametrize("command", ["report", "check", "tune", "compare"])
def test_a_mistyped_target_names_its_file_before_anything_is_played(run, game, command):
    Path("mine.toml").write_text('[chance]\nbreakdown = 0.1\n[targets]\n"penurie.INN" = {max = 1}')
    sources = [game, game] if command == "compare" else [game]
    status, printed = run(command, *sources, "--scenario", "mine.toml", "--runs", 10**9)
    assert status == 2
    assert "mine.toml: targets: there is no metric 'penurie.INN'. Did you mean" in printed


@pytest.mark.parametrize(
    ("command", "option", "output", "cause"),
    [
        ("report", "-o", ".", "is a folder"),
        ("report", "-o", "new/", "ending in .html"),
        ("report", "-o", "mine.toml/report.html", "is no folder"),
        ("tune", "-o", "mine.toml/tuned", "is no folder"),
        ("tune", "--report", ".", "is a folder"),
    ],
)
def test_a_bad_output_is_refused_before_anything_is_played(
    run, game, command, option, output, cause
):
    Path("mine.toml").write_text('[chance]\nbreakdown = 0.1\n[targets]\n"uptime.INN" = {min = 1}')
    status, printed = run(command, game, "--scenario", "mine.toml", "--runs", 10**8, option, output)
    assert (status, cause in printed) == (2, True)


@pytest.mark.parametrize("source", ["", "absent", "~absent.json", "x" * 5000])
def test_a_source_that_is_not_there_is_one_line(run, game, source):
    status, printed = run("check", source)
    assert (status, printed.count("\n")) == (2, 1)


def test_check_refuses_amounts_that_would_overflow_even_without_targets(run, game):
    data = [{"id": "BREW", "effets": [effect("add", 10**9)]}]
    (game / "buildings.json").write_text(json.dumps(data))
    (game / "scenario.toml").write_text('ticks = 100000\nbuild = [{id = "BREW", count = 1000}]')
    status, printed = run("check", game)
    assert (status, printed.startswith("balance: ")) == (2, True)


def test_a_console_without_unicode_still_gets_its_answer(game):
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "balance", "check", str(game)]
    done = subprocess.run(command, capture_output=True, text=True, env=ascii_only)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "bi\\xe8re" in done.stdout


def test_an_ascii_locale_still_gets_a_report_of_a_chinese_folder(game):
    ascii_only = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "balance", "report", str(game), "--quick"]
    subprocess.run(command, capture_output=True, env=ascii_only, check=True)
    (file,) = Path("reports").iterdir()
    assert "<h1>酒馆 game" in file.read_text(encoding="utf-8")


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "balance", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "balance.cli" in imported
    assert not imported & {"numba", "matplotlib", "pandas"}


def test_check_names_files_from_the_folder_that_it_runs_in(run, game):
    assert f"({game / 'buildings.json'})" in run("check", game.resolve())[1]


def test_version(run):
    assert run("--version") == (0, f"balance {balance.__version__}\n")


def test_each_seat_can_have_its_bot(run):
    source = balance.example("chemistry")
    printed = run("check", source, "--bots", "greedy, random", "--runs", 50)[1]
    result = balance.load(source).simulate(50, bots=["greedy", "random"], progress=False)
    assert result.describe("win_rate.seat1") in printed


def test_plan_names_its_findings(run, tmp_path):
    folder = shop().export(tmp_path / "shop")
    status, printed = run("plan", folder, "--findings")
    assert status == 0 and "No good plan buys Statue" in printed
