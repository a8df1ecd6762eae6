"""Small colonies for the engine's tests: written in a line, or drawn at random."""

import random
from dataclasses import replace

from hypothesis import strategies

import balance
from balance.economy.model import Economy
from balance.economy.scenario import read_scenario
from balance.economy.spec import Building, Catalogue, Effect

KEYS = ("ore", "beer", "power", "folk")


def facility(name, gives=None, takes=None, cost=None, **fields):
    """A facility in the JSON form."""
    amounts = {"dailyOutput": gives, "dailyConsumption": takes, "buildCost": cost}
    lists = {
        field: [{"type": key, "amount": amount} for key, amount in (by_key or {}).items()]
        for field, by_key in amounts.items()
    }
    return {"facilityId": name, "displayName": name, **lists, **fields}


def container(name, key, keep):
    effect = {"cible": key, "type_objet": "stockage", "operation": "keep", "valeur": keep}
    return {"id": name, "nom": name, "effets": [effect]}


def economy(*buildings, **scenario):
    return balance.load_economy(list(buildings), scenario)


def simulate(*buildings, runs=1000, **scenario):
    return economy(*buildings, **scenario).simulate(runs, progress=False)


def random_setups():
    """Colonies that mix every rule. Hypothesis picks a seed: drawing each value is far slower."""
    return strategies.integers(0, 2**32).map(random_setup)


def random_setup(seed):
    return random_game(seed).setup


def random_game(seed):
    return _Dice(seed).game()


def random_played_setups():
    """As `random_setups`, with plans, reflexes, goals, rising prices and prerequisites."""
    return strategies.integers(0, 2**32).map(lambda seed: random_played_game(seed).setup)


def random_played_game(seed, bot=None):
    return _PlayedDice(seed).game(bot)


class _Dice(random.Random):
    def game(self):
        self.ranged = self.choice([0, 0.25])
        # The share of the buildings that have recipes, cycle times, upkeep and the like.
        self.busy = self.choice([0, 0.5, 1, 1])
        catalogue = self.catalogue()
        return Economy(catalogue, read_scenario(self.scenario(catalogue))[0])

    def some(self, options, most=2):
        return self.sample(list(options), self.randint(0, min(most, len(options))))

    def most(self, keys):
        return [key for key in keys if self.random() < 0.8] if self.busy else self.some(keys, 4)

    def optional(self, share, **settings):
        return {name: value for name, value in settings.items() if self.random() < share}

    def value(self, *options):
        low, high = sorted(self.choices(options, k=2))
        return {"min": low, "max": high} if self.random() < self.ranged else self.choice(options)

    def amount(self):
        return self.choice([0, 0.000005, 0.35, 1, 2, 2.5, 3, 5, 8])

    def catalogue(self):
        names = [f"B{number}" for number in range(self.randint(2, 6))]
        stocks = self.some(KEYS, 4)
        buildings = {}
        for name, following in zip(names, [*names[1:], None], strict=True):
            sizes = {"check": (1, 1), "sup": (2, 1), "add": (2, 3), "keep": (1, 5), "cost": (2, 2)}
            effects = [
                Effect(operation, key, self.amount() * size, stock=key in stocks)
                for operation, (most, size) in sizes.items()
                for key in self.some(KEYS, most)
            ]
            fields = {"operators": int(self.random() < 0.5)}
            if self.random() < self.busy:
                effects, fields = self.production(effects, stocks)
            buildings[name] = Building(
                name,
                name,
                tuple(effects),
                category=self.choice(["Energy", "Food"]),
                build_time=self.choice([0, 0, 0.9, 2.1]),
                upgrade_target=self.choice([following, following, None]),
                **fields,
            )
        return Catalogue("random", buildings)

    def production(self, effects, stocks):
        # Few needs beside those of its recipes, or it would seldom get to work.
        effects = [each for each in effects if each.operation == "keep" or self.random() < 0.2]
        recipes = self.sample(["", "rye", "oat"], self.choice([0, 1, 1, 2, 2, 3]))
        own = [(operation, "") for operation in self.some(["upkeep", "boost", "boost"])]
        cycled = [
            (operation, recipe)
            for recipe in recipes
            for operation in self.sample(["check", "sup", "sup", "add", "add", "add"], 3)
        ]
        for operation, recipe in own + cycled:
            key = self.choice(KEYS)
            chance = self.choice([1, 1, 1, 0, 0.3, 0.9]) if operation == "add" else 1
            effects.append(Effect(operation, key, self.amount(), key in stocks, "", recipe, chance))
        times = {recipe: self.choice([0.07, 0.3, 0.5, 1, 1.5, 10 / 3, 4]) for recipe in recipes}
        return effects, {
            "cycle_times": self.optional(0.7, **times),
            "parallel": self.random() < 0.3,
            "operators": self.choice([0, 0, 1, 2, 3]),
        }

    def scenario(self, catalogue):
        decay = {key: self.choice([0.1, 1 / 3, 1]) for key in self.some(catalogue.keys)}
        return {
            "ticks": self.randint(1, 30),
            "order": self.choice(["listed", "fill_first", "shuffled"]),
            "start": {key: self.value(0, 4.5, 20, 60) for key in self.most(catalogue.keys)},
            "capacity": {key: self.value(0, 7, 30, 30) for key in self.most(catalogue.keys)},
            "build": [self.build(catalogue) for _ in range(self.randint(1, 6))],
            "event": [self.event(catalogue) for _ in range(self.randint(0, 4))],
            **self.optional(0.5, residents=self.value(0, 1, 2, 4), time_per_tick=0.3, supplied=[]),
            **self.optional(self.busy / 2, decay=decay, idle_when_full=True),
        }

    def build(self, catalogue):
        name = self.choice(list(catalogue.buildings))
        upgrades = self.randint(0, len(catalogue.chain(name)) - 1)
        levels = [catalogue.buildings[level] for level in catalogue.chain(name)]
        recipes = sorted({recipe for level in levels for recipe in level.recipes} - {""})
        speed = self.choice([0, 1 / 3, 0.5, 1.5, 2, 3])
        return {
            **self.optional(self.busy / 2, speed=speed, recipes=self.some(recipes)),
            "id": name,
            "count": self.value(0, 1, 1, 2, 3),
            "upgrade_at": [self.value(0, 2, 5, 12, 40) for _ in range(upgrades)],
            **self.optional(
                0.35,
                at=self.value(0, 1, 3, 9),
                efficiency=self.value(0.1, 0.5, 1.5),
                environment=self.choices([0, 0.1, 0.5, 1, 1], k=3),
                idle_when_full=self.random() < 0.8,
                breakdown=self.value(0, 0.05, 0.3, 1),
                repair_ticks=self.choice([self.value(1, 2, 6), "never"]),
                output_spread=self.value(0, 0.1, 1),
                skill=self.value(0.7, 1.2),
            ),
        }

    def event(self, catalogue):
        names = list(catalogue.buildings)
        groups = [*names, catalogue.buildings["B0"].category]
        tick, every = {"tick": self.value(1, 3, 8, 50)}, {"every": self.value(1, 2, 7)}
        return {
            **self.choice([tick, every, tick | every]),
            **self.optional(
                0.4,
                probability=self.choice([0, 0.5]),
                add={key: self.value(-9, -0.5, 4, 25) for key in self.some(catalogue.keys)},
                tech={group: self.value(0, 0.3, 2) for group in self.some(groups)},
                residents=self.value(0, 1, 3),
                pause=self.some(names),
                resume=self.some(names),
                damage=self.some(names),
            ),
        }


class _PlayedDice(_Dice):
    def game(self, bot=None):
        self.bot = bot
        return super().game()

    def catalogue(self):
        buildings = dict(super().catalogue().buildings)
        for name, building in buildings.items():
            fields = self.optional(
                0.3,
                cost_growth=self.choice([0.5, 1.15, 1.5, 1e7]),
                requires=tuple(self.some(buildings, 1)),
                limit=self.choice([0, 1, 2, 4]),
                upgrade_target=None,
            )
            if self.bot:  # else it might buy without end
                fields["limit"] = fields.get("limit", 12)
            buildings[name] = replace(building, **fields)
        return Catalogue("random", buildings)

    def scenario(self, catalogue):
        names, scenario = list(catalogue.buildings), super().scenario(catalogue)
        goals = [self.conditions(catalogue, 0.4) for _ in range(3)]
        goals = [{"id": f"G{n}", **goal} for n, goal in enumerate(goals) if any(goal.values())]
        mind = {"plan": self.choices(names[: self.randint(1, 6)], k=self.choice([0, 2, 5, 14]))}
        player = ({"bot": self.bot} if self.bot else mind) | self.optional(
            0.3, every=self.value(1, 2, 5)
        )
        if self.random() < 0.15:
            del scenario["build"]
        return scenario | {"goal": goals} | self.optional(1 if self.bot else 0.7, player=player)

    def conditions(self, catalogue, share):
        def levels():
            return {key: self.choice([0, 2.5, 8, 30]) for key in self.some(catalogue.keys)}

        built = {name: self.randint(0, 2) for name in self.some(catalogue.buildings, 1)}
        short = self.some(catalogue.keys, 1)
        return self.optional(share, at_least=levels(), below=levels(), built=built, short=short)

    def event(self, catalogue):
        event, conditions = super().event(catalogue), self.conditions(catalogue, 0.25)
        if any(conditions.values()) and self.random() < 0.6:
            event = {name: event[name] for name in event if name not in ("tick", "every")}
        buy = self.choice(list(catalogue.buildings))
        return event | conditions | self.optional(0.3, once=True, buy=buy)
