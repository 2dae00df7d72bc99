"""Cuts a study's grid down to the plant that [playback] names, at its recorded start."""

import math
import pickle
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gridoxide.devices.kind import Case
from gridoxide.devices.signals import matcher
from gridoxide.errors import InputError, listing, suggestion
from gridoxide.formats.played import UNITS, played_from, without_dropouts
from gridoxide.formats.recording import Recording, read_recording
from gridoxide.native.cache import digest
from gridoxide.native.recall import recalled
from gridoxide.network import Grid
from gridoxide.network.grid import Flags
from gridoxide.network.plant import cut_plant, settle_plant
from gridoxide.study.fit import PlaybackTable
from gridoxide.system.solved_network import digest_if_readable

_LEAST_SHIFT = 0.002  # Hz
_FREQUENCY_BAND = re.compile(r"(?!.*(voltage|reactive)).*dead band")  # in a field's description


def keep_plant(case: Case, table: PlaybackTable) -> None:
    grid, warn, place = case.grid, case.warnings.warn, f"{case.study.origin}: [playback]"
    rows = np.flatnonzero(grid.buses.number == table.bus)
    if not len(rows):
        raise InputError(
            f"{place}, key 'bus': {grid.source.name} has no bus {table.bus}. "
            "Give a bus number from that file."
        )
    try:
        plant, saved = cut_plant(grid, case.flow, int(rows[0]), _named(grid, table.plant))
    except InputError as error:
        raise InputError(f"{place}, key 'plant': {error}") from None
    recording, name = _recording(table.file, warn).since(table.start, warn), table.file.name
    recording = without_dropouts(recording, table.vm, warn)
    columns = {key: column for key in UNITS if (column := getattr(table, key))}
    played = played_from(recording, columns, plant.buses.base_kv[0], grid.frequency, warn)
    p, q = (None if each is None else each / grid.base_mva for each in (played.p, played.q))
    if p is not None and p * saved.unit_power.real.sum() < 0:
        warn(
            f"{name}: the plant starts at {played.p:.4g} MW, against its sign in "
            f"{grid.source.name}. Power counts from the plant into the bus."
        )
    start = plant, saved, played.vm[0], played.va[0], p, q
    try:
        flow, power = recalled(lambda: digest(pickle.dumps(start)), lambda: settle_plant(*start))
    except InputError:
        raise InputError(
            f"{place}: no power flow gives the plant the voltage and power with which {name} "
            "starts.\nCheck the bus, and the units of the columns."
        ) from None
    if played.objection:
        warn(played.objection.replace("\n", " "))
    if case.study.solver.end < played.begins < math.inf:
        warn(f"The run ends before {name} moves, at {played.begins:g} s. Set [playback] start.")
    if case.study.solver.end > played.times[-1] + case.study.solver.step:
        warn(f"{name} ends at {played.times[-1]:g} s, and its last voltage is held from there.")
    case.grid, case.flow, case.split_flow = plant, flow, flow
    case.played = replace(played, start_power=power)


def shifted_bands(case: Case) -> list[str]:
    """As UNIT.MODEL: the models whose frequency dead band a playback moves, with its offset."""
    if not (case.played and abs(case.played.offset) > _LEAST_SHIFT):
        return []
    found = [
        f"{kind.names[row]}.{fitted.model.__name__.lower()}"
        for kind in case.kinds
        for row, equipment in kind.equipped.items()
        for fitted in equipment.values()
        for name, field in fitted.model.parameters.items()
        if _FREQUENCY_BAND.match(field.description) and fitted.values.get(name)
    ]
    return list(dict.fromkeys(found))


def warn_of_bands(case: Case) -> None:
    if case.played and (models := shifted_bands(case)):
        case.warnings.warn(
            f"The recording starts {1e3 * case.played.offset:+.0f} mHz from nominal frequency, and "
            f"the plant at nominal. So these meet their dead band too soon or too late: "
            f"{listing(models)}."
        )


def _recording(path: Path, warn: Callable[[str], None]) -> Recording:
    """From the cache, since a fit sets its study up anew for every trial."""

    def work() -> tuple[Recording, list[str]]:
        heard: list[str] = []
        return read_recording(path, heard.append), heard

    recording, heard = recalled(
        lambda: digest("recording", path.name, digest_if_readable(path)), work
    )
    for message in heard:
        warn(message)
    return recording


def _named(grid: Grid, patterns: list[str]) -> Flags:
    units = grid.units
    is_named = np.zeros(len(units.name), np.bool_)
    for pattern in patterns:
        fits = units.in_service & [bool(matcher(pattern).fullmatch(name)) for name in units.name]
        if not fits.any():
            running = (name for name, on in zip(units.name, units.in_service, strict=True) if on)
            cure = suggestion(pattern, running) or " Name one as gen_BUS_ID."
            raise InputError(f"there is no running unit '{pattern}'.{cure}")
        is_named |= fits
    return is_named
