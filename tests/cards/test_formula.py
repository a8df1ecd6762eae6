from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from balance import DataError
from balance.cards.formula import read_formula, write_formula


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("H2SO4", "H2SO4"),
        (" H₂SO₄ ", "H2SO4"),
        ("Ｈ２Ｏ", "H2O"),
        ("Ca（OH）2", "CaO2H2"),
        ("K4[Fe(CN)6]", "K4FeC6N6"),
        ("C12H22O11", "C12H22O11"),
        ("CuSO4·5H2O", "CuSO9H10"),
        ("CuSO4.5H2O", "CuSO9H10"),
        ("CuSO4 • 5 H2O(s)", "CuSO9H10"),
        ("2CaSO4*H2O", "Ca2S2O9H2"),
        ("CO2↑", "CO2"),
        ("H2SO4（浓）", "H2SO4"),
        ("NaCl (aq)", "NaCl"),
        ("SO₄²⁻", "SO4"),
        ("SO4^2-", "SO4"),
        ("SO4 2-(aq)", "SO4"),
        ("Fe(3+)", "Fe"),
        ("OH-", "OH"),
        ("NH4+", "NH4 NH"),
        ("Fe3+", "Fe3 Fe"),
        ("CH2=CH-CH3", "C3H6"),
    ],
)
def test_readings(text, atoms):
    assert [write_formula(reading) for reading in read_formula(text)] == atoms.split()


@pytest.mark.parametrize(
    "text",
    [
        *("", "h2o", "Water", "Ca(OH", "CaOH)2", "Ca(OH]2", "Ca()2", "H2O·", "C02", "H²O"),
        *("(C2H4)n", "CaSO4·0.5H2O", "CaSO4·½H2O", "H2O!", "H2 + O2", "水", "H" * 501, "H٢O"),
    ],
)
def test_what_is_not_wholly_understood_is_refused(text):
    with pytest.raises(DataError):
        read_formula(text)


@settings(max_examples=400)
@given(st.text("HOCael0129()[]{}·.*^+-=₂²⁺ ↑s", max_size=14) | st.text(max_size=8))
def test_only_a_data_error_comes_out(text):
    with suppress(DataError):
        for reading in read_formula(text):
            assert min(reading.values()) > 0


def group(parts, brackets, times):
    atoms = sum((atoms for _, atoms in parts), Counter())
    text = f"{brackets[0]}{''.join(text for text, _ in parts)}{brackets[1]}{times}"
    return text, Counter({element: count * times for element, count in atoms.items()})


formulas = st.recursive(
    st.sampled_from(["H", "O", "C", "Co", "Cl"]).map(lambda each: (each, Counter([each]))),
    lambda inner: st.builds(
        group,
        st.lists(inner, min_size=1, max_size=3),
        st.sampled_from(["()", "[]", "{}"]),
        st.integers(1, 12),
    ),
    max_leaves=10,
)


@given(formulas)
def test_nested_brackets_multiply(formula):
    assert read_formula(formula[0]) == [formula[1]]
