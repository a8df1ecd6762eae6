"""The progress bar of a simulation or a study."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Advance = Callable[[int], object]
Progress = bool | Advance

# A quick answer shows no bar at all.
_DELAY_SECONDS = 0.7


@contextmanager
def progress_bar(progress: Progress, total: int | None, what: str, unit: str) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done.

    `progress` may be such a function already: that is how a study shows one bar for many calls.
    """
    if callable(progress):
        yield progress
    elif not progress:
        yield lambda done: None
    else:
        from tqdm import tqdm

        where = {"file": _CellOutput(), "ascii": False, "position": 0} if _in_notebook() else {}
        with tqdm(
            total=total, desc=what, unit=f" {unit}", delay=_DELAY_SECONDS, leave=False, **where
        ) as bar:
            yield bar.update


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class _CellOutput:
    """One line of a cell's output, rewritten in place and left empty.

    A bar that is a widget would leave an error there once the notebook is opened again.
    """

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        if not text.strip("\r\n"):
            return
        content = {"text/plain": text.strip()}
        if self._handle is None:
            self._handle = display(content, raw=True, display_id=True)
        else:
            self._handle.update(content, raw=True)
