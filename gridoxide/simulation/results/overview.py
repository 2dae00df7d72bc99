"""A recording's target that also gets what plots need, whatever the study's outputs are."""

from typing import TYPE_CHECKING

from gridoxide.system.watch_tables import source_names

if TYPE_CHECKING:
    from gridoxide.simulation.results.recording import Sink
    from gridoxide.simulation.simulation import Simulation


class Overview:
    """`sink` gets rows of `t`, the outputs, and the columns that the slices here name.

    `angle` is in degrees from the island's centre of inertia, or from its infinite bus, and
    `frequency` is each machine's own, in Hz. Both are NaN while a machine is tripped. `voltage` is
    in pu, and 0 at a dead bus. `bus_angle`, which needs `voltages`, is as `angle` but for any whole
    turns, and NaN at a dead bus. `closed`, which needs both, is 1 for each branch in service.
    """

    def __init__(
        self,
        simulation: "Simulation",
        sink: "Sink",
        voltages: bool = True,
        bus_angles: bool = False,
        branches: bool = False,
    ):
        system, names = simulation._system, source_names(simulation._system.case)
        self.sink = sink
        self.machines = [names[source] for source in system.engine.watch.machines.source]
        self.buses: list[str] = system.grid.buses.name if voltages else []
        self.outputs = slice(1, 1 + len(simulation.outputs))
        self.angle = slice(self.outputs.stop, self.outputs.stop + len(self.machines))
        self.frequency = slice(self.angle.stop, self.angle.stop + len(self.machines))
        self.voltage = slice(self.frequency.stop, self.frequency.stop + len(self.buses))
        self.bus_angle = slice(self.voltage.stop, self.voltage.stop + bus_angles * len(self.buses))
        switches = branches * len(system.grid.branches.name)
        self.closed = slice(self.bus_angle.stop, self.bus_angle.stop + switches)
        self.width: int = self.closed.stop
