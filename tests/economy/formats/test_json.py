import json
import subprocess
import sys
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import balance
from balance import limits
from balance.economy.formats import read_catalogue
from balance.economy.spec import Building, Effect
from balance.errors import DataError
from tests.economy.formats.samples import building, effect, facility, lines, refusal, write

CLEAN = building()
NAMELESS = {"nom": "Bière", "effets": [effect()]}


def test_keys_and_stocks():
    effects = (
        effect("check", 50, "population", "POP"),
        effect("sup", 10, "prod_ressource", "R001"),
        effect("keep", 100, "biere", "stockage"),
    )
    assert read_catalogue([building("B", *effects)]).buildings["B"].effects == (
        Effect("check", "population", 50, True, "POP"),
        Effect("sup", "R001", 10, True),
        Effect("keep", "biere", 100, False, "stockage"),
    )


def test_a_facility():
    farm = facility(
        displayName="农场",
        category="agriculture",
        buildCost={"type": "Wood", "amount": "30"},
        buildTime=2.5,
        dailyConsumption=None,
        upgradeTarget="Farm2",
        requiresOperator=True,
        icon="farm.png",
    )
    loaded = read_catalogue([farm, {"facilityId": "Farm2", "upgradeTarget": None}]).buildings
    effects = (Effect("cost", "Wood", 30), Effect("add", "Food", 5))
    assert loaded["Farm"] == Building(
        "Farm", "农场", effects, "Agriculture", "", 2.5, "Farm2", True
    )
    assert loaded["Farm"].extra == {"icon": "farm.png"}
    assert loaded["Farm2"] == Building("Farm2", "Farm2")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        [CLEAN, None],
        {"version": 2, "batiments": [CLEAN], "ressources": [{"id": "R1", "nom": "Fer"}]},
        {"B_BRASSERIE": NAMELESS},
        {"data": {"batiments": {"B_BRASSERIE": CLEAN}}},
        {"ID": "B_BRASSERIE", "Nom": "Bière", "Effets": effect("ADD ", "10.0")},
        json.dumps(CLEAN).encode("utf-16"),
        json.dumps(CLEAN, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
    ],
)
def test_ordinary_forms_give_the_same_buildings(tmp_path, content):
    folder = write(tmp_path / "mon jeu 游戏", {"b.JSON": content})
    for source in (folder, folder / "b.JSON"):
        assert read_catalogue(source).buildings == read_catalogue([CLEAN]).buildings


def test_a_folder_is_read_in_natural_order_without_its_unrelated_files(tmp_path):
    files = {name: building(name) for name in ("b10.json", "B2.json", "a/z.json", "Library/l.json")}
    unrelated = {
        ".DS_Store": b"\0\0\0\1Bud1",
        "._b10.json": b"\0\5",
        ".git/x.json": building("hidden"),
        "package.json": {"name": "game", "id": 3},
        "ressources.json": [{"id": "R001", "nom": "Minerai"}],
        "fr.json": {"effets": "Effets", "dailyOutput": "Par jour", "buildTime": "Durée"},
        "tsconfig.json": '{"strict": true, // a comment\n "target": 5}',
        "reports/shortages.csv": "building,key,rate\nB,x,0.5\n",
        "notes.txt": b"\xe9t\xe9",
    }
    catalogue = read_catalogue(write(tmp_path, files | unrelated))
    assert list(catalogue.buildings) == ["a/z.json", "B2.json", "b10.json", "Library/l.json"]
    assert [finding.subject for finding in catalogue.findings] == ["tsconfig.json"]


def test_copies_and_exports_inside_the_source_are_passed_over(tmp_path):
    files = {
        "a.json": CLEAN,
        "tuned/a.json": building("B_BRASSERIE", effect(valeur=99)),
        "tuned/scenario.toml": "",
        "more/b.json": building("B"),
        "more/scenario.toml": "",
        "effects.csv": "building,operation,key,amount\nB,add,biere,10\n",
        "locked.xlsx": b"\xd0\xcf\x11\xe0",
    }
    catalogue = read_catalogue(write(tmp_path, files))
    assert lines(catalogue) == [("B_BRASSERIE", "add", "biere", 10), ("B", "add", "biere", 10)]
    assert {each.subject for each in catalogue.findings} == {"tuned", "effects.csv", "locked.xlsx"}


def test_a_path_in_another_normal_form(tmp_path):
    write(tmp_path, {unicodedata.normalize("NFD", "bière.json"): CLEAN})
    assert read_catalogue(tmp_path / "bière.json").buildings


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "is empty"),
        ('[{"id": "B", "no', "cut short"),
        (json.dumps(building("B"))[:-9], "cut short"),
        ('{"id": "B", "id": "C", "effets": []}', "used twice"),
        (json.dumps(building("B"), ensure_ascii=False).encode("cp1252"), "not UTF-8"),
        ({"id": "B", "nom": "B", "effet": []}, "Did you mean 'effets'"),
        ({"id": "B", "actions": [effect()]}, "'actions'"),
        ({"effets": [effect()]}, "id: is missing"),
        ([building("B"), 3], "$[1]: should be a table"),
        (building("B", effect("mul")), "$.effets[0].operation (in 'B')"),
        (building("B", effect(valeur=float("nan"))), "finite"),
        (building("B", effect(valeur=-1)), "found -1"),
        (building("B", effect(valeur=1e13)), "less than or equal"),
        (building("B", effect(valeur=True)), "true or false"),
        (building("B", effect(cible="prod_ressource", type_objet=None)), "type_objet"),
        (CLEAN, "used twice, also in"),
        ({"facilityId": "F", "dailyOuput": []}, "Did you mean 'dailyOutput'"),
        (facility(build_cost=[]), "Did you mean 'buildCost'"),
        (facility(upgradeTarget="B_BRASERIE"), "Did you mean 'B_BRASSERIE'"),
        (facility(upgradeTarget="Farm"), "cycle: Farm -> Farm"),
        ('{"effets":' + "[" * 100 + "]" * 100 + "}", "nested"),
    ],
)
def test_a_broken_file_is_never_dropped(tmp_path, content, words):
    message = refusal(write(tmp_path, {"a.json": CLEAN, "broken.json": content}))
    assert "broken.json" in message
    assert words in message


def test_all_faults_come_at_once():
    message = refusal([building("A", effect("x"), effect(valeur=-1)), building("B", {})])
    assert message.startswith("5 problems")


def test_sources_without_buildings(tmp_path):
    assert "card game" in refusal(balance.example("chemistry"))
    assert "card game" in refusal({"cards": [], "matters": []})
    assert "holds no buildings" in refusal(tmp_path)
    assert "no buildings" in refusal([])
    assert "Save it as xlsx" in refusal(write(tmp_path, {"a.xls": ""}) / "a.xls")
    assert "Did you mean 'a.xls'" in refusal(tmp_path / "aa.xls")


def test_extending_keeps_the_base_first():
    base = read_catalogue([facility("A")])
    assert list(read_catalogue(facility("B", upgradeTarget="A"), base).buildings) == ["A", "B"]
    with pytest.raises(DataError, match="used twice"):
        read_catalogue([facility("A")], base)


@pytest.mark.parametrize("limit", ["BUILDINGS", "KEYS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "limit of 1" in refusal([facility(), CLEAN])


names = st.sampled_from([*CLEAN, *effect(), *facility(), "type", "amount", "upgradeTarget", 1])
anything = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["add", "", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=5),
    max_leaves=15,
)


@given(st.lists(anything, max_size=3))
def test_any_value_loads_or_is_a_data_error(value):
    with suppress(DataError):
        assert read_catalogue(value).buildings


def test_factorio(outside):
    assert len(read_catalogue(outside / "factorio").buildings) == 198


def test_json_and_tables_load_without_the_parsers_of_other_formats():
    script = """
import sys, balance
from balance.economy.formats import read_catalogue
read_catalogue(balance.example("colony")), read_catalogue(balance.example("harbour"))
print(*sys.modules)
"""
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "balance.economy.formats.mapped" in imported
    assert not imported & {"openpyxl", "tree_sitter", "yaml", "jsonpath_rfc9535", "tomlkit"}
