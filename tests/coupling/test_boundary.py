"""Two grids that hold each other's Thévenin equivalent, against the same two as one case."""

import cmath
import zipfile
from functools import partial

import numpy as np
import pytest

import gridoxide
from fmu_host import host_for
from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native
from small_grids import GENROU, event, fault, raw_text, write_study
from threaded_federation import federate

EXCHANGE, END = 0.01, 3.0
TIMES = np.arange(round(END / EXCHANGE) + 1) * EXCHANGE
OFFERED = "e", "angle", "freq", "r", "x"
WEST = "bus_2.vm", "bus_3.vm", "gen_1_1.delta", "gen_1_1.omega"
EAST = "gen_4_1.delta", "gen_4_1.omega"
BRANCHES = [(1, 2, "1", 0, 0.05), (2, 3, "1", 0.005, 0.1), (3, 4, "1", 0, 0.05)]
UNITS = [(1, "1", 70, 1.02, 100, 0.25), (4, "1", 70, 1.02, 100, 0.25)]
LOADS = [(2, 70, 10), (3, 70, 10)]
EVENTS = {
    "bolted": (fault("bus_2", 0.1, 0.18), []),
    "at the boundary": ([], fault("bus_3", 0.1, 0.18)),
    # The frequency falls by over 1 Hz, so the sources turn.
    "load": ([event(0.1, "load_step", "bus_2", p=20.0)], []),
    "tie trips": (
        [event(0.1, "load_step", "bus_2", p=9.0), event(0.5, "branch_trip", "branch_2_3_1")],
        [],
    ),
}


def models(*buses):
    return "".join(f"{n} 'GENROU' 1 {GENROU} /\n{n} 'SEXS' 1 0.1 10 50 0.1 0 5 /\n" for n in buses)


def whole(folder, events, **tables):
    raw = raw_text([(1, 3), (2, 1), (3, 1), (4, 2)], BRANCHES, UNITS, LOADS)
    return write_study(folder / "whole", raw, models(1, 4), event=events, **tables)


def sides(folder, events, **tables):
    """A tie of 0.1 pu, which carries nothing at the start, runs from bus 2 to bus 3."""
    west = raw_text([(1, 3), (2, 1), (3, 1)], BRANCHES[:2], UNITS[:1], LOADS[:1])
    east = raw_text([(3, 1), (4, 3)], BRANCHES[2:], UNITS[1:], LOADS[1:])
    tables = {"boundary": [{"name": "tie", "bus": 3, "x": 0.3}], "solver": {"end": END}} | tables
    return [
        write_study(
            folder / f"side_{bus}",
            raw,
            models(bus),
            event=own,
            interface={
                "outputs": [*outputs, "boundary_tie.our_*"],
                "inputs": ["boundary_tie.their_*"],
                "exchange": EXCHANGE,
            },
            **tables,
        )
        for raw, bus, own, outputs in zip((west, east), (1, 4), events, (WEST, EAST), strict=True)
    ]


def coupled(grids, advance, offered=OFFERED):
    rows = []
    for time in TIMES:
        for grid in grids:
            advance(grid, time)
        offers = [{key: grid.get(f"boundary_tie.our_{key}") for key in offered} for grid in grids]
        for grid, offer in zip(grids, offers[::-1], strict=True):
            for key, value in offer.items():
                grid.set(f"boundary_tie.their_{key}", value)
        rows.append([*map(grids[0].get, WEST), *map(grids[1].get, EAST)])
    return np.array(rows)


def in_python(studies, **options):
    grids = [gridoxide.Simulation(each) for each in studies]
    return coupled(grids, gridoxide.Simulation.advance_to, **options), grids


def as_one_case(folder, events):
    simulation = gridoxide.Simulation(whole(folder, [*events[0], *events[1]]))
    read = simulation.reader(*WEST, *EAST)
    return np.array([simulation.advance_to(time) or read() for time in TIMES])


def share_of_swing(rows, expected):
    """The rotor angles are compared by their difference, since both drift without end."""
    rows, expected = (np.c_[x[:, [0, 1, 3, 5]], x[:, 2] - x[:, 4]] for x in (rows, expected))
    return (np.abs(rows - expected).max(axis=0) / np.ptp(expected, axis=0)).max()


def test_the_tie_diverges_through_plain_ports(tmp_path):
    studies = sides(tmp_path, EVENTS["load"])
    plain = {"boundary": [], "interface": {"inputs": [], "outputs": []}}
    grids = [
        gridoxide.Simulation(study, plain | {"port": [{"name": "a", "bus": bus}]})
        for study, bus in zip(studies, (2, 3), strict=True)
    ]
    for time in TIMES[:40]:
        ends = [
            g.advance_to(time) or cmath.rect(g.get("port_a.vm"), g.get("port_a.va")) for g in grids
        ]
        for grid, near, far in zip(grids, ends, ends[::-1], strict=True):
            power = 100 * near * ((near - far) / 0.1j).conjugate()
            grid.set_port("a", power.real, power.imag)
    assert any("coupling at port_a" in warning for warning in grids[0].warnings)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize("name", EVENTS)
def test_two_grids_follow_the_one_case(tmp_path, name, method):
    rows, grids = in_python(sides(tmp_path, EVENTS[name], solver={"method": method}))
    assert share_of_swing(rows, as_one_case(tmp_path, EVENTS[name])) < 0.03
    assert not grids[0].warnings + grids[1].warnings


def test_two_federates_need_only_subscribe_to_each_other(tmp_path):
    studies = sides(tmp_path, EVENTS["bolted"])
    for study, other in zip(studies, ("east", "grid"), strict=True):
        lines = (f'"boundary_tie.their_{k}" = "{other}/boundary_tie.our_{k}"\n' for k in OFFERED)
        study.write_text(f"{study.read_text()}[helics.subscribe]\n{''.join(lines)}")
    run = federate(studies[0], studies[1].rename(studies[1].with_name("east.toml")))
    both = ((run.rows, WEST), (run.partners[0].rows, EAST))
    at = [rows[np.searchsorted(rows[:, 0], TIMES + 1e-9) - 1, 1 : 1 + len(n)] for rows, n in both]
    assert share_of_swing(np.hstack(at), as_one_case(tmp_path, EVENTS["bolted"])) < 0.03
    assert not run.summary["warnings"]


def test_a_source_that_does_not_turn_brakes_the_grid(tmp_path):
    expected, studies = as_one_case(tmp_path, EVENTS["load"]), sides(tmp_path, EVENTS["load"])
    turning, still = in_python(studies)[0], in_python(studies, offered=("e", "angle", "r", "x"))[0]
    assert share_of_swing(still, expected) > 10 * share_of_swing(turning, expected)


@pytest.mark.parametrize("load_model", ["constant_impedance", "constant_power"])
def test_the_offer_is_the_thevenin_equivalent_after_each_switching(configs, load_model):
    events = [event(0.1, "branch_trip", "branch_7_8_1"), event(0.2, "bus_fault", "bus_7", x=0.2)]
    changes = {"event": events, "grid": {"load_model": load_model}}
    study = configs / "kundur" / "fault.toml"
    alone = gridoxide.Simulation(study, changes)
    boundary = {"name": "a", "bus": 8, "x": 1e9}
    simulation = gridoxide.Simulation(study, changes | {"boundary": [boundary]})
    # Constant power counts as the admittance that it started with.
    linear = gridoxide.Simulation(study, {"event": events})
    for time in (0.0, 0.1, 0.2):
        for each in (alone, simulation, linear):
            each.advance_to(time)
        e, angle, r, x = (
            simulation.get(f"boundary_a.our_{key}") for key in ("e", "angle", "r", "x")
        )
        assert complex(r, x) == pytest.approx(gridoxide.thevenin(linear, 8).impedance[0, 0], 1e-8)
        assert cmath.rect(e, angle) == pytest.approx(gridoxide.thevenin(alone, 8).voltage[0], 1e-5)


def test_a_partner_in_place_of_the_only_unit_energises_the_grid(tmp_path):
    raw = raw_text([(1, 3), (2, 1)], BRANCHES[:1], UNITS[:1], LOADS[:1])
    boundary = {"name": "a", "unit": "gen_1_1", "r": 0.01, "x": 0.2}
    simulation = gridoxide.Simulation(write_study(tmp_path, raw, models(1), boundary=[boundary]))
    start, e = simulation.get("bus_2.vm"), simulation.get("boundary_a.their_e")
    simulation.advance_to(1.0)
    assert simulation.get("boundary_a.p_drawn") == pytest.approx(-70.0)
    simulation.checkpoint()
    simulation.set("boundary_a.their_e", 0.9 * e)
    simulation.set("boundary_a.their_freq", 59.0)
    simulation.advance_to(2.0)
    assert simulation.get("bus_2.vm") == pytest.approx(0.9 * start)
    assert simulation.get("bus_2.freq") == pytest.approx(59.0, abs=1e-4)
    assert simulation.summary()["stability"]["frequency_nadir"] == pytest.approx(59.0)
    simulation.set("boundary_a.online", False)
    assert simulation.get("bus_2.vm") == 0
    simulation.rollback()
    simulation.advance_to(2.0)
    assert simulation.get("bus_2.vm") == pytest.approx(start)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"bus": 99, "x": 0.1}, "has no bus 99"),
        ({"bus": 7}, "'x'"),
        ({"bus": 7, "x": 0.0}, "no impedance"),
        ({"unit": "gen_9_1", "x": 0.1}, r"\[\[boundary\]\] 'a', key 'unit'"),
    ],
)
def test_a_wrong_table_is_named(configs, table, words):
    with pytest.raises(gridoxide.InputError, match=words):
        gridoxide.Simulation(
            configs / "kundur" / "fault.toml", {"boundary": [{"name": "a", **table}]}
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "exporter", [export, export_native, partial(export_native, fmi=3)], ids=["default", "2", "3"]
)
def test_an_fmu_gives_the_numbers_of_python(tmp_path, exporter):
    studies = sides(tmp_path, EVENTS["bolted"])
    exporter(studies[0], tmp_path / "west.fmu")
    zipfile.ZipFile(tmp_path / "west.fmu").extractall(tmp_path / "west")
    is_third = isinstance(exporter, partial)
    west = host_for(
        tmp_path / "west", **{"event_mode": False, "early_return": False} if is_third else {}
    )
    west.instantiate().start()

    def advance(grid, time):
        if grid is not west:
            grid.advance_to(time)
        elif time:
            west.step(time - west.time)

    rows = coupled([west, gridoxide.Simulation(studies[1])], advance)
    west.fmu.terminate()
    west.fmu.freeInstance()
    # An FMU's outputs show an input only after the next step, so its voltages are left out.
    assert rows[:, 2:] == pytest.approx(in_python(studies)[0][:, 2:], abs=1e-6)


@pytest.mark.parametrize("method", ["trapezoidal", "rodas5p"])
@pytest.mark.parametrize("cleared", [0.2, 0.9])
def test_a_pole_slip_against_the_partner_is_a_loss_of_synchronism(tmp_path, cleared, method):
    tables = {"event": fault("bus_2", 0.1, cleared), "solver": {"end": END, "method": method}}
    buses, tie = [(1, 3), (2, 1)], {"name": "tie", "bus": 2, "p": 70.0, "q": 10.0, "x": 0.3}
    raw = raw_text(buses, BRANCHES[:1], UNITS[:1], LOADS[:1])
    study = write_study(tmp_path / "side", raw, models(1), boundary=[tie], **tables)
    found = gridoxide.run(study)
    angle = found["gen_1_1.delta"]
    has_slipped = angle.max() - angle[0] > 2 * np.pi
    assert has_slipped == (cleared > 0.5)
    assert found.stability["status"] == ("unstable" if has_slipped else "stable")
    told = [text for text in found.summary["warnings"] if "against the partner at bus_2" in text]
    assert len(told) == has_slipped


def test_the_frequency_offered_is_that_of_its_own_island(configs):
    trips = [event(0.1, "branch_trip", f"branch_7_8_{k}") for k in (1, 2)]
    boundaries = [{"name": "west", "bus": 7, "x": 100.0}, {"name": "east", "bus": 9, "x": 100.0}]
    grid = gridoxide.Simulation(
        configs / "kundur/fault.toml", {"event": trips, "boundary": boundaries}
    )
    grid.advance_to(3.0)
    expected = grid.reader("area_1.freq", "area_2.freq")()
    assert expected[0] - expected[1] > 0.5
    assert grid.reader("boundary_west.our_freq", "boundary_east.our_freq")() == pytest.approx(
        expected
    )


@pytest.fixture
def partnered(configs):
    tables = {"event": [], "boundary": [{"name": "a", "bus": 9, "p": 300.0, "x": 0.1}]}
    return gridoxide.Simulation(configs / "kundur/fault.toml", tables)


def test_a_partner_that_has_opened_its_breaker_may_drift_away(partnered):
    partnered.set("boundary_a.their_x", 1e6)
    partnered.set("boundary_a.their_freq", 63.0)
    partnered.advance_to(1.0)
    assert partnered.summary()["stability"]["synchronous"]
    assert partnered.warnings == []


@pytest.mark.parametrize(("name", "value"), [("e", -1), ("x", 0), ("r", -0.05), ("freq", 0)])
def test_an_unphysical_value_is_named(partnered, name, value):
    partnered.set(f"boundary_a.their_{name}", value)
    partnered.advance_to(0.005)
    assert any("boundary_a: " in each and f"their_{name}" in each for each in partnered.warnings)


def test_a_partner_that_starts_off_line_leaves_a_flat_start_without_its_load(partnered):
    partnered.initialise(values={"boundary_a.online": False})
    start = partnered.get("bus_7.vm")
    partnered.advance_to(1.0)
    assert partnered.get("bus_7.vm") == pytest.approx(start, abs=1e-8)
    assert partnered.get("system.p_load") == pytest.approx(967 + 1767 - 300, abs=1e-4)


@pytest.mark.parametrize("unit", ["gen_1_1", "gen_2_1"], ids=["swing", "other"])
def test_a_partner_for_a_unit_starts_off_line_as_the_unit_would(tmp_path, unit):
    units = [(1, "1", 20, 1.02, 100, 0.25), (2, "1", 20, 1.02, 100, 0.25), UNITS[1]]
    raw = raw_text([(1, 3), (2, 2), (3, 1), (4, 2)], BRANCHES, units, LOADS)
    study = write_study(tmp_path, raw, models(1, 2, 4))
    plain = gridoxide.Simulation(study)
    plain.initialise(values={f"{unit}.online": False})
    start = plain.reader("bus_*.vm", "bus_*.va")()
    grid = gridoxide.Simulation(study, {"boundary": [{"name": "a", "unit": unit, "x": 0.2}]})
    grid.initialise(values={"boundary_a.online": False})
    grid.advance_to(0.5)
    grid.set("boundary_a.online", True)
    grid.advance_to(1.0)
    assert grid.reader("bus_*.vm", "bus_*.va")() == pytest.approx(start, abs=1e-8)
    assert grid.warnings == plain.warnings


@pytest.mark.parametrize(
    "cut",
    [{"type": "bus_trip", "target": "bus_9"}, event(0, "set", "boundary_a.online", value=False)],
)
def test_a_boundary_that_is_disconnected_offers_an_open_circuit(partnered, cut):
    offered = partnered.reader("boundary_a.our_r", "boundary_a.our_x")
    assert np.hypot(*offered()) < 0.1
    partnered.act({key: value for key, value in cut.items() if key != "t"})
    assert offered().tolist() == [0, 1e6]


def test_a_side_with_no_source_has_no_frequency_and_may_be_a_capacitor(tmp_path):
    raw = raw_text([(1, 3), (2, 1)], BRANCHES[:1], UNITS[:1], LOADS[:1])
    boundary = {"name": "a", "unit": "gen_1_1", "x": 0.2}
    simulation = gridoxide.Simulation(write_study(tmp_path, raw, models(1), boundary=[boundary]))
    for name, value in {"e": 0.0, "freq": 11.0, "x": -0.4}.items():
        simulation.set(f"boundary_a.their_{name}", value)
    simulation.advance_to(0.1)
    assert simulation.summary()["stability"]["frequency_nadir"] == 60
    assert not [each for each in simulation.warnings if "their_" in each]


def test_a_source_for_initialise_acts_even_if_it_was_the_plain_start(configs):
    tables = {"event": [], "boundary": [{"name": "a", "bus": 9, "p": 300.0, "x": 0.1}]}
    simulation = gridoxide.Simulation(configs / "kundur" / "fault.toml", tables)
    name, load = "boundary_a.their_angle", {"bus_7.dp": 100.0}
    plain, drawn = simulation.get(name), []
    for values in load, load | {name: plain}:
        simulation.initialise(values=values)
        simulation.set(name, plain)
        simulation.advance_to(0.1)
        drawn.append(simulation.get("boundary_a.p_drawn"))
    assert abs(drawn[0] - 300) > 1
    assert drawn[1] == pytest.approx(drawn[0])
    assert any(f"act as steps: {name}" in each for each in simulation.warnings)
