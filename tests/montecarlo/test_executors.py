"""The bundled games give the same bits on threads, on processes and on a Dask cluster."""

import json
import multiprocessing
import os
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from typer.testing import CliRunner

import balance
from balance.cli.commands import app
from balance.montecarlo.runner import play
from tests.studies.toy import Formulas, shop

GAMES = ["outpost", "chemistry"]


@pytest.fixture(scope="module")
def games():
    """Each game, the runs that make more than one task of it, and their result on one thread."""
    played = {}
    for name in GAMES:
        model = balance.load(balance.example(name))
        runs = 5 * model.prepare().chunk_runs + 17
        played[name] = model, runs, model.simulate(runs, seed=5, workers=1, progress=False)
    return played


@pytest.fixture(scope="module")
def client(games):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    settings |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        yield request.getfixturevalue("client")
    elif request.param == "threads":
        with ThreadPoolExecutor(3) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool


def assert_same_bits(one, other):
    assert one.summary.equals(other.summary)
    assert one.tallies.keys() == other.tallies.keys()
    for name, counts in one.tallies.items():
        np.testing.assert_array_equal(counts, other.tallies[name])


@pytest.mark.parametrize("name", GAMES)
def test_simulate(games, executor, name):
    model, runs, alone = games[name]
    result = model.simulate(runs, seed=5, executor=executor, progress=False)
    assert_same_bits(result.estimate, alone.estimate)


def test_the_command_plays_on_a_cluster(client):
    command = ["check", str(balance.example("outpost")), "--json", "--runs", "100"]
    here, there = (
        CliRunner().invoke(app, command + more).stdout
        for more in ([], ["--scheduler", client.scheduler.address])
    )
    assert json.loads(there) == json.loads(here)


def test_studies(games, executor):
    model = games["outpost"][0]
    targets = {"paused_rate.observatory": {"max": 0.1}}
    studies = [
        (balance.compare, model, model.replace({"residents": 9})),
        (balance.sweep, model, {"residents": [8, 9]}),
        (balance.tune, model, targets, {"residents": (8, 9)}),
    ]
    for study, *arguments in studies:
        here = study(*arguments, runs=20, progress=False)
        assert study(*arguments, runs=20, executor=executor, progress=False).table.equals(
            here.table
        )


def dies_once(grave, task, *arguments):
    """The first worker to play this task dies, with no warning, before it can answer."""
    played = task(*arguments)
    if not grave.exists():
        grave.touch()
        os._exit(1)
    return played


class KillsAWorker(Executor):
    """A cluster on which the second task costs its worker's life."""

    def __init__(self, client, folder):
        self.cluster, self.grave = client.get_executor(pure=False), folder / "grave"
        self.submitted = 0

    def submit(self, *task):
        self.submitted += 1
        return self.cluster.submit(*((dies_once, self.grave) if self.submitted == 2 else ()), *task)


@pytest.mark.parametrize("name", GAMES)
def test_a_worker_killed_midway_alters_nothing(games, client, name, tmp_path):
    model, runs, _ = games[name]
    cluster = KillsAWorker(client, tmp_path)
    result = model.simulate(3 * runs, executor=cluster, progress=False)
    assert cluster.grave.exists()
    assert_same_bits(result.estimate, model.simulate(3 * runs, progress=False).estimate)


def test_a_worker_killed_during_a_study_alters_nothing(games, client, tmp_path):
    model, values = games["outpost"][0], {"residents": range(4, 12)}
    cluster = KillsAWorker(client, tmp_path)
    there = balance.sweep(model, values, 200, executor=cluster, progress=False)
    assert cluster.grave.exists()
    assert there.table.equals(balance.sweep(model, values, 200, progress=False).table)


class NeverHashed(Formulas):
    def __dask_tokenize__(self):
        raise AssertionError("Dask hashed a simulation")


def test_dask_neither_hashes_tasks_nor_mistakes_one_for_another(client):
    for executor, ore in [(client, 1.0), (client.get_executor(retries=1), 2.0)]:
        simulation = NeverHashed(shop, {"mines": 1, "ore": ore, "risk": 0.5})
        assert play(simulation, 10, executor=executor).summary.loc["per_mine", "mean"] == ore
