import pytest

import balance
from tests.economy.sketch import building, economy


@pytest.mark.parametrize(
    ("game", "metric", "cure"),
    [
        ("colony", "penurie_rate.B_TAVERNE", "B_POMPE.count"),
        ("colony", "penurie_rate.B_LAMINOIR", "B_ACCUMULATEUR.count"),
        ("colony", "penurie_rate.B_UNIVERSITE", "B_UNIVERSITE.check.population"),
        ("colony", "wasted.oxygene", "B_ELECTROLYSEUR.add.oxygene"),
        ("outpost", "paused_rate.observatory", "residents"),
        ("outpost", "built_rate.lab_3", "lab_3.cost.Metal"),
        ("outpost", "penurie_rate.workshop", "capacity.Power"),
        ("outpost", "ready_tick.greenhouse_3", "greenhouse_1.upgrade_at.2"),
    ],
)
def test_the_cure_is_among_the_first(game, metric, cure):
    assert cure in balance.load_economy(balance.example(game)).levers([metric])[:6]


@pytest.mark.parametrize(
    ("game", "cures"),
    [
        ("colony", {"B_POMPE.count", "B_ACCUMULATEUR.count"}),
        ("outpost", {"residents", "capacity.Power", "lab_3.cost.Metal"}),
    ],
)
def test_all_cures_rank_high_for_all_targets_and_for_none(game, cures):
    model = balance.load_economy(balance.example(game))
    assert cures <= set(model.levers(model.targets)[:24])
    general = model.levers()
    assert cures <= set(general) <= set(model.parameters.index)
    assert len(general) == len(set(general))


def test_what_cannot_matter_is_left_out_and_dots_are_kept():
    game = economy(
        building("v1.mine", add={"ore.raw": 1}),
        building("v1.forge", sup={"ore.raw": 2, "coal": 1}, add={"steel": 1}),
        building("GARDEN", add={"roses": 1}),
    )
    found = game.levers(["penurie_rate.v1.forge"])
    assert found[:2] == ["v1.mine.count", "v1.mine.add.ore.raw"]
    useless = {"GARDEN.count", "residents", "v1.forge.add.steel", "v1.forge.sup.coal"}
    assert not useless & set(found)


@pytest.mark.parametrize("emptied", ["lab_1.count", "smelter#2.count"])
def test_an_entry_with_no_copies_is_a_lever(emptied):
    game = balance.load_economy(balance.example("outpost")).replace({emptied: 0})
    assert emptied in game.levers(["built_rate.lab_3"])[:12]


@pytest.mark.parametrize(
    ("metric", "first"),
    [
        ("waste_rate.Ore", "smelter.count"),
        ("capacity.Power", "capacity.Power"),
        ("order_built_rate.lab_1.lab_3", "lab_3.cost.Metal"),
    ],
)
def test_the_less_usual_metrics_have_their_own_levers(metric, first):
    assert first in balance.load_economy(balance.example("outpost")).levers([metric])[:8]


def test_every_rule_of_production_has_its_levers():
    dig = {"sup": {"fuel": 1}, "add": {"ore": 4}}
    game = economy(
        building(
            "MINE", recipes={"dig": dig}, cycle_times={"dig": 3}, probability=0.5, operators=2
        ),
        building("WELL", add={"fuel": 1}),
        building("SHRINE", boost={"ore": 0.1}),
        building("FORGE", upkeep={"ore": 2}),
        decay={"ore": 0.1},
        residents=1,
    )
    assert set(game.levers(["penurie_rate.FORGE"])) >= {
        *("MINE.dig.add.ore", "MINE.dig.probability.ore", "MINE.dig.cycle_time", "MINE.speed"),
        *("MINE.dig.sup.fuel", "MINE.operators", "SHRINE.count", "SHRINE.boost.ore"),
        *("FORGE.upkeep.ore", "decay.ore"),
    }


def test_a_line_that_waits_for_room_needs_users_or_storage():
    game = economy(
        building("TAP", add={"beer": 3}),
        building("BAR", sup={"beer": 1}),
        capacity={"beer": 9},
        idle_when_full=True,
    )
    assert game.levers(["idle_rate.TAP"])[:3] == ["BAR.count", "TAP.add.beer", "capacity.beer"]


@pytest.mark.parametrize("narrow", range(6))
def test_the_bottleneck_of_a_chain_comes_first_however_far_it_is(narrow):
    def step(n):
        rate = 5 if n == narrow else 10
        return building(f"S{n}", sup={f"k{n - 1}": rate} if n else {}, add={f"k{n}": rate})

    game = economy(*map(step, range(6)), building("END", sup={"k5": 10}))
    assert game.levers(["penurie_rate.END"])[:2] == [f"S{narrow}.count", f"S{narrow}.add.k{narrow}"]
