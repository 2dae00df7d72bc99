"""Reads only as much of a network file or a study as a listing needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gridoxide.cli.listing.elements import Element, network_elements, study_elements
from gridoxide.cli.studies import open_study
from gridoxide.errors import InputError, unwarned
from gridoxide.network.grid import Buses

if TYPE_CHECKING:
    from gridoxide.devices.signals import Signals
    from gridoxide.study import Study


class Catalogue(NamedTuple):
    buses: Buses
    elements: dict[str, Element]
    warnings: list[str]
    signals: "Signals | None" = None


def is_study(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def read_catalogue(path: Path, assignments: Sequence[str], with_signals: bool) -> Catalogue:
    # A case's warnings would bury the answer to each search. The command counts them.
    with unwarned():
        if is_study(path):
            return _of_study(open_study(path, assignments), with_signals)
        if assignments:
            raise InputError(f"--set changes a study, and {path} is none. Give a .toml file.")
        if path.suffix.lower() == ".dyr":
            raise InputError(f"{path} has no buses. Give its network file, or a study of the two.")
        from gridoxide.formats import read_network

        if with_signals and path.is_file():
            from gridoxide.study import load_study

            study = load_study({"grid": {"network": path, "dynamics": "typical"}})
            typical = _of_study(study, with_signals)
            for element in typical.elements.values():
                element.models.clear()
            return typical
        warnings: list[str] = []
        grid = read_network(path, warnings.append)
        return Catalogue(grid.buses, network_elements(grid), warnings)


def _of_study(study: "Study", with_signals: bool) -> Catalogue:
    from gridoxide.assembly import Options
    from gridoxide.devices.warnings import Warnings
    from gridoxide.study.helics import HelicsTable
    from gridoxide.study.schema import InterfaceTable
    from gridoxide.system.system import System, read_case

    if not (with_signals or study.relays or study.blocks):
        case = read_case(study, Options(**study.linear.model_dump()), warnings := Warnings())
        warnings.flush()
        return Catalogue(case.grid.buses, study_elements(case), list(warnings.messages))
    # A wrong name in one of these may be the very reason for the search.
    plain = {"events": [], "interface": InterfaceTable(outputs=[]), "helics": HelicsTable()}
    unwired: dict[str, object] = {"inputs": {}, "outputs": {}, "parameters": {}}
    plain["blocks"] = [block.model_copy(update=unwired) for block in study.blocks]
    system = System(study.model_copy(update=plain))
    elements = study_elements(system.case)
    for pattern in ("block_*", "relay_*"):
        elements |= {name: Element(name) for name in system.signals.elements(pattern)}
    # What is said of blocks without their wiring is not true of the study.
    messages = [each for each in system.warnings.messages if not each.startswith("[[block]]")]
    return Catalogue(system.grid.buses, elements, messages, system.signals)
