"""A study's [[controller]] tables."""

from collections.abc import Iterator

import numpy as np

from gridoxide.devices.controller.wiring import Signals
from gridoxide.devices.kind import Case, Kind
from gridoxide.devices.model import DeviceModel
from gridoxide.errors import InputError
from gridoxide.formats import DyrRecord
from gridoxide.network.grid import NO_BUS
from gridoxide.study import ModelChange


class Controllers(Kind):
    prefix, noun, plural, wiring, switch = "controller", "controller", "controllers", Signals, ""
    name_parts = "NAME"

    def __init__(self, case: Case):
        super().__init__(case)
        self.tables = case.study.controllers
        self.names = [f"{self.prefix}_{table.name}" for table in self.tables]
        self.bus = np.full(len(self.names), NO_BUS)
        self.in_service = np.ones(len(self.names), np.bool_)

    def find(self, record: DyrRecord, model: type[DeviceModel]) -> tuple[list[int], DyrRecord]:
        raise InputError(
            f"{record.place}: {record.model} is a free-standing controller, which has no bus. "
            "Remove the record, and give the study a [[controller]] table."
        )

    def own_models(self) -> Iterator[tuple[str, ModelChange]]:
        for name, table in zip(self.names, self.tables, strict=True):
            change = ModelChange(element=name, name=table.model, fields=table.fields)
            change = change.model_copy(update={"weights": table.weights})
            yield f"[[controller]] '{table.name}'", change
