"""Imposes the network's conditions on a Jacobian, and refers its angles to a machine's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array

from gridoxide.analysis.jacobian import NO_ANGLE, PADE_ORDER, Jacobian
from gridoxide.analysis.point import Point
from gridoxide.analysis.readings import output_matrix
from gridoxide.assembly import Assembly, Options
from gridoxide.assembly.kinds import Array, Sparse
from gridoxide.devices.signals import Resolved
from gridoxide.errors import GridoxideError, listing

# In 1/s. A part of an eigenvalue below this is round-off, or takes months to show.
NEUTRAL = 1e-7
# An equation further from balance than this, in pu or rad/s, is in no steady state.
_STEADY = 1e-3
# Turning a whole island changes no sum by more than this share of its terms.
_CANCELLED = 1e-7


@dataclass(frozen=True)
class Descriptor:
    """E·dx/dt = A·x + B·u and y = C·x + D·u, where E is 1 for the first `states` and then 0."""

    a: Sparse
    b: Sparse
    c: Sparse
    d: Sparse
    states: int
    names: Array
    reference: Array  # for each state, the angle from which it is measured; or -1
    options: Options

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def is_reference(self) -> Array:
        """The angles that stay absolute. Nothing but outputs depends on them."""
        return np.asarray(self.reference == np.arange(self.states))

    def equation_name(self, number: int) -> str:
        return f"the equation of {self.names[number]}"

    def part(self, kept: Array) -> "Descriptor":
        place, states = np.r_[np.where(kept, np.cumsum(kept) - 1, -1), -1], kept[: self.states]
        return Descriptor(
            a=self.a[kept][:, kept],
            b=self.b[kept],
            c=self.c[:, kept],
            d=self.d,
            states=int(states.sum()),
            names=self.names[kept],
            reference=place[self.reference[states]],
            options=self.options,
        )

    def between_inputs_and_outputs(self) -> "Descriptor":
        """Without the unknowns that no input moves or that no output shows."""
        moved = _reached(abs(self.a), abs(self.b).sum(axis=1) > 0)
        return self.part(moved & _reached(abs(self.a.T), abs(self.c).sum(axis=0) > 0))


def _reached(links: Sparse, reached: Array) -> Array:
    while ((wider := reached | (links @ reached > 0)) != reached).any():
        reached = wider
    return reached


def describe(
    point: Point, inputs: Sequence[Resolved], outputs: Sequence[Resolved]
) -> tuple[Descriptor, list[str]]:
    """The linear model, and what its user should know about it."""
    jacobian = Jacobian(point, inputs)
    readings = output_matrix(jacobian, outputs)
    names, mass, running, rate, island, rank = map(np.array, zip(*jacobian.unknowns, strict=True))
    size, slopes = len(names), jacobian.matrix().tocoo()
    assembly = Assembly(size)
    used = running[slopes.row] & running[slopes.col]
    assembly.add_segment(slopes.row[used], slopes.col[used], slopes.data[used])
    point.impose_network(assembly, jacobian.voltages)
    absolute = assembly.matrix()
    _require_finite(absolute, names)
    _require_finite(readings, [each.signal.name for each in outputs])

    moving = _moving(absolute, running, mass != 0)
    turn = _turn(jacobian, absolute, island, rank, running & ~moving, running & moving)
    is_reference, relative = turn.diagonal() != 0, turn - diags_array(turn.diagonal())
    between_states = diags_array(1.0 * (mass != 0)) @ relative
    per_second = diags_array(1 / np.where(mass != 0, mass, 1.0))
    to_rates = (eye_array(size) - between_states) @ per_second
    assembly.set_row_transform(to_rates @ assembly.row_transform())
    assembly.set_variable_transform(eye_array(size) + relative)
    whole = csr_array(assembly.matrix() @ diags_array(1.0 * ~is_reference))
    turned = readings @ turn
    turned = turned * (abs(turned) > _CANCELLED * abs(readings) @ abs(turn))
    readings = csr_array(readings @ diags_array(1.0 * ~is_reference) + turned)

    is_input = np.arange(size) < len(inputs)
    states = np.flatnonzero(moving & (mass != 0))
    order = np.r_[states, np.flatnonzero(moving & (mass == 0) & ~is_input)]
    reference, among_states = np.full(len(states), -1), turn[states][:, states].tocoo()
    reference[among_states.row] = among_states.col
    descriptor = Descriptor(
        a=whole[order][:, order],
        b=whole[order][:, is_input],
        c=readings[:, order],
        d=readings[:, is_input],
        states=len(states),
        names=names[order],
        reference=reference,
        options=point.system.linear,
    )
    is_meter = rank < 0
    # Off nominal frequency, steady angles all advance together.
    imbalance = np.abs(rate - between_states @ rate) * (running & ~is_reference & ~is_meter)
    return descriptor, list(_notes(jacobian, names, imbalance * (mass != 0)))


def _require_finite(matrix: Sparse, names: Sequence[str] | Array) -> None:
    entries = matrix.tocoo()
    if len(rows := entries.row[~np.isfinite(entries.data)]):
        raise GridoxideError(f"{names[rows[0]]} has no finite slope at this operating point.")


def _moving(slopes: Sparse, moving: Array, is_state: Array) -> Array:
    """Leaves out the states that nothing drives, such as an infinite bus's angle."""
    while (still := moving & is_state & (abs(slopes) @ moving == 0)).any():
        moving = moving & ~still
    return moving


def _turn(
    jacobian: Jacobian, slopes: Sparse, island: Array, rank: Array, fixed: Array, free: Array
) -> Sparse:
    """In the column of each island's reference angle, how its unknowns move when it all turns."""
    point, size = jacobian.point, len(island)
    turn = coo_array((size, size))
    for number in np.setdiff1d(island[free & (rank >= 0)], np.r_[NO_ANGLE, island[fixed]]):
        angles, buses = np.flatnonzero(free & (island == number)), point.island == number
        motion = np.zeros(size)
        motion[angles] = 1.0
        motion[jacobian.voltages[buses].ravel()] = (1j * point.voltage[buses]).view(np.float64)
        allowed = _CANCELLED * abs(slopes) @ np.abs(motion) + 10 * point.engine.options.tolerance
        # A model of the user's own may tie an island to the frame, as an infinite bus does.
        if (np.abs(slopes @ motion) <= allowed).all():
            rows = np.flatnonzero(motion)
            column = np.full(len(rows), angles[np.argmax(rank[angles])])
            turn += coo_array((motion[rows], (rows, column)), (size, size))
    return turn.tocsr()


def _notes(jacobian: Jacobian, names: Array, imbalance: Array) -> Iterator[str]:
    point = jacobian.point
    if imbalance.max() > _STEADY:
        yield (
            f"At {point.simulation.time:g} s the system is in no steady state: the equation of "
            f"{names[imbalance.argmax()]} is out of balance by {imbalance.max():.2g}. The results "
            "hold for that instant only. Choose a later time."
        )
    stopped = {
        f"{kind.plural.capitalize()} that are tripped or at a dead bus are left out": [
            group.names[member][0]
            for group in kind.groups
            if group.elements[0].models
            for member in np.flatnonzero(~point.running(group).any(axis=1))
        ]
        for kind in point.system.case.kinds
        if not kind.is_beside
    }
    latched = [
        each for each in jacobian.at_position[point.latched] if jacobian.unknowns[each].running
    ]
    subjects = {
        f"Delays are replaced by Padé approximants of order {PADE_ORDER}": jacobian.delays,
        "States that a limit holds stay on it": names[latched].tolist(),
        "Variables that stand just at a limit make the model hold for one direction at best": (
            point.on_their_limits()
        ),
        "Controllers are taken as continuous, with no delay from their sampling, and drive no "
        "switch or parameter": point.system.script.samplers.names,
        "The linear model cannot see into blocks, so their outputs are held and their dynamics "
        "are missing": [block.place for block in point.system.study.blocks],
        **stopped,
    }
    yield from (f"{text}: {listing(found)}." for text, found in subjects.items() if found)
