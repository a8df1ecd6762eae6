"""The panel: sliders on the left, targets above, and a view of the game beside them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, Self

import ipywidgets

from balance.errors import DataError, Source
from balance.formatting import counted
from balance.model import Model
from balance.montecarlo.runner import require_whole
from balance.result import Result
from balance.studies.study import PlayArguments
from balance.widgets.edits import STATE_VARIABLE, Edits, Keeper
from balance.widgets.jobs import Jobs
from balance.widgets.live import Live
from balance.widgets.parts import Browser, Notice, box, close_tree, html, style_sheet, styled, text
from balance.widgets.saving import save_game, write_report
from balance.widgets.sidebar import Sidebar
from balance.widgets.stage import ViewStage
from balance.widgets.views.view import Kit


class Panel(ipywidgets.Box):
    """A game under the user's hand. All that the mouse can do, a method can do too.

    `original` is the untouched game, and `model` is the game with the `changes` made.
    """

    def __init__(
        self,
        model: Model[Any],
        kit: Kit,
        playing: PlayArguments,
        likeliest: Iterable[str],
        metrics: Sequence[str],
        view: str | None,
    ) -> None:
        super().__init__()
        self.original, self.playing, self._kit = model, playing, kit
        self.edits, self._keeper = Edits(model), Keeper(model)
        self._editing = RLock()  # A search ends on a thread of its own, and makes its change there.
        self.stage = ViewStage(kit.tabs, model, self._redraw)
        self.stage.select(view or next((t for t in kit.tabs if t.applies(model)), kit.tabs[0]).name)
        self.live = Live(model, playing, kit, metrics, self.stage)
        self.sidebar = Sidebar(self, likeliest, kit.aliases, self._keeper.earlier)
        self.notice = Notice()
        self.browser = Browser({"try": self._try, "show": self._show_clicked})
        self.browser.observe(lambda change: self.stage.resize(change.new), "width")
        self.jobs = Jobs(self)
        title = text("title", html("heading", model.name, model.contents))
        body = box("body", self.sidebar, self.stage, self.notice)
        self.children = (
            text("hidden", style_sheet()),
            box("frame", box("header", title, self.jobs), self.live.numbers, body),
            box("footer", self.live.assumptions, self.jobs.code, self.live.status),
            self.browser,
        )
        styled(self, "panel").add_class("mathjax_ignore").add_class("tex2jax_ignore")
        self._redraw()

    @property
    def model(self) -> Model[Any]:
        """The game with the changes made so far."""
        return self.edits.now.model

    @property
    def changes(self) -> dict[str, float]:
        """The new value of each changed parameter, as `replace` takes them."""
        return dict(self.edits.now.changes)

    @property
    def result(self) -> Result:
        """What `model.simulate` would give. It waits for the last run."""
        if self.comm is None:
            return self.model.simulate(**self.playing.keywords)
        return self.live.result()

    def set(self, name: str | Mapping[str, float], value: float | None = None) -> None:
        """Change one parameter, or several given as a dict. Returns before the picture is drawn."""
        asked: dict[str, Any] = {name: value} if isinstance(name, str) else dict(name)
        self._edit(lambda: self.edits.change_to(self.changes | asked))

    def apply(self, changes: Mapping[str, float]) -> None:
        """Make these changes as one step, and pin a slider for each."""
        self.set(changes)
        self.pin(*changes)

    def drag(self, name: str, value: float) -> None:
        """As `set`, but moves in quick succession are one step to undo."""
        self._edit(lambda: self.edits.change_to(self.changes | {name: value}, dragged=name))

    def reset(self, name: str | None = None) -> None:
        """Take back the change to one parameter or, without a name, all changes."""
        self.original.require_parameters([] if name is None else [name])
        kept = {other: value for other, value in self.changes.items() if other != name}
        self._edit(partial(self.edits.change_to, {} if name is None else kept))

    def undo(self) -> None:
        """Go back one step, if there is one."""
        self._edit(self.edits.undo)

    def redo(self) -> None:
        """Make again the step that was last undone."""
        self._edit(self.edits.redo)

    def restore(self, back: int = 1) -> None:
        """Make the changes that the last panel on this game left, or the one `back` panels ago.

        Those that the game no longer takes are left out, and named in the panel.
        """
        require_whole("back", back, 1, 10**6)
        earlier = self._keeper.earlier
        if back > len(earlier):
            if earlier:
                raise DataError(f"only {counted(len(earlier), 'set')} of changes can be restored")
            return
        kept = earlier[back - 1].changes
        refused = {
            name: why for name, to in kept.items() if (why := self.edits.refusal({name: to}))
        }
        self.apply({name: to for name, to in kept.items() if name not in refused})
        self.sidebar.withdraw_offers()
        if refused:
            title = f"{counted(len(refused), 'change')} could not be restored"
            self.notice.say(title, "\n".join(refused.values()), error=True)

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
        self.jobs.wait(timeout)
        self.live.wait(timeout)
        return self

    def save(self, folder: Source | None = None) -> Path:
        """Write the changed game into a new folder; by default, one in the folder `saved`."""
        return save_game(self.model, folder)

    def report(self, path: Source | None = None, *, overwrite: bool = False) -> Path:
        """Write an HTML report: of the changes if there are any, or else of the game.

        By default it gets a new name in the folder `reports`.
        """
        original, model = map(self._kit.as_chosen, (self.original, self.model))
        return write_report(original, model, self.playing, path, overwrite)

    def attempt(self, action: Callable[[], object]) -> None:
        """Do what a control asks. An error is shown, and the controls go back to the truth."""
        self.notice.show()
        earlier = self.edits.now
        self.notice.attempt(action, "Not changed")
        if self.edits.now is earlier:
            self.sidebar.show()

    def close(self) -> None:
        """Stop playing, and free the panel's widgets. `model`, `changes` and `result` stay."""
        if self.comm is not None and self.children:
            self.jobs.stop()
            self.live.stop()
        close_tree(self)

    def __del__(self) -> None:
        """Nothing to do: ipywidgets holds on to a widget until it is closed."""

    def __repr__(self) -> str:
        return f"<Panel of {self.original.name!r}, which needs a running notebook to show>"

    def _edit(self, step: Callable[[], bool]) -> None:
        if self.comm is None:
            raise DataError("this panel is closed", fix="Open another with balance.explore().")
        with self._editing:
            if not step():
                return
            self._redraw()
            self.sidebar.show()
            self.jobs.show()
            self.stage.offer_tabs(self.model)
            try:
                self._keeper.keep(self.changes)
            except DataError as error:
                fix = f"Save them, or set {STATE_VARIABLE} to a folder that can be written."
                self.notice.say("The changes will not outlast this panel", f"{error}\n{fix}")

    def _try(self, changes: Mapping[str, float]) -> None:
        self.attempt(partial(self.apply, changes))

    def _show_clicked(self, tab: str) -> None:
        if any(each.name == tab for each in self._kit.tabs):
            self.show(tab)

    def _redraw(self) -> None:
        self.live.update(self.model)
