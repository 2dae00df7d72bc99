"""An FMU's study with one choice of parameters, driven by lists in the manifest's order."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gridoxide import InputError, Simulation
from gridoxide_fmu.manifest import Manifest, Parameter
from gridoxide_fmu.parameters import as_overrides
from gridoxide_fmu.ramps import ramping
from gridoxide_fmu.turns import Reads, Turns


class Model:
    def __init__(
        self, manifest: Manifest, resources: Path, overrides: Mapping[str, Any] | None = None
    ):
        self._manifest, self._resources = manifest, resources
        self.simulation = Simulation(resources / manifest.study, overrides)
        self._parameters = [each.start for each in manifest.parameters]
        self._exported_events = self.simulation.study["event"]
        self._is_port_power = [each.is_port_power for each in manifest.inputs]
        self._write = self.simulation.writer(*(each.name for each in manifest.inputs))
        self._ramps = ramping(self.simulation, manifest.inputs)
        self._has_port = any(self._is_port_power)
        self._turns = Turns(self.simulation, manifest.inputs)
        columns = {signal.name: at for at, signal in enumerate(self.simulation.outputs)}
        try:
            self._columns = np.array([columns[each.name] for each in manifest.outputs])
        except KeyError as missing:
            raise InputError(
                f"the FMU declares the output {missing}, which its study lacks.\nExport it again."
            ) from None

    def with_parameters(self, values: list[float]) -> "Model":
        """This model, or a new one: the kernels are specialised on their parameters."""
        if values == self._parameters:
            return self
        changed = _changed(self._manifest.parameters, values)
        try:
            overrides = as_overrides(changed, self._exported_events)
            model = Model(self._manifest, self._resources, overrides)
        except InputError as error:
            raise InputError(f"with the parameters {changed} from the host: {error}") from None
        model._parameters, model._exported_events = values[:], self._exported_events
        return model

    def start(self, time: float, given: Mapping[int, float]) -> list[float]:
        """With the inputs that the host has taken over, by their places. Returns each input's
        value before those that repeat a declared start have acted: the start may choose others."""
        simulation, inputs = self.simulation, self._manifest.inputs
        # A switch goes in even if it is repeated, so that holding it closed undoes no trip.
        values = {
            inputs[at].name: value
            for at, value in given.items()
            if inputs[at].boolean or value != inputs[at].start
        }
        simulation.initialise(time, values)
        chosen = [simulation.get(each.name) for each in inputs]
        for at, value in given.items():
            if value != chosen[at]:
                simulation.set(inputs[at].name, value)
        return chosen

    def apply(self, inputs: list[float], applied: list[float], until: float, reads: Reads) -> None:
        """For a step, at which a port's power acts even if it is unchanged."""
        if self._has_port or inputs != applied:
            self._apply(inputs, self._due(inputs, applied, all_ports=True), until, reads)

    def has_other_changes(self, inputs: list[float], applied: list[float]) -> bool:
        """To inputs that are not a port's."""
        return not all(self._is_port_power[at] for at in self._due(inputs, applied, False))

    def _due(self, inputs: list[float], applied: list[float], all_ports: bool) -> list[int]:
        ports = enumerate(self._is_port_power)
        return [at for at, is_port in ports if (all_ports and is_port) or inputs[at] != applied[at]]

    def _apply(self, inputs: list[float], due: list[int], until: float, reads: Reads) -> None:
        *solved, last = self._turns.batches(inputs, due, reads)
        for batch in solved:
            self._set(inputs, batch, until)
            self.simulation.read_outputs()
        self._set(inputs, last, until)

    def _set(self, inputs: list[float], due: list[int], until: float) -> None:
        """Those that ramp reach their values at `until`."""
        simulation, now = self.simulation, self.simulation.time
        if len(due) == len(inputs) and len(set(self._ramps)) == 1:
            self._write(inputs, until if self._ramps[0] else now)
            return
        for at in due:
            name = self._manifest.inputs[at].name
            simulation.ramp(name, inputs[at], until if self._ramps[at] else now)

    def read(self) -> list[float]:
        values: list[float] = self.simulation.read_outputs().take(self._columns).tolist()
        return values

    def preview(
        self, inputs: list[float], applied: list[float], is_answered: bool, reads: Reads
    ) -> list[float]:
        """The outputs once `inputs` have acted. It leaves no trace, since a host that solves an
        algebraic loop tries many values, and only the last may trip a relay."""
        # A partner's last answer belongs to another voltage, and so must wait for the next.
        if not (due := self._due(inputs, applied, all_ports=not is_answered)):
            return self.read()
        self.simulation.checkpoint()
        try:
            # A ramp has not yet moved, wherever it ends.
            self._apply(inputs, due, self.simulation.time + self.simulation.step, reads)
            return self.read()
        finally:
            self.simulation.rollback()
            self.simulation.commit()


def _changed(variables: Sequence[Parameter], values: list[float]) -> dict[str, float]:
    pairs = zip(variables, values, strict=True)
    return {each.name: value for each, value in pairs if value != each.start}
