"""What a simulation measures: named ratios, in blocks of one column over many subjects."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray


class Kind(IntEnum):
    """The range of a metric, which decides how its interval is made and how it is printed."""

    SHARE = 0  # from 0 to 1
    AMOUNT = 1  # 0 or more
    LIFT = 2  # a difference of shares


@dataclass(frozen=True)
class Block:
    """The metrics `<column>.<subject>`, or the one metric `<column>` if `subjects` is None.

    A subject may be a tuple of ids. `scale` is how large an amount may be in one run: it gives
    the upper bound of one that was never seen.
    """

    column: str
    subjects: Sequence[Hashable] | None
    kind: Kind
    scale: float | Sequence[float] | NDArray[np.float64] = 1.0

    def __len__(self) -> int:
        return 1 if self.subjects is None else len(self.subjects)


@lru_cache(maxsize=4)
def _named(
    *blocks: tuple[str, tuple[Hashable, ...]],
) -> tuple[Sequence[str], Mapping[str, int]]:
    """The names and their positions. The variants of a large game share them."""
    names = [
        ".".join(map(str, (column, *each))) if isinstance(each, tuple) else f"{column}.{each}"
        for column, subjects in blocks
        for each in subjects
    ]
    return names, {name: position for position, name in enumerate(names)}


class Metrics:
    """The metrics of a simulation, block after block.

    `find_scales` gives, by column, those scales that are too slow to find before they are needed.
    """

    def __init__(
        self,
        blocks: Iterable[Block],
        find_scales: Callable[[], Mapping[str, NDArray[np.float64]]] = dict,
    ) -> None:
        self._find_scales = find_scales
        self.blocks = {block.column: block for block in blocks}
        self.spans: dict[str, slice] = {}
        self._count = 0
        for column, block in self.blocks.items():
            self.spans[column] = slice(self._count, self._count + len(block))
            self._count += len(block)

    def __len__(self) -> int:
        return self._count

    @property
    def names(self) -> Sequence[str]:
        return self._names[0]

    @property
    def positions(self) -> Mapping[str, int]:
        return self._names[1]

    @cached_property
    def _names(self) -> tuple[Sequence[str], Mapping[str, int]]:
        blocks = self.blocks.values()
        return _named(
            *((b.column, ((),) if b.subjects is None else (*b.subjects,)) for b in blocks)
        )

    @cached_property
    def kinds(self) -> NDArray[np.int64]:
        blocks = self.blocks.values()
        return np.repeat([int(block.kind) for block in blocks], [len(block) for block in blocks])

    @cached_property
    def scales(self) -> NDArray[np.float64]:
        scales, found = np.empty(len(self)), self._find_scales()
        for column, block in self.blocks.items():
            scales[self.spans[column]] = found.get(column, block.scale)
        return scales

    def is_share(self, name: str) -> bool:
        """Whether the metric reads as a percentage."""
        return bool(self.kinds[self.positions[name]] != Kind.AMOUNT)
