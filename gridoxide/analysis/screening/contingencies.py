"""Gathers a sweep's contingencies, and checks them against the grid before any is run."""

from collections.abc import Iterator, Sequence

from gridoxide.errors import InputError, refuse
from gridoxide.study import Event, Study
from gridoxide.study.screen import Contingency, Kind
from gridoxide.system.system import System

OWN_EVENTS = "study_events"


def gather(
    study: Study, system: System, each: Sequence[Kind], own_events: bool
) -> list[Contingency]:
    """Those listed and those generated. `each` replaces the study's own choice of both."""
    listed = [] if each else study.contingencies
    if own_events:
        listed = [Contingency(name=OWN_EVENTS, event=study.events)]
    kinds = each or study.screen.each or ([] if listed else ["branch"])
    refuse([problem for contingency in listed for problem in _problems(contingency, system)])
    generated = [made for kind in dict.fromkeys(kinds) for made in _generate(kind, system)]
    if repeated := {one.name for one in listed} & {one.name for one in generated}:
        raise InputError(
            f"{study.origin}: [[contingency]] '{min(repeated)}' has the name of a generated one.\n"
            "Rename it."
        )
    if not listed and not generated:
        raise InputError(
            f"{study.origin}: the grid has no {' or '.join(kinds)} in service.\n"
            "Choose another kind, or list each [[contingency]]."
        )
    return [*listed, *generated]


def _problems(contingency: Contingency, system: System) -> Iterator[str]:
    end = system.study.solver.end
    for number, event in enumerate(contingency.events, start=1):
        place = f"{system.study.origin}: [[contingency]] '{contingency.name}', event {number}"
        if not 0 <= event.t < end:
            yield f"{place}: t = {event.t:g} s is outside the run. Put it from 0 to {end:g} s."
        try:
            system.script.command(event)
        except InputError as error:
            yield f"{place}, target: {error}"


def _generate(kind: Kind, system: System) -> Iterator[Contingency]:
    grid, study = system.grid, system.study
    if kind == "bus":
        duration, x = study.screen.fault_duration, study.screen.fault_x
        if duration >= study.solver.end:
            raise InputError(
                f"{study.origin}: [screen] fault_duration = {duration:g} s outlasts the run.\n"
                "Shorten it, or raise [solver] end."
            )
        # A negative number marks a point inside a transformer or a unit.
        real = (grid.buses.number >= 0) & (system.engine.network.live != 0)
        for name in (name for name, chosen in zip(grid.buses.name, real, strict=True) if chosen):
            fault = Event(t=0.0, type="bus_fault", target=name, x=x)
            clearing = Event(t=duration, type="clear_fault", target=name)
            yield Contingency(name=f"fault_{name}", event=[fault, clearing])
        return
    table = grid.branches if kind == "branch" else grid.units
    replaced = {port.unit for port in study.ports}
    for name, in_service in zip(table.name, table.in_service, strict=True):
        if in_service and name not in replaced:
            trip = Event(
                t=0.0, type="branch_trip" if kind == "branch" else "unit_trip", target=name
            )
            yield Contingency(name=f"trip_{name}", event=[trip])
