"""Status 1 is a verdict on the game, and nothing else."""

import os
import sys
from asyncio import CancelledError
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path

import pytest
import yaml

import balance
from balance.cli import lab, options
from balance.cli.checking import Check

COLONY = balance.example("colony")
# How a report of version 0.1.0 begins.
RELEASED_REPORT = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; \
img-src data:">
<title>colony: balance report</title>
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fail_with(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(Check, "of", fail)


@pytest.mark.parametrize("kind", [EOFError, RuntimeError, MemoryError, CancelledError, SystemExit])
def test_a_crash_exits_with_3_and_says_what_it_was(run, monkeypatch, kind):
    fail_with(monkeypatch, kind("out of luck"))
    status, printed = run("check", COLONY)
    assert status == 3
    assert f"{kind.__name__}: out of luck" in printed


def test_a_closed_pipe_exits_with_141(run, monkeypatch):
    fail_with(monkeypatch, BrokenPipeError(32, "Broken pipe"))
    for stream in ("stdout", "stderr"):  # Typer wraps them; this puts them back.
        monkeypatch.setattr(sys, stream, getattr(sys, stream))
    assert run("check", COLONY) == (141, "")


def test_ctrl_c_exits_with_130(run, monkeypatch):
    fail_with(monkeypatch, KeyboardInterrupt())
    monkeypatch.setattr(os, "_exit", sys.exit)
    assert run("check", COLONY)[0] == 130


def test_a_cluster_that_fails_is_one_message_and_status_2(run, monkeypatch):
    class Cluster:
        def submit(self, *_):
            future = Future()
            future.set_exception(RuntimeError("Error during deserialization of the task graph"))
            return future

    monkeypatch.setattr(options, "_connect", lambda _: nullcontext(Cluster()))
    status, printed = run("check", COLONY, "--scheduler", "the-cluster")
    assert (status, printed.count("\n")) == (2, 1)
    assert "The scheduler and every worker need" in printed


def test_a_crash_of_jupyterlab_exits_with_3(run, monkeypatch):
    monkeypatch.setattr(lab, "lab_command", lambda *_: [sys.executable, "-c", "exit(1)"])
    assert run("lab")[0] == 3


@pytest.mark.parametrize("arguments", [["chek"], ["check"], ["check", COLONY, "--runs", 0]])
def test_a_usage_error_exits_with_2(run, arguments):
    status, printed = run(*arguments)
    assert (status, "Usage: balance" in printed) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [["report", COLONY, "-o"], ["compare", COLONY, COLONY, "-o"], ["tune", COLONY, "--report"]],
)
def test_the_users_own_page_is_not_replaced(run, arguments):
    page = Path("index.html")
    page.write_text("<title>My game: balance report</title>")
    status, printed = run(*arguments, page, *(["-o", "out"] if "tune" in arguments else []))
    assert (status, "is not a balance report" in printed) == (2, True)
    assert page.read_text() == "<title>My game: balance report</title>"


@pytest.mark.parametrize("earlier", [RELEASED_REPORT, RELEASED_REPORT.replace("\n", "\r\n"), ""])
def test_an_earlier_report_is_replaced(earlier):
    page = Path("index.html")
    page.write_bytes(earlier.encode())
    for name in ("first" * 2000, "second"):
        balance.report(balance.load_cards({"name": name, "cards": []}), page)
        assert name in page.read_text(encoding="utf-8")


def test_the_manuals_workflow_reaches_check_when_the_old_data_is_broken():
    manual = Path(__file__).parents[2] / "docs" / "guide.md"
    workflow = manual.read_text(encoding="utf-8").partition("```yaml")[2].partition("```")[0]
    *_, compare, _, check = yaml.safe_load(workflow)["jobs"]["balance"]["steps"]
    assert compare["run"].startswith("balance compare") and compare["continue-on-error"]
    assert check == {"run": "balance check village"}
    assert "vars." not in workflow
