"""Units are converted as the FMU defines them, and never guessed."""

import math

import pytest

import gridoxide
from block_cases import block, grid
from gridoxide.fmi.units import Definition, Unit, conversion

WATT, VOLT = {"kg": 1, "m": 2, "s": -3}, {"kg": 1, "m": 2, "s": -3, "A": -1}


@pytest.mark.parametrize(
    ("unit", "value", "target", "expected"),
    [
        (Unit("W", Definition(WATT)), 5e6, "MW", 5),
        (Unit("kW"), 1500, "MW", 1.5),
        (Unit("hp", Definition(WATT, 745.7)), 1000, "MW", 0.7457),
        (Unit("V.A", Definition(WATT)), 2e6, "Mvar", 2),
        (Unit("kVAr"), 2000, "Mvar", 2),
        (Unit("V", Definition(VOLT)), 230e3, "kV", 230),
        (Unit("A"), 500, "kA", 0.5),
        (Unit("deg", Definition({"rad": 1}, math.pi / 180)), 90, "rad", math.pi / 2),
        (Unit("deg", Definition({}, 0.0174533)), 90, "rad", math.pi / 2),
        (Unit("%"), 95, "pu", 0.95),
        (Unit("1"), 0.95, "pu", 0.95),
        (Unit("rad/s", Definition({"rad": 1, "s": -1})), 120 * math.pi, "Hz", 60),
        (Unit("rad/s", Definition({"s": -1})), 120 * math.pi, "Hz", 60),
        (Unit("rad/s2"), math.tau, "Hz/s", 1),
        (Unit("mHz", Definition({"rad": 1, "s": -1}, math.tau / 1000)), 60e3, "Hz", 60),
        (Unit("mHz_above_60", Definition({"s": -1}, 1e-3, 60)), -250, "Hz", 59.75),
    ],
)
def test_conversions(unit, value, target, expected):
    convert = conversion(unit, target)
    assert convert(value) == pytest.approx(expected)
    assert convert.inverse()(expected) == pytest.approx(value)


@pytest.mark.parametrize(
    ("unit", "target"),
    [
        (Unit("V", Definition(VOLT)), "pu"),
        (Unit("var", Definition(WATT)), "MW"),
        (Unit("kW"), "Mvar"),
        (Unit("rad/s"), "pu"),
        (Unit("rad", Definition({})), "pu"),
        (Unit("1/s", Definition({"s": -1})), "Hz"),
        (Unit("rpm", Definition({"rad": 1, "s": -1}, math.tau / 60)), "Hz"),
        (Unit("furlong"), "pu"),
        (Unit("kW", Definition(WATT)), "MW"),
        (Unit("x", Definition(WATT, 0.0)), "MW"),
    ],
)
def test_refusals(unit, target):
    with pytest.raises(gridoxide.InputError, match="give a factor"):
        conversion(unit, target)


@pytest.mark.parametrize("version", [2, 3])
def test_definitions_are_read_from_the_fmu(lag, version):
    definitions = (
        '<Unit name="mHzOff"><BaseUnit s="-1" factor="0.001" offset="59.5"/></Unit>'
        '<Unit name="Wplus"><BaseUnit kg="1" m="2" s="-3" factor="1e4" offset="2e6"/></Unit>'
    )
    for more, drawn in (("", 7), ('relativeQuantity="true"', 5)):
        fmu = lag(version, u="mHzOff", y="Wplus", definitions=definitions, more=more)
        table = block(fmu, 0.02, {"u": "system.freq"}, {"y": "port_svc.p"})
        simulation = gridoxide.Simulation(grid(block=[table]))
        assert simulation.reader("block_lag.y", "port_svc.p_drawn")() == pytest.approx([500, drawn])
        assert simulation.warnings == []


def test_a_missing_unit_is_reported_until_a_factor_is_given(lag):
    fmu = lag(u="", y="")
    (warning,) = gridoxide.Simulation(grid(block=[block(fmu)])).warnings
    assert "[[block]] 'lag': the FMU gives no unit for 'u', 'y', 'centre'" in warning

    inputs = {"u": {"signal": "gen_1_1.omega", "factor": 100.0, "offset": -98.0}}
    table = block(fmu, 0.02, inputs, {"y": {"signal": "port_svc.p", "factor": 3.0}})
    simulation = gridoxide.Simulation(grid(block=[table]))
    assert (simulation.get("port_svc.p_drawn"), simulation.warnings) == (pytest.approx(6), [])


@pytest.mark.parametrize(
    ("unit", "value", "target", "expected"),
    [
        (Unit("°C"), 20, Unit("K"), 293.15),
        (Unit("degC", is_relative=True), 20, Unit("K"), 20),
        (Unit("bar"), 2, Unit("kPa"), 200),
        (Unit("rpm"), 60, Unit("rad/s", Definition({"s": -1})), math.tau),
        (Unit("s^-1"), 1, Unit("1/min"), 60),
        (Unit("mH"), 1000, Unit("V.s/A"), 1),
        (Unit("uF"), 1e6, Unit("A.s/V"), 1),
        (Unit("S"), 1, Unit("1/kOhm"), 1000),
        (Unit("J/(kg·K)"), 4180, Unit("kJ.kg-1.K-1"), 4.18),
        (Unit("W/°C"), 1, Unit("W/K"), 1),
        (Unit("degree"), 180, Unit("rad"), math.pi),
        (Unit("kW"), 745.7, Unit("hp", Definition(WATT, 745.7)), 1000),
        (
            Unit("ton", Definition({"kg": 1}, 907)),
            1,
            Unit("ton", Definition({"kg": 1}, 1e3)),
            0.907,
        ),
    ],
)
def test_between_two_fmus(unit, value, target, expected):
    assert conversion(unit, target)(value) == pytest.approx(expected)


def test_a_degree_of_a_model_is_no_angle():
    for name in ("degree", "deg", "pu"):
        with pytest.raises(gridoxide.InputError, match="'degree' is a temperature"):
            conversion(Unit(name), "degree")


def test_an_output_with_no_unit_is_not_taken_for_a_ratio(lag):
    for unit, read in (("", 5), ("1", 500)):
        source = block(lag(y=unit), 0.02, {}, {}, "a", bias=5.0)
        reader = block(lag(u="%"), 0.02, {"u": "block_a.y"}, {}, "b")
        simulation = gridoxide.Simulation(grid(block=[source, reader]))
        assert simulation.get("block_b.y") == pytest.approx(read)
        assert ["unchanged: block_a.y to 'u'" in e for e in simulation.warnings] == [True] * (
            not unit
        )
