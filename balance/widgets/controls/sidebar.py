"""The column of sliders, with the search box above it and the changes below."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import Protocol

import ipywidgets

from balance.formatting import counted, split_id
from balance.widgets.controls.parts import (
    Buttons,
    ListButton,
    box,
    button,
    close_tree,
    styled,
    text,
)
from balance.widgets.controls.search import SearchBox
from balance.widgets.controls.slider import Slider, change_text, read_number
from balance.widgets.edits import Edits
from balance.widgets.keeping import Kept
from balance.widgets.markup import html

_OFFERS = 3


class Editor(Protocol):
    """What the sidebar's controls act on."""

    def set(self, name: str, value: float) -> None: ...

    def drag(self, name: str, value: float) -> None: ...

    def reset(self, name: str | None = None) -> None: ...

    def undo(self) -> None: ...

    def redo(self) -> None: ...

    def restore(self, back: int = 1) -> None: ...

    def attempt(self, action: Callable[[], object]) -> None: ...


class Sidebar(ipywidgets.Box):
    """`sliders` are by parameter, in the order shown. `likeliest` are offered first.

    `aliases` has the other names of each thing, by id. `earlier` is what other panels left.
    """

    def __init__(
        self,
        edits: Edits,
        likeliest: Iterable[str],
        aliases: Mapping[str, Sequence[str]],
        earlier: Sequence[Kept],
        aside: ipywidgets.Widget,
        editor: Editor,
    ) -> None:
        self._edits, self._editor, self._specs = edits, editor, edits.original.parameter_specs
        self.sliders: dict[str, Slider] = {}
        self._choices = [
            ListButton(name, self._specs[name].label or name, name, names=_names_of(name, aliases))
            for name in dict.fromkeys([*likeliest, *self._specs])
        ]
        prompt = f"Search {len(self._specs):,} parameters"
        self.search = SearchBox(prompt, self._unpinned, lambda name: self.pin([name]))
        self._offered = [self._offer(back, kept) for back, kept in enumerate(earlier[:_OFFERS], 1)]
        self.offers = Buttons("offers", lambda back: self._attempt(editor.restore, int(back)))
        self.changes = Buttons("changes", partial(self._attempt, editor.reset))
        self.undo, self.redo, self.reset_all = (
            button(label, tooltip, partial(self._attempt, action), "plain")
            for label, tooltip, action in (
                ("Undo", "Go back one step", editor.undo),
                ("Redo", "Make the step again", editor.redo),
                ("Reset all", "Back to the untouched game", editor.reset),
            )
        )
        self._pinned, self._caption = box("sliders"), text("changes-caption")
        history = box("history", self._caption, self.undo, self.redo, self.reset_all)
        listed = box("listed", self.changes, self.offers)
        super().__init__([self.search, box("scrolled", aside, self._pinned), history, listed])
        styled(self, "sidebar")
        self.show()

    def pin(self, names: Iterable[str]) -> None:
        """Put sliders for these parameters at the top."""
        moved = partial(self._attempt, self._editor.drag)
        added = {
            name: Slider(name, self._edits.original, moved, self._typed, self.unpin)
            for name in dict.fromkeys(names)
            if name not in self.sliders
        }
        self.sliders = added | self.sliders
        self.show()
        self._list_sliders()

    def unpin(self, name: str) -> None:
        """Take a slider away. Its change stays in the list."""
        if slider := self.sliders.pop(name, None):
            self._list_sliders()
            close_tree(slider)

    def withdraw_offers(self) -> None:
        self._offered = []
        self.show()

    def show(self) -> None:
        """Bring the sliders, the list and the buttons into line with the edits."""
        model, changes = self._edits.now
        for name, slider in self.sliders.items():
            if name in changes:
                slider.show(changes[name], changed=True)
            else:  # It may follow another.
                slider.show(model.parameter_specs.get(name, self._specs[name]).value)
        self.changes.show([self._change(name, value) for name, value in changes.items()])
        self.offers.show(self._offered)
        caption = f"Changes ({len(changes)})" if changes else "No changes"
        self._caption.value = html("caption", caption)
        self.undo.disabled, self.redo.disabled = not self._edits.past, not self._edits.future
        self.reset_all.disabled = not changes

    def _list_sliders(self) -> None:
        self._pinned.children = tuple(self.sliders.values())
        self.search.refresh()

    def _unpinned(self) -> list[ListButton]:
        return [choice for choice in self._choices if choice.key not in self.sliders]

    def _change(self, name: str, value: float) -> ListButton:
        words = change_text(name, self._specs[name], value)
        return ListButton(name, words, f"{words}\nClick to reset {name}")

    def _offer(self, back: int, kept: Kept) -> ListButton:
        known = {name: to for name, to in kept.changes.items() if name in self._specs}
        lines = (change_text(name, self._specs[name], to) for name, to in known.items())
        when = kept.when.strftime("%H:%M" if kept.when.date() == date.today() else "%d %b")
        label = f"Restore {counted(len(known), 'change')} ({when})"
        return ListButton(str(back), label, "\n".join(lines))

    def _attempt(self, action: Callable[..., object], *arguments: object) -> None:
        self._editor.attempt(partial(action, *arguments))

    def _typed(self, name: str, typed: str) -> None:
        if typed.strip():
            self._attempt(lambda: self._editor.set(name, read_number(typed, name)))
        else:
            self._attempt(self._editor.reset, name)


def _names_of(parameter: str, aliases: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """The names of the thing whose id, dots and all, starts a parameter's name."""
    return tuple(aliases.get(split_id(parameter, aliases)[0], ()))
