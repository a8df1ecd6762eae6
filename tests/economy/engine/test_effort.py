"""The engine plays no tick that nobody needs."""

import _thread
import threading

import pytest

from balance.economy.engine import batch
from tests.economy.engine.colonies import economy, facility

MINE = facility("Mine", {"ore": 10})
CHANCE = {"output_spread": 0.1}


@pytest.fixture(autouse=True)
def _kernels_may_be_replaced(monkeypatch):
    monkeypatch.setattr(batch, "compile_together", lambda *calls: None)


@pytest.fixture
def played(monkeypatch):
    """The runs times ticks of each call to the kernel."""
    calls, kernel = [], batch.play_ticks

    def counting(colony, *arguments):
        first, last = arguments[-5:-3]
        calls.append(int(colony.batch["lanes"][0]) * (last - first + 1))
        kernel(colony, *arguments)

    monkeypatch.setattr(batch, "play_ticks", counting)
    return calls


@pytest.mark.parametrize("runs", [1, 8, 32, 1000])
def test_no_run_is_played_twice_to_place_the_bins(played, runs):
    result = economy(MINE, ticks=20, chance=CHANCE).simulate(runs, workers=1, progress=False)
    assert len(result.timeline) == 20
    assert sum(played) == runs * 20


def test_after_an_interrupt_the_worker_drops_its_chunk(monkeypatch):
    workers, interrupted = [], threading.Event()

    def interrupting(*arguments):
        workers.append(threading.current_thread())
        if len(workers) == 1:
            _thread.interrupt_main()
            interrupted.wait(30)

    monkeypatch.setattr(batch, "play_ticks", interrupting)
    model = economy(MINE, ticks=1_000_000, chance=CHANCE)
    with pytest.raises(KeyboardInterrupt):
        model.simulate(100, workers=1, progress=False)
    interrupted.set()
    workers[0].join(30)
    assert not workers[0].is_alive()
    assert len(workers) == 1


def test_stretches_of_ticks_join_without_a_seam(monkeypatch):
    model = economy(MINE, ticks=2500, chance=CHANCE | {"breakdown": 0.1})
    whole = model.simulate(40, progress=False)
    monkeypatch.setattr(batch, "_STRETCH_WORK", 21)
    pieces = model.simulate(40, progress=False)
    assert pieces.timeline.equals(whole.timeline)
    assert pieces.summary.equals(whole.summary)
