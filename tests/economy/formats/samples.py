"""Small games, written out in each format."""

import json

import pytest

from balance.economy.formats import read_catalogue
from balance.errors import DataError

HEADER = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
ENUM = "public enum ResourceType { None, Wood, Food, Gold }"


def effect(operation="add", valeur=10, cible="biere", type_objet="production"):
    return {"cible": cible, "type_objet": type_objet, "operation": operation, "valeur": valeur}


def building(name="B_BRASSERIE", *effects):
    return {"id": name, "nom": "Bière", "effets": list(effects or [effect()])}


def facility(name="Farm", **fields):
    return {"facilityId": name, "dailyOutput": [{"type": "Food", "amount": 5}], **fields}


def unity_object(name, body, file_id=11400000, script="a" * 32):
    lines = "".join(f"  {line}\n" for line in body.strip("\n").split("\n"))
    return (
        f"--- !u!114 &{file_id}\nMonoBehaviour:\n  m_Enabled: 1\n"
        f"  m_Script: {{fileID: 11500000, guid: {script}, type: 3}}\n  m_Name: {name}\n{lines}"
    )


def asset(name, body="dailyOutput:\n- type: 2\n  amount: 5", **options):
    return HEADER + unity_object(name, body, **options)


def meta(digit):
    return f"fileFormatVersion: 2\nguid: {digit * 32}\nuserData: : not YAML\n"


def reference(digit, file_id=11400000):
    return f"{{fileID: {file_id}, guid: {digit * 32}, type: 2}}"


def write(folder, files):
    """Bytes and text are written as they are, and anything else as JSON."""
    for name, content in files.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False, indent=2)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def lines(catalogue):
    return [
        (each.id, line.operation, line.key, line.amount)
        for each in catalogue.buildings.values()
        for line in each.effects
    ]


def refusal(source):
    with pytest.raises(DataError) as caught:
        read_catalogue(source)
    return str(caught.value)


def changed_lines(source, copy):
    """The lines that differ between the files of a copy and those of its source, as (old, new)."""
    files = [path.relative_to(copy) for path in sorted(copy.rglob("*")) if path.is_file()]
    return [
        (old.decode(), new.decode())
        for name in files
        if (source / name).exists()
        for old, new in zip(
            *((folder / name).read_bytes().split(b"\n") for folder in (source, copy)), strict=True
        )
        if old != new
    ]
