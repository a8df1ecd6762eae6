"""Plays simulations in chunks, on threads or on any executor.

A chunk's size depends on the model alone and chunks are folded in order, so the numbers are the
same, bit for bit, whoever played them.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from numbers import Integral
from typing import Any, NamedTuple

from balance import limits
from balance.errors import DataError
from balance.montecarlo.estimate import Estimate
from balance.montecarlo.moments import Moments
from balance.montecarlo.progress import Progress, progress_bar
from balance.montecarlo.simulation import Simulation, Tallies
from balance.process import answer_of, cores, watch

# About half a second of work, against the few milliseconds that a cluster spends on a task.
_CHUNKS_PER_REMOTE_TASK = 25
# An executor does not tell its size; `workers` overrides this guess.
_REMOTE_WORKERS = 16
_TASKS_PER_WORKER = 3


class _Task(NamedTuple):
    job: int
    runs: range


class _Played(NamedTuple):
    chunks: list[Moments]
    tallies: Tallies


def play(
    simulation: Simulation,
    runs: int,
    seed: int = 0,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> Estimate:
    """Play one simulation `runs` times, or once if it has no chance in it."""
    return play_many(
        [simulation], [runs], seed, workers=workers, executor=executor, progress=progress
    )[0]


def play_many(
    simulations: Sequence[Simulation | Estimate],
    runs: int | Sequence[int],
    seed: int = 0,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = False,
) -> list[Estimate]:
    """Play several simulations on the same luck, sharing the workers among them.

    `runs` is for all, or for each. An estimate is played on until it has so many.
    """
    plan = runs if isinstance(runs, Sequence) else [runs] * len(simulations)
    for wanted in plan:
        require_whole("runs", wanted, 1, limits.RUNS)
    require_whole("seed", seed, 0, limits.SEED)
    jobs = [_job(each, int(seed), wanted) for each, wanted in zip(simulations, plan, strict=True)]
    return _finish(jobs, workers, executor, progress)


def refine(
    estimate: Estimate, runs: int, *, workers: int | None = None, executor: Executor | None = None
) -> Estimate:
    """Play on until there are `runs` in all.

    If `estimate` ends on a whole chunk, this equals having played them in one go.
    """
    if estimate.simulation.deterministic or runs <= estimate.runs:
        return estimate
    return play_many([estimate], runs, workers=workers, executor=executor)[0]


class _Job:
    """The growing estimate of one simulation."""

    def __init__(self, simulation: Simulation, seed: int, runs: range) -> None:
        self.simulation, self.seed, self.runs = simulation, seed, runs
        self.moments: Moments | None = None
        self.spare_tallies: deque[Tallies] = deque()

    def play_here(self, runs: range) -> _Played:
        """Threads borrow tallies and add to them in place, which spares a sum for each chunk."""
        try:
            tallies = self.spare_tallies.pop()
        except IndexError:
            tallies = self.simulation.new_tallies()
        chunks = _play_chunks(self.simulation, self.seed, runs, tallies)
        self.spare_tallies.append(tallies)
        return _Played(chunks, {})

    def fold(self, played: _Played) -> None:
        for chunk in played.chunks:
            self.moments = chunk if self.moments is None else self.moments + chunk
        if played.tallies:
            self.spare_tallies.append(played.tallies)
            self._merge_tallies()

    def estimate(self) -> Estimate:
        assert self.moments is not None
        self._merge_tallies()
        tallies = self.spare_tallies[0] if self.spare_tallies else {}
        return Estimate(self.simulation, self.seed, self.moments, tallies)

    def _merge_tallies(self) -> None:
        while len(self.spare_tallies) > 1:
            for name, counts in self.spare_tallies.pop().items():
                self.spare_tallies[0][name] += counts


def _job(begun: Simulation | Estimate, seed: int, runs: int) -> _Job:
    if not isinstance(begun, Estimate):
        return _Job(begun, seed, range(1 if begun.deterministic else runs))
    job = _Job(begun.simulation, begun.seed, range(begun.runs, runs))
    job.moments = begun.moments
    job.spare_tallies.append({name: counts.copy() for name, counts in begun.tallies.items()})
    return job


def _finish(
    jobs: list[_Job], workers: int | None, executor: Executor | None, progress: Progress
) -> list[Estimate]:
    if workers is not None:
        require_whole("workers", workers, 1, 10_000)
    total = sum(len(job.runs) for job in jobs)
    with (
        progress_bar(progress, total, "Playing", "runs") as advance,
        closing(_played_in_order(jobs, workers, executor)) as finished,
    ):
        for task, played in finished:
            jobs[task.job].fold(played)
            advance(len(task.runs))
    return [job.estimate() for job in jobs]


def _played_in_order(
    jobs: list[_Job], workers: int | None, executor: Executor | None
) -> Generator[tuple[_Task, _Played], None, None]:
    workers = workers or (cores() if executor is None else _REMOTE_WORKERS)
    # Even one worker is a thread of its own, so that Ctrl-C never waits for a kernel.
    abandoned = threading.Event()
    pool = (
        ThreadPoolExecutor(workers, "balance", initializer=watch, initargs=(abandoned,))
        if executor is None
        else _usable(executor)
    )
    pending: deque[tuple[_Task, Future[_Played]]] = deque()
    try:
        for task in _tasks(jobs, 1 if executor is None else _remote_chunks(jobs, workers)):
            job = jobs[task.job]
            if executor is None:
                future = pool.submit(job.play_here, task.runs)
            else:
                future = pool.submit(_play_elsewhere, job.simulation, job.seed, task.runs)
            pending.append((task, future))
            if len(pending) >= _TASKS_PER_WORKER * workers:
                yield _oldest(pending)
        while pending:
            yield _oldest(pending)
    finally:
        abandoned.set()
        for _, future in pending:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


def _usable(executor: Any) -> Executor:
    """The executor itself, or that of a Dask client.

    Dask would hash each task's arguments to name it, and share one task between two callers,
    so that one's Ctrl-C cancels the other's work. `pure=False` stops both.
    """
    client = getattr(executor, "_client", executor)
    if hasattr(client, "get_executor"):
        return client.get_executor(**getattr(executor, "_kwargs", {}) | {"pure": False})
    if not hasattr(executor, "submit"):
        raise DataError(
            f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}"
        )
    return executor


def _oldest(pending: deque[tuple[_Task, Future[_Played]]]) -> tuple[_Task, _Played]:
    task, future = pending[0]
    played = answer_of(future)
    pending.popleft()
    return task, played


def _tasks(jobs: list[_Job], chunks_per_task: int) -> Iterator[_Task]:
    for position, job in enumerate(jobs):
        for runs in _pieces(job.runs, job.simulation.chunk_runs * chunks_per_task):
            yield _Task(position, runs)


def _remote_chunks(jobs: list[_Job], workers: int) -> int:
    """Tasks as large as they can be while every worker gets one, and never tiny."""
    chunks = sum(len(job.runs) // job.simulation.chunk_runs for job in jobs)
    return min(max(chunks // workers, _CHUNKS_PER_REMOTE_TASK // 5), _CHUNKS_PER_REMOTE_TASK)


def _pieces(runs: range, size: int) -> Iterator[range]:
    return (runs[start : start + size] for start in range(0, len(runs), size))


def _play_elsewhere(simulation: Simulation, seed: int, runs: range) -> _Played:
    tallies = simulation.new_tallies()
    return _Played(_play_chunks(simulation, seed, runs, tallies), tallies)


def _play_chunks(simulation: Simulation, seed: int, runs: range, tallies: Tallies) -> list[Moments]:
    return [
        Moments.of(simulation.play(seed, chunk.start, len(chunk), tallies))
        for chunk in _pieces(runs, simulation.chunk_runs)
    ]


def require_whole(name: str, value: object, least: int, most: int) -> None:
    """Raise a `DataError` unless the argument `name` is a whole number within these bounds."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise DataError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
