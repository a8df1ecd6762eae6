"""`report`: chooses the page for what it is given, and writes it."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from balance.cards.model import CardGame
from balance.cards.result import MatchResult
from balance.economy.result import EconomyResult
from balance.errors import DataError, Source
from balance.files.paths import user_path
from balance.files.writing import require_writable, write_file
from balance.model import Model
from balance.montecarlo.progress import Progress
from balance.reporting.cards import cards_page
from balance.reporting.economy import economy_page
from balance.reporting.page import Page
from balance.reporting.studies import study_page
from balance.result import Result
from balance.studies.study import Study


def report(
    subject: Model[Any] | Result | Study,
    path: Source,
    runs: int = 1000,
    seed: int = 0,
    *,
    quick: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress = True,
    **options: Any,
) -> Path:
    """Write a model, a result or a study as one HTML file, and return its path.

    A model is simulated first, with `runs`, `seed` and options such as `bots`. `quick` leaves
    out the sections that need simulations of their own. An earlier `.html` file is replaced.
    """
    target = report_path(path)
    playing = {"workers": workers, "executor": executor, "progress": progress}
    if isinstance(subject, Model) and not subject.unplayable:
        subject = subject.simulate(runs, seed, workers, executor, progress, **options)
    elif options and not isinstance(subject, Model):
        raise DataError(f"{next(iter(options))!r} is of no use for what has been played already")
    return write_file(target, _page(subject, None if quick else playing).html(), overwrite=True)


def report_path(path: Source) -> Path:
    """`path`, if a web page can be written there. Its name keeps data from being replaced."""
    target = user_path(path)
    if target.is_dir():
        raise DataError("is a folder", file=path, fix=f"Name a file, as {target / 'report.html'}.")
    if target.suffix.lower() not in (".html", ".htm"):
        raise DataError("is not a report's name", file=path, fix="Choose one ending in .html.")
    require_writable(target)
    return target


def _page(subject: object, playing: dict[str, Any] | None) -> Page:
    if isinstance(subject, EconomyResult):
        return economy_page(subject, quick=playing is None)
    if isinstance(subject, MatchResult):
        return cards_page(subject.model, subject, playing)
    if isinstance(subject, CardGame):
        return cards_page(subject, None, None)
    if isinstance(subject, Study):
        return study_page(subject)
    raise DataError(
        f"there is no report of a {type(subject).__name__}",
        fix="Pass a model, as balance.load(path) gives, a result or a study.",
    )
