"""Random draws keyed by what they are for, so that two variants of a game meet the same luck.

A draw is a hash of a chain of keys, such as seed, run, building, tick. Nothing has a position
in a sequence, so neither the order of the draws nor the number of workers can change one.
"""

from hashlib import blake2b

import numpy as np

from balance.montecarlo.compiling import helper

# The constants of the SplitMix64 generator.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


def label_key(*parts: str | int) -> np.uint64:
    """The 64-bit key of a purpose, as `label_key("breakdown", "B_MINE", 2)`, on any machine."""
    text = "\0".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return np.uint64(int.from_bytes(blake2b(text, digest_size=8).digest(), "little"))


def other_seed(seed: int, purpose: str) -> int:
    """A seed whose luck has nothing to do with that of `seed`."""
    return int(label_key(purpose, int(seed))) >> 32


@helper
def derive(key: np.uint64, index: int | np.uint64) -> np.uint64:
    """The 64 random bits at `index` under `key`, fit to be a key in turn."""
    bits = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@helper
def uniform(bits: np.uint64) -> float:
    """Random bits as a number in [0, 1)."""
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@helper
def below(bits: np.uint64, count: int) -> int:
    """Random bits as a whole number from 0 to `count - 1`, for a count under 2**32."""
    return int(np.int64(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)))
