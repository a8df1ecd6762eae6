"""The simulations of a report. Kernels release the GIL, so they play while the page is drawn."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Event
from typing import Any, Generic, TypeVar

from balance.process import AnswerT, answer_of, watch
from balance.result import Result

ResultT = TypeVar("ResultT", bound=Result)

# A thread needs the GIL between two kernels, and Python would let the drawing keep it for 5 ms.
_SWITCH_SECONDS = 0.0005


class Plays(Generic[ResultT]):
    """`first` is played at once, and then the questions, two at a time.

    An error is raised where its answer is read. Only one question may show a progress bar.
    `options` are those for further play: the workers, the executor and the progress.
    """

    def __init__(self, first: Callable[[], ResultT], options: dict[str, Any], quick: bool) -> None:
        self.options, self.quick, self._abandoned = options, quick, Event()
        at_once = 1 if options["workers"] == 1 else 2
        self._threads = ThreadPoolExecutor(at_once, "balance-report", watch, (self._abandoned,))
        self._usual_switch = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        self.result = self._start(first)

    def ask(self, question: Callable[[ResultT], AnswerT]) -> Callable[[], AnswerT]:
        """Put a question to the result. The function that is returned waits for the answer."""
        return self._start(lambda: question(self.result()))

    def close(self) -> None:
        """Drop whatever is left, as after Ctrl-C or an error."""
        self._abandoned.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._usual_switch > 2 * _SWITCH_SECONDS:  # or else another report has yet to end
            sys.setswitchinterval(self._usual_switch)

    def _start(self, job: Callable[[], AnswerT]) -> Callable[[], AnswerT]:
        # In the caller's context, a progress bar goes to the caller's cell.
        return partial(answer_of, self._threads.submit(copy_context().run, job))
