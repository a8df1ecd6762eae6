from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from balance.errors import DataError
from balance.files.unity.csharp import Type
from balance.files.unity.project import Project


@pytest.fixture(scope="module")
def enum_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")

    def read(source):
        (folder / "R.cs").write_bytes(source.encode())
        return Project(folder).constants.enum(Type(("R",)))

    return read


@pytest.fixture(scope="module")
def members(enum_of):
    return lambda body: enum_of(f"enum R {{{body}}}")


def test_an_enum_among_comments_strings_and_attributes(enum_of):
    source = """
    // enum R { Old }
    class C { string s = "enum R { Quoted }"; char c = '"'; string p = @"C:\\"; const int Ores = 7;
    enum RR { Other }
    [Flags] public enum R : byte
    {
        #region Food's, own
        [InspectorName("a, b ] }"), Tag(new[] { 1, 2 })] 木头, /* Gone, */ @event,
        #endregion
        Ore = C.Ores, // 矿石, }
        Iron, Same = Iron,
    } }"""
    assert enum_of(source) == {0: "木头", 1: "event", 7: "Ore", 8: "Iron"}


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0x1F", 31),
        ("0b1_00", 4),
        ("010", 10),
        ("-1", -1),
        ("1u << 4", 16),
        ("A | 1 << 2 + 1", 11),
        ("(int)R.A * (2 + 1)", 9),
        ("~0", -1),
    ],
)
def test_values(members, expression, value):
    assert members(f"A = 3, B = {expression}, C") == {3: "A", value: "B", value + 1: "C"}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("A,\nB = Other.Value", "line 2: cannot work out 'B = Other.Value'"),
        ("A B", "not valid C#"),
        ("A = 1 / 0", "cannot work out"),
        ("A = " + "(" * 900 + "1" + ")" * 900, "cannot work out"),
        ("A,\n#if DEMO\nB,\n#endif\nC", "#if"),
    ],
)
def test_what_cannot_be_numbered(members, body, words):
    with pytest.raises(DataError, match=words):
        members(body)


def test_a_comment_ends_at_any_line_break(members):
    assert members("A, // a\rB, // b\r\nC") == {0: "A", 1: "B", 2: "C"}


pieces = st.sampled_from(
    [*"AB=,()[]{}\"'@#\n\0\\-~|*.²", "<<", "//", "/*", "*/", "1", "0x", "99", "enum R {"]
)


@settings(max_examples=150)
@given(st.lists(pieces | st.text(max_size=2), max_size=15).map("".join))
def test_any_text_gives_an_enum_or_a_data_error(members, text):
    for body in (text, f"A = {text}"):
        with suppress(DataError):
            assert all(type(number) is int for number in members(body) or ())
