"""The values that a parameter can take on its way somewhere, and the first that is enough."""

import math
from collections.abc import Callable, Iterable, Iterator

from balance.formatting import whole_if_possible

# Round numbers, none over an eighth above the one before. So the first that is enough is at most
# that much more than the least.
_ROUND = (*range(10, 16), *range(16, 25, 2), 25, 28, 30, 33, 36, *range(40, 81, 5), 90)
_FINEST = 1e-3
_EVERY_WHOLE_UP_TO = 50


def ladder(start: float, end: float, *, whole: bool, through: Iterable[float] = ()) -> list[float]:
    """From `start` to `end`, in the round steps that a designer would type."""
    reach, sign = abs(end - start), math.copysign(1, end - start)
    finest = 1.0 if whole else max(min(abs(start) or reach / 100, reach) * _FINEST, 1e-6)
    sizes = [*_round_numbers(finest, reach), *range(_EVERY_WHOLE_UP_TO * whole)]
    values = [start + sign * size for size in sizes]
    if 0 <= end < start / 2:
        # Far down, it is the value that should be round, and not the cut.
        values = [value for value in values if value >= start / 2]
        values += _round_numbers(max(end, finest), start / 2)
    values = [round(value, 6) for value in (*values, *through, end)]
    if whole:
        values = [sign * math.ceil(sign * value) for value in values]
        values.append(sign * math.floor(sign * end))
    rungs = {whole_if_possible(at) for at in values if 0 < sign * (at - start) <= reach + 1e-6}
    return [start, *sorted(rungs, reverse=sign < 0)]


def first_enough(
    is_enough: Callable[[int], bool],
    rungs: range,
    guess: int,
    stride: int = 1,
    resolution: float = 0.0,
) -> int | None:
    """The first of `rungs` that is enough, if all after it are too. A close guess saves trials.

    The answer may be past the first by the share `resolution` of itself.
    """
    too_low, enough = rungs.start - 1, min(max(guess, rungs.start), rungs[-1])
    if is_enough(enough):
        while enough - stride > too_low and is_enough(enough - stride):
            enough, stride = enough - stride, 3 * stride
        too_low = max(too_low, enough - stride)
    else:
        while not is_enough(enough):
            if enough == rungs[-1]:
                return None
            too_low, enough, stride = enough, min(enough + stride, rungs[-1]), 4 * stride
    while enough - too_low > max(1, resolution * enough):
        middle = (too_low + enough) // 2
        too_low, enough = (too_low, middle) if is_enough(middle) else (middle, enough)
    return enough


def _round_numbers(least: float, most: float) -> Iterator[float]:
    if least <= most:
        for power in range(math.floor(math.log10(least)) - 1, math.ceil(math.log10(most)) + 1):
            numbers = (float(f"{figures}e{power}") for figures in _ROUND)
            yield from (number for number in numbers if least <= number <= most)
