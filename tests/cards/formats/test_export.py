import io
import json
import re
import shutil
from dataclasses import replace
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

import balance
from balance.cards.formats.export import export_card_set
from balance.cards.formats.saving import one_file
from balance.cards.formats.sources import read_card_set
from balance.errors import DataError
from balance.examples import example
from tests.cards.formats.games import (
    LAYOUTS,
    SHEETS,
    backend_files,
    cache_files,
    mapped_files,
    one_file_in_a_folder,
    server_files,
    small_game,
    write,
)


def changed(cards, counts=(), priorities=()):
    deck = {key: replace(cards.cards[key], count=count) for key, count in dict(counts).items()}
    reactions = {
        key: replace(cards.reactions[key], priority=priority)
        for key, priority in dict(priorities).items()
    }
    return replace(cards, cards=cards.cards | deck, reactions=cards.reactions | reactions)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_file_loads_back_equal(tmp_path, layout):
    cards = read_card_set(write(tmp_path, layout(small_game())))
    cards = changed(cards, {"card-o": 0}, {"burn": 2.5})
    again = read_card_set(json.loads(one_file(cards)))
    assert again == cards
    assert (again.info, again.assets) == (cards.info, cards.assets)
    assert again.cards["card-h"].fields["rarity"] == {"tier": "rare"}
    assert again.reactions["split"].fields["note"] == "slow"


def test_one_file_adds_nothing_and_drops_nothing():
    game = small_game() | {"name": {"en": "Small", "fr": "Petit"}}
    assert json.loads(one_file(read_card_set(game))) == game


def test_one_file_uses_ids_where_an_expansion_has_taken_a_name():
    cards = read_card_set({"cards": [{"id": "foil", "name": "H"}]}, read_card_set(small_game()))
    assert read_card_set(json.loads(one_file(cards))) == cards


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_only_the_changed_values_differ(tmp_path, out, layout, encoding):
    style = {"encoding": encoding, "newline": "\r\n"}
    cards = read_card_set(write(tmp_path / "game", layout(small_game()), **style))
    export_card_set(changed(cards, {"card-h": 12, "card-o": 5}, {"burn": -1, "split": 0.5}), out)
    game = small_game()
    game["cards"][0]["count"], game["cards"][1]["count"] = 12, 5
    game["reactions"][0]["priority"], game["reactions"][1]["priority"] = -1, 0.5
    assert files_in(out) == files_in(write(tmp_path / "expected", layout(game), **style))


def test_a_field_in_capitals_or_null_is_changed_in_place(tmp_path, out):
    text = b'{"cards": {"a": {"Count": "4"}, "b": {"count": null}}}'
    cards = read_card_set(write(tmp_path / "game", {"g.json": text}) / "g.json")
    export_card_set(changed(cards, {"a": 5, "b": 6}), out)
    assert files_in(out) == {"g.json": b'{"cards": {"a": {"Count": "5"}, "b": {"count": 6}}}'}


def test_only_the_games_own_files_are_copied(tmp_path, out):
    files = backend_files(small_game()) | {"assets/pics/h.png": b"PNG", "assets/sound/pop": b"OGG"}
    files["assets/index.json"] = {"pics": {"card-h": "h.png"}, "sounds": {"pop": "pop.ogg"}}
    others = ["rules.toml", "cards/.DS_Store", "cards/notes.txt", "assets/contract.pdf"]
    write(tmp_path / "game", files | dict.fromkeys(others, b""))
    export_card_set(read_card_set(tmp_path / "game"), out)
    assert files_in(out).keys() == files.keys()


def test_a_game_from_memory_becomes_one_file(out):
    cards = changed(read_card_set(small_game()), {"card-h": 1})
    export_card_set(cards, out)
    assert list(files_in(out)) == ["game.json"]
    assert read_card_set(out) == cards


@pytest.mark.parametrize("edit", [{"count": 7}, {"count": 6, "type": "trick"}, b"{", None])
def test_an_edit_made_after_loading_is_not_undone(tmp_path, out, edit):
    source = write(tmp_path / "game", cache_files(small_game()))
    cards = changed(read_card_set(source), {"card-o": 1})
    write(source, {"cards/f-card-h.json": edit}) if edit else shutil.rmtree(source)
    with pytest.raises(DataError, match="has changed since it was loaded"):
        export_card_set(cards, out)


def test_two_ids_of_one_file_can_part(tmp_path, out):
    files = {"cards/list.json": {"a": "same", "b": "same"}, "cards/same.json": {"count": 2}}
    export_card_set(changed(read_card_set(write(tmp_path / "game", files)), {"a": 3}), out)
    assert [card.count for card in read_card_set(out).cards.values()] == [3, 2]


def sheet_files(_=None):
    return files_in(SHEETS)


def workbook_files(_):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for path in SHEETS.iterdir():
            pd.read_csv(path).to_excel(writer, sheet_name=path.stem, index=False)
    return {"deck.xlsx": content.getvalue()}


EVERY_LAYOUT = (*LAYOUTS, sheet_files, workbook_files, lambda _: mapped_files())
EXPANSION = {
    "cards": [{"id": "card-n", "name": "N", "type": "atom", "count": 2}],
    "matters": [
        {"id": "nh3", "formula": "NH3", "composition": ["N", "H", "H", "H"], "damage_type": None},
        {"id": "NH3", "formula": "X", "composition": ["N"], "categories": ["toxic_gas"]},
    ],
    "reactions": [{"id": "haber", "reactants": ["h2", "h2", "NH3"], "products": ["nh3"]}],
}


def with_traits(cards, kind, key, **traits):
    items = getattr(cards, kind)
    return replace(cards, **{kind: items | {key: replace(items[key], **traits)}})


def without(cards, kind, *ids):
    return replace(cards, **{kind: {k: v for k, v in getattr(cards, kind).items() if k not in ids}})


def rebalanced(cards):
    harm = {"declares_damage": True, "declared_damage": "CORROSION", "corrosion_strength": "strong"}
    cards = with_traits(cards, "matters", max(cards.matters), declares_damage=False)
    last = list(cards.as_listed("matter"))[-1]
    cards = with_traits(
        cards, "matters", last, is_illegal_attack=True, categories=("a", "b"), **harm
    )
    return with_traits(cards, "reactions", "burn", priority=2, reactants=("h2", "o2", "o2"))


def reduced(cards):
    cards = without(without(cards, "reactions", "burn"), "cards", "card-o")
    return without(cards, "matters", "h2")


@pytest.mark.parametrize("layout", EVERY_LAYOUT)
@pytest.mark.parametrize(
    "change", [rebalanced, reduced, lambda base: read_card_set(EXPANSION, base)]
)
def test_any_change_is_written_in_the_layout_that_the_game_came_in(tmp_path, out, layout, change):
    source = write(tmp_path / "game", layout(small_game()))
    cards = change(read_card_set(source))
    export_card_set(cards, out)
    assert read_card_set(out) == cards
    assert {path.name for path in out.iterdir()} == {path.name for path in source.iterdir()}


@pytest.mark.parametrize("layout", [server_files, cache_files, sheet_files, one_file_in_a_folder])
def test_a_kind_that_the_source_lacks_is_started(tmp_path, out, layout):
    files = {name: each for name, each in layout(small_game()).items() if "reaction" not in name}
    files.get("jeu.json", {}).pop("reactions", None)
    cards = read_card_set(EXPANSION, read_card_set(write(tmp_path / "game", files)))
    export_card_set(cards, out)
    assert read_card_set(out) == cards


@pytest.mark.parametrize(
    ("files", "name", "old", "new"),
    [
        (sheet_files(), "cards.csv", b"atom,6", b"atom,11"),
        (mapped_files(), "data/deck.json", b'"copies": 6', b'"copies": 11'),
    ],
)
def test_only_the_number_changes_in_tables_and_mapped_files(tmp_path, files, name, old, new):
    source = write(tmp_path / "game", files)
    out = balance.load(source).replace({"card-o.count": 11}).export(tmp_path / "out")
    before = files_in(source)
    assert files_in(out) == before | {name: before[name].replace(old, new)}


def test_an_expansion_is_rows_at_the_end_of_each_table(tmp_path):
    more = pd.DataFrame({"id": ["split"], "equation": ["2 HCl -> H2 + Cl2"]})
    out = balance.load(SHEETS).extend(more).export(tmp_path / "out")
    before = sheet_files()
    added = before["reactions.csv"] + b"split,2 HCl -> H2 + Cl2,\n"
    assert files_in(out) == before | {"reactions.csv": added}


def test_a_constant_of_the_mapping_is_refused_by_name(tmp_path):
    game = balance.load_cards(SHEETS, mapping={"cards": {"files": "cards.csv", "count": 5}})
    assert list(game.unwritable({"card-o.count": 6, "burn.priority": 1})) == ["card-o.count"]
    with pytest.raises(DataError, match=r"card-o.count cannot be written.*constant of the mapping"):
        game.replace({"card-o.count": 6}).export(tmp_path / "out")


def test_the_bundled_game(out):
    source = example("chemistry")
    export_card_set(changed(read_card_set(source), {"card-o": 1}), out)
    before = files_in(source)
    assert [name for name, text in files_in(out).items() if text != before[name]] == [
        "card/id/card-o"
    ]


@pytest.mark.parametrize(
    ("card", "cause"), [("o", "holds the formula"), ("h", "would change with")]
)
def test_a_formula_is_not_replaced_or_outdated(tmp_path, card, cause):
    book = openpyxl.Workbook()
    for row in (["id", "count"], ["h", 4], ["o", "=B2*2"]):
        book.active.append(row)
    book.save(content := io.BytesIO())
    with ZipFile(content) as unsaved, ZipFile(tmp_path / "cards.xlsx", "w") as saved:
        for name in unsaved.namelist():  # as a spreadsheet program saves it, with the value
            saved.writestr(
                name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>8</v>", unsaved.read(name))
            )
    with pytest.raises(DataError, match=f"{card}.count cannot be written.*{cause}"):
        balance.load(tmp_path / "cards.xlsx").replace({f"{card}.count": 5}).export(tmp_path / "out")
