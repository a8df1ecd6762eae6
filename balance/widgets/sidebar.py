"""The column of sliders, with the search box above it and the changes below."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets

from balance.errors import DataError
from balance.formatting import counted, split_id
from balance.model import Model, Parameter
from balance.widgets.edits import KeptChanges
from balance.widgets.parts import (
    Buttons,
    ListButton,
    box,
    button,
    close_tree,
    html,
    mark,
    styled,
    text,
)
from balance.widgets.search import SearchBox

if TYPE_CHECKING:
    from balance.widgets.panel import Panel

_OFFERS = 3
_LEAST_STEPS = 40
_HEADROOM = 0.25
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Sidebar(ipywidgets.Box):
    """`sliders` are by parameter, in the order shown. `likeliest` are offered first.

    `aliases` has the other names of each thing, by id. `earlier` is what other panels left.
    """

    def __init__(
        self,
        panel: "Panel",
        likeliest: Iterable[str],
        aliases: Mapping[str, Sequence[str]],
        earlier: Sequence[KeptChanges],
    ) -> None:
        self._panel, self._edits, self._specs = panel, panel.edits, panel.original.parameter_specs
        self.sliders: dict[str, Slider] = {}
        self._choices = [
            ListButton(name, self._specs[name].label or name, name, names=_names_of(name, aliases))
            for name in dict.fromkeys([*likeliest, *self._specs])
        ]
        prompt = f"Search {len(self._specs):,} parameters"
        self.search = SearchBox(prompt, self._unpinned, lambda name: self.pin([name]))
        self._offered = [self._offer(back, kept) for back, kept in enumerate(earlier[:_OFFERS], 1)]
        self.offers = Buttons("offers", lambda back: self._attempt(panel.restore, int(back)))
        self.changes = Buttons("changes", partial(self._attempt, panel.reset))
        self.undo, self.redo, self.reset_all = (
            button(label, tooltip, partial(self._attempt, action), "plain")
            for label, tooltip, action in (
                ("Undo", "Go back one step", panel.undo),
                ("Redo", "Make the step again", panel.redo),
                ("Reset all", "Back to the untouched game", panel.reset),
            )
        )
        self._pinned, self._caption = box("sliders"), text("changes-caption")
        history = box("history", self._caption, self.undo, self.redo, self.reset_all)
        listed = box("listed", self.changes, self.offers)
        super().__init__(
            [self.search, box("scrolled", panel.stage.aside, self._pinned), history, listed]
        )
        styled(self, "sidebar")
        self.show()

    def pin(self, names: Iterable[str]) -> None:
        """Put sliders for these parameters at the top."""
        moved = partial(self._attempt, self._panel.drag)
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

    def _offer(self, back: int, kept: KeptChanges) -> ListButton:
        known = {name: to for name, to in kept.changes.items() if name in self._specs}
        lines = (change_text(name, self._specs[name], to) for name, to in known.items())
        when = kept.when.strftime("%H:%M" if kept.when.date() == date.today() else "%d %b")
        label = f"Restore {counted(len(known), 'change')} ({when})"
        return ListButton(str(back), label, "\n".join(lines))

    def _attempt(self, action: Callable[..., object], *arguments: object) -> None:
        self._panel.attempt(partial(action, *arguments))

    def _typed(self, name: str, typed: str) -> None:
        if typed.strip():
            self._attempt(lambda: self._panel.set(name, read_number(typed, name)))
        else:
            self._attempt(self._panel.reset, name)


def _names_of(parameter: str, aliases: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """The names of the thing whose id, dots and all, starts a parameter's name."""
    return tuple(aliases.get(split_id(parameter, aliases)[0], ()))


def written(value: float) -> str:
    """A parameter's value as one would type it."""
    return "unset" if math.isnan(value) else f"{value:.15g}"


def change_text(name: str, parameter: Parameter, value: float) -> str:
    """'3 → 4  Pompe: count'."""
    return f"{written(parameter.value)} → {written(value)}  {parameter.label or name}"


def read_number(typed: str, name: str) -> float:
    """A number with a decimal point or comma, and perhaps spaces between its thousands."""
    digits = "".join(typed.split())
    if _THOUSANDS_OR_DECIMALS.fullmatch(digits):
        fix = f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}."
        raise DataError(f"{typed!r} can be read in two ways", place=name, fix=fix)
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise DataError(f"should be a number, not {typed!r}", place=name) from None


class Slider(ipywidgets.Box):
    """It only asks for changes; `show` tells it the value in force.

    The handle counts whole steps. A browser rounds a handle to its step and reports that as a
    move, which would otherwise change a value that lies between two steps.
    """

    def __init__(
        self,
        name: str,
        game: Model[Any],
        on_move: Callable[[str, float], object],
        on_type: Callable[[str, str], object],
        on_unpin: Callable[[str], object],
    ) -> None:
        parameter = game.parameter_specs[name]
        self.name, self._parameter, self._value = name, parameter, parameter.value
        self._on_move, self._on_type = on_move, on_type
        self._step, self._showing = _step(game, name), False
        low, high = self._ends(parameter.value)
        self.handle = ipywidgets.IntSlider(self._position(self._value), low, high, readout=False)
        self.field = styled(ipywidgets.Text(placeholder="unset", continuous_update=False), "number")
        was = f"↺ {written(parameter.value)}"
        self.undo = button(was, "Back to the game's own value", lambda: on_type(name, ""), "undo")
        self.unpin = button("×", "Unpin", lambda: on_unpin(name), "unpin")
        label = text("label", html("label", parameter.label or name, name))
        super().__init__(
            [box("row", label, self.undo, self.unpin), box("row", self.handle, self.field)]
        )
        styled(self, "slider")
        if reason := game.fixed_in_files([name]).get(name):
            self.handle.disabled = self.field.disabled = True
            self.children += (text("label", html("caption", f"A change {reason}")),)
        self.show(parameter.value)
        self.handle.observe(self._moved, "value")
        self.field.observe(self._typed, "value")

    def show(self, value: float, changed: bool = False) -> None:
        """Show `value`, with a longer span if it needs one."""
        self._value, self._showing = value, True
        try:
            self._place_handle(value)
            self.field.value = "" if math.isnan(value) else written(value)
            mark(self, "changed", changed)
        finally:
            self._showing = False

    def _place_handle(self, value: float) -> None:
        handle, position = self.handle, self._position(value)
        if handle.value == position:
            return
        low, high = self._ends(value)
        # In this order the handle is never outside its span, where a browser would move it.
        handle.min, handle.max = min(low, handle.min), max(high, handle.max)
        handle.value = position
        handle.min, handle.max = low, high

    def _ends(self, value: float) -> tuple[int, int]:
        parameter = self._parameter
        low, high = parameter.span
        for held in (parameter.value, value):
            if held > high:
                high = min(held + _HEADROOM * (held - low), parameter.high)
            elif held < low:
                low = max(held - _HEADROOM * (high - held), parameter.low)
        return self._position(low), self._position(high)

    def _position(self, value: float) -> int:
        return round((self._parameter.span[0] if math.isnan(value) else value) / self._step)

    def _moved(self, _: object) -> None:
        position, parameter = self.handle.value, self._parameter
        if self._showing or position == self._position(self._value):
            return
        value = min(max(float(written(position * self._step)), parameter.low), parameter.high)
        if not math.isnan(parameter.value) and position == self._position(parameter.value):
            value = parameter.value
        self._on_move(self.name, value)

    def _typed(self, _: object) -> None:
        if not self._showing:
            self._on_type(self.name, self.field.value)


def _step(game: Model[Any], name: str) -> float:
    """The largest power of ten that leaves enough steps, or the finest that the files can hold."""
    parameter = game.parameter_specs[name]
    low, high = parameter.span
    power = math.floor(math.log10((high - low or 1) / _LEAST_STEPS))
    if parameter.whole:
        return 10.0 ** max(power, 0)
    for step in (10.0**each for each in range(power, 1)):
        value = float(written((math.ceil(low / step) + 1) * step))
        if value <= parameter.high and not game.unwritable({name: value}):
            return step
    return 10.0**power
