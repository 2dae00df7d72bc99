"""The control of a RAW switched shunt."""

from collections.abc import Iterator

from gridoxide.errors import InputError
from gridoxide.formats.builder import GridBuilder
from gridoxide.formats.raw.record import Record
from gridoxide.formats.tokens import to_number
from gridoxide.network.grid import SHUNT_BLOCKS, ShuntControl

_LOCKED, _DISCRETE, _CONTINUOUS = range(3)  # MODSW. The higher codes control reactive powers.


def add_shunt_control(builder: GridBuilder, record: Record) -> None:
    """For the shunt just added. Few studies use these fields, so a wrong one is only noted."""
    if to_number(record.text("RMIDNT")) is not None and "." in record.text("N1"):
        raise record.error(
            "the switched shunt record seems to lack RMIDNT, so that BINIT would be misread",
            f"Add it, as ' ', in {record.field_label('RMIDNT')}",
        )
    mode = record.tag("MODSW", _DISCRETE)
    control = ShuntControl(record.where, mode != _LOCKED, is_continuous=mode == _CONTINUOUS)
    try:
        remote = record.integer("SWREG" if "SWREG" in record.positions else "SWREM", 0)
        control = control._replace(
            takes_any_order=record.integer("ADJM", 0) == 1,
            regulated_bus=builder.row_of.get(remote, -1) if remote else builder.shunts[-1].bus,
            vm_low=record.real("VSWLO", 1.0),
            vm_high=record.real("VSWHI", 1.0),
            blocks=tuple(_blocks(record, builder.base_mva)),
        )
        objection = _objection(control, mode)
    except InputError:
        objection = "a field of the control is no number (correct it)"
    builder.shunt_controls[len(builder.shunts) - 1] = control._replace(objection=objection)


def _blocks(record: Record, base_mva: float) -> Iterator[tuple[int, float]]:
    """Those in service. The first zero ends them."""
    for block in range(1, SHUNT_BLOCKS + 1):
        steps, size = record.integer(f"N{block}", 0), record.real(f"B{block}", 0.0)
        if steps <= 0 or not size:
            return
        if record.integer(f"S{block}", 1):
            yield steps, size / base_mva


def _objection(control: ShuntControl, mode: int) -> str:
    if mode not in (_LOCKED, _DISCRETE, _CONTINUOUS):
        return f"MODSW is {mode}, which is not followed (make it 0)"
    if control.regulated_bus < 0:
        return "the controlled bus is absent (correct its number)"
    if control.vm_low > control.vm_high:
        return "VSWLO is above VSWHI (swap them)"
    return "" if control.blocks else "there is no block to switch (give N1 and B1)"
