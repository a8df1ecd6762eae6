"""What the audit says for certain, held against the engine on random games with every rule.

Each claim is read from the words of its finding, as a user would read it.
"""

import random
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from balance.economy.model import Economy
from balance.economy.scenario import read_scenario
from balance.economy.spec import Building, Catalogue, Effect
from tests.economy.engine.colonies import random_game, random_played_game

TIMES = 30
MOST_GAMES = 1000
RUNS = 8
RECIPE = r"(?:the (\w+) recipe of )?(B\d)"


class Played:
    """A game in which each recipe also takes a supplied token, which counts its starts."""

    def __init__(self, game):
        self.game = game
        buildings, tokens = {}, []
        for name, building in game.catalogue.buildings.items():
            own = [Effect("sup", f"{name}/{each}", 1, recipe=each) for each in building.recipes]
            buildings[name] = replace(building, effects=(*building.effects, *own))
            tokens += [effect.key for effect in own]
        settings = game.settings | {"supplied": [*game.setup.supplied, *tokens]}
        traced = Economy(Catalogue("traced", buildings), read_scenario(settings)[0])
        self.result = traced.simulate(RUNS, progress=False, workers=1)
        self.mean = self.result.summary["mean"].fillna(0)

    def starts(self, building, recipe=None):
        recipes = self.game.catalogue.buildings[building].recipes
        named = [recipe.replace("unnamed", "")] if recipe else recipes
        return sum(self.mean[f"consumed.{building}/{each}"] for each in named)

    def assert_never_start(self, text):
        named = re.findall(RECIPE, text)
        assert named
        assert not any(self.starts(building, recipe) for recipe, building in named)


def never_affordable(game, finding, said):
    if finding.subject not in game.setup.buildings:
        build = [
            entry | {"upgrade_at": [1] * (len(game.catalogue.chain(entry["id"])) - 1)}
            for entry in game.settings.get(
                "build", [{"id": each.label} for each in game.rules.entries if each.count.max]
            )
        ]
        game = game.with_scenario(build=build)
    played = Played(game)
    assert played.mean.get(f"bought.{finding.subject}", 0) == 0
    assert played.mean[f"built_rate.{finding.subject}"] == 0
    # Nor is it paid, in a run that is too short to finish it.
    rows = played.result.replay(0).query("building == @finding.subject")
    assert not {"UnderConstruction", "Upgrading"} & set(rows["state"])


def never_produced(game, finding, said):
    played = Played(game)
    played.assert_never_start(said["who"])
    levels = played.result.levels(0).query("key == @finding.subject")["level"]
    assert levels.max() <= float(said["most"]) * 1.001 + 1e-6


def lasts(game, finding, said):
    result = Played(game).result
    for run in range(2):
        short = result.replay(run).query("status == 'penurie'")
        of_users = short[short["building"].isin(re.findall(r"B\d", said["who"]))]
        assert of_users["tick"].min() <= int(said["ticks"]) + 1


def never_starts(game, finding, said):
    Played(game).assert_never_start(said["who"])


def never_works(game, finding, said):
    mean = Played(game).mean
    assert not any(mean[f"ok_turns.{name}"] for name in re.findall(r"B\d", said["who"]))


def shut_out(game, finding, said):
    played = Played(game)
    assert not any(
        played.starts(finding.subject, each) for each in re.split(", | and ", said["who"])
    )


def nothing_happens(game, finding, said):
    mean = Played(game).mean
    given = {key for event in game.setup.events for key in event.add}
    for key in set(game.catalogue.keys) - given:
        assert mean[f"produced.{key}"] == mean[f"consumed.{key}"] == 0


@cache
def any_game(seed):
    """Every other one has conditions, rising prices and prerequisites, and often a player."""
    bot = (None, "random", None, "greedy")[seed // 2 % 4]
    return random_played_game(seed, bot) if seed % 2 else random_game(seed)


def game_without_a_mine(seed):
    """Nothing makes ore, and the other keys are never missing."""
    game = any_game(seed)
    buildings = {
        name: replace(
            building,
            effects=tuple(
                replace(effect, amount=0)
                if effect.key == "ore" and effect.operation == "add"
                else effect
                for effect in building.effects
            ),
        )
        for name, building in game.catalogue.buildings.items()
    }
    if "ore" not in game.catalogue.keys:
        return game
    game = Economy(Catalogue("no mine", buildings), game.scenario)
    others = [key for key in game.catalogue.keys if key != "ore"]
    return game.with_scenario(ticks=40, supplied=others, start={"ore": 20}, capacity={"ore": 15})


@cache
def dear_game(seed):
    """Each price is in ore alone, and close to what the colony starts with, makes or stores."""
    game, dice = any_game(seed), random.Random(seed)
    buildings = {}
    for name, building in game.catalogue.buildings.items():
        kept = [replace(e, amount=0) if e.operation == "cost" else e for e in building.effects]
        price = Effect("cost", "ore", dice.randint(8, 30))
        buildings[name] = replace(building, effects=(*kept, price))
    game = Economy(Catalogue("dear", buildings), game.scenario)
    capacity = {"ore": dice.choice([15, 1000])}
    return game.with_scenario(supplied=[], start={"ore": 15}, capacity=capacity)


@cache
def locked_game(seed):
    """Half of the buildings require another."""
    game, dice = random_played_game(seed), random.Random(seed)
    names = list(game.catalogue.buildings)
    buildings = {
        name: replace(building, requires=tuple(dice.sample(names, dice.randint(0, 1))))
        for name, building in game.catalogue.buildings.items()
    }
    return Economy(Catalogue("locked", buildings), game.scenario)


CLAIMS = {
    "order never affordable": (
        r"The scheduled build of .* never be paid",
        never_affordable,
        any_game,
    ),
    "upgrade never affordable": (r"The upgrade to .* never be paid", never_affordable, any_game),
    "purchase never affordable": (r"The purchase of .* It costs", never_affordable, locked_game),
    "prerequisite absent": (r"never be paid.* never builds", never_affordable, locked_game),
    "prerequisites in a circle": (
        r"never be paid.* built before it",
        never_affordable,
        locked_game,
    ),
    "price above the storage": (r"never be paid.* holds [1-9]", never_affordable, dear_game),
    "price above the yield": (r"never be paid.* yields [1-9]", never_affordable, dear_game),
    "never produced": (
        r"never passes (?P<most>[\d.]+), so (?P<who>.*) can never start",
        never_produced,
        any_game,
    ),
    "lasts N ticks": (
        r"lasts (?P<ticks>\d+) of .* at most, with (?P<who>.*) at work",
        lasts,
        game_without_a_mine,
    ),
    "loop cannot start": (r"its own output. In it, (?P<who>.*)\. Put", never_starts, any_game),
    "no room to work": (r"stor.*, so (?P<who>.*) can never work", never_works, any_game),
    "no room to start": (r"stor.*, so (?P<who>.*) can never start\.", never_starts, any_game),
    "never staffed": (r"(?P<who>.*) can never be staffed", never_works, any_game),
    "recipe shut out": (r"never runs its (?P<who>.*?) recipes?\.", shut_out, any_game),
    "nothing happens": (r"Nothing is ever made or used", nothing_happens, any_game),
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_the_claim_is_met_many_times_and_always_holds(claim):
    pattern, check, games = CLAIMS[claim]
    met = 0
    for seed in range(MOST_GAMES):
        game = games(seed)
        for finding in game._findings:
            if said := re.search(pattern, finding.message):
                print(f"seed {seed}: {finding.message}")
                check(game, finding, said)
                met += 1
        if met >= TIMES:
            return
    pytest.fail(f"met only {met} times")


def test_every_finding_is_whole_and_its_changes_remove_it():
    removed = Counter()
    for game in map(any_game, range(60)):
        for found in game._findings:
            assert all(text.endswith(".") for text in (found.problem, found.reason, found.fix))
            if found.changes:
                left = [each.message for each in game.replace(found.changes)._findings]
                assert found.message not in left
                removed[found.code] += 1
    assert len(removed) >= 9


def ring(seed):
    """One to three buildings that feed one another, at a yield of about 1."""
    dice = random.Random(seed)
    size = dice.randint(1, 3)
    buildings, build = {}, []
    for at in range(size):
        taken, made, chance = f"k{at}", f"k{(at + 1) % size}", dice.choice([1, 1, 0.5])
        effects = [
            Effect("sup", taken, 2),
            Effect("add", made, dice.choice([1.5, 2, 3, 4]) / chance, probability=chance),
            Effect("upkeep", taken, dice.choice([0, 0, 0, 0.2])),
        ]
        times = {"": dice.choice([0.5, 1, 2.5])}
        buildings[f"B{at}"] = Building(f"B{at}", f"B{at}", tuple(effects), cycle_times=times)
        factors = {
            "efficiency": [0.5, 1, 1.2],
            "speed": [0.5, 1, 2],
            "environment": [[1], [1, 0.5]],
        }
        build.append({"id": f"B{at}"} | {name: dice.choice(of) for name, of in factors.items()})
    buildings["mill"] = Building("mill", "mill", (Effect("boost", "k0", dice.choice([0, 0.3])),))
    scenario = {
        "ticks": 300,
        "build": [*build, {"id": "mill"}],
        "start": {f"k{at}": 60 for at in range(size)},
        "decay": {"k0": dice.choice([0, 0, 0, 0.1])},
        "event": [{"tick": 1, "tech": {"B0": dice.choice([0.6, 1, 1.5])}}],
    }
    return Economy(Catalogue("ring", buildings), read_scenario(scenario)[0])


def flows(game):
    table = game.simulate(RUNS, progress=False, workers=1).resources
    return table["produced"] - table["consumed"], table["consumed"]


def test_a_loop_that_is_said_to_grow_does_so_and_the_others_do_not():
    met = Counter()
    for seed in range(80):
        game = ring(seed)
        found = game.findings.query("code == 'something-from-nothing'")
        met[len(found)] += 1
        if found.empty:
            assert game.setup.decay["k0"] or not (flows(game)[0] > 0).all(), seed
            continue
        reason, changes = found.iloc[0][["reason", "changes"]]
        mix = {
            f"{n}.count": round(30 * float(c)) for c, n in re.findall(r"([\d.]+) × (B\d)", reason)
        }
        plenty = {f"start.{key}": 10**7 for key in game.catalogue.keys} | {"decay.k0": 0}
        gained, used = flows(game.replace(mix | plenty))
        assert (gained >= -0.03 * used).all(), seed
        for amount, key in re.findall(r"([\d.]+) (k\d)", reason):
            assert gained[key] >= 0.97 * 30 * 300 * float(amount) - 0.03 * used[key], seed
        assert "something-from-nothing" not in set(game.replace(changes).findings["code"]), seed
    assert min(met[0], met[1]) >= 25
