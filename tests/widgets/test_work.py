"""No work is lost: changes are kept, undone, fixed, saved and pasted."""

import html
import json
import re
import shutil
from dataclasses import replace
from threading import Event
from types import SimpleNamespace

import pytest

import balance
from balance import DataError
from balance.widgets import edits, jobs, saving
from tests.widgets.browser import PATIENCE
from tests.widgets.games import NASTY, bundled, click, labels, village


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The village as files, under the current folder."""
    monkeypatch.chdir(tmp_path)
    return village().export(tmp_path / "village")


def notice(panel):
    return html.unescape(re.sub("<[^>]+>", "", panel.wait().notice.body.value))


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_new_panel_starts_untouched_and_offers_the_changes_back(explore, folder):
    files, changes = contents(folder), {"WELL.count": 3, "BAR.sup.water": 9.5}
    explore(balance.load(folder)).set(changes)
    panel = explore(balance.load(folder.name), [])
    assert not panel.changes and contents(folder) == files
    assert labels(panel.sidebar.offers)[0].startswith("Restore 2 changes")
    panel.sidebar.offers.children[0].click()
    assert panel.changes == changes and panel.sidebar.sliders.keys() == changes.keys()
    assert not panel.sidebar.offers.items
    panel.undo()
    assert not panel.changes
    assert not explore(village()).sidebar.offers.items


def test_new_work_does_not_cover_work_that_was_not_restored(explore):
    for count in (3, 4, 4):
        explore(village(), []).set("WELL.count", count)
    panel = explore(village(), [])
    assert len(panel.sidebar.offers.items) == 2
    panel.restore(2)
    assert panel.changes == {"WELL.count": 3}
    with pytest.raises(DataError, match="only 2 sets"):
        panel.restore(3)


def test_what_the_game_no_longer_takes_is_named_and_the_rest_restored(explore, folder, tmp_path):
    explore(balance.load(folder), []).set({"WELL.count": 3, "BAR.count": 2})
    (kept,) = (tmp_path / "state").rglob("*.json")
    kept.with_name("damaged.json").write_text("[1")
    for file in contents(folder):
        file.write_bytes(file.read_bytes().replace(b"BAR", b"PUB"))
    panel = explore(balance.load(folder), [])
    panel.restore()
    assert panel.changes == {"WELL.count": 3}
    assert "1 change could not be restored" in notice(panel) and "BAR.count" in notice(panel)


def test_no_secret_of_a_url_is_kept(explore, tmp_path):
    def opened(url):
        game = bundled("chemistry")
        game = replace(game, card_set=replace(game.card_set, source=url))
        return explore(game, [], view="bench")

    opened("https://me:hunter2@cards.invalid/?key=hunter2").set("rules.health", 6)
    (kept,) = (tmp_path / "state").rglob("*.json")
    assert json.loads(kept.read_text()) == {"rules.health": 6} and "hunter2" not in str(kept)
    assert opened("https://me:other@cards.invalid/?key=other").sidebar.offers.items


def test_changes_that_cannot_be_kept_are_still_made(explore, tmp_path):
    (tmp_path / "state").write_text("a file where the folder should be")
    panel = explore(village(), [])
    panel.set("WELL.count", 3)
    assert panel.changes and "will not outlast" in notice(panel)


def test_undo_and_redo_take_a_drag_as_one_step(explore, monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(edits, "monotonic", lambda: clock.now)
    panel = explore(village(), "WELL.count")
    handle = panel.sidebar.sliders["WELL.count"].handle
    for clock.now, handle.value in [(1, 3), (1.2, 4), (9, 5)]:
        pass
    panel.reset()
    seen = []
    for step in [panel.undo] * 4 + [panel.sidebar.redo.click]:
        step()
        seen.append(handle.value)
    assert seen == [5, 4, 2, 2, 4]
    panel.set("BAR.count", 2)
    panel.redo()
    assert panel.changes == {"WELL.count": 4, "BAR.count": 2} and panel.sidebar.redo.disabled


def test_a_value_that_the_files_cannot_hold_is_never_taken(explore):
    panel = explore(bundled("outpost"), ["garden.sup.Water", "garden.cycle_time"], runs=1)
    whole, absent = panel.sidebar.sliders.values()
    whole.field.value = "1.5"
    assert "as an int" in notice(panel) and whole.field.value == "1"
    assert absent.handle.disabled and not whole.handle.disabled
    with pytest.raises(DataError, match="cannot be written"):
        panel.set("garden.cycle_time", 2)
    assert not panel.changes


def test_a_fix_is_tried_and_saved_beside_untouched_files(explore, folder, tmp_path):
    files, panel = contents(folder), explore(balance.load(folder), view="problems").wait()
    fix = re.search(r'data-action="try" data-value="([^"]+)"', panel.stage.page.value)[1]
    panel.browser._handle_custom_msg({"action": "try", "value": json.loads(html.unescape(fix))}, [])
    assert panel.result.targets["met"].all()
    panel.jobs.save.click()
    assert re.search(r"-count = 2\+count = \d", notice(panel))
    (saved,) = (tmp_path / "saved").iterdir()
    assert balance.load(saved).parameters.equals(panel.model.parameters)
    assert panel.save() != saved and contents(folder) == files
    with pytest.raises(DataError, match="already exists"):
        panel.save(saved)


def test_a_notebook_inside_the_game_saves_outside_it(explore, tmp_path, monkeypatch):
    project = shutil.copytree(balance.example("outpost"), tmp_path / "project")
    monkeypatch.chdir(project / "Assets")
    panel = explore(balance.load(project), [], runs=1)
    panel.set("garden.sup.Water", 2)
    saved = panel.save()
    assert saved.parent == tmp_path / "saved"
    (file,) = saving.differences(panel.original, saved)
    assert [line[0] for line in file.lines if line[0] in "+-"] == ["-", "+"]


def test_the_diff_of_a_game_from_memory_keeps_its_names_as_text(explore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel = explore(village(NASTY), [])
    panel.set("BAR.sup.water", 9)
    panel.jobs.save.click()
    assert NASTY in notice(panel) and "<img" not in panel.notice.body.value
    assert panel.notice.body.value.count("bal-added") == 1


def test_the_code_runs_as_pasted(explore, folder, monkeypatch):
    notebook = {"mine": village()}
    monkeypatch.setattr(saving, "get_ipython", lambda: SimpleNamespace(user_ns=notebook))
    edited = balance.load(folder).replace({"BAR.count": 2})
    for game, variables in ((edited, {}), (notebook["mine"], dict(notebook))):
        panel = explore(game, [])
        panel.set("WELL.count", 3)
        panel.jobs.code.click()
        exec(notice(panel).strip().removeprefix("The changes as code"), variables)
        assert variables["changed"] == panel.model


def test_meet_the_targets_makes_its_changes_as_one_step(explore):
    panel = explore(village())
    panel.jobs.meet.click()
    assert "Every target is met" in notice(panel)
    assert panel.changes and panel.result.targets["met"].all()
    panel.undo()
    assert not panel.changes


def test_the_search_shows_its_progress_and_can_be_stopped(explore, monkeypatch):
    began = Event()

    def held(model, *, progress, stop, **options):
        began.set()
        assert stop.wait(PATIENCE)
        return balance.tune(model, progress=progress, stop=stop, **options)

    monkeypatch.setattr(jobs, "tune", held)
    panel = explore(village())
    panel.jobs.meet.click()
    assert began.wait(PATIENCE)
    assert "played" in panel.notice.body.value and "Stop" in panel.jobs.meet.description
    panel.jobs.meet.click()
    assert "stopped" in notice(panel) and not panel.changes
    assert panel.jobs.meet.description == "Meet the targets"


def test_an_answer_for_sliders_that_have_moved_is_only_offered(explore, monkeypatch):
    def overtaken(model, **options):
        panel.set("start.water", 1)
        return balance.tune(model, **options)

    monkeypatch.setattr(jobs, "tune", overtaken)
    panel = explore(village())
    panel.jobs.meet.click()
    assert "Try it" in notice(panel) and panel.changes == {"start.water": 1}


def test_the_readiness_tab_comes_with_the_first_order(explore):
    panel = explore(village(), [])
    panel.set("BAR.at", 5)
    click(panel.stage.tab_bar, "Readiness")
    assert panel.stage.view.name == "readiness"
