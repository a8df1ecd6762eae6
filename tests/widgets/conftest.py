import pytest

import balance


@pytest.fixture
def explore():
    """`balance.explore`, or another opener, whose panels are closed after the test."""
    panels = []

    def opened(model, *arguments, opener=balance.explore, runs=50, **options):
        panels.append(opener(model, *arguments, runs=runs, **options))
        return panels[-1]

    yield opened
    for panel in panels:
        panel.close()
