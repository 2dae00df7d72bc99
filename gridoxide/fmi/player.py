"""Steps an FMU, and can take it back to any earlier step, whether or not it saves its state.

All that an FMU has been given is kept on a tape. To go back is only to cut the tape. The FMU is
brought there when it must next step: by a state that it has saved, or else by a new instance that
is given the tape again. Each record ends in a seal: a digest of all inputs and outputs up to it.
So an FMU that does not come back to the same outputs is found out.
"""

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from hashlib import blake2b
from struct import Struct
from typing import Any

from gridoxide.errors import listing
from gridoxide.fmi.description import Description, Variable
from gridoxide.fmi.instance import FmuFailure, Instance
from gridoxide.fmi.transfer import Transfer

_SEAL = 8  # bytes
_MOST_STATES = 8  # that the FMU is asked to keep
_STEPS_CHECKED = 3  # after a saved state, which must come out as they did before
# Replays are worth a warning once they pass this many steps, and this many times the run's own.
_SLOW_STEPS, _SLOW_TIMES = 20_000, 20


@dataclass
class _Saved:
    state: Any
    following: list[bytes] = field(default_factory=list)  # records


class Player:
    """Values are in the FMU's own units. `parameters` and `inputs` say which will be given.

    `warn` is told what the user should know, in words that go on from "it".
    """

    def __init__(
        self,
        description: Description,
        name: str,
        period: float,
        parameters: Sequence[Variable],
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        texts: Mapping[Variable, str],
        warn: Callable[[str], None],
    ):
        self._instance = Instance(description, name)
        self.close = weakref.finalize(self, self._instance.close)
        # As the grid's clock counts, so that 1/60 s times 60 is exactly 1.
        fraction = Fraction(period).limit_denominator(10**9)
        self._period = fraction.as_integer_ratio() if float(fraction) == period else (period, 1)
        # Differences of times vary in their last bits.
        self._fixed_step = period if description.has_fixed_step else None
        self._warn, self._texts = warn, list(texts.values())
        self._parameters = Transfer([*parameters, *texts])
        self._inputs, self._outputs = Transfer(inputs), Transfer(outputs)
        self._head = Struct(f"<{1 + len(parameters) + len(inputs)}d")  # with the start time
        self._row, self._answer = Struct(f"<{len(inputs)}d"), Struct(f"<{len(outputs)}d")
        self.tape = bytearray()
        self._at: bytes | None = None  # the seal of where the instance stands, if that is known
        self._saved: dict[bytes, _Saved] = {}  # by seal
        self._checking: list[_Saved] = []  # those that still take records
        self._wanted: bytes | None = None
        self._lasting: set[str] = set()  # warnings to repeat, since a rollback takes them back
        if shared := self._instance.shared_libraries:
            self._lasting.add(
                f"ships {listing(shared)}, as another block in this process has, and may run that "
                "one's copy and share its variables. Run one such block in a process, and screen "
                "with --workers 1"
            )
        self._said: list[str] = []  # in the last step
        self._saves_state, self._replayed = self._instance.saves_state, 0

    @property
    def steps(self) -> int:
        return (len(self.tape) - self._head.size - _SEAL) // (self._row.size + _SEAL)

    @property
    def start_inputs(self) -> tuple[float, ...]:
        return self._row.unpack_from(self.tape, self._head.size - self._row.size)

    def failure(self, what: str) -> FmuFailure:
        """For a fault in the last outputs, with the FMU's own words if it had any."""
        return FmuFailure(
            f"{what}. It logs: {'; '.join(map(repr, self._said))}" if self._said else what
        )

    def time_after(self, steps: int) -> float:
        numerator, denominator = self._period
        return float(self._head.unpack_from(self.tape)[0] + steps * numerator / denominator)

    def start(
        self, time: float, parameters: Sequence[float], inputs: Sequence[float]
    ) -> list[float]:
        """Begin a new tape. Returns the outputs."""
        head = self._head.pack(time, *parameters, *inputs)
        outputs, seal = self._start(head)
        self.tape, self._at = bytearray(head + seal), seal
        self._pass_warnings_on()
        return outputs

    def step(self, inputs: Sequence[float]) -> list[float]:
        """One period, with `inputs` held through it. Returns the outputs at its end."""
        seal = self._seal
        if self._at != seal:
            self._catch_up()
        if seal == self._wanted and seal not in self._saved:
            self._save()
        row = self._row.pack(*inputs)
        outputs, seal = self._step(self.steps, row, seal)
        self.tape += row + seal
        self._at = seal
        if self._checking:
            for each in self._checking:
                each.following.append(row + seal)
            self._checking = [e for e in self._checking if len(e.following) < _STEPS_CHECKED]
        self._pass_warnings_on()
        return outputs

    def mark(self) -> int:
        """Say that the run may come back here. Returns what `cut` then takes."""
        # A new instance is the surest way back to the start, and costs no replay.
        self._wanted = self._seal if self._saves_state and self.steps else None
        return len(self.tape)

    def cut(self, length: int) -> None:
        del self.tape[length:]
        self.mark()

    def load(self, tape: bytes) -> None:
        self.tape = bytearray(tape)
        self.mark()

    @property
    def _seal(self) -> bytes:
        return bytes(self.tape[-_SEAL:])

    def _start(self, head: bytes) -> tuple[list[float], bytes]:
        self._at, self._saved, self._checking = None, {}, []
        time, *values = self._head.unpack(head)
        split = len(values) - len(self._inputs.variables)
        parameters = self._parameters, [*values[:split], *self._texts]
        self._instance.start(time, parameters, (self._inputs, values[split:]))
        return self._sealed(head)

    def _step(self, number: int, row: bytes, seal: bytes) -> tuple[list[float], bytes]:
        self._at, inputs = None, (self._inputs, self._row.unpack(row))
        time = self.time_after(number)
        try:
            self._instance.step(
                time, self._fixed_step or self.time_after(number + 1) - time, inputs
            )
            return self._sealed(seal + row)
        except FmuFailure:
            self._saved = {}  # an instance that has failed is not used again
            raise

    def _sealed(self, given: bytes) -> tuple[list[float], bytes]:
        outputs = self._instance.read(self._outputs)
        return outputs, blake2b(given + self._answer.pack(*outputs), digest_size=_SEAL).digest()

    def _save(self) -> None:
        try:
            if len(self._saved) == _MOST_STATES:
                self._instance.drop(self._saved.pop(next(iter(self._saved))).state)
            self._saved[self._seal] = saved = _Saved(self._instance.save())
            self._checking.append(saved)
        except FmuFailure as failure:
            self._distrust(str(failure))
            self._replay()

    def _catch_up(self) -> None:
        self._at, self._checking = None, []
        saved = self._saved.get(self._seal)
        if not (saved and self._restore(saved)):
            self._replay()
        self._instance.take_warnings()  # they have been given before

    def _restore(self, saved: _Saved) -> bool:
        """False if the state proves to be less than all of the FMU's."""
        try:
            self._instance.restore(saved.state)
            if self._repeat(saved.following, self.steps, self._seal) is None:
                self._instance.restore(saved.state)
                return True
            self._distrust("gives other outputs than before, from a state that it has saved")
        except FmuFailure as failure:
            self._distrust(str(failure))
        return False

    def _distrust(self, reason: str) -> None:
        self._saves_state, self._wanted = False, None
        self._lasting.add(f"{reason}. So to go back in time, it is run again from the start")

    def _replay(self) -> None:
        first, size = self._head.size + _SEAL, self._row.size + _SEAL
        seal = self._start(bytes(self.tape[: self._head.size]))[1]
        records = [bytes(self.tape[at : at + size]) for at in range(first, len(self.tape), size)]
        differs = self._repeat(records, 0, seal) if seal == self.tape[first - _SEAL : first] else 0
        if differs is not None:
            raise FmuFailure(
                "cannot go back in time: run again on the same inputs, it gives other outputs at "
                f"t = {self.time_after(differs):.9g} s. Give any random numbers in it a fixed seed"
            )
        self._replayed += len(records)
        if self._replayed > max(_SLOW_STEPS, _SLOW_TIMES * len(records)) and not self._saves_state:
            self._lasting.add(
                "is run again from the start each time that the simulation goes back, which grows "
                "ever slower. Export it with a state that a host can get and set"
            )

    def _repeat(self, records: Sequence[bytes], steps: int, seal: bytes) -> int | None:
        """Give it records that follow `seal`. Returns the first step that differs, if one does."""
        for number, record in enumerate(records, start=steps):
            seal = self._step(number, record[:-_SEAL], seal)[1]
            if seal != record[-_SEAL:]:
                return number + 1
        return None

    def _pass_warnings_on(self) -> None:
        self._said = self._instance.take_warnings()[-4:]
        for line in self._said:
            self._warn(f"logs {line!r}")
        for text in sorted(self._lasting):
            self._warn(text)
