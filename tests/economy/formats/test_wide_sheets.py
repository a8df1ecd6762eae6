import pandas as pd
import pytest
from openpyxl import Workbook

import balance
from balance.economy.formats import read_catalogue
from tests.economy.formats.samples import changed_lines, lines, refusal, write

MILL = {("mill", "sup", "log", 2), ("mill", "add", "plank", 4), ("mill", "cost", "coin", 25)}


@pytest.fixture
def sheet(tmp_path):
    return lambda text: write(tmp_path / "game", {"t.csv": text})


def notes(catalogue):
    return [(finding.code, finding.subject) for finding in catalogue.findings]


@pytest.mark.parametrize(
    "text",
    [
        "Building,Input(s),Output(s),Cycle time (s),Cost\nmill,2 log,+4 plank,5,25 coin",
        "Name,Ingredient,Qty,Product,Qty,Craft time,Coin cost\nmill,log,2,plank,4,5 s,$25",
        "Name,Qty,Input,Qty,Output,Cycle,Cost: coin\nmill,2,log,4,plank,5,25",
        "id,inputItem1,inputAmount1,outputItem,outputAmount,cycleTimeSec,costCoin\nmill,log,2,plank,4,5,25",
        "id,input_1,input_1_qty,input_2,input_2_qty,output,output_count,production_time_s,build_cost_coin\n"
        "mill,log,2,None,0,plank,4,5,25",
        "Building,Input 1,Amount 1,Input 2,Amount 2,Output,Output amount,Period,Price (coin)\n"
        "mill,log,2,-,-,plank,4,5,25",
        "Building,Input 1,Input 2,Amount 1,Amount 2,Output,Period,Price (coin)\n"
        "mill,,log,,2,plank x4,5,25",
        "Building,Input,,Output,,Cycle,Cost,\nmill,log,2,plank,4,5,coin,25",
        "Building,Resource In,Rate In,Resource Out,Rate Out,Cycle,Cost in coin\n"
        "mill,log,2,plank,4,5,25",
        "building,input,output,cycle time,cost\n建筑,消耗,产出,周期,造价\n"
        "mill,2 log,4 plank,5,25 coin",
        "Nom;Matière première;Quantité;Produit fini;Quantité produite;Cycle;Coût\n"
        "mill;log;2;plank;4;5;25 coin",
        "Building;Output;Cycle;Cost\nmill;+4 plank, -2 log;5;25 coin",
        "Building,log in,plank out,cycle_time,cost_coin\nmill,2,4,5,25",
        "Building,Consumes (log),plank production,Cycle time,Cost (coin)\nmill,-2,4,5,25",
        "id,prod_item,prod_count,ingredients,craft_time,cost\nmill,plank,4,log: 2,5,coin=25",
        "Building,Resource,Output,Input,Cycle,Cost\nmill,plank,4,2 log,5,25 coin",
        "Bâtiment;Entrée;Qté entrée;Sortie;Quantité de sortie;Temps de cycle (s);Coût en coin\n"
        "mill;log;2,0;plank;4;5;25",
        "建筑名称,原料1,原料1数量,产物,产量,生产时间（秒）,造价（coin）\nmill,log,2,plank,4,5秒,25",
        "建筑,消耗,产出,周期,建造消耗\nmill,log×2,plank*4,5,coin：25",
        "名称,消耗,产出,周期,造价\nid,input,output,cycle,cost\nstring,string,string,int,string\n"
        "mill,2 log,4 plank,5,25 coin",
        "Wood chain, v2\n\nBUILDING\tINPUTS\tOUTPUTS\tCYCLE TIME\tCOST (coin)\n\t\t\t(s)\t\n"
        "Tier one\nmill\t2 log\t4 plank\t5\t25\n\nTotal\t\t\t\t25\n# checked",
    ],
)
def test_usual_titles(sheet, text):
    catalogue = read_catalogue(sheet(text))
    assert {(*line[:2], line[2].lower(), line[3]) for line in lines(catalogue)} == MILL
    assert list(catalogue.buildings) == ["mill"]
    assert catalogue.buildings["mill"].cycle_times == {"": 5}
    assert notes(catalogue) == [("passed-over", "t.csv, 'Tier one'")] * ("Tier one" in text)


ALL = {
    "Building": "Lab",
    "Output": "science",
    "Output qty": "2",
    "Chance (%)": "50",
    "Upkeep (gold)": "3",
    "Storage (science)": "40",
    "Boost (science)": "10%",
    "Workers": "2",
    "Cost growth": "15%",
    "Requires": "Hut",
    "Limit": "4",
    "Build time": "2 min",
    "Cycle time (s)": "30",
    "Upgrades to": "Hut",
    "Parallel": "yes",
}


def test_every_field_has_a_column_and_takes_a_change_back(sheet, tmp_path):
    folder = sheet(f"{','.join(ALL)}\n{','.join(ALL.values())}\nHut,,,,1\n")
    game = balance.load(folder)
    lab = game.catalogue.buildings["Lab"]
    assert (lab.operators, lab.cost_growth, lab.requires, lab.limit) == (2, 1.15, ("Hut",), 4)
    assert (lab.build_time, lab.upgrade_target, lab.parallel) == (120, "Hut", True)
    changes = {"probability.science": 0.07, "upkeep.gold": 5, "keep.science": 9, "operators": 3}
    changes |= {"boost.science": 0.25, "build_time": 90, "cycle_time": 7.5}
    changes = {f"Lab.{name}": value for name, value in changes.items()}
    copy = game.replace({**changes, "Hut.operators": 1}).export(tmp_path / "out")
    assert [new for _, new in changed_lines(folder, copy)] == [
        "Lab,science,2,7,5,9,25%,3,15%,Hut,4,1.5 min,7.5,Hut,yes",
        "Hut,,,,1,,,1",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Building,Recipe,Input,Output,Time,Cost\noven,bread,flour,loaf,2,9 coin\n"
        "oven,cake,2 flour + egg,pie,3,9 coin",
        "Building,Recipe,Input,Output,Time,Cost\noven,bread,flour,loaf,2,9 coin\n"
        ",cake,2 flour,pie,3,\n,,egg,,,",
        "Name,Machine,Input,Output,Time,Cost\nbread,oven,flour,loaf,2,9 coin\n"
        "cake,oven,2 flour,pie,3,\ncake,oven,egg,pie,3,",
    ],
)
def test_a_building_with_several_recipes(sheet, text):
    (oven,) = read_catalogue(sheet(text)).buildings.values()
    assert (oven.id, oven.cycle_times) == ("oven", {"bread": 2, "cake": 3})
    assert oven.amounts("sup", "cake") == {"flour": 2, "egg": 1}
    assert (oven.amounts("add", "cake"), oven.amounts("cost")) == ({"pie": 1}, {"coin": 9})


def test_a_recipe_with_a_row_for_each_ingredient(sheet):
    text = "Recipe,Ingredient,Qty,Output\ncake,flour,2,pie\ncake,egg,1,pie\n"
    assert [line[1:] for line in lines(read_catalogue(sheet(text)))] == [
        ("sup", "flour", 2),
        ("add", "pie", 1),
        ("sup", "egg", 1),
    ]


def test_an_item_and_its_ingredients(sheet):
    text = "Item,Qty,Ingredients\ngear,2,iron 3 + coal 1\n"
    assert {line[1:] for line in lines(read_catalogue(sheet(text)))} == {
        ("add", "gear", 2),
        ("sup", "iron", 3),
        ("sup", "coal", 1),
    }


@pytest.mark.parametrize(
    "text",
    [
        "Recipe,Ingredients\ngear,2 iron",
        "Name,Ingredients,Yield\ngear,2 iron,1",
        "Name,Main input,Main input qty,Output,Output qty (kg),Output/min\ngear,iron,2,gear,1,60",
        "Name,Input,Input/min,Output,Output/min\ngear,iron,2,gear,1",
    ],
)
def test_books_of_recipes(sheet, text):
    assert lines(read_catalogue(sheet(text))) == [
        ("gear", "sup", "iron", 2),
        ("gear", "add", "gear", 1),
    ]


def test_levels_are_upgrades_and_no_recipes(sheet):
    text = "Building,Level,Cost (wood),Output\nfarm,1,10,2 food\nfarm,2,30,5 food\nwell,1,5,water\n"
    catalogue = read_catalogue(sheet(text))
    assert catalogue.chain("farm_1") == ("farm_1", "farm_2")
    assert catalogue.buildings["farm_2"].amounts("add") == {"food": 5}
    assert ("well" in catalogue.buildings, notes(catalogue)) == (True, [])


def test_merged_cells_and_groups_of_titles(tmp_path):
    workbook = Workbook()
    for row in (
        ["Building", "Cost", None, "Input", None, "Output", None, "Cycle time"],
        [None, "coin", "nail", "Item", "Qty", "Item", "Qty", None],
        ["mill", 25, 1, "log", 2, "plank", 4, 5],
        [None, None, None, "water", 1],
    ):
        workbook.active.append(row)
    for cells in ("A1:A2", "B1:C1", "D1:E1", "F1:G1", "H1:H2", "A3:A4", "F3:F4", "G3:G4", "H3:H4"):
        workbook.active.merge_cells(cells)
    workbook.save(tmp_path / "t.xlsx")
    more = {("mill", "sup", "water", 1), ("mill", "cost", "nail", 1)}
    assert sorted(lines(read_catalogue(tmp_path))) == sorted(MILL | more)


def test_a_title_with_two_readings_is_named(sheet):
    text = "Building,Cost,Income,Time,Power,Effect\nshop,10,2,5,3,+2 joy\n"
    catalogue = read_catalogue(sheet(text))
    assert lines(catalogue) == [("shop", "cost", "money", 10), ("shop", "add", "money", 2)]
    assert set(notes(catalogue)) == {
        *(("two-readings", title) for title in ("Cost", "Income", "Time")),
        ("unused-numbers", "Power and Effect"),
    }


def test_a_resource_may_be_called_like_a_title(sheet):
    text = "Building,Cost (materials),Research output,Stone,Production cost\nlab,1,2,3,4 gold\n"
    catalogue = read_catalogue(sheet(text))
    assert catalogue.keys == ("materials", "Research", "gold")
    assert notes(catalogue) == [("two-readings", "Production cost"), ("unused-numbers", "Stone")]


def test_a_requirement_that_is_no_building(sheet):
    text = "id,Name,Output,Requires\nh,Town hall,gold,\nm,Mine,ore,town hall; Bronze Age\n"
    catalogue = read_catalogue(
        sheet(text.replace("town hall; Bronze Age", '"town hall, Bronze Age"'))
    )
    assert catalogue.buildings["m"].requires == ("h",)
    assert notes(catalogue) == [("unknown-requirement", "Bronze Age")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Building,Inptu,Output\na,log,plank", "Did you mean 'input'"),
        ("Building,Output\na,5", "'Output' holds amounts, but names no resource"),
        ("Building,Output,Output qty\na,log,\nb,log,1", "row 2, Output qty: 'log' has no amount"),
        ("Building,Output,Output qty\na,,2\nb,log,1", "is an amount of nothing"),
        ("Building,Output,Output qty\na,2 log,3", "an amount too"),
        ("Building,Input,Output\na,2 log,50 energy/hour", "has a rate"),
        ("Building,Output,Time\na,5 log/s,3", "has a rate"),
        ("Building,Input,Output,Output per min,Time\na,ore,log,20,3", "is a rate"),
        ("Building,Input,Qty\na,log + nail,2", "but 'Qty' has one amount"),
        ("Building,Output,Time\na,log,2 min\nb,log,30", "row 3, Time: names no length of time"),
        ("Building,Output,Time\na,log,1:30", "in minutes or in hours"),
        ("Building,Output,Cost (wood)\na,x,1\na,y,2", "is 2, but 1 in an earlier row of a"),
        ("Building,Output,Cost growth\na,x,0.15", "write 1.15 or 15%"),
        ("Building,Output,Workers,Staff\na,x,1,2", "means the same as"),
        ("Building,Output,Cost (wood),Notes\na,x,1,200", "split over two cells"),
        ("Building,Output\na,2 log, 3 plank\nb,log", "beyond the last title"),
        ("Building,Output\na,x\n\nBuilding,Output\na,2 x", "a has add x in row 2 too"),
        ("Building,Output,Requires\nsawmill,x,\nb,x,sawmil", "Did you mean 'sawmill'"),
    ],
)
def test_what_cannot_be_told_is_an_error(sheet, text, words):
    assert words in refusal(sheet(text))


def test_a_price_list_beside_the_buildings_is_no_building(sheet):
    folder = write(sheet("Building,Output\na,x"), {"items.csv": "name,price\nx,3\n"})
    catalogue = read_catalogue(folder)
    assert (list(catalogue.buildings), notes(catalogue)) == (["a"], [("passed-over", "items.csv")])


def test_a_data_frame_with_empty_cells():
    frame = pd.DataFrame({"Building": ["a", "b"], "Input": [None, "x"], "Input qty": [None, 2]})
    assert lines(read_catalogue(frame.assign(Output="y"))) == [
        ("a", "add", "y", 1),
        ("b", "sup", "x", 2),
        ("b", "add", "y", 1),
    ]


def test_a_lone_unit_and_a_chance_before_its_output(sheet):
    catalogue = read_catalogue(sheet("Chance,Building,Output,Cost (gold)\n-,,,$\n0.5,a,x,1"))
    assert [effect.probability for effect in catalogue.buildings["a"].effects] == [0.5, 1]


@pytest.mark.parametrize(
    ("text", "changes", "written"),
    [
        ("Output,Time\na,2 log,1 min 30", {"cycle_time": (90, 75)}, "a,2 log,75 s"),
        ("Output,Time\na,2 log,1分30秒", {"cycle_time": (90, 75)}, "a,2 log,75 s"),
        ("Output,Time\na,2 log,1h30", {"cycle_time": (90, 75)}, "a,2 log,75 min"),
        ("Output,Time\na,2 log,0:01:30", {"cycle_time": (90, 75)}, "a,2 log,75 s"),
        (
            "Output\na,2 log per 5 sec",
            {"cycle_time": (5, 4), "add.log": (2, 3)},
            "a,3 log per 4 sec",
        ),
        ("Output,Rate\na,log,2 / 5s", {"cycle_time": (5, 4), "add.log": (2, 3)}, "a,log,3 / 4s"),
        ("Output\na,2 log/min", {"add.log": (2, 3)}, "a,3 log/min"),
        ("Output,Output per min,Time\na,log,20,3", {"add.log": (20, 30)}, "a,log,30,3"),
        ("Output,Cost\na,log,1.5k gold", {"cost.gold": (1500, 1600)}, "a,log,1600 gold"),
        ("Output,金币造价\na,log,2万", {"cost.金币": (20_000, 1600)}, "a,log,1600"),
        ("OUTPUT,COST (WOOD)\na,log,2", {"cost.wood": (2, 3)}, "a,log,3"),
        ("Output,Output (lvl 2)\na,2 log,5 log", {"add.log": (2, 3)}, "a,3 log,5 log"),
        ("Solid output,Fluid output\na,2 log,5 sap", {"add.sap": (5, 3)}, "a,2 log,3 sap"),
    ],
)
def test_numbers_as_designers_type_them(sheet, tmp_path, text, changes, written):
    folder = sheet(("BUILDING," if text.startswith("OUTPUT") else "Building,") + text)
    game = balance.load(folder)
    assert all(game.parameters[f"a.{name}"] == old for name, (old, _) in changes.items())
    changed = game.replace({f"a.{name}": new for name, (_, new) in changes.items()})
    assert [new for _, new in changed_lines(folder, changed.export(tmp_path / "out"))] == [written]


@pytest.mark.parametrize(
    "text",
    [
        "Building,Output\na,log\nb,ore\n",
        "building,operation,key,amount\na,add,log,1\nb,add,ore,1\n",
    ],
)
def test_a_number_with_no_column_gets_one(sheet, tmp_path, text):
    copy = balance.load(sheet(text)).replace({"b.build_time": 3}).export(tmp_path / "out")
    assert [each.build_time for each in read_catalogue(copy).buildings.values()] == [0, 3]
    kept = [line.rpartition(",")[0] for line in (copy / "t.csv").read_text().splitlines()]
    assert kept == text.splitlines()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("more.json", [{"name": "b", "inputs": {"x": 1}, "outputs": {"y": 2}}]),
        ("more.yaml", "b:\n  coût: {x: 1}\n  produit: {y: 2}"),
        ("more.toml", "[b]\ningredients = {x = 1}\nresult = 'y'"),
        ("more.csv", "Building,Wood,Food\nb,-1,2"),
    ],
)
def test_buildings_in_another_layout_are_not_passed_over_in_silence(sheet, name, content):
    folder = write(sheet("Building,Output\na,x"), {name: content, "package.json": {"name": "x"}})
    assert notes(read_catalogue(folder)) == [("passed-over", name)]


def test_a_first_row_that_reads_partly_like_titles_is_a_building(sheet):
    catalogue = read_catalogue(sheet("Machine,Input,Output\nWorkshop,Materials,Tools"))
    assert catalogue.keys == ("Materials", "Tools")
