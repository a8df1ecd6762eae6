"""The causes that `why` tells apart, and one link of its chain."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    """The first two always lead on to another link, and "cannot afford" may."""

    UPSTREAM = "upstream shortage"
    SUPPLIER_STOPPED = "supplier stopped"
    UNAFFORDABLE = "cannot afford"
    PRODUCTION = "too little production"
    NO_PRODUCER = "no producer"
    STOCK_RAN_OUT = "starting stock ran out"
    LOW_START = "too little at the start"
    STORAGE = "too little storage"
    NO_CONTAINER = "no container"
    RUN_ORDER = "run order"
    THRESHOLD = "threshold not met"
    LOOP = "loop"
    BREAKDOWN = "breakdown"
    UNSTAFFED = "unstaffed"
    PAUSED = "paused"
    NOT_BUILT = "not yet built"
    ABSENT = "not in the scenario"


class Link(NamedTuple):
    """`key` is what the building lacks or, where it is stopped, what it fails to give.

    `want` is the sentence that comes before a `detail` which is about the key alone.
    """

    building: str
    key: str
    cause: Cause
    rate: float
    detail: str
    want: str = ""
