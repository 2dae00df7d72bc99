"""Runs the `gridoxide` command in the test's own process, which saves its start-up."""

import io
import signal
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from gridoxide.cli import main


class Done(NamedTuple):
    status: int
    stdout: str
    stderr: str


def command(*words):
    out, err, handler = io.StringIO(), io.StringIO(), signal.getsignal(signal.SIGTERM)
    arguments = mock.patch("sys.argv", ["gridoxide", *map(str, words)])
    with arguments, redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ending:
        main()
    signal.signal(signal.SIGTERM, handler)
    return Done(ending.value.code or 0, out.getvalue(), err.getvalue())
