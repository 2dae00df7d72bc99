"""`gridoxide host`, with a host written in C."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from gridoxide import InputError
from gridoxide_fmu.environment import host_environment
from native_tools import need_libpython

# Without numpy, valgrind is quick.
LIGHT_SLAVE = """
import pathlib
from pythonfmu import Fmi2Slave
from gridoxide.fmi import binary_faults

binary_faults.add_references(globals())
binary_faults.finalise_once_at_exit(pathlib.Path(__file__).parent)

class Light(Fmi2Slave):
    def do_step(self, time, size): ...
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    out, source = tmp_path_factory.mktemp("c") / "host", Path(__file__).parent / "embedding_host.c"
    compiler = shutil.which("cc") or pytest.skip("no C compiler is installed")
    subprocess.run([compiler, source, "-o", out, "-ldl"], check=True, timeout=60)
    return out


@pytest.fixture
def hosted(python):
    need_libpython()
    return lambda *command, **options: python("-m", "gridoxide", "host", "--", *command, **options)


def test_a_c_program_opens_two_fmus_only_under_it(program, hosted, unpack, grid_fmu):
    command = [program, unpack(grid_fmu), unpack(grid_fmu)]
    bare = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "undefined symbol" in bare.stdout
    done = hosted(*command, env=os.environ | {"PATH": os.defpath})
    assert (done.returncode, done.stdout) == (0, "freed\nfreed\n"), done.stderr


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_nothing_is_freed_twice_at_exit(program, hosted, unpack, grid_fmu):
    folder = unpack(grid_fmu)
    [entry] = Path(folder, "resources").glob("*.py")
    entry.write_text(LIGHT_SLAVE)
    done = hosted("valgrind", "-q", "--undef-value-errors=no", program, folder)
    assert done.stdout == "freed\n"
    assert "finalizePythonInterpreter" not in done.stderr


def test_the_programs_arguments_and_status_pass_through(hosted):
    done = hosted("sh", "-c", 'echo "$0"; exit 7', "--help")
    assert (done.returncode, done.stdout) == (7, "--help\n")


def test_a_missing_program_is_bad_input(hosted):
    done = hosted("OMSimulatr")
    assert done.returncode == 2
    assert "no program 'OMSimulatr'" in done.stderr


def test_a_python_with_no_shared_library_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    monkeypatch.setitem(sysconfig.get_config_vars(), "LIBDIR", str(tmp_path))
    with pytest.raises(InputError, match=r"(?s)has no libpython3.*--native"):
        host_environment()
