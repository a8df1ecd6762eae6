"""Small card games, written in a line or drawn at random."""

import json
import random
from functools import cache
from pathlib import Path

import balance

CASES = json.loads((Path(__file__).parents[2] / "cases" / "cards.json").read_text("utf-8"))


def game(cards="", matters="", *reactions, fields=None, **rules):
    """`game("H:4 Fire:1:HEAT", "h2=H,H acid!=H b", "h2 acid > b | HEAT | 2")`.

    A matter marked `!` is toxic. Reactions are called r1, r2 and so on, and `fields` adds to the
    definition of any id.
    """
    data = {
        "name": "test",
        "cards": [_card(*each.split(":")) for each in cards.split()],
        "matters": [_matter(*each.split("=")) for each in matters.split()],
        "reactions": [_reaction(n, *each.split("|")) for n, each in enumerate(reactions, 1)],
    }
    for definition in data["cards"] + data["matters"] + data["reactions"]:
        definition.update((fields or {}).get(definition["id"], {}))
    return balance.load_cards(data, rules)


def _card(name, count=4, effects=""):
    kind = {"type": "condition", "effects": effects.split(",")} if effects else {"type": "atom"}
    return {"id": name, "name": name, "count": int(count), **kind}


def _matter(id, composition=""):
    return {
        "id": id.rstrip("!"),
        "composition": composition.split(",") if composition else [],
        "categories": ["toxic"] if id.endswith("!") else [],
    }


def _reaction(number, equation, conditions="", priority=0):
    reactants, products = equation.split(">")
    sides = {"reactants": reactants.split(), "products": products.split()}
    return {
        "id": f"r{number}",
        **sides,
        "conditions": conditions.split(),
        "priority": int(priority),
    }


@cache
def random_game(seed):
    """A tight deck, so that copies, the hand limit and conditions all block something."""
    rng = random.Random(seed)
    cards = [f"{name}:{rng.randint(1, 4)}" for name in "ABC"]
    cards += [f"Fire:{rng.randint(0, 2)}:HEAT,IGNITE", f"Oven:{rng.randint(0, 1)}:HEAT"]
    ids = [f"m{number}" for number in range(8)]
    compositions = [",".join(rng.choices("ABC", k=rng.choice((0, 1, 2, 2, 3, 4)))) for _ in ids]
    matters = [
        f"{id}{rng.choice(('', '!'))}={composition}"
        for id, composition in zip(ids, compositions, strict=True)
    ]

    def side():
        return " ".join(rng.choices(ids, k=rng.choice((1, 1, 2, 2, 2, 3))))

    conditions = ("", "", "", "", "HEAT", "IGNITE", "HEAT IGNITE", "LIGHT")
    reactions = [
        f"{side()} > {side()} | {rng.choice(conditions)} | {rng.randint(0, 2)}"
        for _ in range(rng.randint(3, 11))
    ]
    rules = {"hand_size": rng.randint(2, 4), "priority": rng.choice(("highest", "lowest"))}
    return game(" ".join(cards), " ".join(matters), *reactions, **rules)


def random_games(count):
    return map(random_game, range(count))


@cache
def chemistry():
    return balance.load_cards(balance.example("chemistry"))


def network(outside, name):
    """One of the outside reaction networks, and what is known of it."""
    folder = outside / "reaction-networks"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    return balance.load_cards(folder / f"{name}.json"), expected[name]


def cases(*keys):
    return [case for case in CASES if any(key in case for key in keys)]
