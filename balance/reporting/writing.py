"""`report`: chooses the page for what it is given, and writes it."""

import re
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from balance.errors import DataError, Source
from balance.files.paths import user_path
from balance.files.writing import require_writable, write_file
from balance.model import Model
from balance.montecarlo.progress import Progress
from balance.process import rare_garbage_collection
from balance.reporting.plays import Plays
from balance.result import Result

if TYPE_CHECKING:
    from balance.reporting.page import Page
    from balance.studies.study import Study

_HEAD_BYTES = 4096
# The mark of a report, or the way in which one of version 0.1.0 begins.
_OUR_HEAD = re.compile(
    rb'<meta name="generator" content="game-balance">'
    rb"""|img-src data:">\s*<title>[^<]*: balance report</title>"""
)


@rare_garbage_collection()
def report(
    subject: "Model[Any] | Result | Study",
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
    keywords = {"workers": workers, "executor": executor, "progress": progress, **options}
    target = report_path(path)
    return write_page(page_of(subject, runs, seed, quick=quick, **keywords), target)


def page_of(subject: Any, runs: int, seed: int, *, quick: bool, **keywords: Any) -> "Page":
    """Only the modules of this kind of report are imported, and all before play starts.

    Two threads that import one package may block each other.
    """
    from balance.plots.inputs import sharing

    playing = {name: keywords.pop(name, None) for name in ("workers", "executor", "progress")}
    if keywords and not isinstance(subject, Model):
        raise DataError(f"{next(iter(keywords))!r} is of no use for what has been played already")
    model = subject.model if isinstance(subject, Result) else subject
    if not isinstance(model, Model):
        from balance.reporting.studies import study_page

        return study_page(subject)
    game_page: Callable[[Any, Plays[Any] | None], Page]
    if model.kind == "cards":
        from balance.reporting.cards import cards_page as game_page
    else:
        from balance.reporting.economy import economy_page as game_page

    def played() -> Result:
        return model.simulate(runs, seed, **playing, **keywords) if subject is model else subject

    with sharing():
        if subject is model and why_not_played(model):
            return game_page(model, None)
        with closing(Plays(played, playing, quick)) as plays:
            return game_page(model, plays)


def write_page(page: "Page", path: Source) -> Path:
    """The path is checked again, as a file may have been saved there during a long simulation."""
    html = page.html()
    return write_file(report_path(path), html, overwrite=True)


def why_not_played(model: Any) -> str | None:
    """Why the report of a model is of its data alone, if it is."""
    is_book = model.kind == "economy" and model.is_recipe_book
    return model.book.verdict if is_book else model.unplayable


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
