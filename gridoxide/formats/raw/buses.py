"""RAW bus records, and the references that other records make to them."""

import math

from gridoxide.formats.builder import Bus, GridBuilder, Load
from gridoxide.formats.raw.record import Record
from gridoxide.network.grid import ISOLATED_BUS, LOAD_BUS


def add_bus(builder: GridBuilder, record: Record) -> None:
    number = record.integer("I")
    if number <= 0:
        raise record.wrong("I", "above zero")
    if number in builder.row_of:
        raise record.error(f"bus {number} is defined twice", "Remove or renumber one of the two")
    bus = Bus(
        name=builder.names.element("bus", number),
        number=number,
        kind=record.code("IDE", LOAD_BUS, range(LOAD_BUS, ISOLATED_BUS + 1)),
        base_kv=_base_kv(builder, record),
        area=record.integer("AREA", 1),
        vm=record.real("VM", 1.0),
        va=math.radians(record.real("VA", 0.0)),
        owner=record.tag("OWNER", 1),
        zone=record.tag("ZONE", 1),
        label=record.label("NAME"),
    )
    row = builder.add_bus(bus)
    if shunt := record.pair("GL", "BL"):
        builder.add_shunt(row, "1", shunt / builder.base_mva)
    if power := record.pair("PL", "QL") / builder.base_mva:
        name = builder.names.element("load", number, 1)
        load = Load(name, row, power, 0j, 0j, builder.in_service(name, True, row), id="1")
        builder.loads.append(load._replace(owner=bus.owner, zone=bus.zone, area=bus.area))


def _base_kv(builder: GridBuilder, record: Record) -> float:
    """Most cases need none, and what needs one refuses a 0."""
    if record.real("BASKV", 0.0) >= 0:
        return record.positive("BASKV", 0.0)
    builder.note("a negative base voltage is taken as not set", record.where)
    return 0.0


def bus_row(builder: GridBuilder, record: Record, field: str) -> int:
    number = abs(record.integer(field))  # a minus sign only marks the metered end
    if number not in builder.row_of:
        raise record.error(
            f"the {record.kind} record names bus {number} in {field}, but there is no such bus",
            "Correct the number, or add the bus",
        )
    return builder.row_of[number]


def terminal_rows(builder: GridBuilder, record: Record, *fields: str) -> list[int]:
    rows = [bus_row(builder, record, field) for field in fields]
    if len(set(rows)) < len(rows):
        raise record.error(
            f"the {record.kind} record joins a bus to itself",
            "Correct the bus numbers, or remove the record",
        )
    return rows
