import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from balance.files.documents import JsonTree, edit_json

TEXT = '{\r\n\t"nom" : "Bière 啤酒 \\"1\\", ]",\r\n\t"a": [ 1e0, {"b":10 ,"c":[]} ]\r\n}\r\n'


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_only_the_value_changes(mark, encoding):
    edited = edit_json(mark + TEXT.encode(encoding), {("a", 1, "b"): 7.5})
    assert edited == mark + TEXT.replace(":10", ":7.5").encode(encoding)


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("4", 5.0, "5"),
        ("4.0", 5, "5.0"),
        ('"4"', 5, '"5"'),
        ("null", 0.000001, "0.000001"),
        ("4", "é", '"é"'),
        ("4", True, "true"),
    ],
)
def test_a_number_keeps_its_manner(old, value, new):
    assert edit_json(f"[{old}]".encode(), {(0,): value}) == f"[{new}]".encode()


def test_a_new_key_is_laid_out_like_its_neighbours():
    assert edit_json(b'{\n  "a": 1\n}', {("b",): 2, ("a",): 3}) == b'{\n  "a": 3,\n  "b": 2\n}'
    assert edit_json(b"[{}]", {(0, "b"): 2}) == b'[{"b": 2}]'


@pytest.mark.parametrize("steps", [("a", 2), ("x", "y"), ("nom", "y")])
def test_a_path_that_leads_nowhere(tmp_path, steps):
    (tmp_path / "a.json").write_bytes(TEXT.encode())
    assert JsonTree(tmp_path / "a.json").refusal(steps, 1) == "the file has no place for it"


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a",:]}\\é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=10,
)


@given(values, st.sampled_from([None, 0, 2]), st.data())
def test_an_edit_equals_writing_the_changed_value(value, indent, data):
    holder = document = [value]
    original, steps = json.dumps(document, indent=indent).encode(), (0,)
    while isinstance(inner := holder[steps[-1]], list | dict) and inner:
        choices = range(len(inner)) if isinstance(inner, list) else list(inner)
        holder, steps = inner, (*steps, data.draw(st.sampled_from(choices)))
    holder[steps[-1]] = 42
    assert edit_json(original, {steps: 42}) == json.dumps(document, indent=indent).encode()
