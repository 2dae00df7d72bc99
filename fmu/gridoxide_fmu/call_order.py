"""Which calls an instance takes in which mode. Every kind of FMU follows this one table."""

from enum import IntEnum, auto

# A host may round its clock, but a step that begins further than this from the last one's end
# has skipped or repeated time.
CLOCK_SLACK = 1e-6  # s


class Mode(IntEnum):
    INSTANTIATED = 0
    INITIALISING = auto()
    RUNNING = auto()
    IN_EVENT = auto()
    FAILED = auto()
    TERMINATED = auto()


class Call(IntEnum):
    """Reading a variable, a reset and the calls for saved states are taken in any mode."""

    SET_UP = 0
    ENTER_INITIALISATION = auto()
    EXIT_INITIALISATION = auto()
    SET = auto()
    SET_FIXED = auto()
    STEP = auto()
    ENTER_EVENT = auto()
    UPDATE_EVENT = auto()
    LEAVE_EVENT = auto()
    ASK_PROGRESS = auto()
    TERMINATE = auto()


STARTING = Mode.INSTANTIATED, Mode.INITIALISING
# A refusal advises the first mode of its row.
ALLOWED = {
    Call.SET_UP: (Mode.INSTANTIATED,),
    Call.ENTER_INITIALISATION: (Mode.INSTANTIATED,),
    Call.EXIT_INITIALISATION: (Mode.INITIALISING,),
    Call.SET: (Mode.RUNNING, Mode.IN_EVENT, *STARTING),
    Call.SET_FIXED: STARTING,
    Call.STEP: (Mode.RUNNING,),
    Call.ENTER_EVENT: (Mode.RUNNING,),
    Call.UPDATE_EVENT: (Mode.IN_EVENT,),
    Call.LEAVE_EVENT: (Mode.IN_EVENT,),
    Call.ASK_PROGRESS: (Mode.RUNNING, Mode.FAILED, Mode.TERMINATED),
    # Hosts also terminate while they clean up after a failure.
    Call.TERMINATE: (Mode.RUNNING, Mode.IN_EVENT, Mode.FAILED),
}


def when(mode: Mode, fmi: int) -> str:
    """In the words of that version of the standard."""
    return {
        Mode.INSTANTIATED: "before initialisation",
        Mode.INITIALISING: "during initialisation",
        Mode.RUNNING: "after initialisation" if fmi == 2 else "in step mode",
        Mode.IN_EVENT: "in event mode",
        Mode.FAILED: "after the simulation has failed",
        Mode.TERMINATED: f"after fmi{fmi}Terminate",
    }[mode]


def as_c(fmi: int) -> str:
    """The same table, for the native FMU's core."""
    names = ", ".join(f'"{when(mode, fmi)}"' for mode in Mode)
    rules = (f"{{{sum(1 << mode for mode in ALLOWED[call])}, {ALLOWED[call][0]}}}" for call in Call)
    return (
        f"typedef enum {{ {', '.join(f'MODE_{mode.name}' for mode in Mode)} }} Mode;\n"
        f"typedef enum {{ {', '.join(f'CALL_{call.name}' for call in Call)} }} Call;\n"
        f"#define MODE_NAMES {{{names}}}\n"
        f"#define CALL_RULES {{{', '.join(rules)}}}\n"
        f"#define CLOCK_SLACK {CLOCK_SLACK}\n"
    )
