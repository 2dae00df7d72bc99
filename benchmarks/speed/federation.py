"""A federation over zmq on loopback: a broker, the grid, and a partner that answers its ports."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import helics as h
import numpy as np
from helics.capi import ffi, lib

from benchmarks.case import Case, write_study
from benchmarks.federate.peers import join
from benchmarks.speed.build import Build
from gridoxide.cli.demo.processes import free_ports
from gridoxide.formats import read_network

PORTS, EXCHANGE = 100, 0.02
_SHARE = 0.5  # of a load, which its port takes over


class Federation:
    """Each port's feeder is the impedance that it replaces, so `case` is the same system."""

    def __init__(self, case: Case, folder: Path):
        grid = read_network(case.network, lambda _: None)
        loads = grid.loads
        largest = np.argsort(-loads.power.real * loads.in_service, kind="stable")[:PORTS]
        self.buses = [grid.buses.name[row] for row in loads.bus[largest]]
        self._powers = _SHARE * grid.base_mva * loads.power[largest]
        self.times = [n * EXCHANGE for n in range(round(case.end / EXCHANGE))]
        self._switched = case.fault_times
        tables = replace(case, outputs=("system.freq",)).tables()
        tables["interface"]["exchange"] = EXCHANGE
        tables["port"] = [
            {"name": bus, "bus": int(bus.removeprefix("bus_")), "p": power.real, "q": power.imag}
            for bus, power in zip(self.buses, self._powers.tolist(), strict=True)
        ]
        links = [{"name": bus, "load": bus, "voltage_unit": "pu"} for bus in self.buses]
        self._study = write_study(tables | {"helics": {"port": links}}, folder)

    def run(self, build: Build) -> tuple[float, Any]:
        """The seconds that an exchange takes, and the voltages' sizes that the partner saw."""
        port = free_ports()
        local = "--local_interface=127.0.0.1 --timeout=300s"
        broker = h.helicsCreateBroker("zmq", "", f"-f2 --loglevel=error --port={port} {local}")
        build.ask("join", self._study, f"127.0.0.1:{port}")
        partner = join("feeders", "zmq", f"--broker_address=127.0.0.1 --brokerport={port} {local}")
        found = self._answer(partner, build)
        h.helicsFederateDisconnect(partner)
        build.ask("leave")
        h.helicsBrokerDisconnect(broker)
        return found

    def error(self, seen: Any, exact: Any) -> float:
        """At a switching instant the partner sees the voltage before it has answered that."""
        times = np.array(self.times[: len(exact)])
        is_plain = ~np.isclose(times[:, None], self._switched).any(axis=1)
        return float(np.abs(seen[: len(exact)] - exact)[is_plain].max())

    def _answer(self, partner: Any, build: Build) -> tuple[float, Any]:
        publish = h.helicsFederateRegisterGlobalTypePublication
        subscribe = h.helicsFederateRegisterSubscription
        loads = [publish(partner, bus, "complex", "MVA").handle for bus in self.buses]
        voltages = [subscribe(partner, f"grid/port_{bus}.voltage").handle for bus in self.buses]
        h.helicsFederateEnterExecutingMode(partner)
        seen, marks = np.zeros((len(self.times), PORTS)), []
        for number, time in enumerate(self.times):
            # The grid's voltages wake the partner. It answers the first of each instant.
            while lib.helicsFederateRequestTime(partner.handle, time + 1, ffi.NULL) < time - 1e-6:
                pass
            read = (lib.helicsInputGetComplexObject(each, ffi.NULL) for each in voltages)
            seen[number] = [abs(complex(each.real, each.imag)) for each in read]
            powers = self._powers * (seen[number] / seen[0]) ** 2
            for load, power in zip(loads, powers.tolist(), strict=True):
                lib.helicsPublicationPublishComplex(load, power.real, power.imag, ffi.NULL)
            # The first answers may make the grid start afresh, which is set-up.
            if number in (1, len(self.times) - 1):
                marks.append(build.ask("now"))
        return (marks[1] - marks[0]) / (len(self.times) - 2), seen
