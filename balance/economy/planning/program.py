"""Linear programs whose numbers may be of any size.

A solver forgives an error of a ten-millionth, which is a whole laboratory beside ten million
watts. So a program is scaled, its answer is checked in fractions, and what the answer still
lacks is solved for again, magnified.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from balance.errors import DataError
from balance.montecarlo.moments import Floats

Mask = NDArray[np.bool_]

# Of all that goes in and out of a row.
TOLERANCE = 1e-11
_ROUNDS = 12
# A correction moves nothing by more than so many times what is lacking.
_REACH = 1e6
_INFEASIBLE = 2


class Program:
    """Find how much of each column it takes to meet `demand`. Both give their amounts by row."""

    def __init__(self, columns: Sequence[Mapping[Any, float]], demand: Mapping[Any, float]) -> None:
        names = dict.fromkeys(name for amounts in (demand, *columns) for name in amounts)
        matrix = as_matrix(columns, names)
        rows, self._units = _scales(matrix)
        entries = matrix.data * rows[matrix.row] * self._units[matrix.col]
        self._matrix = sparse.csc_array((entries, (matrix.row, matrix.col)), shape=matrix.shape)
        self._demand = np.array([demand.get(name, 0.0) for name in names]) * rows

    def cheapest(self, costs: Sequence[Floats], usable: Mask) -> Floats | None:
        """The least by the first of `costs`, among those by the next, and so on; None if none.

        Raises a `DataError` if no answer passes the exact check.
        """
        matrix, units = self._matrix[:, usable], self._units[usable]
        scaled = [_centred(cost[usable] * units) for cost in costs if cost[usable].any()]
        found = np.zeros(len(units))
        for _ in range(_ROUNDS):
            lack = _lack(matrix, self._demand, found)
            size = lack.max(initial=0.0)
            if size == 0:
                answer = np.zeros(len(usable))
                answer[usable] = found * units
                return answer
            lack, least = (np.maximum(each / size, -_REACH) for each in (lack, -found))
            if (step := _solved(matrix, lack, least, scaled or [np.ones(len(units))])) is None:
                return None
            moved = found + size * step
            moved[moved <= TOLERANCE * found] = 0.0
            found = _without_noise(matrix, self._demand, moved)
        raise _too_wide()


def as_matrix(
    columns: Sequence[Mapping[Any, float]], names: Iterable[Hashable]
) -> sparse.coo_array:
    """With a row for each of these names."""
    rows = {name: row for row, name in enumerate(names)}
    entries = [
        (amount, rows[name], column)
        for column, amounts in enumerate(columns)
        for name, amount in amounts.items()
        if amount
    ]
    amounts, *where = np.reshape(entries, (-1, 3)).T
    return sparse.coo_array((amounts, np.array(where, dtype=int)), shape=(len(rows), len(columns)))


def _scales(matrix: sparse.coo_array) -> tuple[Floats, Floats]:
    """Factors for rows and columns that bring the entries near 1 (Curtis and Reid).

    They are powers of 2, so scaling rounds nothing.
    """
    from scipy.sparse.linalg import lsqr  # slow to import, and most audits solve nothing

    rows, count = matrix.shape[0], matrix.nnz
    where = np.tile(np.arange(count), 2), np.concatenate([matrix.row, rows + matrix.col])
    terms = sparse.csr_array((np.ones(2 * count), where), shape=(count, sum(matrix.shape)))
    factors = 2.0 ** np.round(lsqr(terms, -np.log2(np.abs(matrix.data)))[0])
    return factors[:rows], factors[rows:]


def _centred(cost: Floats) -> Floats:
    """Its smallest entry is as far below 1 as its largest is above, up to the solver's reach."""
    sizes = cost[cost > 0]
    return cost / max(np.sqrt(sizes.min() * sizes.max()), sizes.max() / 1e12)


def _lack(matrix: sparse.csc_array, demand: Floats, found: Floats) -> Floats:
    """What each row is short of, worked out exactly. It is negative for a surplus."""
    lack = list(map(Fraction, demand))
    used = matrix[:, found > 0].tocoo()
    amounts = list(map(Fraction, found[found > 0]))
    for row, column, entry in zip(used.row, used.col, used.data, strict=True):
        lack[row] -= Fraction(entry) * amounts[column]
    rounded = np.array(lack, dtype=float)
    return np.where(np.abs(rounded) > TOLERANCE * (abs(matrix) @ found), rounded, 0.0)


def _without_noise(matrix: sparse.csc_array, demand: Floats, found: Floats) -> Floats:
    """Keeps the columns that give a real part of what is demanded, or of what those take."""
    flows = (matrix * found).tocoo()
    gives = flows.data > TOLERANCE / 10 * (abs(matrix) @ found)[flows.row]
    needed, kept = demand > 0, np.zeros(len(found), dtype=bool)
    while not kept[columns := flows.col[gives & needed[flows.row]]].all():
        kept[columns] = True
        needed[flows.row[(flows.data < 0) & kept[flows.col]]] = True
    return found * kept


def _solved(
    matrix: sparse.csc_array, demand: Floats, least: Floats, costs: Sequence[Floats]
) -> Floats | None:
    from scipy.optimize import linprog

    rows, columns = matrix.shape
    balance = sparse.hstack([matrix, -sparse.eye_array(rows)], format="csc")
    bounds = np.stack([np.pad(least, (0, rows)), np.full(columns + rows, np.inf)], axis=1)
    best = None
    for cost in (np.pad(each, (0, rows)) for each in costs):
        answer = linprog(cost, A_eq=balance, b_eq=demand, bounds=bounds, method="highs-ds")
        if not answer.success:
            if best is None and answer.status != _INFEASIBLE:
                raise _too_wide()
            break
        best = answer.x[:columns]
        # Whatever has a reduced cost would spoil this objective, and is barred from the next.
        turnover = cost + abs(balance).T @ np.abs(answer.eqlin.marginals)
        barred = answer.lower.marginals > 1e-9 * turnover + TOLERANCE
        bounds[barred, 1] = bounds[barred, 0]
        if not (answer.x == bounds[:, 0])[bounds[:, 1] > bounds[:, 0]].any():
            break  # Nothing is left to choose.
    return best


def _too_wide() -> DataError:
    return DataError(
        "no plan passed the exact check: the amounts differ too much in size",
        fix="Count the largest resource in larger units.",
    )
