"""What a panel's buttons start and takes a while: tuning, a report, and saving with a diff."""

from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING, Any

import ipywidgets

from balance.captions import Captions
from balance.formatting import counted
from balance.model import Model
from balance.studies import Tuning, tune
from balance.widgets.parts import button, html, mark, styled
from balance.widgets.saving import as_code, differences
from balance.widgets.sidebar import change_text
from balance.widgets.worker import Worker

if TYPE_CHECKING:
    from balance.widgets.panel import Panel

_MEET = "Meet the targets"
_SECONDS_BETWEEN_COUNTS = 0.25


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
