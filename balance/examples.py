"""Where the bundled games and notebooks are."""

from pathlib import Path

from balance.errors import DataError

EXAMPLES = ("colony", "outpost", "harbour", "chemistry")


def bundled(folder: str) -> Path:
    """The `data` or `notebooks` folder: inside an installed package, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


def example(name: str) -> Path:
    """The path of a bundled game: `colony`, `outpost`, `harbour` or `chemistry`."""
    if name not in EXAMPLES:
        raise DataError(
            f"there is no bundled game {name!r}", fix=f"Choose one of {', '.join(EXAMPLES)}."
        )
    return bundled("data") / name
