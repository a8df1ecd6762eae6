"""Generated card games, unlike the bundled one and each other, on which to judge the bots."""

from collections.abc import Iterator
from itertools import count, islice
from random import Random
from typing import Any

import balance
from balance.cards.model import CardGame

# The bots' numbers were chosen on decks from the first seed. Never choose one on the second's.
FOR_DEVELOPING, FOR_JUDGING = 0, 100_000

_CONDITIONS = ("HEAT", "LIGHT", "SPARK")


def decks(first_seed: int, wanted: int) -> Iterator[CardGame]:
    """Games whose matches between greedy bots mostly end, and not at once."""
    games = (generated(seed) for seed in count(first_seed))
    return islice(filter(_is_a_game, games), wanted)


def _is_a_game(game: CardGame) -> bool:
    if game.unplayable:
        return False
    means = game.simulate(100, progress=False).summary["mean"]
    return bool(means["timeout_rate"] < 0.05 and 2.5 < means["rounds"] < 15)


def generated(seed: int) -> CardGame:
    dice = Random(seed)
    atoms = {f"a{n}": dice.choice([2, 3, 4, 4, 6, 8, 12]) for n in range(dice.randint(8, 22))}
    effects = [*_CONDITIONS[: dice.randint(0, 3)]]
    tricks = [trick for trick in ("EXTRACT", "CRYSTALLIZE") if dice.random() < 0.4]
    cards = [{"id": id, "type": "atom", "count": copies} for id, copies in atoms.items()]
    cards += [{"id": e, "effects": [e], "count": dice.randint(2, 5)} for e in effects + tricks]
    harmful = dice.uniform(0.15, 0.5)
    matters = [_matter(dice, f"m{n}", atoms, harmful) for n in range(dice.randint(15, 90))]
    ids = [matter["id"] for matter in matters]
    reactions = [
        {
            "id": f"r{n}",
            "reactants": dice.sample(ids, dice.choice([2, 2, 2, 2, 2, 3])),
            "products": dice.sample(ids, dice.choice([1, 1, 2])),
            "conditions": [dice.choice(effects)] if effects and dice.random() < 0.3 else [],
        }
        for n in range(int(len(ids) * dice.uniform(0.5, 3)))
    ]
    rules = {"health": dice.randint(4, 8), "hand_size": dice.randint(6, 9)}
    data = {"name": f"deck {seed}", "cards": cards, "matters": matters, "reactions": reactions}
    return balance.load_cards(data, rules | {"draw": dice.randint(3, 5)})


def _matter(dice: Random, id: str, atoms: dict[str, int], harmful: float) -> dict[str, Any]:
    does_damage = dice.random() < harmful
    size = dice.choice([2, 2, 3, 3, 4, 5] if does_damage else [1, 2, 2, 3, 3, 4])
    return {
        "id": id,
        "composition": dice.choices(list(atoms), list(atoms.values()), k=size),
        "damage_type": dice.choice(["GENERAL", "POISONING", "CORROSION"]) if does_damage else None,
        "corrosion_strength": dice.choice(["weak", "strong"]),
        "solubility": dice.choice(["soluble", "insoluble"]),
        "special": ["heal"] if not does_damage and dice.random() < 0.03 else [],
    }
