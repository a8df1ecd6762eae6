import pytest

import balance


@pytest.fixture
def explore(tmp_path, monkeypatch):
    """`balance.explore`, or another opener, whose panels are closed after the test."""
    monkeypatch.setenv("BALANCE_STATE_DIR", str(tmp_path / "state"))
    panels = []

    def opened(model, *arguments, opener=balance.explore, runs=50, **options):
        panels.append(opener(model, *arguments, runs=runs, **options))
        return panels[-1]

    yield opened
    for panel in panels:
        panel.close()
