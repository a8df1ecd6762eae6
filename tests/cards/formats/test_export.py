import json
import shutil
from dataclasses import replace

import pytest

from balance.cards.formats import read_card_set
from balance.cards.formats.export import export_card_set, one_file
from balance.errors import DataError
from balance.examples import example
from tests.cards.formats.games import LAYOUTS, backend_files, cache_files, small_game, write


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
    assert again.cards["card-h"].fields["rarity"] == {"tier": 1}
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


def test_pictures_come_along_and_other_files_stay(tmp_path, out):
    files = backend_files(small_game()) | {"assets/pics/h.png": b"PNG"}
    write(tmp_path / "game", files | {"rules.toml": b"", "cards/.DS_Store": b""})
    export_card_set(read_card_set(tmp_path / "game"), out)
    assert files_in(out).keys() == files.keys()


@pytest.mark.parametrize("index", [{}, {"index.json": {"uuid": "1"}}])
def test_a_game_named_after_its_folder_keeps_the_name(tmp_path, out, index):
    files = cache_files(small_game())
    del files["index.json"]
    export_card_set(read_card_set(write(tmp_path / "mon jeu", files | index)), out)
    assert read_card_set(out).name == "mon jeu"
    assert (out / "cards/list.json").is_file()


@pytest.mark.parametrize("history", ["dict", "extended", "deleted", "edited"])
def test_other_games_become_one_file(tmp_path, out, history):
    source = write(tmp_path / "game", cache_files(small_game()))
    cards = read_card_set(small_game() if history == "dict" else source)
    if history == "extended":
        cards = read_card_set({"cards": [{"id": "card-n"}]}, base=cards)
    if history == "deleted":
        shutil.rmtree(source)
    if history == "edited":
        write(source, {"matters/f-h2.json": {"composition": ["H"]}})
    cards = changed(cards, {"card-h": 1})
    export_card_set(cards, out)
    assert list(files_in(out)) == ["game.json"]
    assert read_card_set(out) == cards


def test_two_ids_of_one_file_can_part(tmp_path, out):
    files = {"cards/list.json": {"a": "same", "b": "same"}, "cards/same.json": {"count": 2}}
    export_card_set(changed(read_card_set(write(tmp_path / "game", files)), {"a": 3}), out)
    assert [card.count for card in read_card_set(out).cards.values()] == [3, 2]


def test_a_change_that_cannot_be_written_is_refused(out):
    cards = read_card_set(small_game())
    renamed = cards.cards | {"card-点燃": replace(cards.cards["card-点燃"], name="Fire")}
    with pytest.raises(DataError, match="would not load back"):
        export_card_set(replace(cards, cards=renamed), out)


def test_a_used_folder_is_refused(tmp_path):
    source = write(tmp_path, cache_files(small_game()))
    with pytest.raises(DataError, match="is not empty"):
        export_card_set(read_card_set(source), source)


def test_the_bundled_game(out):
    source = example("chemistry")
    export_card_set(changed(read_card_set(source), {"card-o": 1}), out)
    before = files_in(source)
    assert [name for name, text in files_in(out).items() if text != before[name]] == [
        "card/id/card-o"
    ]
