import re
from dataclasses import replace

import pandas as pd
import pytest

import balance
from balance.economy.diagnosis.what_happened import Evidence
from tests.economy.sketch import building, economy, worked_case
from tests.economy.troubled import BAR, BREW, CASES, PUMP, ROOM, played, town

CURES = {
    "colony": {"B_POMPE.count": 4, "B_ACCUMULATEUR.count": 3},
    "outpost": {"residents": 9, "capacity.Power": 250, "lab_3.cost.Metal": 1000},
}


def told(game):
    return list(played(game).symptoms[["code", "subject"]].itertuples(False, None))


def test_a_healthy_colony_has_no_problem():
    assert told(town()) == []
    assert told(town(pump={"at": 1}, capacity={"water": 50, "beer": 50}, start={"water": 20})) == []


@pytest.mark.parametrize("case", CASES)
def test_one_root_is_told_once(case):
    assert len(told(CASES[case][0])) == 1 + (case == "one line dry")  # and its other line


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (
            "few brewers",
            "Build 1 more BREW and build 1 more PUMP: then BAR is short 0 %",
        ),
        ("few pumps", "Build 1 more PUMP: then BAR is short 0 % of the time."),
        ("small tank", "Set the [capacity] of water to 110"),
        ("bar first", "List BREW before the buildings that use beer: then BAR is short 0 %"),
        ("nobody", "Raise “Residents” from 0 to 1: then PUMP stands paused for 0 %"),
        ("dear pump", "Start with 50 gold"),
        ("exodus", "Keep residents at 1 or more, in the events too: then"),
    ],
)
def test_the_fix_is_concrete(case, words):
    assert words in played(CASES[case][0]).problems["message"][0]


@pytest.mark.parametrize("case", CASES)
def test_the_changes_do_what_the_fix_says(case):
    game = CASES[case][0]
    problem = played(game).problems.iloc[0]
    assert all(problem[["problem", "reason", "fix"]].str.endswith("."))
    said = re.findall(r"then (\w+) is short ([\d.]+) %", problem["fix"])
    if said and problem["changes"]:
        rates = played(game.replace(problem["changes"])).buildings["penurie_rate"]
        assert 100 * rates[said[-1][0]] == pytest.approx(float(said[-1][1]), abs=0.5)


@pytest.mark.parametrize(
    ("case", "changes"),
    [
        ("few pumps", {"PUMP.count": 2}),
        ("slow cycle", {"PUMP.count": 2}),
        ("small tank", {"capacity.water": 110}),
        ("nobody", {"residents": 1}),
        ("booster idle", {"residents": 3}),
        ("late pump", {"PUMP.at": 3}),
        ("no pump", {"PUMP.count": 1}),
        ("few people", {"start.people": 50}),
        ("first batch", {"start.ale": 150}),
        ("bar first", {"start.beer": 10}),
        ("exodus", None),
    ],
)
def test_a_fix_is_data_where_parameters_can_say_it(case, changes):
    assert played(CASES[case][0]).problems["changes"][0] == changes


@pytest.mark.parametrize("factor", ["tech", "efficiency", "boost", "speed"])
def test_enough_that_comes_late_is_a_low_start_whatever_raises_it(factor):
    game = worked_case("tech-or-efficiency")
    if factor != "tech":
        game = game.with_scenario(event=[])
        lens = {"building": ["lens"], "operation": ["boost"], "key": ["power"], "amount": [1]}
        changes = {"lens.count": 1} if factor == "boost" else {f"sun.{factor}": 2}
        game = game.extend(pd.DataFrame(lens)).replace(changes)
    result = played(game)
    assert list(result.why("user")["cause"]) == ["too little at the start"]
    assert played(game.replace(result.problems["changes"][0])).problems.empty


def test_a_store_that_cannot_hold_the_price_of_its_upgrade_is_the_cause():
    game = worked_case("storage-trap")
    result = played(game)
    assert list(result.why("s3")["cause"]) == ["cannot afford", "too little storage"]
    cured = played(game.replace(result.problems["changes"][0]))
    assert cured.buildings.loc["s3", "built_rate"] == 1


def test_a_colony_in_which_nothing_flows_has_a_problem():
    for game in (
        economy(building("HUT")),
        economy(building("A", add={"x": 1}, cycle_times={"": 999})),
    ):
        assert told(game) == [("nothing-happens", "scenario")]
        assert played(game).verdict == "1 problem found in play."


def test_its_report_says_so_once(tmp_path):
    page = balance.report(played(economy(building("HUT"))), tmp_path / "hut.html")
    assert page.read_text("utf-8").count("Nothing is ever made or used") == 1


def test_to_wait_for_room_is_a_problem_only_if_nothing_makes_room():
    tap, settings = (
        building("TAP", add={"beer": 30}),
        {"capacity": {"beer": 30}, "idle_when_full": True},
    )
    assert told(economy(tap, **settings)) == [("blocked", "TAP")]
    served = economy(tap, BAR, **settings)
    assert told(served) == []
    assert "only about 10 a tick goes to BAR" in played(served).why("TAP")["detail"][0]
    assert told(served.with_scenario(targets={"idle_rate.TAP": {"max": 0.1}})) == [
        ("blocked", "TAP")
    ]


def test_waste_by_decay_is_not_blamed_on_storage():
    game = economy(
        building("FARM", add={"fish": 10}), building("INN", sup={"fish": 2}), decay={"fish": 0.1}
    )
    problem = played(game).problems.iloc[0]
    assert "10 % of what is in store spoils" in problem["reason"]
    assert played(game.replace(problem["changes"])).problems.empty


def test_a_fix_takes_as_many_steps_as_the_shortage_has_roots():
    game = economy(
        building("MINE", add={"ore": 1}),
        building("MINT", add={"gold": 1}),
        building("BAR", sup={"ore": 2, "gold": 2}),
    )
    assert played(game).problems["changes"][0] == {"MINE.count": 2, "MINT.count": 2}


def test_nine_more_fields_feed_the_houses():
    [problem] = played(worked_case("overshoot")).problems.itertuples()
    assert problem.changes == {"field.count": 25}
    assert problem.fix == "Build 9 more copies of field: then house is short 3.2 % of the time."


def test_the_final_demand_sizes_the_fix_without_a_target_too():
    game = worked_case("overshoot")
    game = game.with_scenario({name: it for name, it in game.settings.items() if name != "targets"})
    assert told(game) == [("shortage", "house")]
    assert played(game).problems["changes"][0] == {"field.count": 25}


def test_a_converter_whose_customers_are_served_has_spare_capacity():
    game = worked_case("spare-capacity")
    [note] = played(game).problems.itertuples()
    assert (note.severity, note.code, note.subject) == ("info", "spare-capacity", "farm")
    assert (note.fix, note.changes) == ("", None)
    assert played(game).verdict == "No problem found in play."
    assert told(game.replace({"weaver.count": 2})) == [("shortage", "weaver")]
    assert told(game.with_scenario(targets={"penurie_rate.farm": {"max": 0.1}})) == [
        ("shortage", "farm")
    ]


def test_a_converter_that_the_stock_stands_in_for_has_no_spare_capacity():
    game = worked_case("spare-capacity").replace({"pasture.count": 1, "start.wool": 1000})
    assert told(game) == [("shortage", "farm")]


def test_why_blames_the_rival_that_takes_the_price():
    chain = played(worked_case("rival-consumer")).why("field4")
    assert list(chain["cause"]) == ["cannot afford", "rival consumer"]
    assert "refiner takes the grain first" in chain["detail"][1]
    assert "field4 is ready in tick 178" in chain["detail"][1]


def test_why_blames_a_rival_for_a_flow_only_if_it_is_served_first():
    mine, mill = building("MINE", add={"ore": 10}), building("MILL", sup={"ore": 10})
    result = played(economy(mine, mill, building("INN", sup={"ore": 2})))
    assert list(result.why("INN")["cause"]) == ["rival consumer"]
    result = played(economy(mine, building("INN", sup={"ore": 2}), mill))
    assert list(result.why("MILL")["cause"]) == ["too little production"]


def test_a_met_target_overrules_the_usual_line():
    assert told(town(bar={"count": 2}, targets={"penurie_rate.BAR": {"max": 0.6}})) == []


def test_colonies_without_penurie_still_lead_with_their_trouble():
    hut = building("HUT", operators=1, cost={"gold": 5}, upgrade_target="HALL")
    hall = building("HALL", cost={"gold": 500}, build_time=200)
    poor = {"start": {"gold": 1}}
    assert told(economy(hut, hall, residents=0)) == [("unstaffed", "HUT")]
    assert told(economy(hut, hall, build=[{"id": "HUT", "at": 1}], **poor)) == [
        ("unaffordable", "HUT")
    ]
    upgrade = [{"id": "HUT", "upgrade_at": [1]}]
    assert told(economy(hut, hall, build=upgrade, **poor)) == [("unaffordable", "HALL")]
    assert told(economy(hut, hall, build=upgrade)) == [("not-built", "HALL")]
    broken = {"breakdown": 1, "repair_ticks": "never"}
    assert told(economy(hut, hall, chance=broken)) == [("breakdown", "HUT")]


def test_a_pause_by_an_event_is_told_only_against_a_target():
    game = economy(building("HUT", add={"ore": 1}), event=[{"tick": 2, "pause": ["HUT"]}])
    assert told(game) == []
    assert told(game.with_scenario(targets={"uptime.HUT": {"min": 0.9}})) == [("paused", "HUT")]


def test_a_missed_target_comes_before_a_worse_shortage():
    game = economy(
        building("A", sup={"ore": 1}), building("B", sup={"gold": 1}), start={"ore": 0, "gold": 98}
    )
    assert told(game) == [("shortage", "A")]
    aimed = game.with_scenario(targets={"penurie_rate.B": {"max": 0.01}})
    assert told(aimed) == [("shortage", "B"), ("shortage", "A")]


def test_a_target_with_no_trouble_behind_it_gets_a_fix_too():
    game = town(targets={"produced.beer": {"min": 1500}})
    problem = played(game).problems.iloc[0]
    assert problem["code"] == "missed-target"
    assert problem["changes"] == {"BREW.count": 2, "PUMP.count": 2}


def test_a_target_on_an_unknown_metric_is_refused():
    with pytest.raises(balance.DataError, match=r"Did you mean 'penurie_rate\.BAR'"):
        told(town(targets={"penurie_rate.BAT": {"max": 0}}))


def test_an_id_is_given_once_unless_its_name_is_shared():
    def message(brewery):
        named = replace(PUMP, name="Well"), replace(BREW, name=brewery)
        game = economy(*named, BAR, capacity=ROOM).replace({"PUMP.efficiency": 0.6})
        return played(game).problems["message"][0]

    assert "from Well (PUMP), and" in message("Brewery")
    assert message("Brewery").endswith("1 more Well: then BAR is short 0 % of the time.")
    assert "1 more Well (PUMP): then" in message("Well")


def test_more_storage_is_told_with_what_the_containers_hold():
    game = economy(building("TAP", add={"beer": 10}, keep={"beer": 4}), BAR)
    message = played(game).problems["message"][0]
    assert "[capacity] of beer to 6 (its containers add 4)" in message


def test_an_upgrade_that_costs_its_own_output_is_dear_and_no_loop():
    pit = building("PIT", add={"ore": 1}, upgrade_target="DEEP")
    deep = building("DEEP", add={"ore": 2}, cost={"ore": 500})
    result = played(economy(pit, deep, build=[{"id": "PIT", "upgrade_at": [5]}]))
    assert list(result.why("DEEP")["cause"]) == ["cannot afford"]
    assert list(result.problems["changes"][0]) == ["DEEP.cost.ore"]


def test_a_stalled_loop_gets_a_seed():
    farm = building("FARM", sup={"grain": 1, "tool": 1}, add={"grain": 4})
    smith = building("SMITH", sup={"grain": 1}, add={"tool": 1})
    changes = played(economy(smith, farm)).problems["changes"][0]
    assert set(changes) <= {"start.grain", "start.tool"}
    assert played(economy(smith, farm).replace(changes)).verdict == "No problem found in play."


def test_the_resources_of_a_loop_come_in_the_same_order_in_every_process():
    ring = [building(f"B{at}", sup={f"k{at}": 1}, add={f"k{(at + 1) % 8}": 1}) for at in range(8)]
    assert list(Evidence(played(economy(*ring)).estimate).loops) == [f"k{at}" for at in range(8)]


def test_a_cause_that_holds_back_many_is_told_first_and_briefly():
    makers = [building(f"k{at + 1}", sup={f"k{at}": 2}, add={f"k{at + 1}": 2}) for at in range(60)]
    chain = [building("MINE", add={"k0": 1}), *reversed(makers)]
    result = played(economy(*chain, build=[each.id for each in chain]))
    message = result.problems["message"][0]
    assert message.startswith("A lack of k0 holds back 60 buildings. For one, k60 maker is short")
    assert len(result.why("k60")) == 60
    assert message.count("because") == 4


def test_a_target_without_a_value_gives_the_reason():
    game = town(residents=0, targets={"penurie_rate.PUMP": {"max": 0.1}})
    assert "It has no operator for 100 % of its time." in played(game).problems["message"][0]


def test_waste_without_a_container_says_nothing_of_saturation():
    message = played(economy(building("TAP", add={"beer": 1}))).problems["message"][0]
    assert message.startswith("100 % of the beer that is made is wasted. Nothing stores it.")


def test_waste_is_ranked_by_share_and_not_by_saturation():
    game = economy(
        building("SOURCE", add={"beer": 2, "water": 1000, "power": 101}),
        building("SINK", sup={"beer": 0.2, "water": 500, "power": 100}),
        capacity={"beer": 20, "water": 1000, "power": 101},
    )
    assert played(game).resources.loc["power", "saturation_rate"] == 1
    assert told(game) == [("waste", "beer"), ("waste", "water")]


def test_slight_waste_is_told_against_a_target():
    game = town(pump={"efficiency": 1.1}, capacity=ROOM)
    assert told(game) == []
    assert told(game.with_scenario(targets={"wasted.water": {"max": 0}})) == [("waste", "water")]


def test_the_colony_leads_with_its_planted_problems():
    problems = played(balance.load_economy(balance.example("colony"))).problems
    assert list(problems["subject"][:3]) == ["B_TAVERNE", "B_LAMINOIR", "B_UNIVERSITE"]
    assert "B_POMPE" in problems["message"][0]
    assert "B_ACCUMULATEUR" in problems["message"][1]
    assert "oxygene" in set(problems["subject"])


def test_the_outpost_leads_with_its_planted_problems():
    assert set(told(balance.load_economy(balance.example("outpost")))) == {
        ("unaffordable", "lab_3"),
        ("unstaffed", "observatory"),
        ("shortage", "workshop"),
    }


@pytest.mark.parametrize("name", CURES)
def test_the_cures_in_the_readmes_meet_every_target(name):
    cured = balance.load_economy(balance.example(name)).replace(CURES[name])
    assert cured.simulate(300, progress=False).targets["met"].all()


def test_a_long_chain_is_sized_in_one_fix():
    links = [building(f"M{at}", sup={f"k{at}": 2}, add={f"k{at + 1}": 2}) for at in range(11)]
    game = economy(building("MINE", add={"k0": 2}), *links, building("HOME", sup={"k11": 6}))
    changes = played(game).problems["changes"][0]
    assert changes == {f"{name}.count": 3 for name in ("MINE", *(each.id for each in links))}
