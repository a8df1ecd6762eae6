"""The views of a card game."""

from functools import cache

import ipywidgets

from balance import plots
from balance.cards.analysis.reachability import Reachability
from balance.cards.model import CardGame
from balance.display import cell_text
from balance.plots.drawing.words import told_apart
from balance.result import Result
from balance.widgets.controls.parts import Item
from balance.widgets.controls.search import Basket, Switches
from balance.widgets.markup import html
from balance.widgets.views.bench import bench_view, matter_items
from balance.widgets.views.problems import problems_tab
from balance.widgets.views.view import (
    Kit,
    Needs,
    Page,
    Scene,
    Tab,
    View,
    drawn,
    has_played,
    more_rows_box,
    ranking,
    rows,
    run_number,
    stacked,
)

_MOVES_SHOWN = 1000


def cards_kit(game: CardGame, runs: int) -> Kit:
    data, more = game.card_set, more_rows_box()
    cards = [
        _frequency(more),
        ranking("win_lift", "Win lift", plots.win_lift, more),
        ranking("idle_cards", "Idle in hand", plots.idle_cards, more),
    ]
    tabs = [
        Tab("frequency", "Cards", cards),
        Tab("reachability", "Reachability", [_reachability(game)]),
        Tab("seats", "Seats and length", [View("seats", "Seats and length", _seats)]),
        Tab("bench", "Bench", [bench_view(game)]),
        Tab("match", "One match", [_one_match(runs)]),
        problems_tab(),
    ]
    if game.unplayable:
        tabs.sort(key=lambda tab: tab.name != "reachability")
    names = {id: each.name for id, each in (*data.matters.items(), *data.cards.items())}
    seat_names = {f"seat{seat}": f"Seat {seat}" for seat in range(1, 5)}
    return Kit(tabs, names | seat_names, _headline)


def _headline(_: Result) -> list[str]:
    return ["win_rate.seat1", "timeout_rate", "rounds"]


def _frequency(more: ipywidgets.Checkbox) -> View:
    def render(scene: Scene) -> Page:
        data = scene.result or scene.model
        baseline = scene.baseline if scene.result and scene.baseline else scene.original
        return drawn(plots.card_frequency, data, baseline=baseline, rows=rows(more, 30))

    return View("card_frequency", "Frequency", render, controls={"": more})


def _seats(scene: Scene) -> Page:
    both = plots.seats, plots.match_length
    return stacked(*(drawn(plot, scene.played, baseline=scene.baseline) for plot in both))


def _reachability(game: CardGame) -> View:
    data = game.card_set
    names = told_apart({id: card.name for id, card in data.cards.items()})
    supplied = [effect for card in data.cards.values() for effect in card.effects]
    needed = [need for reaction in data.reactions.values() for need in reaction.conditions]
    # Without cards, nothing supplies a condition or builds a matter, so the user does.
    offered = list(dict.fromkeys(supplied if data.cards else needed))
    conditions = Switches([Item(name, name, "Switch off or on") for name in offered])
    focus = Basket("Search for a matter", matter_items(data), single=True)
    if data.cards:
        sources = Switches([Item(id, name, "Switch off or on") for id, name in names.items()])
    else:
        sources = Basket("Add a matter", matter_items(data))

    def reached(model: CardGame) -> Reachability:
        off = set(conditions.value)
        if not data.cards:
            return model.reachability(sources.value, set(offered) - off)
        model = model.replace({f"{card}.count": 0 for card in sources.value})
        deck = model.card_set.cards.values()
        left = {effect for card in deck if card.copies for effect in card.effects} - off
        return model.reachability(conditions=left if off else None)

    def render(scene: Scene) -> Page:
        assert isinstance(scene.model, CardGame)
        differs = data.cards and (scene.original or sources.value or conditions.value)
        page = drawn(
            plots.reaction_reachability,
            reached(scene.model),
            focus=next(iter(focus.value), None),
            baseline=untouched() if differs else None,
        )
        return page._replace(whole=bool(focus.value))

    untouched = cache(game.reachability)
    caption = "Cards" if data.cards else "Start from"
    controls = {caption: sources, "Conditions": conditions, "Focus": focus}
    hint = "A click switches a card or a condition off, in this picture only."
    return View("reaction_reachability", "Reachability", render, Needs.DATA, controls, hint)


def _one_match(runs: int) -> View:
    run = run_number(runs)

    def render(scene: Scene) -> Page | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        moves = scene.played.replay(number)[["round", "text"]]
        told = [map(cell_text, move) for move in moves.head(_MOVES_SHOWN).itertuples(index=False)]
        note = f"panel.result.replay({number}) has the rest." if len(moves) > len(told) else ""
        title = f"Match {number} of seed {scene.played.seed}, move by move"
        return Page(html=html("table", title, ["round", "move"], told, note))

    return View("match", "One match", render, controls={"Match": run})
