"""`report`: chooses the page for what it is given, and writes it."""

import re
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from balance.cards.model import CardGame
from balance.cards.result import MatchResult
from balance.economy.model import Economy
from balance.economy.result import EconomyResult
from balance.errors import DataError, Source
from balance.files.paths import user_path
from balance.files.writing import require_writable, write_file
from balance.model import Model
from balance.montecarlo.progress import Progress
from balance.reporting.book import book_page
from balance.reporting.cards import cards_page
from balance.reporting.economy import economy_page
from balance.reporting.page import Page
from balance.reporting.studies import study_page
from balance.result import Result
from balance.studies.study import Study

_HEAD_BYTES = 4096
# The mark of a report, or the way in which one of version 0.1.0 begins.
_OUR_HEAD = re.compile(
    rb'<meta name="generator" content="game-balance">'
    rb"""|img-src data:">\s*<title>[^<]*: balance report</title>"""
)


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
    out the sections that need simulations of their own. Only an earlier report is replaced.
    """
    target = report_path(path)
    playing = {"workers": workers, "executor": executor, "progress": progress}
    if isinstance(subject, Model) and not why_not_played(subject):
        subject = subject.simulate(runs, seed, workers, executor, progress, **options)
    elif options and not isinstance(subject, Model):
        raise DataError(f"{next(iter(options))!r} is of no use for what has been played already")
    html = _page(subject, None if quick else playing).html()
    # Checked again, as a file may have been saved there during a long simulation.
    return write_file(report_path(target), html, overwrite=True)


def why_not_played(model: Model[Any]) -> str | None:
    """Why its report is of the data alone, if it is."""
    if isinstance(model, Economy) and model.is_recipe_book:
        return model.book.verdict
    return model.unplayable


def report_path(path: Source) -> Path:
    """`path`, if a web page can be written there with nothing lost but an earlier report."""
    target = user_path(path)
    if target.is_dir():
        raise DataError("is a folder", file=path, fix=f"Name a file, as {target / 'report.html'}.")
    if target.suffix.lower() not in (".html", ".htm"):
        raise DataError("is not a report's name", file=path, fix="Choose one ending in .html.")
    if target.exists() and not _is_ours_or_empty(target):
        fix = "Choose another name, or move it."
        raise DataError("already exists, and is not a balance report", file=path, fix=fix)
    require_writable(target)
    return target


def _is_ours_or_empty(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return False
    return not head or bool(_OUR_HEAD.search(head))


def _page(subject: object, playing: dict[str, Any] | None) -> Page:
    if isinstance(subject, EconomyResult):
        return economy_page(
            subject, quick=playing is None, progress=(playing or {}).get("progress", False)
        )
    if isinstance(subject, Economy):
        return book_page(subject)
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
