"""A background thread on which only the latest job matters."""

import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import Context, copy_context
from threading import Condition, Event, Thread

from balance.process import WAIT_SECONDS, watch


class Worker:
    """Runs one job at a time, so an earlier job never finishes after a later one.

    A job that has not begun is replaced by the next. The thread lives only while there is work.
    """

    def __init__(self) -> None:
        self._changed = Condition()
        self._next: tuple[Context, Callable[[], None]] | None = None
        self._abandoned = Event()
        self.is_busy = False

    @property
    def superseded(self) -> bool:
        """Whether a newer job waits for the running one to give way."""
        return self._next is not None

    def submit(self, job: Callable[[], None]) -> None:
        """Run `job` next."""
        with self._changed:
            # In the caller's context, whatever the job prints goes to the caller's cell.
            self._next = copy_context(), job
            self._changed.notify_all()
            if not self.is_busy:
                Thread(target=self._work, name="balance-panel").start()
                self.is_busy = True

    def abandon(self) -> None:
        """Drop the next job, and stop the running one in the simulation that it plays."""
        with self._changed:
            self._next = None
            self._abandoned.set()

    def rest(self, seconds: float) -> None:
        """Let the running job pause, until the time is up or a newer job comes."""
        with self._changed:
            self._changed.wait_for(lambda: self.superseded, seconds)

    def wait(self, timeout: float | None = None) -> None:
        """Return when all is done. Raises `TimeoutError` after `timeout` seconds."""
        waited = 0.0
        with self._changed:
            while not self._changed.wait_for(lambda: not self.is_busy, WAIT_SECONDS):
                waited += WAIT_SECONDS
                if timeout is not None and waited >= timeout:
                    raise TimeoutError(f"the panel is still working after {timeout} s")

    def _work(self) -> None:
        while taken := self._take():
            context, job = taken
            try:
                context.run(job)
            except CancelledError:
                pass
            except Exception:  # Or `wait` would never return.
                traceback.print_exc()

    def _take(self) -> tuple[Context, Callable[[], None]] | None:
        with self._changed:
            taken, self._next, self._abandoned = self._next, None, Event()
            watch(self._abandoned)
            if taken is None:
                self.is_busy = False
                self._changed.notify_all()
            return taken
