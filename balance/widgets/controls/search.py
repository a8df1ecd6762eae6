"""Choosing among many things by typing."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import ipywidgets
import traitlets

from balance.widgets.controls.parts import Buttons, Item, styled

_MATCHES_SHOWN = 8


@lru_cache(maxsize=100_000)
def _folded(text: str) -> str:
    """Without accents or case, so that 'maraichere' finds 'Maraîchère' and 'h2o' finds 'H₂O'."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def matching(typed: str, items: Iterable[Item]) -> list[Item]:
    """The items whose label or key holds every typed word, the closest first."""
    typed = typed.strip()
    whole = _folded(typed)
    found = [
        item
        for item in items
        if all(word in _folded(f"{item.label} {item.key}") for word in whole.split())
    ]

    def distance(item: Item) -> tuple[bool, ...]:
        label = _folded(item.label)
        same = whole in (label, _folded(item.key))
        return typed not in (item.label, item.key), not same, not label.startswith(whole)

    return sorted(found, key=distance)


class Search(ipywidgets.Box):
    """A text box with its matches below it. A click picks one, and Enter picks the first."""

    def __init__(
        self,
        placeholder: str,
        choices: Callable[[], Iterable[Item]],
        on_pick: Callable[[str], object],
    ) -> None:
        self._choices, self._on_pick = choices, on_pick
        self.field = ipywidgets.Text(placeholder=placeholder)
        self.matches = Buttons("matches", self._pick)
        super().__init__([self.field, self.matches])
        styled(self, "search")
        self.field.observe(lambda _: self.refresh(), "value")
        self.field.on_msg(self._submitted)
        self.refresh()

    def refresh(self) -> None:
        found = matching(self.field.value, self._choices())
        self.matches.show(found[:_MATCHES_SHOWN])

    def _submitted(self, _: object, message: dict[str, Any], __: object) -> None:
        if message.get("event") == "submit" and self.field.value and self.matches.items:
            self._pick(self.matches.items[0].key)

    def _pick(self, key: str) -> None:
        self._on_pick(key)
        self.field.value = ""
        self.field.blur()
        self.refresh()


class Basket(ipywidgets.Box):
    """Things chosen by searching; a click on one takes it out. `value` holds their keys."""

    value = traitlets.Tuple()

    def __init__(
        self,
        placeholder: str,
        choices: Sequence[Item],
        value: Sequence[str] = (),
        *,
        single: bool = False,
    ) -> None:
        self._labels = {item.key: item.label for item in choices}
        self._single = single
        self.search = Search(placeholder, lambda: choices, self._add)
        self.chosen = Buttons("chips chosen", self._remove)
        super().__init__([self.search, self.chosen])
        styled(self, "basket" if single else "basket wide")
        self.observe(self._list, "value")
        self.value = tuple(value)

    def _add(self, key: str) -> None:
        self.value = (key,) if self._single else (*self.value, key)

    def _remove(self, place: str) -> None:
        self.value = self.value[: int(place)] + self.value[int(place) + 1 :]

    def _list(self, _: object) -> None:
        labels = (self._labels[key] for key in self.value)
        self.chosen.show([Item(str(at), label, "Take out") for at, label in enumerate(labels)])


class Switches(Buttons):
    """Things that are on until they are clicked. `value` holds the keys of those that are off."""

    value = traitlets.Tuple()

    def __init__(self, choices: Sequence[Item]) -> None:
        super().__init__("chips switches wide", self._flip)
        self.show(choices)
        self.observe(self._list, "value")

    def _flip(self, key: str) -> None:
        self.value = tuple(sorted({*self.value} ^ {key}))

    def _list(self, _: object) -> None:
        self.show([item._replace(marked=item.key in self.value) for item in self.items])
