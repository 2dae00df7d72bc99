"""Follows a page of the docs as a reader would: saves its files, and runs its commands."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
SAVE = re.compile(r"(Save|Add) (?:this|it) (?:as|to the end of) `([^`]+)`:\n\n\Z")


class Step(NamedTuple):
    command: str
    shown: str | None
    """What the page shows under the command, if it is in a `console` block."""
    printed: str


def follow(text, folder):
    """Yields each command once it has run. One that fails is an AssertionError."""
    for block in BLOCK.finditer(text):
        language, body = block.groups()
        if save := SAVE.search(text[: block.start()]):
            with (folder / save[2]).open("w" if save[1] == "Save" else "a") as file:
                file.write("\n" + body)
        elif language == "python":
            yield Step(body, None, _run([sys.executable, "-c", body], folder))
        elif language == "sh":
            yield Step(body, None, _run(["bash", "-ec", body], folder))
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
                yield Step(command, shown, _run(["bash", "-ec", command], folder))


def _run(words, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with subprocess.Popen(
        words,
        cwd=folder,
        env=os.environ | {"PATH": path, "COLUMNS": "100", "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            printed, _ = process.communicate(timeout=150)
        except subprocess.TimeoutExpired:
            # A federation is several processes.
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0, f"{words[-1]}\n{printed}"
    return printed
