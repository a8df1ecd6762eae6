"""What a colony draws at random, in plain Python."""

from fractions import Fraction
from functools import cache

from balance.economy.spec import millionths
from tests.reference.streams import derive, label_key, uniform


@cache
def as_written(number):
    return Fraction(str(number))


def own_draw(dice, label):
    bits = (dice ^ label) * 0x85EBCA6B % 2**32
    bits = (bits ^ bits >> 15 ^ label >> 32) * 0xC2B2AE35 % 2**32
    return bits ^ bits >> 16


class Luck:
    """The draws of one run."""

    def __init__(self, seed, run):
        self.stream = derive(derive(seed, 0), run)

    def _uniform(self, purpose):
        return uniform(derive(self.stream, label_key(*purpose)))

    def _between(self, low, high, purpose):
        return low + min(int(self._uniform(purpose) * (high - low + 1)), high - low)

    def whole(self, limits, *purpose):
        return None if limits is None else self._between(limits.min, limits.max, purpose)

    def amount(self, limits, *purpose):
        return self._between(millionths(limits.min), millionths(limits.max), purpose)

    def factor(self, limits, *purpose):
        if limits.fixed:
            return as_written(limits.min)
        return Fraction(limits.min + self._uniform(purpose) * (limits.max - limits.min))
