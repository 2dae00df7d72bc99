"""Puts models on the elements whose controls, in the network file, [controls] turns on."""

from collections.abc import Iterator, Mapping

from gridoxide.devices.kind import Kind
from gridoxide.devices.model import DeviceModel
from gridoxide.network.grid import ShuntControl, TapControl
from gridoxide.study import ModelChange


def models_for(
    kind: Kind,
    key: str,
    controls: Mapping[int, TapControl | ShuntControl],
    model: type[DeviceModel],
    **fields: float,
) -> Iterator[tuple[str, ModelChange]]:
    """If the table's `key` is true. An element keeps a model that its DYR record gave it."""
    case, file = kind.case, kind.case.grid.source.name
    if not getattr(case.study.controls, key):
        return
    rows = [row for row, control in controls.items() if control.is_on]
    if not rows and not case.grid.cut:  # another part may have them
        case.warnings.warn(f"[controls]: {key} is true, but {file} has none under control.")
    for row in rows:
        if model.place() in kind.equipped.get(row, {}):
            continue
        if objection := controls[row].objection:
            text = f"{file}: a control is left out where {objection}"
            case.warnings.repair(with_line(kind, row, controls[row]), text)
        else:
            change = ModelChange(element=kind.names[row], name=model.__name__, fields={**fields})
            yield "[controls]", change


def with_line(kind: Kind, row: int, control: TapControl | ShuntControl) -> str:
    return f"{kind.names[row]} ({control.where})"
