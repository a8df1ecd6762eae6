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

    @property
    def names(self) -> Sequence[str]:
        if self.subjects is None:
            return (self.column,)
        return _names(self.column, tuple(self.subjects))

    def __len__(self) -> int:
        return 1 if self.subjects is None else len(self.subjects)


@lru_cache(maxsize=64)
def _names(column: str, subjects: tuple[Hashable, ...]) -> Sequence[str]:
    """The variants of a large game share them."""
    parts = [".".join(map(str, each)) if isinstance(each, tuple) else each for each in subjects]
    return [f"{column}.{part}" for part in parts]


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

    @cached_property
    def names(self) -> list[str]:
        return [name for block in self.blocks.values() for name in block.names]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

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
