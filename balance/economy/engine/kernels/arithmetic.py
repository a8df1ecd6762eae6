"""Exact arithmetic in 64 bits, and the values that a run draws from a range."""

import numpy as np

from balance.economy.engine.kernels.tables import Row
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import derive, uniform

# A number as the sum of two floats, which hold some 31 digits between them.
Precise = tuple[float, float]

_SPLITTER = 2.0**27 + 1
# The multipliers of MurmurHash3's last step.
_FIRST, _SECOND = np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE35)
# An odd multiplier scatters the draws that broke nothing evenly over all 32 bits again.
_SCATTER = np.uint32(0x9E3779B9)


@helper
def draw_whole(limits: Row, run: np.uint64) -> int:
    width = limits.high - limits.low
    if width == 0:
        return limits.low
    return limits.low + min(int(uniform(derive(run, limits.stream)) * (width + 1)), width)


@helper
def draw_factor(limits: Row, run: np.uint64) -> Precise:
    drawn = limits.low + uniform(derive(run, limits.stream)) * (limits.high - limits.low)
    return drawn, limits.rest


@helper
def own_draw(dice: np.uint32, label: np.uint64) -> np.uint32:
    """An instance's 32 random bits in a tick: vector units multiply 32 bits fast, but not 64."""
    bits = np.uint32((dice ^ np.uint32(label)) * _FIRST)
    bits = np.uint32((bits ^ bits >> np.uint32(15) ^ np.uint32(label >> np.uint64(32))) * _SECOND)
    return np.uint32(bits ^ bits >> np.uint32(16))


@helper
def spread_luck(draw: np.uint32) -> np.int32:
    """From an instance's own draw, that of its output spread."""
    return np.int32(draw * _SCATTER)


@helper
def times(left: Precise, right: Precise) -> Precise:
    """Dekker's product: halves of 26 bits multiply exactly, which reveals the rounding error."""
    product = left[0] * right[0]
    left_top = left[0] * _SPLITTER - (left[0] * _SPLITTER - left[0])
    right_top = right[0] * _SPLITTER - (right[0] * _SPLITTER - right[0])
    left_end, right_end = left[0] - left_top, right[0] - right_top
    error = left_top * right_top - product + left_top * right_end + left_end * right_top
    return product, error + left_end * right_end + (left[0] * right[1] + left[1] * right[0])


@helper
def plus(left: Precise, right: Precise) -> Precise:
    """Knuth's sum, for numbers that are not negative."""
    total = left[0] + right[0]
    moved = total - left[0]
    rest = (left[0] - (total - moved)) + (right[0] - moved) + left[1] + right[1]
    return total + rest, rest - (total + rest - total)


@helper
def over(dividend: Precise, divisor: float) -> Precise:
    quotient = dividend[0] / divisor
    back = times((quotient, 0.0), (divisor, 0.0))
    return quotient, (dividend[0] - back[0] - back[1] + dividend[1]) / divisor


@helper
def share_of(level: int, keep: int, capacity: int) -> int:
    """`level * keep // capacity`, for a level and a keep of at most the capacity."""
    guess = float(level) * float(keep) / float(capacity)
    if (2.0 + guess * 2.0**-50) * capacity < 2.0**62:
        # The guess is so near that its remainder fits in 64 bits, though the products wrap.
        near = np.uint64(guess)
        remainder = np.uint64(level) * np.uint64(keep) - near * np.uint64(capacity)
        return int(np.int64(near) + np.int64(remainder) // capacity)
    quotient, left = 0, 0
    for bit in range(62, -1, -1):
        quotient *= 2
        for term in (left, level * (keep >> bit & 1)):
            carry = left >= capacity - term
            left = left - (capacity - term) if carry else left + term
            quotient += carry
    return quotient
