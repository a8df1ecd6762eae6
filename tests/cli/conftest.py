import re
import sys

import pytest

from balance.cli import main

SIGN_OF_LIFE = re.compile(r"^balance: .* \(\d+ s\)\n", re.MULTILINE)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command, and gives its exit status and all that it printed."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["balance", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + SIGN_OF_LIFE.sub("", printed.err)

    return command
