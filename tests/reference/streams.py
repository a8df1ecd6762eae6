"""The keyed random draws, in plain Python."""

from hashlib import blake2b

MASK = 2**64 - 1


def label_key(*parts):
    text = "\0".join(map(str, parts)).encode()
    return int.from_bytes(blake2b(text, digest_size=8).digest(), "little")


def derive(key, index):
    bits = (key + (index + 1) * 0x9E3779B97F4A7C15) & MASK
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & MASK
    return bits ^ (bits >> 31)


def uniform(bits):
    return (bits >> 11) * 2.0**-53


def below(bits, count):
    return ((bits >> 32) * count) >> 32
