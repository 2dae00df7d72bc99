"""The native FMU answers misuse and damage with an error status, and goes on."""

import contextlib
import math
import random
from ctypes import byref, c_double, c_uint
from pathlib import Path

import fmpy
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.fmi2 import fmi2Error

from gridoxide_fmu.native.export import export_native


@pytest.fixture(scope="module", params=[2, 3])
def fmi(request):
    return request.param


@pytest.fixture(scope="module")
def fmu(study, tmp_path_factory, fmi):
    out = tmp_path_factory.mktemp("native") / "grid.fmu"
    export_native(study, out, fmi=fmi)
    return out


@pytest.fixture
def host(open_fmu, fmu):
    return open_fmu(fmu)


@contextlib.contextmanager
def refused(host, words):
    host.messages.clear()
    with pytest.raises(FMICallException) as refusal:
        yield
    assert refusal.value.status == fmi2Error
    assert [status for status, text in host.messages if words in text] == [fmi2Error]


def test_refused_calls_change_nothing(host, open_fmu, fmu, fmi):
    load, switch, output = (
        host.variables[name].valueReference
        for name in ("bus_7.dp", "branch_7_8_1.closed", "system.freq")
    )
    calls, (real, whole) = host.start().fmu, {2: ("Real", "Integer"), 3: ("Float64", "Int32")}[fmi]
    set_real, get_real = getattr(calls, f"set{real}"), getattr(calls, f"get{real}")
    for wrong in (switch, len(host.variables), 2**32 - 1):
        with refused(host, f"no {real} variable has the value reference {wrong}"):
            set_real([load, wrong], [50.0, 1.0])
        with refused(host, f"no {real} variable"):
            get_real([wrong])
    for get in (calls.getBoolean, getattr(calls, f"get{whole}"), calls.getString):
        with refused(host, "variable has the value reference"):
            get([load])
    with refused(host, "is an output"):
        set_real([output], [1.0])
    for value in (math.nan, math.inf, -math.inf):
        with refused(host, "takes a finite number"):
            set_real([load, load], [50.0, value])
    with refused(host, "does not offer fmi"):
        calls.getDirectionalDerivative([output], [load], [1.0])
    raw_get, count = getattr(calls, f"fmi{fmi}Get{real}"), [1] * (fmi == 3)
    with refused(host, "null pointer"):
        raw_get(calls.component, byref(c_uint(load)), 1, None, *count)
    with pytest.raises(FMICallException):
        raw_get(None, byref(c_uint(load)), 1, byref(c_double()), *count)
    plain = open_fmu(fmu).start()
    for each in (host, plain):
        each.step(0.1)
    assert host.state_bytes() == plain.state_bytes()


def test_a_failed_step_names_its_equation_and_a_saved_state_revives_it(host):
    saved, before = host.start().state_bytes(), host.read()
    host.set("gen_1_1.pref", 1e308)
    host.set("bus_7.dp", 1e308)
    with refused(host, "the worst equation is"):
        host.step(0.1)
    assert host.read() == pytest.approx(before)
    with refused(host, "after the simulation has failed"):
        host.step(0.1)
    host.set_state_bytes(saved)
    host.step(0.1)


def test_damaged_state_bytes(host):
    saved, chance = host.start().state_bytes(), random.Random(1)
    damaged = [b"", saved[:40], saved[:-1], saved + b"\0"]
    for at in [0, 23, 40, 64, len(saved) - 1, *chance.sample(range(len(saved)), 50)]:
        damaged.append(saved[:at] + bytes([saved[at] ^ 1 << at % 8]) + saved[at + 1 :])
    for each in damaged:
        with refused(host, "state is"):
            host.set_state_bytes(each)
    assert host.state_bytes() == saved


def test_the_state_and_resource_of_another_fmu(write_study, host_of, unpack, fmu, fmi, tmp_path):
    study = write_study(more="[parameters]\n'gen_1_1.genrou.h' = 5")
    export_native(study, tmp_path / "grid.fmu", fmi=fmi)
    other, own = Path(unpack(tmp_path / "grid.fmu")), Path(unpack(fmu))
    foreign = host_of(other).instantiate().start().state_bytes()
    # FMPy sends every message to the logger that it was given last.
    host = host_of(own).instantiate()
    with refused(host, "not from this FMU"):
        host.set_state_bytes(foreign)
    (other / "resources" / "system.bin").replace(own / "resources" / "system.bin")
    mixed = host_of(own)
    with pytest.raises(Exception, match="Failed to instantiate"):
        mixed.instantiate()
    assert "from another FMU" in mixed.messages[-1][1]


def test_a_damaged_resource_file(host_of, unpack, fmu):
    folder = Path(unpack(fmu))
    file, host = folder / "resources" / "system.bin", host_of(folder)
    whole = file.read_bytes()
    damaged = [b"", whole[:-1], whole + b"\0"]
    for at in [0, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 20)]:
        damaged.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for content in [*damaged, None]:
        file.unlink() if content is None else file.write_bytes(content)
        with pytest.raises(Exception, match="Failed to instantiate"):
            host.instantiate()
        assert ("cannot open" if content is None else "is damaged") in host.messages.pop()[1]
    file.write_bytes(whole)
    host.instantiate().start().step(0.1)


def test_a_path_stays_text_in_a_message(host_of, fmu, tmp_path):
    folder = Path(fmpy.extract(fmu, tmp_path / "n #1#"))
    (folder / "resources" / "system.bin").unlink()
    host = host_of(folder)
    with pytest.raises(Exception, match="Failed to instantiate"):
        host.instantiate()
    # FMI 2 gives a URI, and in FMI 3 a doubled # stands for one.
    assert ("/n ##1##/" if hasattr(host, "event_mode") else "/n%20%231%23/") in host.messages[0][1]
