import csv

import numpy as np
import pytest
from pytest import approx

import gridoxide
from raw_cases import load, raw_text, unit
from small_grids import raw_text as study_raw
from small_grids import write_study


def solved(folder, **records):
    (folder / "case.raw").write_text(raw_text(**records))
    return gridoxide.power_flow(folder / "case.raw")


def test_two_buses_give_what_the_textbook_does(tmp_path):
    buses = "1,'<b>A',230,3\n2,'B',230,1\n3,'DEAD',0,1"
    flow = solved(tmp_path, buses=buses, loads=load(2, 100) + load(3, 5))
    # With no reactive load, V = cos δ and P = sin 2δ / 2X.
    angle = np.arcsin(0.2) / 2
    far, line = flow.buses.loc["bus_2"], flow.branches.loc["branch_1_2_1"]
    assert (far["name"], far.number, far.base_kv) == ("B", 2, 230)
    assert [far.vm_kv, far.va_deg] == approx([230 * np.cos(angle), -np.degrees(angle)])
    assert [line.p_from_mw, line.p_to_mw, line.q_to_mvar] == approx([100, -100, 0], abs=1e-8)
    assert line.q_loss_mvar == approx(10 / np.cos(angle) ** 2)
    assert [line.i_from_ka, line.i_to_ka] == approx([100 / (np.sqrt(3) * far.vm_kv)] * 2)
    dead = flow.buses.loc["bus_3"]
    assert (dead.vm_pu, dead.p_load_mw) == (0, 0)
    assert np.isnan([dead.vm_kv, dead.va_deg]).all()
    assert any("bus_3" in warning for warning in flow.warnings)
    assert "100.0 MW generated" in repr(flow)
    assert "&lt;b&gt;A" in flow._repr_html_()


def test_the_tables_hold_the_solution_that_a_file_saved(reference):
    path = reference / "raw" / "v33_illinois200.raw"
    sections = [[]]
    for fields in csv.reader(path.read_text().splitlines()[3:], quotechar="'"):
        sections.append([]) if fields[0].split()[0] == "0" else sections[-1].append(fields)
    buses, _, _, units, *_ = sections
    flow = gridoxide.power_flow(path)
    assert flow.buses["name"].tolist() == [each[1].strip() for each in buses]
    assert flow.buses.vm_pu.tolist() == approx([float(each[7]) for each in buses], abs=5e-5)
    assert flow.buses.va_deg.tolist() == approx([float(each[8]) for each in buses], abs=0.02)
    saved = np.array([[float(each[k]) * int(each[14]) for k in (2, 3)] for each in units])
    assert flow.units[["p_mw", "q_mvar"]].to_numpy() == approx(saved, abs=0.2)


def test_power_balances_at_every_bus_of_every_reference_file(reference):
    paths = sorted((reference / "raw").glob("*.raw"))
    assert len(paths) >= 18
    for path in paths:
        flow = gridoxide.power_flow(path)
        buses, branches = flow.buses, flow.branches
        for power in ("p_{}_mw", "q_{}_mvar"):
            gen, shunt, drawn = (buses[power.format(each)] for each in ("gen", "shunt", "load"))
            left = gen + shunt - drawn
            for end in ("from", "to"):
                into = branches.groupby(f"{end}_bus")[power.format(end)].sum()
                left = left.sub(into, fill_value=0)
            assert left.abs().max() < 1e-6, path.name


def test_ties_carry_what_their_buses_need(tmp_path):
    loop = [(2, 3, "1", 0, 0), (3, 4, "1", 0, 0), (4, 2, "1", 0, 0)]
    raw = study_raw(
        buses=[(1, 3), (2, 1), (3, 1), (4, 1), (5, 1)],
        branches=[(1, 2, "1", 0.01, 0.1), (5, 3, "1", 0, 0), *loop],
        units=[(1, "1", 0, 1.0, 100, 0.1)],
        loads=[(5, 90, 30)],
    )
    study = write_study(tmp_path, raw, "1 'GENCLS' 1 0 0 /")
    branches = gridoxide.power_flow(study).branches
    assert branches.p_from_mw.tolist()[1:] == approx([-90, 60, -30, -30])
    simulation, outside_the_loop = gridoxide.Simulation(study), branches.iloc[:2]
    for signal, column in {"q_to": "q_to_mvar", "i_from": "i_from_ka"}.items():
        started = [simulation.get(f"{name}.{signal}") for name in outside_the_loop.index]
        assert outside_the_loop[column].tolist() == approx(started)


def test_a_study_is_told_that_its_ports_are_left_out(configs):
    files = {"network": configs / "wscc9" / "case.raw", "dynamics": "typical"}
    flow = gridoxide.power_flow({"grid": files, "port": [{"name": "a", "bus": 4, "p": 9.0}]})
    assert flow.loads.p_mw.sum() == approx(315)
    assert any("ports" in warning for warning in flow.warnings)


def test_a_case_with_no_solution_is_refused(tmp_path):
    with pytest.raises(gridoxide.InputError, match="does not converge"):
        solved(tmp_path, units=unit(1), loads=load(2, 900))
