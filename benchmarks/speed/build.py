"""A source tree's gridoxide in a process of its own, which waits between its turns."""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

from benchmarks.release import environment

_WORKER = Path(__file__).with_name("worker.py")


class Build:
    def __init__(self, source: Path, cpu: bool, cores: int):
        # -P keeps the worker's own folder off the path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", _WORKER, *["--cpu"] * cpu],
            env=environment(source) | {"OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        # On a busy machine, the system knows best which core is free.
        if sys.platform == "linux" and not cpu:
            os.sched_setaffinity(self._process.pid, sorted(os.sched_getaffinity(0))[-cores:])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def ask(self, method: str, *arguments: Any) -> Any:
        """What that method of `worker.Worker` returns."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        pickle.dump((method, arguments), requests)
        requests.flush()
        return pickle.load(answers)
