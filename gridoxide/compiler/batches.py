"""Sorts the instances of a device into batches, each of which shares one set of equations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gridoxide.compiler.equations import Equations
from gridoxide.language import Model, Wiring, scope_of
from gridoxide.language.trace import Trace, Values


@dataclass(frozen=True)
class Element:
    """A wiring and the models on it. A device is one element, or several that share signals."""

    wiring: type[Wiring]
    models: tuple[type[Model], ...]


@dataclass(frozen=True)
class Batch:
    members: NDArray[np.int64]  # which of the instances
    equations: Equations

    @property
    def trace(self) -> Trace:
        return self.equations.trace

    def parameter_table(self) -> Values:
        """One row for each member."""
        return np.stack([self.trace.values[name] for name in self.trace.parameters], axis=1)


def trace_batches(
    elements: tuple[Element, ...], values: dict[str, Values], kept: Sequence[re.Pattern[str]] = ()
) -> Iterator[Batch]:
    """`values` holds each parameter, under its scope and name, for every instance."""
    waiting = np.arange(len(next(iter(values.values()))))
    while len(waiting):
        trace = Trace({name: column[waiting] for name, column in values.items()}, kept)
        _run_equations(elements, trace)
        alike = trace.alike
        trace.values = {name: column[alike] for name, column in trace.values.items()}
        trace.alike = alike[alike]
        yield Batch(waiting[alike], Equations(trace))
        waiting = waiting[~alike]


def _run_equations(elements: tuple[Element, ...], trace: Trace) -> None:
    wirings = [element.wiring(trace, scope_of(number)) for number, element in enumerate(elements)]
    for number, (element, wiring) in enumerate(zip(elements, wirings, strict=True)):
        wiring.partners = [other for other in wirings if other is not wiring]
        for model in element.models:
            own = model(trace, scope_of(number, model))
            if own.has_effect(wiring):
                own.equations(wiring)
                wiring.models.append(own)
            else:
                trace.idle.append(own.scope)
    for wiring in wirings:
        wiring.equations(wiring)
        wiring.connect_loose_wires()
