"""Central differences of whole runs, to hold derivatives against."""

import numpy as np

import gridoxide
from gridoxide.study import load_study

TIGHT = {"tolerance": 1e-11}


def on_steps(times, values, step):
    """The last row at each multiple of the step. Others move with the parameters."""
    ticks = times / step
    is_last = np.r_[np.diff(times) > 1e-12, True]
    return values[is_last & (np.abs(ticks - np.round(ticks)) < 1e-7)]


def rows_with(study, name, value):
    events, parameters = list(study.events), dict(study.parameters)
    if name.startswith("event_"):
        number = int(name.removeprefix("event_").removesuffix(".t")) - 1
        moved = events[number].t
        events = [e.model_copy(update={"t": value}) if e.t == moved else e for e in events]
    elif name.count(".") == 2:
        parameters[name] = value
    changes = {"events": events, "parameters": parameters}
    simulation, parts = gridoxide.Simulation(study.model_copy(update=changes)), []
    if name.count(".") == 1 and not name.startswith("event_"):
        assert simulation.set(name, value)
    with simulation.record(lambda rows: parts.append(rows.copy())):
        simulation.advance_to(simulation.end)
    rows = np.concatenate(parts)
    return on_steps(rows[:, 0], rows[:, 1:], study.solver.step)


def errors(path, parameters, outputs, overrides=None, share=1e-4):
    """For each pair, the largest difference over the largest derivative. A pair with hardly any
    is judged against the size that the differences can resolve."""
    tables = dict(overrides or {})
    tables |= {"solver": TIGHT | tables.get("solver", {}), "interface": {"outputs": outputs}}
    study = load_study(path, tables)
    found, worst = gridoxide.sensitivities(study, parameters, outputs), {}
    levels = np.array([max(np.abs(found.result[name]).max(), 1.0) for name in found.outputs])
    times = on_steps(found.t, found.t, study.solver.step)
    for number, (name, value) in enumerate(found.values.items()):
        change = share * found.sizes[name] * (0.1 if name.startswith("event_") else 1.0)
        above, below = (rows_with(study, name, value + side * change) for side in (1, -1))
        expected = (above - below) / (2 * change)
        ours = on_steps(found.t, found.derivatives[:, :, number], study.solver.step)
        # At an event that moves, an output jumps from one side of the row to the other.
        jumps = found.t[1:][np.diff(found.t) == 0] if name.startswith("event_") else []
        is_smooth = ~np.isin(times, jumps)
        sizes = np.maximum(
            np.abs(expected[is_smooth]).max(axis=0), 1e4 * TIGHT["tolerance"] * levels / change
        )
        shares = np.abs(ours - expected)[is_smooth].max(axis=0) / sizes
        worst |= {(output, name): each for output, each in zip(found.outputs, shares, strict=True)}
    return found, worst


def assert_agree(path, parameters, outputs, overrides=None, share=1e-4):
    found, worst = errors(path, parameters, outputs, overrides, share)
    apart = [f"{pair}: {each:.1e}" for pair, each in worst.items() if not each < 1e-4]
    assert not apart, "\n".join(apart)
    assert all(found.derivatives.any(axis=(0, 1))), found.warnings
    return found
