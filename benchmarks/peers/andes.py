"""Runs a case in ANDES. ANDES is under the GPL, so nothing outside this file imports it."""

from pathlib import Path
from typing import Any

import andes  # type: ignore[import-untyped, import-not-found, unused-ignore]

from benchmarks.case import Case
from benchmarks.isolation import clock
from benchmarks.trace import Trace, Values

_KEPT = {"Bus": ("v", "a"), "GENROU": ("delta", "omega"), "GENCLS": ("delta", "omega")}
_OUR_NAMES = {"v": "vm", "a": "va", "delta": "delta", "omega": "omega"}


def run_andes(_: Path, case: Case, tolerance: float, torque_over_speed: bool = False) -> Trace:
    system = _initialised(case, tolerance)
    if torque_over_speed:
        # ANDES drives a GENROU with Pm where PSS/E has Pm/ω, which is Pm − Pm₀·Δω to first order.
        system.GENROU.D.v[:] += system.GENROU.tm0.v
    now = clock()
    began = now()
    completed = system.TDS.run()
    seconds = now() - began
    if not completed:
        raise RuntimeError(f"ANDES stopped at t = {system.dae.t} s: {system.TDS.err_msg}")
    times = system.dae.ts.t
    return Trace(seconds, len(times) - 1, times, _signals(system), case.fault_times)


def _initialised(case: Case, tolerance: float) -> Any:
    system = andes.load(
        str(case.network),
        addfile=case.dynamics,
        setup=False,
        no_output=True,
        default_config=True,
    )
    applied, cleared = case.fault_times
    system.add("Fault", bus=case.bus, tf=applied, tc=cleared, xf=case.reactance, rf=0)
    for model, variables in _KEPT.items():
        for variable in variables if getattr(system, model).n else ():
            system.add("Output", model=model, varname=variable)
    system.setup()
    system.PFlow.run()
    config = system.TDS.config
    config.tf, config.tstep, config.tol, config.no_tqdm = case.end, case.step, tolerance, 1
    config.criteria = 0  # or it stops where rotor angles lie 180° apart, as a wide grid's may
    system.TDS.init()
    return system


def _signals(system: Any) -> dict[str, Values]:
    signals = {}
    for name, variables in _KEPT.items():
        model = getattr(system, name)
        if not model.n:
            continue
        if name == "Bus":
            elements = [f"bus_{number}" for number in model.idx.v]
        else:
            ids = system.StaticGen.get("subidx", model.gen.v)
            ids = [each.strip() if isinstance(each, str) else int(each) for each in ids]
            elements = [f"gen_{bus}_{id_}" for bus, id_ in zip(model.bus.v, ids, strict=True)]
        for variable in variables:
            columns = system.dae.ts.get_data(getattr(model, variable)).T
            for element, column in zip(elements, columns, strict=True):
                signals[f"{element}.{_OUR_NAMES[variable]}"] = column
    return signals
