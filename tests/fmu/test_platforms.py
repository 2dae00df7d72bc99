"""Native binaries for other computers: Arm Linux under QEMU, and macOS as far as reading goes."""

import hashlib
import platform
import re
import struct
import sys
from types import SimpleNamespace
from zipfile import ZipFile

import fmpy
import numpy as np
import pytest
from fmpy.validation import validate_fmu

import gridoxide
from gridoxide_fmu.native.binaries import place_binaries
from gridoxide_fmu.native.export import export_native
from gridoxide_fmu.native.linking import find_linkers, fmi_headers
from native_tools import SOURCE, Plan, need, run

ARM_LIBRARIES = "/usr/aarch64-linux-gnu"  # Debian's libc6-arm64-cross
INTEL, APPLE_SILICON = 0x01000007, 0x0100000C
STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[solver]
end = 2.0
method = "{method}"

[interface]
outputs = ["bus_*.vm", "bus_*.va", "gen_*.delta", "system.freq", "load_9_1.connected"]

[[event]]
t = 0.5
type = "bus_fault"
target = "bus_8"

[[event]]
t = 0.6
type = "clear_fault"
target = "bus_8"

[[relay]]
name = "low"
watch = "bus_9.vm"
below = 0.8
delay = 0.073
action = {{ type = "shed", target = "load_9_1", share = 0.1 }}
"""


@pytest.fixture(autouse=True)
def zig_links(monkeypatch):
    need("ziglang")
    monkeypatch.delenv("CC", raising=False)


@pytest.fixture
def on(monkeypatch):
    """Makes this computer give another's names."""

    def pose(system, machine):
        monkeypatch.setattr("gridoxide_fmu.native.platforms.sys", SimpleNamespace(platform=system))
        monkeypatch.setattr(platform, "machine", lambda: machine)

    return pose


@pytest.mark.parametrize(
    ("system", "machine", "asked", "fmi_2", "fmi_3"),
    [
        ("linux", "x86_64", "linux64 x86_64-linux", "linux64", "x86_64-linux"),
        ("linux", "aarch64", "", "aarch64-linux linux64", "aarch64-linux"),
        ("linux", "aarch64", "linux64", "aarch64-linux linux64", "aarch64-linux x86_64-linux"),
        ("darwin", "arm64", "", "aarch64-darwin darwin64", "aarch64-darwin"),
        ("darwin", "x86_64", "win64", "darwin64 win64", "x86_64-darwin x86_64-windows"),
        ("win32", "AMD64", "", "win64", "x86_64-windows"),
        ("win32", "ARM64", "x86_64-windows", "win64", "x86_64-windows"),
    ],
)
def test_each_computer_picks_its_own_platform(on, system, machine, asked, fmi_2, fmi_3):
    on(system, machine)
    libraries = dict.fromkeys(find_linkers(asked.split()).values(), b"")
    for fmi, folders in ((2, fmi_2), (3, fmi_3)):
        paths = [each.path for each in place_binaries(libraries, "grid", fmi)]
        assert [path.split("/")[1] for path in paths] == folders.split()


def test_only_an_fmu_for_any_host_warns_of_arms_folder(on, caplog):
    on("linux", "x86_64")
    libraries = dict.fromkeys(find_linkers(["aarch64-linux"]).values(), b"")
    place_binaries(libraries, "grid", 2, any_host=False)
    assert not caplog.text
    place_binaries(libraries, "grid", 2)
    assert "FMPy" in caplog.text


def test_a_computer_with_no_platform_is_told_the_choices(on):
    on("linux", "riscv64")
    with pytest.raises(gridoxide.InputError, match=r"(?s)linux on riscv64.*aarch64-darwin"):
        find_linkers([])


def test_cc_serves_only_this_computers_processor(on, monkeypatch):
    monkeypatch.setenv("CC", sys.executable)
    for machine, expected in (("x86_64", "aarch64-linux"), ("aarch64", "linux64")):
        on("linux", machine)
        linkers = find_linkers(["linux64", "aarch64-linux"])
        assert [name for name, each in linkers.items() if each.uses_zig] == [expected]


@pytest.fixture(scope="module", params=[2, 3], ids=["FMI 2", "FMI 3"])
def fmi(request):
    return request.param


@pytest.fixture(scope="module")
def arm_host(tmp_path_factory, fmi):
    need("ziglang")
    out = tmp_path_factory.mktemp("arm") / "host"
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-gnu.2.17"]
    run(*zig, "-O2", "-s", f"-DFMI={fmi}", f"-I{fmi_headers()}", SOURCE, "-o", out)
    return need("qemu-aarch64"), "-L", ARM_LIBRARIES, out


def rows_here(study, method, times):
    if method == "trapezoidal":
        result = gridoxide.run(study)
        return [result[name][np.searchsorted(result.t, times + 1e-9) - 1] for name in result.names]
    # A host's times cut adaptive steps short, and `run` has no host.
    simulation, rows = gridoxide.Simulation(study), []
    for time in times:
        simulation.advance_to(time)
        rows.append(simulation.read_outputs())
    return np.transpose(rows)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_arm_through_a_fault_a_relay_and_a_saved_state(arm_host, fmi, write_study, method, caplog):
    study = write_study(STUDY.format(method=method))
    export_native(study, study.with_name("grid.fmu"), ["aarch64-linux"], fmi=fmi)
    assert ("look only in binaries/linux64" in caplog.text) == (fmi == 2)
    plan = Plan(fmpy.extract(study.with_name("grid.fmu"), study.with_name("fmu")), 100, 0.02)
    fmu = plan.fmu("aarch64-linux")

    printed = run(*arm_host, "run", *fmu, *plan.numbers).stdout
    # At 0.54 s the fault is on, and the relay's delay is running.
    assert run(*arm_host, "move", *fmu, 27, *plan.numbers).stdout == printed
    run(*arm_host, "churn", *fmu, 1, *plan.numbers)

    columns, expected = plan.columns(printed), rows_here(study, method, 0.02 * np.arange(1, 101))
    np.testing.assert_allclose([*columns.values()], expected, rtol=0, atol=1e-8)
    assert columns["bus_8.vm"].min() < 1e-3
    assert columns["load_9_1.connected"][[27, 28]].tolist() == [1.0, 0.9]


class MachO:
    """The few parts of the format that the tests read, as Apple's loader.h lays them out."""

    def __init__(self, content):
        self.content, self.commands, at = content, [], 32
        self.magic, self.processor, _, self.type, count = struct.unpack_from("<5I", content)
        for _ in range(count):
            kind, size = struct.unpack_from("<2I", content, at)
            self.commands.append((kind, content[at + 8 : at + size]))
            at += size

    def every(self, kind):
        return [body for each, body in self.commands if each == kind]

    def symbols(self, is_defined):
        """Those that are external."""
        table, count, strings, _ = struct.unpack("<4I", *self.every(0x2))
        entries = struct.iter_unpack("<IB11x", self.content[table : table + 16 * count])
        starts = (strings + at for at, kind in entries if kind == (0xF if is_defined else 0x1))
        return {self.content[at : self.content.index(0, at)].decode() for at in starts}

    def assert_signed_ad_hoc(self):
        start, _ = struct.unpack("<2I", *self.every(0x1D))
        magic, _, _, slot, offset = struct.unpack_from(">5I", self.content, start)
        assert (magic, slot) == (0xFADE0CC0, 0)
        directory = self.content[start + offset :]
        magic, flags, hashes, count, limit, page = struct.unpack_from(">I8x2I8x2I3xB", directory)
        assert (magic, flags & 2, limit) == (0xFADE0C02, 2, start)
        signed, size = self.content[:limit], 1 << page
        pages = (hashlib.sha256(signed[at : at + size]).digest() for at in range(0, limit, size))
        assert directory[hashes : hashes + 32 * count] == b"".join(pages)


def slices_of(universal):
    assert struct.unpack_from(">2I", universal) == (0xCAFEBABE, 2)
    for processor, _, start, size, alignment in struct.iter_unpack(">5I", universal[8:48]):
        assert start % (1 << alignment) == 0
        yield processor, universal[start : start + size]


@pytest.mark.slow
def test_the_macos_binaries_are_well_formed_and_marked_untested(study, tmp_path, fmi, caplog):
    export_native(study, tmp_path / "grid.fmu", ["aarch64-darwin", "darwin64"], fmi=fmi)
    assert validate_fmu(str(tmp_path / "grid.fmu")) == []
    with ZipFile(tmp_path / "grid.fmu") as archive:
        arm = archive.read("binaries/aarch64-darwin/grid.dylib")
        other = archive.read(f"binaries/{'darwin64' if fmi == 2 else 'x86_64-darwin'}/grid.dylib")
        page = archive.read("documentation/index.html").decode()
        assert "documentation/licenses/ziglang.txt" in archive.namelist()
    assert caplog.text.count("is untested") == page.count(">untested<") == 2

    libraries = dict(slices_of(other)) if fmi == 2 else {INTEL: other, APPLE_SILICON: arm}
    assert set(libraries) == {INTEL, APPLE_SILICON} and libraries[APPLE_SILICON] == arm
    MachO(arm).assert_signed_ad_hoc()
    header = (fmi_headers() / f"fmi{fmi}Functions.h").read_text()
    functions = {f"_{name}" for name in re.findall(r"TYPE +(fmi\d\w+);", header)}
    for processor, content in libraries.items():
        each = MachO(content)
        assert (each.magic, each.processor, each.type) == (0xFEEDFACF, processor, 6)
        needed = [body[16:].rstrip(b"\0") for body in each.every(0xC)]
        assert needed == [b"/usr/lib/libSystem.B.dylib"]
        assert struct.unpack_from("<2I", *each.every(0x32)) == (1, 11 << 16), "macOS 11"
        offered = each.symbols(is_defined=True) - {"___dso_handle", "__mh_dylib_header"}
        # FMI 2 leaves out the functions of Model Exchange.
        assert offered <= functions and len(offered) == (34 if fmi == 2 else len(functions))
        assert {"_fopen", "_calloc"} <= each.symbols(is_defined=False)
        assert b"gridoxide-" not in content, "the scratch folder's name"
