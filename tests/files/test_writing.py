from pathlib import Path

import pytest

from balance import DataError
from balance.files.writing import new_folder, write_file


def test_an_interrupted_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    file = write_file(tmp_path / "report.html", "earlier")

    def half_written(path, data):
        path.write_text(data[:2].decode())
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(KeyboardInterrupt):
        write_file(file, "later", overwrite=True)
    assert file.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [file]


def test_an_interrupted_folder_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "tuned") as draft:
        (draft / "a.json").write_text("{}")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_nothing_is_written_over_unasked(tmp_path):
    file = write_file(tmp_path / "mine.txt", "mine")
    with pytest.raises(DataError, match="already exists"):
        write_file(file, "other")
    with pytest.raises(DataError, match="already exists"), new_folder(tmp_path):
        pass
    assert file.read_text() == "mine"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    file = write_file(tmp_path / "file", "")
    with pytest.raises(DataError, match=r"report\.html: cannot be written"):
        write_file(file / "report.html", "")
