"""The simulations of a report. Kernels release the GIL, so they play while the page is drawn."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from threading import Event
from typing import Any, Generic, TypeVar

from balance.montecarlo import stopping
from balance.result import Result

AnswerT = TypeVar("AnswerT")
ResultT = TypeVar("ResultT", bound=Result)

# Windows delivers Ctrl-C only between waits.
_WAIT_SECONDS = 0.05


class Plays(Generic[ResultT]):
    """`first` is played at once, and then each question in turn, all on one thread.

    So there is one progress bar at a time. An error is raised where its answer is read.
    `options` are those for further play: the workers, the executor and the progress.
    """

    def __init__(self, first: Callable[[], ResultT], options: dict[str, Any], quick: bool) -> None:
        self.options, self.quick, self._abandoned = options, quick, Event()
        self._thread = ThreadPoolExecutor(1, "balance-report", stopping.watch, (self._abandoned,))
        self.result = self._start(first)

    def ask(self, question: Callable[[ResultT], AnswerT]) -> Callable[[], AnswerT]:
        """Put a question to the result. The function that is returned waits for the answer."""
        return self._start(lambda: question(self.result()))

    def close(self) -> None:
        """Drop whatever is left, as after Ctrl-C or an error."""
        self._abandoned.set()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _start(self, job: Callable[[], AnswerT]) -> Callable[[], AnswerT]:
        # In the caller's context, a progress bar goes to the caller's cell.
        future = self._thread.submit(copy_context().run, job)

        def answer() -> AnswerT:
            while not future.done():
                wait([future], _WAIT_SECONDS)
            return future.result()

        return answer
