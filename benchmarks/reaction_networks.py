"""Time loading, auditing, reachability, knockouts and loops on reaction networks.

python benchmarks/reaction_networks.py           synthetic networks of 1,760 and 17,600 reactions
python benchmarks/reaction_networks.py FILE...   these games, and each at ten times its size
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

import balance
from balance.cards.formats.saving import one_file
from benchmarks.timing import seconds

Game = dict[str, Any]

ELEMENTS = ("H", "O", "C", "N", "S", "Cl", "Na", "K", "Ca", "Mg", "Fe", "Cu")
CONDITIONS = ("HEAT", "IGNITE", "CATALYST", "LIGHT")  # no card supplies the last


def synthetic_network(reactions: int, seed: int = 0) -> Game:
    """A game in the one-file form, with hubs, conditions, and matters too big for a hand."""
    rng = random.Random(seed)
    cards = [{"id": name, "name": name, "type": "atom", "count": 8} for name in ELEMENTS]
    cards += [
        {"id": name, "name": name, "type": "condition", "effects": [name]}
        for name in CONDITIONS[:-1]
    ]
    matters = [_matter(f"m{number}", rng) for number in range(max(reactions // 3, 4))]

    def side() -> list[str]:
        # Squaring favours the first matters, which become hubs as water and oxygen do.
        size = rng.choice((1, 2, 2, 2))
        return [f"m{int(rng.random() ** 2 * len(matters))}" for _ in range(size)]

    steps = [
        {
            "id": f"r{number}",
            "reactants": side(),
            "products": side(),
            "conditions": rng.sample(CONDITIONS, rng.choice((0, 0, 1))),
            "priority": rng.randrange(3),
        }
        for number in range(reactions)
    ]
    return {
        "name": f"synthetic {reactions}",
        "cards": cards,
        "matters": matters,
        "reactions": steps,
    }


def _matter(id: str, rng: random.Random) -> dict[str, Any]:
    composition = rng.choices(ELEMENTS, k=rng.randint(1, 14))
    categories = ["toxic"] if rng.random() < 0.3 else []
    formula = "".join(composition)
    return {"id": id, "formula": formula, "composition": composition, "categories": categories}


def repeated(game: Game, times: int) -> Game:
    """`times` separate copies of a game's matters and reactions, over the same cards."""
    matters, reactions = [], []
    for copy in range(times):
        matters += [{**each, "id": f"{each['id']}#{copy}"} for each in game["matters"]]
        for reaction in game["reactions"]:
            sides = {
                side: [f"{matter}#{copy}" for matter in reaction.get(side, ())]
                for side in ("reactants", "products")
            }
            reactions.append({**reaction, **sides, "id": f"{reaction['id']}#{copy}"})
    return {**game, "name": f"{game['name']} x{times}", "matters": matters, "reactions": reactions}


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * seconds(work)


def time_file(path: Path, start: Iterable[str] | None = None) -> dict[str, Any]:
    """Milliseconds for each job. A game with no cards starts from every third matter."""
    game = balance.load_cards(path)
    if start is None and not game.card_set.cards:
        start = list(game.card_set.matters)[::3]
    # A model remembers its findings, so each try gets a new one.
    return {
        "game": game.name,
        "reactions": len(game.card_set.reactions),
        "load": milliseconds(lambda: balance.load_cards(path)),
        "audit": milliseconds(lambda: game.with_rules().findings),
        "reachability": milliseconds(lambda: game.reachability(start)),
        "knockouts": milliseconds(lambda: game.knockouts(start)),
        "loops": milliseconds(game.loops),
    }


def time_network(game: Game) -> dict[str, Any]:
    """`time_file` for a game held in memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.json")
        path.write_text(json.dumps(game), encoding="utf-8")
        return time_file(path)


def main() -> None:
    """Print one row for each network: those of the files given, or else synthetic ones."""
    files = sys.argv[1:]
    rows = [] if files else [time_network(synthetic_network(size)) for size in (1_760, 17_600)]
    for path in map(Path, files):
        game = json.loads(one_file(balance.load_cards(path).card_set))
        rows += [time_file(path), time_network(repeated(game, 10))]
    print("Milliseconds, the least of five tries")
    print(pd.DataFrame(rows).round(1).to_string(index=False))


if __name__ == "__main__":
    main()
