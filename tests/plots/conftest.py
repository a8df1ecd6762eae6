import pytest

import balance


def effect(operation, key, amount, stock=False):
    target, label = ("prod_ressource", key) if stock else (key, "flux")
    return {"cible": target, "type_objet": label, "operation": operation, "valeur": amount}


def building(id, name, *effects):
    return {"id": id, "nom": name, "effets": list(effects)}


@pytest.fixture(scope="session")
def village():
    """Water is half of what the tavern needs, and four fifths of the power is wasted."""
    buildings = [
        building("WELL", "Puits", effect("add", "eau", 1), effect("keep", "eau", 10)),
        building("TAVERN", "Taverne", effect("sup", "eau", 2)),
        building("MILL", "风车", effect("add", "power", 5), effect("keep", "power", 5)),
        building("LAMP", "Lampe", effect("sup", "power", 1)),
    ]
    scenario = {"ticks": 100, "targets": {"penurie_rate.TAVERN": {"max": 0.1}}}
    return balance.load_economy(buildings, scenario)


@pytest.fixture(scope="session")
def town():
    """Building n has what it needs in n ticks of 200."""
    buildings = []
    for n in range(1, 201):
        buildings.append(building(f"P{n}", f"P{n}", effect("add", f"k{n}", n, stock=True)))
        buildings.append(building(f"B{n}", f"B{n}", effect("sup", f"k{n}", 200, stock=True)))
    return balance.load_economy(buildings, {"ticks": 200}).simulate(progress=False)


@pytest.fixture(scope="session")
def awkward():
    names = ["$5 a_b $", "_hidden", "<b>&amp;</b>", "Même", "Même", "酒馆\n\x07", '{a|b} \\N "x"']
    names += ["A very long name " * 6 + f"{n} that ends as the other one does too" for n in (1, 2)]
    buildings = [
        building(f"B{n}", name, effect("sup", "$水$", 1), effect("keep", "$水$", 1))
        for n, name in enumerate(names)
    ]
    return balance.load_economy(buildings, {"ticks": 5}).simulate(progress=False)


def played(name):
    return balance.load(balance.example(name)).simulate(runs=60, progress=False)


@pytest.fixture(scope="session")
def colony():
    return played("colony")


@pytest.fixture(scope="session")
def outpost():
    return played("outpost")


@pytest.fixture(scope="session")
def matches():
    return played("chemistry")


@pytest.fixture(scope="session")
def tiny_game():
    """Too few cards to deal. AB leads to X and on to Y; Z needs a condition that nothing gives."""
    return balance.load_cards(
        {
            "cards": [{"id": "A", "count": 3}, {"id": "B", "count": 1}],
            "matters": [
                {"id": "A2", "composition": ["A", "A"]},
                {"id": "AB", "composition": ["A", "B"]},
                *({"id": id} for id in "XYZ"),
            ],
            "reactions": [
                {"id": "to_x", "reactants": ["AB"], "products": ["X"]},
                {"id": "to_y", "reactants": ["X", "A2"], "products": ["Y"]},
                {"id": "to_z", "reactants": ["Y"], "products": ["Z"], "conditions": ["LIGHT"]},
            ],
        },
        {"hand_size": 3},
    )
