from collections import Counter
from functools import cache
from itertools import combinations_with_replacement
from math import comb
from pathlib import Path
from random import Random

import numpy as np
import pytest

import balance
from balance.cards.engine.lookahead import Solitaire
from balance.cards.engine.state import MatchEvent
from benchmarks.decks import generated
from tests.cards.analysis.games import chemistry, game
from tests.cards.engine.games import random_game
from tests.cards.engine.table import Table
from tests.reference.match import Game, Match
from tests.reference.match_search import due, sequences

EXPANSION = Path(__file__).parents[2] / "cases" / "faults" / "two-play-kill" / "expansion.json"


@cache
def two_play_kill():
    return chemistry().extend(EXPANSION)


def kills(model):
    return model.findings.query("code == 'one-turn-kill'").set_index("subject")


def test_the_pair_that_wins_comes_first_with_its_exact_odds():
    best, deck = two_play_kill().combos().iloc[0], two_play_kill().card_set.deck_size
    assert (best["cards"], best["plays"]) == (("card-a", "card-b"), ("mA", "mB"))
    assert (best["damage"], best["wins"], best["chain"]) == (10, True, True)
    neither_or_one = 2 * comb(deck - 4, 8) - comb(deck - 8, 8)
    assert best["probability"] == pytest.approx(1 - neither_or_one / comb(deck, 8))


def test_the_audit_names_the_pair_and_neither_card_is_called_dead():
    finding = kills(two_play_kill()).loc["card-a + card-b"]
    assert finding["severity"] == "warning"
    assert finding["problem"] == "Playing mA, then mB wins in one turn."
    problems = two_play_kill().simulate(500, progress=False).problems
    [dead] = problems.loc[problems["code"] == "dead-card", "problem"]
    assert not {"A", "B"} & set(dead.replace(",", " ").split())


def test_greedy_wins_in_the_turn_in_which_it_is_dealt_the_pair():
    model, won = two_play_kill(), []
    result = model.simulate(1000, progress=False)
    simulation = result.estimate.simulation
    counts = simulation.counts(0, np.arange(result.runs))
    pair = [list(model.card_set.cards).index(card) for card in ("card-a", "card-b")]
    dealt = simulation.measures.counted(counts, MatchEvent.DEALT)[:, pair]
    for run in range(result.runs):
        if dealt[run].all():
            last = result.replay(run).iloc[-1]
            won.append((last["round"], last["text"]) == (1, "Seat 1 wins the match."))
    assert len(won) > 30
    assert sum(won) >= 0.9 * len(won)


def test_greedy_keeps_a_part_while_it_waits_for_the_other():
    model = two_play_kill()
    table = Table(model.card_set, model.rules)
    table.set_hands("card-a card-p card-mn card-si card-al card-p card-ca card-p")
    while table.seat == 0:
        table.make(table.bots_move())
    part = table.cards.index("card-a")
    assert table.count(MatchEvent.PLAYED, part) == table.count(MatchEvent.RETURNED, part) == 0
    assert table.count(MatchEvent.RETURNED, table.cards.index("card-p")) > 0


def plant(seed):
    """A random deck, and a tree of new reactions over new cards that ends in a kill."""
    dice, base = Random(seed), generated(seed)
    names = [f"x{n}" for n in range(dice.randint(2, base.rules.hand_size - 1))]
    cards = [{"id": name, "type": "atom", "count": dice.randint(1, 4)} for name in names]
    matters, reactions, loose, hand = [], [], [], list(names)
    while names:
        cut = dice.choice([1, 1, 2]) if len(names) > 2 else 1
        matters.append({"id": f"of-{names[0]}", "composition": names[:cut]})
        loose.append(matters[-1]["id"])
        names = names[cut:]
    while len(loose) > 1:
        reactants = [loose.pop(dice.randrange(len(loose))) for _ in loose[: dice.choice([2, 3])]]
        matters.append({"id": f"made{len(reactions)}"})
        loose.append(matters[-1]["id"])
        reactions.append(
            {"id": f"step{len(reactions)}", "reactants": reactants, "products": loose[-1:]}
        )
    matters[-1]["damage_type"] = "GENERAL"
    reactions[-1]["products"] *= base.rules.health
    if dice.random() < 0.5:
        cards.append({"id": "fuse", "effects": ["FUSE"], "count": 1})
        reactions[-1]["conditions"], hand = ["FUSE"], [*hand, "fuse"]
    return base.extend({"cards": cards, "matters": matters, "reactions": reactions}), sorted(hand)


@pytest.mark.parametrize("seed", range(12))
def test_a_planted_kill_is_found_by_the_audit_and_played_by_search(seed):
    model, hand = plant(seed)
    assert " + ".join(hand) in kills(model).index
    table = Table(model.card_set, model.rules, "search")
    table.set_hands(" ".join(hand))
    while not table.finished and table.round == 1:
        table.make(table.bots_move())
    assert list(table.health) == [model.rules.health, 0]


def best_by_the_reference(cards, rules, hand):
    match = Match(Game(cards, rules), 0, 0)
    match.player.hand = Counter(hand)
    return max(due(state, 1) for _, state in sequences(match, 1))


def test_rows_are_real_and_no_hand_does_more_than_the_best_of_them():
    rows = 0
    for seed in range(700, 740):
        cards, rules = random_game(seed)
        settings = {**rules.as_written(), "teams": [], "actions": {}, "first_attack_round": 1}
        model = balance.CardGame(cards, rules).with_rules(settings, hand_size=3, health=1000)
        found = model.combos(effort=10**6) if not model.loops()["reachable"].any() else None
        if found is None or model.unplayable:
            continue
        for row in found.itertuples():
            best = best_by_the_reference(cards, model.rules, row.cards)
            assert (row.damage, row.total_damage) == best
        hands = [
            hand
            for hand in combinations_with_replacement(cards.cards, 3)
            if all(hand.count(card) <= cards.cards[card].copies for card in hand)
        ]
        most = max(best_by_the_reference(cards, model.rules, hand)[0] for hand in hands)
        assert max(found["damage"], default=0) == most, seed
        rows += len(found)
    assert rows > 30


def test_house_rules_and_actions_bound_what_a_turn_can_do():
    model = game("A:20", "a!=A")
    assert list(model.combos()["damage"]) == [4, 3, 2, 1]
    assert kills(model)["problem"].tolist() == ["One hand can win in one turn."]
    assert kills(model.with_rules(max_attacks=3)).empty
    assert kills(model.replace(kills(model)["changes"].iloc[0])).empty
    assert kills(game("A:9 B:9", "a=A b=B x!", "a b > x x x x", actions={"covert": False})).empty


def test_the_audit_plays_no_hand_where_the_damage_of_a_card_rules_out_a_kill(monkeypatch):
    model = game("A:20", "a!=A")
    assert len(kills(model.with_rules(health=8))) == 1
    monkeypatch.delattr(Solitaire, "best_turn")
    assert kills(model.with_rules(health=9)).empty


def test_a_search_that_is_cut_short_says_so():
    with pytest.warns(UserWarning, match="cut short"):
        found = chemistry().combos(effort=100)
    assert found.attrs["cut_short"]
    assert "cut short" in found.attrs["method"]


def test_a_game_without_cards_or_damage_has_no_combos():
    assert game("", "a b", "a > b").combos().empty
    assert game("A:20", "a=A").combos().empty


def plant_in_the_bundled_game(seed, plays):
    """Harmless matters of two of the game's own cards, which react in a row and then just win."""
    dice, base = Random(seed), chemistry()
    rare = [id for id, card in base.card_set.cards.items() if card.is_atom and card.copies <= 4]
    hand = dice.sample(rare, 2 * plays)
    matters = [{"id": f"p{n}", "composition": hand[2 * n : 2 * n + 2]} for n in range(plays)]
    matters += [{"id": f"q{n}"} for n in range(1, plays)]
    matters[-1]["damage_type"] = "GENERAL"
    reactions = [
        {
            "id": f"s{n}",
            "reactants": [f"q{n - 1}" if n > 1 else "p0", f"p{n}"],
            "products": [f"q{n}"],
        }
        for n in range(1, plays)
    ]
    reactions[-1]["products"] *= base.rules.health
    return base.extend({"matters": matters, "reactions": reactions}), sorted(hand)


@pytest.mark.parametrize("plays", [2, 3, 4])
def test_a_rare_kill_is_named_among_those_that_the_game_has_already(plays):
    model, hand = plant_in_the_bundled_game(plays, plays)
    assert "p0" in kills(model).at[" + ".join(hand), "problem"]


def test_a_search_that_is_cut_short_still_finds_the_cheapest_way_to_a_kill():
    model, hand = plant_in_the_bundled_game(0, 4)
    with pytest.warns(UserWarning, match="cut short"):
        assert tuple(hand) in set(model.combos(effort=5000)["cards"])
