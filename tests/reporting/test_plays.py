"""A report plays on other threads while it draws."""

import sys
import threading

import pytest

import balance
from balance.economy.result import EconomyResult
from balance.reporting import economy

PATIENCE = 300  # seconds: only a failing test waits so long


def colony():
    return balance.load(balance.example("colony"))


def test_the_page_is_the_same_whether_or_not_play_ended_before_the_drawing(tmp_path):
    played = colony().simulate(40, progress=False)
    assert len(played.problems) and len(played.model.findings)
    pages = [
        balance.report(each, tmp_path / "a.html", 40).read_bytes() for each in (played, colony())
    ]
    assert pages[0] == pages[1]


def test_an_error_in_play_reaches_the_caller_and_nothing_is_written(tmp_path, monkeypatch):
    with pytest.raises(balance.DataError, match="runs must be a whole number"):
        balance.report(colony(), tmp_path / "a.html", runs=0)
    monkeypatch.setattr(EconomyResult, "storage", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        balance.report(colony(), tmp_path / "a.html", runs=8)
    assert not list(tmp_path.iterdir())


def test_ctrl_c_while_drawing_stops_the_play(tmp_path, monkeypatch):
    playing, usual = threading.Event(), sys.getswitchinterval()

    def interrupted(_):
        assert playing.wait(PATIENCE)
        raise KeyboardInterrupt

    monkeypatch.setattr(economy, "Outline", interrupted)
    with pytest.raises(KeyboardInterrupt):
        balance.report(colony(), tmp_path / "a.html", 10**8, progress=lambda _: playing.set())
    threads = [each for each in threading.enumerate() if each.name.startswith("balance-report")]
    for thread in threads:
        thread.join(PATIENCE)
    assert not any(thread.is_alive() for thread in threads)
    assert sys.getswitchinterval() == usual and not list(tmp_path.iterdir())
