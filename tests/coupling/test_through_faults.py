"""In every host, a port's partner gives the voltages of the same system solved as one case."""

from functools import cache, partial

import fmpy
import helics as h
import numpy as np
import pytest

import gridoxide
from fmu_host import host_for
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native
from port_cases import END, REACTANCES, Case, port, seeded_cases, write
from small_grids import event
from threaded_federation import FOR_EVER, federate

CASES = list(seeded_cases(10))
AGREEMENT = 0.01  # pu
BUS_7 = 6
EXPORTERS = export, export_native, partial(export_native, fmi=3)


@pytest.fixture(scope="module")
def assert_agrees(tmp_path_factory):
    one_case = cache(lambda case: case.as_one_case(tmp_path_factory.mktemp("one")))

    def check(run):
        errors = {case: case.error(run(case), one_case(case)) for case in CASES}
        assert {case: error for case, error in errors.items() if not error <= AGREEMENT} == {}
        # The faults are deep ones.
        assert all(one_case(case)[:, BUS_7].min() < 0.25 for case in CASES)

    return check


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
def test_simulation(tmp_path, assert_agrees, method):
    def run(case):
        tables = {"port": [port(lagging=case.is_late)], "solver": {"method": method}}
        simulation, rows = gridoxide.Simulation(write(tmp_path, event=case.events, **tables)), []
        answer = case.answers(simulation.get("port_a.vm"))
        for time in case.times:
            simulation.advance_to(time)
            rows.append(simulation.read_outputs())
            power = answer(time, rows[-1][BUS_7])
            # A trial that is taken back leaves nothing in what the port remembers.
            simulation.checkpoint()
            simulation.set_port("a", 5 * power.real, -power.imag, vm=0.3)
            simulation.advance_to(time + case.period / 2)
            simulation.rollback()
            simulation.set("port_a.p", power.real)
            simulation.set("port_a.q", power.imag)
        assert not any("oscillates" in warning for warning in simulation.warnings)
        return rows

    assert_agrees(run)


def feeder(case):
    """A late one keeps steps of its own, as GridLAB-D does. A prompt one answers each voltage."""

    def script(partner):
        load = partner.publication("load", "complex", "MVA")
        voltage = partner.subscription("grid/port_a.voltage")
        partner.start()
        start_vm = abs(h.helicsInputGetComplex(voltage))

        def answer(seen_at):
            share = abs(h.helicsInputGetComplex(voltage)) / start_vm
            h.helicsPublicationPublishComplex(load, case.power(seen_at, share))

        for time in case.times[1:] if case.is_late else ():
            # This asks again where HELICS rounds the time down, and then sees the new voltage.
            partner.go_to(time)
            answer(time - case.period)
        for now in partner.grants(FOR_EVER):
            if h.helicsInputIsUpdated(voltage) and not case.is_late:
                answer(now)

    return script


@pytest.mark.slow
def test_federate(tmp_path, assert_agrees):
    def run(case):
        link = {"name": "a", "load": "load", "voltage_unit": "pu"}
        study = write(
            tmp_path,
            event=case.events,
            port=[port(lagging=case.is_late)],
            interface={"outputs": ["bus_*.vm"], "exchange": case.period},
            helics={"publish_outputs": False, "port": [link]},
        )
        rows = federate(study, feeder(case)).rows
        # The first row of each exchange is ahead of its answer.
        return rows[rows[:, 0].searchsorted(case.times - 1e-8), 1:]

    assert_agrees(run)


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.slow
def test_fmu(tmp_path, assert_agrees, exporter):
    @cache
    def host_of(is_late, fault):
        folder = tmp_path / f"{is_late}_{fault}"
        events = [event(END, "bus_fault", "bus_7", **REACTANCES[fault])]
        events.append(event(END, "clear_fault", "bus_7"))
        interface = {"outputs": ["bus_*.vm"], "inputs": ["port_a.*"]}
        study = write(folder, port=[port(lagging=is_late)], event=events, interface=interface)
        exporter(study, folder / "grid.fmu")
        hosts.append(host_for(fmpy.extract(folder / "grid.fmu", folder / "unpacked")).instantiate())
        return hosts[-1]

    def run(case):
        host, rows = host_of(case.is_late, case.fault), []
        host.fmu.reset()
        host.start(values={"event_1.t": case.begins, "event_2.t": case.clears})
        answer = case.answers(host.get("bus_7.vm"))
        for time in case.times:
            rows.append(host.read())
            power = answer(time, rows[-1][BUS_7])
            host.set("port_a.p", power.real)
            host.set("port_a.q", power.imag)
            host.step(case.period)
        return rows

    hosts = []
    try:
        assert_agrees(run)
    finally:
        for host in hosts:
            host.fmu.freeInstance()


@pytest.mark.parametrize("sees_input", [False, True])
@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("exporter", EXPORTERS)
def test_a_fault_by_an_input_that_feeds_through(tmp_path, exporter, is_late, sees_input):
    """The partner is given the voltage from before the fault's input is set, or from after."""
    interface = {"outputs": ["bus_*.vm"], "inputs": ["port_a.*", "bus_7.faulted"]}
    tables = {"port": [port(lagging=is_late, hold="admittance")], "fmu": {"feed_through": True}}
    exporter(write(tmp_path, interface=interface, **tables), tmp_path / "grid.fmu")
    case, rows = Case("impedance", is_late, "bolted", 0.02, 0.1, 0.2), []
    host = (
        host_for(fmpy.extract(tmp_path / "grid.fmu", tmp_path / "unpacked")).instantiate().start()
    )
    answer = case.answers(host.get("bus_7.vm"))
    for time in case.times:
        before = None if sees_input else host.get("bus_7.vm")
        host.set("bus_7.faulted", bool(case.begins - 1e-9 < time < case.clears - 1e-9))
        power = answer(time, host.get("bus_7.vm") if sees_input else before)
        host.set("port_a.p", power.real)
        host.set("port_a.q", power.imag)
        rows.append(host.read())
        host.step(case.period)
    host.fmu.freeInstance()
    np.testing.assert_allclose(rows, case.as_one_case(tmp_path / "one"), atol=1e-3)


def feed_through_host(folder, exporter, ports):
    inputs = ["port_*.p", "port_*.q", "bus_7.faulted", "bus_9.dq"]
    tables = {"port": ports, "fmu": {"feed_through": True}}
    study = write(folder, interface={"outputs": ["bus_*.vm"], "inputs": inputs}, **tables)
    exporter(study, folder / "grid.fmu")
    return host_for(fmpy.extract(folder / "grid.fmu", folder / "unpacked")).instantiate().start()


@pytest.mark.parametrize("begins", [0.0, 0.1])
@pytest.mark.parametrize("late_share", [1.0, 0.5])
@pytest.mark.parametrize("exporter", [export, export_native])
def test_a_host_that_reads_before_and_after_each_input(tmp_path, exporter, late_share, begins):
    """A late partner has the first read, which shows only the load. A prompt one has the last."""
    shares = {"late": late_share, "prompt": 1 - late_share}
    ports = [
        port(name=name, lagging=name == "late", hold="admittance", scale=share)
        for name, share in shares.items()
        if share
    ]
    host, rows = feed_through_host(tmp_path, exporter, ports), []
    case = Case("impedance", True, "bolted", 0.02, begins, 0.2)
    one_case = gridoxide.Simulation(write(tmp_path / "one", event=case.events))
    start_vm = gridoxide.Simulation(write(tmp_path / "start")).get("bus_7.vm")
    answers = {"late": case.answers(start_vm), "prompt": lambda t, vm: case.power(t, vm / start_vm)}
    for time in case.times[:20]:
        load = 400.0 * (time > case.clears - 1e-9)
        host.set("bus_9.dq", load)
        seen = {"late": host.get("bus_7.vm")}
        host.set("bus_7.faulted", bool(case.begins - 1e-9 < time < case.clears - 1e-9))
        seen["prompt"] = host.get("bus_7.vm")
        for name in (each["name"] for each in ports):
            power = answers[name](time, seen[name])
            host.set(f"port_{name}.p", power.real)
            host.set(f"port_{name}.q", power.imag)
        one_case.advance_to(time)
        one_case.set("bus_9.dq", load)
        rows.append((host.read(), one_case.read_outputs()))
        host.step(case.period)
    host.fmu.freeInstance()
    np.testing.assert_allclose(*zip(*rows, strict=True), atol=1e-3)
