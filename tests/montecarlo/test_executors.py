"""The bundled games give the same bits on threads, on processes and on a Dask cluster."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import balance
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


class KillsAWorker:
    """A progress callback that, on its first call, kills a worker process that holds a task."""

    def __init__(self, client):
        self.cluster, self.killed = client.cluster, False

    def __call__(self, runs):
        if not self.killed:
            busy = {
                w.address for w in list(self.cluster.scheduler.workers.values()) if w.processing
            }
            nanny = next(n for n in self.cluster.workers.values() if n.worker_address in busy)
            next(c for c in multiprocessing.active_children() if c.pid == nanny.pid).kill()
            self.killed = True


@pytest.mark.parametrize("name", GAMES)
def test_a_worker_killed_midway_alters_nothing(games, client, name):
    model, runs, _ = games[name]
    kill = KillsAWorker(client)
    result = model.simulate(3 * runs, executor=client, progress=kill)
    assert kill.killed
    assert_same_bits(result.estimate, model.simulate(3 * runs, progress=False).estimate)


def test_a_worker_killed_during_a_study_alters_nothing(games, client):
    model, values = games["outpost"][0], {"residents": range(4, 12)}
    kill = KillsAWorker(client)
    there = balance.sweep(model, values, 200, executor=client.get_executor(), progress=kill)
    assert kill.killed
    assert there.table.equals(balance.sweep(model, values, 200, progress=False).table)


class NeverHashed(Formulas):
    def __dask_tokenize__(self):
        raise AssertionError("Dask hashed a simulation")


def test_dask_neither_hashes_tasks_nor_mistakes_one_for_another(client):
    for executor, ore in [(client, 1.0), (client.get_executor(retries=1), 2.0)]:
        simulation = NeverHashed(shop, {"mines": 1, "ore": ore, "risk": 0.5})
        assert play(simulation, 10, executor=executor).summary.loc["per_mine", "mean"] == ore
