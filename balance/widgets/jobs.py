"""What a panel's buttons start and takes a while: tuning, a report, and saving with a diff."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError
from difflib import unified_diff
from functools import partial
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

import ipywidgets
from IPython.core.getipython import get_ipython

from balance.captions import Captions
from balance.display import replace_call
from balance.errors import DataError, Source
from balance.files.paths import is_url
from balance.files.writing import file_stem, unity_folder_around
from balance.formatting import counted
from balance.model import Model
from balance.reporting import report, report_path
from balance.reporting.repeating import Origin
from balance.reporting.writing import why_not_played
from balance.studies import Tuning, compare, tune
from balance.studies.study import PlayArguments
from balance.widgets.parts import button, html, mark, styled
from balance.widgets.sidebar import change_text
from balance.widgets.worker import Worker

if TYPE_CHECKING:
    from balance.widgets.panel import Panel

_MEET = "Meet the targets"
_SECONDS_BETWEEN_COUNTS = 0.25
_LONG_LINE = 240


class Jobs(ipywidgets.Box):
    """The buttons. Each has a thread of its own, and does nothing more while that is at work."""

    def __init__(self, panel: "Panel") -> None:
        self._panel, self._stop = panel, Event()
        self._workers: dict[ipywidgets.Button, Worker] = {}
        self.meet = button(_MEET, "Search for the smallest change", self._meet_or_stop, "action")
        self.report = self._button("Write a report", "Into the folder reports", self._report)
        self.save = self._button("Save", "Into a new folder, with a diff", self._save)
        self.code = self._button("The changes as code", "To paste", self._code, "plain")
        self._workers[self.meet] = Worker()
        super().__init__([self.meet, self.report, styled(self.save, "main")])
        styled(self, "actions")
        mark(self.meet, "hidden", not panel.edits.original.targets)
        self.show()

    def show(self) -> None:
        """Bring the buttons into line with the changes."""
        self.save.disabled = not self._panel.edits.now.changes
        mark(self.code, "hidden", self.save.disabled)

    def wait(self, timeout: float | None = None) -> None:
        for worker in self._workers.values():
            worker.wait(timeout)

    def stop(self) -> None:
        """Drop a search, and let files be written to their end."""
        self._stop.set()
        self._workers[self.meet].abandon()
        self.wait()

    def _button(
        self, label: str, tooltip: str, job: Callable[[], None], classes: str = "action"
    ) -> ipywidgets.Button:
        widget = button(label, tooltip, lambda: self._start(widget, job), classes)
        self._workers[widget] = Worker()
        return widget

    def _start(self, widget: ipywidgets.Button, job: Callable[[], None]) -> None:
        if not self._workers[widget].is_busy:
            failure = f"“{widget.description}” failed"
            self._workers[widget].submit(partial(self._panel.notice.attempt, job, failure))

    def _report(self) -> None:
        panel = self._panel
        panel.notice.say("Writing the report…")
        path = panel.report().resolve()
        panel.browser.report = path.read_bytes()
        panel.notice.show(html("report_written", path))

    def _save(self) -> None:
        panel = self._panel
        panel.notice.say("Saving…")
        original, changes = panel.edits.original, panel.edits.now.changes
        folder = panel.save()
        files = differences(original, folder)
        panel.notice.show(html("saved", folder, _in_words(original, changes), files))

    def _code(self) -> None:
        edits = self._panel.edits
        self._panel.notice.show(html("code", as_code(edits.original, *edits.now)))

    def _meet_or_stop(self) -> None:
        if self._workers[self.meet].is_busy:
            self._stop.set()
        else:
            self._stop.clear()
            self._start(self.meet, self._meet)

    def _meet(self) -> None:
        panel = self._panel
        model = panel.edits.now.model
        self.meet.description = "Stop the search"
        try:
            keywords: dict[str, Any] = {**panel.playing.keywords, "progress": self._counter()}
            self._offer(tune(model, stop=self._stop, **keywords))
        except CancelledError:
            pass  # The panel was closed.
        finally:
            self.meet.description = _MEET

    def _counter(self) -> Callable[[int], None]:
        played, told_at = 0, -_SECONDS_BETWEEN_COUNTS

        def advance(more: int) -> None:
            nonlocal played, told_at
            played += more
            if monotonic() > told_at + _SECONDS_BETWEEN_COUNTS:
                told_at, tried = monotonic(), counted(played, "version")
                self._panel.notice.say("Searching for the smallest change…", f"{tried} played")

        advance(0)
        return advance

    def _offer(self, tuning: Tuning) -> None:
        """An answer is put in force, unless the sliders have moved since. Else it is offered."""
        panel, captions = self._panel, Captions(tuning.original)
        is_taken = tuning.met and tuning.original is panel.edits.now.model
        if is_taken:
            panel.apply(tuning.changes)
        verdict, *details = (
            captions.told(line, tuning.targets) for line in (tuning.verdict, *tuning.details)
        )
        panel.notice.show(html("tuned", verdict, details, {} if is_taken else tuning.changes))


def _in_words(original: Model[Any], changes: Mapping[str, float]) -> list[str]:
    return [change_text(name, original.parameter_specs[name], to) for name, to in changes.items()]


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
        return list(_differences(original, source if source.is_dir() else source.parent, saved))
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
