"""The views of a card game."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import ipywidgets
import pandas as pd

from balance.cards.analysis.reachability import Reachability
from balance.cards.model import CardGame
from balance.cards.names import condition_names, equation
from balance.cards.rules.damage import damage_type
from balance.cards.rules.firing import sound_reactions
from balance.cards.rules.supply import supply_of
from balance.cards.spec import CardSet, Reaction
from balance.formatting import listing
from balance.model import Model
from balance.plots import cards as plots
from balance.plots.cards.networks import reaction_network
from balance.plots.drawing.text import told_apart
from balance.reporting.components import table_html
from balance.widgets.parts import ListButton, html
from balance.widgets.search import Basket, SwitchList
from balance.widgets.views.content import Content, Form, drawn
from balance.widgets.views.problems import problems_view
from balance.widgets.views.view import (
    Kit,
    Needs,
    PanelView,
    Scene,
    has_played,
    run_number,
    tabs_of,
)

_TABS = {
    "frequency": "Cards",
    "reachability": "Reachability",
    "attacks": "Attacks",
    "seats": "Seats and length",
    "bench": "Bench",
    "match": "One match",
    "problems": "Problems",
}
_MOST_SWITCHES = 60


def cards_kit(game: CardGame, runs: int) -> Kit:
    data, network = game.card_set, _ReachabilityView(game)
    own = {
        "reachability": [network.view],
        "bench": [_bench(game)],
        "match": [_one_match(runs)],
        "problems": [problems_view(network.as_chosen)],
    }
    tabs = tabs_of(_TABS, plots.EXHIBITS, {}, own)
    if game.unplayable:
        tabs.sort(key=lambda tab: tab.name != "reachability")
    headline = ["win_rate.seat1", "timeout_rate", "rounds"]
    aliases = {id: (each.name, *each.names) for id, each in {**data.matters, **data.cards}.items()}
    return Kit(tabs, headline, aliases, network.as_chosen)


def _one_match(runs: int) -> PanelView:
    run = run_number(runs)

    def render(scene: Scene) -> Content | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        moves = scene.played.replay(number)[["round", "text"]].rename(columns={"text": "move"})
        title = f"Match {number} of seed {scene.played.seed}, move by move"
        return Content(html=html("table", title, table_html(moves.reset_index(drop=True))))

    return PanelView("match", "One match", render, controls={"Match": run})


class _ReachabilityView:
    """The view, and what was chosen in it. It opens as the game's report does.

    A deck's cards can be switched off. Where play starts from matters, those can be chosen.
    """

    def __init__(self, game: CardGame) -> None:
        data, self._game = game.card_set, game
        self._first = supply_of(data, game.rules)
        self._untouched: Reachability | None = None
        conditions = _condition_items(data)
        self._first_off = {item.key for item in conditions} - self._first.conditions
        self._conditions = _switches(conditions, sorted(self._first_off))
        self._focus = Basket("Search for a matter", _matter_items(data), single=True)
        self._has_deck = bool(data.cards) and game.rules.start is None
        if self._has_deck:
            names = told_apart({id: card.name for id, card in data.cards.items()})
            cards = [ListButton(id, name, names=data.cards[id].names) for id, name in names.items()]
            self._sources = _switches(cards, [])
        else:
            prompt = "A matter, or a list"
            self._sources = Basket(prompt, _matter_items(data), self._first.matters, distinct=True)
        controls = {"Cards" if self._has_deck else "Start from": self._sources}
        controls |= {"Conditions": self._conditions, "Focus": self._focus}
        self.view = PanelView(
            "reaction_reachability",
            "Reachability",
            self._content,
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

    def _content(self, scene: Scene) -> Content:
        model, centre = scene.model, next(iter(self._focus.value), None)
        if self._has_deck and self._sources.value:
            model = model.replace({f"{card}.count": 0 for card in self._sources.value})
        game = self.as_chosen(model)
        untouched = self._untouched = self._untouched or self._game.reachability()
        reach, baseline = (
            (untouched, None) if game is self._game else (game.reachability(), untouched)
        )
        content = drawn(plots.reaction_reachability, reach, focus=centre, baseline=baseline)
        return content._replace(
            html=html("remarks", reach.assumptions) if reach.assumptions else "",
            graph=partial(reaction_network, reach, centre),
            opens_as=Form.PICTURE if centre is None else Form.GRAPH,
        )


def _switches(items: list[ListButton], off: list[str]) -> SwitchList | Basket:
    if len(items) > _MOST_SWITCHES:
        return Basket("Switch one off", items, off, distinct=True)
    return SwitchList([item._replace(tooltip="Switch off or on") for item in items], off)


def _matter_items(cards: CardSet) -> list[ListButton]:
    names = told_apart({id: matter.name for id, matter in cards.matters.items()})
    return [ListButton(id, name, id, names=cards.matters[id].names) for id, name in names.items()]


def _condition_items(cards: CardSet) -> list[ListButton]:
    """A condition is also found by the names of the cards that supply it."""
    names: dict[str, tuple[str, ...]] = dict.fromkeys(condition_names(cards), ())
    for card in cards.cards.values():
        for effect in card.effects:
            names[effect] += card.names
    return [ListButton(condition, condition, names=own) for condition, own in names.items()]


def _bench(game: CardGame) -> PanelView:
    """Matters and conditions dropped into one zone, and what becomes of them.

    It opens on the first reaction between several matters that needs a condition.
    """
    data = game.card_set
    first = max(sound_reactions(data), key=_showiness, default=None)
    matters = Basket("Drop in a matter", _matter_items(data), first.reactants if first else ())
    offered = _condition_items(data)
    conditions = Basket("Add a condition", offered, first.conditions if first else ())
    defence = ipywidgets.Checkbox(description="As a defence: products are discarded", indent=False)

    def render(scene: Scene) -> Content:
        model, zone = scene.model, (matters.value, conditions.value, defence.value)
        assert isinstance(model, CardGame)
        reacted = model.react(*zone)
        steps = [(equation(data, data.every_reaction[id]), id) for id in reacted.fired]
        left = [_harm(model, matter) for matter in reacted.zone]
        untouched = game.react(*zone).zone
        before = listing((data.matters[id].name for id in untouched), len(untouched)) or "nothing"
        before = before if untouched != reacted.zone else ""
        additions = _additions(model, *zone)
        hints = table_html(additions) if len(additions) else ""
        return Content(html=html("bench", steps, reacted.capped, left, before, hints))

    controls = {"Matters": matters, "Conditions": conditions, "": defence}
    return PanelView("bench", "Bench", render, Needs.DATA, controls)


def _showiness(reaction: Reaction) -> tuple[bool, bool]:
    return len(set(reaction.reactants)) > 1, bool(reaction.conditions)


def _harm(game: CardGame, id: str) -> tuple[str, str]:
    matter = game.card_set.matters[id]
    harm = damage_type(matter, game.rules)
    return matter.name, f"{harm.lower()} damage" if harm else ""


def _additions(
    game: CardGame, matters: Sequence[str], conditions: Sequence[str], defence: bool
) -> pd.DataFrame:
    """Each matter or condition that would make something more react, and what would.

    They are tried on the engine, so a reaction that another would beat to it is not suggested.
    """
    cards, now = game.card_set, game.react(matters, conditions, defence)
    present = {*matters, *now.zone}
    near = [each for each in sound_reactions(cards) if present.intersection(each.reactants)]
    zones = [(name, matters, [*conditions, name]) for name in _distinct(r.conditions for r in near)]
    zones += [
        (cards.matters[id].name, [*matters, id], [*conditions])
        for id in _distinct(reaction.reactants for reaction in near)
    ]
    rows = []
    for name, dropped, supplied in zones:
        if more := Counter(game.react(dropped, supplied, defence).fired) - Counter(now.fired):
            rows.append((name, "; ".join(equation(cards, cards.reactions[id]) for id in more)))
    return pd.DataFrame(rows, columns=["add", "and this reacts"])


def _distinct(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(lists)))
