import stat
import sys

import nbformat
import pytest

import balance
from balance import DataError
from balance.cli import lab
from balance.examples import bundled


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


def source_of(path):
    cells = nbformat.read(path, 4).cells
    (cell,) = (cell for cell in cells if "source" in cell.metadata.get("tags", ()))
    names = {"balance": balance}
    exec(cell.source, names)
    return str(names["SOURCE"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}


def test_the_notebooks_are_copied_and_an_edited_one_is_kept(here):
    first = lab.copy_notebooks(None)
    assert first == here / "notebooks" / "01-start.ipynb"
    assert contents(first.parent) == contents(bundled("notebooks"))
    first.write_text("my work")
    assert lab.copy_notebooks(None) == first
    assert first.read_text() == "my work"


def test_copies_of_read_only_notebooks_are_writable(tmp_path, monkeypatch):
    installed = tmp_path / "installed"
    installed.mkdir()
    (installed / lab.FIRST).write_text("{}")
    (installed / lab.FIRST).chmod(stat.S_IREAD)
    monkeypatch.setattr(lab, "bundled", lambda _: installed)
    assert lab.copy_notebooks(None).stat().st_mode & stat.S_IWRITE


def test_the_first_notebook_opens_on_the_source(here):
    game = here / "l'été 游戏"
    balance.load(balance.example("colony")).export(game)
    first = lab.copy_notebooks(game.name)
    assert first.name == "01-start.ipynb"
    assert game.samefile(source_of(first))
    assert contents(first.parent).keys() == contents(bundled("notebooks")).keys()


def test_another_game_gets_a_notebook_of_its_own_and_finds_it_again(here):
    lab.copy_notebooks(None)
    (here / "notebooks" / "01-start-2.ipynb").write_text("[no notebook")
    before = contents(here / "notebooks")
    url = "http://127.0.0.1/game\\1"
    opened = lab.copy_notebooks(url)
    assert opened.name == "01-start-3.ipynb" and source_of(opened) == url
    assert lab.copy_notebooks(url) == opened
    assert contents(here / "notebooks") == before | {opened.name: opened.read_bytes()}


def test_an_unusable_source_is_refused_before_anything_is_written(here):
    with pytest.raises(DataError, match="no such file"):
        lab.open_lab("absent", [])
    assert not list(here.iterdir())


@pytest.mark.parametrize("inside", [".", "notebooks"])
def test_a_checkout_opens_its_own_notebooks(here, monkeypatch, inside):
    own = lab.copy_notebooks(None)
    before = set(here.rglob("*"))
    monkeypatch.setattr(lab, "bundled", lambda _: own.parent)
    monkeypatch.chdir(here / inside)
    assert lab.copy_notebooks(None) == own
    assert set(here.rglob("*")) == before


def test_options_pass_through_and_authentication_is_left_alone(here):
    command = lab.lab_command(here / lab.FIRST, ["--port", "9999"])
    assert command[:4] == [sys.executable, "-m", "jupyterlab", str(here / lab.FIRST)]
    assert command[4:] == ["--LabApp.default_url=/lab/tree/01-start.ipynb", "--port", "9999"]


@pytest.mark.parametrize(
    ("typed", "source", "options"),
    [
        ("--port=9999 game.json", "game.json", "--port=9999"),
        ("--port 9999 game.json", "game.json", "--port 9999"),
        ("--no-browser game.json --ip ::1", "game.json", "--no-browser --ip ::1"),
        ("game.json --port 9999", "game.json", "--port 9999"),
        ("--allow-root --ServerApp.root_dir here", None, "--allow-root --ServerApp.root_dir here"),
        ("", None, ""),
    ],
)
def test_the_source_may_stand_anywhere(run, monkeypatch, typed, source, options):
    opened = []
    monkeypatch.setattr(lab, "open_lab", lambda *given: opened.append(given) or 0)
    assert run("lab", *typed.split())[0] == 0
    assert opened == [(source, options.split(), None)]


def test_the_exit_status_is_that_of_jupyterlab(monkeypatch):
    monkeypatch.setattr(lab, "lab_command", lambda *_: [sys.executable, "-c", "exit(7)"])
    assert lab.open_lab(None, []) == 7
