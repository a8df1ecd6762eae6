import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from balance import limits
from balance.cards.formats.layouts import looks_like_cards
from balance.cards.formats.sources import read_card_set
from balance.examples import example
from tests.cards.formats.games import (
    LAYOUTS,
    as_bytes,
    backend_files,
    cache_files,
    codes,
    refusal,
    server_files,
    small_game,
    write,
)

CLEAN = read_card_set(small_game())
STRAY = {".DS_Store": b"\0\1", "._jeu.json": b"\0", "notes.json": b"{", "cards/old.json": b"["}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_set(tmp_path, layout, encoding):
    files = layout(small_game()) | STRAY
    folder = write(tmp_path / "mon jeu 化学", files, encoding=encoding, newline="\r\n")
    cards = read_card_set(folder)
    assert cards == CLEAN
    assert list(cards.matters) == list(CLEAN.matters)
    assert cards.cards["card-h"].fields["rarity"] == {"tier": "rare"}
    assert cards.info["uuid"] == "0001"
    assert not codes(cards)
    assert looks_like_cards(folder)


@pytest.mark.parametrize(
    "rename", [str.upper, lambda name: unicodedata.normalize("NFD", name)], ids=["case", "form"]
)
@pytest.mark.parametrize("layout", [server_files, backend_files])
def test_file_names_as_another_system_keeps_them(tmp_path, layout, rename):
    files = {rename(name): value for name, value in layout(small_game()).items()}
    assert read_card_set(write(tmp_path, files)) == CLEAN


def test_chinese_file_names_under_an_ascii_locale(tmp_path):
    write(tmp_path, server_files(small_game()))
    script = (
        "import sys; from balance.cards.formats.sources import read_card_set;"
        "print(ascii(list(read_card_set(sys.argv[1]).cards)))"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script, tmp_path],
        env=os.environ | locale,
        cwd=Path(__file__).parents[3],
        text=True,
    )
    assert printed.strip() == ascii(list(CLEAN.cards))


def test_backslashes_and_suffixes_in_a_list(tmp_path):
    files = backend_files(small_game())
    files["matters/list.json"] = {key: f"Group\\{key}.json" for key in CLEAN.matters}
    assert read_card_set(write(tmp_path, files)) == CLEAN


def test_an_id_that_is_no_file_name_is_stored_percent_encoded(tmp_path):
    files = {"card/list.json": {"a:b?": "x"}, "card/id/a%3Ab%3F": {"count": 1}}
    assert read_card_set(write(tmp_path, files)).cards["a:b?"].count == 1


@pytest.mark.parametrize("inner", ["", "resources/description.json", "resources/cards/list.json"])
def test_a_path_near_the_top_of_the_source(tmp_path, inner):
    write(tmp_path / "resources", backend_files(small_game()))
    assert read_card_set(tmp_path / inner) == CLEAN
    assert looks_like_cards(tmp_path / inner)


def test_an_absent_definition_is_a_finding_and_the_rest_loads(tmp_path):
    files = backend_files(small_game())
    del files["matters/Group/o2.json"]
    files["reactions/Group/split.json"] = {"message": "No Reaction split"}
    cards = read_card_set(write(tmp_path, files))
    assert codes(cards) == [("missing-definition", "o2"), ("missing-definition", "split")]
    assert cards.findings[0].file == str(tmp_path / "matters/Group/o2.json")
    assert cards.reactions["burn"].reactants == ("h2", "o2")
    mended = read_card_set({"matters": [{"id": "o2"}]}, base=cards)
    assert codes(mended) == [("missing-definition", "split")]


def test_an_absent_file_is_not_taken_for_one_that_differs_in_case(tmp_path):
    files = {"matters/list.json": {"cobalt": "Co", "monoxide": "CO"}, "matters/CO.json": {}}
    cards = read_card_set(write(tmp_path, files))
    assert list(cards.matters) == ["monoxide"]
    assert ("missing-definition", "cobalt") in codes(cards)


def test_the_list_gives_the_id_and_a_copied_id_is_refused(tmp_path):
    files = cache_files(small_game())
    files["matters/f-h2.json"]["id"] = "hydrogen"
    files["reactions/f-burn.json"]["reactants"][0] = "hydrogen"
    cards = read_card_set(write(tmp_path, files))
    assert cards == CLEAN
    assert codes(cards) == [("id-mismatch", "h2")]
    files["matters/f-h2.json"]["id"] = "o2"
    assert "'o2' is used twice" in refusal(write(tmp_path, files))


def test_an_expansion_names_the_matters_of_its_base_by_file_name(tmp_path):
    base = read_card_set(write(tmp_path / "base", backend_files(small_game())))
    files = {"reactions/list.json": {"r": "r"}, "reactions/r.json": {"reactants": "Group/h2"}}
    both = read_card_set(write(tmp_path / "more", files), base=base)
    assert both.reactions["r"].reactants == ("h2",)
    assert not both.findings
    alone = read_card_set(tmp_path / "more")
    assert codes(alone) == [("missing-list", "cards"), ("missing-list", "matters")]


def test_the_faults_of_all_files_are_told_at_once(tmp_path):
    files = cache_files(small_game())
    files["index.json"] = b""
    files["cards/f-card-h.json"] = b'{"count": 4, "count": 5}'
    files["cards/f-card-o.json"] = {"count": "many"}
    files["matters/list.json"] = ["h2"]
    del files["reactions/list.json"]
    message = refusal(write(tmp_path, files))
    assert message.startswith("5 problems")
    for expected in ("is empty", "used twice", "'many'", "for each id", "has no list.json"):
        assert expected in message


@pytest.mark.parametrize(
    "name", ["../../secret", "..\\..\\secret", "a/../../../secret", "C:secret", "C:\\secret", None]
)
@pytest.mark.parametrize("by_id", [False, True])
def test_a_list_cannot_name_a_file_outside(tmp_path, name, by_id):
    name = name or str(tmp_path / "secret")
    write(tmp_path, {"secret": {}, "secret.json": {}})
    files = {"cards/list.json": {"x": name}}
    if by_id:
        files = {"card/list.json": {name: "x"}, "card/id/other": {}}
    assert "names a file outside the source" in refusal(write(tmp_path / "game", files))


@pytest.mark.parametrize("link", ["cards/Group/card-h.json", "cards/Group", "cards"])
def test_a_link_may_lead_inside_the_source_only(tmp_path, link):
    game = write(tmp_path / "game", backend_files(small_game()))
    target = (game / link).rename(game / "moved")
    try:
        (game / link).symlink_to(target)
    except OSError:
        pytest.skip("this account cannot make links")
    assert read_card_set(game) == CLEAN
    (game / link).unlink()
    (game / link).symlink_to(target.rename(tmp_path / "outside"))
    assert "link to a place outside the source" in refusal(game)


def test_the_size_of_all_definitions_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CARD_SOURCE_BYTES", 500)
    assert "bytes of definitions" in refusal(write(tmp_path, cache_files(small_game())))


def test_folders_with_no_game_or_several(tmp_path):
    assert "holds no card game" in refusal(tmp_path)
    write(tmp_path, {"a.json": small_game(), "b.json": small_game()})
    assert "several games: a.json and b.json" in refusal(tmp_path)


def test_card_sources_are_told_from_economies(tmp_path):
    printer = [{"id": "B_PRINTER", "effects": {"add": {"cards": [1, 2]}}}]
    write(tmp_path, {"economy.json": printer, "cut/game.json": as_bytes(small_game())[:200]})
    for path in (tmp_path, tmp_path / "economy.json", tmp_path / "no", example("colony")):
        assert not looks_like_cards(path)
    assert looks_like_cards(example("chemistry"))
    assert looks_like_cards(tmp_path / "cut")
    assert "cut short" in refusal(tmp_path / "cut")


def test_the_public_backend(outside):
    cards = read_card_set(outside / "paper-chemis" / "resources")
    assert (len(cards.cards), len(cards.matters), len(cards.reactions)) == (2, 3, 1)
    assert cards.is_sound(cards.reactions["CarbonDioxide"])
    assert cards.matters["Oxygen"].composition == ("Oxygen",)
    assert codes(cards) == [("unused-numbers", "mass and number")]


def test_a_definition_that_no_list_names_is_noted(tmp_path):
    files = cache_files(small_game()) | {"cards/new.json": {"count": 2}, "cards/x.json": {"a": 1}}
    assert codes(read_card_set(write(tmp_path, files))) == [("passed-over", "new.json")]
