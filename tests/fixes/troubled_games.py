"""Small games drawn at random, most of which have something wrong."""

import random

from tests.cards.analysis.games import game
from tests.cards.analysis.matches import only
from tests.economy.sketch import building, economy

KEYS = ("ore", "water", "wood", "power", "beer")


def colony(seed):
    """A source or two, converters and homes, with amounts that seldom fit."""
    rng = random.Random(seed)
    keys = rng.sample(KEYS, rng.randint(1, 3))

    def amount():
        return rng.choice((0.5, 1, 2, 3, 5, 8, 12, 20))

    def maybe(share, **settings):
        return settings if rng.random() < share else {}

    buildings = [building("SOURCE", add={keys[0]: amount()}, **maybe(0.3, operators=1))]
    for at, key in enumerate(keys[1:], 1):
        outputs = {key: amount()} | maybe(0.15, slag=1)
        fields = maybe(0.3, cycle_times={"": rng.choice((2, 5))}) | maybe(0.3, operators=2)
        inputs = {rng.choice(keys[:at]): amount()}
        buildings.append(building(f"MILL{at}", sup=inputs, add=outputs, **fields))
    buildings.append(building("HOME", sup={keys[-1]: amount()} | maybe(0.3, **{keys[0]: 1})))
    if rng.random() < 0.4:
        buildings.append(building("INN", sup={rng.choice(keys): amount()}))
    build = [{"id": each.id, "count": rng.randint(1, 3)} for each in buildings]
    build[0] |= maybe(0.25, environment=[2] * 5 + [0] * 5)
    if rng.random() < 0.3:
        buildings.append(building("HALL", cost={rng.choice(keys): 20 * amount()}, build_time=2))
        build.append({"id": "HALL", "at": rng.randint(1, 20)})
    if rng.random() < 0.2:
        rng.shuffle(build)
    pools = [key for key in keys if key in ("water", "power", "beer")]
    targets = maybe(0.4, **{"penurie_rate.HOME": {"max": rng.choice((0.02, 0.1, 0.3))}})
    targets |= maybe(0.3, **{f"final.{keys[0]}": {"max": rng.choice((20, 100, 500))}})
    targets |= maybe(0.2, **{f"produced.{keys[-1]}": {"min": rng.choice((50, 300))}})
    return economy(
        *buildings,
        ticks=60,
        build=build,
        capacity={key: rng.choice((5, 20, 60, 200)) for key in pools},
        targets=targets,
        **maybe(0.4, start={rng.choice(keys): 10 * amount()}),
        **maybe(0.25, residents=rng.randint(0, 4)),
        **maybe(0.15, decay={rng.choice(keys): rng.choice((0.05, 0.2))}),
        **maybe(0.15, idle_when_full=True),
        **maybe(0.2, chance={"breakdown": rng.choice((0.02, 0.1)), "repair_ticks": 4}),
    )


def card_game(seed):
    """A short race with a few attacks, and cards that may be of no use."""
    rng = random.Random(seed)
    kinds = "ABCD"[: rng.randint(2, 4)]
    cards = [f"{kind}:{rng.randint(3, 10)}" for kind in kinds] + ["X:3"] * (rng.random() < 0.3)
    matters = [
        f"m{at}{'!' * (not at or rng.random() < 0.6)}={','.join(rng.choices(kinds, k=size))}"
        for at, size in enumerate(rng.choices((1, 2, 2), k=len(kinds)))
    ]
    rounds = rng.choice(({"min": 3}, {"max": 6}, {"min": 2, "max": 8}))
    targets = {"rounds": rounds} if rng.random() < 0.5 else {}
    return game(
        " ".join(cards),
        " ".join(matters),
        hand_size=rng.randint(2, 3),
        draw=rng.randint(1, 2),
        health=rng.randint(1, 4),
        max_rounds=rng.choice((6, 12)),
        actions=only("attack", "covert", "mulligan"),
        targets=targets,
    )
