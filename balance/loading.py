"""Loads a source of either kind of game."""

from typing import Any

from balance.cards.formats import looks_like_cards
from balance.cards.model import load_cards
from balance.economy.model import load_economy
from balance.errors import DataError, Source
from balance.examples import EXAMPLES, example
from balance.files.paths import user_path
from balance.files.reading import Settings, is_url
from balance.model import Model
from balance.montecarlo.progress import Progress


def load(
    source: Source,
    settings: Settings | None = None,
    progress: Progress = True,
    *,
    mapping: Settings | None = None,
) -> Model[Any]:
    """An `Economy` or a `CardGame`, whichever `source` holds, with its scenario or rules."""
    if is_url(source):
        return load_cards(source, settings, progress=progress)
    path = user_path(source)
    if not path.exists():
        hint = f"The bundled game is in {example(path.name)}" if path.name in EXAMPLES else ""
        raise DataError("there is no such file or folder", file=source, fix=hint)
    if mapping is None and looks_like_cards(path):
        return load_cards(path, settings, progress=progress)
    return load_economy(path, settings, mapping=mapping)
