"""What a plot was given, turned into what it needs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pandas as pd

from balance.captions import Captions
from balance.errors import DataError, suggest
from balance.model import Model
from balance.result import Result
from balance.targets import Bounds

if TYPE_CHECKING:
    from balance.cards.model import CardGame
    from balance.cards.result import MatchResult
    from balance.economy.model import Economy
    from balance.economy.result import EconomyResult
    from balance.studies.study import Study

DataT = TypeVar("DataT")

GAMES = {"economy": "an economy", "cards": "a card game"}

_SHARED: ContextVar[dict[object, tuple[Any, object]]] = ContextVar("shared")


@contextmanager
def sharing() -> Iterator[None]:
    """A report draws each plot at two widths and lists its table, all from the same work."""
    token = _SHARED.set({})
    try:
        yield
    finally:
        _SHARED.reset(token)


def shared(make: Callable[[Any], DataT]) -> Callable[[Any], DataT]:
    """`make`, which is called once for the same data while `sharing` lasts."""

    @wraps(make)
    def once(data: object) -> DataT:
        made = _SHARED.get({})
        if (make, id(data)) not in made:
            made[make, id(data)] = make(data), data  # which keeps its id from being used again
        return made[make, id(data)][0]

    return once


def _described(data: object) -> str:
    if isinstance(data, Result):
        return f"the result of {GAMES[data.model.kind]}"
    return GAMES[data.kind] if isinstance(data, Model) else f"a {type(data).__name__}"


def _model(data: object, kind: str) -> Model[Any]:
    model = data.model if isinstance(data, Result) else data
    if not isinstance(model, Model) or model.kind != kind:
        raise DataError(
            f"this plot is for {GAMES[kind]}, not for {_described(data)}",
            fix=f"Pass balance.load_{kind}(...) or what its simulate() returns.",
        )
    return model


def _result(data: object, kind: str) -> Result:
    model = _model(data, kind)
    return data if isinstance(data, Result) else model.simulate()


def economy(data: object) -> "Economy":
    """An economy, given as itself or by a result."""
    return cast("Economy", _model(data, "economy"))


def card_game(data: object) -> "CardGame":
    """A card game, given as itself or by a result."""
    return cast("CardGame", _model(data, "cards"))


def economy_result(data: object) -> "EconomyResult":
    """The result of an economy, which is simulated if need be."""
    return cast("EconomyResult", _result(data, "economy"))


def match_result(data: object) -> "MatchResult":
    """The result of a card game, which is played if need be."""
    return cast("MatchResult", _result(data, "cards"))


def economy_results(
    data: object, baseline: object
) -> tuple["EconomyResult", "EconomyResult | None"]:
    """The result of an economy, and that of its baseline if there is one."""
    return economy_result(data), None if baseline is None else economy_result(baseline)


def match_results(data: object, baseline: object) -> tuple["MatchResult", "MatchResult | None"]:
    """The result of a card game, and that of its baseline if there is one."""
    return match_result(data), None if baseline is None else match_result(baseline)


def made_by(data: object, kind: type[DataT], maker: str) -> DataT:
    """`data`, provided that it is what the function `maker` returns."""
    if not isinstance(data, kind):
        raise DataError(f"this plot is for what {maker} returns, not for {_described(data)}")
    return data


def table_from(data: object, maker: str, columns: Iterable[str]) -> pd.DataFrame:
    """`data`, provided that it is a table with the columns that `maker` gives."""
    table = made_by(data, pd.DataFrame, maker)
    if absent := [column for column in columns if column not in table]:
        raise DataError(f"the table has no column {absent[0]!r}", fix=f"Pass what {maker} returns.")
    return table


def known(name: object, names: Collection[str], noun: str) -> str:
    """`name`, provided that it is one of `names`."""
    if not isinstance(name, str) or name not in names:
        raise DataError(f"there is no {noun} {name!r}", fix=suggest(name, names))
    return name


def find(typed: object, names: "Mapping[str, str] | pd.Series[str]", noun: str) -> str:
    """The id of something given by its id or by its name."""
    by_id = dict(names.items())
    ids = [id for id, name in by_id.items() if name == typed] if isinstance(typed, str) else []
    if not ids or typed in by_id:
        return known(typed, [*by_id, *by_id.values()], noun)
    if len(ids) > 1:
        choice = " or ".join(map(repr, ids))
        raise DataError(f"more than one {noun} is called {typed!r}", fix=f"Write {choice}.")
    return str(ids[0])


def targets_on(result: Result, column: str, ids: Iterable[Any]) -> dict[Any, Bounds]:
    """The model's targets for the metrics `<column>.<id>`, by id."""
    targets = result.model.targets
    return {id: targets[f"{column}.{id}"] for id in ids if f"{column}.{id}" in targets}


def footnote(result: Result, note: str = "") -> str:
    """The game and how its numbers were made."""
    return f"{result.model.name}: {result.method}. {note}".strip()


def run_footnote(result: Result, run: int) -> str:
    """The game and which of its runs is shown."""
    which = "its one exact run" if result.deterministic else f"run {run} of seed {result.seed}"
    return f"{result.model.name}: {which}."


def study_verdict(study: "Study") -> str:
    """In the game's own words."""
    return Captions(study.model).told(study.verdict, study.metrics.names)


def study_footnote(study: "Study") -> str:
    """The game and how the study's numbers were made."""
    return f"{study.model.name}: {study.method}."
