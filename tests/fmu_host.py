"""FMI hosts for the tests, on FMPy."""

from ctypes import byref
from pathlib import Path
from xml.etree import ElementTree

import fmpy
from fmpy.fmi2 import (
    FMU2Slave,
    fmi2CallbackAllocateMemoryTYPE,
    fmi2CallbackFreeMemoryTYPE,
    fmi2CallbackFunctions,
    fmi2CallbackLoggerTYPE,
)
from fmpy.fmi3 import FMU3Slave
from fmpy.logging import addLoggerProxy


def host_for(folder, **options):
    kind = Host3 if fmpy.read_model_description(folder).fmiVersion == "3.0" else Host
    return kind(folder, **options)


def array_names(folder):
    """The signals of each array, from the description's own text."""
    strings = ElementTree.parse(Path(folder, "modelDescription.xml")).iter("String")
    return {
        each.get("name").removesuffix(".names"): [at.get("value") for at in each.iter("Start")]
        for each in strings
    }


class Host:
    """One FMPy instance, driven by name, with all that it has logged."""

    def __init__(self, folder, logging_on=True):
        description = fmpy.read_model_description(folder)
        self.variables = {each.name: each for each in description.modelVariables}
        self.outputs = [each.variable.name for each in description.outputs]
        self.messages = []
        self.time = 0.0
        self.fmu = FMU2Slave(
            guid=description.guid,
            modelIdentifier=description.coSimulation.modelIdentifier,
            unzipDirectory=str(folder),
        )
        callbacks = fmi2CallbackFunctions()
        callbacks.logger = self._logger = fmi2CallbackLoggerTYPE(self._log)
        callbacks.allocateMemory = fmi2CallbackAllocateMemoryTYPE(fmpy.calloc)
        callbacks.freeMemory = fmi2CallbackFreeMemoryTYPE(fmpy.free)
        addLoggerProxy(byref(callbacks))
        self._callbacks = callbacks
        self._logging_on = logging_on

    def _log(self, environment, instance, status, category, message):
        self.messages.append((status, message.decode()))

    def instantiate(self):
        self.fmu.instantiate(callbacks=self._callbacks, loggingOn=self._logging_on)
        return self

    def start(self, time=0.0, values=None):
        self.time = time
        self.fmu.setupExperiment(startTime=time)
        self.fmu.enterInitializationMode()
        for name, value in (values or {}).items():
            self.set(name, value)
        self.fmu.exitInitializationMode()
        return self

    def step(self, size, count=1):
        for _ in range(count):
            self.fmu.doStep(self.time, size)
            self.time += size

    def set(self, name, value):
        variable = self.variables[name]
        getattr(self.fmu, f"set{variable.type}")([variable.valueReference], [value])

    def get(self, name):
        variable = self.variables[name]
        return getattr(self.fmu, f"get{variable.type}")([variable.valueReference])[0]

    def read(self):
        return [self.get(name) for name in self.outputs]

    def state_bytes(self):
        state = self.fmu.getFMUstate()
        saved = self.fmu.serializeFMUstate(state)
        self.fmu.freeFMUstate(state)
        return saved

    def set_state_bytes(self, saved):
        self.fmu.setFMUstate(self.fmu.deSerializeFMUstate(saved))


class Host3(Host):
    """The same for FMI 3.0. An array's elements go by their signals' names.

    `step` goes on through early returns and events. `landings` lists the times of those.
    """

    def __init__(self, folder, logging_on=True, event_mode=True, early_return=True):
        description, arrays = fmpy.read_model_description(folder), array_names(folder)
        self.variables = {each.name: each for each in description.modelVariables}
        self._places = {
            name: (self.variables[array], at)
            for array, names in arrays.items()
            for at, name in enumerate(names)
        } | {name: (each, 0) for name, each in self.variables.items() if name not in arrays}
        self.outputs = [
            name
            for each in description.outputs
            for name in arrays.get(each.variable.name, [each.variable.name])
        ]
        self.messages, self.landings, self.time, self.next_time = [], [], 0.0, None
        self.fmu = FMU3Slave(
            guid=description.guid,
            modelIdentifier=description.coSimulation.modelIdentifier,
            unzipDirectory=str(folder),
            instanceName="grid",
        )
        self._logging_on, self.event_mode, self._early = logging_on, event_mode, early_return

    def instantiate(self):
        self.fmu.instantiate(
            loggingOn=self._logging_on,
            eventModeUsed=self.event_mode,
            earlyReturnAllowed=self._early,
            logMessage=lambda _, status, category, text: self._log(0, 0, status, category, text),
        )
        return self

    def start(self, time=0.0, values=None):
        self.time = time
        self.fmu.enterInitializationMode(startTime=time)
        for name, value in (values or {}).items():
            self.set(name, value)
        self.fmu.exitInitializationMode()
        if self.event_mode:
            self.finish_event()
        return self

    def finish_event(self):
        again = True
        while again:
            again, _, _, _, has_next, next_time = self.fmu.updateDiscreteStates()
        self.next_time = next_time if has_next else None
        self.fmu.enterStepMode()

    def step(self, size, count=1, answer=lambda: None):
        """`answer` is called at each landing, once its outputs show what has happened."""
        for _ in range(count):
            end, rest, is_early = self.time + size, size, True
            while is_early:
                has_event, _, is_early, self.time = self.fmu.doStep(self.time, rest)
                rest = end - self.time
                if has_event:
                    self.fmu.enterEventMode()
                if has_event or is_early:
                    self.landings.append(self.time)
                    answer()
                if has_event:
                    self.finish_event()

    def whole(self, variable):
        size = variable.shape[0] if variable.shape else 1
        return getattr(self.fmu, f"get{variable.type}")([variable.valueReference], size)

    def set(self, name, value):
        variable, at = self._places[name]
        values = list(self.whole(variable)) if variable.shape else [None]
        values[at] = value
        getattr(self.fmu, f"set{variable.type}")([variable.valueReference], values)

    def get(self, name):
        variable, at = self._places[name]
        return self.whole(variable)[at]

    def state_bytes(self):
        state = self.fmu.getFMUState()
        saved = self.fmu.serializeFMUState(state)
        self.fmu.freeFMUState(state)
        return saved

    def set_state_bytes(self, saved):
        self.fmu.setFMUState(self.fmu.deserializeFMUState(saved))
