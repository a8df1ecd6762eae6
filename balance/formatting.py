"""Numbers and lists as a reader wants them: no more digits than the simulation supports."""

import math
from collections.abc import Iterable

NO_VALUE = "–"


def number(value: float, error: float = 0.0) -> str:
    """`value` to the first digit of its `error`, or to four figures if it has none."""
    if math.isnan(value):
        return NO_VALUE
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 0 < error < math.inf:
        decimals = min(max(0, -math.floor(math.log10(error))), 6)
        return f"{round(value, decimals) + 0.0:,.{decimals}f}"
    decimals = min(max(0, 3 - math.floor(math.log10(abs(value) or 1))), 6)
    text = f"{round(value, decimals) + 0.0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float, error: float = 0.0) -> str:
    """A share as a percentage. Something that happened never reads as 0 %, nor the reverse."""
    if math.isnan(share):
        return NO_VALUE
    if share in (0, 1):
        return f"{share * 100:.0f} %"
    distance = min(abs(share), abs(1 - share)) * 100
    finest = min(max(error * 100, 0.1), distance)
    return f"{number(share * 100, finest).removesuffix('.0' if error == 0 else '')} %"


def estimate(mean: float, low: float, high: float, *, share: bool = False) -> str:
    """A mean with its interval, as '31 % (29–33 %)'; the mean alone when it is exact."""
    error = (high - low) / 2
    if math.isnan(mean) or not error > 0:
        return percent(mean) if share else number(mean)
    dash = " to " if low < 0 else "–"
    if not share:
        return f"{number(mean, error)} ({number(low, error)}{dash}{number(high, error)})"
    ends = percent(low, error).removesuffix(" %"), percent(high, error)
    return f"{percent(mean, error)} ({dash.join(ends)})"


def listing(names: Iterable[object], most: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more' past `most` names."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 card', '2 cards'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
