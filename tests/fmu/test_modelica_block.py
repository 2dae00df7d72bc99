"""The exported block, in models that omc itself simulates."""

import json
import re
import shutil

import numpy as np
import pytest

import gridoxide
from gridoxide.cli import open_study
from gridoxide_fmu.modelica.export import export_modelica
from modelica_tools import Program, omc, read, rows_at

TWO_AREAS = """\
[grid]
network = "case.raw"
dynamics = "case.dyr"

[solver]
end = 2.0

[[port]]
name = "plant"
bus = 9
p = 100.0

[[port]]
name = "late"
bus = 7
p = 50.0
hold = "admittance"
lagging = true

[[event]]
t = 0.3
type = "load_step"
target = "bus_9"
p = 50.0

[[event]]
t = 0.4
type = "branch_close"
target = "branch_7_8_2"

[[relay]]
name = "low"
watch = "bus_8.vm"
below = 0.5
delay = 0.013
action = { type = "branch_trip", target = "branch_8_9_1" }

[interface]
inputs = ["bus_7.dp", "bus_8.faulted", "branch_7_8_1.closed", "gen_1_1.pref", "port_*.p"]
outputs = ["bus_7.vm", "gen_1_1.omega", "port_plant.vm", "relay_low.tripped", "port_late.p_drawn"]
exchange = 0.02

[fmu]
parameters = ["gen_1_1.genrou.h"]
"""
OUTPUTS = ["bus_7.vm", "gen_1_1.omega", "port_plant.vm", "relay_low.tripped"]
STUDY_NAME = 'a "study" \\ <b>%s é.toml'
BUS = '<b>";\\ %s'

BENCH = """\
model Bench
  block Source "With connectors as Modelica.Blocks declares them"
    connector RealOutput = output Real;
    connector BooleanOutput = output Boolean;
    parameter Real at = 0.5, load = 100;
    Boolean on = time >= at;
    RealOutput power = if pre(on) then load else 0;
    BooleanOutput closed = not time >= 1;
  initial equation
    pre(on) = on;
  end Source;

  Source source;
  TwoAreas.Grid grid(gen_1_1_pref = TwoAreas.Starts.gen_1_1_pref);
  TwoAreas.Grid twin(
    exchange = 0.05, bus_7_dp = ramp, bus_8_faulted = false, branch_7_8_1_closed = true,
    gen_1_1_pref = TwoAreas.Starts.gen_1_1_pref, port_plant_p = 100, port_late_p = 50);
  Grid.Grid other;
  parameter Real startVm(fixed = false);
  parameter Real rate = 0 "Of a plant whose power is a state";
  Real settling(start = 50, fixed = true);
  Real ramp(start = 0, fixed = true);
  Boolean faulted(start = false, fixed = true) "From a sampled controller";

  // The calls that a tool may repeat.
  Grid.Internal.Simulation bare = Grid.Internal.Simulation(
    "bare", OpenModelica.Scripting.uriToFilename("modelica://Grid/Resources/FMU"));
  parameter Real again = 1.01998;
  parameter Real first[24](each fixed = false), second[24](each fixed = false);
initial algorithm
  for repeat in 1:2 loop
    first := Grid.Internal.start(bare, 1, 0.02, {0.005, 1, 1, 1.05, 1, 1.05, 1});
  end for;
  for repeat in 1:2 loop
    Grid.Internal.hold(bare, 1.00004, {0});
  end for;
  first := Grid.Internal.advance(bare, 1.01998);
  second := Grid.Internal.advance(bare, again);
  assert(max(abs(first - second)) <= 0 and min(first[1:9]) < 0.01, "the repeat has moved the grid");
initial equation
  startVm = grid.port_plant_vm;
equation
  connect(source.power, grid.bus_7_dp);
  connect(source.closed, grid.branch_7_8_1_closed);
  when sample(0, 0.1) then
    faulted = abs(time - 1.5) < 0.05;
  end when;
  grid.bus_8_faulted = faulted;
  grid.port_plant_p = 100 * (grid.port_plant_vm / startVm) ^ 2;
  der(ramp) = 10;
  der(settling) = rate * (50 * (grid.bus_7_vm / TwoAreas.Starts.bus_7_vm) ^ 2 - settling);
  grid.port_late_p = settling;
  annotation(experiment(StopTime = 2, Interval = 0.01));
end Bench;
"""


@pytest.fixture(scope="module")
def studies(write_study, configs):
    """The second has no input, the other method, and the block's own name."""
    study = write_study(TWO_AREAS)
    raw = study.with_name("case.raw")
    raw.write_text(
        re.sub(r"(?m)^( *7, *)'[^']*'", lambda at: f"{at[1]}'{BUS}'", raw.read_text(), count=1)
    )
    return {
        "TwoAreas": (study.rename(study.with_name(STUDY_NAME)), []),
        "Grid": (
            configs / "wscc9" / "fault.toml",
            ["solver.method=rodas5p", "interface.exchange=0.05"],
        ),
    }


@pytest.fixture(scope="module")
def packages(studies, tmp_path_factory):
    exported, moved = tmp_path_factory.mktemp("exported"), tmp_path_factory.mktemp("moved")
    for name, (study, assignments) in studies.items():
        export_modelica(study, exported / name, assignments=assignments)
    moved = shutil.move(exported, moved / "a földer 100%")
    return [moved / name for name in studies]


@pytest.fixture(scope="module")
def bench(packages, tmp_path_factory):
    return Program.build(tmp_path_factory.mktemp("bench"), "Bench", BENCH, packages)


def stepped(study, times, inputs, overrides=None):
    """A host's loop in Python: read the outputs, set the inputs, and advance."""
    simulation, rows = gridoxide.Simulation(study, overrides), []
    simulation.initialise(times[0])
    for time in times:
        simulation.advance_to(time)
        rows.append([simulation.get(name) for name in OUTPUTS])
        for name, value in inputs(time, rows).items():
            simulation.set(name, value)
    return np.array(rows)


def commands(time, rows, step_at=0.5):
    return {
        "bus_7.dp": 100.0 * (time > step_at - 1e-9),
        "branch_7_8_1.closed": time < 1 - 1e-9,
        "bus_8.faulted": 1.5 - 1e-9 < time < 1.6 - 1e-9,
        "port_plant.p": 100 * (rows[-1][2] / rows[0][2]) ** 2,
        "port_late.p": 50.0,
    }


def assert_equal(result, instance, times, expected, names=OUTPUTS):
    columns = [f"{instance}.{name.replace('.', '_')}" for name in names]
    np.testing.assert_allclose(rows_at(result, times)[columns], expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("solver", ["dassl", "ida", "cvode", "gbode", "rungekutta", "euler"])
def test_commands_at_an_exchange_act_there_and_a_partner_answers_at_once(bench, studies, solver):
    _, result = bench.run(f"-s={solver}")
    times = 0.02 * np.arange(101)
    expected = stepped(studies["TwoAreas"][0], times, commands)
    assert expected[-1, -1] == 1 and expected[:, 0].min() < 0.8
    assert_equal(result, "grid", times, expected)


def test_instances_and_grids_keep_apart(bench, studies):
    _, result = bench.run("-noEventEmit")
    times = 0.05 * np.arange(41)

    def ramp(time, _):
        # The inputs are read two thousandths of an exchange late.
        return {"bus_7.dp": 10 * (time + 0.1e-3), "port_plant.p": 100.0, "port_late.p": 50.0}

    assert_equal(result, "twin", times, stepped(studies["TwoAreas"][0], times, ramp))
    # An adaptive step ends at each exchange, so the reference has to stop there too.
    alone, rows = gridoxide.Simulation(open_study(*studies["Grid"])), []
    for time in times:
        alone.advance_to(time)
        rows.append(alone.read_outputs().copy())
    assert_equal(result, "other", times, rows, [each.name for each in alone.outputs])


def test_a_command_between_exchanges_waits_for_the_next(bench, studies):
    _, result = bench.run(source__at=0.501)
    times = 0.02 * np.arange(101)
    expected = stepped(studies["TwoAreas"][0], times, lambda *given: commands(*given, 0.52))
    assert_equal(result, "grid", times, expected)


def test_a_command_through_pre_is_on_time_with_a_loose_tolerance(bench, studies):
    """By 300 s, omc finds that `time >= at` has turned true only after a whole margin."""
    span = "-startTime=300", "-stopTime=300.5", "-stepSize=0.01"
    _, result = bench.run(*span, "-tolerance=1e-2", source__at=300.32)
    times = 300 + 0.02 * np.arange(26)
    expected = stepped(studies["TwoAreas"][0], times, lambda *given: commands(*given, 300.32))
    assert_equal(result, "grid", times, expected)


def test_a_drifting_clock_stops_the_run_and_the_advised_exchange_does_not_drift(bench):
    span = "-startTime=7000000", "-stopTime=7000004", "-stepSize=0.5", "-s=euler", "-noEventEmit"
    done = bench.attempt(*span, grid__exchange=0.001)
    advice = re.search(r"Bench\.grid: .* rounding has moved .* such as ([\d.]+),", done.stdout)
    assert done.returncode > 0 and float(advice[1]) == 2**-10
    _, result = bench.run(*span, grid__exchange=advice[1])
    assert result["time"].max() == 7000004


def test_a_plant_whose_power_is_a_fast_state_is_right_at_a_lagging_port(bench):
    _, result = bench.run(rate=300)
    rows = rows_at(result, 0.02 * np.arange(101))
    squared = (rows["grid.bus_7_vm"].to_numpy() / rows["grid.bus_7_vm"].iloc[0]) ** 2
    assert squared.min() < 0.7
    # Of a jump, the state has followed a little within the margins, and lacks a little at the end.
    share = 300 * 0.02 * 0.003 + np.exp(-300 * 0.02)
    bound = share * abs(np.diff(squared)).max() / squared.min()
    assert rows["grid.port_late_p_drawn"].to_numpy() == pytest.approx(50 * squared, rel=bound)


def test_a_solver_without_time_events_stops(bench):
    done = bench.attempt("-s=qss")
    assert done.returncode > 0 and "the solver has missed an exchange" in done.stdout


@pytest.mark.parametrize(("start", "stop"), [(9e6, 9e6 + 1), (8e6 - 0.1, 8e6 + 1)])
def test_a_time_beyond_the_grids_clock_is_refused_in_modelicas_terms(bench, start, stop):
    done = bench.attempt(f"-startTime={start}", f"-stopTime={stop}", "-stepSize=0.1")
    assert done.returncode > 0 and "start and stop times within 8e+06 s" in done.stdout
    assert "fmi2" not in done.stdout


@pytest.mark.slow
def test_units_check_and_a_derivative_of_an_output_is_refused(packages, tmp_path):
    model = """model Slope
      TwoAreas.Grid grid(
        bus_7_dp = 0, bus_8_faulted = false, branch_7_8_1_closed = true, gen_1_1_pref = 700,
        port_plant_p = 100, port_late_p = 50);
      Real copy = 2 * grid.gen_1_1_omega, slope = der(copy);
    end Slope;"""
    done = Program.build(tmp_path, "Slope", model, packages[:1], "--unitChecking").attempt()
    assert done.returncode > 0 and "der() of the grid's gen_1_1_omega" in done.stdout


@pytest.mark.parametrize("start", [-0.4, 0.1])
def test_any_start_time_and_a_stop_time_between_exchanges(bench, studies, start):
    _, result = bench.run(f"-startTime={start}", f"-stopTime={start + 1.01}", "-stepSize=0.01")
    times = start + 0.02 * np.arange(51)
    expected = stepped(studies["TwoAreas"][0], times, commands)
    assert_equal(result, "grid", [*times, start + 1.01], [*expected, expected[-1]])


@pytest.mark.parametrize("enabled", [True, False])
def test_parameters_reach_the_grid_without_another_build(bench, studies, enabled):
    _, result = bench.run(
        grid__exchange=0.1,
        grid__solver_step=0.002,
        grid__event_1_t=0.75,
        grid__event_1_enabled=str(enabled).lower(),
        grid__gen_1_1_genrou_h=4.0,
    )
    overrides = {
        "solver": {"step": 0.002},
        "event": [{"t": 0.75, "type": "load_step", "target": "bus_9", "p": 50.0}] * enabled,
        "parameters": {"gen_1_1.genrou.h": 4.0},
    }
    times = 0.1 * np.arange(21)
    assert_equal(result, "grid", times, stepped(studies["TwoAreas"][0], times, commands, overrides))


def test_the_log_has_each_warning_once_under_its_instance(bench):
    log, _ = bench.run(source__at=-1)
    assert len(re.findall(r"warning.*Bench\.twin: .*changed nothing", log)) == 1
    assert len(re.findall(r"warning.*Bench\.grid: bus_7_dp begins at 100, .* start, 0\.", log)) == 1
    assert "gen_1_1_pref" not in log and "port_plant_p" not in log


@pytest.mark.parametrize("solver", ["dassl", "euler"])
def test_a_grid_that_fails_stops_the_simulation(bench, solver):
    done = bench.attempt(f"-s={solver}", source__load=1e308)
    assert done.returncode > 0 and re.search(r"Bench\.grid: .*the worst equation is", done.stdout)
    assert read(bench.path.with_name("result.csv"))["time"].max() < 0.52


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"grid__gen_1_1_genrou_h": -1}, "Bench.grid: the value of gen_1_1.genrou.h is not"),
        ({"twin__solver_step": 0}, "Bench.twin: solver.step is 0"),
        ({"grid__exchange": 0}, "Bench.grid: exchange is 0"),
        ({"again": 1.04}, "bare: at 1.04 s the solver has missed an exchange"),
        ({"again": 1.0}, "bare: at 1 s the solver has missed an exchange, or gone back"),
    ],
)
def test_a_bad_parameter_or_a_call_out_of_order_stops_the_start(bench, parameters, message):
    done = bench.attempt(**parameters)
    assert done.returncode > 0 and message in done.stdout


@pytest.mark.parametrize(
    ("file", "message"),
    [("binaries/linux64/TwoAreas.so", "cannot load"), ("resources/system.bin", "cannot open")],
)
def test_a_missing_file_is_named(bench, packages, file, message):
    path = packages[0] / "Resources" / "FMU" / file
    aside = path.rename(path.with_name("aside"))
    try:
        done = bench.attempt()
    finally:
        aside.rename(path)
    assert done.returncode > 0 and message in done.stdout and path.name in done.stdout


def test_an_unconnected_input_is_an_error_that_names_it(packages, tmp_path):
    model = (
        "model Open TwoAreas.Grid grid(bus_7_dp = 0, bus_8_faulted = false, gen_1_1_pref = 700, "
        "port_plant_p = 100, port_late_p = 50); end Open;"
    )
    loading = f'loadFile("{packages[0]}/package.mo"); loadString("{model}");'
    printed = omc(tmp_path, f"{loading} translateModel(Open);")
    assert "Too few equations" in printed and "grid.branch_7_8_1_closed" in printed


def test_omc_reads_the_connectors_and_keeps_names_as_text(packages, tmp_path):
    printed = omc(
        tmp_path,
        f"""loadFile("{packages[0]}/package.mo");
        writeFile("comment", getClassComment(TwoAreas));
        writeFile("instance.json", getModelInstance(TwoAreas.Grid));""",
    )
    assert "Error" not in printed
    assert (tmp_path / "comment").read_text("utf-8").endswith(STUDY_NAME)
    # OMEdit draws the block from this.
    text = (tmp_path / "instance.json").read_text("utf-8")
    block = json.loads(text)
    assert "$error" not in text
    assert "<b>" not in block["annotation"]["Documentation"]["info"]
    placed = {
        each["name"]: each
        for each in block["elements"]
        if "Placement" in each.get("annotation", {})
    }
    extents = {str(each["annotation"]["Placement"]) for each in placed.values()}
    assert len(placed) == len(extents) == 11
    assert all(len(each["comment"]) > 10 for each in placed.values())
    assert BUS in placed["bus_7_dp"]["comment"]
    assert "MW" in str(placed["bus_7_dp"]["modifiers"]["unit"])
