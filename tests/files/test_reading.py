import pytest

from balance import DataError, limits
from balance.files.reading import parse_json, read_bytes, read_toml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_is_read_in_any_unicode_encoding(encoding):
    assert parse_json('{"名":\r\n"bière"}'.encode(encoding), "f") == {"名": "bière"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "f: is empty"),
        (b'{"a": [1,', "line 1, column 10: the JSON is cut short"),
        (b'{"a": 1,}', "Remove the comma"),
        (b'{"id": "x", "a": 1, "a": 2}', "id 'x': the key 'a' is used twice"),
        ('\n"bière"'.encode("cp1252"), "line 2: is not UTF-8"),
        (b"[" * 100 + b"]" * 100, "nested"),
        (b"[" * 100_000, "nested"),
        (b"9" * 5000, "too many digits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_broken_json_gets_one_clear_message(content, message):
    with pytest.raises(DataError, match=message):
        parse_json(content, "f")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (file := tmp_path / "huge.json").open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(DataError, match="more than the limit"):
        read_bytes(file)


def test_toml_says_that_an_accented_name_needs_quotes(tmp_path):
    (file := tmp_path / "s.toml").write_text("[start]\nbière = 1", encoding="utf-8")
    with pytest.raises(DataError, match=r"line 2.*needs quotes"):
        read_toml(file)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("bière = 1", "needs quotes"),
        ('"bière" =\N{NO-BREAK SPACE}1', "Retype the no-break space"),
        ("id = “mine”", "Retype the left double quotation mark"),
        ("a = 1\rb = 2", "CRLF"),
        ('"bière" = 1\nticks = = 2', r"column 9\)\.$"),
    ],
)
def test_bad_toml_gets_the_fix_for_the_character_at_fault(tmp_path, text, fix):
    (file := tmp_path / "scenario.toml").write_bytes(text.encode())
    with pytest.raises(DataError, match=fix):
        read_toml(file)
