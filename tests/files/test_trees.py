import pandas as pd
import pytest

from balance import limits
from balance.errors import DataError
from balance.files.mapping import path_to
from balance.files.mapping.jsonpath import json_path
from balance.files.opening import Opener, memory_tree
from balance.files.tree import Reference, Tree
from balance.files.write_back import rewritten


@pytest.fixture
def tree(tmp_path):
    def opened(name, text):
        (tmp_path / name).write_bytes(text.encode())
        (found,) = Opener().trees(tmp_path / name)
        return found

    return opened


def changed(tree, path, value):
    (node,) = json_path(path).find(tree.top)
    assert not tree.refusal(node.steps, value)
    (content,) = rewritten([(node, value)]).values()
    return content.decode()


@pytest.mark.parametrize(
    ("name", "text", "path"),
    [
        ("a.json", '{"木": [1, {"b": @ }]}', "$..b"),
        ("a.yaml", "\ufeff# 木 🌾\r\na:\r\n- [é, @]  # was 7\r\n", "$.a[0][-1]"),
        ("a.yaml", "a: !price &x '@'\nb: *x\n", "$.b"),
        ("a.yaml", "base: &b {n: @}\na:\n  <<: *b\n", "$.a.n"),
        ("a.yaml", "---\nn: 7\n---\nn: @\n", "$[1].n"),
        ("a.toml", "[[a]] # 7\r\nn = @ # 7\r\n", "$.a[0].n"),
        ("a.csv", "My game\n\nid,n\n007,1\n008,@\n", "$[?@.n > 1].n"),
        ("a.tsv", "id\tlist\tn\na\tb, c, d, e\t@\n", "$[0].n"),
    ],
)
def test_only_the_number_changes(tree, name, text, path):
    opened = tree(name, text.replace("@", "7"))
    assert json_path(path).find(opened.top)[0].number() == 7
    assert changed(opened, path, 2.5) == text.replace("@", "2.5")


@pytest.mark.parametrize(
    ("name", "before", "path", "after"),
    [
        ("a.yaml", "- a: 1 # c\n  b: [2]\n", "$[0].n", "- a: 1 # c\n  n: 3\n  b: [2]\n"),
        ("a.yaml", "{a: 1}", "$.n", "{a: 1, n: 3}"),
        ("a.yaml", "n:\nb: 1", "$.n", "n: 3\nb: 1"),
        ("a.csv", "a,b,n\nx\ny,1,2\n", "$[0].n", "a,b,n\nx,,3\ny,1,2\n"),
        ("a.toml", "a = 1\n", "$.n", "a = 1\nn = 3\n"),
    ],
)
def test_an_absent_field_is_added(tree, name, before, path, after):
    assert changed(tree(name, before), path, 3.0) == after


def test_an_alias_of_a_block_is_replaced_and_its_anchor_stays(tree):
    text = "a: &x\n  - 1\nb: *x\nc:\n- n: 1\n"
    assert changed(tree("a.yaml", text), "$.b", [2]) == text.replace("*x", "[2]")
    assert tree("a.yaml", text).refusal(("c", 0), 2)


def test_names_stay_as_they_were_typed(tree):
    nodes = tree("a.yaml", "[no, 007, 1.10, 1:30]").top.items()
    assert [node.text() for node in nodes] == ["no", "007", "1.10", "1:30"]


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BOMB, "limit of 5,000,000"),
        ("[" * 70 + "]" * 70, "nested"),
        ("a: &a [*a]", "to itself"),
        ("a: 1\na: 2", "line 2: the key 'a' is used twice"),
        ("a: [1\nb: 2", "not valid YAML"),
        ("a: \0", "not valid YAML"),
    ],
    ids=range(6),
)
def test_bad_yaml(tree, text, words):
    with pytest.raises(DataError, match=words):
        tree("a.yaml", text)


def test_a_path_follows_a_reference_into_its_file():
    other, reference = Tree([{"n": 4}], "other"), Reference(n=4)
    reference.name, reference.tree, reference.steps = "Sawing", other, (0,)
    reference["again"] = reference
    top = Tree({"work": reference}, "own").top
    (node,) = json_path("$.*.again.n").find(top)
    assert (node.tree, node.steps) == (other, (0, "n"))
    assert top.child("work").text() == "Sawing"
    assert json_path("$..n").find(top) == []


def test_paths_have_limits(monkeypatch):
    monkeypatch.setattr(limits, "PATH_MATCHES", 100)
    with pytest.raises(DataError, match="more than 100 values"):
        json_path("$" + "[*,*,*]" * 6).find(memory_tree([[[[[[1]]]]]], "data").top)
    for path in ("$[?@..a]", "$[?@[?@[?@[?@]]]]", "$[?$.*.*]", "$" + ".a" * 600, "$.a b"):
        with pytest.raises(DataError):
            json_path(path)


@pytest.mark.parametrize("name", ["a", "木", "1st", 'it\'s (a) \\ "b"', "a\nb", "a²"])
def test_any_name_has_a_path(name):
    assert json_path(path_to(name)).find(memory_tree({name: 1}, "data").top)[0].value == 1


def test_an_empty_cell_of_a_data_frame_is_absent():
    frame = pd.DataFrame({"id": ["a", "b"], "needs": ["heat", None], "n": [1, float("nan")]})
    assert memory_tree(frame, "data").root[1] == {"id": "b"}
    assert memory_tree(frame.to_dict("records"), "data").root[1]["n"] is None
