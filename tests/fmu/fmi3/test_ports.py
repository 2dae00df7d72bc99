"""Wherever event mode falls among a host's reads and sets, a partner gives the one-case answer."""

from itertools import permutations

import numpy as np
import pytest

from gridoxide_fmu.native.export import export_native
from port_cases import Case, port, write

ORDERS = [
    order
    for order in permutations(["read", "set", "enter", "update"])
    if order.index("enter") < order.index("update")
]


@pytest.mark.parametrize("is_late", [False, True])
def test_an_impedance_through_a_fault(open_fmu, tmp_path, is_late):
    case = Case("impedance", is_late, "near", 0.02, 0.1, 0.2)
    study = write(
        tmp_path,
        port=[port(lagging=is_late, hold="admittance")],
        event=case.events,
        interface={"outputs": ["bus_*.vm"], "inputs": ["port_a.*"]},
    )
    export_native(study, tmp_path / "grid.fmu", fmi=3)
    host, expected = open_fmu(tmp_path / "grid.fmu"), case.as_one_case(tmp_path / "one")
    for order in ORDERS:
        if not is_late and order.index("set") < order.index("read"):
            continue
        host.fmu.reset()
        start_vm = vm = host.start().get("bus_7.vm")
        for time in case.times[:15]:
            earlier = vm
            for action in order:
                if action == "read":
                    vm = host.get("bus_7.vm")
                elif action == "set":
                    power = case.power(time, (earlier if is_late else vm) / start_vm)
                    host.set("port_a.p", power.real)
                    host.set("port_a.q", power.imag)
                else:
                    host.fmu.enterEventMode() if action == "enter" else host.finish_event()
            host.fmu.doStep(time, case.period)
        np.testing.assert_allclose(host.read(), expected[15], atol=1e-6, err_msg=str(order))
