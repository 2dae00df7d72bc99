"""Inputs whose values the start chooses, when the host moves that start."""

import cmath

import pytest

from gridoxide_fmu.native.export import export_native

STUDY = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[[boundary]]
name = "a"
bus = 9
p = 300.0
x = 0.1

[[port]]
name = "b"
unit = "gen_2_1"

[interface]
inputs = ["boundary_a.their_*", "boundary_a.online", "bus_7.dp", "gen_*.vref", "gen_*.pref",
          "port_b.q", "bus_9.dp", "gen_4_1.online", "gen_4_1.trip"]
outputs = ["boundary_a.our_*", "boundary_a.p_drawn", "gen_1_1.efd", "gen_1_1.vref_start",
           "gen_*.omega", "port_b.q_drawn", "gen_4_1.in_service"]
"""
SOURCE = "boundary_a.their_e", "boundary_a.their_angle"
LOAD = {"bus_7.dp": 40.0}
GAIN = {"gen_1_1.sexs.k": 100.0}


@pytest.fixture(scope="module", params=["trapezoidal", "rodas5p"])
def grid_fmu(request, write_study, exported):
    more = f'[solver]\nmethod = "{request.param}"\n[fmu]\nparameters = ["gen_1_1.sexs.k"]\n'
    return exported(write_study(STUDY, more))


def partners_power(host):
    """In MW, from the two sources that the FMU shows."""
    e, angle, r, x = (host.get(f"boundary_a.our_{key}") for key in ("e", "angle", "r", "x"))
    theirs = cmath.rect(*map(host.get, SOURCE))
    current = (cmath.rect(e, angle) - theirs) / complex(r, x + host.get("boundary_a.their_x"))
    return 100 * (theirs * current.conjugate()).real


def declared(host, *names):
    return {name: float(host.variables[name].start) for name in names}


@pytest.mark.parametrize("moved", [LOAD, GAIN, {"boundary_a.online": False}], ids=str)
def test_an_input_that_is_left_alone_reads_what_the_grid_uses(host, moved):
    host.start(values=moved).step(0.1, 5)
    assert host.get("gen_1_1.vref") == host.get("gen_1_1.vref_start")
    assert host.get("port_b.q") == pytest.approx(host.get("port_b.q_drawn"), abs=1e-4)
    assert host.get("gen_1_1.omega") == pytest.approx(1, abs=1e-9)
    host.set("boundary_a.online", True)
    host.step(0.001)
    assert partners_power(host) == pytest.approx(host.get("boundary_a.p_drawn"), abs=1e-4)
    assert not host.messages


@pytest.mark.parametrize("when", ["before the load", "after the load", "running"])
def test_a_source_that_is_set_to_its_declared_start_acts(host, when):
    source = declared(host, *SOURCE)
    values = {"before the load": source | LOAD, "after the load": LOAD | source}.get(when, LOAD)
    host.start(values=values)
    for name, value in source.items() if when == "running" else ():
        host.set(name, value)
    host.step(0.001)
    assert [*map(host.get, SOURCE)] == [*source.values()]
    assert abs(host.get("boundary_a.p_drawn") - 300) > 1
    assert partners_power(host) == pytest.approx(host.get("boundary_a.p_drawn"), abs=1e-4)
    assert any("their_angle is set to its declared start" in text for _, text in host.messages)


@pytest.mark.parametrize("moved", [LOAD, GAIN], ids=str)
@pytest.mark.parametrize("at_the_start", [True, False])
def test_a_host_that_writes_declared_set_points_stays_flat(host, moved, at_the_start):
    points = declared(host, "gen_1_1.vref", "gen_1_1.pref")
    host.start(values=moved | points if at_the_start else moved)
    field = host.get("gen_1_1.efd")
    for _ in range(3):
        for name, value in points.items():
            host.set(name, value)
        host.step(0.1)
    assert host.get("gen_1_1.efd") == pytest.approx(field, abs=1e-8)
    assert host.get("gen_1_1.vref") == host.get("gen_1_1.vref_start") != points["gen_1_1.vref"]
    assert sum("vref is set to its declared start" in text for _, text in host.messages) == 1
    for value in 1.1, points["gen_1_1.vref"]:
        host.set("gen_1_1.vref", value)
        host.step(0.1)
        assert host.get("gen_1_1.vref") == value


def test_a_set_point_that_is_put_back_before_the_start_is_left_alone(host):
    host.fmu.setupExperiment(startTime=0.0)
    host.fmu.enterInitializationMode()
    for name, value in [*LOAD.items(), ("gen_1_1.vref", 1.1)]:
        host.set(name, value)
    host.get("gen_1_1.efd")
    host.set("gen_1_1.vref", declared(host, "gen_1_1.vref")["gen_1_1.vref"])
    host.fmu.exitInitializationMode()
    host.step(0.2)
    assert host.get("gen_1_1.omega") == pytest.approx(1, abs=1e-9)


def test_inputs_follow_each_start_through_saved_states_and_a_reset(host):
    def source():
        return [*map(host.get, SOURCE)]

    plain = source()
    host.fmu.setupExperiment(startTime=0.0)
    host.fmu.enterInitializationMode()
    host.set("bus_7.dp", 40.0)
    unsolved = host.state_bytes()
    moved = source()
    solved = host.state_bytes()
    assert abs(moved[1] - plain[1]) > 1e-3
    host.set("bus_7.dp", 0.0)
    assert source() == pytest.approx(plain, abs=1e-9)
    for state in (unsolved, solved):
        host.set(SOURCE[0], 0.5)
        host.set_state_bytes(state)
        host.fmu.exitInitializationMode()
        assert source() == moved
        assert partners_power(host) == pytest.approx(300, abs=1e-4)
    host.fmu.reset()
    assert source() == plain


def test_a_switch_that_is_held_on_undoes_no_trip_at_the_start(host):
    host.start(values={"gen_4_1.trip": True, "gen_4_1.online": True, "bus_9.dp": -600.0})
    host.set("gen_4_1.online", True)
    host.step(0.01)
    assert not host.get("gen_4_1.in_service")


@pytest.mark.slow
@pytest.mark.parametrize("fmi", [2, 3])
def test_a_native_fmu_keeps_its_declared_starts_in_force(write_study, open_fmu, fmi):
    more = '[fmu]\nparameters = ["gen_1_1.sexs.k"]\n' if fmi == 3 else ""
    study = write_study(STUDY, more)
    export_native(study, study.with_name("grid.fmu"), fmi=fmi)
    host = open_fmu(study.with_name("grid.fmu"))
    for moved in (LOAD, {"boundary_a.online": False}, *([GAIN] if more else [])):
        host.start(values=moved).set("boundary_a.online", True)
        host.step(0.001)
        assert host.get("gen_1_1.vref") == host.get("gen_1_1.vref_start")
        assert partners_power(host) == pytest.approx(host.get("boundary_a.p_drawn"), abs=1e-4)
        host.fmu.reset()
