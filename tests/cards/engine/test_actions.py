"""Each action and each step of a turn, played by hand on the compiled engine."""

from collections import Counter
from dataclasses import replace

import pytest

from balance.cards.engine.state import MatchEvent
from balance.cards.rules.supply import attacking_matters
from tests.cards.engine.games import SMALL, rules_of
from tests.cards.engine.table import Table
from tests.reference.match import Move


def table_with(*hands, **settings):
    """Nobody draws at the end of a turn unless the test says so."""
    table = Table(SMALL, rules_of(**{"health": 5, "draw": 0, "first_round_draw": 0} | settings))
    table.set_hands(*hands)
    return table


def attacked_with(matter, reply, **settings):
    """Seat 0 has attacked seat 1, whose turn it is."""
    table = table_with(" ".join(SMALL.matters[matter].composition), reply, **settings)
    table.play("attack", 1, matter)
    table.end_turn()
    return table


def cards(names):
    return Counter(names.split())


def test_an_attack_does_damage_when_its_target_ends_a_turn():
    table = attacked_with("HCl", "")
    assert table.instances(1) == [("HCl", 0, 1, ["Cl", "H"])]
    assert list(table.health) == [5, 5]
    table.end_turn()
    assert list(table.health) == [5, 3]
    assert (table.zone(1), table.discard) == ([], cards("H Cl"))


def test_poison_does_damage_twice():
    table, health = attacked_with("CO", ""), []
    for _ in range(5):
        table.end_turn()
        health.append(table.health[1])
    assert health == [4, 4, 3, 3, 3]


def test_conditions_can_turn_a_harmless_matter_into_an_attack():
    table = table_with("Mg C O O O flame")
    table.play("attack", 1, "CaCO3", "flame")
    assert table.instances(1) == [("CO2", 0, 1, ["C", "Mg", "O", "O", "O"]), ("fumes", 0, 2, [])]
    assert table.discard == cards("flame")


@pytest.mark.parametrize(("damages", "health"), [(True, 4), (False, 5)])
def test_a_product_without_cards_does_damage_unless_switched_off(damages, health):
    table = table_with("Mg C O O O flame", cardless_products_damage=damages)
    table.play("attack", 1, "CaCO3", "flame")
    table.end_turn()
    table.end_turn()
    assert table.health[1] == health


def test_an_illegal_attack_cannot_attack_or_complete_but_defends_and_dispels():
    table = table_with("H C N Na O H", "H C N C N")
    assert "HCN" not in {move.matter for move in table.legal_moves()}
    table.play("attack", 1, "NaOH")
    table.play("open", 1, cards="H")
    assert not table.legal_moves("complete")
    table.end_turn()
    table.play("dispel", 1, "HCN")
    table.play("defend", 1, "HCN")


def test_an_illegal_attack_is_legal_with_a_condition_that_makes_it_a_damaging_product():
    barred = replace(SMALL.matters["CaCO3"], declared_damage="GENERAL", is_illegal_attack=True)
    game = replace(SMALL, matters=SMALL.matters | {"CaCO3": barred})
    table = Table(game, rules_of())
    table.set_hands("Mg C O O O flame")
    plays = {move for move in table.legal_moves() if move.matter == "CaCO3"}
    assert plays == {Move("attack", 1, "CaCO3", ("flame",))}
    assert barred in attacking_matters(game, rules_of())
    assert game.matters["HCN"] not in attacking_matters(game, rules_of())


def test_a_covert_play_is_harmless_and_carries_no_conditions():
    table = table_with("S flame")
    assert table.legal_moves("covert") == {Move("covert", 1, "S")}
    table.play("covert", 1, "S")
    for expected in (["S"], ["S"], ["S"], []):
        table.end_turn()
        assert table.zone(1) == expected
    assert list(table.health) == [5, 5]


def test_an_assist_reacts_with_what_is_there_and_becomes_its_source():
    table = table_with("S", "O O flame flame", players=3)
    table.play("covert", 2, "S")
    table.end_turn()
    table.play("assist", 2, "O2", "flame")
    assert table.instances(2) == [("SO2", 1, 2, ["O", "O", "S"])]
    assert (table.hand(1), table.discard) == (cards("flame"), cards("flame"))


def test_a_condition_alone_can_assist_and_the_newest_reactant_is_the_source():
    table = table_with("S O O", "flame", players=3)
    table.play("covert", 2, "S")
    table.play("covert", 2, "O2")
    table.end_turn()
    table.play("assist", 2, None, "flame")
    assert table.instances(2) == [("SO2", 0, 2, ["O", "O", "S"])]


def test_a_defence_discards_its_products():
    table = attacked_with("HCl", "Na O H")
    table.play("defend", 1, "NaOH")
    assert (table.zone(1), table.discard) == ([], cards("H Cl Na O H"))
    assert table.count(MatchEvent.DEFENDED, table.matters.index("HCl")) == 1


def test_a_defence_may_need_a_condition_and_is_never_a_metal():
    assert not attacked_with("CO", "O O").legal_moves("defend")
    attacked_with("CO", "O O flame").play("defend", 1, "O2", "flame")
    assert not attacked_with("HCl", "Mg").legal_moves("defend")


def test_allies_are_defended_and_healed_and_never_attacked():
    table = table_with("H Cl", "Na O H Na Cl", players=4, teams=[[1, 4], [2, 3]])
    assert {move.target for move in table.legal_moves("attack")} == {1, 2}
    table.play("attack", 2, "HCl")
    table.end_turn()
    table.health[2] = 1
    table.play("defend", 2, "NaOH")
    table.play("heal", 2, "NaCl")
    assert (table.zone(2), table.health[2]) == ([], 2)


def test_an_opened_card_waits_alone_and_does_not_react():
    table = table_with("Mg H Cl S flame")
    assert Move("open", 1, None, ("flame",)) not in table.legal_moves()
    table.play("open", 1, cards="Mg")
    assert not table.legal_moves("open")
    table.play("attack", 1, "HCl")
    assert table.zone(1) == ["HCl"]
    for _ in range(6):
        table.end_turn()
    assert table.opened(1) == "Mg"


def test_whoever_completes_is_the_source():
    table = table_with("Ag", "Cl", players=3)
    table.play("open", 2, cards="Ag")
    table.end_turn()
    table.play("complete", 2, "AgCl")
    assert (table.opened(2), table.instances(2)) == (None, [("AgCl", 1, 1, ["Ag", "Cl"])])


def test_open_and_complete_build_a_matter_one_card_larger_than_a_hand():
    table = table_with("S O", hand_size=2, oxygen_draw=0)
    table.play("open", 1, cards="S")
    table.set_hands("O O")
    table.play("complete", 1, "SO2")


def test_a_dispelled_matter_is_discarded():
    table = table_with("Cl", "Ag Na")
    table.play("open", 1, cards="Cl")
    table.end_turn()
    assert table.legal_moves("dispel") == {Move("dispel", 1, "AgCl")}
    table.play("dispel", 1, "AgCl")
    assert (table.opened(1), table.zone(1), table.discard) == (None, [], cards("Ag Cl"))


def test_healing_stops_at_the_starting_health_unless_allowed():
    table = table_with("Na Cl Na Cl")
    table.health[0] = 4
    table.play("heal", 0, "NaCl")
    assert (table.health[0], table.discard) == (5, cards("Na Cl"))
    assert not table.legal_moves("heal")
    table = table_with("Na Cl", heal_above_start=True)
    table.play("heal", 0, "NaCl")
    assert table.health[0] == 6


def test_a_mulligan_draws_as_many_once_a_turn():
    table = table_with("Ag Mg S")
    table.play("mulligan", 0, cards="Ag Mg")
    assert (table.hand(0).total(), table.discard) == (3, cards("Ag Mg"))
    assert not table.legal_moves("mulligan")
    table.end_turn()
    table.end_turn()
    assert table.legal_moves("mulligan")


def test_oxygen_draws_once_a_turn():
    table = table_with("O O O O", oxygen_draw=3)
    table.play("oxygen", 0, "O2")
    assert (table.hand(0).total(), table.discard) == (5, cards("O O"))
    assert not table.legal_moves("oxygen")


def test_only_a_soluble_matter_crystallises():
    assert not attacked_with("AgCl", "crystal").legal_moves("crystallise")
    table = attacked_with("HCl", "crystal")
    table.play("crystallise", 1, "HCl", "crystal")
    assert (table.zone(1), table.discard) == ([], cards("H Cl crystal"))


def test_extracted_cards_fill_the_hand_to_its_limit():
    table = attacked_with("SO2", "extract Mg", hand_size=3)
    table.play("extract", 1, "SO2", "extract")
    assert (table.hand(1), table.discard) == (cards("Mg O O"), cards("S extract"))
    assert table.zone(1) == []


def test_an_action_can_be_off_for_one_seat():
    table = table_with("H Cl", "H Cl", actions={"seat1": {"attack": False}})
    assert not table.legal_moves("attack")
    table.end_turn()
    assert table.legal_moves("attack")


def test_general_damage_settles_first_and_the_last_damage_earns_the_kill():
    table = table_with("C O", "Ag Cl", "Mg", players=3, health=2)
    table.play("attack", 2, "CO")
    table.end_turn()
    table.play("attack", 2, "AgCl")
    table.end_turn()
    table.end_turn()
    assert [table.count(MatchEvent.CREDITED, seat) for seat in table.seats] == [1, 1, 0]
    assert [table.count(MatchEvent.KILLED, seat) for seat in table.seats] == [1, 0, 0]
    assert [table.hand(seat).total() for seat in table.seats] == [2, 0, 0]
    assert table.discard == cards("C O Ag Cl Mg")
    table.end_turn()
    table.end_turn()
    assert (table.round, table.seat, table.finished) == (3, 0, False)


def test_team_mates_draw_for_a_kill_and_win_together():
    table = table_with("H Cl H Cl", players=4, teams=[[1, 3], [2, 4]], health=1)
    table.play("attack", 1, "HCl")
    table.play("attack", 3, "HCl")
    table.end_turn()
    table.end_turn()
    assert [table.hand(seat).total() for seat in table.seats] == [2, 0, 2, 0]
    table.end_turn()
    table.end_turn()
    assert table.finished
    assert [table.count(MatchEvent.WON, seat) for seat in table.seats] == [1, 0, 1, 0]


def test_the_first_two_seats_draw_less_in_the_first_round():
    table = table_with(players=3, draw=4, first_round_draw=3, hand_size=7)
    for expected in ([3, 3, 4], [7, 7, 7]):
        for _ in table.seats:
            table.end_turn()
        assert [table.hand(seat).total() for seat in table.seats] == expected


def test_an_empty_deck_takes_the_discard_pile_and_then_the_draw_stops():
    table = table_with("Na Cl", heal_above_start=True, first_round_draw=3)
    table.play("heal", 0, "NaCl")
    table.stack_deck([])
    table.make(Move("end", 0))
    assert (table.hand(0), table.deck, table.discard) == (cards("Na Cl"), Counter(), Counter())


def test_a_timeout_is_no_ones_win():
    table = table_with(max_rounds=1)
    table.end_turn()
    table.end_turn()
    assert table.finished
    assert (
        table.count(MatchEvent.TIMED_OUT),
        table.count(MatchEvent.WON, 0),
        table.count(MatchEvent.WON, 1),
    ) == (
        1,
        0,
        0,
    )
