"""A matter's harm and a reaction's existence as parameters, and taking things out."""

import json

import pandas as pd
import pytest

import balance
from balance.errors import DataError
from tests.cards.analysis.games import chemistry, game

EDITS = {
    "matter-hcl.damage_type": 0,
    "matter-h2o.damage_type": 3,
    "matter-h2so4.corrosion_strength": 0,
    "matter-co.is_illegal_attack": 1,
    "reaction-h2-cl2.exists": 0,
}


def small(**rules):
    cards, matters = "H:20 O:20 Fire:2:HEAT", "h2=H,H o2=O,O water=H,H,O acid!=H,O"
    return game(cards, matters, "h2 o2 > water | HEAT", "acid water > h2", **rules)


def test_the_parameters_read_and_change_the_fields():
    before, after = chemistry(), chemistry().replace(EDITS)
    assert before.parameters[list(EDITS)].tolist() == [2, 0, 1, 0, 1]
    assert after.parameters[list(EDITS)].to_dict() == EDITS
    matters = after.matters.loc[["matter-hcl", "matter-h2o", "matter-h2so4"]]
    assert matters["damage"].tolist() == [0, 1, 1]
    assert matters["damage_type"].tolist() == [None, "POISONING", "CORROSION"]
    assert "reaction-h2-cl2" not in after.reactions.index
    assert not after.react(["H2", "Cl2"], ["IGNITE"]).fired
    assert after.parameter_specs["reaction-h2-cl2.exists"].label.startswith("H2 + Cl2 → HCl")


def test_changed_back_the_game_is_as_it_was_written():
    original = chemistry().parameters
    assert chemistry().replace(EDITS).replace(original[list(EDITS)]) == chemistry()
    assert chemistry().replace(original).card_set == chemistry().card_set


@pytest.mark.parametrize("null_is_harmless", [True, False])
def test_a_matter_made_harmless_is_so_under_either_reading_of_null(null_is_harmless):
    tame = small(null_damage_is_harmless=null_is_harmless).replace({"acid.damage_type": 0})
    assert tame.matters.at["acid", "damage"] == 0
    assert "damage-contradiction" not in set(tame.findings["code"])


def layouts(folder):
    yield balance.example("chemistry")
    yield chemistry().save(folder / "one.json")
    yield (book := chemistry().save(folder / "book.xlsx"))
    (tables := folder / "tables").mkdir()
    for name, sheet in pd.read_excel(book, ["cards", "matters", "reactions"]).items():
        absent = ["damage_type", "corrosion_strength", "is_illegal_attack"]
        sheet.drop(columns=absent, errors="ignore").to_csv(tables / f"{name}.csv", index=False)
    yield tables


def test_every_layout_takes_the_changes(tmp_path):
    for number, source in enumerate(layouts(tmp_path)):
        changed = balance.load(source).replace(EDITS).without("card-mn", "matter-cus")
        again = balance.load(changed.export(tmp_path / f"out{number}"))
        assert again.card_set == changed.card_set
        assert "error" not in set(again.findings["severity"])
    written = json.loads((tmp_path / "out0/matter/id/matter-hcl").read_text("utf-8"))
    assert (written["damage_type"], written["categories"]) == (None, [])
    assert not (tmp_path / "out0/reaction/id/reaction-h2-cl2").exists()


def test_a_reaction_that_is_off_keeps_its_metrics_and_its_target_until_exported(tmp_path):
    off = small(targets={"fire_rate.r1": {"min": 0.01}}).replace({"r1.exists": 0})
    result = off.simulate(20)
    assert not result.targets.at["fire_rate.r1", "met"]
    assert result.reactions.loc["r1", ["fired", "status"]].tolist() == [0, "cannot happen"]
    assert not balance.load(off.export(tmp_path / "out")).targets


def test_a_card_takes_its_matters_reactions_targets_and_start():
    targets = {name: {"max": 0.5} for name in ("built.o2", "fired.r2", "win_lift.O", "built.h2")}
    rest = small(targets=targets, start=["h2", "o2"]).replace({"O.count": 9}).without("O")
    assert (list(rest.matters.index), len(rest.reactions)) == (["h2"], 0)
    assert (list(rest.targets), rest.rules.start, rest.edits) == (["built.h2"], ("h2",), {})


def test_a_condition_outlives_its_card():
    rest = small().without("Fire")
    assert len(rest.reactions) == 2
    assert "missing-condition" in set(rest.findings["code"])


def test_things_are_found_by_any_name_and_never_by_a_guess():
    assert "card-extract" not in chemistry().without("Extract").cards.index
    assert "matter-h2o" not in chemistry().without("水").matters.index
    assert "card-c" in chemistry().without(("matter", "matter-c")).cards.index
    with pytest.raises(DataError, match=r"more than one .* is called 'C'"):
        chemistry().without("C")
    with pytest.raises(DataError, match="Did you mean 'card-extract'"):
        chemistry().without("card-extrakt")


def test_luck_survives_taking_out_what_no_match_meets():
    game = chemistry().extend({"matters": [{"id": "a"}], "reactions": [_UNMET]})
    rounds = [
        each.simulate(50).summary.at["rounds", "mean"]
        for each in (game, game.without("a"), game.replace({"aa.exists": 0, "a.damage_type": 3}))
    ]
    assert len(set(rounds)) == 1


_UNMET = {"id": "aa", "reactants": ["a", "a"], "products": ["a"]}
