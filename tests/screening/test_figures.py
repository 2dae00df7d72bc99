import math

import numpy as np
import pytest

import gridoxide
import one_machine as classical
from small_grids import event, fault, one_machine, raw_text, write_study


def listed(**events):
    return [{"name": name, "event": each} for name, each in events.items()]


@pytest.mark.parametrize(
    ("begin", "duration", "trips", "method"),
    [
        (0.0, 0.05, False, "trapezoidal"),
        (0.3, 0.5, True, "trapezoidal"),
        (0.1, 0.1, True, "rodas5p"),
    ],
)
def test_critical_clearing_is_the_equal_area_value(
    tmp_path, screened, begin, duration, trips, method
):
    expected = classical.critical_time(classical.ONE_LINE if trips else classical.BOTH_LINES)

    events = fault("bus_2", begin, begin + duration)
    events += [event(begin + duration, "branch_trip", "branch_2_3_2")] * trips
    study = one_machine(
        tmp_path,
        classical.DYR,
        solver={"end": 3.0, "step": 5e-4, "method": method, "accuracy": 1e-8},
        screen={"clearing_resolution": 1e-5},
        contingency=listed(it=events),
    )
    row = screened(study, bisect=True)["it"]
    assert row["status"] == ("stable" if duration < expected else "unstable")
    assert 0 < row["unstable_clearing"] - row["critical_clearing"] <= 1e-5
    assert row["critical_clearing"] == pytest.approx(expected, abs=3e-5)


def test_a_search_reports_the_end_of_its_range(tmp_path, screened):
    # One line cannot carry this power, however short the fault.
    hopeless = [*fault("bus_2", 0, 0.1), event(0.1, "branch_trip", "branch_2_3_2")]
    cases = listed(slight=fault("bus_2", 0, 0.1, x=50.0), hopeless=hopeless)
    study = one_machine(tmp_path, classical.DYR, p=170.0, contingency=cases)
    brackets = {
        name: (row["critical_clearing"], row["unstable_clearing"])
        for name, row in screened(study, bisect=True).items()
    }
    assert brackets == {"slight": (1.0, None), "hopeless": (None, pytest.approx(0, abs=1e-3))}


def test_a_line_trip_swings_as_scipy_says_and_a_tripped_unit_does_not_count(tmp_path, screened):
    study = one_machine(tmp_path, classical.DYR, solver={"end": 2.0, "step": 0.001})
    rows = screened(study, "branch", "unit")
    angles = classical.swing(classical.ONE_LINE, np.linspace(0, 2, 2001))
    row = rows["trip_branch_2_3_1"]
    assert row["angle_separation"] == pytest.approx(angles.max() - classical.GRID_ANGLE, abs=1e-4)
    assert row["angle_swing"] == pytest.approx(angles.max() - classical.START_ANGLE, abs=1e-4)

    # Alone, the machine gains P / 2H each second, and thousands of degrees.
    for name, islands, peak in (("trip_branch_1_2_1", 2, 1.2), ("trip_gen_1_1", 1, 1.0)):
        row = rows[name]
        assert (row["status"], row["islands"], row["angle_swing"]) == ("stable", islands, 0)
        assert (row["frequency_nadir"], row["frequency_peak"]) == pytest.approx((60, 60 * peak))


def chain(folder, **tables):
    """Units at buses 1 and 2, each with a load of 50 MW beyond it, at buses 3 and 4."""
    raw = raw_text(
        [(1, 3), (2, 2), (3, 1), (4, 1)],
        [(1, 2, "1", 0, 0.1), (1, 3, "1", 0, 0.05), (2, 4, "1", 0, 0.05)],
        [(1, "1", 60, 1, 100, 0.2), (2, "1", 40, 1, 100, 0.2)],
        [(3, 50, 0), (4, 50, 0)],
    )
    dyr = "1 'GENCLS' 1 3.0 20.0 /\n2 'GENCLS' 1 3.0 20.0 /"
    return write_study(folder, raw, dyr, grid={"load_model": "constant_power"}, **tables)


def test_islands_keep_their_own_frequency_and_dead_buses_have_no_voltage_to_recover(
    tmp_path, screened
):
    split = event(0, "branch_trip", "branch_1_2_1")
    cases = listed(
        # The islands settle 0.1 / D from nominal, and are three turns apart at 5.3 s.
        rejoin=[split, event(5.3, "branch_close", "branch_1_2_1")],
        dark=[event(1, "unit_trip", "gen_1_1"), event(1, "unit_trip", "gen_2_1")],
    )
    rows = screened(chain(tmp_path, contingency=cases, screen={"each": ["branch"]}))
    apart, cut = rows["trip_branch_1_2_1"], rows["trip_branch_2_4_1"]
    assert (apart["status"], apart["islands"]) == ("stable", 2)
    assert (apart["frequency_nadir"], apart["frequency_peak"]) == pytest.approx((59.7, 60.3))
    assert (apart["frequency_rank"], cut["dead_buses"], cut["voltage_recovery"]) == (1, 1, 0)
    assert cut["voltage_dip"] < 0.01
    assert rows["rejoin"]["status"] == "stable"
    assert rows["rejoin"]["angle_separation"] < math.pi
    dark = rows["dark"]
    assert (dark["rank"], dark["status"], dark["t"], dark["dead_buses"]) == (1, "blackout", 1, 4)


def test_a_relay_that_splits_the_grid_is_seen(tmp_path, screened):
    action = {"type": "branch_trip", "target": "branch_1_2_1"}
    relay = {"name": "split", "watch": "system.freq", "below": 59.95, "action": action}
    cases = listed(step=[event(0.5, "load_step", "bus_4", p=10.0)])
    row = screened(chain(tmp_path, relay=[relay], contingency=cases))["step"]
    assert (row["status"], row["islands"], row["relay_actions"]) == ("stable", 2, 1)


def test_the_figures_are_those_of_a_plain_run(wscc9, screened):
    events = fault("bus_7", 0.2, 0.33)
    outputs = {"outputs": ["bus_*.vm", "gen_*.delta", "system.freq"]}
    study = wscc9(event=events, contingency=listed(it=events), interface=outputs)
    row, result = screened(study)["it"], gridoxide.run(study)
    delta, vm = (
        np.array([result[name] for name in result.names if name.endswith(end)])
        for end in (".delta", ".vm")
    )
    cleared = np.flatnonzero(result.t == 0.33)[-1]
    share, t = (vm / vm[:, :1]).min(axis=0)[cleared:], result.t[cleared:]
    assert row["angle_separation"] == np.ptp(delta, axis=0).max()
    assert row["frequency_nadir"] == pytest.approx(result["system.freq"].min(), abs=1e-11)
    assert row["voltage_dip"] == 1 - share.min()
    assert row["voltage_recovery"] == pytest.approx(t[share < 0.9].max() + 0.005 - 0.33)


def test_longer_faults_rank_worse_and_a_failure_is_a_row(wscc9, screened):
    cases = listed(
        short=fault("bus_7", 0, 0.05),
        slips=fault("bus_7", 0, 0.4),
        overflows=[
            event(0.5, "set", "gen_1_1.pref", value=1e308),
            event(0.5, "set", "gen_1_1.vref", value=1e308),
        ],
        long=fault("bus_7", 0, 0.15),
        idle=[event(0, "branch_close", "branch_5_7_1")],
    )
    rows = screened(wscc9(contingency=cases))
    assert list(rows) == ["overflows", "slips", "long", "short", "idle"]
    assert [row["status"] for row in rows.values()] == ["failed", "unstable", *["stable"] * 3]
    assert "at t = 0.5 s" in rows["overflows"]["notes"][0]
    assert math.pi < rows["slips"]["angle_swing"] < math.pi + 0.2
    assert rows["slips"]["notes"] == ["gen_2_1 runs ahead of gen_1_1."]
    assert rows["idle"]["notes"] == ["branch_close of branch_5_7_1 changed nothing."]
    assert [rows["long"][f"{by}_rank"] for by in ("angle", "voltage", "frequency")] == [1, 1, 1]


def test_a_line_fault_is_cleared_by_its_breakers_at_the_equal_area_time(tmp_path, screened):
    """At the line's very start it is a fault at the bus, until the near breaker opens."""
    expected = classical.critical_time(classical.ONE_LINE)

    events = [event(0.1, "line_fault", "branch_2_3_2", at=0.0)]
    events += [event(0.15, "branch_trip", "branch_3_2_2", end=end) for end in ("to", "from")]
    study = one_machine(
        tmp_path,
        classical.DYR,
        solver={"end": 3.0, "step": 5e-4},
        screen={"clearing_resolution": 1e-5},
        contingency=listed(it=events),
    )
    row = screened(study, bisect=True)["it"]
    assert row["critical_clearing"] == pytest.approx(expected, abs=3e-5)
    assert row["voltage_dip"] < 0.5


def test_a_fault_is_cleared_by_whatever_leaves_it_unfed(tmp_path, screened):
    on, late = (
        event(0.0, "line_fault", "branch_2_3_2", at=0.0),
        event(2.0, "clear_fault", "branch_2_3_2"),
    )
    study = one_machine(
        tmp_path,
        classical.DYR,
        solver={"end": 3.0},
        contingency=listed(
            tripped=[on, event(0.05, "branch_trip", "branch_2_3_2")],
            opened=[on, event(0.05, "set", "branch_2_3_2.closed", value=False), late],
            lasting=[on],
        ),
    )
    rows = screened(study, bisect=True)
    for figure in "critical_clearing", "voltage_dip", "voltage_recovery":
        assert rows["opened"][figure] == rows["tripped"][figure] < 0.5
    assert "No event clears the fault, so it has no critical time." in rows["lasting"]["notes"]


def test_recovery_counts_from_a_relays_clearing(tmp_path, screened):
    on, trip = (
        event(0.0, "line_fault", "branch_2_3_2", at=0.0),
        {"type": "branch_trip", "target": "branch_2_3_2"},
    )
    study = one_machine(
        tmp_path,
        classical.DYR,
        solver={"end": 3.0},
        relay=[{"name": "r", "watch": "bus_2.vm", "below": 0.1, "delay": 0.05, "action": trip}],
        contingency=listed(
            by_event=[on, {"t": 0.05, **trip}],
            by_relay=[on, event(2.0, "clear_fault", "branch_2_3_2")],
        ),
    )
    by_event, by_relay = map(screened(study, bisect=True).get, ("by_event", "by_relay"))
    assert (
        by_relay["voltage_dip"] == pytest.approx(by_event["voltage_dip"])
        and by_event["voltage_dip"] < 0.5
    )
    assert by_relay["critical_clearing"] == 0.05
    assert "A relay clears the fault after 0.05 s" in by_relay["notes"][-1]
