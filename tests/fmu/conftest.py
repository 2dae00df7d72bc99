import shutil
import subprocess
import sys

import fmpy
import numpy as np
import pytest

from fmu_host import host_for
from gridoxide_fmu.export import export

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[solver]
end = 3.0

[interface]
outputs = ["bus_*.vm", "gen_*.delta", "system.freq", "branch_7_8_1.in_service"]
inputs = ["bus_7.dp", "branch_7_8_1.closed", "gen_1_1.pref", "gen_2_1.vref"]
exchange = 0.02
"""


@pytest.fixture(scope="session")
def write_study(configs, tmp_path_factory):
    """Writes a study of the Kundur system into a new folder, with its case files."""

    def write(text=STUDY, more=""):
        folder = tmp_path_factory.mktemp("study")
        for name in ("case.raw", "case.dyr"):
            shutil.copy(configs / "kundur" / name, folder)
        (folder / "study.toml").write_text(text + more)
        return folder / "study.toml"

    return write


@pytest.fixture(scope="session")
def study(write_study):
    return write_study()


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    def make(study):
        out = tmp_path_factory.mktemp("fmu") / "grid.fmu"
        export(study, out)
        return out

    return make


@pytest.fixture(scope="session")
def grid_fmu(exported, study):
    return exported(study)


@pytest.fixture
def unpack(tmp_path_factory):
    # The space must survive the trip through a file URI.
    return lambda fmu: fmpy.extract(fmu, tmp_path_factory.mktemp("unpacked") / "an fmu")


@pytest.fixture
def host_of():
    """Makes a host for an unpacked FMU, and frees its instance after the test."""
    hosts = []

    def make(folder, **options):
        hosts.append(host_for(folder, **options))
        return hosts[-1]

    yield make
    for host in hosts:
        if host.fmu.component:
            host.fmu.freeInstance()


@pytest.fixture
def open_fmu(host_of, unpack):
    return lambda fmu, **options: host_of(unpack(fmu), **options).instantiate()


@pytest.fixture
def host(open_fmu, grid_fmu):
    return open_fmu(grid_fmu)


@pytest.fixture(scope="session")
def python():
    """Runs Python in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=170, **options)

    return run


@pytest.fixture(scope="session")
def openmodelica():
    """Finds one of OpenModelica's programs, or skips the test."""

    def find(program):
        reason = (
            f"OpenModelica's {program} is not on PATH; docs/examples/openmodelica.md installs it"
        )
        return shutil.which(program) or pytest.skip(reason)

    return find


@pytest.fixture(scope="session")
def read_omsimulator():
    """The columns of OMSimulator's CSV file, by component and variable."""

    def read(path):
        names = path.read_text().partition("\n")[0].split(",")
        columns = np.loadtxt(path, delimiter=",", skiprows=1).T
        # It writes a second row for each time, after it has set the inputs.
        columns = columns[:, np.unique(columns[0], return_index=True)[1]]
        return {name.split(".", 2)[-1]: each for name, each in zip(names, columns, strict=True)}

    return read
