"""A listing as JSON, and as tables."""

from collections.abc import Callable, Sequence
from typing import Any

from gridoxide.cli.listing.elements import Element
from gridoxide.cli.tables import table
from gridoxide.errors import printable
from gridoxide.network.grid import Buses

Row = dict[str, Any]


def as_rows(elements: Sequence[Element], buses: Buses) -> list[Row]:
    columns = buses.number.tolist(), buses.label, buses.base_kv.tolist(), buses.area.tolist()
    places = [
        {"number": number if number > 0 else None, "name": label, "kv": kv or None, "area": area}
        for number, label, kv, area in zip(*columns, strict=True)
    ]
    return [
        {
            "name": each.name,
            "kind": each.kind,
            "buses": [places[row] for row in each.buses],
            "in_service": each.in_service,
            # Adding 0 turns -0 into 0.
            "mw": None if each.power is None else round(each.power.real, 6) + 0,
            "mvar": None if each.power is None else round(each.power.imag, 6) + 0,
            "models": each.models,
            **each.signals,
        }
        for each in elements
    ]


def element_table(rows: Sequence[Row]) -> list[str]:
    """Without the columns that would be empty."""
    cells: dict[str, Callable[[Row], str]] = {
        "Element": lambda row: row["name"],
        "Bus name": lambda row: printable(" / ".join(_of_buses(row, "name"))),
        "kV": lambda row: "/".join(f"{kv:g}" for kv in _of_buses(row, "kv")),
        "Area": lambda row: "/".join(map(str, _of_buses(row, "area"))),
        "MW": lambda row: "" if row["mw"] is None else f"{row['mw']:z.1f}",
        "Mvar": lambda row: "" if row["mvar"] is None else f"{row['mvar']:z.1f}",
        "State": lambda row: "" if row["in_service"] else "off",
        "Models": lambda row: " ".join(row["models"]),
    }
    columns = {label: list(map(cell, rows)) for label, cell in cells.items()}
    columns = {label: column for label, column in columns.items() if any(column)}
    return table(list(columns), list(zip(*columns.values(), strict=True)))


def signal_table(rows: Sequence[Row]) -> list[str]:
    lines = [
        (signal["name"], use, signal["unit"] or "0 or 1", printable(names))
        for row in rows
        for names in [" / ".join(_of_buses(row, "name"))]
        for use in ("output", "input", "parameter")
        for signal in row[f"{use}s"]
    ]
    return table(("Signal", "Use", "Unit", "Bus name" * any(line[3] for line in lines)), lines)


def _of_buses(row: Row, key: str) -> list[Any]:
    return list(dict.fromkeys(bus[key] for bus in row["buses"] if bus[key] not in (None, "")))
