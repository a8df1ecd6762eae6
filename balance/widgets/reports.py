"""The report of what a panel shows."""

from itertools import count
from pathlib import Path
from typing import Any

from balance.errors import DataError, Source
from balance.files.writing import file_stem
from balance.model import Model
from balance.reporting import report, report_path
from balance.studies import compare
from balance.widgets.trial import Playing

_FOLDER = Path("reports")


def write_report(
    original: Model[Any], model: Model[Any], playing: Playing, path: Source | None, overwrite: bool
) -> Path:
    """Compare `model` with the original or, if they cannot be compared, report on it alone."""
    target = report_path(_unused_path(model.name) if path is None else path)
    if target.exists() and not overwrite:
        fix = "Choose another name, or pass overwrite=True."
        raise DataError("already exists", file=target, fix=fix)
    subject: Any
    if model.unplayable:
        subject = model
    elif model is original or original.unplayable:
        subject = model.simulate(**playing.keywords)
    else:
        subject = compare(original, model, **playing.keywords)
    report(subject, target, workers=playing.workers, executor=playing.executor, progress=False)
    return target


def _unused_path(name: str) -> Path:
    paths = (_FOLDER / f"{file_stem(name)}-panel-{number}.html" for number in count(1))
    return next(path for path in paths if not path.exists())
