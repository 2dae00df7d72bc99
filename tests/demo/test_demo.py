import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

import gridoxide
from gridoxide.cli.demo.command import largest_differences
from gridoxide.cli.demo.figure import checked_target
from gridoxide.cli.demo.processes import Processes
from gridoxide.cli.fmu_binary import why_no_fmu_runs

DEMO = [sys.executable, "-m", "gridoxide", "demo"]


@pytest.fixture(scope="module", autouse=True)
def compiled(configs):
    gridoxide.Simulation(configs / "kundur" / "demo.toml")


def working_in(folder):
    """The command lines of the processes whose working folder is below `folder`."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if folder in (process / "cwd").readlink().parents:
                found.append((process / "cmdline").read_text())
    return found


def wait_until(condition, seconds):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_hosts_agree_and_the_plot_is_the_only_file_left(tmp_path):
    done = subprocess.run(DEMO, cwd=tmp_path, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    assert "t = 4.013 s: branch_7_8_1.closed = 0" in done.stdout
    assert "at the 500 exchanges" in done.stdout
    gaps = re.findall(r"^  \w+\.\w+ +(\S+)", done.stdout, re.MULTILINE)
    assert [float(gap) for gap in gaps] == [0, 0, 0, 0]
    assert "Running the FMU in FMPy" in done.stderr
    [plot] = tmp_path.iterdir()
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert checked_target(tmp_path) == plot, "a second demo may replace it"


@pytest.fixture
def binary(tmp_path):
    """The Linux binary in a copy of pythonfmu, which is in tmp_path/site."""
    copy = shutil.copytree(Path(find_spec("pythonfmu").origin).parent, tmp_path / "site/pythonfmu")
    return next(copy.glob("resources/binaries/linux64/*.so"))


def demo_without(binary, tmp_path, *command, **variables):
    binary.unlink()
    places = filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(places)} | variables
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=170
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "gridoxide-demo.png").read_bytes().startswith(b"\x89PNG")
    gaps = re.findall(r"^  \w+\.\w+ +(\S+)", done.stdout, re.MULTILINE)
    assert len(gaps) == 4
    return done.stdout, max(map(float, gaps))


@pytest.mark.skipif(sys.platform != "linux", reason="removes the Linux binary")
def test_without_pythonfmus_binary_the_fmu_is_a_native_one(tmp_path, binary):
    printed, gap = demo_without(binary, tmp_path, *DEMO)
    assert "The FMU is a native one, since pythonfmu has no binary" in printed
    assert "and the native FMU, at the 500 exchanges" in printed
    assert gap < 1e-9


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="removes the Linux binary")
def test_without_a_compiler_either_the_rest_is_shown(tmp_path, binary):
    no_zig = "import sys, gridoxide.cli; sys.modules['ziglang'] = None; gridoxide.cli.main()"
    printed, gap = demo_without(binary, tmp_path, sys.executable, "-c", no_zig, "demo", PATH="")
    assert "The FMU is left out: pythonfmu has no binary" in printed
    assert "pip install ziglang" in printed
    assert "and the Python run, at the 500 exchanges" in printed
    assert gap == 0


@pytest.mark.skipif(sys.platform != "linux", reason="edits the Linux binary")
def test_a_binary_for_another_processor_counts_as_none(tmp_path, binary, monkeypatch):
    monkeypatch.delitem(sys.modules, "pythonfmu", raising=False)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert why_no_fmu_runs() == ""
    with binary.open("r+b") as file:
        file.seek(18)  # where an ELF header names its processor
        file.write((183).to_bytes(2, "little"))  # 64-bit Arm
    assert "no binary that loads" in why_no_fmu_runs()
    # By this status, `make demo` knows to install a compiler.
    check = [sys.executable, "-m", "gridoxide.cli.fmu_binary"]
    statuses = [subprocess.run(check, cwd=at, timeout=60) for at in (tmp_path, tmp_path / "site")]
    assert [each.returncode for each in statuses] == [0, 1]


def test_someone_elses_file_is_left_alone(tmp_path):
    (tmp_path / "gridoxide-demo.png").write_text("mine")
    command = [*DEMO, "--out-dir", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "the demo did not make it" in done.stderr
    assert (tmp_path / "gridoxide-demo.png").read_text() == "mine"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_no_orphan_is_left(tmp_path, stop, status):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    demo = subprocess.Popen(DEMO, cwd=tmp_path, env=environment)
    try:
        wait_until(lambda: len(working_in(tmp_path)) >= 6, 120)
        # A frozen grid keeps the federation from ending by itself.
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (process / "cmdline").read_text().split("\0")
                ours = tmp_path in (process / "cwd").readlink().parents
                if ours and words[1:4] == ["-m", "gridoxide", "federate"]:
                    os.kill(int(process.name), signal.SIGSTOP)
        demo.send_signal(getattr(signal, stop))
        assert demo.wait(timeout=30) == status
        wait_until(lambda: not working_in(tmp_path), 10)
    finally:
        demo.kill()


def test_a_failing_process_ends_the_others_and_is_quoted(tmp_path):
    failure = pytest.raises(gridoxide.GridoxideError, match="partner failed:\nno luck")
    with failure, Processes(tmp_path) as processes:
        processes.start_broker(federates=1)
        processes.start("partner", sys.executable, "-c", "raise SystemExit('no luck')")
        processes.wait()


def test_comparison_sees_a_difference_and_a_missing_exchange():
    fmu = {"v": {0.0: 1.0, 0.1: 1.0}}
    assert largest_differences({"v": {0.0: 1.0, 0.1: 0.75}}, fmu, {0.0, 0.1}) == {"v": 0.25}
    with pytest.raises(gridoxide.GridoxideError, match="every exchange"):
        largest_differences({"v": {0.0: 1.0}}, fmu, {0.0, 0.1})
