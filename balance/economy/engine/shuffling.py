"""The `shuffled` run order."""

import numpy as np

from balance.economy.engine.layout import Table
from balance.montecarlo.compiling import helper
from balance.montecarlo.streams import below, derive


@helper
def shuffle(turns: Table, stream: np.uint64) -> None:
    """Order the turns by a draw of each instance's own, so that others do not affect it.

    The draws are uniform, so a counting sort on their first bits leaves little to insert.
    """
    count = len(turns)
    for turn in turns:
        turn.bucket = 0
    for turn in turns:
        turn.draw = derive(stream, turn.label)
        turns[np.uint64(below(turn.draw, count))].bucket += 1
    start = 0
    for turn in turns:
        start, turn.bucket = start + turn.bucket, start
        turn.priority = 0
    for row in range(count):
        priority = turns[row].draw
        bucket = turns[np.uint64(below(priority, count))]
        place = bucket.bucket
        bucket.bucket += 1
        while place > 0 and turns[np.uint64(place - 1)].priority > priority:
            earlier, later = turns[np.uint64(place - 1)], turns[np.uint64(place)]
            later.unit, later.priority = earlier.unit, earlier.priority
            place -= 1
        turns[np.uint64(place)].unit, turns[np.uint64(place)].priority = row, priority
