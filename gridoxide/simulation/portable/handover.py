"""`Portable`: all that a C program needs to run a study."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from gridoxide.compiler import Code, one_thread_traces
from gridoxide.devices.warnings import log
from gridoxide.engine.entries import LIBRARY
from gridoxide.engine.step.retiming import RETIMING
from gridoxide.errors import InputError
from gridoxide.native.cache import digest
from gridoxide.native.machine import Target
from gridoxide.simulation.portable.header import header
from gridoxide.simulation.portable.image import Image
from gridoxide.simulation.portable.messages import Messages
from gridoxide.simulation.portable.tuning import Tuning
from gridoxide.simulation.simulation import Simulation

_LIBRARIES = LIBRARY, RETIMING
# For x86-64 the code is built for any processor, and again for each width of vector.
_BUILDS = {"plain": "x86-64", "avx2": "x86-64-v3", "avx512": "x86-64-v4"}
# Every 64-bit Arm processor has vectors and fused products.
_ARM_BUILDS = {"plain": "generic"}


class Portable:
    """The study of `simulation` at its flat start. A host may change the model `parameters`.

    This serves the native FMU. The contents of `header`, `arrays` and `texts` follow the engine,
    and so suit only the object code that comes with them.
    """

    @one_thread_traces()
    def __init__(
        self, simulation: Simulation, parameters: Sequence[str] = (), *, during_run: bool = False
    ):
        system = simulation._system
        system.study.require_whole()
        if system.study.blocks:
            raise InputError(
                f"{system.study.origin}: {system.study.blocks[0].place} runs through Python, which "
                "a native export lacks.\nExport without --native or --modelica; or remove the "
                "block, list its signals under [interface], and connect the two FMUs in the host."
            )
        if system.engine.factors.prefers_fallback:
            raise InputError(
                f'{system.study.origin}: [linear] solver = "{system.study.linear.solver}" runs in '
                "Python, which a native FMU lacks.\nRemove that key, or export without --native."
            )
        image = Image(system, simulation._blank)
        # The engine's input for each parameter that may change during the run.
        self.tunable: dict[str, int] = {}
        for name in parameters if during_run else ():
            with suppress(InputError):
                self.tunable[name] = system.signals.resolve(name, "input").index_
        self._tuning = Tuning(system, image, parameters, self.tunable)
        # For each batch, the prefix of each of its kernels' symbols.
        batches: list[dict[str, str]] = []
        self._codes: dict[str, Code] = {}
        for group in system.groups:
            batches.append({})
            for code in [group.kernels, *([group.tuning.code] if group.tuning.is_wanted else [])]:
                self._codes[prefix := f"batch{code.key[:16]}"] = code
                batches[-1] |= dict.fromkeys(code.functions, prefix)
        inputs = [each.index_ for each in system.script.inputs]
        self.fingerprint: str = digest(system.fingerprint, self._tuning.source)
        self.header: str = header(_LIBRARIES, batches, list(_BUILDS))
        self.arrays: dict[str, bytes] = {
            "saved": image.memory.saved.tobytes(),
            "unsaved": image.memory.unsaved.tobytes(),
            "places": np.array(image.memory.places, np.int64).tobytes(),
            "input_indices": np.array(inputs, np.int64).tobytes(),
            "parameter_inputs": np.array(
                [self.tunable.get(name, -1) for name in parameters], np.int64
            ).tobytes(),
            "moves_start": bytes(name in self._tuning.left_out for name in parameters),
        }
        messages = Messages(system)
        self.header += messages.header
        self.arrays["messages"] = messages.table.tobytes()
        self.texts: dict[str, list[str]] = {
            "formats": messages.formats,
            "subjects": messages.subjects,
            "objections": self._tuning.objections,
        }

    def object_code(self, triple: str) -> list[bytes]:
        """For x86-64 or 64-bit Arm, named as LLVM does. They call only the C library."""
        builds = _BUILDS if triple.startswith("x86_64") else _ARM_BUILDS
        objects = [self._tuning.portable_code(Target(triple, builds["plain"]))]
        for build, processor in builds.items():
            log.info("Compiling for %s on %s", processor, triple)
            target = Target(triple, processor)
            objects += [library.portable_code(target, f"{build}_") for library in _LIBRARIES]
            objects += [
                code.portable_code(target, f"{build}_{prefix}_")
                for prefix, code in self._codes.items()
            ]
        return objects
