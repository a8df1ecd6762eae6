"""Buildings as the columns of a sparse matrix, for linear programs."""

from collections.abc import Sequence

from scipy import sparse

from balance.economy.analysis.plan import net_amounts
from balance.economy.spec import Building


def net_matrix(buildings: Sequence[Building], keys: Sequence[str]) -> sparse.csr_array:
    """Shape (keys, buildings): what one turn adds to each key, less what it takes."""
    rows = {key: row for row, key in enumerate(keys)}
    matrix = sparse.dok_array((len(keys), len(buildings)))
    for column, building in enumerate(buildings):
        for key, amount in net_amounts(building).items():
            if key in rows:
                matrix[rows[key], column] = amount
    return matrix.tocsr()
