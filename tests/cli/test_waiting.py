"""No command stays silent."""

import io
import json
import sys
import time

import pytest

import balance
from balance.cli import checking, waiting


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(waiting, "_LONGEST_SILENCE", 0.01)
    monkeypatch.setattr(waiting, "_LOOK_SECONDS", 0.005)


def wait_for(text, read):
    deadline = time.monotonic() + 30
    while text not in read():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_log_is_told_of_the_work_and_the_json_stays_clean(run, monkeypatch):
    log, audit = io.StringIO(), checking.Check.of

    def slow(*arguments, **keywords):
        wait_for("balance: checking the game (", log.getvalue)
        return audit(*arguments, **keywords)

    monkeypatch.setattr(sys, "stderr", log)
    monkeypatch.setattr(checking.Check, "of", slow)
    _, printed = run("check", balance.example("colony"), "--json", "--runs", 8)
    assert json.loads(printed)["runs"] == 8
    assert "\r" not in log.getvalue()


def test_in_a_terminal_the_sign_gives_way_to_output(monkeypatch):
    screen = Screen()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(sys, "stdout", screen)
    with waiting.signs_of_life():
        waiting.doing("thinking")
        wait_for("balance: thinking", screen.getvalue)
        sys.stdout.write("Done.\n")
    lines = [line.split("\r") for line in screen.getvalue().split("\n")]
    assert [line[-1] for line in lines] == ["Done.", ""]
    assert lines[0][-2].isspace()
