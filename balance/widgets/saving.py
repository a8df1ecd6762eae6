"""A panel's changes outside the panel: as a report, as files with their diff, and as code."""

import re
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from IPython.core.getipython import get_ipython

from balance.display import replace_call
from balance.errors import DataError, Source
from balance.files.paths import is_url, root_of
from balance.files.writing import file_stem, unity_folder_around
from balance.model import Model
from balance.reporting import report, report_path
from balance.reporting.repeating import Origin
from balance.reporting.writing import why_not_played
from balance.studies import compare
from balance.studies.study import PlayArguments

_LONG_LINE = 240


class FileDiff(NamedTuple):
    """How one saved file differs from the game's own. A workbook has no `lines`."""

    name: str
    lines: list[str]
    is_new: bool


def write_report(
    original: Model[Any],
    model: Model[Any],
    playing: PlayArguments,
    path: Source | None,
    overwrite: bool,
) -> Path:
    """Compare `model` with the original or, if they cannot be compared, report on it alone."""
    target = report_path(_unused(Path("reports"), model, ".html") if path is None else path)
    if target.exists() and not overwrite:
        fix = "Choose another name, or pass overwrite=True."
        raise DataError("already exists", file=target, fix=fix)
    subject: Any
    if why_not_played(model):
        subject = model
    elif model == original or original.unplayable:
        subject = model.simulate(**playing.keywords)
    else:
        subject = compare(original, model, **playing.keywords)
    report(subject, target, workers=playing.workers, executor=playing.executor, progress=False)
    return target


def save_game(model: Model[Any], folder: Source | None) -> Path:
    """Export the game; by default under a new name in `saved`, here or just outside its data."""
    if folder is None:
        saved, source = Path.cwd().resolve() / "saved", _local_source(model)
        if source and saved.is_relative_to(source):
            saved = source.with_name("saved")
        folder = _unused((unity_folder_around(saved) or saved).with_name("saved"), model)
    return model.export(folder)


def _unused(folder: Path, model: Model[Any], suffix: str = "") -> Path:
    paths = (folder / f"{file_stem(model.name)}-panel-{number}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())


def _local_source(model: Model[Any]) -> Path | None:
    return Path(model.source).resolve() if model.source and not is_url(model.source) else None


def differences(original: Model[Any], saved: Path) -> list[FileDiff]:
    """What would change in the game's own files if the saved ones were copied over them."""
    if source := _local_source(original):
        return list(_differences(original, root_of(source), saved))
    with TemporaryDirectory() as scratch:
        return list(_differences(original, original.export(Path(scratch, "original")), saved))


def _differences(original: Model[Any], root: Path, saved: Path) -> Iterator[FileDiff]:
    for file in sorted(filter(Path.is_file, saved.rglob("*"))):
        name = file.relative_to(saved).as_posix()
        own = (name == original.settings_name and original.settings_file) or root / name
        before, after = own.read_bytes() if own.is_file() else b"", file.read_bytes()
        if before != after:
            lines = unified_diff(_lines(before), _lines(after), n=2, lineterm="")
            is_text = b"\0" not in after
            yield FileDiff(name, list(islice(lines, 2, None)) if is_text else [], not before)


def _lines(content: bytes) -> list[str]:
    """A file that is written on one line is compared field by field."""
    return [
        part
        for line in content.decode(errors="replace").splitlines()
        for part in (re.split("(?<=,)", line) if len(line) > _LONG_LINE else [line])
    ]


def as_code(original: Model[Any], model: Model[Any], changes: Mapping[str, float]) -> str:
    """Code that gives `model` where it is pasted, from its files or else from the notebook."""
    loading = Origin(model).code
    if name := _variable_of(original) if not loading or is_url(model.source) else "":
        return f"changed = {name}{replace_call(changes)}"
    if loading:
        return f"import balance\n\nchanged = {loading}"
    return f"changes = {dict(changes)!r}  # for your game's replace()"


def _variable_of(model: Model[Any]) -> str:
    """The notebook's name for a model, if it has one."""
    variables = dict(getattr(get_ipython(), "user_ns", {}))
    return next(
        (name for name, value in variables.items() if value is model and name[0] != "_"), ""
    )
