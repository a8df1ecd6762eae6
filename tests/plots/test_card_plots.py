import json

import pandas as pd
import pytest
from pytest import approx

import balance
from balance import plots
from tests.plots.reading import by_row, draw, ends, extents, lines, text_faults, texts, words


def test_frequency_has_exact_odds_beside_the_simulated(matches):
    ax = draw(plots.card_frequency, matches)
    cards = matches.cards.set_index("name").loc[texts(ax, "row")]
    assert len(cards) == len(matches.cards)
    assert cards["copies"].is_monotonic_decreasing
    assert ends(ax) == approx(list(cards["opening_rate"]))
    assert lines(ax, "marks")[0][:, 0] == approx(cards["opening_odds"].to_numpy())
    bounds = cards[["opening_rate_low", "opening_rate_high"]].to_numpy()
    assert extents(ax, "intervals")[:, :2] == approx(bounds)
    assert len(texts(ax, "played when drawn")) == len(cards)


def test_a_game_that_cannot_be_played_gets_exact_odds_and_the_reason(tiny_game):
    ax = draw(plots.card_frequency, tiny_game)
    assert by_row(ax, "dealt") == {"A": "100 %", "B": "75 %"}
    assert by_row(ax, "in the deck") == {"A": "3 = 75 %", "B": "1 = 25 %"}
    assert "No match was played" in words(ax)


def test_reachability_has_a_square_for_each_thing_and_gives_causes(tiny_game):
    ax = draw(plots.reaction_reachability, tiny_game)
    assert texts(ax, "depth") == ["depth 0", "depth 1", "depth 2", "✗ blocked"]
    assert [len(extents(ax, f"matters {column}")) for column in texts(ax, "depth")] == [2, 1, 1, 1]
    assert texts(ax, "names") == ["A2, AB", "X", "Y", "Z"]
    assert texts(ax, "blocked") == ["Y → Z [LIGHT]", "Z"]
    assert texts(ax, "cause")[0] == "No card in the deck supplies LIGHT."


def test_reachability_says_what_the_baseline_had(tiny_game):
    ax = draw(plots.reaction_reachability, tiny_game.replace({"B.count": 0}), baseline=tiny_game)
    assert texts(ax, "reactions") == ["0 (was 1)", "0 (was 1)", "3 (was 1)"]


def test_a_network_of_thousands_is_legible(outside):
    folder = outside / "reaction-networks"
    start = json.loads((folder / "expected.json").read_bytes())["nucleogenesis"]["start"]
    reach = balance.load_cards(folder / "nucleogenesis.json").reachability(start=start)
    ax = draw(plots.reaction_reachability, reach)
    assert texts(ax, "matters")[-1] == "50"
    assert sum(int(count.replace(",", "")) for count in texts(ax, "reactions")) == 1760
    assert text_faults(ax.figure) == []
    assert "more reactions not drawn" in words(draw(plots.reaction_graph, reach))


def nodes(ax):
    found = [text for text in ax.texts if text.get_gid() == "node"]
    return [text.get_text() for text in sorted(found, key=lambda text: text.get_position()[0])]


def test_a_focus_shows_what_leads_to_it_and_what_follows(tiny_game):
    assert nodes(draw(plots.reaction_reachability, tiny_game, "X")) == [
        *("AB", "AB → X", "X", "X + A2 → Y", "Y")
    ]
    ax = draw(plots.reaction_graph, tiny_game, "X", 2)
    assert nodes(ax)[-2:] == ["Y → Z [LIGHT]", "Z"]
    assert texts(ax, "note").count("✗ blocked") == 2
    assert nodes(draw(plots.reaction_graph, tiny_game, "to_x")) == ["AB", "AB → X", "X"]


def test_a_route_goes_from_cards_to_the_matter(tiny_game):
    ax = draw(plots.route, tiny_game, "Y")
    assert set(nodes(ax)) == {"A + B", "AB", "AB → X", "X", "2 A", "A2", "X + A2 → Y", "Y"}
    assert (nodes(ax)[0], nodes(ax)[-1]) == ("A + B", "Y")
    assert "4 cards and 2 reactions" in words(ax)
    with pytest.raises(balance.DataError, match="no route to Z"):
        draw(plots.route, tiny_game, "Z")


def test_seats_stay_in_order_with_their_target(matches):
    ax = draw(plots.seats, matches)
    assert texts(ax, "row") == ["seat 1", "seat 2"]
    assert ends(ax) == approx(list(matches.seats["win_rate"]))
    assert extents(ax, "allowed")[0, :2] == approx([0.45, 0.55])


def test_timeouts_stand_apart_from_wins(matches):
    result = matches.model.with_rules(max_rounds=3).simulate(60, progress=False)
    ax = draw(plots.match_length, result)
    (timeouts,), won = extents(ax, "timeouts"), extents(ax, "won")
    assert timeouts[3] == approx(result.summary.at["timeout_rate", "mean"]) != 0
    assert won[:, 3].sum() + timeouts[3] == approx(1)
    assert timeouts[0] > won[:, 1].max() + 1


@pytest.mark.parametrize(
    ("plot", "table", "column"),
    [
        (plots.idle_cards, "cards", "idle_per_draw"),
        (plots.matter_damage, "matters", "damage"),
        (plots.reactions_fired, "reactions", "fire_rate"),
    ],
)
def test_rankings_draw_the_largest_values(matches, plot, table, column):
    largest = getattr(matches, table)[column].nlargest(5)
    assert ends(draw(plot, matches, rows=5)) == approx(list(largest))


def test_win_lift_draws_the_largest_of_either_sign(matches):
    lift = matches.cards["win_lift"]
    largest = lift[lift.abs().nlargest(8).index].sort_values(ascending=False)
    assert ends(draw(plots.win_lift, matches, rows=8)) == approx(list(largest))


def test_zones_hold_every_copy_in_every_round(matches):
    for card, copies in (
        ("O", matches.cards.set_index("name").at["O", "copies"]),
        (None, matches.cards["copies"].sum()),
    ):
        curves = lines(draw(plots.card_zones, matches, card), "copies")
        assert sum(curve[:, 1] for curve in curves) == approx(copies)


def test_attacks_with_no_defence_come_first(matches):
    attacks = matches.model.undefended()
    ax = draw(plots.defences, matches.model, rows=3)
    assert texts(ax, "row")[:3] == list(attacks["name"][:3])
    assert ends(ax) == approx(list(attacks["defence_probability"][:3]))


def test_an_action_is_worth_what_is_lost_without_it(matches):
    table = matches.action_values(runs=20, progress=False)
    ax = draw(plots.action_values, table)
    assert ends(ax) == approx(sorted(-table["difference"], reverse=True))
    without = table.set_index("name")["without_action"]
    for action, text in by_row(ax, "wins without it").items():
        assert float(text.split()[0]) == approx(100 * without[action], abs=5)
    assert text_faults(ax.figure) == []


def test_each_seat_is_set_against_its_fair_share(matches):
    table = matches.seats_by_players(runs=20, progress=False)
    ax = draw(plots.seats_by_players, table)
    assert texts(ax, "row")[2] == "3 players, seat 1"
    assert ends(ax) == approx(list(table["win_share"]))
    assert lines(ax, "marks")[0][:, 0] == approx(1 / table["players"].to_numpy())


def test_conclusions_that_change_come_first():
    rows = [
        ("a", "It is firm.", "health = 3", "holds"),
        ("a", "It is firm.", "search bot", "holds"),
        ("b", "It is frail.", "health = 3", "changes"),
        ("b", "It is frail.", "search bot", "holds"),
    ]
    table = pd.DataFrame(rows, columns=["conclusion", "statement", "variant", "status"])
    ax = draw(plots.robustness, table)
    assert texts(ax, "row") == ["It is frail.", "It is firm."]
    assert texts(ax, "remark") == ["✗ changes with health = 3", "✓ holds in every variant"]
    assert texts(ax, "holds in") == ["1 of 2", "2 of 2"]
    assert text_faults(ax.figure) == []
