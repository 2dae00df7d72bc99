"""FMUs that ship a library beside their binary."""

from functools import cache
from zipfile import ZipFile

import fmpy
import pytest

import gridoxide
from block_cases import BOLTED, block, compile_binary, description, grid, write_fmu
from gridoxide.analysis.screening import Sweep
from gridoxide.fmi import helper_libraries
from gridoxide.study import load_study
from native_tools import need, run

ONCE = "canBeInstantiatedOnlyOncePerProcess"
# As GCC's C++ declares the static of an inline function.
UNIQUE = """extern double total;
__asm__(".pushsection .data; .globl total; .type total, %gnu_unique_object; .size total, 8;"
        ".balign 8; total: .zero 8; .popsection");"""


@pytest.fixture(scope="module")
def helped(tmp_path_factory):
    """Makes an FMU whose y is `formula`, of the step's `size` and a `total` that is never reset."""

    @cache
    def make(formula, head="static double total;"):
        folder = tmp_path_factory.mktemp("helped")
        source, library = folder / "ctrl.c", folder / "libctrl.so"
        source.write_text(f"{head} double helper(double size) {{return {formula};}}")
        run(need("cc"), "-shared", "-fPIC", "-Wl,-soname,libctrl.so", source, "-o", library)
        binary = compile_binary(2, folder, "-DHELPED", library, "-Wl,-rpath,$ORIGIN")
        xml = description(2, state=False).replace("canHandleVariableCommunicationStepSize", ONCE)
        path = write_fmu(folder / "helped.fmu", xml, {fmpy.platform: binary})
        with ZipFile(path, "a") as archive:
            archive.write(library, f"binaries/{fmpy.platform}/libctrl.so")
        return path

    return make


@pytest.mark.parametrize("head", [(), (UNIQUE,)])
def test_each_block_and_each_instance_has_its_own(helped, head):
    clock, other = helped("total += size", *head), helped("size")
    files = {"a": clock, "b": clock, "c": other}
    tables = [block(fmu, 0.1, outputs={}, name=name) for name, fmu in files.items()]
    simulation = gridoxide.Simulation(grid(block=tables))
    for _ in range(2):
        simulation.advance_to(0.5)
        assert simulation.reader("block_*.y")() == pytest.approx([0.5, 0.5, 0.1])
        simulation.initialise()
    assert simulation.warnings == []


def test_a_sweep_on_two_threads_equals_a_run(helped, tmp_path):
    outputs = {"y": {"signal": "bus_7.dp", "factor": 100.0}}
    study = grid(1.0, block=[block(helped("total += size"), outputs=outputs)])
    expected = gridoxide.run(study | {"event": BOLTED}).stability["angle_swing"]
    listed = [{"name": f"c{number}", "event": BOLTED} for number in range(4)]
    sweep = Sweep(load_study(study | {"contingency": listed}), tmp_path / "record")
    sweep.run(workers=2)

    assert [row["angle_swing"] for row in sweep.ranked()] == pytest.approx([expected] * 4)


def test_a_system_that_cannot_rename_warns(helped, monkeypatch):
    monkeypatch.setattr(helper_libraries, "_CAN_RENAME", False)
    tables = [block(helped("size"), outputs={}, name=name) for name in "ab"]
    said = gridoxide.Simulation(grid(block=tables)).warnings[-1]
    assert "'b' ships libctrl.so, as another block" in said


def test_an_fmu_of_fixed_step_is_given_the_period_itself(helped):
    table = block(helped("size"), 0.01, outputs={})
    result = gridoxide.run(grid(outputs=["block_lag.y"], block=[table]))
    assert set(result["block_lag.y"][result.t > 0.015]) == {0.01}
