"""What the rows show of the time before a loss of synchronism, in sentences."""

from collections.abc import Iterator, Sequence

import numpy as np

from gridoxide.network.grid import Reals
from gridoxide.simulation.results.timeline import Happening

SLACK = 1e-9  # s
_LOW_VOLTAGE = 0.7  # pu
_LEAST_SLIP = 0.02  # Hz between two machines; less is no swing
_LEAST_TRAVEL = 5.0  # degrees; a swing that an action stops sooner is not that action's own


def actions(happenings: Sequence[Happening], lost_at: float) -> Iterator[str]:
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


def low_voltage(
    name: str, t: Reals, voltage: Reals, frequency: Reals, times: Sequence[float]
) -> Iterator[str]:
    """A dip in which the machine sped up, up to the last action: any later one is the slip's.

    `times` are the actions'. Of several dips, it is the last that an action began.
    """
    is_low = voltage < _LOW_VOLTAGE
    starts = 1 + np.flatnonzero(is_low[1:] & ~is_low[:-1])
    if not times or not len(starts := starts[t[starts - 1] <= times[-1] + SLACK]):
        return
    sudden = starts[t[starts] - t[starts - 1] <= SLACK]
    first = int(sudden[-1] if len(sudden) else starts[0])
    last = first + int(np.append(is_low[first:], False).argmin()) - 1
    if times[-1] > t[first] + SLACK:
        last = min(last, int(np.searchsorted(t, times[-1] - SLACK)))
    if frequency[last] > frequency[first]:
        yield (
            f"For {t[last] - t[first]:.3g} s the voltage at {name} was under {_LOW_VOLTAGE} pu, "
            f"which limits the power that it can deliver, and it sped up from "
            f"{frequency[first]:.2f} to {frequency[last]:.2f} Hz."
        )


def swings(apart: Reals, slip: Reals, acted: int, is_coarse: bool) -> Iterator[str]:
    """Counts from the row `acted`, the last action's, since earlier ones may have rung the grid.

    `apart` and `slip` are the differences of angle and frequency between the groups' farthest
    machines. Coarse rows can show that the angle turned, but not that it did not.
    """
    moving = np.flatnonzero(abs(slip) > _LEAST_SLIP)
    turned = np.flatnonzero(np.diff(np.sign(slip[moving])))
    # Each turn comes after the last row of the swing that it ends.
    ends = moving[turned]
    later = ends[ends >= acted]
    if len(later) and abs(slip[acted]) > _LEAST_SLIP:
        onward = np.sign(slip[acted]) * (apart[acted : later[0] + 2] - apart[acted])
        later = later[int(onward.max() < _LEAST_TRAVEL) :]
    if len(later):
        often = "at least " * is_coarse + _often(len(later))
        since = " after the last action" * (len(later) < len(ends))
        yield f"They held in the first swing{since}: the angle turned back {often} before the loss."
    elif len(ends) and not is_coarse:
        yield "They parted in the first swing after the last action, though they had swung before."


def _often(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
