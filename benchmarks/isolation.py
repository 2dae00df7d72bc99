"""Gives each measurement a process of its own, on a set number of cores."""

import logging
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

Result = TypeVar("Result")
_CLOCK = "GRIDOXIDE_BENCHMARK_CLOCK"  # in the environment, which those processes inherit


def take_cpu_time() -> None:
    os.environ[_CLOCK] = "process_time"


def clock_name() -> str:
    return os.environ.get(_CLOCK, "perf_counter")


def clock() -> Callable[[], float]:
    return getattr(time, clock_name())  # type: ignore[no-any-return]


def isolated(function: Callable[..., Result], *arguments: Any, cores: int = 1) -> Result:
    """`function(folder, *arguments)`, where the folder is a scratch one."""
    # Libraries size their thread pools as they load, so the child must inherit these.
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), _prepare, (cores,)) as pool,
    ):
        return pool.submit(function, Path(folder), *arguments).result()


def _prepare(cores: int) -> None:
    # The programs remark on the cases' data at every run.
    logging.disable(logging.WARNING)
    if sys.platform == "linux" and _CLOCK not in os.environ:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
