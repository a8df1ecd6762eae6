"""The views of a card game."""

import ipywidgets

from balance import plots
from balance.cards.model import CardGame
from balance.display import cell_text
from balance.widgets.markup import html
from balance.widgets.views.bench import bench_view
from balance.widgets.views.pages import Page, drawn, stacked
from balance.widgets.views.problems import problems_tab
from balance.widgets.views.reachability import reachability_view
from balance.widgets.views.view import (
    Kit,
    Scene,
    Tab,
    View,
    has_played,
    more_rows_box,
    ranking,
    rows,
    run_number,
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
        Tab("reachability", "Reachability", [reachability_view(game)]),
        Tab("seats", "Seats and length", [View("seats", "Seats and length", _seats)]),
        Tab("bench", "Bench", [bench_view(game)]),
        Tab("match", "One match", [_one_match(runs)]),
        problems_tab(),
    ]
    if game.unplayable:
        tabs.sort(key=lambda tab: tab.name != "reachability")
    names = {id: matter.name for id, matter in data.matters.items()}
    names |= {id: card.name for id, card in data.cards.items()}
    seat_names = {f"seat{seat}": f"Seat {seat}" for seat in range(1, 5)}
    return Kit(tabs, names | seat_names, ["win_rate.seat1", "timeout_rate", "rounds"])


def _frequency(more: ipywidgets.Checkbox) -> View:
    def render(scene: Scene) -> Page:
        data = scene.result or scene.model
        baseline = scene.baseline if scene.result and scene.baseline else scene.original
        return drawn(plots.card_frequency, data, baseline=baseline, rows=rows(more))

    return View("card_frequency", "Frequency", render, controls={"": more})


def _seats(scene: Scene) -> Page:
    both = plots.seats, plots.match_length
    return stacked(*(drawn(plot, scene.played, baseline=scene.baseline) for plot in both))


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
