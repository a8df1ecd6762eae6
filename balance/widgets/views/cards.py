"""The views of a card game."""

import ipywidgets

from balance import plots
from balance.cards.model import CardGame
from balance.reporting.components import table_html
from balance.widgets.markup import html
from balance.widgets.views.bench import bench_view
from balance.widgets.views.pages import PlotPage, drawn, stacked
from balance.widgets.views.problems import problems_tab
from balance.widgets.views.reachability import Network
from balance.widgets.views.view import (
    Kit,
    PanelView,
    Scene,
    Tab,
    has_played,
    more_rows_box,
    ranking,
    rows,
    run_number,
)


def cards_kit(game: CardGame, runs: int) -> Kit:
    data, more, network = game.card_set, more_rows_box(), Network(game)
    cards = [
        _frequency(more),
        ranking("win_lift", "Win lift", plots.win_lift, more),
        ranking("idle_cards", "Idle in hand", plots.idle_cards, more),
    ]
    tabs = [
        Tab("frequency", "Cards", cards),
        Tab("reachability", "Reachability", [network.view]),
        Tab("seats", "Seats and length", [PanelView("seats", "Seats and length", _seats)]),
        Tab("bench", "Bench", [bench_view(game)]),
        Tab("match", "One match", [_one_match(runs)]),
        problems_tab(network.as_chosen),
    ]
    if game.unplayable:
        tabs.sort(key=lambda tab: tab.name != "reachability")
    names = {id: matter.name for id, matter in data.matters.items()}
    names |= {id: card.name for id, card in data.cards.items()}
    seat_names = {f"seat{seat}": f"Seat {seat}" for seat in range(1, 5)}
    headline = ["win_rate.seat1", "timeout_rate", "rounds"]
    aliases = {id: (each.name, *each.names) for id, each in {**data.matters, **data.cards}.items()}
    return Kit(tabs, names | seat_names, headline, aliases, network.as_chosen)


def _frequency(more: ipywidgets.Checkbox) -> PanelView:
    def render(scene: Scene) -> PlotPage:
        data = scene.result or scene.model
        baseline = scene.baseline if scene.result and scene.baseline else scene.original
        return drawn(plots.card_frequency, data, baseline=baseline, rows=rows(more))

    return PanelView("card_frequency", "Frequency", render, controls={"": more})


def _seats(scene: Scene) -> PlotPage:
    both = plots.seats, plots.match_length
    return stacked(*(drawn(plot, scene.played, baseline=scene.baseline) for plot in both))


def _one_match(runs: int) -> PanelView:
    run = run_number(runs)

    def render(scene: Scene) -> PlotPage | None:
        number = run.value
        if not has_played(scene.played, number):
            return None
        moves = scene.played.replay(number)[["round", "text"]].rename(columns={"text": "move"})
        title = f"Match {number} of seed {scene.played.seed}, move by move"
        return PlotPage(html=html("table", title, table_html(moves.reset_index(drop=True))))

    return PanelView("match", "One match", render, controls={"Match": run})
