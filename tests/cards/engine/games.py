"""Games for the engine's tests: a small one to play by hand, and random ones."""

import random
from functools import cache

import balance
from balance.cards.formats.sources import read_card_set
from balance.cards.rules import ACTIONS, read_rules
from balance.cards.spec import DAMAGE_TYPES, Card, CardSet, Matter, Reaction


def rules_of(**settings):
    return read_rules(settings)[0]


@cache
def chemistry():
    return read_card_set(balance.example("chemistry"), progress=False)


def card_set(cards, matters, reactions=()):
    reactions = sorted(reactions, key=lambda each: each.id)  # as every reader gives them
    by_id = ({each.id: each for each in listed} for listed in (cards, matters, reactions))
    return CardSet("test", *by_id)


def atom(name, count=6):
    return Card(name, name, "atom", count=count)


def condition(name, *effects, count=2):
    return Card(name, name, "condition", count=count, effects=effects)


def matter(name, cards="", damage=None, **fields):
    composition = tuple(cards.split())
    return Matter(name, name, composition=composition, declared_damage=damage, **fields)


def reaction(name, reactants, products, conditions="", priority=0):
    parts = (tuple(words.split()) for words in (reactants, products, conditions))
    return Reaction(name, *parts, priority)


SMALL = card_set(
    [
        *map(atom, ("H", "O", "C", "N", "S", "Cl", "Na", "Mg", "Ag")),
        condition("flame", "IGNITE", "HEAT"),
        condition("crystal", "CRYSTALLIZE"),
        condition("extract", "EXTRACT"),
    ],
    [
        matter("HCl", "H Cl", "CORROSION", corrosion_strength="strong", solubility="soluble"),
        matter("NaOH", "Na O H", "CORROSION", solubility="soluble"),
        matter("AgCl", "Ag Cl", "GENERAL"),
        matter("CO", "C O", "POISONING"),
        matter("SO2", "S O O", "POISONING"),
        matter("HCN", "H C N", "POISONING", is_illegal_attack=True),
        matter("NaCl", "Na Cl", special=("heal",)),
        matter("NaCN", "Na C N"),
        matter("H2O", "H H O", is_generated_water=True),
        matter("O2", "O O", is_harmless_gas=True),
        matter("H2", "H H", is_harmless_gas=True),
        matter("CO2", "C O O", is_harmless_gas=True),
        matter("CaCO3", "Mg C O O O"),
        matter("S", "S"),
        matter("Mg", "Mg", categories=("elemental_metal",)),
        matter("MgCl2", "Mg Cl Cl"),
        matter("fumes", "", "POISONING"),
    ],
    [
        reaction("neutralise", "HCl NaOH", "NaCl H2O"),
        reaction("dissolve", "Mg HCl", "MgCl2 H2"),
        reaction("burn-sulfur", "S O2", "SO2", "IGNITE HEAT"),
        reaction("burn-co", "CO O2", "CO2", "IGNITE"),
        reaction("roast", "CaCO3", "CO2 fumes", "HEAT"),
        reaction("absorb", "HCN NaOH", "NaCN H2O"),
    ],
)


def random_game(seed):
    """Cards and rules of every shape, broken references and endless reactions included."""
    dice = random.Random(seed)
    rules = _random_rules(dice)
    effects = ["A", "B", "C", "CRYSTALLIZE", "EXTRACT"]
    cards = [atom(f"a{n}", dice.choice([-1, 1, 2, 4, 8])) for n in range(dice.randint(1, 4))]
    cards.append(atom("plenty", sum(rules.deals) + dice.choice([0, 2])))
    cards += [
        condition(f"c{n}", *dice.sample(effects, dice.randint(1, 3)), count=dice.randint(0, 5))
        for n in range(dice.randint(0, 4))
    ]
    parts = [card.id for card in cards if card.is_atom] * 5 + [cards[-1].id, "unknown"]
    matters = [matter("first", "plenty", dice.choice([None, "GENERAL"]))]
    matters += [_random_matter(dice, f"m{n}", parts) for n in range(dice.randint(2, 8))]
    matters.append(matter("O2", " ".join(dice.choices(parts, k=2))))
    names = [each.id for each in matters] * 6 + ["missing"]
    reactions = [
        Reaction(
            f"r{dice.randrange(100)}",
            tuple(dice.choices(names, k=dice.choice([0, 1, 1, 2, 2, 2, 2, 2, 3]))),
            tuple(dice.choices(names, k=dice.choice([0, 1, 1, 1, 2, 2, 3]))),
            tuple(dice.sample("ABCD", dice.choice([0, 0, 1, 1, 2]))),
            dice.randint(-1, 1),
        )
        for _ in range(dice.randint(0, 14))
    ]
    return card_set(cards, matters, reactions), rules


def _random_matter(dice, name, parts):
    return matter(
        name,
        " ".join(dice.choices(parts, k=dice.choice([0, 1, 1, 2, 2, 3, 5]))),
        dice.choice([None, None, *DAMAGE_TYPES]),
        corrosion_strength=dice.choice(["", "strong"]),
        solubility=dice.choice(["", "soluble"]),
        is_illegal_attack=dice.random() < 0.2,
        is_harmless_gas=dice.random() < 0.2,
        categories=("elemental_metal",) if dice.random() < 0.1 else (),
        special=("heal",) if dice.random() < 0.2 else (),
    )


def _random_rules(dice):
    players = dice.randint(2, 4)
    teams = {2: [], 3: [[1, 3], [2]], 4: dice.choice([[[1, 3], [2, 4]], [[1], [2, 3], [4]]])}
    numbers = (
        "draw",
        "first_round_draw",
        "first_seat_deal",
        "mulligan",
        "oxygen_draw",
        "kill_draw",
    )
    switches = ("cardless_products_damage", "discard_unused_conditions", "heal_above_start")
    return rules_of(
        players=players,
        teams=dice.choice([[], teams[players]]),
        hand_size=dice.randint(1, 6),
        health=dice.randint(1, 6),
        max_rounds=dice.randint(1, 6),
        priority=dice.choice(["highest", "lowest"]),
        draw_at=dice.choice(["start", "end"]),
        damage={"GENERAL": dice.randint(0, 2), "POISONING": dice.randint(0, 2)},
        lasts={"GENERAL": dice.randint(1, 3), "harmless": dice.randint(1, 4)},
        actions={dice.choice(ACTIONS): False, "seat2": {dice.choice(ACTIONS): dice.random() < 0.5}},
        **{name: dice.randint(0, 5) for name in numbers},
        **{name: dice.random() < 0.5 for name in switches},
        max_attacks=dice.choice([1, 2, 30, 30]),
        first_attack_round=dice.choice([1, 1, 1, 2]),
        seat2={"extra_health": dice.randint(-2, 2), "extra_draw": dice.randint(-2, 2)},
    )
