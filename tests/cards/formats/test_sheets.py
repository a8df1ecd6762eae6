"""Card games from tables, workbooks, DataFrames and mappings."""

import contextlib
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import balance
from balance import DataError
from balance.cards.formats.cells import field_cell, read_list
from balance.cards.formats.layouts import looks_like_cards
from balance.cards.formats.sources import read_card_set
from balance.files.tree import Tree
from tests.cards.formats.games import SHEETS, codes, mapped_files, refusal, small_game, write

CLEAN = read_card_set(SHEETS)


@pytest.fixture
def sheets(tmp_path):
    return Path(shutil.copytree(SHEETS, tmp_path / "deck"))


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def frames():
    return {path.stem: pd.read_csv(path) for path in SHEETS.iterdir()}


def workbook(path, tables):
    with pd.ExcelWriter(path) as writer:
        for name, table in tables.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2)
    return path


def test_a_folder_of_tables():
    game = balance.load(SHEETS)
    assert game.contents == "4 kinds of card, 5 matters and 2 reactions"
    assert game.reactions.loc["burn", "reactants"] == ["h2", "h2", "o2"]
    assert game.matters.loc["h2o", "composition"] == ["card-h", "card-h", "card-o"]
    assert game.matters.loc["hcl", "categories"] == ["strong_acid", "corrosive"]
    assert game.cards.loc["card-spark", "effects"] == ["IGNITE", "HEAT"]
    assert not codes(CLEAN)


def test_a_workbook_and_dataframes_give_the_same_game(tmp_path):
    tables = frames()
    book = workbook(tmp_path / "deck.xlsx", {"Notes": pd.DataFrame({"a": [1]}), **tables})
    assert balance.load(book).card_set == balance.load(tmp_path).card_set == CLEAN
    assert balance.load(tables).card_set == read_card_set(list(tables.values())) == CLEAN
    unnamed = workbook(tmp_path / "other.xlsx", dict(zip("abc", tables.values(), strict=True)))
    assert read_card_set(unnamed) == CLEAN


def test_the_tables_of_a_game_load_as_that_game():
    game = balance.load_cards(SHEETS)
    again = balance.load_cards(
        {"cards": game.cards, "matters": game.matters, "reactions": game.reactions}
    )
    assert again.simulate(20).summary.equals(game.simulate(20).summary)


@pytest.mark.parametrize("empty", [np.nan, pd.NA, None])
def test_an_empty_cell_is_absent(empty):
    rows = {
        "cards": [{"id": "a", "count": empty, "effects": empty, "name": empty}],
        "reactions": [
            {"id": "r", "conditions": empty, "priority": empty, "products": ["m", empty]}
        ],
    }
    clean = read_card_set({"cards": [{"id": "a"}], "reactions": [{"id": "r", "products": "m"}]})
    assert read_card_set(rows) == clean
    rows["reactions"][0]["products"] = "m"
    assert read_card_set({kind: pd.DataFrame(own) for kind, own in rows.items()}) == clean
    matter = read_card_set({"matters": [{"id": "m", "damage_type": np.nan}]}).matters["m"]
    assert not matter.declares_damage


@pytest.mark.parametrize(
    "files",
    [
        {
            "Cartes.csv": "Nom;Type;Quantité;Effets\nH;atome;8;\nFeu;condition;3;IGNITE",
            "Matières.csv": "Formule;Type de dégâts;Force de corrosion;Attaque illégale\n"
            "H2;corrosion;forte;oui\nH;aucun;;",
            "Réactions.csv": "Réactif 1;Réactif 2;Produits;Conditions;Priorité\nH;H;H₂↑;IGNITE;1,5",
        },
        {
            "卡牌.csv": "名称,类型,数量（张）,效果\nH,原子,8,\nFeu,条件,3,IGNITE",
            "物质.csv": "化学式,伤害类型,腐蚀强度,非法进攻\nH2,腐蚀,强,是\nH,无,,",
            "Deck - 反应.csv": "方程式,条件,优先级\n2H＝H2,IGNITE,1.5",
        },
    ],
)
def test_french_and_chinese_titles(tmp_path, files):
    matter = {"damage_type": "CORROSION", "corrosion_strength": "strong", "is_illegal_attack": True}
    reaction = {"reactants": ["H", "H"], "products": "H2", "conditions": "IGNITE", "priority": 1.5}
    game = {
        "cards": [
            {"id": "H", "type": "atom", "count": 8},
            {"id": "Feu", "type": "condition", "count": 3, "effects": "IGNITE"},
        ],
        "matters": [
            {"id": "H2", "formula": "H2", "composition": ["H", "H"], **matter},
            {"id": "H", "formula": "H", "damage_type": None},
        ],
        "reactions": [reaction],
    }
    loaded = balance.load(write(tmp_path, files)).card_set
    (reaction["id"],) = loaded.reactions
    assert loaded == read_card_set(game)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("cards.csv", "effects", "efects", "Did you mean 'effects'"),
        ("cards.csv", "type,count", "copies,quantity", "could each be the count"),
        ("cards.csv", "atom,8", "atom,eight", "cards.csv: row 2, count: should be a finite number"),
        ("cards.csv", "atom,8", "atom,8.5", "cards.csv: row 2, count"),
        ("cards.csv", "card-cl", "Halogens,,,,\ncard-cl", "a card or a heading"),
        ("cards.csv", "card-cl,", "card-h,", "used twice"),
        ("matters.csv", "id,formula", "a,b", "has no column 'id' or"),
        ("matters.csv", "HCl", "NH4+", "could count atoms or be the charge"),
        ("matters.csv", "HCl", "H99999", "more than the limit"),
        ("reactions.csv", "->", "gives", "should have one arrow"),
        ("reactions.csv", "+ O2", "+ 0.5 O2", "a whole number of times"),
    ],
)
def test_what_cannot_be_read_stops_the_load(sheets, file, old, new, expected):
    edit(sheets / file, old, new)
    assert expected in refusal(sheets)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("reactions.csv", "id,equation\nbrûle,H2 -> O2".encode("cp1252"), "is not UTF-8"),
        ("réactons.csv", "id,equation\nbrûle,H2 -> O2".encode("cp1252"), "is not UTF-8"),
        ("reactions.csv", b"", "is empty"),
        ("reactions.csv", b"id,what\nr,H2 -> O2", "has no column 'equation'"),
        ("reactions.ods", b"PK", "Save it as xlsx"),
        ("more.xlsx", b"PK", "not a readable xlsx"),
        ("reactions.json", b"[{", "cut short"),
    ],
)
def test_a_file_that_looks_like_a_table_of_the_game_is_not_dropped(sheets, name, content, expected):
    (sheets / "reactions.csv").unlink()
    (sheets / name).write_bytes(content)
    with pytest.raises(DataError, match=expected):
        balance.load(sheets)


def test_what_is_left_out_is_said(sheets):
    edit(sheets / "cards.csv", "effects\n", "effects,mass,art\n")
    edit(sheets / "cards.csv", "8,\n", "8,,1,Anon\nCounts are from the last test,,,,\n")
    shutil.copy(sheets / "matters.csv", sheets / "old.csv")
    cards = read_card_set(sheets)
    assert cards == CLEAN
    assert cards.cards["card-h"].fields["art"] == "Anon"
    assert codes(cards) == [
        ("passed-over", "cards.csv, row 3"),
        ("passed-over", "old.csv"),
        ("unused-numbers", "mass"),
    ]
    write(sheets, {"game.json": small_game()})
    assert ("passed-over", "reactions.csv") in codes(read_card_set(sheets))


def test_unused_numbers_get_one_finding_in_any_layout():
    game = read_card_set({"cards": [{"id": "a", "copies": 9}, {"id": "b", "copies": 2}]})
    both = read_card_set({"matters": [{"id": "m", "harm": 2}]}, game)
    assert codes(both) == [("unused-numbers", "copies and harm")]


def test_an_economy_is_not_taken_for_cards(tmp_path):
    write(tmp_path, {"reactions.csv": "building,operation,key,amount\nvat,add,acid,2"})
    assert not looks_like_cards(tmp_path)
    assert not looks_like_cards(tmp_path / "reactions.csv")
    assert looks_like_cards(SHEETS / "reactions.csv")


def test_an_expansion_may_be_one_table():
    more = pd.DataFrame({"id": ["split"], "equation": ["2 HCl = H2 + Cl2"]})
    assert balance.load(SHEETS).extend(more).reactions.loc["split", "products"] == ["h2", "cl2"]


def test_a_mapping(tmp_path):
    folder = write(tmp_path / "game", mapped_files())
    game = balance.load(folder)
    assert game.card_set == CLEAN
    assert codes(game.card_set) == [("unused-numbers", "stats")]
    mapping = (folder / "mapping.toml").rename(tmp_path / "mine.toml")
    assert balance.load(folder, mapping=mapping).card_set == CLEAN
    edit(mapping, "stats.copies", "stats.copis")
    assert "matches in no record" in refusal(folder, mapping=mapping)


def test_a_mapping_of_amounts_and_of_data_in_memory():
    data = [{"key": "w", "parts": [{"card": "H", "n": 2}, {"card": "O", "n": 1}]}]
    parts = {"each": "$.parts[*]", "key": "$.card", "amount": "$.n"}
    cards = read_card_set(data, CLEAN, mapping={"matters": {"id": "$.key", "composition": parts}})
    assert cards.matters["w"].composition == CLEAN.matters["h2o"].composition


def test_a_mapping_may_give_the_encoding_alone(sheets):
    path = sheets / "cards.csv"
    path.write_bytes(path.read_text(encoding="utf-8").encode("gbk"))
    (sheets / "reactions.csv").write_bytes(b"id,equation\n")
    write(sheets, {"mapping.toml": 'encoding = "gbk"'})
    assert balance.load(sheets).card_set.cards == CLEAN.cards


def test_a_saved_file_beside_a_mapping_is_read_as_itself(tmp_path):
    game = balance.load(write(tmp_path, mapped_files())).replace({"card-h.count": 1})
    for name in ("saved.json", "saved.xlsx"):
        assert balance.load(game.save(tmp_path / name)).card_set == game.card_set


@pytest.mark.parametrize("source", [small_game(), SHEETS, balance.example("chemistry")])
def test_a_saved_workbook_loads_back_equal(tmp_path, source):
    game = balance.load_cards(source)
    again = balance.load(game.save(tmp_path / "deck.xlsx"))
    assert (again.card_set, again.name) == (game.card_set, game.name)
    assert again.card_set.assets == game.card_set.assets
    assert list(again.cards.index) == list(game.cards.index)
    with pytest.raises(DataError, match="already exists"):
        game.save(tmp_path / "deck.xlsx")


def test_odd_names_stay_text_in_a_workbook(tmp_path):
    ids = ["=1+1", "007", "a, b", "2 H", "none", "x -> y", "A note of four words"]
    game = balance.load_cards(
        {
            "cards": [{"id": key, "effects": [key]} for key in ids],
            "matters": [{"id": key, "composition": [key, key]} for key in ids] + [{"id": "x: y"}],
            "reactions": [{"id": "r", "reactants": ids, "products": ["007"]}],
        }
    )
    path = game.save(tmp_path / "deck.xlsx")
    assert read_card_set(path) == game.card_set
    assert openpyxl.load_workbook(path)["cards"]["A2"].data_type == "s"


def test_what_a_workbook_cannot_hold_is_refused(tmp_path):
    with pytest.raises(DataError, match="cannot hold"):
        balance.load_cards({"cards": [{"id": "a\x01"}]}).save(tmp_path / "deck.xlsx")
    assert not list(tmp_path.iterdir())


_TEXTS = st.text("H2O x+,;->=[]'\"().0点", max_size=12)


@given(st.lists(_TEXTS.map(str.strip).filter(bool), min_size=1, max_size=3), st.booleans())
def test_any_list_survives_a_cell(names, counted):
    cell = field_cell("reactants" if counted else "effects", names)
    assert read_list(Tree(cell, "").top, counted=counted) == names


@given(_TEXTS, _TEXTS, _TEXTS)
def test_any_cell_is_read_or_refused_clearly(equation, formula, effects):
    tables = {
        "cards": pd.DataFrame({"id": ["a"], "effects": [effects]}),
        "matters": pd.DataFrame({"id": ["m"], "formula": [formula]}),
        "reactions": pd.DataFrame({"id": ["r"], "equation": [equation]}),
    }
    with contextlib.suppress(DataError):
        assert list(read_card_set(tables).cards) == ["a"]


def typed(reactions, **tables):
    cards = pd.DataFrame({"Symbol": ["C", "O"], "Name": ["Carbon", "Oxygen"], "# of copies": 9})
    matters = pd.DataFrame({"formula": ["C", "O2", "CO", "CO2"]})
    frames = {"cards": cards, "matters": matters, "reactions": pd.DataFrame(reactions, index=[0])}
    return balance.load_cards(frames | tables).card_set


@pytest.mark.parametrize(
    "equation", ["C + O2 =HEAT= CO2↑", "C + O2 --HEAT--> CO2", "C + O2 → CO2 [HEAT]"]
)
def test_an_equation_may_carry_its_conditions(equation):
    (reaction,) = typed({"Reaction": equation}).reactions.values()
    assert (reaction.reactants, reaction.products) == (("C", "O2"), ("CO2",))
    assert reaction.conditions == ("HEAT",)


@pytest.mark.parametrize(
    ("sides", "cause"),
    [
        (("C, CO2", "CO2"), "has the reactants C . O2, but the column of reactants has C . CO2"),
        (("C, O2", "2 CO2"), "has the products CO2, but the column of products has 2 CO2"),
        (("C, O2", None), "the column of products has nothing"),
    ],
)
def test_an_equation_must_agree_with_the_sides_beside_it(sides, cause):
    row = {"equation": "C + O2 -> CO2", "reactants": "O₂, C", "products": "CO2"}
    assert len(typed(row).reactions) == 1
    with pytest.raises(DataError, match=cause):
        typed(row | dict(zip(("reactants", "products"), sides, strict=True)))


def test_harm_and_solubility_in_everyday_words():
    columns = {"Damage": ["Toxic", "corrosive"], "Soluble": ["no", "可溶"], "Illegal": ["x", None]}
    matters = pd.DataFrame({"formula": ["CO", "CO2"], **columns})
    cards = typed({"equation": "CO -> CO2"}, matters=matters)
    read = [(m.declared_damage, m.is_soluble, m.is_illegal_attack) for m in cards.matters.values()]
    assert read == [("POISONING", False, True), ("CORROSION", True, False)]
    assert (cards.deck_size, cards.matters["CO"].composition) == (18, ("C", "O"))
