"""One small game, and the files of each layout for it."""

import json
from copy import deepcopy
from pathlib import Path

from balance.cards.audit.definitions import definitions
from balance.cards.formats.sources import read_card_set
from balance.cards.rules import Rules
from balance.errors import DataError

KINDS = ("card", "matter", "reaction")
SHEETS = Path(__file__).parents[2] / "cases" / "shapes" / "card-sheets"
_OF_THE_FIELDS = ("unknown-picture", "unused-picture", "unused-numbers")

_GAME = {
    "name": "Petit jeu 化学",
    "uuid": "0001",
    "cards": [
        {"id": "card-h", "name": "H", "type": "atom", "count": 6, "rarity": {"tier": "rare"}},
        {"id": "card-o", "name": "O", "type": "atom"},
        {"id": "card-点燃", "name": "点燃·升温", "count": 2, "effects": ["IGNITE", "HEAT"]},
    ],
    "matters": [
        {"id": "h2", "formula": "H2", "composition": ["H", "H"], "is_harmless_gas": True},
        {"id": "o2", "formula": "O2", "composition": ["O", "card-o"], "damage_type": None},
        {"id": "eau-oxygénée", "composition": ["H", "H", "O", "O"], "categories": ["corrosive"]},
    ],
    "reactions": [
        {
            "id": "burn",
            "reactants": ["h2", "o2"],
            "products": ["eau-oxygénée"],
            "conditions": ["IGNITE"],
            "priority": 1,
        },
        {"id": "split", "reactants": ["eau-oxygénée"], "products": ["h2", "o2"], "note": "slow"},
    ],
}


def small_game():
    return deepcopy(_GAME)


def index_of(game):
    return {key: value for key, value in game.items() if key[:-1] not in KINDS}


def server_files(game):
    files = {"index.json": index_of(game), "asset/list.json": {"pics": {}, "sounds": {}}}
    for kind in KINDS:
        files[f"{kind}/list.json"] = {item["id"]: f"f-{item['id']}" for item in game[f"{kind}s"]}
        files |= {f"{kind}/id/{item['id']}": item for item in game[f"{kind}s"]}
    return files


def cache_files(game):
    files = {"index.json": index_of(game)}
    for kind in KINDS:
        files[f"{kind}s/list.json"] = {item["id"]: f"f-{item['id']}" for item in game[f"{kind}s"]}
        files |= {f"{kind}s/f-{item['id']}.json": item for item in game[f"{kind}s"]}
    return files


def in_backend_style(item):
    """No id, a name for each locale, and matters by their file names."""
    fields = {key: value for key, value in item.items() if key != "id"}
    if "name" in fields:
        fields["name"] = {"zh-CN": f"中{item['name']}", "en-US": item["name"]}
    for side in fields.keys() & {"reactants", "products"}:
        fields[side] = [f"Group/{matter}" for matter in fields[side]]
    return fields


def backend_files(game):
    files = {"description.json": index_of(game), "assets/index.json": {"pics": {}, "sounds": {}}}
    for kind in KINDS:
        items = game[f"{kind}s"]
        files[f"{kind}s/list.json"] = {item["id"]: f"Group/{item['id']}" for item in items}
        files |= {f"{kind}s/Group/{item['id']}.json": in_backend_style(item) for item in items}
    return files


def wrapped(content):
    return {"message": "OK", "content": content}


def downloaded_files(game):
    files = backend_files(game)
    return {name: wrapped(value) if "Group" in name else value for name, value in files.items()}


def one_file_in_a_folder(game):
    return {"jeu.json": game}


def mapped_files():
    """The game of `SHEETS`, as someone else might keep it."""
    deck = {
        "card-h": {"label": "H", "type": "atom", "stats": {"copies": 8, "cost": 2}},
        "card-o": {"label": "O", "type": "atom", "stats": {"copies": 6}},
        "card-cl": {"label": "Cl", "type": "atom", "stats": {"copies": 4}},
        "card-spark": {
            "label": "点燃·升温",
            "type": "condition",
            "stats": {"copies": 3},
            "gives": ["IGNITE", "HEAT"],
        },
    }
    return {
        "data/deck.json": {"deck": deck},
        "data/stuff.yaml": """\
# What can be built
- {key: h2, formula: H2}
- {key: o2, formula: O2}
- {key: h2o, formula: H2O}
- key: cl2  # green
  formula: Cl2
  tags: [toxic_gas]
- key: hcl
  formula: HCl
  tags:
  - strong_acid
  - corrosive
""",
        "data/rules/burn.json": {"does": "2 H2 + O2 -> 2 H2O", "needs": "IGNITE"},
        "data/rules/acid.json": {"does": "H2 + Cl2 -> HCl", "needs": "IGNITE"},
        "mapping.toml": """\
[[cards]]
files = "data/deck.json"
each = "$.deck.*"
id = "~"
name = "$.label"
count = "$.stats.copies"
effects = "$.gives[*]"

[[matters]]
files = "data/*.yaml"
id = "$.key"
categories = "$.tags"

[[reactions]]
files = "data/rules/*.json"
equation = "$.does"
conditions = "$.needs"
""",
    }


LAYOUTS = (server_files, cache_files, backend_files, downloaded_files, one_file_in_a_folder)


def as_bytes(value, encoding="utf-8", newline="\n"):
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return value.encode(encoding)
    return json.dumps(value, ensure_ascii=False, indent=2).replace("\n", newline).encode(encoding)


def write(folder, files, **style):
    for name, value in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(value, **style))
    return folder


def refusal(source, **options):
    """The message with which a source is refused."""
    try:
        read_card_set(source, **options)
    except DataError as error:
        return str(error)
    raise AssertionError("the source was accepted")


def codes(cards):
    """What the audit says of the way in which the game is written down."""
    unused = (each for each in definitions(cards, Rules()) if each.code in _OF_THE_FIELDS)
    return [(finding.code, finding.subject) for finding in (*cards.findings, *unused)]
