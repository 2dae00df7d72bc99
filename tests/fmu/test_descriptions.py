"""Every variable says what it is, and every unit and log category is declared."""

import math
import re
from types import SimpleNamespace

import fmpy
import pytest
from fmpy.fmi1 import FMICallException
from fmpy.validation import validate_fmu

import gridoxide
from fmu_host import Host
from gridoxide.devices import library
from gridoxide.simulation.describing.meanings import own_attributes
from gridoxide.study import load_study
from gridoxide.system.system import System
from gridoxide_fmu.native.export import export_native
from gridoxide_fmu.units import base_unit
from model_bench import CASES, bench

PORTS_AND_RELAYS = """
[[port]]
name = "feeder"
bus = 7

[[port]]
name = "plant"
unit = "gen_4_1"

[[boundary]]
name = "neighbour"
bus = 9
x = 0.5

[[relay]]
name = "low"
each = "load_*"
watch = "{bus}.vm"
below = [0.8, 0.7]
action = { type = "shed", target = "{element}", share = 0.1 }
"""
OWN_MODELS = '''
from gridoxide.modelling import BranchModel, Parameter, UnitController

class Probe(UnitController):
    """Watches <the> speed & nothing else.

    More words.
    """

    Gain = Parameter("scale\\x07 of the reading", unit="kg/s")
    meanings = {"flow": "steam \\x0bto the `town`; positive when delivered"}

    def equations(self, wires):
        self.define("flow", self.Gain * wires.omega, "t/fort\\x02night")
        self.lag("error", wires.slip + self.input("bias"), 1.0)

class Series(BranchModel):
    def equations(self, wires):
        wires.i_real, wires.i_imaginary = self.input("push"), self.input("pull")
'''
OWN_TABLES = """
[[model]]
element = "gen_1_1"
name = "Probe"
fields = { Gain = 2.0 }
"""
GRID = '[grid]\nnetwork = "case.raw"\ndynamics = "case.dyr"\nmodel_files = ["own.py"]\n'
# Between them, these have every attribute that the others' elements have.
BENCHED = "CDC6T VSCLINK CMLDBLDGU2 DISTR1 OLTC1T SWITCHED CSVGN1SH GENCLS WTDTA1 REECC1 VTGTPAT"


def with_own_models(write_study, more):
    study = write_study(GRID + OWN_TABLES, more)
    study.with_name("own.py").write_text(OWN_MODELS)
    return study


@pytest.fixture(scope="module")
def every_signal(configs, write_study, tmp_path_factory):
    """Each with its use, its unit, whether a pattern takes it, and its two descriptions."""
    series = '[[model]]\nelement = "branch_7_8_1"\nname = "Series"\n'
    studies = [with_own_models(write_study, PORTS_AND_RELAYS + series)]
    studies += [configs / "own_model/devices.toml", configs / "calibration/study.toml"]
    variants = [CASES[name]["variant"][0] for name in BENCHED.split()]
    link = CASES["VSCLINK"]["variant"][0]
    exchanged = link["lines"]["vsc"].replace("3,2,2,", "3,2,1,").replace("2,1,1,", "2,1,2,")
    variants += [CASES["CMLDBLDGU2"]["variant"][1], link | {"lines": {"vsc": exchanged}}]
    studies += [bench(tmp_path_factory.mktemp("bench"), variant) for variant in variants]
    found = []
    for study in studies:
        # Tracing is enough for words, and spares compiling each case.
        system = System(load_study(study))
        words, signals = gridoxide.Describer(SimpleNamespace(_system=system)), system.signals
        for use in ("output", "input"):
            listed = {each.signal.name for each in signals.expand("*", use)}
            for element in [*signals.elements("*"), "branch_3_2_1", "branch_4_2_1"]:
                own = signals.of_element(element)
                units = own["outputs"] if use == "output" else own["parameters"] | own["inputs"]
                for name, unit in ((f"{element}.{key}", unit) for key, unit in units.items()):
                    texts = words.attribute(name, use), words.signal(name, use)
                    found.append((name, use, unit, name in listed, *texts))
    return found


def test_the_table_of_attributes_is_what_the_grid_has(every_signal):
    seen = {}
    for name, use, unit, is_listed, *_ in every_signal:
        element, attribute = name.split(".", 1)
        if "." not in attribute:
            key = use, element.partition("_")[0], attribute
            assert seen.setdefault(key, (unit, is_listed))[0] == unit
    assert seen == {key: (each.unit, each.is_listed) for key, each in own_attributes().items()}


def test_every_signal_has_words_of_its_own(every_signal):
    names, bare = {}, set()
    for name, use, unit, _, attribute, text in every_signal:
        assert text.startswith(attribute) and text.isprintable() and "`" not in text
        assert names.setdefault(text, (name, use)) == (name, use), "two signals read alike"
        if unit in ("MW", "Mvar") and not re.search(r"\(parameter|P[BT] of|flat start", text):
            assert re.search("positive|draw|generated", attribute), f"{name} has no sign"
        if re.match(r"(Variable|Input) \w+ of the", text):
            bare.add(name.split(".")[1])
    # Only users' models that give no `meanings` are left with their names and docstrings.
    assert bare == {
        "probe",
        "series",
        "recoveringload",
        "compensator",
        "fieldlimiter",
        "overload",
        "agc",
    }


def test_every_unit_of_the_library_has_a_base_unit(every_signal, configs):
    units = {each.unit for model in library().values() for each in model.parameters.values()}
    units |= {unit for _, _, unit, *_ in every_signal}
    for page in configs.parent.glob("docs/models/*.md"):
        units |= set(re.findall(r"^\| `\w+` \| (\S+) \|", page.read_text("utf-8"), re.M))
    assert {unit for unit in units if unit and base_unit(unit) is None} == {"t/fort\x02night"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pu", {}),
        ("%", {"factor": 0.01}),
        ("Hz/s", {"s": -2}),
        ("s²", {"s": 2}),
        ("kV", {"kg": 1, "m": 2, "s": -3, "A": -1, "factor": 1e3}),
        ("MW·s", {"kg": 1, "m": 2, "s": -2, "factor": 1e6}),
        ("kWh", {"kg": 1, "m": 2, "s": -2, "factor": 3.6e6}),
        ("°C", {"K": 1, "offset": 273.15}),
        ("degree·s", {"s": 1}),
        ("J/(kg·K)", {"m": 2, "s": -2, "K": -1}),
        ("rpm", {"rad": 1, "s": -1, "factor": math.pi / 30}),
        ("kg/s", {"kg": 1, "s": -1}),
        ("m^3/h", {"m": 3, "s": -1, "factor": 1 / 3600}),
        ("pu/deg²", {"rad": -2, "factor": (180 / math.pi) ** 2}),
    ],
)
def test_base_units(name, expected):
    assert {key: float(each) for key, each in base_unit(name).items()} == pytest.approx(expected)


@pytest.mark.parametrize("name", ["", "/", "°F", "J/(kg", "s^", "kg/m·s", "2"])
def test_a_unit_that_is_not_understood_is_not_guessed(name):
    assert base_unit(name) is None


def test_an_fmu_describes_its_variables_in_valid_xml(write_study, exported, caplog):
    study = with_own_models(
        write_study,
        PORTS_AND_RELAYS
        + """
[[event]]
t = 1.0
type = "line_fault"
target = "branch_8_7_1"
at = 0.25

[interface]
outputs = ["branch_8_7_1.p_from", "gen_1_1.probe.*", "relay_low*", "gen_1_1.sexs.efd"]
inputs = ["port_feeder.p", "gen_2_1.sexs.k"]

[fmu]
parameters = ["gen_1_1.probe.gain"]
""",
    )
    raw = study.with_name("case.raw")
    text, count = re.subn(r"(?m)^( *7, *)'[^']*'", "\\1'A<\"&\x01]]>é'", raw.read_text(), count=1)
    assert count == 1
    raw.write_text(text, "utf-8")

    fmu = exported(study)

    assert validate_fmu(str(fmu)) == []
    assert "t/fort night" in caplog.text
    said = {v.name: v.description for v in fmpy.read_model_description(fmu).modelVariables}
    assert all(said.values())
    bus_7, unit = 'bus 7 (A<"& ]]>é, 230 kV)', "Unit gen_1_1 at bus 1 (G1, 20 kV)."
    line = f"Line branch_8_7_1 from bus 8 (BUS 8, 230 kV) to {bus_7}."
    expected = {
        "branch_8_7_1.p_from": f"Active power at the 'from' end; positive into the branch. {line}",
        "gen_1_1.probe.flow": "Steam  to the 'town'; positive when delivered "
        f"(variable flow of the model Probe). {unit}",
        "gen_1_1.probe.error": "Variable error of the model Probe "
        f"(Watches <the> speed & nothing else). {unit}",
        "gen_1_1.probe.gain": f"Scale  of the reading (parameter GAIN of the model Probe). {unit}",
        "relay_low_load_7_1_2.tripped": "True once the relay has fired. "
        "Relay low_load_7_1_2: load shed at load_7_1 (10%).",
        "event_1.t": "The time of event 1, of type line_fault: fault on branch_8_7_1 "
        f"(at 25% of its length). {line}",
    }
    assert {name: said[name] for name in expected} == expected
    assert said["gen_2_1.sexs.k"].startswith("Gain (parameter K of the exciter SEXS). Unit gen_2_1")
    assert said["port_feeder.p"].endswith(f"negative when generated. Port port_feeder at {bus_7}.")


class Listener(Host):
    def _log(self, environment, instance, status, category, message):
        self.messages.append(category and category.decode())


@pytest.mark.parametrize("kind", ["default", "native"])
def test_the_declared_log_categories_are_those_that_are_sent(kind, write_study, exported, unpack):
    study = write_study(more='[[event]]\nt = 0\ntype = "unit_close"\ntarget = "gen_1_1"\n')
    fmu = exported(study) if kind == "default" else study.with_name("grid.fmu")
    if kind == "native":
        export_native(study, fmu)
    host = Listener(unpack(fmu)).instantiate().start()
    try:
        host.step(0.02)
        for misuse in (
            lambda: host.fmu.setRealInputDerivatives([0], [1], [0.0]),
            lambda: host.step(-1.0),
        ):
            with pytest.raises(FMICallException):
                misuse()
    finally:
        host.fmu.freeInstance()
    declared = fmpy.read_model_description(fmu).logCategories
    assert all(each.description for each in declared)
    assert set(host.messages) - {None} == {each.name for each in declared}
