"""Loads a source of either kind of game."""

from os import PathLike
from typing import Any

from balance.cards.formats.layouts import looks_like_cards
from balance.errors import DataError
from balance.examples import EXAMPLES, example
from balance.files.paths import is_url, user_path
from balance.files.reading import Settings
from balance.model import Model
from balance.montecarlo.progress import Progress
from balance.process import rare_garbage_collection


@rare_garbage_collection()
def load(
    source: Any,
    settings: Settings | None = None,
    progress: Progress = True,
    *,
    mapping: Settings | None = None,
) -> Model[Any]:
    """An `Economy` or a `CardGame`, whichever `source` holds, with its scenario or rules."""
    if isinstance(source, str | PathLike) and not is_url(source):
        given, source = source, user_path(source)
        if not source.exists():
            is_ours = source.name in EXAMPLES
            hint = f"The bundled game is in {example(source.name)}" if is_ours else ""
            raise DataError("there is no such file or folder", file=given, fix=hint)
    if is_url(source) or looks_like_cards(source, mapping):
        from balance.cards.model import load_cards  # Each game is slow to import.

        return load_cards(source, settings, mapping=mapping, progress=progress)
    from balance.economy.model import load_economy

    return load_economy(source, settings, mapping=mapping)
