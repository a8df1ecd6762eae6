"""The most that `balance` accepts. Each is far above what a real game needs."""

from balance.errors import DataError, Source

FILE_BYTES = 64 * 2**20
REPLY_BYTES = 8 * 2**20
CARD_SOURCE_BYTES = 256 * 2**20
NESTING = 64
UNPACKED_BYTES = 256 * 2**20
TABLE_CELLS = 5_000_000
# Of a YAML file, with each alias written out.
TREE_VALUES = 5_000_000
PATH_LENGTH = 1_000
PATH_MATCHES = 1_000_000

BUILDINGS = 20_000
# That one rule of a mapping finds in one file.
RECORDS = 200_000
INSTANCES = 100_000
KEYS = 20_000
TICKS = 1_000_000
CYCLES_PER_TICK = 1_000
# Amounts are counted in millionths in 64 bits, which reach 9.2e12.
AMOUNT = 10**12

CARD_KINDS = 2_000
DECK = 10_000
MATTERS = 50_000
REACTIONS = 100_000
# Of one list in a definition, such as a composition or the reactants.
DEFINITION_ITEMS = 1_000
PRIORITY = 10**15
HAND = 30
HEALTH = 1_000
# Matters in one reaction zone. Only products that hold no cards can come near it.
ZONE = 200
ROUNDS = 1_000

RUNS = 10**9
SEED = 2**63 - 1
SWEEP_POINTS = 10_000


def refuse_above(limit: int, found: float, what: str, *, file: Source | None = None) -> None:
    """Raise a `DataError` if there are more than `limit` of `what`."""
    if found > limit:
        raise DataError(f"{found:,} {what} is more than the limit of {limit:,}", file=file)
