"""A building's recipes and lines in plain Python, read straight from its effects."""

import math
from collections import Counter
from fractions import Fraction

from balance.economy.spec import MILLION, millionths
from tests.reference.colony_luck import as_written

HALF = Fraction(1, 2)


class Recipe:
    def __init__(self, building, name, time_per_tick):
        self.name, self.cycles = name, 0
        self.work = millionths(building.cycle_times.get(name, time_per_tick))
        self.checks, self.inputs, self.sure, self.chances = Counter(), Counter(), Counter(), []
        for effect in (effect for effect in building.effects if effect.recipe == name):
            key, amount = effect.key, millionths(effect.amount)
            if effect.operation == "check":
                self.checks[key] = max(self.checks[key], amount)
            elif effect.operation == "sup":
                self.inputs[key] += amount
            elif effect.operation == "add" and effect.probability == 1:
                self.sure[key] += amount
            elif effect.operation == "add" and amount and effect.probability:
                nth = 1 + sum(earlier[0] == key for earlier in self.chances)
                self.chances.append((key, nth, amount, effect.probability))


class Line:
    def __init__(self, recipes, pace):
        self.recipes, self.pace = recipes, pace
        self.recipe, self.held = None, Counter()

    def start(self, recipe):
        self.recipe, self.done, self.exposure = recipe, 0, 0

    def work(self, time, environment):
        """Work for this share of a tick, or until the cycle ends. Returns the share taken."""
        if self.pace:
            time = min(time, Fraction(self.recipe.work - self.done, self.pace))
        self.done += time * self.pace
        self.exposure += time * self.pace * environment
        return time


def lines_of(entry, building, time_per_tick):
    names = [name for name in entry.recipes if name in building.recipes] or building.recipes
    recipes = [Recipe(building, name, time_per_tick) for name in names]
    pace = math.floor(as_written(entry.speed) * as_written(time_per_tick) * MILLION + HALF)
    if building.parallel and recipes:
        return [Line([recipe], pace) for recipe in recipes]
    return [Line(recipes, pace)]
