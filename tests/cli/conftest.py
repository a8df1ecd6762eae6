import sys

import pytest

from balance.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command, and gives its exit status and all that it printed."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["balance", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return command
