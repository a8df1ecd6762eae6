"""Lets a worker thread drop its chunk once nobody waits for it, as after Ctrl-C."""

import threading
from concurrent.futures import CancelledError

_worker = threading.local()


def watch(abandoned: threading.Event) -> None:
    """Tie this thread's work to an event that is set when it is no longer wanted."""
    _worker.abandoned = abandoned


def stop_if_abandoned() -> None:
    """A simulation whose chunks may be long calls this every few hundredths of a second."""
    abandoned = getattr(_worker, "abandoned", None)
    if abandoned is not None and abandoned.is_set():
        raise CancelledError
