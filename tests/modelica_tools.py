"""Builds and runs Modelica models with OpenModelica's omc."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from native_tools import need


def _run(command, folder):
    # omc builds with the compiler and cmake that lie beside it.
    path = f"{Path(need('omc')).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=400,
    )


def run_script(script):
    done = _run([need("omc"), script.name], script.parent)
    assert done.returncode == 0, done.stdout
    return done.stdout


def omc(folder, text):
    (folder / "script.mos").write_text(f"{text}\ngetErrorString();\n", "utf-8")
    return run_script(folder / "script.mos")


class Program:
    """A model that omc has built."""

    def __init__(self, path):
        self.path = path

    @classmethod
    def build(cls, folder, model, text, packages, flags=""):
        (folder / f"{model}.mo").write_text(text, "utf-8")
        files = [*(f"{each}/package.mo" for each in packages), f"{model}.mo"]
        loading = f'setCommandLineOptions("{flags}");\n'
        loading += "".join(f'loadFile("{file}");\n' for file in files)
        printed = omc(folder, f'{loading}buildModel({model}, outputFormat = "csv");')
        assert "Error" not in printed and "Warning" not in printed, printed
        return cls(folder / model)

    def attempt(self, *flags, **parameters):
        """A parameter's name has `__` for each dot."""
        changes = [f"{name.replace('__', '.')}={value}" for name, value in parameters.items()]
        override = [f"-override={','.join(changes)}"] if changes else []
        return _run([self.path, "-r=result.csv", *flags, *override], self.path.parent)

    def run(self, *flags, **parameters):
        """The log, and the result."""
        done = self.attempt(*flags, **parameters)
        assert done.returncode == 0, done.stdout
        assert "override" not in done.stdout, done.stdout
        return done.stdout, read(self.path.with_name("result.csv"))


def read(path):
    return pd.read_csv(path)


def rows_at(result, times):
    """The rows that a user finds at those times."""
    rows = np.searchsorted(result["time"], np.asarray(times) - 1e-12)
    assert result["time"].to_numpy()[rows] == pytest.approx(times, abs=1e-11)
    return result.iloc[rows]
