"""Records, fields and columns are added to a file and taken out of it, and the rest stays."""

import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from balance.files.documents import edit_json
from balance.files.opening import Opener
from balance.files.tree import REMOVED
from balance.files.write_back import rewritten

NEW = {"id": "c", "n": 3}


def edited(path, edits):
    (tree,) = Opener().trees(path)
    tree.takes_new_columns = True
    nodes = []
    for steps, value in edits.items():
        assert not tree.refusal(steps, value)
        node = tree.top
        for step in steps:
            node = node.child(step)
        nodes.append((node, value))
    return rewritten(nodes)[path]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "before", "edits", "after"),
    [
        (
            "a.json",
            '[\n  {\n    "id": "a"\n  },\n  {\n    "id": "b"\n  }\n]\n',
            {(0,): REMOVED, (2,): NEW},
            '[\n  {\n    "id": "b"\n  },\n  {\n    "id": "c",\n    "n": 3\n  }\n]\n',
        ),
        (
            "a.csv",
            "Deck\nid;n\na;1\nb;2\n\n",
            {(0,): REMOVED, (1, "big"): "x;y", (2,): NEW, (3,): {"id": "=A1"}},
            'Deck\nid;n;big\nb;2;"x;y"\nc;3;\n\'=A1;;\n\n',
        ),
        ("a.csv", "id,n", {(0,): NEW}, "id,n\nc,3"),
        (
            "a.yaml",
            "x:\n  - id: a  # one\n    m: [1]\n  - id: b\n    m:\n    - 1\n    n: 2\n# end\ny: 1\n",
            {("x", 0): REMOVED, ("x", 1, "m"): [2], ("x", 1, "n"): REMOVED, ("x", 2): NEW},
            "x:\n  - id: b\n    m: [2]\n  - id: c\n    n: 3\n# end\ny: 1\n",
        ),
        (
            "a.yaml",
            "a:\n  m: [1]  # one\nb: {n: 2}\n",
            {("a", "m"): [2], ("c",): {"n": 3}},
            "a:\n  m: [2]  # one\nb: {n: 2}\nc:\n  n: 3\n",
        ),
    ],
)
def test_text_files(tmp_path, name, before, edits, after, newline):
    newline = newline if "\n" in before else "\n"
    (tmp_path / name).write_bytes(before.replace("\n", newline).encode())
    assert edited(tmp_path / name, edits).decode() == after.replace("\n", newline)


def test_toml(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text('[[x]]\nid = "a"\n\n[[x]]\nid = "b"  # two\n')
    path.write_bytes(edited(path, {("x", 0): REMOVED, ("x", 2): NEW}))
    assert Opener().trees(path)[0].root == {"x": [{"id": "b"}, NEW]}
    assert "# two" in path.read_text()


def test_a_workbook_keeps_its_formulas_and_the_places_of_its_rows(tmp_path):
    path, book = tmp_path / "a.xlsx", openpyxl.Workbook()
    for row in (["id", "n", "twice"], ["a", 1, "=B2*2"], ["b", 2]):
        book.active.append(row)
    book.active.row_dimensions[4].height = 30
    book.save(path)
    path.write_bytes(edited(path, {(0,): REMOVED, (1, "big"): True, (2,): NEW, (3,): NEW}))
    for read_only in (False, True):
        rows = openpyxl.load_workbook(path, read_only).active.values
        assert [[cell for cell in row if cell is not None] for row in rows] == [
            ["id", "n", "twice", "big"],
            ["=B2*2"],
            ["b", 2, True],
            ["c", 3],
            ["c", 3],
        ]


@given(
    st.lists(st.booleans(), max_size=4),
    st.integers(0, 2),
    st.sampled_from([None, 2]),
    st.booleans(),
)
def test_any_removals_and_additions_leave_valid_json(stay, more, indent, by_name):
    records = {f"k{at}" if by_name else at: {"n": at} for at in range(len(stay) + more)}
    old, new = list(records)[: len(stay)], list(records)[len(stay) :]
    gone = [key for key, stays in zip(old, stay, strict=True) if not stays]

    def holder(keys):
        return {key: records[key] for key in keys} if by_name else [records[key] for key in keys]

    edits = {(key,): REMOVED for key in gone} | {(key,): records[key] for key in new}
    text = edit_json(json.dumps(holder(old), indent=indent).encode(), edits)
    assert json.loads(text) == holder([key for key in records if key not in gone])
