import gc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import balance
from tests.economy.sketch import building, economy
from tests.economy.troubled import CASES, played, town


def chain(game, name):
    return list(played(game).why(name)[["building", "key", "cause"]].itertuples(False, None))


@pytest.mark.parametrize("case", CASES)
def test_each_cause_is_told_apart(case):
    game, expected = CASES[case]
    assert chain(game, "BAR") == expected


def test_a_healthy_building_has_an_empty_chain():
    table = played(town()).why("BAR")
    assert table.empty
    assert list(table.columns) == ["building", "key", "cause", "rate", "detail"]


def test_rates_and_details_come_from_the_result():
    row = played(town(bar={"count": 2})).why("BAR").iloc[0]
    assert row["rate"] == 0.5
    assert "10 a tick comes from BREW, and its users could take 20" in row["detail"]


def test_an_order_that_only_moves_the_shortage_is_not_its_cause():
    game = town(build=["PUMP", {"id": "BAR", "count": 2}, "BREW"])
    assert chain(game, "BAR") == [("BAR", "beer", "too little production")]


@pytest.mark.parametrize(
    ("game", "last"),
    [
        (town(residents=0), ("PUMP", "", "unstaffed")),
        (town(pump={"count": 0}), ("PUMP", "", "not in the scenario")),
        (town(pump={"at": 500}), ("PUMP", "", "not yet built")),
        (town(pump={"at": 1}, start={"gold": 49}), ("PUMP", "gold", "cannot afford")),
        (town(pump={"at": 1}, supplied=[]), ("PUMP", "gold", "no producer")),
        (town(pump={"breakdown": 1, "repair_ticks": "never"}), ("PUMP", "", "breakdown")),
    ],
)
def test_a_building_that_never_has_a_turn(game, last):
    assert chain(game, "PUMP")[-1] == last


def test_an_upgrade_is_traced_through_the_level_before_it_to_the_mine():
    game = economy(
        building("MINE", add={"gold": 5}, operators=1),
        building("HUT", upgrade_target="HOUSE"),
        building("HOUSE", cost={"gold": 20}, upgrade_target="HALL"),
        building("HALL", cost={"gold": 20}),
        build=["MINE", {"id": "HUT", "upgrade_at": [1, 2]}],
        residents=0,
    )
    assert chain(game, "HALL")[-1] == ("MINE", "gold", "unstaffed")


def test_an_unknown_building_suggests_the_nearest():
    with pytest.raises(balance.DataError, match="Did you mean 'BAR'"):
        played(town()).why("bar")


def test_the_remembered_reruns_do_not_keep_a_result_alive():
    result = played(town(residents=0))
    result.why("BAR")
    alive = weakref.ref(result)
    del result
    gc.collect()
    assert alive() is None


AMOUNTS = st.dictionaries(
    st.sampled_from(["beer", "water", "ore", "gold"]), st.sampled_from([0, 0.5, 3, 10]), max_size=2
)
NAMES = ["A", "B", "C", "D"]


@st.composite
def colonies(draw):
    buildings = [
        building(
            name,
            **{operation: draw(AMOUNTS) for operation in ("check", "sup", "add", "keep", "cost")},
            operators=int(draw(st.booleans())),
            build_time=draw(st.sampled_from([0, 2, 50])),
            upgrade_target="D" if name == "C" else None,
        )
        for name in NAMES
    ]
    extras = {
        "count": st.integers(0, 2),
        "at": st.integers(0, 30),
        "breakdown": st.just(0.2),
        "environment": st.just([0, 1]),
        "idle_when_full": st.just(True),
    }
    build = [draw(st.fixed_dictionaries({"id": st.just(n)}, optional=extras)) for n in "ABC"]
    build[2]["upgrade_at"] = draw(st.lists(st.integers(1, 25), max_size=1))
    keys = {effect.key for each in buildings for effect in each.effects}
    start, capacity = ({k: v for k, v in draw(AMOUNTS).items() if k in keys} for _ in range(2))
    columns = ["penurie_rate", "uptime", "built_rate", "ready_tick", "paused_rate", "waiting_rate"]
    metrics = [f"{column}.{name}" for column in columns for name in NAMES]
    metrics += [f"{column}.{key}" for column in ("dry_rate", "wasted") for key in sorted(keys)]
    bounds = st.sampled_from([{"max": 0.1}, {"min": 0.9}])
    return economy(
        *buildings,
        ticks=20,
        build=build,
        start=start,
        capacity=capacity,
        residents=draw(st.integers(0, 4)),
        order=draw(st.sampled_from(["listed", "fill_first", "shuffled"])),
        event=draw(st.sampled_from([[], [{"tick": 5, "pause": ["A"]}]])),
        targets=draw(st.dictionaries(st.sampled_from(metrics), bounds, max_size=2)),
    )


@settings(max_examples=20)
@given(colonies())
def test_any_colony_is_explained_to_a_root(game):
    result = game.simulate(40, progress=False)
    for name in NAMES:
        causes = list(result.why(name)["cause"])
        assert causes or not result.buildings.loc[name, "penurie_rate"] > 0
        assert not {"upstream shortage", "supplier stopped"} & set(causes[-1:])
    told = " ".join(result.symptoms["problem"] + result.symptoms["reason"])
    assert told.count("against a target") == (~result.targets["met"]).sum()
    assert not (result.storage()["extra"] < 0).any()
    assert set(game.levers(game.targets)) <= set(game.parameter_specs)
    for finding in game.findings.query("severity == 'error'").itertuples():
        assert result.buildings.loc[finding.file.removesuffix(".json"), "ok_turns"] == 0


def test_every_row_names_its_building():
    for game, _ in CASES.values():
        for row in played(game).why("BAR").itertuples():
            assert row.building in row.detail
