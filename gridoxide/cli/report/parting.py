"""Which machines lost synchronism with the rest, and what had happened to them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridoxide.cli.report.lead_up import SLACK, actions, low_voltage, swings
from gridoxide.cli.report.network import bus_labels, buses_of
from gridoxide.cli.report.recording import Recording
from gridoxide.network.grid import Flags, IndexArray, Reals
from gridoxide.network.islands import connected_labels
from gridoxide.simulation.results.timeline import Happening
from gridoxide.system.system import System

_MOST_LISTED = 6
_FINE = 0.05  # s between rows: ten to a cycle of a fast swing
_NEAR_LIMIT = 0.1  # share of the swing limit, within which a row shows the groups of the loss


class Machine(NamedTuple):
    name: str
    label: str  # of its bus
    power: float  # MW, in the network file
    lowest_voltage: float  # at its bus, before the loss
    angles: list[float]  # at each of the parting's `instants`
    frequencies: list[float]


class Parting(NamedTuple):
    sentences: list[str]
    instants: list[str]  # the start, the last of several actions, and the loss; or a row's time
    parted: list[Machine]  # the first few
    opposite: Machine  # of those that stayed, the farthest from them


def parting(
    system: System,
    recording: Recording,
    stability: Mapping[str, Any],
    happenings: Sequence[Happening],
) -> Parting:
    """For a run that has lost synchronism. `happenings` are in order of time."""
    t, angle, frequency, voltage, _ = recording.columns()
    grid, names, lost_at = system.grid, recording.overview.machines, stability["lost_at"]
    times = sorted({each.time for each in happenings if each.time < lost_at})
    last_action = {"last action": times[-1]} if times[1:] else {}
    instants = {"start": t[0], **last_action, "loss": lost_at}
    # The row before an action, since that may trip a machine, or move the centre of inertia.
    rows = [_nearest_row(t, time) for time in instants.values()]
    headings = [
        name if abs(t[row] - time) <= SLACK else f"{t[row]:.4g} s"
        for row, (name, time) in zip(rows, instants.items(), strict=True)
    ]
    # `loss` may lie on either side of the loss, but the rows `before` never pass it.
    loss = rows[-1]
    before = slice(loss + 1 if t[loss] <= lost_at + SLACK else loss)
    acted = min(_nearest_row(t, times[-1]) if times else 0, before.stop - 1)
    gap = np.diff(t[acted : np.searchsorted(t, lost_at - SLACK) + 1]).max(initial=0.0)
    is_coarse = bool(gap > _FINE + SLACK)

    bus = system.engine.sources.bus[system.engine.watch.machines.source]
    island = connected_labels(grid, recording.closed_at(lost_at))[bus]
    moved = angle[loss] - np.nan_to_num(angle[0])
    pair = [names.index(stability[key]) for key in ("ahead", "behind")]
    together = np.flatnonzero((island == island[pair[0]]) & np.isfinite(moved))
    slipped = np.isin(names, stability["slipped"] or [])
    parted, stayed, runs_ahead = _groups(np.union1d(together, pair), np.nan_to_num(moved), slipped)
    share = np.radians(moved[pair[0]] - moved[pair[1]]) / system.study.screen.swing_limit
    is_near = abs(t[loss] - lost_at) <= _FINE / 2 or abs(share - 1) <= _NEAR_LIMIT
    if not is_near:  # the verdict, which sees every step, still knows the pair
        parted, stayed = np.array(pair[:1]), np.array(pair[1:])

    labels, own_voltage = bus_labels(grid), voltage[before, bus]
    powers = dict(zip(grid.units.name, grid.base_mva * grid.units.power.real, strict=True))

    def machine(k: int) -> Machine:
        label = "".join(labels.get(each, "") for each in buses_of(names[k]))
        history = angle[rows, k].tolist(), frequency[rows, k].tolist()
        return Machine(names[k], label, powers.get(names[k], 0), own_voltage[:, k].min(), *history)

    def group(members: IndexArray) -> str:
        total = sum(powers.get(names[k], 0.0) for k in members)
        return f"{len(members):,} machine{'s' * (len(members) > 1)} with {total:,.0f} MW"

    leader, weakest = parted[0], np.where(voltage[loss] > 0, voltage[loss], np.inf).argmin()
    place = f"{grid.buses.name[weakest]} {grid.buses.label[weakest]}".strip()
    apart, slip = (each[before, leader] - each[before, stayed[-1]] for each in (angle, frequency))
    when = "the loss" if headings[-1] == "loss" else f"{headings[-1]}, the row nearest the loss"
    sentences = [
        *actions(happenings, lost_at),
        *low_voltage(names[leader], t, own_voltage[:, leader], frequency[:, leader], times),
        *swings(apart, slip, acted, is_coarse),
    ]
    if is_near:
        way, lowest = "ran ahead of" if runs_ahead else "fell behind", voltage[loss, weakest]
        sentences.insert(0, f"{group(parted)} {way} {group(stayed)}.")
        sentences.append(f"At {when}, the voltage is lowest at {place}: {lowest:.2f} pu.")
    else:
        sentences.append("No row is near enough to the loss to show its groups or its voltages.")
    if is_coarse:
        sentences.append(_too_coarse(gap, is_thinned=len(t) < recording.row_count))
    listed = [machine(k) for k in parted[:_MOST_LISTED]]
    return Parting(sentences, headings, listed, machine(stayed[-1]))


def _groups(
    machines: IndexArray, moved: Reals, slipped: Flags
) -> tuple[IndexArray, IndexArray, bool]:
    """Those that went on to slip have parted, if the leader at either end is one of them.
    Otherwise they are split at the widest gap in angle, and it is the group that has moved more.

    Returns that group, the other, and whether it is ahead. They run from its far end to theirs.
    """
    order = machines[np.argsort(moved[machines], kind="stable")]
    has_slipped = slipped[order]
    if has_slipped[0] != has_slipped[-1]:
        way = -1 if has_slipped[-1] else 1
        return order[has_slipped][::way], order[~has_slipped][::way], way < 0
    behind, ahead = np.split(order, [np.diff(moved[order]).argmax() + 1])
    if abs(moved[ahead].mean()) >= abs(moved[behind].mean()):
        return ahead[::-1], behind[::-1], True
    return behind, ahead, False


def _nearest_row(t: Reals, time: float) -> int:
    """An action has two rows. Of those at `time` it is the earlier; of others, the nearer side."""
    after = min(int(np.searchsorted(t, time - SLACK)), len(t) - 1)
    return after - 1 if after and time - t[after - 1] < t[after] - time else after


def _too_coarse(gap: float, is_thinned: bool) -> str:
    cure = (
        "A shorter run keeps more of them"
        if is_thinned
        else "For finer ones, set [solver] output_interval = 0.01, with a step no longer than that"
    )
    return (
        f"The rows before the loss are up to {gap:.2g} s apart, which is too coarse to follow it: "
        f"a swing or a lower voltage may lie between them. {cure}."
    )
