"""Follows `{fileID, guid}` from one asset to another."""

from pathlib import Path

from balance.economy.formats.unity.assets import Asset, Fields
from balance.economy.formats.unity.project import Project
from balance.errors import DataError
from balance.formatting import listing


class References:
    """In each method, `owner` holds the reference and `place` is where, for messages."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._by_name: dict[str, Path] = {}

    def name(self, reference: Fields, owner: Asset, place: str) -> str | None:
        """What the target is called, which is the key of a resource that is an asset."""
        path = self.file(reference, owner, place)
        if path is None:
            return None
        self._project.keep(path)
        name = path.stem
        if path.suffix.lower() == ".asset":
            name = self.asset(path, reference, owner, place).name
        if (first := self._by_name.setdefault(name, path)) != path:
            cause = f"has the same name, {name!r}, as {first}"
            raise DataError(cause, file=path, fix="Rename one, or they would count as one.")
        return name

    def file(self, reference: Fields, owner: Asset, place: str) -> Path | None:
        """The file that holds the target, or None for an empty reference."""
        if "fileID" not in reference:
            cause = f"should be a reference to an asset, but has {listing(reference) or 'nothing'}"
            raise DataError(cause, file=owner.path, place=place)
        if reference["fileID"] == "0":
            return None
        if "guid" not in reference:
            return owner.path
        guid = str(reference["guid"]).lower()
        path = self._project.path_of(guid)
        if path is None or (path.suffix.lower() == ".asset" and not path.exists()):
            cause = f"refers to the guid {guid:.64}, which no asset's .meta file declares"
            fix = "Include that asset with its .meta or, if it was deleted, clear the reference."
            raise DataError(cause, file=owner.path, place=place, fix=fix)
        return path

    def asset(self, path: Path, reference: Fields, owner: Asset, place: str) -> Asset:
        """The target, among the objects of its file."""
        for asset in self._project.assets(path):
            if asset.file_id == reference["fileID"]:
                return asset
        cause = f"refers to the object {reference['fileID']!s:.30}, which {path.name} does not hold"
        raise DataError(
            cause, file=owner.path, place=place, fix="Set the reference again in Unity."
        )
