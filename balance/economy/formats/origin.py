"""The files that a catalogue was read from, for writing changes back."""

import copy
import hashlib
from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

from balance.economy.formats.changes import Changes
from balance.economy.formats.found import Reading
from balance.economy.formats.sources import read_source
from balance.economy.spec import Building
from balance.errors import DataError
from balance.files.mapping import FileMapping
from balance.files.paths import user_path
from balance.files.reading import Settings
from balance.files.writing import changed_since_loaded


class Origin:
    """A source on disk and its mapping, with a digest of the buildings that they gave."""

    def __init__(self, source: Path, mapping: Settings | None, reading: Reading) -> None:
        self.source = source
        is_file = mapping is not None and not isinstance(mapping, Mapping)
        self.mapping = user_path(mapping).absolute() if is_file else copy.deepcopy(mapping)
        self._reading: Reading | None = reading
        self._fingerprint = _fingerprint(reading)
        self.ids = reading.ids

    @cached_property
    def changes(self) -> Changes:
        return Changes(self._reading or self.read_again()[0])

    def read_again(self) -> tuple[Reading, FileMapping | None]:
        """The files as they are now, so that no edit is undone. The buildings must be the same."""
        try:
            reading, mapping = read_source(self.source, self.mapping)
        except DataError as error:
            raise changed_since_loaded(self.source, error) from None
        if _fingerprint(reading) != self._fingerprint:
            raise changed_since_loaded(self.source)
        return reading, mapping

    def __getstate__(self) -> dict[str, Any]:
        """Workers are not sent the files' trees."""
        return {name: value for name, value in vars(self).items() if name != "changes"} | {
            "_reading": None
        }


def _fingerprint(reading: Reading) -> str:
    names = [field.name for field in fields(Building) if field.compare]
    values = [[getattr(found.building, name) for name in names] for found in reading.found]
    return hashlib.sha256(ascii(values).encode()).hexdigest()
