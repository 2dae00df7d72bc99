"""One table of allowed calls, from section 4.2.4 of FMI 2.0 and sections 2.3 and 4.2 of FMI 3.0,
and one list of refusals, for every kind of FMU."""

import math
from functools import partial

import pytest
from fmpy.fmi1 import FMICallException

from gridoxide_fmu.export import export
from gridoxide_fmu.native.export import export_native

# How each is exported, and what the host asks for.
KINDS = {
    "default": (export, {}),
    "native": (export_native, {}),
    "FMI 3": (partial(export_native, fmi=3), {"event_mode": False, "early_return": False}),
    "FMI 3 with events": (partial(export_native, fmi=3), {"event_mode": True}),
}
CALLS = {
    "enter": lambda host: host.fmu.enterInitializationMode(),
    "exit": lambda host: host.fmu.exitInitializationMode(),
    "step": lambda host: host.fmu.doStep(0.0, 0.1),
    "terminate": lambda host: host.fmu.terminate(),
    "get": lambda host: host.get("bus_7.vm"),
    "set input": lambda host: host.set("bus_7.dp", 5.0),
    "set parameter": lambda host: host.set("solver.step", 0.01),
    "state": lambda host: host.set_state_bytes(host.state_bytes()),
    "reset": lambda host: host.fmu.reset(),
}
FMI_2_CALLS = {"setup": lambda host: host.fmu.setupExperiment(startTime=0.0)}
FMI_3_CALLS = {
    "enter event": lambda host: host.fmu.enterEventMode(),
    "evaluate": lambda host: host.fmu.fmi3EvaluateDiscreteStates(host.fmu.component),
    "update": lambda host: host.fmu.updateDiscreteStates(),
    "leave event": lambda host: host.fmu.enterStepMode(),
}
# What each state allows, besides "get", "state" and "reset". Before initialisation FMI 2.0 has no
# "get" or "set input", but hosts make both.
STATES = {
    "instantiated": {"setup", "enter", "set parameter", "set input"},
    "initialising": {"exit", "set input", "set parameter"},
    "stepping": {"step", "terminate", "set input", "enter event"},
    "in an event": {"evaluate", "update", "leave event", "terminate", "set input"},
    "failed": {"terminate"},
    "terminated": set(),
}


@pytest.fixture(scope="module", params=KINDS)
def kind(request, study, tmp_path_factory):
    (exporter, options), out = KINDS[request.param], tmp_path_factory.mktemp("kind") / "grid.fmu"
    exporter(study, out)
    return out, options


@pytest.fixture
def host(open_fmu, kind):
    fmu, options = kind
    return open_fmu(fmu, **options)


def is_fmi_3(host):
    return hasattr(host, "event_mode")


def begin(host, start, stop):
    if is_fmi_3(host):
        host.fmu.enterInitializationMode(startTime=start, stopTime=stop)
    else:
        host.fmu.setupExperiment(startTime=start, stopTime=stop)
        host.fmu.enterInitializationMode()


def bring_to(host, state):
    if state == "initialising":
        begin(host, 0.0, None)
    elif state != "instantiated":
        host.start()
    if state == "in an event":
        host.fmu.enterEventMode()
    elif state == "terminated":
        host.fmu.terminate()
    elif state == "failed":
        host.set("bus_7.dp", 1e308)
        host.set("gen_1_1.pref", 1e308)
        with pytest.raises(FMICallException):
            host.step(0.1)


def test_each_state_allows_the_standards_calls_and_no_others(host):
    calls = CALLS | (FMI_3_CALLS if is_fmi_3(host) else FMI_2_CALLS)
    has_events = getattr(host, "event_mode", False)
    for state, allowed in STATES.items():
        if state == "in an event" and not has_events:
            continue
        host.fmu.reset()
        bring_to(host, state)
        saved, taken = host.state_bytes(), set()
        for name, call in calls.items():
            host.set_state_bytes(saved)
            try:
                call(host)
                taken.add(name)
            except FMICallException:
                assert host.state_bytes() == saved
                assert "not allowed" in host.messages[-1][1] or "is fixed" in host.messages[-1][1]
        expected = (allowed & calls.keys()) - (set() if has_events else {"enter event"})
        assert taken == expected | {"get", "state", "reset"}, state


def test_a_bad_step_is_refused_and_changes_nothing(host):
    begin(host, 0.0, 0.3)
    host.fmu.exitInitializationMode()
    if getattr(host, "event_mode", False):
        host.finish_event()
    host.set("bus_7.dp", 5.0)
    saved = host.state_bytes()
    for time, size, words in [
        *((0.0, size, "step size above 0") for size in (0.0, -0.1, math.nan, math.inf, 1e300)),
        *((time, 0.1, "Begin each step where") for time in (2e-6, -0.1, math.nan)),
        (0.0, 0.300002, "after the stop time of 0.3 s"),
    ]:
        with pytest.raises(FMICallException):
            host.fmu.doStep(time, size)
        assert words in host.messages[-1][1]
        assert host.state_bytes() == saved
    # A host's clock may be rounded.
    host.step(0.1, 3)
    assert host.time > 0.3


def test_an_impossible_experiment_is_refused(host):
    for start, stop in [(math.nan, None), (1e300, None), (2.0, 1.0), (0.0, math.nan)]:
        with pytest.raises(FMICallException):
            begin(host, start, stop)
        assert "start time within 8e+06 s of 0" in host.messages[-1][1]
    host.start().step(0.1)
