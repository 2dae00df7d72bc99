import signal
import sys

import pytest

from gridoxide.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in tmp_path, and gives its status and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["gridoxide", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, capsys.readouterr().err

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
