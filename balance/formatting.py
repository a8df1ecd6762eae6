"""Numbers, lists and names as a reader wants them: no more digits than the runs support."""

import math
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache

NO_VALUE = "–"


def number(value: float, error: float = 0.0) -> str:
    """`value` to the first digit of its `error`, or to four figures if it has none."""
    if math.isnan(value):
        return NO_VALUE
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 0 < error < math.inf:
        decimals = _decimals(error)
        return f"{round(value, decimals) + 0.0:,.{decimals}f}"
    decimals = min(max(0, 3 - math.floor(math.log10(abs(value) or 1))), 6)
    text = f"{round(value, decimals) + 0.0:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def whole_if_possible(value: float) -> int | float:
    """250 rather than 250.0, as a person would type it."""
    return int(value) if float(value).is_integer() else float(value)


def rounded(value: float, figures: int = 2) -> float:
    """To so many significant figures: a few as a designer writes, or many to drop float noise."""
    return float(f"{value:.{figures}g}")


def exact(value: float) -> str:
    """A number from the game's data, with all its digits: an edit may be in the last of them."""
    return f"{value:,.15g}" if math.isfinite(value) else number(value)


def percent(share: float, error: float = 0.0) -> str:
    """A share as a percentage. Something that happened never reads as 0 %, nor the reverse."""
    if math.isnan(share):
        return NO_VALUE
    if share in (0, 1):
        return f"{share * 100:.0f} %"
    finest = _share_step(share, error * 100)
    return f"{number(share * 100, finest).removesuffix('.0' if error == 0 else '')} %"


def estimate(
    mean: float, low: float, high: float, *, share: bool = False, marks: Iterable[float] = ()
) -> str:
    """A mean with its interval, as '31 % (29–34 %)'; the mean alone when it is exact.

    The ends are rounded outwards, so that rounding never narrows an interval. No number is rounded
    onto or past one of `marks`, such as a target's bound, so the text agrees with the verdict.
    """
    return _estimate(mean, low, high, share, tuple(marks))


@lru_cache(maxsize=4096)  # Of a large game's many metrics, most are alike.
def _estimate(mean: float, low: float, high: float, share: bool, marks: tuple[float, ...]) -> str:
    scale, unit = (100, " %") if share else (1, "")
    # Rounding moves the mean by half a step at most, and an end by a whole one.
    gaps = (gap for mark in marks for gap in (1.9 * abs(mean - mark), low - mark, mark - high))
    finest = min((gap * scale for gap in gaps if gap > 0), default=math.inf)
    if math.isnan(mean) or not high > low:
        if finest < (0.1 if share else abs(mean) / 1000):
            return number(mean * scale, finest) + unit
        return percent(mean) if share else number(mean)
    if math.isinf(high - low):
        return f"{number(mean)} ({number(low)} to {number(high)})"
    error = (high - low) / 2 * scale
    step = _share_step(mean, error) if share else max(error, min(abs(mean) / 1000, 1))
    step = min(step, finest)
    places = 10 ** _decimals(step)
    lower = math.floor(round(low * scale * places, 6)) / places
    upper = math.ceil(round(high * scale * places, 6)) / places
    ends = [
        f"{end:.0f}" if end == 0 or (share and end == 100) else number(end, step)
        for end in (lower + 0.0, upper + 0.0)
    ]
    middle = percent(mean) if share and mean in (0, 1) else number(mean * scale, step) + unit
    return f"{middle} ({(' to ' if lower < 0 else '–').join(ends)}{unit})"


def _decimals(error: float) -> int:
    return min(max(0, -math.floor(math.log10(error) + 1e-9)), 6)


def _share_step(share: float, error: float) -> float:
    """In percent: a tenth at the finest, unless the share is nearer than that to 0 or 1."""
    distance = min(abs(share), abs(1 - share)) * 100
    return min(max(error, 0.1), distance or math.inf)


def listing(names: Iterable[object], most: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more' past `most` names."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def spelt_out(value: object) -> str:
    """A setting as words: '2 to 5' for a range, 'tick 3; add (ore 5)' for a table."""
    if isinstance(value, Mapping) and set(value) == {"min", "max"}:
        return f"{spelt_out(value['min'])} to {spelt_out(value['max'])}"
    if isinstance(value, Mapping):
        return "; ".join(f"{name} {_nested(part)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_nested, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return exact(value) if isinstance(value, float) else str(value)


def _nested(value: object) -> str:
    return (
        f"({spelt_out(value)})" if isinstance(value, Mapping | list | tuple) else spelt_out(value)
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    """'1 card', '2 cards'."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def one_in(chance: float) -> str:
    """A chance above 0: '5.1 %', or '1 in 1,900' where a percentage would be hard to read."""
    return percent(chance) if chance >= 0.01 else f"1 in {rounded(1 / chance):,.0f}"


def capitalised(text: str) -> str:
    """With a capital first. Unlike `str.capitalize`, it leaves the names in the text alone."""
    return text[:1].upper() + text[1:]


def split_id(name: str, ids: Container[str]) -> tuple[str, str]:
    """The longest id that starts a dotted name, as an id may hold dots, or ""; and the rest."""
    id = name
    while id and id not in ids:
        id = id.rpartition(".")[0]
    return (id, name[len(id) + 1 :]) if id else ("", name)
