"""The views of a card game."""

from functools import cache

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
    compared,
    drawn,
    has_played,
    run_number,
)

_MOVES_SHOWN = 1000


def cards_kit(game: CardGame, runs: int) -> Kit:
    data = game.card_set
    cards = [
        View("card_frequency", "Frequency", _frequency),
        compared("win_lift", "Win lift", plots.win_lift),
        compared("idle_cards", "Idle in hand", plots.idle_cards),
    ]
    seats = [
        compared("win_rates", "Seats", plots.seats),
        compared("match_length", "Length", plots.match_length),
    ]
    tabs = [
        Tab("frequency", "Cards", cards),
        Tab("reachability", "Reachability", [_reachability(game)]),
        Tab("seats", "Seats and length", seats),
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


def _frequency(scene: Scene) -> Page:
    baseline = scene.baseline if scene.result and scene.baseline else scene.original
    return drawn(plots.card_frequency, scene.result or scene.model, baseline=baseline)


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
        return drawn(
            plots.reaction_reachability,
            reached(scene.model),
            focus=next(iter(focus.value), None),
            baseline=untouched() if differs else None,
        )

    untouched = cache(game.reachability)
    controls = {"Cards" if data.cards else "Start from": sources, "Conditions": conditions}
    return View(
        "reaction_reachability", "Reachability", render, Needs.DATA, controls | {"Focus": focus}
    )


def _one_match(runs: int) -> View:
    run = run_number(runs)

    def render(scene: Scene) -> Page | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        moves = scene.played.replay(number)[["round", "seat", "text", "health"]]
        rows = [map(cell_text, move) for move in moves.head(_MOVES_SHOWN).itertuples(index=False)]
        note = f"panel.result.replay({number}) has the rest." if len(moves) > len(rows) else ""
        title = f"Match {number} of seed {scene.played.seed}, move by move"
        return Page(html=html("table", title, ["round", "seat", "move", "health"], rows, note))

    return View("match", "One match", render, controls={"Match": run})
