"""Writes small studies, whose answers can be worked out by hand."""

import numpy as np
import tomli_w

GENROU = "8.0 0.03 0.4 0.05 6.0 1.0 1.8 1.7 0.3 0.55 0.25 0.2 0.1 0.4"


def raw_text(buses, branches, units, loads=(), frequency=60.0, shunts=(), transformers=()):
    """RAW 33 on 100 MVA.

    buses: (number, type); loads: (bus, MW, Mvar); shunts: (bus, Mvar, status);
    branches: (from, to, circuit, r, x), and then any susceptance at each end;
    units: (bus, id, MW, scheduled voltage, MVA base, source reactance);
    transformers: (from, to, x, ratio, "COD,CONT,RMA,RMI,VMA,VMI,NTP,TAB,CR,CX").
    """
    sections = [
        [f"{number},'B{number}',230.0,{kind},1,1,1,1.0,0.0" for number, kind in buses],
        [f"{bus},'1',1,1,1,{p},{q},0,0,0,0,1,1" for bus, p, q in loads],
        [f"{bus},'1',{status},0,{mvar}" for bus, mvar, status in shunts],
        [
            f"{bus},'{name}',{p},0,9999,-9999,{vm},0,{mva},0,{x},0,0,1,1,100,9999,0,1,1"
            for bus, name, p, vm, mva, x in units
        ],
        ["{},{},'{}',{},{},0,0,0,0,0,{},0,{},1".format(*branch, 0, 0) for branch in branches],
        [
            f"{i},{j},0,'1',1,1,1,0.001,-0.004,2,'',1\n0,{x},100\n{ratio},0,0,0,0,0,{tap}\n1,0"
            for i, j, x, ratio, tap in transformers
        ],
    ]
    lines = [f"0, 100.0, 33, 0, 0, {frequency}", "", ""]
    for section in sections:
        lines += [*section, "0 /"]
    return "\n".join([*lines, "Q", ""])


def with_dc_lines(raw, dc="", vsc=""):
    """What `raw_text` gave, with these two-terminal and VSC records."""
    sections = ["0 /", *dc.splitlines(), "0 /", *vsc.splitlines(), "0 /", "Q", ""]
    return raw.removesuffix("Q\n") + "\n".join(sections) if dc or vsc else raw


def with_switched_shunts(raw, *records):
    """Each record is "I,MODSW,ADJM,STAT,VSWHI,VSWLO,SWREM,RMPCT,RMIDNT,BINIT,N1,B1,..."."""
    lines = raw.splitlines()[:-1]
    lines += ["0 /"] * (16 - lines.count("0 /"))
    return "\n".join([*lines, *records, "0 /", "Q", ""])


def grid_table(folder):
    return {"network": str(folder / "case.raw"), "dynamics": str(folder / "case.dyr")}


def write_study(folder, raw, dyr, grid=None, **tables):
    """`tables` are the study's own: solver, event, relay, interface."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "case.raw").write_text(raw)
    (folder / "case.dyr").write_text(dyr)
    files = {"network": "case.raw", "dynamics": "case.dyr"}
    (folder / "study.toml").write_text(tomli_w.dumps({"grid": files | (grid or {}), **tables}))
    return folder / "study.toml"


def one_machine(folder, dyr, p=80.0, x_source=0.25, **tables):
    """Unit 1 at bus 1, a reactance of 0.1 to bus 2, then two lines of 0.4 to an infinite bus."""
    raw = raw_text(
        buses=[(1, 2), (2, 1), (3, 3)],
        branches=[(1, 2, "1", 0, 0.1), (2, 3, "1", 0, 0.4), (2, 3, "2", 0, 0.4)],
        units=[(1, "1", p, 1.0, 100, x_source), (3, "1", 0, 1.0, 100, 1e-5)],
    )
    return write_study(folder, raw, dyr + "\n3 'GENCLS' 1 0 0 /\n", **tables)


def event(t, kind, target, **settings):
    return {"t": t, "type": kind, "target": target, **settings}


def fault(bus, begin, end, **impedance):
    return [event(begin, "bus_fault", bus, **impedance), event(end, "clear_fault", bus)]


def radial(folder, dyr="", source="0 0", grid=None, raw=None, **tables):
    """A GENCLS `source` behind 0.1 pu at bus 1, 0.1 pu to bus 2, and a transformer to bus 3."""
    parts = {
        "buses": [(1, 3), (2, 1), (3, 1)],
        "branches": [(1, 2, "1", 0, 0.1)],
        "units": [(1, "1", 0, 1.0, 100, 0.1)],
        "loads": [(3, 50, 20)],
        "transformers": [(2, 3, 0.1, 1.0, "1,3,1.1,0.9,0.97,0.93,17,0,0,0")],
    }
    text, dyr = raw_text(**parts | (raw or {})), f"1 'GENCLS' 1 {source} /\n{dyr}\n"
    return write_study(folder, text, dyr, grid, **tables)


def sampled(simulation, patterns, times):
    read = simulation.reader(*patterns)
    return np.array([simulation.advance_to(time) or read() for time in times])
