import pickle

import pytest

from balance import DataError
from balance.errors import Faults, suggest


def test_an_error_names_the_file_the_place_the_cause_and_the_fix():
    error = DataError("is negative", file="a.json", place="B_MINE", fix="Use sup.")
    assert str(error) == "a.json: B_MINE: is negative. Use sup."
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_faults_are_raised_together():
    with pytest.raises(DataError) as raised, Faults("a.json") as faults:
        faults.add("first")
        with faults.caught():
            raise DataError("second", file="b.json")
    assert str(raised.value) == "2 problems:\n- a.json: first.\n- b.json: second."


def test_the_nearest_name_is_suggested_if_one_is_near():
    assert suggest("b_tavern", ["B_TAVERNE", "xyz"]) == "Did you mean 'B_TAVERNE'?"
    assert suggest("qqq", ["B_TAVERNE"]) == ""
