"""What long work asks of the process that it runs in: cores, few collections, a way to stop."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from typing import TypeVar

AnswerT = TypeVar("AnswerT")

# Python's own is 700 or 2,000. This many small objects are some 50 MB.
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
# Windows delivers Ctrl-C only between waits.
WAIT_SECONDS = 0.05

_setting = threading.Lock()
_earlier_thresholds: list[tuple[int, ...]] = []
_worker = threading.local()


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def child_environment() -> dict[str, str]:
    """With it, another interpreter imports the same code as this one."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """For work that makes millions of objects which stay, as loading and compiling do.

    It is also a decorator. Python's setting comes back when the last such work ends, in any thread.
    """
    with _setting:
        _earlier_thresholds.append(gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        with _setting:
            gc.set_threshold(*_earlier_thresholds.pop())


def watch(abandoned: threading.Event) -> None:
    """Tie this thread's work to an event that is set when it is no longer wanted, as by Ctrl-C."""
    _worker.abandoned = abandoned


def stop_if_abandoned() -> None:
    """A simulation whose chunks may be long calls this every few hundredths of a second."""
    abandoned = getattr(_worker, "abandoned", None)
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def answer_of(future: Future[AnswerT]) -> AnswerT:
    """Wait for it, unless Ctrl-C comes or this thread's work is abandoned."""
    stop_if_abandoned()
    while not future.done():
        wait([future], WAIT_SECONDS)
        stop_if_abandoned()
    return future.result()
