"""A kind of device that the product lacks, added as docs/reference/development.md describes."""

import pytest

import gridoxide
from gridoxide.devices import DeviceModel, library
from gridoxide.devices.kind import Kind
from gridoxide.devices.registry import KINDS
from gridoxide.engine.codes import Total
from gridoxide.language import Parameter, Wire, Wiring
from gridoxide.language.maths import magnitude, maximum
from linear_studies import variant


class Storage(Wiring):
    start_p = Parameter("power delivered at the start")

    order = Wire("power to deliver")
    p = Wire("active power delivered", "MW")
    q = Wire("reactive power delivered", "Mvar")

    def equations(self, wires):
        real, imaginary = self.bus_voltage
        vm = magnitude(real, imaginary)
        g = self.online * self.order / maximum(vm, 0.5) ** 2
        self.inject(g * real, g * imaginary)
        self.p, self.q = self.system_mva * g * vm * vm, 0.0


class BATTERY(DeviceModel):
    wiring = Storage

    mw = Parameter("starting power", unit="MW")
    energy = Parameter("starting charge", unit="MW·s")

    def equations(self, wires):
        wires.order = self.input("order", wires.start_p, "MW", scale=1 / wires.system_mva)
        charge = self.integrate("charge", -wires.p, starts_at=self.energy)
        self.when("empty", -charge, {"type": "set", "target": "{element}.trip", "value": True})


class Batteries(Kind):
    prefix, noun, plural, wiring = "storage", "battery", "batteries", Storage
    in_network_file = False
    power_wires, total = ("p", "q"), Total.GENERATION

    def added_power(self, rows):
        return -self.field(rows, "mw") / self.case.grid.base_mva

    def values(self, rows):
        return super().values(rows) | {"start_p": -self.added_power(rows)}


@pytest.fixture
def study(configs, tmp_path, monkeypatch):
    monkeypatch.setattr("gridoxide.system.system.KINDS", (*KINDS, Batteries))
    monkeypatch.setitem(library(), "BATTERY", BATTERY)
    records = (configs / "kundur/case.dyr").read_text() + "7 'BATTERY' 1 50 100 /\n"
    (tmp_path / "own.dyr").write_text(records)
    grid = {"dynamics": str(tmp_path / "own.dyr")}
    return variant(configs / "kundur/fault.toml", tmp_path, grid, event=[])


def test_it_starts_flat_and_trips_when_it_is_empty(study):
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(1.5)
    assert simulation.get("storage_7_1.battery.charge") == pytest.approx(25.0, abs=1e-7)
    assert simulation.get("system.freq") == pytest.approx(60.0, abs=1e-9)
    units = sum(simulation.get(f"gen_{bus}_1.p") for bus in range(1, 5))
    assert simulation.get("system.p_gen") == pytest.approx(units + 50.0)
    simulation.advance_to(3.0)
    assert [each["fired_at"] for each in simulation.relay_actions] == [pytest.approx(2.0, abs=1e-7)]
    assert simulation.get("storage_7_1.p") == 0
    assert not simulation.warnings


def test_the_power_flow_leaves_out_one_that_starts_off(study):
    simulation = gridoxide.Simulation(study)
    simulation.initialise(values={"storage_7_1.online": False})
    simulation.advance_to(3.0)
    assert simulation.get("system.freq") == pytest.approx(60.0, abs=1e-9)


def test_a_charge_that_moves_leaves_the_linear_model_steady(study):
    assert not [note for note in gridoxide.modes(study).notes if "steady" in note]


def test_power_that_the_power_flow_lacks_is_reported(study, monkeypatch):
    monkeypatch.setattr(Batteries, "shape", lambda self, draft: None)
    assert "will jump: bus_7 (0.52 pu)" in gridoxide.Simulation(study).warnings[0]


def test_a_parameter_that_the_kind_does_not_give_is_named(study, monkeypatch):
    monkeypatch.setattr(Batteries, "values", Kind.values)
    with pytest.raises(ValueError, match="gives no value for 'start_p'"):
        gridoxide.Simulation(study)
