import _thread
import threading
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import numpy as np
import pytest

from balance import DataError
from balance.montecarlo.runner import play, play_many, refine
from tests.studies.toy import Formulas, Luck


def skewed(values, luck):
    return {"amount": -np.log(luck("a")) / 3, "rate": (luck("b") * luck("c"), luck("c"))}


def simulation():
    return Formulas(skewed, {}, chunk_runs=16)


def assert_same_bits(one, other):
    assert one.summary.equals(other.summary)
    np.testing.assert_array_equal(one.moments.products, other.moments.products)
    assert one.tallies["runs"] == other.tallies["runs"] == one.runs


def test_the_mean_is_that_of_the_runs():
    mean = play(simulation(), 1001, seed=4).summary.loc["amount", "mean"]
    assert mean == pytest.approx(skewed({}, Luck(4, 0, 1001))["amount"].mean(), rel=1e-12)


@pytest.mark.parametrize("workers", [2, 7])
def test_any_workers_and_a_thread_pool_give_the_same_bits(workers):
    alone = play(simulation(), 1001, workers=1)
    assert_same_bits(alone, play(simulation(), 1001, workers=workers))
    with ThreadPoolExecutor(workers) as pool:
        assert_same_bits(alone, play(simulation(), 1001, workers=workers, executor=pool))


def test_company_does_not_alter_a_simulation():
    together = play_many([Formulas(skewed, {}), simulation()], 300)
    assert_same_bits(together[1], play(simulation(), 300))


def test_refining_equals_playing_in_one_go_and_leaves_the_first_estimate_alone():
    first = play(simulation(), 64)
    assert_same_bits(refine(first, 200), play(simulation(), 200))
    assert_same_bits(first, play(simulation(), 64))


def test_a_simulation_without_chance_is_played_once():
    assert play(Formulas(skewed, {}, deterministic=True), 1000).tallies["runs"] == 1


class Immediate(Executor):
    """Counts the tasks that were sent and whose results were not yet fetched."""

    def __init__(self):
        self.sent = self.fetched = self.most_in_flight = 0

    def submit(self, function, *arguments):
        self.sent += 1
        self.most_in_flight = max(self.most_in_flight, self.sent - self.fetched)
        future = Future()
        future.set_result(function(*arguments))
        return future

    def fetch(self, runs):
        self.fetched += 1


def test_tasks_are_large_and_few_are_in_flight():
    executor = Immediate()
    play(simulation(), 16 * 500, workers=2, executor=executor, progress=executor.fetch)
    assert (executor.sent, executor.most_in_flight) == (20, 6)


def test_ctrl_c_does_not_wait_for_a_kernel_and_leaves_the_session_usable():
    release, started, finished = threading.Event(), [], []

    def stuck(values, luck):
        if luck.count > 1:
            started.append(luck.first)
            _thread.interrupt_main()
            release.wait(30)
            finished.append(luck.first)
        return {"y": 1}

    expected = play(simulation(), 100)
    with pytest.raises(KeyboardInterrupt):
        play(Formulas(stuck, {}), 10**8, workers=1)
    assert not finished
    release.set()
    assert_same_bits(play(simulation(), 100), expected)
    assert started == [0]


def test_an_error_in_a_worker_reaches_the_caller():
    def failing(values, luck):
        return {"y": 1 // (luck.first < 1000)}

    with pytest.raises(ZeroDivisionError):
        play(Formulas(failing, {}), 10**6)


@pytest.mark.parametrize(
    "arguments",
    [{"runs": 0}, {"runs": 1.5}, {"runs": True}, {"seed": -1}, {"workers": 0}, {"executor": "x"}],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(DataError, match=f"{next(iter(arguments))} must be"):
        play(simulation(), **{"runs": 10} | arguments)
