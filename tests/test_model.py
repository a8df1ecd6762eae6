"""What both kinds of game promise."""

import math
import pickle

import pytest

import balance
from balance import DataError
from balance.examples import EXAMPLES


@pytest.fixture(scope="module", params=EXAMPLES)
def model(request):
    return balance.load(balance.example(request.param))


def test_a_model_is_immutable(model):
    name = model.levers()[0]
    before = model.parameters
    changed = model.replace({name: before[name] + 1})
    assert model.parameters.equals(before)
    assert changed.parameters.compare(before).index.tolist() == [name]
    assert changed.edits == {name: before[name] + 1}
    with pytest.raises(AttributeError):
        model.edits = {}


def test_parameters_can_be_handed_back(model):
    assert model.replace(model.parameters).parameters.equals(model.parameters)


def test_every_parameter_takes_both_ends_of_its_span(model):
    for end in (0, 1):
        ends = {name: spec.span[end] for name, spec in model.parameter_specs.items()}
        # More players bring parameters for their seats.
        assert model.replace(ends).parameters[list(ends)].to_dict() == pytest.approx(ends)


def test_an_unknown_name_suggests_the_nearest(model):
    name = model.levers()[0]
    with pytest.raises(DataError, match=f"Did you mean '{name}'"):
        model.replace({name[:-1]: 1})


@pytest.mark.parametrize("value", [math.nan, math.inf, "3", None, 1.5, 10**400, -(10**6)])
def test_a_bad_count_is_refused(model, value):
    name = next(name for name in model.parameter_specs if name.endswith(".count"))
    with pytest.raises(DataError, match=name):
        model.replace({name: value})


def test_a_model_survives_pickling(model):
    assert pickle.loads(pickle.dumps(model)) == model


def test_an_export_loads_as_the_changed_model(model, tmp_path):
    changes = {name: model.parameters[name] + 1 for name in model.levers()[:8]}
    writable = changes.keys() - model.unwritable(changes).keys()
    assert len(writable) >= 6
    changed = model.replace({name: changes[name] for name in writable})
    loaded = balance.load(changed.export(tmp_path / "调整 copy"))
    assert loaded.parameters.equals(changed.parameters)
    assert loaded.facts() == changed.facts()
    assert loaded.targets == changed.targets


def test_an_export_goes_neither_over_nor_into_the_source(model):
    for folder in (model.source, f"{model.source}/tuned"):
        with pytest.raises(DataError, match="inside the game's own data"):
            model.export(folder)


def test_a_result_names_its_runs_and_refuses_others(model):
    if model.name == "harbour":  # It has no chance, and so only one run.
        model = model.with_scenario(chance={"breakdown": 0.01})
    result = model.simulate(20, seed=3)
    assert result.method.startswith("20 ")
    assert result.verdict in result._repr_html_()
    with pytest.raises(DataError, match="from 0 to 19"):
        result.replay(20)
