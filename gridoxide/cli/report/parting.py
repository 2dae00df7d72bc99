"""Which machines lost synchronism with the rest, and what had happened to them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridoxide.cli.report.network import bus_labels, buses_of
from gridoxide.cli.report.recording import Recording
from gridoxide.network.grid import Flags, IndexArray, Reals
from gridoxide.network.islands import connected_labels
from gridoxide.simulation.results.timeline import Happening
from gridoxide.system.system import System

_MOST_LISTED = 6
_LOW_VOLTAGE = 0.7  # pu
_LEAST_SLIP = 0.02  # Hz between two machines; less is no swing
_SLACK = 1e-9  # s


class Machine(NamedTuple):
    name: str
    label: str  # of its bus
    power: float  # MW, in the network file
    lowest_voltage: float  # at its bus, before the loss
    angles: list[float]  # at each of the parting's `instants`
    frequencies: list[float]


class Parting(NamedTuple):
    sentences: list[str]
    instants: list[str]  # the start, the last action if there were several, and the loss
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
    rows = np.searchsorted(t, np.array([*instants.values()]) - _SLACK).clip(max=len(t) - 1)
    loss = rows[-1]

    bus = system.engine.sources.bus[system.engine.watch.machines.source]
    island = connected_labels(grid, recording.closed_at(lost_at))[bus]
    moved = angle[loss] - np.nan_to_num(angle[0])
    pair = [names.index(stability[key]) for key in ("ahead", "behind")]
    together = np.flatnonzero((island == island[pair[0]]) & np.isfinite(moved))
    slipped = np.isin(names, stability["slipped"] or [])
    parted, stayed, runs_ahead = _groups(np.union1d(together, pair), np.nan_to_num(moved), slipped)

    labels, own_voltage = bus_labels(grid), voltage[: loss + 1, bus]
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
    sentences = [
        f"{group(parted)} {'ran ahead of' if runs_ahead else 'fell behind'} {group(stayed)}.",
        *_actions(happenings, lost_at),
        *_low_voltage(names[leader], t, own_voltage[:, leader], frequency[:, leader], times),
        *_swings(frequency[: loss + 1, leader] - frequency[: loss + 1, stayed[-1]]),
        f"At the loss, the voltage is lowest at {place}: {voltage[loss, weakest]:.2f} pu.",
    ]
    listed = [machine(k) for k in parted[:_MOST_LISTED]]
    return Parting(sentences, list(instants), listed, machine(stayed[-1]))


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


def _actions(happenings: Sequence[Happening], lost_at: float) -> Iterator[str]:
    if not (before := [each for each in happenings if each.time < lost_at]):
        return

    def all_at(time: float) -> str:
        texts = [each.text for each in happenings if each.time == time]
        return "; ".join(texts[:2]) + (f"; and {len(texts) - 2:,} more" if texts[2:] else "")

    first, last = before[0].time, before[-1].time
    yield f"The first action, at {first:.6g} s: {all_at(first)}."
    if last > first:
        yield f"The last before the loss, {last - first:.6g} s later: {all_at(last)}."
    elif later := happenings[len(before) :]:
        yield f"The next comes after the loss, at {later[0].time:.6g} s: {all_at(later[0].time)}."


def _low_voltage(
    name: str, t: Reals, voltage: Reals, frequency: Reals, actions: Sequence[float]
) -> Iterator[str]:
    """A dip in which the machine sped up, up to the last action: any later one is the slip's."""
    is_low = voltage < _LOW_VOLTAGE
    first = int(is_low.argmax())
    if not (first and is_low[first] and actions and t[first - 1] <= actions[-1] + _SLACK):
        return
    last = min(first + int(np.append(is_low[first:], False).argmin()), len(voltage) - 1)
    if actions[-1] > t[first] + _SLACK:
        last = min(last, int(np.searchsorted(t, actions[-1] - _SLACK)))
    if frequency[last] > frequency[first]:
        yield (
            f"For {t[last] - t[first]:.3g} s the voltage at {name} was under {_LOW_VOLTAGE} pu, "
            f"which limits the power that it can deliver, and it sped up from "
            f"{frequency[first]:.2f} to {frequency[last]:.2f} Hz."
        )


def _swings(slip: Reals) -> Iterator[str]:
    """`slip` is the difference of frequency between the two groups' farthest machines."""
    ways = np.sign(slip[abs(slip) > _LEAST_SLIP])
    if turns := np.count_nonzero(np.diff(ways)):
        often = "once" if turns == 1 else f"{turns} times"
        yield f"They held in the first swing: the angle turned back {often} before the loss."
