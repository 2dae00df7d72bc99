"""`gridoxide federate --estimator`, with a real broker."""

import json

import helics as h
import numpy as np
import pytest

import gridoxide
from gridoxide.cli import estimator_lines
from threaded_federation import Partner


def test_it_publishes_what_the_library_estimates_and_skips_bad_frames(federation):
    study = federation.study('[estimator]\nperiod = 0.1\noutputs = ["gen_1_1.delta"]', end=0.3)
    federation.broker()
    process = federation.grid(study, "--estimator")
    place = f"--broker_address=127.0.0.1 --brokerport={federation.port} --local_interface=127.0.0.1"
    partner, estimator = Partner("pmu", "zmq", f"{place} --timeout=60s"), gridoxide.Estimator(study)
    endpoint = partner.endpoint("pmu/out")
    h.helicsEndpointAddDestinationTarget(endpoint, "estimator/frames")
    keys = "gen_1_1.delta", "gen_1_1.delta.bound", "lost", "age"
    inputs = [partner.subscription(f"estimator/{key}") for key in keys]
    partner.start()
    frames = [{"t": t, "values": {"bus_7.vm": 0.96, "bus_7.va": t / 20}} for t in (0.1, 0.06, 0.2)]
    bad = [b"\xff{", {"t": 9.0, "values": {}}, {"t": 0.0, "values": {"bus_77.vm": 1.0}}]
    for time, sent in ((0.1, frames[:1]), (0.15, bad), (0.2, frames[1:])):
        partner.go_to(time)
        for each in sent:
            data = each if isinstance(each, bytes) else json.dumps(each).encode()
            h.helicsEndpointSendBytes(endpoint, data)
    partner.go_to(0.35)
    received = [h.helicsInputGetDouble(each) for each in inputs]
    h.helicsFederateDisconnect(partner.federate)

    outcome = federation.outcome(process)
    for frame in frames:
        estimator.add(**frame)
    assert outcome.status == 0
    assert received == pytest.approx(estimator.estimate(0.3).row[1:], abs=1e-9)
    assert outcome.rows[-1, 1:].tolist() == received
    assert outcome.rows[:, 3].tolist() == [1, 0, 0, 0]
    assert np.isinf(outcome.rows[0, 2])
    assert outcome.summary["frames"] == {"used": 3, "out_of_order": 1, "too_late": 0, "skipped": 3}
    causes = "is JSON", "yet to come", "no element 'bus_77'"
    for warning, cause in zip(outcome.summary["warnings"][-3:], causes, strict=True):
        assert cause in warning


def test_frames_that_are_all_skipped_are_not_called_absent(federation):
    federation.broker()
    process = federation.grid(federation.study("", end=0.1), "--estimator")
    place = f"--broker_address=127.0.0.1 --brokerport={federation.port} --local_interface=127.0.0.1"
    partner = Partner("pmu", "zmq", f"{place} --timeout=60s")
    endpoint = partner.endpoint("pmu/out")
    h.helicsEndpointAddDestinationTarget(endpoint, "estimator/frames")
    partner.start()
    for values in ({"bus_77.vm": 1.0}, {"bus_7.freq": 60.0}):
        h.helicsEndpointSendBytes(endpoint, json.dumps({"t": 0.0, "values": values}).encode())
    partner.go_to(0.15)
    h.helicsFederateDisconnect(partner.federate)

    summary = federation.outcome(process).summary
    assert "it has no phasor" in summary["warnings"][-2]
    assert summary["warnings"][-1].startswith("Every frame was skipped, 2 in all.")
    assert estimator_lines(summary)[1:] == [
        "Frames that were skipped: 2. The warnings say why.",
        "Lost from 0 to 0.1 s: no frame could be used.",
    ]
