"""PSS/E power-flow data: turns the records of a RAW file into a Grid."""

from collections.abc import Callable
from pathlib import Path

from gridoxide.errors import InputError
from gridoxide.formats.builder import GridBuilder, Load
from gridoxide.formats.raw.buses import add_bus, bus_row, terminal_rows
from gridoxide.formats.raw.corrections import Corrections
from gridoxide.formats.raw.file import RawFile, read_raw_file
from gridoxide.formats.raw.held import add_held_equipment
from gridoxide.formats.raw.notes import note_defaults, note_unused
from gridoxide.formats.raw.old_transformers import add_old_transformer, branch_key, is_transformer
from gridoxide.formats.raw.rawx import read_rawx_file
from gridoxide.formats.raw.record import Record
from gridoxide.formats.raw.saved import report_stale_solution, without_ignored_units
from gridoxide.formats.raw.switched_shunts import add_shunt_control
from gridoxide.formats.raw.transformers import add_transformer
from gridoxide.formats.raw.units import add_unit
from gridoxide.formats.tokens import to_number
from gridoxide.network.grid import Grid

_ZERO_IMPEDANCE = 1e-4  # pu; PSS/E's default for THRSHZ, and for a switching device's X


def read_raw(path: Path, warn: Callable[[str], None]) -> Grid:
    """The grid in a RAW or RAWX file. `warn` gets one message for each kind of approximation."""
    raw = (read_rawx_file if path.suffix.lower() == ".rawx" else read_raw_file)(path, warn)
    if not raw.records("bus"):
        raise InputError(
            f"{path.name} has no buses.\nPut the bus records after the header and two title lines."
        )
    header = raw.header
    builder = GridBuilder(path, header.positive("SBASE", 100.0), header.positive("BASFRQ", 60.0))
    try:
        _add_equipment(builder, raw)
    except InputError as error:
        raise raw.cause_of(error) from None
    note_unused(builder, raw)
    note_defaults(builder, raw)
    builder.report(warn)
    grid = without_ignored_units(builder.grid(), warn)
    report_stale_solution(grid, warn)
    return grid


def _add_equipment(builder: GridBuilder, raw: RawFile) -> None:
    for section, add in (
        ("bus", add_bus),
        ("load", _add_load),
        ("fixed shunt", _add_fixed_shunt),
        ("switched shunt", _add_switched_shunt),
        ("generator", add_unit),
    ):
        for record in raw.records(section):
            add(builder, record)
    threshold, corrections = _tie_threshold(raw), Corrections(raw.records("impedance correction"))
    adjustments = {branch_key(each): each for each in raw.records("transformer adjustment")}
    for record in raw.records("branch") + raw.records("switching device"):
        start, end = terminal_rows(builder, record, "I", "J")
        if is_transformer(record):
            adjustment = adjustments.pop(branch_key(record), None)
            add_old_transformer(builder, record, (start, end), adjustment, corrections)
        else:
            _add_line(builder, record, (start, end), threshold)
    for record in adjustments.values():
        builder.note("adjustments of no transformer, from I to J, are left out", record.where)
    for record in raw.records("transformer"):
        add_transformer(builder, record, corrections)
    add_held_equipment(builder, raw)


def _tie_threshold(raw: RawFile) -> float:
    if not (given := raw.setting("THRSHZ")):
        return _ZERO_IMPEDANCE
    record, text = given
    if (threshold := to_number(text)) is None:
        raise record.error("THRSHZ is no number", f"Write as in THRSHZ={_ZERO_IMPEDANCE}")
    return threshold


def _add_load(builder: GridBuilder, record: Record) -> None:
    row = bus_row(builder, record, "I")
    bus = builder.buses[row]
    name = builder.names.element("load", bus.number, record.id("ID"))
    load = Load(
        name=name,
        bus=row,
        power=record.pair("PL", "QL") / builder.base_mva,
        current=record.pair("IP", "IQ") / builder.base_mva,
        # YQ is a susceptance: unlike QL and IQ, it is negative for an inductive load.
        impedance=record.pair("YP", "YQ").conjugate() / builder.base_mva,
        in_service=builder.in_service(name, record.status("STATUS"), row),
        id=record.id("ID"),
        owner=record.tag("OWNER", bus.owner),
        zone=record.tag("ZONE", bus.zone),
        area=record.tag("AREA", bus.area),
    )
    builder.loads.append(load)
    if generation := record.pair("DGENP", "DGENQ") / builder.base_mva:
        running = load.in_service and record.code("DGENM", 0, range(2)) == 1
        name = builder.names.element(name, "dg")
        builder.loads.append(Load(name, row, -generation, 0j, 0j, running, fixed=True))


def _add_fixed_shunt(builder: GridBuilder, record: Record) -> None:
    row, admittance = bus_row(builder, record, "I"), record.pair("GL", "BL") / builder.base_mva
    builder.add_shunt(row, record.id("ID"), admittance, record.status("STATUS"))


def _add_switched_shunt(builder: GridBuilder, record: Record) -> None:
    row, id_ = bus_row(builder, record, "I"), record.id("ID")
    # Fixed and switched shunts number their ids apart.
    if builder.names.is_taken("shunt", builder.buses[row].number, id_):
        id_ = f"SW{id_}"
    admittance = 1j * record.real("BINIT", 0.0) / builder.base_mva
    builder.add_shunt(row, id_, admittance, record.status("STAT"))
    add_shunt_control(builder, record)


def _add_line(
    builder: GridBuilder, record: Record, ends: tuple[int, int], threshold: float
) -> None:
    first, second = (builder.buses[row] for row in ends)
    names = builder.names.branch(first.number, second.number, record.id("CKT"))
    reactance = record.real("X", None if record.kind == "branch" else _ZERO_IMPEDANCE)
    impedance, status = complex(record.real("R", 0.0), reactance), record.status("ST")
    # PSS/E ties the ends of such a line. Where they were saved apart, another program did not.
    saved_apart = status and (first.vm, first.va) != (second.vm, second.va)
    if not impedance.real and abs(reactance) <= threshold and not saved_apart:
        impedance = 0j
    if record.code("BP", 0, range(2)):
        if "." in record.text("MET"):  # LEN has moved up, and what reads as BP is MET
            raise record.error(
                "the branch record seems to lack BP, which follows ST from version 36 on",
                "Add it, as 0 for a branch that is not bypassed, or correct the header's version",
            )
        builder.note("bypassed branches have no impedance", names[0])
        impedance = 0j
    charging = 0.5j * record.real("B", 0.0)
    shunts = charging + record.pair("GI", "BI"), charging + record.pair("GJ", "BJ")
    builder.add_impedance(names, ends, impedance, status, shunts)
