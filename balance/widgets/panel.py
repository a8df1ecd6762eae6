"""The panel: sliders on the left, targets above, and a view of the game beside them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import ipywidgets

from balance.errors import DataError, Source
from balance.model import Model
from balance.result import Result
from balance.widgets.controls.parts import box, button, close_tree, mark, styled, text
from balance.widgets.controls.sidebar import Sidebar
from balance.widgets.edits import edited
from balance.widgets.live import Live
from balance.widgets.markup import explained, html, style_sheet
from balance.widgets.reports import write_report
from balance.widgets.stage import Stage
from balance.widgets.trial import Playing
from balance.widgets.views.view import Kit
from balance.widgets.worker import Worker


class Panel(ipywidgets.Box):
    """A game under the user's hand. All that the mouse can do, a method can do too.

    `original` is the untouched game, and `model` is the game with the `changes` made.
    """

    def __init__(
        self,
        model: Model[Any],
        kit: Kit,
        playing: Playing,
        likeliest: Iterable[str],
        metrics: Sequence[str],
        view: str | None,
    ) -> None:
        super().__init__()
        self.original = self._model = model
        self._changes: dict[str, float] = {}
        self._playing, self._reporter = playing, Worker()
        self.stage = Stage(kit.tabs, self._redraw)
        self.stage.select(view or kit.tabs[0].name)
        self.live = Live(model, playing, kit, metrics, self.stage)
        self.sidebar = Sidebar(model, likeliest, self, self._report_clicked)
        self.notice, self._code = text("notice-text"), text("code")
        dismiss = button("×", "Dismiss", self._notify, "unpin")
        self._toast = box("notice hidden", self.notice, dismiss)
        title = text("title", html("heading", model.name, model.contents))
        self.children = (
            text("hidden", style_sheet()),
            box("header", title, self.live.status),
            self.live.numbers,
            box("body", self.sidebar, self.stage, self._toast),
            box("footer", self.live.assumptions, self._code),
        )
        styled(self, "panel").add_class("mathjax_ignore").add_class("tex2jax_ignore")
        self._redraw()

    @property
    def model(self) -> Model[Any]:
        """The game with the changes made so far."""
        return self._model

    @property
    def changes(self) -> dict[str, float]:
        """The new value of each changed parameter, as `replace` takes them."""
        return dict(self._changes)

    @property
    def result(self) -> Result:
        """What `model.simulate` would give. It waits for the last run."""
        if self.comm is None:
            return self._model.simulate(**self._playing.keywords)
        return self.live.result()

    def set(self, name: str | Mapping[str, float], value: float | None = None) -> None:
        """Change one parameter, or several given as a dict. Returns before the picture is drawn."""
        asked: dict[str, Any] = {name: value} if isinstance(name, str) else dict(name)
        self._change_to(self._changes | asked)

    def reset(self, name: str | None = None) -> None:
        """Undo the change to one parameter or, without a name, all changes."""
        self.original.require_parameters([] if name is None else [name])
        kept = {other: value for other, value in self._changes.items() if other != name}
        self._change_to({} if name is None else kept)

    def pin(self, *names: str) -> None:
        """Add a slider for each of these parameters."""
        self.original.require_parameters(names)
        self.sidebar.pin(names)

    def unpin(self, *names: str) -> None:
        """Take these sliders away, and keep their changes."""
        self.original.require_parameters(names)
        for name in names:
            self.sidebar.unpin(name)

    def show(self, view: str) -> None:
        """Open a tab or a view by its name."""
        self.stage.select(view)
        self._redraw()

    def wait(self, timeout: float | None = None) -> Self:
        """Wait for the final numbers and picture, or raise `TimeoutError`. Returns the panel."""
        self.live.wait(timeout)
        self._reporter.wait(timeout)
        return self

    def report(self, path: Source | None = None, *, overwrite: bool = False) -> Path:
        """Write an HTML report: of the changes if there are any, or else of the game.

        By default it gets a new name in the folder `reports`.
        """
        return write_report(self.original, self.model, self._playing, path, overwrite)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do what a control asks. An error is shown, and the controls go back to the truth."""
        try:
            action()
        except Exception as error:  # ipywidgets would swallow it.
            self._notify("Not changed", explained(error), error=True)
        else:
            self._notify()
        self.sidebar.show(self._model, self._changes)

    def close(self) -> None:
        """Stop playing, and free the panel's widgets. `model`, `changes` and `result` stay."""
        if self.comm is not None and self.children:
            self.live.stop()
        close_tree(self)

    def __del__(self) -> None:
        """Nothing to do: ipywidgets holds on to a widget until it is closed."""

    def __repr__(self) -> str:
        return f"<Panel of {self.original.name!r}, which needs a running notebook to show>"

    def _change_to(self, asked: Mapping[str, float]) -> None:
        if self.comm is None:
            raise DataError("this panel is closed", fix="Open another with balance.explore().")
        model, changes = edited(self.original, asked)
        if changes == self._changes:
            return
        self._model, self._changes = model, changes
        self._redraw()
        self.sidebar.show(self._model, self._changes)
        code = f"model.replace({self._changes!r})"
        self._code.value = html("code", code) if self._changes else ""

    def _redraw(self) -> None:
        self.live.update(self._model)

    def _notify(self, title: str = "", detail: str = "", *, error: bool = False) -> None:
        self.notice.value = html("message", title, detail, error) if title else ""
        mark(self._toast, "hidden", not title)

    def _report_clicked(self) -> None:
        self.sidebar.report.disabled = True
        self._notify("Writing the report…")
        self._reporter.submit(partial(self._write_report, self.model))

    def _write_report(self, model: Model[Any]) -> None:
        try:
            path = write_report(self.original, model, self._playing, None, overwrite=False)
            self._notify("The report is written", str(path.resolve()))
        except Exception as error:  # A thread has no caller to tell.
            self._notify("No report was written", explained(error), error=True)
        self.sidebar.report.disabled = False
