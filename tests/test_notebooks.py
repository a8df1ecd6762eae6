"""Runs each notebook as a user would, then asks its kernel whether the fix really works."""

import json
import os
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

import balance

ROOT = Path(__file__).resolve().parents[1]
START = "01-start"
SOURCE_LINE = 'SOURCE = balance.example("colony")'

# A panel shows its errors and raises none, until it is asked for its result.
PANEL_PLAYS = "assert panel.result.runs > 0"

PROOFS = {
    START: """
assert not game.simulate().targets["met"].all()
assert tuning.met and tuning.model.simulate(seed=7).targets["met"].all()
assert "colony" in Path("reports/first-look.html").read_text(encoding="utf-8")
""",
    "02-taverns": """
taverns = "penurie_rate.B_TAVERNE"
assert guess.simulate().summary.at[taverns, "mean"] > result.summary.at[taverns, "mean"] - 0.01
assert list(result.why("B_TAVERNE")["key"]) == ["biere", "eau"]
assert watered.simulate().targets.query("not met").index.tolist() == ["penurie_rate.B_LAMINOIR"]
assert not comparison.targets.at[taverns, "before_met"]
assert comparison.targets["after_met"].all()
""",
    "03-outpost": """
assert not sooner.simulate().targets.at["built_rate.lab_3", "met"]
assert outpost.upgrades().at["ice_drill_1", "payback"] == float("inf")
assert fixed.upgrades().at["ice_drill_1", "payback"] < 365
assert (~comparison.targets["before_met"]).sum() == 3
assert comparison.targets["after_met"].all()
""",
    "04-reactions": """
assert not game.blocked().empty and fixed.blocked().empty
freed = comparison.table.loc["fire_rate.reaction-agcl-light"]
assert freed["before"] == 0 and freed["low"] > 0
""",
    "05-deck": """
assert result.cards["play_rate"].idxmin() == "card-p"
assert result.cards["win_lift"].idxmax() == "card-extract"
held = [each.undefended().at["matter-co", "defence_probability"] for each in (game, fixed)]
assert held[0] < 0.3 and held[1] > 1.5 * held[0]
damage, defended, rounds = (comparison.table.loc[metric] for metric in watched)
assert damage["high"] < 0 < rounds["low"]
assert defended["after"] > 2 * defended["before"]
""",
    "06-tuning": """
assert not game.simulate().targets["met"].all()
assert tuning.met and proof.targets["met"].all()
assert reloaded.parameters.equals(tuning.model.parameters)
assert {path.name for path in folder.iterdir()} == {"report.html", "comparison.xlsx", "game"}
""",
    "07-expansion": """
assert not result.targets.loc[[lift, "rounds"], "met"].any()
assert larger.replace({"card-hg.count": 2}).simulate(4000).summary.at[lift, "low"] > 0
assert after.targets["met"].all()
assert "reaction-hg-s" not in fixed.without("HgS").reactions.index
""",
    "08-harbour": """
planted = {"crowds-out": "tavern", "wall": "lighthouse", "never-worth-buying": "bathhouse"}
assert dict(zip(findings["code"], findings["subject"])) == planted
trades = [name for name in best.plan if name in ("cottage", "fish_stall", "bathhouse")]
assert "bathhouse" in trades and best.plan.count("tavern") < len(trades)
assert best.steps["waited"].max() < best.tick / 4
""",
}


def read(name):
    text = (ROOT / "notebooks" / f"{name}.ipynb").read_text(encoding="utf-8")
    return nbformat.reads(text, as_version=4)


def cell(notebook, id):
    return next(cell for cell in notebook.cells if cell.id == id)


def printed(notebook, id):
    return "".join(output.get("text", "") for output in cell(notebook, id).outputs)


def start_on(source):
    notebook = read(START)
    cell(notebook, "source").source = f"SOURCE = {str(source)!r}"
    return notebook


@pytest.fixture(scope="module")
def kernel():
    """One for all, since importing and loading the engines costs as much as most notebooks."""
    # With no folder to look in, "python3" can only be this interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    run_sync(manager.start_kernel)(env=os.environ | {"PYTHONPATH": str(ROOT)})
    yield manager
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.fixture
def run(kernel, tmp_path):
    """Runs a notebook in `tmp_path` with no names defined, then each check as a cell of its own."""

    def run_notebook(notebook, *checks):
        afresh = f"import os; os.chdir({str(tmp_path)!r})\n%reset -f"
        appended = ["from pathlib import Path", *checks, "panel.close()"]
        notebook.cells.insert(0, nbformat.v4.new_code_cell(afresh))
        notebook.cells += map(nbformat.v4.new_code_cell, appended)
        limits = dict.fromkeys(("timeout", "startup_timeout", "iopub_timeout"), 600)
        client = NotebookClient(notebook, kernel, store_widget_state=False, **limits)
        try:
            client.execute()
        finally:
            client.kc.stop_channels()
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
        complaints = "".join(output.text for output in outputs if output.get("name") == "stderr")
        assert "Warning" not in complaints and "Traceback" not in complaints

    return run_notebook


def test_every_notebook_has_a_proof():
    # `balance lab SOURCE` leaves numbered copies of the first one in a checkout.
    names = {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert {name for name in names if not name.startswith(f"{START}-")} == set(PROOFS)


@pytest.mark.parametrize("name", PROOFS)
def test_holds_no_outputs_and_no_widget_state(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.id for cell in code if cell.outputs or cell.execution_count] == []


def test_first_notebook_has_the_line_that_lab_rewrites():
    tagged = [cell for cell in read(START).cells if "source" in cell.metadata.get("tags", ())]
    assert [cell.source for cell in tagged] == [SOURCE_LINE]


@pytest.mark.parametrize("name", [name for name in PROOFS if name != "06-tuning"])
def test_ends_with_a_fix_that_works(name, run):
    run(read(name), PANEL_PLAYS, PROOFS[name])


def test_tuning_works_and_sending_again_overwrites_nothing(run, tmp_path):
    notebook = read("06-tuning")
    edit = '(folder / "game" / "rules.toml").write_text("# mine", encoding="utf-8")'
    run(notebook, PANEL_PLAYS, PROOFS["06-tuning"], edit, cell(notebook, "send").source)
    rules = [path.read_text(encoding="utf-8") for path in tmp_path.glob("tuned-*/game/rules.toml")]
    assert len(rules) == 2
    assert rules.count("# mine") == 1


def test_first_notebook_fixes_a_card_game(run):
    proof = 'assert game.kind == "cards" and tuning.met and tuning.changes'
    run(start_on(balance.example("chemistry")), PANEL_PLAYS, proof)


def test_first_notebook_runs_without_targets(run, tmp_path):
    source = tmp_path / "buildings.csv"
    source.write_text("building,operation,key,amount\nPuits,add,eau,2\nCafé,sup,eau,3\n", "utf-8")
    notebook = start_on(source)
    run(notebook, PANEL_PLAYS)
    assert "Nothing to aim at" in printed(notebook, "tune")
    assert "Café" in (tmp_path / "reports" / "first-look.html").read_text(encoding="utf-8")


def test_first_notebook_says_why_a_game_is_too_thin_to_play(run, tmp_path):
    source = tmp_path / "cards.json"
    cards = [{"id": "C", "name": "C", "type": "atom", "count": 2}]
    source.write_text(json.dumps({"cards": cards, "matters": [], "reactions": []}), "utf-8")
    notebook = start_on(source)
    run(notebook)
    assert "The deck has 2 cards" in printed(notebook, "tune")
    assert (tmp_path / "reports" / "first-look.html").is_file()
