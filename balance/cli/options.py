"""The arguments and options that several commands share."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from balance.cli.waiting import doing
from balance.errors import DataError

if TYPE_CHECKING:
    from balance.model import Model

_CONNECT_SECONDS = 10

GameSource = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A file, folder or URL, of either kind of game.")
]
SettingsFile = Annotated[
    Path | None,
    typer.Option("--scenario", "--rules", help="A TOML file, in place of the one beside the data."),
]
MappingFile = Annotated[
    Path | None,
    typer.Option("--mapping", help="A TOML file, in place of the mapping.toml beside the data."),
]
ReportFile = Annotated[
    Path | None, typer.Option("--output", "-o", help="The HTML file. By default, in reports/.")
]
Runs = Annotated[int, typer.Option(min=1, help="How many colonies or matches to play.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same numbers.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Threads. By default, one for each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's cluster.")
]
Start = Annotated[
    list[str] | None,
    typer.Option(metavar="MATTERS", help="Where a reaction network begins: names, with commas."),
]
Conditions = Annotated[
    list[str] | None, typer.Option(help="The conditions that it is given, with commas.")
]
Bots = Annotated[
    str | None, typer.Option(help="random, greedy or search; or one for each seat, with commas.")
]


def load(source: str, settings: Path | None = None, mapping: Path | None = None) -> "Model[Any]":
    from balance.loading import load as load_either

    doing("reading the game")
    return load_either(source, settings, progress=sys.stderr.isatty(), mapping=mapping)


def begun(model: "Model[Any]", **options: list[str] | None) -> "Model[Any]":
    """The game with `--start` and `--conditions` in its rules."""
    from balance.cards.model import CardGame

    if not (given := {name: values for name, values in options.items() if values}):
        return model
    if not isinstance(model, CardGame):
        fix = "For an economy, write [start] in its scenario.toml."
        raise DataError(f"--{next(iter(given))} is for a reaction network", fix=fix)
    whole = {name for id, each in model.card_set.matters.items() for name in (id, *each.names)}

    def names(value: str) -> list[str]:
        parts = [value] if value in whole else re.split("[,，、]", value)
        return [part.strip() for part in parts if part.strip()]

    lists = {
        option: [n for each in values for n in names(each)] for option, values in given.items()
    }
    return model.with_rules(None, **lists)


@contextmanager
def playing(
    seed: int, workers: int | None, scheduler: str | None, bots: str | None = None
) -> Iterator[dict[str, Any]]:
    """The keywords that `simulate` and every study take."""
    doing("playing")
    keywords: dict[str, Any] = {"seed": seed, "workers": workers, "progress": sys.stderr.isatty()}
    if bots:
        names = [name.strip() for name in bots.split(",")]
        keywords["bots"] = names if len(names) > 1 else names[0]
    if scheduler is None:
        yield keywords
        return
    with _connect(scheduler) as client:
        try:
            yield {**keywords, "executor": client}
        except DataError:
            raise
        except Exception as error:
            cause = f"the run on this cluster failed ({type(error).__name__}: {error})"
            fix = "The scheduler and every worker need this version of game-balance[dask]."
            raise DataError(cause, file=scheduler, fix=fix) from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        fix = 'Install the extra: pip install ".[dask]".'
        raise DataError("--scheduler needs Dask", fix=fix) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"no Dask scheduler answers ({error})", file=address) from None
