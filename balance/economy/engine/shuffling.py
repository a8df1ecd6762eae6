"""The `shuffled` run order."""

import numpy as np

from balance.economy.engine.layout import Table
from balance.montecarlo.jit import helper
from balance.montecarlo.streams import below, derive


@helper
def shuffle(turns: Table, units: Table, instances: Table, stream: np.uint64) -> None:
    """Order the turns by a draw of each instance's own, so that others do not affect it.

    The draws are uniform, so a counting sort on their first bits leaves little to insert.
    """
    count = len(turns)
    for turn in turns:
        turn.bucket = 0
    for unit in units:
        unit.priority = derive(stream, instances[unit.instance].label)
        turns[below(unit.priority, count)].bucket += 1
    start = 0
    for turn in turns:
        start, turn.bucket = start + turn.bucket, start
        turn.priority = 0
    for row in range(count):
        priority = units[row].priority
        bucket = turns[below(priority, count)]
        place = bucket.bucket
        bucket.bucket += 1
        while place > 0 and turns[place - 1].priority > priority:
            turns[place].unit, turns[place].priority = (
                turns[place - 1].unit,
                turns[place - 1].priority,
            )
            place -= 1
        turns[place].unit, turns[place].priority = row, priority
