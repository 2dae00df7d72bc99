"""The derivatives of the flat start with respect to models' fields.

The start is solved to round-off, and so central differences of it are right to about 1e-10. Its
two sides also show where it has a corner or a jump, and so no derivative.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest

import numpy as np

from gridoxide.analysis.sensitivity.parameters import Choice, Field
from gridoxide.analysis.sensitivity.tangents import arrays_of
from gridoxide.compiler import one_thread_traces
from gridoxide.devices.tuning import CHANGES_FORM, DERIVED_FIELDS
from gridoxide.engine.codes import FIRST_PARAMETER, Derived, Operation, Probe
from gridoxide.language.maths import Expr
from gridoxide.language.trace import Values, column
from gridoxide.network.grid import IndexArray
from gridoxide.simulation import Simulation
from gridoxide.system.start import fill_start, start_group

_STEP = 1e-5  # of a field's size
_MOST_BEND, _ROUND_OFF = 1e-2, 1e-8
_STARTED = "devices_x", "devices_data", "fixed_outputs"
_MOVE = "Give it a value a little away from there, under [parameters]."
_ZERO_TIME = "it sets a time that is zero, and cannot be less"

Seeds = dict[str, tuple[IndexArray, Values]]
"""For arrays of the engine: some cells, and their derivatives for a change of the field's size."""


def start_seeds(simulation: Simulation, choice: Choice) -> dict[str, Seeds]:
    """By each field's name. The choice loses those that have no derivative."""
    system = simulation._system
    for field in [each for each in choice.parameters if isinstance(each, Field)]:
        trace = field.group.trace
        if _changes_any(field, [*trace.decisions, *(each.is_used for each in trace.triggers)]):
            choice.leave_out(field, f"a change to it {CHANGES_FORM}", _MOVE)
        elif _is_tuned(simulation, field):
            choice.leave_out(field, "the study sets a parameter of its device during the run")
    fields = [each for each in choice.parameters if isinstance(each, Field)]
    # Controllers start from other devices' outputs, and some outputs are copies of the start.
    engine = system.engine
    is_whole = bool(system.script.samplers.names) or Probe.FIXED in engine.outputs.kind
    saved, seeds = system.memory.saved.copy(), dict[str, Seeds | str]()
    system.warnings.checkpoint()
    for together in [[each] for each in fields] if is_whole else _rounds(fields):
        # The middle is last, and leaves the group as it was.
        sides = [_started(simulation, together, side, is_whole) for side in (1, -1, 0)]
        seeds |= {each.name: _differences(simulation, each, sides, is_whole) for each in together}
    system.warnings.rollback()
    system.warnings.commit()
    system.load_saved(saved)
    for field in fields:
        if isinstance(reason := seeds[field.name], str):
            choice.leave_out(field, reason, _MOVE)
    return {name: each for name, each in seeds.items() if not isinstance(each, str)}


@contextmanager
def _moved(fields: list[Field], side: int) -> Iterator[None]:
    for each in fields:
        each.group.trace.values[each.key][each.member] = each.value + side * _STEP * each.size
    try:
        yield
    finally:
        for each in fields:
            each.group.trace.values[each.key][each.member] = each.value


@one_thread_traces()
def _changes_any(field: Field, conditions: list[Expr]) -> bool:
    trace, answers = field.group.trace, []
    if field.key not in trace.parameters:
        return False
    for side in (1, -1, 0):
        with _moved([field], side):
            answers.append(trace.evaluate_column(column([1.0, *conditions]))[field.member] != 0)
    return bool(np.any(answers != answers[-1]))


def _is_tuned(simulation: Simulation, field: Field) -> bool:
    engine, group = simulation._engine, field.group
    writes = engine.commands.writes
    inputs = writes.slot[writes.operation == Operation.SET_INPUT]
    inputs = np.r_[inputs, engine.profiles.input, engine.samplers.drive_input]
    own = group.slots("parameters", range(group.height("parameters")))[field.member]
    return bool(np.isin(FIRST_PARAMETER + own, inputs).any())


def _rounds(fields: list[Field]) -> Iterator[list[Field]]:
    """A group starts all its devices at once, so a round takes one field of each."""
    by_group: dict[int, dict[int, list[Field]]] = defaultdict(lambda: defaultdict(list))
    for each in fields:
        by_group[id(each.group)][each.member].append(each)
    for members in by_group.values():
        for together in zip_longest(*members.values()):
            yield list(filter(None, together))


def _started(
    simulation: Simulation, fields: list[Field], side: int, is_whole: bool
) -> dict[str, Values]:
    system, group = simulation._system, fields[0].group
    with _moved(fields, side):
        if is_whole:
            system.load_saved(simulation._blank)
            fill_start(system, {})
        else:
            start_group(group, system.start_point)
        arrays = arrays_of(system.engine)
        numbers = {name: arrays[name].copy() for name in _STARTED}
        for field in fields:
            for name, index, value in _derived(simulation, field):
                numbers.setdefault(name, np.zeros(len(arrays[name])))[index] = value
    return numbers


@one_thread_traces()
def _derived(simulation: Simulation, field: Field) -> list[tuple[str, int, float]]:
    """The numbers of its device that lie in the engine's other tables."""
    group, member, relays = field.group, field.member, simulation._engine.relays
    found = [
        (DERIVED_FIELDS[each.array], each.indices[member], each.expression)
        for each in group.tuning.derived
    ]
    for number, trigger in enumerate(group.trace.triggers):
        relay = group.relays(number)[member]
        conditions = relays.conditions[slice(*relays.first_condition[relay : relay + 2])]
        for condition, level in zip(
            conditions[bool(trigger.excess) :], trigger.levels, strict=False
        ):
            found.append(("conditions_bound", condition, level.sign * level.threshold))
    values = group.trace.evaluate_column(column([1.0, *(each[2] for each in found)]))[member, 1:]
    return [(name, index, value) for (name, index, _), value in zip(found, values, strict=True)]


def _differences(
    simulation: Simulation, field: Field, sides: list[dict[str, Values]], is_whole: bool
) -> Seeds | str:
    """Or else the reason why there are none."""
    own = defaultdict[str, list[int]](list)
    for name, index, _ in _derived(simulation, field):
        own[name].append(index)
    cells = {name: np.array(indices) for name, indices in own.items()}
    if is_whole:
        cells |= {name: np.arange(len(sides[0][name])) for name in _STARTED}
    else:
        for array in ("x", "data"):
            rows = range(field.group.height(array))
            cells[f"devices_{array}"] = field.group.slots(array, rows)[field.member]
    times = [name for kind, name in DERIVED_FIELDS.items() if kind != Derived.INERTIA]
    seeds: Seeds = {}
    for name, indices in cells.items():
        above, below, middle = (each[name][indices] for each in sides)
        # A constant that no equation uses, such as the inverse of a zero, may be infinite.
        moves = ((above != middle) | (below != middle)) & ~np.isnan([above, below, middle]).all(0)
        above, below, middle, indices = (each[moves] for each in (above, below, middle, indices))
        if name in times and (middle == 0).any():
            return _ZERO_TIME
        allowed = _MOST_BEND * np.abs(above - below) + _ROUND_OFF * (1 + np.abs(middle))
        with np.errstate(invalid="ignore"):
            if not (np.isfinite(middle) & (np.abs(above + below - 2 * middle) <= allowed)).all():
                return "the model or its start has a corner at this value"
        seeds[name] = indices, (above - below) / (2 * _STEP)
    return seeds
