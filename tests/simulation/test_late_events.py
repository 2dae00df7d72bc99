import json

import gridoxide
import one_machine as classical
from in_process import command
from small_grids import fault, one_machine
from threaded_federation import federate


def test_only_a_host_that_stops_at_the_end_warns_of_a_later_event(tmp_path):
    study = one_machine(
        tmp_path, classical.DYR, solver={"end": 0.3}, event=fault("bus_2", 0.3, 0.4)
    )
    summary = gridoxide.run(study).summary
    (warning,) = summary["warnings"]
    assert "never reaches [[event]] 2 (clear_fault of bus_2) at 0.4 s." in warning
    assert (summary["events_applied"], "[[event]] 1" in warning) == (1, False)
    for name in ("run", "check"):
        assert json.loads(command(name, study, "--json").stdout)["warnings"] == [warning]
    assert warning in federate(study).summary["warnings"]
    simulation = gridoxide.Simulation(study)
    simulation.advance_to(0.5)
    assert (simulation.summary()["events_applied"], simulation.warnings) == (2, [])
