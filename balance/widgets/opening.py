"""The ways to open a panel: with every view, or with one of the four headline views."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import ipywidgets
from IPython.core.getipython import get_ipython

from balance.cards.model import CardGame
from balance.economy.model import Economy
from balance.errors import DataError
from balance.model import Model
from balance.plots.inputs import GAMES
from balance.studies.study import PlayArguments, require_model
from balance.widgets.panel import Panel
from balance.widgets.views.cards import cards_kit
from balance.widgets.views.economy import economy_kit
from balance.widgets.views.view import Kit

NameList = str | Iterable[str]

_PINNED = 6
_PINNED_COUNTS = 2
_KITS: dict[str, Callable[[Any, int], Kit]] = {"economy": economy_kit, "cards": cards_kit}
# For each panel: the id of the cell that opened it, and the id of that run of the cell.
_OPENED_BY: WeakKeyDictionary[ipywidgets.Widget, tuple[str, str]] = WeakKeyDictionary()


def explore(
    model: Model[Any],
    parameters: NameList | None = None,
    *,
    view: str | None = None,
    tabs: NameList | None = None,
    metrics: NameList = (),
    runs: int = 1000,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> Panel:
    """A panel of sliders, targets and views for either kind of game.

    `parameters` are pinned at first; by default, those likeliest to move the targets or, without
    any, the worst rates. `view` is opened first, and `tabs` keeps only some tabs. `metrics` are
    watched beside the targets. The other arguments are those of `simulate`.
    """
    require_model(model)
    playing, watched = PlayArguments(runs, seed, workers, executor, options), _listed(metrics)
    pinned = None if parameters is None else _listed(parameters)
    model.require_parameters(pinned or ())
    kit = _KITS[model.kind](model, runs)
    if tabs is not None:
        kit = kit.keeping(_listed(tabs))
    aims = [*model.targets, *watched] or kit.headline
    likeliest = list(dict.fromkeys([*model.levers(aims), *model.levers()]))
    if pinned is None:
        pinned = _first_sliders(model, likeliest)
    panel = Panel(model, kit, playing, likeliest, watched, view)
    panel.pin(*pinned)
    _succeed_earlier(panel)
    return panel


def pool_saturation(economy: Economy, parameters: NameList | None = None, **options: Any) -> Panel:
    """Sliders beside each pool's saturation and its bands. It takes what `explore` takes."""
    _require_kind(economy, "economy")
    if parameters is None:
        pools = [f"saturation_rate.{key}" for key in sorted(economy.setup.pools)]
        parameters = economy.levers(pools)[:_PINNED]
    return explore(economy, parameters, tabs="pools", **options)


def penurie_rates(economy: Economy, parameters: NameList | None = None, **options: Any) -> Panel:
    """Sliders beside the shortages by building and by cause. It takes what `explore` takes."""
    _require_kind(economy, "economy")
    return explore(economy, parameters, tabs="penurie", **options)


def reaction_reachability(
    game: CardGame, parameters: NameList | None = None, **options: Any
) -> Panel:
    """What can be reached, with cards and conditions to switch off. See `explore`."""
    _require_kind(game, "cards")
    pinned = _card_counts(game) if parameters is None else parameters
    return explore(game, pinned, tabs="reachability", **options)


def card_frequency(game: CardGame, parameters: NameList | None = None, **options: Any) -> Panel:
    """Sliders beside each card's odds, exact and simulated. It takes what `explore` takes."""
    _require_kind(game, "cards")
    pinned = _card_counts(game) if parameters is None else parameters
    return explore(game, pinned, tabs="frequency", **options)


def _first_sliders(model: Model[Any], likeliest: list[str]) -> list[str]:
    """A card game's rules would take every place, so some are kept for the counts of its cards."""
    if not isinstance(model, CardGame):
        writable = (name for name in likeliest if not model.fixed_in_files([name]))
        return list(islice(writable, _PINNED))
    if model.unplayable:
        return _card_counts(model)
    counts = [name for name in likeliest if name.endswith(".count")][:_PINNED_COUNTS]
    others = [name for name in likeliest if name not in counts]
    return others[: _PINNED - len(counts)] + counts


def _card_counts(game: CardGame) -> list[str]:
    """The hand size, and the cards with the most copies."""
    if not game.card_set.cards:
        return []
    commonest = sorted(game.card_set.cards.values(), key=lambda card: -card.copies)
    return ["rules.hand_size", *(f"{card.id}.count" for card in commonest[: _PINNED - 1])]


def _listed(names: NameList) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _require_kind(model: Model[Any], kind: str) -> None:
    require_model(model)
    if model.kind != kind:
        cause = f"this widget is for {GAMES[kind]}, not for {GAMES[model.kind]}"
        raise DataError(cause, fix="balance.explore(model) takes either.")


def _succeed_earlier(panel: ipywidgets.Widget) -> None:
    """Close the panels that earlier runs of the running cell opened.

    Running a cell again wipes its panel off the page, and ipywidgets would keep it for ever.
    """
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run = request["header"]["msg_id"]
        for earlier, (its_cell, its_run) in list(_OPENED_BY.items()):
            if its_cell == cell and its_run != run:
                del _OPENED_BY[earlier]
                earlier.close()
        _OPENED_BY[panel] = cell, run
