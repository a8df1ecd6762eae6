"""Reachability, with cards, conditions or a start to choose, and a matter to focus on."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from balance import plots
from balance.cards.analysis.reachability import Reachability
from balance.cards.model import CardGame
from balance.cards.rules.supply import supply_of
from balance.model import Model
from balance.plots.cards.networks import reaction_network
from balance.plots.drawing.fitting import told_apart
from balance.widgets.controls.parts import ListButton
from balance.widgets.controls.search import Basket, SwitchList
from balance.widgets.markup import html
from balance.widgets.views.bench import condition_items, matter_items
from balance.widgets.views.pages import Form, PlotPage, drawn
from balance.widgets.views.view import Needs, PanelView, Scene

_MOST_SWITCHES = 60


class Network:
    """The view, and what was chosen in it. It opens as the game's report does.

    A deck's cards can be switched off. Where play starts from matters, those can be chosen.
    """

    def __init__(self, game: CardGame) -> None:
        data, self._game = game.card_set, game
        self._first = supply_of(data, game.rules)
        self._untouched: Reachability | None = None
        conditions = condition_items(data)
        self._first_off = {item.key for item in conditions} - self._first.conditions
        self._conditions = _switches(conditions, sorted(self._first_off))
        self._focus = Basket("Search for a matter", matter_items(data), single=True)
        self._has_deck = bool(data.cards) and game.rules.start is None
        if self._has_deck:
            names = told_apart({id: card.name for id, card in data.cards.items()})
            cards = [ListButton(id, name, names=data.cards[id].names) for id, name in names.items()]
            self._sources = _switches(cards, [])
        else:
            prompt = "A matter, or a list"
            self._sources = Basket(prompt, matter_items(data), self._first.matters, distinct=True)
        controls = {"Cards" if self._has_deck else "Start from": self._sources}
        controls |= {"Conditions": self._conditions, "Focus": self._focus}
        self.view = PanelView(
            "reaction_reachability",
            "Reachability",
            self._page,
            Needs.DATA,
            controls,
            "Click a name on the left to switch it off or on. Matches do not change."
            * self._has_deck,
            aside=(self._sources, self._conditions),
        )

    def as_chosen(self, model: Model[Any]) -> CardGame:
        """The game with the start and the conditions that were chosen, where any were."""
        assert isinstance(model, CardGame)
        choices = self._choices(model)
        return model.with_rules(**choices) if choices else model

    def _choices(self, game: CardGame) -> Mapping[str, Any]:
        choices, off = {}, set(self._conditions.value)
        if not self._has_deck and set(self._sources.value) != self._first.at_hand:
            choices["start"] = list(self._sources.value)
        if off != self._first_off:
            supplied = supply_of(game.card_set, game.rules).conditions
            choices["conditions"] = sorted((supplied | self._first_off) - off)
        return choices

    def _page(self, scene: Scene) -> PlotPage:
        model, centre = scene.model, next(iter(self._focus.value), None)
        if self._has_deck and self._sources.value:
            model = model.replace({f"{card}.count": 0 for card in self._sources.value})
        game = self.as_chosen(model)
        untouched = self._untouched = self._untouched or self._game.reachability()
        reach, baseline = (
            (untouched, None) if game is self._game else (game.reachability(), untouched)
        )
        page = drawn(plots.reaction_reachability, reach, focus=centre, baseline=baseline)
        return page._replace(
            html=html("remarks", reach.assumptions) if reach.assumptions else "",
            graph=partial(reaction_network, reach, centre),
            opens_as=Form.PICTURE if centre is None else Form.GRAPH,
        )


def _switches(items: list[ListButton], off: list[str]) -> SwitchList | Basket:
    if len(items) > _MOST_SWITCHES:
        return Basket("Switch one off", items, off, distinct=True)
    return SwitchList([item._replace(tooltip="Switch off or on") for item in items], off)
