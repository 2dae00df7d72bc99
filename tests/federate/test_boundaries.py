"""A boundary's source over HELICS: with ramps asked for, and with ports that restart the grid."""

import helics as h
import numpy as np
import pytest

import gridoxide
from threaded_federation import FOR_EVER, alone, federate, sender

BOUNDARY = '[[boundary]]\nname = "a"\nbus = 9\np = 300.0\nx = 0.1\n'
ANGLE = "boundary_a.their_angle"
OUTPUTS = ["bus_7.vm", "boundary_a.p_drawn"]


def test_a_boundarys_input_steps_although_it_is_told_to_ramp(write_study):
    table = f'[[helics.input]]\nsignal = "{ANGLE}"\nkey = "angle"\nramp = true\n'
    study = write_study(BOUNDARY + table, end=0.3, outputs=OUTPUTS)
    angle = gridoxide.Simulation(study).get(ANGLE) + 0.1
    rows = federate(study, sender("angle", [(0.1, angle)])).rows
    np.testing.assert_allclose(rows[-1], alone(study, [(0.1, ANGLE, angle)])[-1], rtol=1e-8)


@pytest.mark.parametrize("sent_at", [None, 0.0], ids=["initialising", "running"])
@pytest.mark.parametrize("when", ["never", "start"])
def test_a_value_that_is_sent_once_outlasts_a_new_start(write_study, when, sent_at):
    tables = (
        '[[port]]\nname = "b"\nbus = 7\nfrom_load = false\n[helics]\nsettle = 0.1\n'
        f'[helics.iteration]\nwhen = "{when}"\n'
        f'[helics.subscribe]\n"{ANGLE}" = "angle"\n"port_b.p" = "power"\n'
    )
    study = write_study(BOUNDARY + tables, end=0.3, outputs=OUTPUTS)
    simulation = gridoxide.Simulation(study)
    angle = simulation.get(ANGLE)

    def script(partner):
        source, power = partner.publication("angle"), partner.publication("power")
        partner.subscription("grid/bus_7.vm")
        h.helicsFederateEnterInitializingMode(partner.federate)
        if sent_at is None:
            h.helicsPublicationPublishDouble(source, angle)
        partner.start()
        if sent_at is not None:
            h.helicsPublicationPublishDouble(source, angle)
        for time, mw in ((0.04, 20.0), (0.08, 40.0)):
            partner.go_to(time)
            h.helicsPublicationPublishDouble(power, mw)
        partner.go_to(FOR_EVER)

    rows = federate(study, script).rows
    simulation.initialise(0.08, {"port_b.p": 40.0})
    simulation.set(ANGLE, angle)
    simulation.advance_to(0.3)
    assert rows[0, 0] == pytest.approx(0.08)
    assert abs(rows[-1, 2] - 300) > 1
    assert rows[-1, 1:] == pytest.approx(simulation.read_outputs(), rel=1e-7)


def test_a_silent_port_for_a_unit_follows_a_new_start(write_study):
    tables = (
        '[[port]]\nname = "b"\nbus = 7\nfrom_load = false\n[[port]]\nname = "c"\n'
        'unit = "gen_2_1"\n[helics.subscribe]\n"port_b.p" = "power"\n'
    )
    study = write_study(tables, end=0.3, outputs=["bus_7.vm", "port_b.p_drawn", "gen_*.omega"])
    rows = federate(study, sender("power", [(0.0, 40.0)])).rows
    assert rows[0, 2] == pytest.approx(40)
    assert np.ptp(rows[:, 1:], axis=0).max() < 1e-6


UNIT_AND_FEEDER = (
    '[[port]]\nname = "b"\nbus = 7\nfrom_load = false\n[[port]]\nname = "c"\nunit = "gen_2_1"\n'
    'hold = "power"\n[helics.subscribe]\n"port_b.p" = "power"\n'
)


def sending_at_the_start(values):
    def script(partner):
        publications = {key: partner.publication(key) for key in values}
        h.helicsFederateEnterInitializingMode(partner.federate)
        for key, value in values.items():
            h.helicsPublicationPublishDouble(publications[key], value)
        partner.start()
        partner.go_to(FOR_EVER)

    return script


@pytest.mark.parametrize("axis", ["p", "q"])
def test_a_units_partner_that_keeps_to_the_old_start_is_heard(write_study, axis):
    outputs = [f"port_c.{axis}_drawn", "gen_1_1.omega"]
    study = write_study(f'{UNIT_AND_FEEDER}"port_c.{axis}" = "own"\n', end=0.2, outputs=outputs)
    own = gridoxide.Simulation(study).get(f"port_c.{axis}")
    rows = federate(study, sending_at_the_start({"power": 40.0, "own": own})).rows
    assert rows[-1, 1] == pytest.approx(own, abs=1e-4)
    assert np.ptp(rows[:, 2]) < 1e-9


@pytest.mark.parametrize(("name", "power"), [("pref", 40.0), ("pref", 0.0), ("dpref", 40.0)])
def test_a_set_point_for_a_start_that_has_moved_draws_a_warning(write_study, name, power):
    study = write_study(f'{UNIT_AND_FEEDER}"gen_1_1.{name}" = "own"\n', end=0.2)
    own = gridoxide.Simulation(study).get(f"gen_1_1.{name}")
    warnings = federate(study, sending_at_the_start({"power": power, "own": own})).summary[
        "warnings"
    ]
    is_warned = any("was sent at its starting value" in each for each in warnings)
    assert is_warned == (name == "pref" and power > 0)
