"""Chemical formulas, as people type them, into counts of atoms.

A full stop between digits marks a hydrate only before H2O, D2O, H2O2, NH3, HCl or SiO2. Elsewhere
it is a fraction, which is not read.
"""

import re
import unicodedata
from collections import Counter

from balance.errors import DataError

LONGEST = 500

_STATE = re.compile(r"(\s*(\((aq|s|l|g|cr|conc\.?|dil\.?|浓|稀|熔融)\)|[↑↓]))+$")
_RAISED_CHARGE = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹]*[⁺⁻]+")
_RAISED_DIGIT = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹]")
_CLEAR_CHARGE = re.compile(r"(\^\{\d*[+−-]\}|[\^ ]\d*[+−-]|\(\d*[+−-]\))$")
_BARE_CHARGE = re.compile(r"(\++|[−-]+)$")
_HYDRATE_DOT = re.compile(r"[·•∙⋅・.*]")
# Between digits a full stop is a decimal point, unless a molecule that crystals hold follows it.
_DECIMAL = re.compile(r"\d+\.(?!\d+(H2O2?|D2O|NH3|HCl|SiO2)($|[·•∙⋅・.*]))\d+")
_BOND = re.compile(r"(?<=[\w)\]])[-=≡](?=[A-Z(\[])")
_TOKEN = re.compile(
    r"\s*(?:(?P<open>[(\[{])|(?:(?P<element>[A-Z][a-z]?)|(?P<close>[)\]}]))(?P<count>[0-9]*))"
)
_CLOSES = {"(": ")", "[": "]", "{": "}"}


def read_formula(text: str) -> list[Counter[str]]:
    """The atoms of a formula such as 'Ca(OH)₂', 'CuSO4·5H2O(s)' or 'SO4^2-'.

    There is one reading, or two when a digit stands right before a charge: it counts atoms in
    'NH4+' and is the charge in 'Fe3+'. Raises a `DataError` unless all of the text is understood.
    """
    if len(text) > LONGEST:
        raise DataError(f"it is longer than {LONGEST} characters")
    # Normalising would turn a raised digit into a count of atoms.
    uncharged = _RAISED_CHARGE.sub("", text)
    if _RAISED_DIGIT.search(uncharged):
        raise DataError("a raised digit is not followed by the sign of a charge")
    plain = _CLEAR_CHARGE.sub("", bare_formula(uncharged))
    body = _BARE_CHARGE.sub("", plain)
    readings = [_atoms(body)]
    if body != plain and re.search(r"[1-9]$", body):
        readings.append(_atoms(body[:-1]))
    return readings


def bare_formula(text: str) -> str:
    """'CO2' for 'CO₂↑' or 'CO2(g)'."""
    return _STATE.sub("", unicodedata.normalize("NFKC", text[:LONGEST]).strip())


def write_formula(atoms: Counter[str]) -> str:
    """'H2SO4' for two H, one S and four O."""
    return "".join(f"{element}{count if count > 1 else ''}" for element, count in atoms.items())


def _atoms(body: str) -> Counter[str]:
    if decimal := _DECIMAL.search(body):
        raise DataError(f"{decimal[0]} is not a whole number of atoms")
    atoms: Counter[str] = Counter()
    for part in _HYDRATE_DOT.split(_BOND.sub("", body)):
        molecule = part.strip().lstrip("0123456789")
        times = _count(part.strip().removesuffix(molecule))
        atoms.update({element: count * times for element, count in _molecule(molecule).items()})
    return atoms


def _molecule(text: str) -> Counter[str]:
    groups: list[Counter[str]] = [Counter()]
    awaited: list[str] = []
    position = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            raise DataError(f"{text[position:].strip()!r} is no element, count or bracket")
        position = token.end()
        if token["open"]:
            groups.append(Counter())
            awaited.append(_CLOSES[token["open"]])
        elif token["element"]:
            groups[-1][token["element"]] += _count(token["count"])
        elif awaited and awaited.pop() == token["close"]:
            inner, times = _filled(groups.pop()), _count(token["count"])
            groups[-1].update({element: count * times for element, count in inner.items()})
        else:
            raise DataError(f"{token['close']!r} closes no bracket of its kind")
    if awaited:
        raise DataError(f"a closing {awaited[-1]!r} is missing")
    return _filled(groups[0])


def _filled(group: Counter[str]) -> Counter[str]:
    if not group:
        raise DataError("a part of it has no element")
    return group


def _count(digits: str) -> int:
    if digits.startswith("0"):
        raise DataError("a count begins with 0 (a zero in place of the letter O?)")
    return int(digits or 1)
