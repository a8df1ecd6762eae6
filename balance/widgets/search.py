"""Choosing among many things by typing."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import ipywidgets
import traitlets

from balance.formatting import listing
from balance.widgets.parts import Buttons, ListButton, button, html, mark, styled, text

_SUGGESTIONS = 8
_MOST_MATCHES = 30
_BETWEEN_NAMES = re.compile(r"[,;，、；\t]")


@lru_cache(maxsize=100_000)
def _folded(text: str) -> str:
    """Without accents or case, so that 'maraichere' finds 'Maraîchère' and 'h2o' finds 'H₂O'."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=100_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text))


def matching(typed: str, items: Iterable[ListButton]) -> list[ListButton]:
    """The items that have every typed word in their label, key or names, the closest first.

    A whole name goes before a whole word, and that before a part of one: 'C' is carbon, then
    'C + O2', then 'Cl'. At each step the case as typed goes first, which tells CO from Co.
    """
    typed = " ".join(typed.split())
    whole, found = _folded(typed), []
    for item in items:
        names = item.label, item.key, *item.names
        if all(word in _folded(" ".join(names)) for word in whole.split()):
            found.append((item, names))

    def closeness(names: tuple[str, ...]) -> tuple[int, ...]:
        text, folded = " ".join(names), tuple(map(_folded, names))
        return (
            typed in names,
            whole in folded,
            max((len(name) for name in folded if f" {name} " in f" {whole} "), default=0),
            len(_words(whole) & _words(_folded(text))),
            len(_words(typed) & _words(text)),
            folded[0].startswith(whole),
        )

    if typed:
        found.sort(key=lambda each: closeness(each[1]), reverse=True)
    return [item for item, _ in found]


class SearchBox(ipywidgets.Box):
    """A text box with its matches below it. A click picks one, and Enter picks the first."""

    def __init__(
        self,
        placeholder: str,
        choices: Callable[[], Iterable[ListButton]],
        on_pick: Callable[[str], object],
        on_list: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`on_list` is offered the text first, and says whether it took it."""
        self._choices, self._on_pick, self._on_list = choices, on_pick, on_list
        self.field = ipywidgets.Text(placeholder=placeholder)
        self.matches = Buttons("matches", self._pick)
        super().__init__([self.field, self.matches])
        styled(self, "search")
        self.field.observe(lambda _: self.refresh(), "value")
        self.field.on_msg(self._submitted)
        self.refresh()

    def refresh(self) -> None:
        found = matching(self.field.value, self._choices())
        self.matches.show(found[: _MOST_MATCHES if self.field.value else _SUGGESTIONS])

    def _submitted(self, _: object, message: dict[str, Any], __: object) -> None:
        if message.get("event") != "submit" or not self.field.value:
            return
        if self._on_list(self.field.value):
            self.field.value = ""
            self.field.blur()
        elif self.matches.items:
            self._pick(self.matches.items[0].key)

    def _pick(self, key: str) -> None:
        self._on_pick(key)
        self.field.value = ""
        self.field.blur()
        self.refresh()


class Basket(ipywidgets.Box):
    """Things chosen by searching, or typed as a list. A click on one takes it out.

    `value` holds their keys: at most one if `single`, and none twice if `distinct`.
    """

    value = traitlets.Tuple()

    def __init__(
        self,
        placeholder: str,
        choices: Sequence[ListButton],
        value: Sequence[str] = (),
        *,
        single: bool = False,
        distinct: bool = False,
    ) -> None:
        self._choices, self._labels = choices, {item.key: item.label for item in choices}
        self._single, self._distinct = single, distinct
        self.search = SearchBox(placeholder, lambda: choices, self._add, self._add_list)
        self.chosen = Buttons("chips chosen", self._remove)
        self.clear = button("Clear", "Take all out", lambda: setattr(self, "value", ()), "plain")
        self.complaint = text("complaint hidden")
        super().__init__([self.search, self.chosen, self.clear, self.complaint])
        styled(self, "basket" if single else "basket wide")
        self.observe(self._list, "value")
        self.value = tuple(value)
        self._list(None)

    def _add(self, *keys: str) -> None:
        chosen = keys[-1:] if self._single else (*self.value, *keys)
        self.value = tuple(dict.fromkeys(chosen) if self._distinct else chosen)

    def _add_list(self, typed: str) -> bool:
        """Names between commas or else spaces. Each must be whole: a guess would go unseen."""
        if self._single or self._named(typed):
            return False
        parts = _BETWEEN_NAMES.split(typed)
        names = [name.strip(" []\"'") for name in (parts if len(parts) > 1 else typed.split())]
        found = [(name, self._named(name)) for name in names if name]
        if len(parts) == 1 and (len(found) < 2 or matching(typed, self._choices)):
            return False
        self._add(*(key for _, key in found if key))
        self._complain([name for name, key in found if not key])
        return True

    def _named(self, name: str) -> str | None:
        best = next(iter(matching(name, self._choices)), None)
        names = map(_folded, (best.label, best.key, *best.names)) if best else ()
        return best.key if best and _folded(name.strip()) in names else None

    def _complain(self, unknown: Sequence[str]) -> None:
        self.complaint.value = html("alarm", f"Nothing is called {listing(unknown, 20)}.")
        mark(self.complaint, "hidden", not unknown)

    def _remove(self, place: str) -> None:
        self.value = self.value[: int(place)] + self.value[int(place) + 1 :]

    def _list(self, _: object) -> None:
        labels = (self._labels[key] for key in self.value)
        self.chosen.show(
            [ListButton(str(at), label, "Take out") for at, label in enumerate(labels)]
        )
        mark(self.clear, "hidden", len(self.value) < 2)
        self._complain(())


class SwitchList(Buttons):
    """Things that a click switches off or on. `value` holds the keys of those that are off."""

    value = traitlets.Tuple()

    def __init__(self, choices: Sequence[ListButton], off: Sequence[str] = ()) -> None:
        super().__init__("chips switches wide", self._flip)
        self.show(choices)
        self.observe(self._list, "value")
        self.value = tuple(off)

    def _flip(self, key: str) -> None:
        self.value = tuple(sorted({*self.value} ^ {key}))

    def _list(self, _: object) -> None:
        self.show([item._replace(marked=item.key in self.value) for item in self.items])
