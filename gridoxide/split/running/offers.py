"""What a part tells all the others in each round."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridoxide.network.grid import Flags, IndexArray, Phasors, Reals


class Network(NamedTuple):
    """A part as its shared buses see it, apart from its sources. Only switching changes this."""

    admittance: Phasors  # a matrix
    island: IndexArray  # for each bus, the first of them that the part itself connects it to
    is_fed: Flags  # by a source of the part's own
    faults: int  # that are on in it


class Report(NamedTuple):
    time: float
    gap: float = 0.0  # pu of voltage, between its sources and what the others hold of them
    is_due: float = 0.0  # 1 if an event or a relay's action waits at this instant
    has_jumped: float = 0.0  # 1 if it has done something since the last round that others must see
    was_upset: float = 0.0  # 1 if that came between two exchanges
    next_event: float = np.inf
    is_disturbed: float = 0.0  # 1 if its damped steps begin at this instant
    damps: float = 0.0  # 1 if its next step filters the rates
    swing: float = 0.0  # rad: the largest that it has seen so far


class Offer(NamedTuple):
    report: Report
    sources: Phasors  # its Norton currents, each in its frame; or their rates in a damped step
    on_arrival: Phasors  # before anything that was done at this instant; or the second solve's
    travel: Reals  # the least and then the most that machines in each bus's island have turned
    motion: Reals  # their inertia, and then its sum times their speed; see `Frames.own_motion`
    network: Network | None  # if it has changed


def packed(offer: Offer) -> bytes:
    network = offer.network
    phasors = [offer.sources, offer.on_arrival, *([network.admittance] if network else [])]
    reals: list[ArrayLike] = [offer.report, offer.travel, offer.motion]
    reals += [network.island, network.is_fed, [network.faults]] if network else []
    first = np.concatenate([each.ravel() for each in phasors], dtype="<c16")
    return first.tobytes() + np.concatenate([np.ravel(e) for e in reals], dtype="<f8").tobytes()


def unpacked(message: bytes, count: int) -> Offer:
    """`count` is the number of the sender's shared buses."""
    numbers, fields = np.frombuffer(message, "<f8"), len(Report._fields)
    has_network = len(numbers) > 8 * count + fields
    first = 4 * count + 2 * count * count * has_network
    phasors, reals = numbers[:first].view("<c16"), numbers[first + fields :]
    network = None
    if has_network:
        island, is_fed = reals[4 * count : -1].reshape(2, count)
        admittance = phasors[2 * count :].reshape(count, count)
        network = Network(admittance, island.astype(np.int64), is_fed != 0, int(reals[-1]))
    report = Report(*numbers[first : first + fields].tolist())
    sources, on_arrival = phasors[: 2 * count].reshape(2, count)
    travel, motion = reals[: 4 * count].reshape(2, 2, count)
    return Offer(report, sources, on_arrival, travel, motion, network)
