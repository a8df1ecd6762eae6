"""The progress bar of a simulation or a study."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
        from tqdm.auto import tqdm

        with tqdm(
            total=total, desc=what, unit=f" {unit}", delay=_DELAY_SECONDS, leave=False
        ) as bar:
            yield bar.update
