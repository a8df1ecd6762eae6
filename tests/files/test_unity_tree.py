"""Assets are read as Unity reads them, and take a change back."""

import pytest

from balance.errors import DataError
from balance.files.mapping.jsonpath import json_path
from balance.files.tree import Unreadable
from balance.files.unity import Assets
from balance.files.write_back import rewritten
from tests.economy.formats.samples import HEADER, asset, meta, reference, unity_object, write

TYPES = """
public enum Good { None, Wood, Food }
public enum Small : byte { A, B, C }
[Flags] public enum Sides { Left = 1, Right = 2 }
[Serializable] public struct Pair { public Good good; public int count; }
[Serializable] public class Stack {
    public Good good; public int count = 1;
    public Stack() {} public Stack(Good good, int n) { this.good = good; count = n; }
}
public static class Tuning { public const float Day = 24; }
"""


def tree_of(folder, fields, body, more=None):
    files = {
        "A.asset": asset("A", body),
        "Thing.cs": f"public class Thing : ScriptableObject {{ {fields} }}",
        "Thing.cs.meta": meta("a"),
        "Types.cs": TYPES,
    }
    return Assets(write(folder, files | (more or {}))).tree(folder / "A.asset")


def own(tree, position=0):
    return {name: value for name, value in tree.root[position].items() if name[:2] != "m_"}


def changed(tree, **values):
    """The file, with each of these paths at a new value."""
    edits = [(json_path(f"$[0].{path}").find(tree.top)[0], new) for path, new in values.items()]
    assert not any(node.tree.refusal(node.steps, new) for node, new in edits)
    (content,) = rewritten(edits).values()
    return content.decode()


@pytest.mark.parametrize(
    ("kind", "written", "values"),
    [
        ("int[]", "05000000ffffffff", [5, -1]),
        ("List<int>", "14000000", [20]),
        ("System.Int32[]", "1e000000", [30]),
        ("uint[]", "ffffffff", [2**32 - 1]),
        ("long[]", "0001000000000000", [256]),
        ("ulong[]", "0200000000000000", [2]),
        ("short[]", "0200feff", [2, -2]),
        ("ushort[]", "feff", [65534]),
        ("char[]", "4100", [65]),
        ("byte[]", "10ff", [16, 255]),
        ("sbyte[]", "ff", [-1]),
        ("bool[]", "0100", [True, False]),
        ("Good[]", "0200000001000000", ["Food", "Wood"]),
        ("List<Small>", "0201", ["C", "B"]),
        ("int[]", "", []),
        ("float[]", "\n- 1.5\n- 2", [1.5, 2]),
        ("string", "05000000", "05000000"),
        ("int", "14000000", 14_000_000),
        ("Sides", "3", "Left | Right"),
    ],
)
def test_a_value_is_read_by_its_type(tmp_path, kind, written, values):
    assert own(tree_of(tmp_path, f"public {kind} x;", f"x: {written}")) == {"x": values}


@pytest.mark.parametrize(
    ("kind", "written", "words"),
    [
        ("int[]", "5", "a list in C#"),
        ("int", "05000000", "a list in the asset"),
        ("int", "2.5", "a whole number in C#"),
        ("Good", "9", "no Good has the number 9"),
    ],
)
def test_a_value_that_its_type_cannot_hold(tmp_path, kind, written, words):
    tree = tree_of(tmp_path, f"public {kind} x;", f"x: {written}")
    with pytest.raises(DataError, match=f"A.x, line .*{words}"):
        tree.top.child(0).child("x").text()


def test_without_the_script_the_other_assets_tell_a_list_from_a_number(tmp_path):
    files = {
        "A.asset": asset("A", "counts: 14000000\ngold: 14000000\nid: 007"),
        "B.asset": asset("B", "counts: 0a000000\ngold: 5"),
    }
    tree = Assets(write(tmp_path, files)).tree(tmp_path / "A.asset")
    assert own(tree) == {"counts": [20], "gold": 14_000_000, "id": "007"}


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("public float x = .5f;", 0.5),
        ("public float x = Tuning.Day / 16 * -1;", -1.5),
        ("const int K = 7; public int x = K / 2;", 3),
        ("public int x;", 0),
        ("public bool x = true;", True),
        ('public string x = "a: b";', "a: b"),
        ("public Good x = Good.Food;", "Food"),
        ("[SerializeField] private int y = 1, x = 2;", 2),
        ("[field: SerializeField] public int x { get; private set; } = 3;", 3),
        ("public int x; public Thing() { x = 6; }", 6),
        ("public int[] x = { 1, 2 };", [1, 2]),
        ("public int[] x = new int[2];", [0, 0]),
        ("public List<float> x = new(8);", []),
        ("public Pair x;", {"good": "None", "count": 0}),
        ("public Stack x;", {"good": "None", "count": 1}),
        ("public Stack x = new Stack { good = Good.Wood };", {"good": "Wood", "count": 1}),
        ("public List<Stack> x = new() { new(Good.Food, 4) };", [{"good": "Food", "count": 4}]),
        ("private int x = 1;", None),
        ("public static int x = 1;", None),
        ("[NonSerialized] public int x = 1;", None),
        ("public int x { get; set; } = 1;", None),
    ],
)
def test_an_absent_field_has_its_initial_value(tmp_path, declared, value):
    assert own(tree_of(tmp_path, declared, "note: a")).get("x") == value


def test_an_initialiser_that_needs_the_game_is_an_error_only_when_it_is_read(tmp_path):
    tree = tree_of(tmp_path, "public int x = Roll(6), y = Roll(2);", "y: 2")
    assert tree.top.child(0).child("y").number() == 2
    with pytest.raises(DataError, match=r"Thing.cs: Thing, line 1: cannot work out 'Roll\(6\)'"):
        tree.top.child(0).child("x").number()


def test_base_classes_partial_classes_and_nested_types(tmp_path):
    scripts = {
        "Thing.cs": "namespace G; partial class Thing : Base<Good> { public Row row; }",
        "More.cs": "namespace G { partial class Thing { public int more = 2; } }",
        "Base.cs": "namespace G { class Base<T> : ScriptableObject { public T[] goods; "
        "public float time = 3; [Serializable] public class Row { public int a, b = 9; } } }",
        "Other.cs": "namespace H { class Row { public int b = 1; } enum Good { X, Y } }",
    }
    tree = tree_of(tmp_path, "", "goods: 01000000\nrow:\n  a: 1", scripts)
    assert own(tree) == {"goods": ["Wood"], "time": 3, "more": 2, "row": {"a": 1, "b": 9}}


def test_former_names_and_fields_that_the_script_has_dropped(tmp_path):
    fields = """[FormerlySerializedAs("a"), FormerlySerializedAs("b")] public int x;
        [FormerlySerializedAs("c")] public int y;
        [field: SerializeField, FormerlySerializedAs("<Old>k__BackingField")] int Z { get; set; }"""
    tree = tree_of(tmp_path, fields, "b: 1\nc: 5\ny: 2\n<Old>k__BackingField: 3\ngone: 4")
    assert own(tree) == {"x": 1, "y": 2, "Z": 3}
    assert tree.notes.stale == [(0, "gone")]


STACK = "type: {class: Stack, ns: , asm: A}\n{0}data:\n{0}  good: 2"


@pytest.mark.parametrize(
    "body",
    [
        "x:\n- rid: 7\n- rid: -2\nreferences:\n  version: 2\n  RefIds:\n  - rid: 7\n    "
        + STACK.replace("{0}", "    "),
        "x:\n- id: 10\n- id: 1\nreferences:\n  version: 1\n  00000001:\n    type: {class: , ns: }\n"
        "  0000000A:\n    " + STACK.replace("{0}", "    "),
    ],
)
def test_both_versions_of_managed_references(tmp_path, body):
    tree = tree_of(tmp_path, "[SerializeReference] List<IEffect> x;", body)
    assert own(tree) == {"x": [{"good": "Food", "count": 1, "m_Class": "Stack"}, None]}
    assert changed(tree, **{"x[0].count": 3.0}) == asset("A", body + "\n      count: 3")


def test_managed_references_in_a_circle_end(tmp_path):
    entry = "  - rid: 1\n    type: {class: N}\n    data:\n      a: {rid: 1}\n      b: {rid: 1}"
    body = f"x: {{rid: 1}}\nreferences:\n  version: 2\n  RefIds:\n{entry}"
    tree = tree_of(tmp_path, "[SerializeReference] N x;", body)
    assert isinstance(tree.root[0]["x"]["b"], Unreadable)


@pytest.mark.parametrize(
    "data",
    [
        "SerializationNodes:\n  - Name: yields\n    Entry: 7\n  - Name: kept\n    Entry: 3",
        "SerializedBytes: 010106000000" + "yields".encode("utf-16-le").hex() + "2f00",
    ],
)
def test_what_another_serialiser_keeps_is_an_error_to_read(tmp_path, data):
    tree = tree_of(
        tmp_path, "public int[] yields; public int kept;", f"serializationData:\n  {data}"
    )
    assert tree.root[0]["kept"] == 0
    with pytest.raises(DataError, match="another serialiser"):
        json_path("$[0].yields[*].count").find(tree.top)[0].number()


def test_a_reference_reads_as_its_object_and_as_its_name(tmp_path):
    more = {
        "B.asset": asset("Ore", f"weight: 2\nback: {reference('1')}", script="b"),
        "B.asset.meta": meta("2"),
        "A.asset.meta": meta("1"),
    }
    body = f"x: {reference('2')}\nempty: {{fileID: 0}}\nlost: {reference('9')}"
    tree = tree_of(tmp_path, "", body, more)
    thing = tree.top.child(0)
    assert (thing.child("x").text(), thing.child("x").child("back").text()) == ("Ore", "A")
    assert not thing.child("empty").present
    assert json_path("$[?@.x == 'Ore']").find(tree.top)
    assert changed(tree, **{"x.weight": 3.0}) == more["B.asset"].replace("weight: 2", "weight: 3")
    assert tmp_path / "B.asset.meta" in tree.needed
    for read in (thing.child("lost").text, thing.child("lost").child("weight").number):
        with pytest.raises(DataError, match="the guid 9999"):
            read()


def test_writing_into_a_packed_list_and_to_absent_fields(tmp_path):
    fields = "public short[] a; public Stack[] rows; public float t = 4; public int[] b = {1, 2};"
    body = "a: 01000200\nrows:\n- good: 1"
    tree = tree_of(tmp_path, fields, body, {"A.asset": asset("A", body).replace("\n", "\r\n")})
    edits = {"a[1]": 258.0, "t": 2.5, "b[1]": 3.0, "rows[0].count": 7.0}
    wanted = "a: 01000201\nrows:\n- good: 1\n  count: 7\nt: 2.5\nb: 0100000003000000"
    assert changed(tree, **edits) == asset("A", wanted).replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("kind", "fits", "misfits"),
    [
        ("byte", [0, 255], [256, -1, 2.5]),
        ("sbyte", [-128], [128]),
        ("short", [32767], [32768]),
        ("int", [2**31 - 1], [2**31, 0.5]),
        ("uint", [2**32 - 1], [-1]),
        ("long", [2**40], [1.5]),
        ("bool", [1], [2]),
        ("float", [2.5], [1e39]),
    ],
)
def test_a_number_must_fit_its_type(tmp_path, kind, fits, misfits):
    tree = tree_of(tmp_path, f"public {kind} x;", "x: 1")
    assert not any(tree.refusal((0, "x"), value) for value in fits)
    assert all(kind in tree.refusal((0, "x"), value) for value in misfits)


def test_a_prefab_and_its_variant(tmp_path):
    def override(path, value):
        return (
            f"    - target: {reference('1', 5)}\n      propertyPath: {path}\n"
            f"      value: {value}\n      objectReference: {{fileID: 0}}\n"
        )

    body = (
        "m_GameObject: {fileID: 4}\ntime: 3\ncounts: 0100000002000000\nrows:\n- good: 1\n  count: 2"
    )
    variant = (
        f"{HEADER}--- !u!1001 &9\nPrefabInstance:\n  m_Modification:\n"
        "    m_TransformParent: {fileID: 0}\n    m_Modifications:\n"
        + override("counts.Array.data[1]", 8)
        + override("rows.Array.size", 2)
        + override("rows.Array.data[1].good", 2)
        + f"  m_SourcePrefab: {reference('1', 100100000)}\n"
    )
    more = {
        "Mill.prefab": f"{HEADER}--- !u!1 &4\nGameObject:\n  m_Name: Windmill\n"
        + unity_object("", body, 5),
        "Mill.prefab.meta": meta("1"),
        "Big.prefab": variant,
    }
    fields = "public int time; public int[] counts; public Pair[] rows;"
    assets = tree_of(tmp_path, fields, "", more).assets
    mill, big = assets.tree(tmp_path / "Mill.prefab"), assets.tree(tmp_path / "Big.prefab")
    assert (mill.root[0]["m_Name"], big.root[0]["m_Name"]) == ("Windmill", "Big")
    rows = [{"good": "Wood", "count": 2}, {"good": "Food", "count": 2}]
    assert own(big) == {"time": 3, "counts": [1, 8], "rows": rows}
    assert own(mill) == {"time": 3, "counts": [1, 2], "rows": rows[:1]}
    assert changed(big, **{"counts[1]": 9.0}) == variant.replace("value: 8", "value: 9")
    assert "takes it from Mill.prefab" in big.refusal((0, "time"), 4)
