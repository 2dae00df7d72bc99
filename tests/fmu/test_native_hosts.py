"""The native FMU in a C host: with no environment, on threads, under Valgrind and under Wine."""

import os
import re
import subprocess

import fmpy
import numpy as np
import pytest

import gridoxide
from gridoxide.simulation.portable import handover
from gridoxide_fmu.native.export import export_native
from gridoxide_fmu.native.linking import fmi_headers
from native_tools import Plan, build_host, build_windows_host, need, run

EXCHANGE, STEPS = 0.02, 150
WECC_COMMANDS = [(1.0, "bus_4203.dp", 300.0), (2.0, "branch_4203_4204_1.closed", False)]
KUNDUR_COMMANDS = [(0.0, "bus_7.dp", 100.0), (0.02, "branch_7_8_1.closed", False)]

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[solver]
end = 3.0

[interface]
inputs = ["{0[0][1]}", "{0[1][1]}"]
"""

EVENTS = """
[[event]]
t = {0[0][0]}
type = "load_step"
target = "{1}"
p = {0[0][2]}

[[event]]
t = {0[1][0]}
type = "branch_trip"
target = "{2}"
"""


def prepare(case, folder, commands, platforms=(), fmi=2):
    """The plan of a commanded run of the case's FMU, and the columns of a scheduled one."""
    for name in ("case.raw", "case.dyr"):
        (folder / name).symlink_to(case / name)
    targets = [name.partition(".")[0] for _, name, _ in commands]
    (folder / "commanded.toml").write_text(STUDY.format(commands))
    (folder / "events.toml").write_text(STUDY.format(commands) + EVENTS.format(commands, *targets))
    export_native(folder / "commanded.toml", folder / "grid.fmu", platforms, fmi=fmi)
    unpacked = fmpy.extract(folder / "grid.fmu", folder / "100% unpacked é")
    result = gridoxide.run(folder / "events.toml")
    rows = np.searchsorted(result.t, EXCHANGE * np.arange(1, STEPS + 1) - 1e-9)
    expected = {name: result[name][rows] for name in result.names}
    assert np.ptp(expected[f"{targets[0]}.vm"]) > 1e-3
    return Plan(unpacked, STEPS, EXCHANGE, commands), expected


def assert_equal(columns, expected):
    assert columns.keys() == expected.keys()
    ordered = [columns[name] for name in expected]
    np.testing.assert_allclose(ordered, [*expected.values()], rtol=0, atol=1e-8)


@pytest.fixture(scope="module", params=[2, 3])
def fmi(request):
    return request.param


@pytest.fixture(scope="module")
def c_host(tmp_path_factory, fmi):
    return build_host(tmp_path_factory.mktemp("host"), fmi)


@pytest.fixture(scope="module")
def kundur(configs, tmp_path_factory, fmi):
    return prepare(configs / "kundur", tmp_path_factory.mktemp("kundur"), KUNDUR_COMMANDS, fmi=fmi)


def test_wecc240_with_no_environment(c_host, reference, tmp_path, fmi):
    plan, expected = prepare(reference / "grids" / "wecc240", tmp_path, WECC_COMMANDS, fmi=fmi)
    printed = run("env", "-i", c_host, "run", *plan.fmu(), *plan.numbers).stdout
    assert_equal(plan.columns(printed), expected)


@pytest.mark.parametrize("build", ["PLAIN", "AVX2"])
def test_the_code_for_old_processors_gives_the_same_numbers(
    build, reference, tmp_path, monkeypatch
):
    c_host = build_host(tmp_path)
    newer = ["AVX512", "AVX2"] if build == "PLAIN" else ["AVX512"]
    swap = "".join(f"#undef {each}_CODE\n#define {each}_CODE {build}_CODE\n" for each in newer)
    header = handover.header
    monkeypatch.setattr(handover, "header", lambda *arguments: header(*arguments) + swap)
    plan, expected = prepare(reference / "grids" / "wecc240", tmp_path, WECC_COMMANDS)
    assert_equal(plan.columns(run(c_host, "run", *plan.fmu(), *plan.numbers).stdout), expected)


@pytest.mark.parametrize("compiler", ["cc", "ziglang"])
def test_either_compiler_links_only_the_c_runtime(
    compiler, c_host, configs, tmp_path, monkeypatch, fmi
):
    need(compiler)
    monkeypatch.setenv("CC", "cc" if compiler == "cc" else "")
    plan, expected = prepare(configs / "kundur", tmp_path, KUNDUR_COMMANDS, fmi=fmi)
    assert_equal(plan.columns(run(c_host, "run", *plan.fmu(), *plan.numbers).stdout), expected)
    linked = run(need("readelf"), "--dynamic", "--dyn-syms", "--wide", plan.fmu()[0]).stdout
    assert set(re.findall(r"NEEDED.*\[(.*)\]", linked)) <= {"libc.so.6", "libm.so.6"}
    offered = re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (\w+)", linked)
    header = (fmi_headers() / f"fmi{fmi}Functions.h").read_text()
    declared = set(re.findall(r"Export +fmi\w+TYPE +(\w+);", header))
    assert set(offered) <= declared and len(offered) == {2: 34, 3: len(declared)}[fmi]
    if compiler == "ziglang":
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", linked))) <= 17


def test_two_instances_on_two_threads_do_not_disturb_each_other(c_host, kundur):
    plan = Plan(kundur[0].folder, 5000, EXCHANGE, KUNDUR_COMMANDS)
    run(c_host, "threads", *plan.fmu(), *plan.numbers)


@pytest.mark.slow
def test_valgrind_finds_nothing_in_a_thousand_instances(c_host, kundur):
    plan = Plan(kundur[0].folder, 2, EXCHANGE, KUNDUR_COMMANDS)
    valgrind = [need("valgrind"), "--error-exitcode=9", "--leak-check=full"]
    done = run(*valgrind, c_host, "churn", *plan.fmu(), 1000, *plan.numbers)
    assert "ERROR SUMMARY: 0 errors" in done.stderr
    assert int(re.search(r"([\d,]+) frees", done.stderr)[1].replace(",", "")) > 4000


@pytest.mark.slow
def test_the_windows_binary_under_wine(reference, tmp_path, tmp_path_factory, fmi):
    need("ziglang")
    wine = need("wine")
    plan, expected = prepare(
        reference / "grids" / "wecc240", tmp_path, WECC_COMMANDS, ["win64"], fmi
    )
    host = build_windows_host(tmp_path, fmi)
    environment = os.environ | {
        "WINEPREFIX": str(tmp_path_factory.getbasetemp() / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        "LC_ALL": "C.UTF-8",
    }
    # Wine's services would hold a pipe open, and outlive the test.
    try:
        for job in (["churn", *plan.fmu("win64"), 3], ["run", *plan.fmu("win64")]):
            with (tmp_path / "printed").open("w") as out:
                command = list(map(str, [wine, host, *job, *plan.numbers]))
                done = subprocess.run(
                    command, stdout=out, stderr=subprocess.DEVNULL, env=environment, timeout=150
                )
            assert done.returncode == 0, (tmp_path / "printed").read_text()[-2000:]
    finally:
        subprocess.run(["wineserver", "--kill"], env=environment, timeout=20)
    assert_equal(plan.columns((tmp_path / "printed").read_text()), expected)
