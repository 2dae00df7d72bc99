"""RAW generator records."""

from gridoxide.formats.builder import Bus, GridBuilder, Unit
from gridoxide.formats.raw.buses import bus_row
from gridoxide.formats.raw.record import Record
from gridoxide.network.admittance import two_port
from gridoxide.network.grid import ISOLATED_BUS, LOAD_BUS

_NO_REACTIVE_LIMIT = 9999.0  # Mvar; PSS/E's default
_POWER_FACTOR_LIMITS, _FIXED_POWER_FACTOR, _FIXED_REACTIVE_POWER = 2, 3, 4  # WMOD


def add_unit(builder: GridBuilder, record: Record) -> None:
    row = bus_row(builder, record, "I")
    number = builder.buses[row].number
    name = builder.names.element("gen", number, record.id("ID"))
    if not (runs := builder.in_service(name, record.status("STAT"), row)):
        record = record.without("QT", "QB", "VS", "IREG", "ZR", "ZX", "WMOD")
    q_min, q_max = _reactive_limits(record)
    unit = Unit(
        name=name,
        bus=row,
        bus_number=number,
        id=record.id("ID"),
        power=record.pair("PG", "QG") / builder.base_mva,
        p_min=record.real("PB", -9999.0) / builder.base_mva,
        p_max=record.real("PT", 9999.0) / builder.base_mva,
        q_min=q_min / builder.base_mva,
        q_max=q_max / builder.base_mva,
        scheduled_vm=record.positive("VS", 1.0),
        regulated_bus=_regulated_row(builder, record, name, row),
        base_mva=record.positive("MBASE", builder.base_mva),
        source_impedance=complex(record.real("ZR", 0.0), record.real("ZX", 1.0)),
        in_service=runs,
    )
    builder.units.append(
        _behind_step_up(builder, record, unit) if record.pair("RT", "XT") else unit
    )


def _regulated_row(builder: GridBuilder, record: Record, name: str, own: int) -> int:
    number = abs(record.integer("IREG", 0))
    if number and number not in builder.row_of:
        builder.note("units whose IREG names no bus of this file regulate their own bus", name)
    return builder.row_of.get(number, own) if number else own


def _reactive_limits(record: Record) -> tuple[float, float]:
    """In Mvar. A wind machine's may follow from its power factor instead of QB and QT."""
    mode = record.code("WMOD", 0, range(_FIXED_REACTIVE_POWER + 1))
    if mode == _FIXED_REACTIVE_POWER:
        return record.real("QG", 0.0), record.real("QG", 0.0)
    if mode not in (_POWER_FACTOR_LIMITS, _FIXED_POWER_FACTOR):
        return record.real("QB", -_NO_REACTIVE_LIMIT), record.real("QT", _NO_REACTIVE_LIMIT)
    q = record.reactive_power("WPF", record.real("PG", 0.0))
    return (q, q) if mode == _FIXED_POWER_FACTOR else (-abs(q), abs(q))


def _behind_step_up(builder: GridBuilder, record: Record, unit: Unit) -> Unit:
    """Move the unit to a new terminal bus, behind a transformer with its tap on the grid's side."""
    outside = builder.buses[unit.bus]
    stem = unit.name.removeprefix("gen_")
    ratio = record.positive("GTAP", 1.0)
    connected = outside.kind != ISOLATED_BUS
    terminal = builder.add_bus(
        Bus(
            name=builder.names.element("bus", stem, "terminal"),
            number=builder.hidden_number(),
            kind=LOAD_BUS if connected else ISOLATED_BUS,
            base_kv=0.0,
            area=outside.area,
            vm=outside.vm / ratio,
            va=outside.va,
        )
    )
    name = builder.names.element("branch", stem, "step_up")
    impedance = record.pair("RT", "XT") * builder.base_mva / unit.base_mva
    admittance = two_port(builder.series_impedance(name, impedance), from_ratio=ratio)
    builder.add_branch((name, ""), (unit.bus, terminal), admittance, connected, ratio=ratio)
    return unit._replace(bus=terminal, step_up=len(builder.branches) - 1)
