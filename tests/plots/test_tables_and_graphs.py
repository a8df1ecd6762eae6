import subprocess
import sys
from collections import Counter

import pytest
from pytest import approx

import balance
from balance import plots
from balance.plots.cards.networks import reaction_network
from balance.plots.economy.chains import chain_graph
from balance.plots.economy.flows import flow_graph
from balance.plots.tidy import whole
from tests.plots.reading import by_row, draw, text_faults, texts


def effects(building, *rows, **fields):
    columns = ("operation", "key", "amount", "recipe", "cycle_time", "probability")
    return [
        {"building": building, **dict(zip(columns, row, strict=False)), **fields} for row in rows
    ]


@pytest.fixture(scope="module")
def bakery():
    rows = [
        *effects("mill", ("sup", "grain", 4, "", 4), ("add", "flour", 8), ("cost", "wood", 30)),
        *effects("mill", ("upkeep", "coin", 0.5)),
        *effects("oven", ("sup", "flour", 3, "loaf", 2), ("add", "bread", 2, "loaf"), operators=3),
        *effects("oven", ("sup", "sugar", 1, "bun", 5), ("add", "cake", 10, "bun", None, 0.25)),
        *effects("guild", ("boost", "flour", 0.5)),
    ]
    build = [{"id": "mill", "speed": 2}, {"id": "oven"}, {"id": "guild"}]
    return balance.load_economy(rows, {"ticks": 100, "build": build, "decay": {"bread": 0.02}})


def test_the_table_of_a_plot_has_every_row_and_what_changed_first(town):
    assert len(plots.table(plots.penurie_rates, town, rows=3)) == 400
    changed = town.model.replace({"P150.add.k150": 100})
    table = plots.table(plots.penurie_rates, changed, baseline=town)
    assert list(table.index[:2]) == ["B150", "B1"]
    assert table.loc["B150", ["penurie", "before"]].tolist() == approx([0.5, 0.25])
    assert table["changed"].sum() == 1


def test_switching_a_card_off_lists_what_it_blocks_before_what_was_blocked(matches):
    game = matches.model
    after = game.replace({"card-cl.count": 0})
    table = plots.table(plots.reaction_reachability, after, baseline=game)
    matters = table[table["kind"] == "matter"]
    assert len(matters) == len(game.matters)
    newly = matters["depth"].isna() & matters["before"].notna()
    assert newly.sum() > 12
    assert newly.iloc[: newly.sum()].all()


@pytest.mark.parametrize(
    ("data", "names"),
    [
        ("outpost", "penurie_rates shortage_causes pool_saturation pool_levels run_levels"),
        ("outpost", "state_shares state_timeline readiness chain flow"),
        ("matches", "card_frequency win_lift idle_cards card_zones matter_damage defences"),
        ("matches", "reactions_fired seats match_length reaction_graph reaction_reachability"),
    ],
)
def test_every_table_reads_in_words(request, data, names):
    for name in names.split():
        table = whole(getattr(plots, name), request.getfixturevalue(data))
        words = table.in_words()
        assert len(words) == len(table.data) > 0
        assert not words.isin(["nan", "None"]).any(axis=None)


def test_the_chain_shows_production_per_tick(bakery):
    table = plots.table(plots.chain, bakery).set_index(["from", "to"])
    assert (
        table["amount"].to_dict().items()
        >= {
            ("grain", "mill"): "2 a tick",
            ("mill", "flour"): "6 a tick",
            ("coin", "mill"): "0.5 a tick",
            ("guild", "flour"): "+50 %",
            ("flour", "oven: loaf"): "1.5 a tick",
            ("oven: bun", "cake"): "0.5 a tick (10 in 25 % of cycles)",
        }.items()
    )
    assert ("flour", "oven: bun") not in table.index
    ax = draw(plots.chain, bakery)
    shown = {
        "2 ticks a cycle",
        "5 ticks a cycle",
        "costs 30 wood",
        "crew of 3",
        "2 % spoils a tick",
    }
    assert set(texts(ax, "detail")) == shown
    assert {"upkeep", "boosts"} <= set(texts(ax, "key"))
    assert chain_graph(bakery).nodes["key", "bread"].via == [("recipe", "oven", "loaf")]


def test_held_output_shows_as_idle_time():
    rows = [
        *effects("well", ("add", "water", 4), ("keep", "water", 4)),
        *effects("inn", ("sup", "water", 1)),
    ]
    result = balance.load_economy(rows, {"ticks": 400, "idle_when_full": True}).simulate(
        progress=False
    )
    assert texts(draw(plots.chain, result), "note") == ["idle 75 %"]
    assert by_row(draw(plots.state_shares, result), "most lost to")["well"].startswith(
        "idle (full) 74"
    )


def test_a_flow_picture_carries_the_amounts_of_its_plan(bakery):
    plan = bakery.ratios({"bread": 4}, without=["guild"])
    table = plots.table(plots.flow, plan)
    assert {"6 flour a tick", "4 bread a tick", "3 grain a tick"} <= set(table["amount"])
    widths = {link.amount: link.width for link in flow_graph(plan).links}
    assert widths["6 flour a tick"] == approx(2 * widths["3 grain a tick"])
    assert text_faults(draw(plots.flow, plan).figure) == []


def test_the_flows_of_a_result_are_those_that_were_measured(village):
    table = plots.table(plots.flow, village.simulate(progress=False)).set_index(["from", "to"])
    assert table.at[("1 × Puits", "1 × Taverne"), "amount"] == "1 eau a tick"
    assert table.at[("1 × 风车", "power"), "amount"] == "4 power a tick"


def test_readiness_keeps_what_was_waited_for(outpost):
    (lab,) = (
        name for name in outpost.model.parameters.index if outpost.model.parameters[name] == 2200
    )
    result = outpost.model.replace({lab: 1200}).simulate(60, progress=False)
    for width in (6, 7.8):
        assert any(
            "Metal" in cell
            for cell in by_row(draw(plots.readiness, result, width=width), "waited for").values()
        )


def test_a_focus_names_its_cards_and_goes_past_eight_reactions(matches):
    assert "C + 4 H" in texts(draw(plots.reaction_graph, matches, "CH4"), "node")
    ax = draw(plots.reaction_graph, matches, "HCl")
    assert sum("→" in text for text in texts(ax, "node")) > 16


def test_what_can_fire_is_drawn_first_and_routes_avoid_the_shadowed():
    reactions = [
        {
            "id": f"r{n}",
            "reactants": ["A", "B"],
            "products": ["X" if n else "C"],
            "priority": 20 - n,
        }
        for n in range(12)
    ]
    reactions.append({"id": "fires", "reactants": ["C"], "products": ["X"]})
    game = balance.load_cards({"matters": [{"id": id} for id in "ABCX"], "reactions": reactions})
    reach = game.reachability(start=["A", "B"])
    assert Counter(reach.reactions["shadowed_by"]) == {"r0": 11, "": 2}
    assert "C → X" in texts(draw(plots.reaction_graph, reach, "X", rows=1), "node")
    assert reaction_network(reach).nodes["matter", "X"].via == [("reaction", "fires")]


FONTS = """
import warnings, matplotlib, balance
from matplotlib import font_manager as fonts
from balance.plots.drawing.text import families_for
matplotlib.use("agg")
own = matplotlib.get_data_path()
listed = fonts.fontManager.ttflist
others = (fonts.get_font(each.fname) for each in listed if own not in each.fname)
installed = any(ord("水") in font.get_charmap() for font in others)
fonts.fontManager.ttflist = [each for each in listed if own in each.fname]
if {bare}:
    fonts.findSystemFonts, installed = list, False
matter = {{"id": "碳", "composition": ["水"]}}
game = balance.load_cards({{"cards": [{{"id": "水"}}], "matters": [matter]}})
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    for plot in (balance.plots.reaction_reachability, balance.plots.card_frequency):
        figure = plot(game).figure
        figure.savefig("plot.png", bbox_inches="tight")
assert len(caught) == (not installed), [str(each.message) for each in caught]
assert len(families_for("水")) == 1 + installed
assert figure._repr_svg_() is None if installed else "水" in figure._repr_svg_()
"""


@pytest.mark.parametrize("bare", [False, True], ids=["stale list", "no font"])
def test_chinese_names_need_one_hint_at_most(bare, tmp_path):
    script = FONTS.format(bare=bare)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
