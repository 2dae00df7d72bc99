"""Builds the FMU of tests/blocks/lag.c, and studies with it as a block."""

import re
from enum import IntEnum
from pathlib import Path
from zipfile import ZipFile

import fmpy
import numpy as np

import gridoxide
from native_tools import need, run

SOURCE = Path(__file__).parent / "blocks" / "lag.c"
KUNDUR = Path(__file__).parent.parent / "configs" / "kundur"
Fault = IntEnum("Fault", "ERROR DISCARD FATAL END NOT_FINITE WARN FORGETS RANDOM NO_START NO_STATE")
# In the order of their value references.
VARIABLES = """u:Real:input y:Real:output gain:Real:parameter lag:Real:parameter
centre:Real:parameter bias:Real:parameter clock:Real:output steps:Integer:output
is_low:Boolean:output low:Real:parameter flag:Boolean:input n:Integer:input sum:Integer:output
fault:Integer:parameter from:Real:parameter kick:Real:parameter"""
BOLTED = [
    {"t": 0.1, "type": "bus_fault", "target": "bus_8"},
    {"t": 0.2, "type": "clear_fault", "target": "bus_8"},
]
OUTPUTS = ["bus_7.vm", "gen_1_1.delta", "port_svc.q_drawn"]
# A compensator that draws 800 Mvar more for each pu of voltage.
SVC = {"gain": 800.0, "lag": 0.05, "centre": "port_svc.vm"}


def compile_binary(version, folder, *more):
    """FMPy wants every function of the standard, so those that lag.c lacks return an error."""
    headers = Path(fmpy.__file__).parent / "c-code"
    every = re.findall(
        r"#define (fmi\d\w+) +fmi\dFullName", (headers / f"fmi{version}Functions.h").read_text()
    )
    rest, binary = folder / f"rest{version}.c", folder / f"lag{version}.so"
    rest.write_text(
        "".join(f"__attribute__((weak)) int {name}() {{ return 3; }}\n" for name in every)
    )
    flags = "-shared", "-fPIC", "-ffp-contract=off", f"-DVERSION={version}", f"-I{headers}"
    run(need("cc"), *flags, SOURCE, rest, *more, "-o", binary)
    return binary.read_bytes()


def description(version, u="pu", y="Mvar", definitions="", state=True, more=""):
    lines = []
    units = {"u": u, "centre": u, "y": y, "bias": y, "clock": "s"}
    entries = [*enumerate(VARIABLES.split()), (30, "diary:String:parameter")]
    for reference, (name, kind, causality) in ((at, each.split(":")) for at, each in entries):
        variability = "fixed" if causality == "parameter" else "discrete"
        head = f'name="{name}" valueReference="{reference}" causality="{causality}"'
        head += f' variability="{variability}"' * (kind != "Real" or causality == "parameter")
        typed = f'unit="{units[name]}" ' if units.get(name) else ""
        typed += f'start="{int(name == "gain")}" ' * (causality != "output") + more * (name == "y")
        if version == 2:
            lines.append(f"<ScalarVariable {head}><{kind} {typed}/></ScalarVariable>")
        else:
            kind = (
                "UInt8" if name == "n" else {"Real": "Float64", "Integer": "Int32"}.get(kind, kind)
            )
            lines.append(f"<{kind} {head} {typed}/>")
    if version == 3:
        for head in (
            '"v" valueReference="20" causality="input" start="7 8 9"',
            '"w" valueReference="23" causality="output"',
        ):
            lines.append(f'<Float64 name={head}><Dimension start="3"/></Float64>')
    token, saves = ("guid", "FMUstate") if version == 2 else ("instantiationToken", "FMUState")
    return f"""<fmiModelDescription fmiVersion="{version}.0" modelName="lag" {token}="lag">
<CoSimulation modelIdentifier="lag" canHandleVariableCommunicationStepSize="true"
 canGetAndSet{saves}="{str(state).lower()}"/>
<UnitDefinitions>{definitions}</UnitDefinitions>
<ModelVariables>{"".join(lines)}</ModelVariables><ModelStructure/></fmiModelDescription>"""


def write_fmu(path, xml, binaries):
    with ZipFile(path, "w") as archive:
        archive.writestr("modelDescription.xml", xml)
        for folder, content in binaries.items():
            archive.writestr(f"binaries/{folder}/lag.so", content)
    return path


def grid(end=0.5, outputs=OUTPUTS, solver=None, **tables):
    """The two-area system, with a port at bus 7."""
    return {
        "grid": {"network": str(KUNDUR / "case.raw"), "dynamics": str(KUNDUR / "case.dyr")},
        "solver": {"end": end, **(solver or {})},
        "port": [{"name": "svc", "bus": 7, "from_load": False}],
        "interface": {"outputs": list(outputs)},
    } | tables


def block(fmu, period=0.02, inputs=None, outputs=None, name="lag", **parameters):
    """By default, the compensator. The FMU's other inputs are given values."""
    inputs = {"u": "port_svc.vm"} if inputs is None else inputs
    known = fmpy.read_model_description(fmu, validate=False).modelVariables
    idle = {"u": 0.0, "flag": False, "n": 0}
    if any(each.name == "v" for each in known) and not any("v[" in name for name in inputs):
        idle |= {"v[1]": 0.0, "v[2]": 0.0, "v[3]": 0.0}
    given = (SVC if outputs is None else {}) | parameters
    return {
        "name": name,
        "fmu": str(fmu),
        "period": period,
        "inputs": inputs,
        "outputs": {"y": "port_svc.q"} if outputs is None else outputs,
        "parameters": {key: value for key, value in idle.items() if key not in inputs}
        | {key: int(value) if key == "fault" else value for key, value in given.items()},
    }


def recorded(simulation, play=None):
    parts = []
    with simulation.record(lambda rows: parts.append(rows.copy())):
        if play:
            play(simulation)
        simulation.advance_to(simulation.end)
    return np.concatenate(parts)


def rows_of_run(study, play=None):
    return recorded(gridoxide.Simulation(study), play)


def last_at_each_time(rows):
    return rows[np.r_[np.diff(rows[:, 0]) > 0, True]]
