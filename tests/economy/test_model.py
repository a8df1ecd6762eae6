import pytest

import balance
from balance import DataError


def building(name, *effects):
    fields = ("operation", "cible", "valeur")
    lines = [dict(zip(fields, effect, strict=True), type_objet="x") for effect in effects]
    return {"id": name, "effets": lines}


DATA = [
    building("vat.v2", ("keep", "beer", 100)),
    building("brew", ("add", "beer", 10)),
    building("inn", ("check", "folk", 30), ("sup", "beer", 4), ("sup", "beer", 4)),
]


def test_an_id_may_hold_dots_and_repeated_lines_are_one_parameter():
    economy = balance.load_economy(DATA)
    assert economy.parameters[["vat.v2.keep.beer", "inn.sup.beer"]].tolist() == [100, 8]
    assert economy.replace({"inn.sup.beer": 5}).parameters["inn.sup.beer"] == 5


def test_a_second_entry_has_its_own_name():
    builds = [{"id": "inn"}, {"id": "inn", "count": {"min": 2, "max": 4}}]
    economy = balance.load_economy(DATA, {"build": builds})
    assert economy.parameters[["inn.count", "inn#2.count", "brew.count"]].tolist() == [1, 3, 0]
    changed = economy.replace({"inn#2.count": 0, "brew.count": 2})
    assert changed.settings["build"][1:] == [{"id": "inn", "count": 0}, {"id": "brew", "count": 2}]


def test_changing_one_count_keeps_the_other_default_buildings():
    counts = balance.load_economy(DATA).replace({"inn.count": 3}).parameters.filter(like=".count")
    assert counts.tolist() == [1, 1, 3]


def test_a_scenario_stands_alone_and_keywords_change_one_setting():
    economy = balance.load_economy(DATA, {"ticks": 5, "start": {"beer": 1}})
    assert economy.with_scenario({"ticks": 9}).settings == {"ticks": 9}
    assert economy.with_scenario(start={"folk": 2}).settings == {
        "ticks": 5,
        "start": {"beer": 1, "folk": 2},
    }


def test_every_default_used_is_listed():
    assumed = " ".join(balance.load_economy(DATA).assumptions)
    for words in ("no [[build]]", "365 ticks", "listed order", "highest threshold, 30", "0: beer"):
        assert words in assumed
    given = {"ticks": 1, "order": "listed", "start": {"beer": 0, "folk": 0}, "build": {"id": "inn"}}
    assert balance.load_economy(DATA, given).assumptions == []


def test_the_effects_and_buildings_tables_load_back_as_the_same_game():
    folder = balance.example("outpost")
    game = balance.load_economy(folder)
    table = game.effects.join(game.buildings, on="building")
    assert balance.load_economy(table, folder / "scenario.toml").setup.catalogue.buildings == (
        game.setup.catalogue.buildings
    )


def test_an_extension_adds_buildings_that_can_then_be_built():
    economy = balance.load_economy(DATA, {"ticks": 2, "build": [{"id": "vat.v2"}]})
    larger = economy.extend([building("still", ("add", "beer", 7))]).replace({"still.count": 1})
    assert larger.simulate().resources.loc["beer", "final"] == 14


def test_all_the_faults_of_a_scenario_are_told_at_once(tmp_path):
    file = tmp_path / "winter.toml"
    file.write_text(
        'supplied = "bere"\n[[build]]\nid = "in"\n[[build]]\nid = "brew"\nupgrade_at = 3'
    )
    with pytest.raises(DataError) as raised:
        balance.load_economy(DATA, file)
    faults = raised.value.faults
    assert [fault.place for fault in faults] == ["supplied", "build 1", "build 2, upgrade_at"]
    assert all(fault.file.endswith("winter.toml") for fault in faults)
    assert "'inn'" in faults[1].fix


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"tick": 5}, "Did you mean 'ticks'"),
        ({"ticks": 10**7}, "ticks: should be less than or equal to 1000000"),
        ({"start": {"beer": float("nan")}}, "start, beer: should be a finite number"),
        ({"start": {"beer": {"min": 3, "max": 1}}}, "min is above max"),
        ({"chance": {"breakdown": 5}}, "chance, breakdown"),
        ({"event": [{"add": {"beer": 1}}]}, "needs `tick` or `every`"),
        ({"build": [{"id": "inn", "count": 60_000}] * 2}, "120,000 copies"),
    ],
)
def test_a_bad_scenario_names_its_fault(scenario, message):
    with pytest.raises(DataError, match=message):
        balance.load_economy(DATA, scenario)


def test_a_scenario_as_people_type_it_equals_the_clean_one(tmp_path):
    file = tmp_path / "typed.toml"
    text = 'Ticks = "4"\r\norder = "Fill_First"\r\n[build]\r\nID = "inn"\r\ncount = 2.0\r\n'
    file.write_bytes(text.encode("utf-8-sig"))
    clean = {"ticks": 4, "order": "fill_first", "build": [{"id": "inn", "count": 2}]}
    assert balance.load_economy(DATA, file) == balance.load_economy(DATA, clean)


def test_a_percentage_as_the_target_of_a_share_is_refused():
    percentage = {"penurie_rate.inn": {"max": 5}}
    with pytest.raises(DataError, match=r"For 5 %, write 0\.05"):
        balance.load_economy(DATA, {"targets": percentage}).simulate()
    with pytest.raises(DataError, match="is a share from 0 to 1"):
        balance.tune(balance.load_economy(DATA), percentage)
    amount = {"penurie_turns.inn": {"max": 5}}
    assert balance.load_economy(DATA, {"targets": amount}).simulate().targets["met"].all()
